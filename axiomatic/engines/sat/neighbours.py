"""Makes a batch of one solution, so that a listing need not solve once for each state.

A read is *passive* if no guard, address or written value depends on it. Whatever such reads read, the same
events execute. So the executions that differ from a solution only in their sources are one truth table, and
one clause excludes them all.
"""

from collections.abc import Iterator
from math import prod

from axiomatic.engines.factors import listed
from axiomatic.engines.sat.encoding import Encoding, well_formed
from axiomatic.engines.search import Batch, Engine, Evaluated, is_large
from axiomatic.graphs.algebra import Relation, every
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term, subterms

MOST_NEIGHBOURS = 1 << 12  # Up to here, a table costs little more than a single candidate.


class Neighbours:
    def __init__(self, search: Engine, encoding: Encoding) -> None:
        self.search = search
        self.options: dict[Event, list[Event]] = {}  # The reads that are varied, with their sources.
        active = {symbol for term in _steering(search.graph) for symbol in subterms(term)}
        size = 1
        for read, writes in () if is_large(search.graph) else encoding.bounds.sources.items():
            if read.read not in active and len(writes) > 1 and size * len(writes) <= MOST_NEIGHBOURS:
                self.options[read], size = writes, size * len(writes)

    def of(self, found: Evaluated) -> Batch:
        """The allowed executions that differ from this one only in the sources of the varied reads."""
        decisions, model = found.base.decisions, self.search.model
        varied = {read: writes for read, writes in self.options.items() if read in decisions.sources}
        if not varied:
            return Batch(found, 1)
        sources: Relation = {}
        stride, total = 1, prod(map(len, varied.values()))
        for read, writes in varied.items():
            sources[read] = listed([write] for write in writes).widened(stride, total)
            stride *= len(writes)
        evaluator = self.search.evaluate(decisions._replace(sources=decisions.sources | sources))
        mask = every([*well_formed(evaluator.base), *evaluator.base.requirements(self.search.circular_tests)])
        mask &= evaluator.well_chosen(model, self.search.plan) & every(map(evaluator.holds, model.axioms))
        return Batch(evaluator, mask & (1 << total) - 1)


def _steering(graph: Graph) -> Iterator[Term | None]:
    """The terms that decide which events there are, and what they access and write."""
    for event in graph.events:
        yield from (event.guard, event.address, event.value, *event.tags.values())
