"""Eras by the axioms. A crash is a thread that reads each cell once, so either engine chooses its cut."""

from collections.abc import Iterator
from functools import partial

from axiomatic.engines.choose import search_for
from axiomatic.engines.search import Engine
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.proofs.answers import Options, bounds
from axiomatic.proofs.persistency.alternations import PAST_BOUND
from axiomatic.proofs.persistency.eras import Covered, Crash, Era, Finding, Memory, with_crash
from axiomatic.proofs.reachability import Reachability
from axiomatic.support.clock import tick
from axiomatic.support.scheduler import Stream
from axiomatic.witnesses.history import Interrupted


def deepening(era: Era, options: Options, memory: Memory) -> Stream[Finding]:
    for bound in bounds(options):
        for finding in unrolled_to(bound, era, options, memory):
            yield finding
        if not wants_deepening(finding):
            return
        yield None


def wants_deepening(last: Finding | None) -> bool:
    return isinstance(last, Covered) and "unroll" in last.bound


def unrolled_to(bound: int, era: Era, options: Options, memory: Memory) -> Iterator[Finding]:
    unrolled = Reachability(era.starting_from(memory), era.model, bound, options.engine)
    answer, graph = unrolled.answer(), unrolled.graph
    if answer.witness:
        yield answer
        return
    yield from _crashes(era, memory, unrolled)
    limits = dict(answer.bound or {})
    stopped = graph.terms.some(event.guard for event in graph.events if PAST_BOUND in event.tags)
    if options.alternations is not None and unrolled.search.find(stopped):
        limits["alternations"] = options.alternations
    yield Covered(answer.method, limits)


def _crashes(era: Era, start: Memory, unrolled: Reachability) -> Iterator[Crash]:
    """Threads need not stop at the crash: any run can go on, and what lies outside the cut is lost."""
    if era.wanted == 0:
        return
    accesses = unrolled.graph.cells
    written = [cell for cell in era.cells if any("W" in e.tags for e in accesses.get(cell, ())[1:])]
    graph = Graph(with_crash(unrolled.program, written), unrolled.how)
    values: dict[str, Term] = {**era.named(start), **graph.runs[-1].registers}
    terms = list(values.values())
    wanted = graph.terms.test(graph.terms.lift(era.wanted, (era.reset | values).__getitem__))
    search, seen = search_for(graph, era.model, unrolled.engine, listing=era.wanted == 1), set()
    for batch in search.samples(wanted, terms) if wanted != 0 else ():
        tick()
        for memory in search.states(batch, terms):
            if memory not in seen:
                seen.add(memory)
                yield Crash(memory, partial(_execution, era, search, terms, memory))


def _execution(era: Era, search: Engine, terms: list[Term], memory: Memory) -> Interrupted:
    build = search.graph.terms
    found = search.find(build.both(build.apply("==", *pair) for pair in zip(terms, memory, strict=True)))
    assert found
    return Interrupted(found, era.model, era.named(memory))
