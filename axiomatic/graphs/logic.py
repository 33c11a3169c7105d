"""The operators that need a fixpoint. Here they iterate; a circuit overrides them with encodings."""

from collections.abc import Callable
from typing import TypeAlias

from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Relation, Row, difference, nonempty, some, union, where
from axiomatic.graphs.events import Event
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import members, reachable

# The new value of one of several recursive relations, given its index and the current values of all.
Recurrence: TypeAlias = Callable[[int, list[Relation]], Relation]
_LARGE = 24  # From this many rows, a constant relation closes faster as bit sets.


class BitGraph:
    """A relation's may and must bounds, as one bit set of successors for each vertex."""

    def __init__(self, r: Relation, executed: Row) -> None:
        self.vertices: list[Event] = list(dict.fromkeys([*r, *(y for row in r.values() for y in row)]))
        bit = {x: 1 << n for n, x in enumerate(self.vertices)}
        rows = [r.get(x, {}) for x in self.vertices]
        self.may = [sum(map(bit.__getitem__, row)) for row in rows]
        self.must = [sum(bit[y] for y, edge in row.items() if edge == TRUE) for row in rows]
        self.certain = sum(bit[x] for x in self.vertices if x not in executed)
        self.possible = sum(bit[x] for x in self.vertices if executed.get(x, TRUE))


class Logic:
    def closure(self, r: Relation, executed: Row) -> Relation:
        """r+, by Warshall's algorithm."""
        if len(r) >= _LARGE:
            graph = BitGraph(r, executed)
            if graph.may == graph.must and graph.certain == graph.possible:
                closed = zip(graph.vertices, reachable(graph.must, graph.certain), strict=True)
                return {x: {graph.vertices[n]: TRUE for n in members(row)} for x, row in closed if row}
        rows = {x: dict(row) for x, row in r.items()}
        for y, onward in rows.items():
            if len(onward) >= _LARGE:
                tick()
            passable = executed.get(y, TRUE)
            for row in rows.values():
                if y in row and (first := row[y] & passable):
                    for z, second in onward.items():
                        if both := first & second:
                            row[z] = row[z] | both if z in row else both
        return rows

    def cyclic(self, r: Relation, executed: Row) -> Bit:
        """Whether r has a cycle: something is left after peeling off the events with no successor."""
        alive = {x: executed.get(x, TRUE) for x in reversed(r)}
        changed = True
        while changed:
            changed = False
            for x, old in list(alive.items()):
                onward = FALSE
                for y, bit in r[x].items():
                    if y in alive:
                        onward |= bit & alive[y]
                new = old & onward
                if not new:
                    del alive[x]
                    changed = True
                elif new != old:
                    alive[x], changed = new, True
        return some(alive.values())

    def least_fixpoint(self, step: Recurrence, count: int) -> list[Relation]:
        values: list[Relation] = [{}] * count
        while True:
            tick()
            previous = list(values)
            for index in range(count):
                values[index] = step(index, values)
            if values == previous:
                return values

    def iterate(self, step: Recurrence, count: int, executed: Row) -> list[Relation]:
        """herd7's reading of a recursion that is not monotone: update in order, until nothing grows."""
        values: list[Relation] = [{}] * count
        active: Bit = TRUE
        while self.possible(active):
            tick()
            previous = list(values)
            for index, old in enumerate(previous):
                values[index] = union([where(active, step(index, values)), where(~active, old)])
            if values == previous:
                break
            active = some(
                nonempty(difference(*pair), executed) for pair in zip(values, previous, strict=True)
            )
        return values

    def possible(self, bit: Bit) -> bool:
        return bool(bit)


DIRECT = Logic()
