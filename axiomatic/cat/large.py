"""Evaluates a model on one execution with many events, by rows that are bit sets.

Witnesses, explanations and SAT's solutions all come this way once a thread is long. Memory grows with the
square of the events. `let rec` and `with … from` still take pairs.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator, Picks, Scope
from axiomatic.cat.model import Axiom, cheapest_form
from axiomatic.cat.nodes import Node
from axiomatic.graphs import masks
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Relation, Row
from axiomatic.graphs.candidates import Candidates, Threads
from axiomatic.graphs.events import INITIAL, Event
from axiomatic.graphs.masks import Masks
from axiomatic.support.clock import tick, ticking
from axiomatic.support.digraphs import members


class NoMasksError(Exception):
    """The node's operator binds a variable, makes a choice or compares values."""


class MaskAlgebra:
    """Numbers the events of `base`, and relates those that may execute by the edges that may be there."""

    def __init__(self, base: Threads) -> None:
        self.base, self.events = base, base.events
        self.number = {event: n for n, event in enumerate(self.events)}
        self.threads = [event.thread for event in self.events]
        self.present = [n for n, event in enumerate(self.events) if base.executed.get(event, TRUE)]
        self.everything = masks.joined(1 << n for n in self.present)
        self._memo: dict[Node, Masks] = {}
        self._paths: dict[Node, masks.Paths] = {}

    def value(self, node: Node) -> Masks:
        if node not in self._memo:
            tick()
            self._memo[node] = self._computed(node)
        return self._memo[node]

    def path(self, node: Node, start: int, end: int) -> list[int]:
        if node not in self._paths:
            self._paths[node] = masks.Paths(self.value(node), self.value(nodes.inverse(node)))
        return self._paths[node].between(start, end)

    def cycles(self, node: Node) -> Iterator[list[int]]:
        """Shortest cycles, which together pass through every event that is on some cycle."""
        left = masks.joined(masks.cycles(self.value(node)))
        while left:
            yield (cycle := self.path(node, x := masks.lowest(left), x))
            left &= ~masks.joined(1 << y for y in cycle)

    def from_pairs(self, r: Relation) -> Masks:
        number, rows = self.number, {}
        for x, row in ticking(r.items()):
            if self.base.executed.get(x, TRUE):
                rows[number[x]] = sum(1 << number[y] for y in row)
        return masks.ending_in(rows, self.everything)

    def to_pairs(self, r: Masks) -> Relation:
        events = self.events
        return {events[x]: {events[y]: TRUE for y in members(r[x])} for x in sorted(r)}

    def _computed(self, node: Node) -> Masks:
        operator, operands = node.operator, node.operands
        if operator == "primitive":
            return self._primitive(node.detail)
        if operator == "union":
            return masks.union(map(self.value, operands))
        if operator == "inverse" and operands[0] is nodes.PO:
            return self._earlier
        if operator in ("inverse", "plus", "domain", "external", "internal"):
            return self._unary(operator, self.value(operands[0]))
        if operator == "difference":
            return self._difference(*operands)
        if operator in ("intersection", "sequence", "from", "to", "product"):
            if not all(map(self.value, sorted(operands, key=lambda operand: operand.cost))):
                return {}
            return self._binary(operator, *map(self.value, operands))
        return self._other(node)

    def _unary(self, operator: str, r: Masks) -> Masks:
        if operator in ("external", "internal"):
            return masks.intersection(r, self.value(nodes.EXT if operator == "external" else nodes.INT))
        return {"inverse": masks.inverse, "plus": masks.closure, "domain": masks.diagonal}[operator](r)

    def _binary(self, operator: str, r: Masks, s: Masks) -> Masks:
        if operator == "intersection":
            return masks.intersection(r, s)
        if operator == "sequence":
            return masks.compose(r, s, self.threads)
        if operator == "from":
            return {x: row for x, row in s.items() if x in r}
        targets = masks.sources(s)
        return masks.ending_in(r, targets) if operator == "to" else dict.fromkeys(r, targets)

    def _difference(self, a: Node, b: Node) -> Masks:
        r = self.value(a)
        return r and masks.difference(r, self.value(b))

    def _other(self, node: Node) -> Masks:
        raise NoMasksError

    def _primitive(self, name: str) -> Masks:
        if name == "po":
            return masks.inverse(self._earlier)
        if name in ("int", "ext"):
            rows: Masks = {}
            for thread, group in groupby(self.present, key=self.threads.__getitem__):
                numbers = list(group)
                own = sum(1 << n for n in numbers)
                # Initial writes are of no thread.
                row = self.everything ^ own if name == "ext" else 0 if thread == INITIAL else own
                rows |= dict.fromkeys(numbers if row else (), row)
            return rows
        if name == "loc":
            rows = {}
            for row_of_cell in self.base.by_cell.values():
                cell = self.everything & sum(1 << self.number[event] for event in row_of_cell)
                rows |= {n: rows.get(n, 0) | cell for n in members(cell)}
            return rows
        return self.from_pairs(self.base.primitive(name))

    @cached_property
    def _earlier(self) -> Masks:
        rows = {n: (event := self.events[n]).before << n - event.index for n in self.present}
        return masks.ending_in(rows, self.everything)


class _Exact(MaskAlgebra):
    """Leaves the operators that have no form for bit sets to the evaluator of pairs."""

    def __init__(self, evaluator: "LargeEvaluator") -> None:
        super().__init__(evaluator.base)
        self.evaluator = evaluator

    def _other(self, node: Node) -> Masks:
        return self.from_pairs(getattr(self.evaluator, node.method)(node, None, *node.operands))


class LargeEvaluator(Evaluator[Candidates]):
    """For a single candidate. It makes pairs only of the relations that it is asked for."""

    def __init__(self, base: Candidates, picks: Picks) -> None:
        super().__init__(base, picks=picks)
        self.masks: MaskAlgebra = _Exact(self)

    def holds(self, axiom: Axiom) -> Bit:
        cyclic, node = cheapest_form(axiom.test, axiom.relation)
        r = self.masks.value(node)
        fails = any(masks.cycles(r)) if cyclic else bool(r)
        return TRUE if fails == axiom.negated else FALSE

    def value(self, node: Node, scope: Scope | None = None) -> Relation:
        if node.free:
            return super().value(node, scope)
        if node not in self._memo:
            self._memo[node] = self.masks.to_pairs(self.masks.value(node))
        result: Relation = self._memo[node]
        return result

    def row(self, node: Node, x: Event, scope: Scope | None = None) -> Row:
        if node.free:
            return super().row(node, x, scope)
        return {self.masks.events[y]: TRUE for y in members(self._successors(node, x))}

    def edge(self, node: Node, x: Event, y: Event, scope: Scope | None = None) -> Bit:
        if node.free:
            return super().edge(node, x, y, scope)
        return -(self._successors(node, x) >> self.masks.number[y] & 1)

    def cycles(self, node: Node) -> list[list[Event]]:
        """Each has its first event again at its end."""
        return [[self.masks.events[x] for x in cycle] for cycle in self.masks.cycles(node)]

    def _successors(self, node: Node, x: Event) -> int:
        return self.masks.value(node).get(self.masks.number[x], 0)
