"""Candidate executions, and the primitive sets and relations that a model reads from them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, Relation, Row, diagonal, mapped, same, some
from axiomatic.graphs.events import BY_EVENT, INITIAL, Event, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Symbol, Term
from axiomatic.graphs.values import Partition, Values, mixture
from axiomatic.program.expressions import Address, Value
from axiomatic.program.program import Program
from axiomatic.support.clock import tick


class Decisions(NamedTuple):
    """All that distinguishes one candidate from another. Everything else is computed from it."""

    sources: Relation  # From each read to the write that it reads.
    orders: dict[Value, Relation]  # For each cell, a total order of the events that may write it.
    last: dict[Value, Row]  # For each observed cell, its final write.
    picks: dict[Hashable, dict[Any, Bit]]  # For each choice, the program's or the model's, its option.

    def map(self, change: Callable[[Bit], Bit]) -> "Decisions":
        return Decisions(
            mapped(self.sources, change),
            {cell: mapped(order, change) for cell, order in self.orders.items()},
            {cell: _kept(row, change) for cell, row in self.last.items()},
            {key: _kept(options, change) for key, options in self.picks.items()},
        )


def _kept(bits: dict[Any, Bit], change: Callable[[Bit], Bit]) -> dict[Any, Bit]:
    return {key: new for key, bit in bits.items() if (new := change(bit))}


class Threads:
    """The primitives that some threads have on their own. `whole` decides their guards and addresses."""

    def __init__(self, runs: Sequence[UnrolledThread], whole: "Threads | None" = None) -> None:
        self.runs, self.whole = runs, whole

    def truth(self, term: Term) -> Bit:
        return self.whole.truth(term) if self.whole else TRUE

    def places(self, event: Event) -> Partition:
        """The cell that an event accesses."""
        if isinstance(event.address, Symbol):
            assert self.whole
            return self.whole.places(event)
        return {} if event.address is None else {event.address: TRUE}

    def carried(self, event: Event) -> Partition:
        """The value of an event, for `different-values`. It is never asked of a single thread."""
        raise NotImplementedError

    def parts(self) -> list[UnrolledThread | list[UnrolledThread]]:
        """How to split the evaluation of a local relation: into cached threads, and the rest."""
        return []

    @cached_property
    def events(self) -> list[Event]:
        return [event for run in self.runs for event in run.events]

    @cached_property
    def executed(self) -> Row:
        guarded = (event for run in self.runs if not run.straight for event in run.events)
        return {event: bit for event in guarded if (bit := self.truth(event.guard)) != TRUE}

    @cached_property
    def by_cell(self) -> dict[Value, Row]:
        cells: dict[Value, Row] = {}
        for event in self.events:
            for cell, bit in self.places(event).items():
                cells.setdefault(cell, {})[event] = bit
        return cells

    def primitive(self, name: str) -> Relation:
        if name == "id":
            return {event: {event: TRUE} for event in self.events}
        if name == "po":
            return self._pairs(lambda x, y: y.before >> x.index & 1)
        if name == "int":
            return self._pairs(lambda x, y: TRUE)
        if name == "same-instance":
            return self._pairs(lambda x, y: x.instance is y.instance)
        if name == "same-instr":
            return self._pairs(lambda x, y: x.site == y.site)
        if name == "same-register":
            return self._pairs(lambda x, y: x.register is not None and x.register == y.register)
        if name == "ext":
            return algebra.external(dict.fromkeys(self.events, dict.fromkeys(self.events, TRUE)))
        if name == "loc":
            return algebra.union(algebra.product(m := diagonal(row), m) for row in self.by_cell.values())
        if name == "same-low-order-bits":
            offsets: dict[Value, list[Relation]] = {}
            for cell, row in self.by_cell.items():
                offsets.setdefault(cell.offset if isinstance(cell, Address) else cell, []).append(
                    diagonal(row)
                )
            return algebra.union(algebra.product(m := algebra.union(rows), m) for rows in offsets.values())
        if name in BY_EVENT:
            incoming = {event: event.incoming[name] for event in self.events if name in event.incoming}
            return algebra.inverse(mapped(incoming, self.truth))
        return diagonal({event: self.truth(event.tags[name]) for event in self.events if name in event.tags})

    def same_line(self, program: Program) -> Relation:
        cells = self.by_cell
        lines = dict.fromkeys(map(program.line, cells))
        members = (algebra.union(diagonal(cells.get(cell, {})) for cell in line) for line in lines)
        return algebra.union(algebra.product(events, events) for events in members)

    def _pairs(self, related: Callable[[Event, Event], int]) -> Relation:
        pairs = {}
        for run in self.runs:
            for x in run.events:
                if x.thread == INITIAL:  # Initial writes are of no thread.
                    break
                tick()
                if row := {y: TRUE for y in run.events if related(x, y)}:
                    pairs[x] = row
        return pairs


class _Whole(Threads):
    def __init__(self, graph: Graph) -> None:
        super().__init__([graph.initial, *graph.runs])
        self.graph = graph

    def parts(self) -> list[UnrolledThread | list[UnrolledThread]]:
        rest = [run for run in self.runs if not run.straight]
        return [*(run for run in self.runs if run.straight), *([rest] if rest else [])]

    def primitive(self, name: str) -> Relation:
        return self.same_line(self.graph.program) if name == "scl" else super().primitive(name)


class Outline(_Whole):
    """All candidates at once, in three-valued logic."""

    def truth(self, term: Term) -> Bit:
        return MAYBE if isinstance(term, Symbol) else FALSE if term == 0 else TRUE

    def places(self, event: Event) -> Partition:
        indirect = self.graph.places
        return dict.fromkeys(indirect[event], MAYBE) if event in indirect else super().places(event)

    def carried(self, event: Event) -> Partition:
        return {0: MAYBE, 1: MAYBE}

    def primitive(self, name: str) -> Relation:
        if name in ("rf", "co", "FW"):
            return mapped(super().primitive("W" if name == "FW" else "loc"), lambda _: MAYBE)
        return super().primitive(name)


class Candidates(_Whole):
    """The candidates that `decisions` describe. `ordered` names the sets that co orders."""

    def __init__(self, graph: Graph, decisions: Decisions, values: Values, ordered: frozenset[str]) -> None:
        super().__init__(graph)
        self.decisions, self.values, self.ordered = decisions, values, ordered

    def truth(self, term: Term) -> Bit:
        return self.values.truth(term)

    def places(self, event: Event) -> Partition:
        if event not in self.graph.places:
            return super().places(event)
        tick()
        if tests := self.graph.indexed.get(event):
            return {cell: bit for cell, test in tests.items() if (bit := self.truth(test))}
        possible = set(self.graph.places[event])
        cells = ((self.graph.cell(address), bit) for address, bit in self.values.value(event.address).items())
        return mixture((bit, {cell: TRUE}) for cell, bit in cells if cell in possible)

    def carried(self, event: Event) -> Partition:
        return self.values.value(event.read if event.value is None else event.value)

    def primitive(self, name: str) -> Relation:
        if name == "rf":
            return algebra.inverse(self.decisions.sources)
        if name == "FW":
            return algebra.union(map(diagonal, self.decisions.last.values()))
        if name == "co":
            orders = self.decisions.orders
            return algebra.union(orders.values() if self.graph.straight else map(self._coherence, orders))
        return super().primitive(name)

    def _coherence(self, cell: Value) -> Relation:
        writing = diagonal({event: self._writing(event, cell) for event in self.graph.cells[cell]})
        return algebra.starting_in(writing, algebra.ending_in(self.decisions.orders[cell], writing))

    def _writing(self, event: Event, cell: Value) -> Bit:
        is_write = some(self.truth(event.tags[tag]) for tag in self.ordered or ("W",) if tag in event.tags)
        return is_write and is_write & self.by_cell.get(cell, {}).get(event, FALSE)

    def accesses(self, event: Event, cell: Value) -> Bit:
        return self.executed.get(event, TRUE) & self.by_cell.get(cell, {}).get(event, FALSE)

    def writes(self, event: Event, cell: Value) -> Bit:
        return self.executed.get(event, TRUE) & self._writing(event, cell)

    def requirements(self, circular_tests: list[Symbol]) -> Iterator[Bit]:
        """What makes values and choices sound. A choice that is not reached takes its first option."""
        picks, values = self.decisions.picks, self.values
        for run in self.graph.runs:
            for symbol, guard, _ in run.choices:
                yield self.truth(guard) | picks[symbol].get(symbol.operands[0], FALSE)
            yield from map(self.truth, run.required)
        for test in circular_tests:
            yield same(picks[test].get(1, FALSE), self.truth(test))
        for read in values.unsettled:
            yield ~self.executed.get(read, TRUE) | some(values.reads[read].values())
        for event in self.graph.places:
            yield ~self.executed.get(event, TRUE) | some(self.places(event).values())
