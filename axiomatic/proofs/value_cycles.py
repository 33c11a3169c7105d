"""The reads through which a value may come to depend on itself, in an execution that the model allows.

Such a cycle is a chain of *links*: a read feeds a write, which the next read reads. An axiom that orders the
two reads of every link forbids it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.facts import acyclic_relations, facts_of
from axiomatic.cat.model import Model
from axiomatic.cat.patterns import relates
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Symbol, Term
from axiomatic.support.clock import ticking
from axiomatic.support.digraphs import components


class _Link(NamedTuple):
    read: Event
    write: Event
    reader: Event


def circular_reads(graph: Graph, model: Model) -> set[Event]:
    """Reads that together cut every such cycle."""
    if not graph.computes:
        return set()
    coherent, reads = facts_of(model).coherent, set()
    orders = acyclic_relations(model) or [nodes.EMPTY]
    for links in _cycles(graph, coherent):
        if coherent and all(_same_cell(link.read, link.reader) for link in links):
            continue
        shapes = [(link.read, _shape(graph, link)) for link in ticking(links)]
        unordered = ({read for read, shape in shapes if not relates(order, shape)} for order in orders)
        reads |= min(unordered, key=len)
    return reads


def _cycles(graph: Graph, coherent: bool) -> Iterator[list[_Link]]:
    """The links of each strongly connected component."""
    into = {
        reader: [
            _Link(read, write, reader)
            for write in writes
            if not (coherent and write.follows(reader))
            for read in _operands(write.value)
        ]
        for reader, writes in ticking(graph.sources().items())
    }
    for group in map(set, components({reader: [link.read for link in into[reader]] for reader in into})):
        if links := [link for reader in group for link in into[reader] if link.read in group]:
            yield links


def _operands(value: Term | None) -> Iterator[Event]:
    """The reads that a value is computed from. The engines try both outcomes of a test that only picks it."""
    pending, seen = [value], set()
    while pending:
        if isinstance(term := pending.pop(), Symbol) and term not in seen:
            seen.add(term)
            if term.operator == "read":
                yield term.operands[0]
            pending += term.operands[1:] if term.operator == "?:" else term.operands


def _same_cell(a: Event, b: Event) -> bool:
    return a.address == b.address and not isinstance(a.address, Symbol)


def _shape(graph: Graph, link: _Link) -> str:
    """All that is sure of a link from a to z, with one event of each kind between a and its write."""
    read, write, reader = link
    w = "a" if write is read else "w"
    sets = {"a": read.sure_tags, w: write.sure_tags, "z": reader.sure_tags}
    edges = [f"{w} rf z", f"{w} loc z"]
    if write is not read:
        sure = (1, write.tags["W"])  # An update that is read has succeeded.
        edges += ["a po w", *(f"a {name} w" for name, on in write.incoming.items() if on.get(read) in sure)]
        edges += ["a loc w", "a loc z"] if _same_cell(read, write) else []
    middles = {
        f"m{n}": tags for n, tags in enumerate(sorted({e.sure_tags for e in _between(graph, read, write)}))
    }
    edges += [edge for m in middles for edge in (f"a po {m}", f"{m} po w")]
    edges += [f"{name} {tag} {name}" for name, tags in (sets | middles).items() for tag in tags]
    if reader.thread != write.thread:
        edges.append(f"{w} ext z")
    elif reader.follows(write):
        edges += [f"{earlier} po z" for earlier in ("a", w, *middles)]
    return ", ".join(edges)


def _between(graph: Graph, read: Event, write: Event) -> Iterator[Event]:
    """The events that are sure to happen between the two."""
    conditions = {*read.path, *write.path}
    for event in graph.runs[read.thread].events[read.index + 1 : write.index]:
        if event.follows(read) and write.follows(event) and conditions.issuperset(event.path):
            yield event
