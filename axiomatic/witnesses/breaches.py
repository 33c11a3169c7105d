"""The events and edges by which one execution fails one check."""

from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from axiomatic.cat.large import LargeEvaluator
from axiomatic.cat.model import Axiom, cheapest_form
from axiomatic.cat.nodes import Node
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.events import Event
from axiomatic.support.digraphs import components, shortest_path
from axiomatic.witnesses.derivations import (
    INVERSE,
    Derivations,
    Path,
    length,
    means_of,
    without_marks,
    without_plumbing,
)
from axiomatic.witnesses.witness import Step, Witness

_COMPARED = 3  # How many offenders that seem equally good are unfolded, to find the simplest.


class Breach(NamedTuple):
    """`through` is the cycle of an `acyclic` check, or else the pair that is in the check's relation.

    It is empty if the check asks for an edge and the execution has none.
    """

    axiom: Axiom
    execution: Witness
    through: tuple[Step, ...] = ()
    path: Path = ()  # It passes the events of `through`, in order.
    also: Path = ()  # For `empty a & b`, the pair's second path.
    outside: str | None = None  # For `empty a \ b`, the name of b.
    means: Path = ()  # The orders, fences and dependencies that its paths rely on.

    @property
    def edges(self) -> list[tuple[Step, str, Step]]:
        """The edges that cannot be unfolded further, each pointing its own way."""
        basic = (edge for top in self.path + self.also for edge in top.basic())
        return [(edge.reversed() if edge.relation.endswith(INVERSE) else edge)[:3] for edge in basic]

    @property
    def events(self) -> list[Step]:
        return sorted({*self.through, *(step for x, _, y in self.edges for step in (x, y))})


def breach(
    axiom: Axiom,
    execution: Witness,
    table: tuple[Evaluated, int] | None = None,
    names: Mapping[Node, str] | None = None,
) -> Breach:
    """`table` may give an evaluator that has the execution among its candidates, and its bit there."""
    evaluator, lane = table or (execution.evaluator, 1)
    why = Derivations(execution, evaluator, lane, names or execution.model.names)
    cyclic, node = cheapest_form(axiom.test, axiom.relation)
    blank = Breach(axiom, execution)
    found = _cycles(why, node, blank) if cyclic else _pairs(why, node, blank)
    shown = (
        b._replace(
            through=tuple(step for step in b.through if step.id >= 0),
            path=without_plumbing(without_marks(b.path)),
            also=without_plumbing(without_marks(b.also)),
            means=tuple(sorted(means_of(b.path + b.also), key=lambda edge: edge.source.id)),
        )
        for b in found
        if b.through[0].id >= 0 and b.through[-1].id >= 0
    )
    return min(islice(shown, _COMPARED), key=lambda breach: length(breach.path), default=blank)


def _shortest_cycles(why: Derivations, r: Node) -> list[list[Event]]:
    if isinstance(why.evaluator, LargeEvaluator):
        return [_from_an_access(cycle) for cycle in why.evaluator.cycles(r)]
    successors = {x: why.successors(r, x) for x in why.steps}
    inside = {x for group in components(successors) for x in group if len(group) > 1 or x in successors[x]}
    return [shortest_path(successors.__getitem__, x, x) for x in successors if x in inside]


def _from_an_access(cycle: list[Event]) -> list[Event]:
    start = next((n for n, event in enumerate(cycle) if not event.is_plumbing), 0)
    return cycle[start:-1] + cycle[: start + 1]


def _cycles(why: Derivations, r: Node, blank: Breach) -> Iterator[Breach]:
    cycles: dict[frozenset[Event], list[Event]] = {}
    for cycle in _shortest_cycles(why, r):
        cycles.setdefault(frozenset(cycle), cycle)
    fewest = min(map(len, cycles.values()), default=0)
    for cycle in (cycle for cycle in cycles.values() if len(cycle) == fewest):
        path = tuple(edge for pair in pairwise(cycle) for edge in why.unfolded(r, *pair) or ())
        through = cycle if blank.axiom.test == "acyclic" else [cycle[0]] * 2
        yield blank._replace(through=tuple(why.steps[x] for x in through), path=path)


def _pairs(why: Derivations, offenders: Node, blank: Breach) -> Iterator[Breach]:
    r = blank.axiom.relation
    for x in why.steps:
        found = why.successors(offenders, x)
        for y in [x] if found and blank.axiom.test == "irreflexive" else found:
            pair = blank._replace(through=(why.steps[x], why.steps[y]))
            if r.operator == "intersection" and not r.diagonal:
                first, second = sorted((why.path(side, x, y) or () for side in r.operands), key=length)
                yield pair._replace(path=second, also=first)
            else:
                outside = why.names.get(r.operands[1]) if r.operator == "difference" else None
                yield pair._replace(path=why.unfolded(r, x, y) or (), outside=outside)
