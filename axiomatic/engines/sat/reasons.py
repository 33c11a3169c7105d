"""Why a solution breaks an axiom, in terms of rf, co and guards alone.

Excluding those reasons needs no encoding of po or of a derived relation (Haas, Meyer and Ponce de León, CAAT,
OOPSLA 2022).

In a goal such as a race, the solver guesses the edges of the subtracted relation, and each path that a
solution has forces its guess. An axiom is encoded after all if a breach rests on a missing edge, or once the
rounds have cost about as much as encoding would.
"""

from collections.abc import Iterator
from itertools import pairwise

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator, Scope
from axiomatic.cat.large import MaskAlgebra, NoMasksError
from axiomatic.cat.model import Axiom, cheapest_form
from axiomatic.cat.nodes import Node
from axiomatic.engines.sat.gates import Formula
from axiomatic.graphs import masks
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Relation, difference, every, some
from axiomatic.graphs.candidates import Candidates
from axiomatic.graphs.events import Event
from axiomatic.graphs.masks import Masks
from axiomatic.support.clock import tick, ticking

_CONSTANT = ("po", "int", "ext", "id")  # Whether these relate two events is the same in every candidate.


class NoReasonError(Exception):
    """The breach rests on the absence of an edge that could be there, or on an operator such as `let rec`."""


class _Upper(MaskAlgebra):
    """Every edge that some candidate may have."""

    def _difference(self, a: Node, b: Node) -> Masks:
        constant = b.operator == "primitive" and b.detail in _CONSTANT
        return super()._difference(a, b) if constant else self.value(a)


class Reasons:
    """`symbolic` stands for all the candidates, by gates."""

    def __init__(self, symbolic: Candidates) -> None:
        self.symbolic, self.events = symbolic, symbolic.events
        self._upper = _Upper(symbolic)
        self._primitives: dict[str, Relation] = {}

    def against(self, axiom: Axiom, found: MaskAlgebra) -> list[Bit]:
        """Conditions that hold in `found`, each of which breaks the axiom in any candidate."""
        if axiom.negated:
            raise NoReasonError
        return [every(bits) for bits in _Derivation(self, found).breaches(axiom)]

    def executed(self, x: int) -> Bit:
        return self.symbolic.executed.get(self.events[x], TRUE)

    def edge(self, name: str, x: int, y: int) -> Bit:
        """Where a primitive that is not constant has an edge."""
        first, second = self.events[x], self.events[y]
        if name == "loc":
            places = self.symbolic.places(second)
            return some(bit & places.get(cell, FALSE) for cell, bit in self.symbolic.places(first).items())
        if name not in self._primitives:
            self._primitives[name] = self.symbolic.primitive(name)
        return self._primitives[name].get(first, {}).get(second, FALSE)

    def absent(self, node: Node, x: int, y: int) -> Bit:
        """A condition under which an edge is missing, which holds in any candidate that misses it."""
        if node.operator == "union":
            return every(self.absent(part, x, y) for part in node.operands)
        if node.operator == "primitive":
            return TRUE if node.detail in _CONSTANT else ~self.edge(node.detail, x, y)
        try:
            if not self._upper.value(node).get(x, 0) >> y & 1:
                return TRUE
        except NoMasksError:
            pass
        raise NoReasonError


class Guessing(Evaluator[Candidates]):
    """Leaves each edge of a dear relation that is subtracted, as hb is in a race, to the solver's choice.

    That adds solutions, which `corrections` take away again.
    """

    def __init__(self, exact: Evaluator[Candidates], formula: Formula) -> None:
        super().__init__(exact.base, exact.logic, exact.picks)
        self.formula = formula
        self._guesses: dict[tuple[Node, Event, Event], Bit] = {}

    def _difference(self, node: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        if node.free or not b.cost:
            return super()._difference(node, scope, a, b)
        r = self.value(a)
        guessed = {x: {y: self._guess(b, x, y) for y in row} for x, row in ticking(r.items())}
        return difference(r, guessed)

    def _guess(self, node: Node, x: Event, y: Event) -> Bit:
        if (node, x, y) not in self._guesses:
            self._guesses[node, x, y] = self.formula.input()
        return self._guesses[node, x, y]

    def corrections(self, reasons: Reasons, found: MaskAlgebra) -> list[Bit]:
        """For each edge of `found` that is guessed: it is there whenever its reason is."""
        derivation, number = _Derivation(reasons, found), found.number
        return [
            guess | ~every(derivation.along(node, [number[x], number[y]]))
            for (node, x, y), guess in self._guesses.items()
            if found.value(node).get(number[x], 0) >> number[y] & 1
        ]


class _Derivation:
    def __init__(self, reasons: Reasons, found: MaskAlgebra) -> None:
        self.reasons, self.found, self.value = reasons, found, found.value

    def breaches(self, axiom: Axiom) -> Iterator[list[Bit]]:
        """One for each event that starts an offending edge, or that is on no cycle given so far."""
        cyclic, node = cheapest_form(axiom.test, axiom.relation)
        edges = ([x, masks.lowest(row)] for x, row in self.value(node).items())
        return (self.along(node, path) for path in (self.found.cycles(node) if cyclic else edges))

    def along(self, node: Node, path: list[int]) -> list[Bit]:
        tick()
        guards = [self.reasons.executed(x) for x in path]
        return guards + [bit for x, y in pairwise(path) for bit in self._edge(node, x, y)]

    def _edge(self, node: Node, x: int, y: int) -> list[Bit]:
        """What makes an edge of the solution, given that its ends execute."""
        a, b = (node.operands[0], node.operands[-1]) if node.operands else (node, node)
        match node.operator:
            case "primitive":
                return [] if node.detail in _CONSTANT else [self.reasons.edge(node.detail, x, y)]
            case "union":
                parts = (part for part in node.operands if self.value(part).get(x, 0) >> y & 1)
                return self._edge(min(parts, key=lambda part: part.cost), x, y)
            case "intersection":
                return self._edge(a, x, y) + self._edge(b, x, y)
            case "difference":
                return [*self._edge(a, x, y), self.reasons.absent(b, x, y)]
            case "external" | "internal":
                return self._edge(a, x, y)
            case "inverse":
                return self._edge(a, y, x)
            case "from" | "to" | "product":
                first, second = (y if node.operator == "to" else x), (x if node.operator == "from" else y)
                return self._edge(a, x, first) + self._edge(b, second, y)
            case "domain":
                return self.along(a, [x, masks.lowest(self.value(a)[x])])
            case "sequence":
                middle = masks.lowest(self.value(a)[x] & self.value(nodes.inverse(b))[y])
                return [*self._edge(a, x, middle), self.reasons.executed(middle), *self._edge(b, middle, y)]
            case "plus":
                return self.along(a, self.found.path(a, x, y))
        raise NoReasonError
