"""What can be settled before encoding: part of co, each read's sources, and each read's values."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from axiomatic.cat.facts import Facts
from axiomatic.graphs.algebra import TRUE
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.possible import FEW_VALUES, WIDE, PossibleValues
from axiomatic.graphs.terms import Symbol, Term, subterms
from axiomatic.graphs.values import MAX_VALUES, Partition, TooManyValuesError, Values
from axiomatic.program.expressions import Value
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import members, reachable


class Bounds:
    """Bounds for the executions in which every term of `given` holds, up to swapping threads of a group."""

    def __init__(
        self,
        graph: Graph,
        facts: Facts,
        ordered: frozenset[str],
        given: Sequence[Symbol],
        groups: Sequence[Sequence[int]],
    ) -> None:
        self.graph, self.facts, self.given = graph, facts, set(given)
        self.writers = {
            cell: [event for event in events if not event.tags.keys().isdisjoint(ordered or {"W"})]
            for cell, events in graph.cells.items()
        }
        # For each cell and writer, the writers that come later in every order that is looked at.
        self.later: dict[Value, dict[Event, set[Event]]] = {}
        self.in_turn = [pair for group in groups for pair in self._first_writes(group)]
        if ordered:
            self.later = {cell: self._fixed_order(cell) for cell in self.writers}
        self._updates = {
            read: write
            for write in graph.events
            for read, when in write.incoming.get("rmw", {}).items()
            if when == 1
        }
        self.sources = {read: self._readable(read, writes) for read, writes in graph.sources().items()}
        self.limits: dict[Event, Partition] = {}
        self.possible = self._possible()
        while self._narrow(given):
            self.possible = self._possible()

    def _possible(self) -> PossibleValues:
        within = partial(
            PossibleValues, self.sources, not self.facts.causal, limits=self.limits, writers=self.writers
        )
        with suppress(TooManyValuesError):
            possible = within(FEW_VALUES)
            listed = self.graph.places.keys() - self.graph.indexed
            if not any(possible.is_wide(event.address) for event in listed):
                return possible
        return within(MAX_VALUES)  # Pointers have no encoding as words.

    def _first_writes(self, group: Sequence[int]) -> list[tuple[Event, Event]]:
        """Equal threads can be renamed so that their first writes to some cell are in thread order."""
        runs = [self.graph.runs[thread] for thread in group]
        for cell, events in runs[0].cells.items():
            event = next((w for w in self.writers[cell] if w.thread == group[0]), None)
            if event is not None and event in events:
                firsts = [run.events[event.index] for run in runs]
                return list(pairwise(firsts))
        return []

    def _fixed_order(self, cell: Value) -> dict[Event, set[Event]]:
        writers = self.writers[cell]
        broken = {pair for pair in self.in_turn if pair[0].address == cell}

        def precedes(a: Event, b: Event) -> bool:
            in_program_order = self.facts.coherent and "W" in a.tags and "W" in b.tags and b.follows(a)
            return a is not b and (a is writers[0] or in_program_order or (a, b) in broken)

        rows = []
        for a in writers:
            tick()
            rows.append(sum(1 << n for n, b in enumerate(writers) if precedes(a, b)))
        return {
            a: {writers[n] for n in members(row)} for a, row in zip(writers, reachable(rows), strict=True)
        }

    def _writes_whenever(self, write: Event, read: Event) -> bool:
        conditions: tuple[Term, ...] = (*write.path, write.tags.get("W", 0))
        return write not in self.graph.places and all(
            c == 1 or c in self.given or c in read.path for c in conditions
        )

    def _readable(self, read: Event, writes: list[Event]) -> list[Event]:
        tick()
        if self.facts.coherent or self.facts.causal:
            writes = [write for write in writes if not write.follows(read)]
        if not self.facts.coherent or read in self.graph.places:
            return writes
        assert not isinstance(read.address, Symbol) and read.address is not None
        later = self.later[read.address]
        sure = [write for write in later if self._writes_whenever(write, read)]
        hiding = {write for write in sure if read.follows(write)}
        update = self._updates.get(read, read)
        if update in sure:
            writes = [write for write in writes if write not in later[update]]
            if self.facts.atomic:
                hiding |= {w for w in sure if update in later[w] and w.thread != read.thread}
        return [write for write in writes if hiding.isdisjoint(later[write])]

    def _narrow(self, given: Sequence[Symbol]) -> bool:
        """Uses each given term that has one unknown read to rule out values and sources of that read."""
        narrowed = False
        for term in given:
            leaves = [symbol for symbol in subterms(term) if symbol.operator in ("read", "choice", "final")]
            if any(leaf.operator != "read" or self.possible.is_wide(leaf) for leaf in leaves):
                continue
            known = {leaf.operands[0]: self.possible.value(leaf) for leaf in leaves}
            unknown = [read for read, values in known.items() if len(values) != 1]
            if len(unknown) != 1 or not all(self.executes(read) for read in known):
                continue
            [read], values = unknown, Values({}, {}, {})
            # A truth table with a row for each of the read's values.
            rows = {value: 1 << n for n, value in enumerate(known[read])}
            values.reads = known | {read: rows}
            allowed = {value: TRUE for value, row in rows.items() if values.truth(term) & row}
            allowed = {value: TRUE for value in allowed if value in self.limits.get(read, allowed)}
            if len(allowed) < len(rows):
                self.limits[read], narrowed = allowed, True
                useful = {*allowed, WIDE}
                self.sources[read] = [
                    w for w in self.sources[read] if not useful.isdisjoint(self.possible.value(w.value))
                ]
        return narrowed

    def executes(self, event: Event) -> bool:
        return all(literal in self.given for literal in event.path)
