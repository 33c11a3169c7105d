"""The truth-table engine: the model is evaluated once, for all candidates at a time.

Candidates are numbered, and each Bit is an integer with one bit for each. A large table is evaluated in
blocks, so that memory stays flat.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, product, repeat
from math import prod
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from axiomatic.cat.facts import beyond_facts
from axiomatic.cat.model import Model
from axiomatic.engines.factors import Factor, listed
from axiomatic.engines.search import Batch, Engine, Goal, narrowed
from axiomatic.engines.table.cells import Shape, TooLargeError, cell_factor, shape_of
from axiomatic.graphs.algebra import Bit, every, same, some
from axiomatic.graphs.candidates import Candidates, Decisions
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.graphs.values import MAX_VALUES
from axiomatic.program.expressions import Value
from axiomatic.support.clock import tick

BLOCK = 1 << 17
MAX_CELL = 1 << 22  # Alternatives for one cell, which are all kept in memory.
_Rows: TypeAlias = list[tuple[int, list[tuple[int, Bit]]]]


class _Layout(NamedTuple):
    """A cell's columns, arranged to be copied into relations."""

    rf: _Rows
    co: _Rows
    last: list[tuple[int, Bit]]
    columns: dict[Any, Bit]


def arranged(columns: dict[Any, Bit]) -> _Layout:
    rows: dict[str, dict[int, list[tuple[int, Bit]]]] = {"rf": {}, "co": {}}
    for key, bits in columns.items():
        if bits and key[0] in rows:
            rows[key[0]].setdefault(key[1], []).append((key[2], bits))
    last = [(key[1], bits) for key, bits in columns.items() if bits and key[0] == "last"]
    return _Layout(list(rows["rf"].items()), list(rows["co"].items()), last, columns)


def _lay_out(factor: Factor, stride: int, total: int) -> _Layout:
    return arranged(factor.widened(stride, total))


_lay_out_small = lru_cache(maxsize=2048)(_lay_out)
_SMALL = 4096


class Table(Engine):
    name = "table"

    def __init__(self, graph: Graph, model: Model, limit: float | None = None) -> None:
        """Raises TooLargeError if there would be more than `limit` candidates."""
        super().__init__(graph, model)
        self.factors: list[Factor] = []
        cell_limit = int(min(limit or MAX_CELL, MAX_CELL))
        size = 1
        for cell, parts in graph.accesses.items():
            shapes = tuple([self._shape(run, events) for run, events in parts])
            self.factors.append(
                cell_factor(shapes, self.facts, bool(model.ordered), cell in graph.finals, cell_limit)
            )
            if limit and (size := size * self.factors[-1].size) > limit:
                raise TooLargeError
        # Whether a store-conditional succeeds is already part of its cell's factor.
        self.stores = {c.symbol: c.store for run in graph.runs for c in run.choices if c.store}
        self.free = [key for key in self.choices if key not in self.stores]
        self.factors += [listed([("pick", option)] for option in self.choices[key]) for key in self.free]
        self.size = prod([factor.size for factor in self.factors])
        # Many chosen numbers make for large partitions, whatever the table's size.
        numbers = prod(
            [len(self.choices[c.symbol]) for run in graph.runs for c in run.choices if not c.symbol.boolean]
        )
        if limit and (self.size > limit or numbers > MAX_VALUES):
            raise TooLargeError
        self._only: list[Batch] | None = None

    def _shape(self, run: UnrolledThread, events: list[Event]) -> Shape:
        key = (self.model.ordered, *events)
        shape: Shape | None = run.cache.get(key)
        if shape is None:
            shape = run.cache[key] = shape_of(events, self.model.ordered)
        return shape

    def batches(self, target: Term, goal: Goal | None = None) -> Iterator[Batch]:
        if self.size <= BLOCK and self._only is None:
            self._only = [self._block(self.factors, 1)] if self.size else []
        blocks = (self._block(f, target) for f in self._slices()) if self._only is None else self._only
        return narrowed(blocks, target, goal)

    def _slices(self) -> Iterator[list[Factor]]:
        lengths, room = [], BLOCK
        for factor in self.factors:
            lengths.append(min(factor.size, room))
            room //= lengths[-1]
        ranges = [range(0, factor.size, n) for factor, n in zip(self.factors, lengths, strict=True)]
        for starts in product(*ranges):
            yield [f.slice(start, n) for f, start, n in zip(self.factors, starts, lengths, strict=True)]

    def _block(self, factors: list[Factor], target: Term) -> Batch:
        total = prod([factor.size for factor in factors])
        lay_out = _lay_out_small if total <= _SMALL else _lay_out
        strides = accumulate([factor.size for factor in factors], mul, initial=1)
        return self.allowed(list(map(lay_out, factors, strides, repeat(total))), (1 << total) - 1, target)

    def allowed(self, layouts: list[_Layout], rows: Bit, target: Term) -> Batch:
        """Those of `rows` that the model allows, given the columns of each factor."""
        decisions, columns = self._decisions(layouts)
        evaluator = self.evaluate(decisions)
        candidates = evaluator.base
        mask = rows & candidates.truth(target) & every(candidates.requirements(self.circular_tests))
        if not self.graph.straight:
            mask &= every(self._as_listed(candidates, columns))
        if mask and self.model.choices:
            mask &= evaluator.well_chosen(self.model, self.plan)
        for axiom in beyond_facts(self.model):
            tick()
            mask = mask and mask & evaluator.holds(axiom)
        return Batch(evaluator, mask)

    def _decisions(self, layouts: list[_Layout]) -> tuple[Decisions, dict[Value, Any]]:
        decisions = sources, orders, last, picks = Decisions({}, {}, {}, {})
        columns = {}
        for (cell, events), layout in zip(self.graph.cells.items(), layouts, strict=False):
            rf, co, finals, columns[cell] = layout
            for r, row in rf:
                writes = {events[w]: bits for w, bits in row}
                if old := sources.get(events[r]):  # With a computed address, it is in several cells.
                    writes |= {w: bits | writes.get(w, 0) for w, bits in old.items()}
                sources[events[r]] = writes
            orders[cell] = {events[a]: {events[b]: bits for b, bits in row} for a, row in co}
            if finals:
                last[cell] = {events[w]: bits for w, bits in finals}
        for key, layout in zip(self.free, layouts[len(columns) :], strict=True):
            picks[key] = {option: bits for (_, option), bits in layout.columns.items() if bits}
        for symbol, store in self.stores.items():
            cells = ((cell, events) for cell, events in self.graph.cells.items() if store in events)
            stored = some(columns[cell].get(("writes", events.index(store)), 0) for cell, events in cells)
            picks[symbol] = {0: ~stored, 1: stored}
        return decisions, columns

    def _as_listed(self, candidates: Candidates, columns: dict[Value, Any]) -> Iterator[Bit]:
        """Each cell's factor says which accesses happen. Their guards and addresses must agree."""
        elsewhere: dict[Event, Bit] = {}
        for cell, events in self.graph.cells.items():
            for number, event in enumerate(events[1:], 1):
                if event.read:
                    reads = columns[cell].get(("reads", number), 0)
                    yield same(reads, candidates.accesses(event, cell))
                    if event in self.graph.places:
                        # Round a cycle, reading two cells at once would justify having two addresses.
                        yield ~(reads & elsewhere.get(event, 0))
                        elsewhere[event] = reads | elsewhere.get(event, 0)
                yield same(columns[cell].get(("writes", number), 0), candidates.writes(event, cell))
