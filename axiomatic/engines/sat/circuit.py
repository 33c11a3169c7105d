"""Closure, cycles and recursion over gates.

Their definitions are circular, so clauses alone would let a cycle support itself. That can only add
solutions, never lose one, and the SAT engine checks each solution concretely.
"""

from functools import partial

from axiomatic.engines.sat.gates import CUSTOM, DEFINED, Formula, Gate
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, Relation, Row, mapped, some
from axiomatic.graphs.events import Event
from axiomatic.graphs.logic import BitGraph, Logic, Recurrence
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import members, reachable


def _blurred(r: Relation) -> Relation:
    return mapped(r, lambda bit: TRUE if bit == TRUE else MAYBE)


class _Bounds(BitGraph):
    """Adds the closures of the bounds, and a small set of edges that has the same closure as r."""

    def __init__(self, r: Relation, executed: Row) -> None:
        super().__init__(r, executed)
        self.may_reach = reachable(self.may, self.possible)
        self.must_reach = reachable(self.must, self.certain)
        self.looping = any(row >> n & 1 for n, row in enumerate(self.must_reach))
        self.essential = list(self.may)
        for x, row in enumerate(() if self.looping else self.must):
            for y in members(row & self.certain):
                self.essential[x] &= ~self.must_reach[y]


class Circuit(Logic):
    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def closure(self, r: Relation, executed: Row) -> Relation:
        bounds = _Bounds(r, executed)
        vertices = bounds.vertices
        steps: list[list[tuple[Event, Bit]]] = [[] for _ in vertices]  # The essential edges into each vertex.
        for y, row in zip(vertices, bounds.essential, strict=True):
            for z in members(row):
                steps[z].append((y, executed.get(y, TRUE) & r[y][vertices[z]]))

        def path(x: int, z: int) -> Bit:
            start, end = vertices[x], vertices[z]
            row = closed[start]
            return r[start].get(end, FALSE) | some(
                row[y] & last for y, last in steps[z] if y in row and y is not end
            )

        closed: Relation = {}
        for x, (may, must) in enumerate(zip(bounds.may_reach, bounds.must_reach, strict=True)):
            tick()
            if may:
                closed[vertices[x]] = {
                    vertices[z]: TRUE if must >> z & 1 else Gate(DEFINED, partial(path, x, z))
                    for z in members(may)
                }
        return closed

    def cyclic(self, r: Relation, executed: Row) -> Bit:
        bounds = _Bounds(r, executed)
        if any(row >> n & bounds.certain >> n & 1 for n, row in enumerate(bounds.must_reach)):
            return TRUE
        # Only edges within a strongly connected component of the may-graph can be on a cycle.
        vertices, reach = bounds.vertices, bounds.may_reach
        edges = {
            x: {y: r[vertices[x]][vertices[y]] for y in members(row) if reach[y] >> x & 1}
            for x, row in enumerate(bounds.essential)
            if reach[x] >> x & 1
        }
        guards = [executed.get(vertex, TRUE) for vertex in vertices]

        def encode(unless: list[int], value: bool) -> None:
            if value:
                self._guess_cycle(unless, edges, guards)
            else:
                _Elimination(self.formula, unless, bounds).forbid_cycles(edges, guards)

        return Gate(CUSTOM, encode) if edges else FALSE

    def _guess_cycle(self, unless: list[int], edges: dict[int, dict[int, Bit]], guards: list[Bit]) -> None:
        """There is a cycle exactly if each event of some nonempty set has a successor in the set."""
        inside = {x: self.formula.input() for x in edges}
        self.formula.require(some(inside.values()), unless)
        for x, row in edges.items():
            onward = some(bit & inside.get(y, FALSE) for y, bit in row.items())
            self.formula.require(guards[x] & onward, [-inside[x].variable])

    def least_fixpoint(self, step: Recurrence, count: int) -> list[Relation]:
        bounds = super().least_fixpoint(lambda index, current: _blurred(step(index, current)), count)
        values = [mapped(r, lambda bit: TRUE if bit == TRUE else Gate(DEFINED)) for r in bounds]
        for index, r in enumerate(values):
            body = step(index, values)
            for x, row in r.items():
                for y, bit in row.items():
                    if bit != TRUE:
                        bit.b = body.get(x, {}).get(y, FALSE)
        return values

    def possible(self, bit: Bit) -> bool:
        return self.formula.solve([self.formula.literal(bit)]) if type(bit) is Gate else bool(bit)


class _Elimination:
    """Acyclicity by vertex elimination (Rankooh and Rintanen, AAAI 2022): one clause for each triangle."""

    def __init__(self, formula: Formula, unless: list[int], bounds: _Bounds) -> None:
        self.formula, self.unless = formula, unless
        certain = bounds.certain
        self.always = [row & certain if certain >> x & 1 else 0 for x, row in enumerate(bounds.must_reach)]
        # A variable for each edge that may be present, or 0 for one that must be.
        self.after: dict[int, dict[int, int]] = {}
        self.before: dict[int, dict[int, int]] = {}

    def forbid_cycles(self, edges: dict[int, dict[int, Bit]], guards: list[Bit]) -> None:
        after, before = self.after, self.before
        for x in edges:
            after[x], before[x] = {}, {}
        for x, row in edges.items():
            tick()
            for y, bit in row.items():
                if y in edges and (edge := self._edge(x, y)) != 0:
                    self.formula.require(~(bit & guards[x]), self.unless if edge is None else [edge])
        while after:
            self._eliminate(min(after, key=lambda v: len(after[v]) * len(before[v])))

    def _edge(self, x: int, y: int) -> int | None:
        """The variable for an edge; None if the edge would close a cycle by itself."""
        if x == y or self.always[y] >> x & 1:
            return None
        edge = 0 if self.always[x] >> y & 1 else self.formula.variable()
        self.after[x][y] = self.before[y][x] = edge
        return edge

    def _eliminate(self, vertex: int) -> None:
        add, onward = self.formula.add, self.after.pop(vertex)
        for z in onward:
            del self.before[z][vertex]
        for x, first in self.before.pop(vertex).items():
            tick()
            known = self.after[x]
            del known[vertex]
            for z, second in onward.items():
                edge = known[z] if z in known else self._edge(x, z)
                if edge and first and second:
                    add((-first, -second, edge))
                elif edge != 0:
                    add([-e for e in (first, second) if e] + ([edge] if edge else self.unless))
