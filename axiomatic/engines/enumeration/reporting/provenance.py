"""The reads that the events of a graph depend on, from what their kinds say of cells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from axiomatic.engines.enumeration.actions import READ
from axiomatic.engines.enumeration.findings import Dependencies
from axiomatic.engines.enumeration.graph import Cell, Event
from axiomatic.program import ops
from axiomatic.program.dependencies import carriers


def is_second_half(event: Event) -> bool:
    return event.action.what == READ and not event.source


def dependencies_of(index: Mapping[Event, int]) -> Iterator[Dependencies]:
    """For each of these events, which are closed under po."""
    reads: dict[tuple[int, Cell], int] = defaultdict(int)
    lasting: dict[int, Dependencies] = defaultdict(dict)
    for event, n in index.items():
        thread, op, own = event.action.thread, event.action.op, 0
        found = dict(lasting[thread])
        if is_second_half(event):
            assert isinstance(op, ops.Update)
            own = 1 << index[event.previous]
            for relation, is_sure in _own_relations(op):
                _add(found, relation, own if is_sure else 0, own)
        for relation, cell, is_sure, onward in event.kind.dependencies:
            possible = reads[thread, cell] & ~own
            latest = 1 << possible.bit_length() >> 1
            for edges in (found, lasting[thread]) if onward else (found,):
                _add(edges, relation, *((latest, latest) if is_sure else (0, possible)))
        if own and isinstance(op, ops.Update) and op.controls:
            _add(lasting[thread], "ctrl", 1 << n, 1 << n)
        if event.source:
            reads[thread, event.cell] |= 1 << n
        yield found


def _own_relations(op: ops.Update) -> Iterator[tuple[str, bool]]:
    """Those that lead from an update's read to its write, besides rmw, and whether they surely do."""
    if not op.exclusive:
        yield "amo", True
    if op.branches:
        yield "ctrl", True
    for register, picks, when in carriers(op.value):
        if register == op.target:
            yield "pick-data" if picks else "data", when == 1
    if any(carrier.register == op.target for carrier in carriers(op.condition)):
        yield "pick-data", True


def _add(edges: Dependencies, relation: str, sure: int, possible: int) -> None:
    old_sure, old_possible = edges.get(relation, (0, 0))
    edges[relation] = old_sure | sure, old_possible | possible
