"""Boolean circuits as Bits, and their translation to CNF.

Building a gate is cheap and adds no clause. Only the gates that a requirement reaches are encoded, and
only in the direction that it needs (Plaisted and Greenbaum).
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from axiomatic.engines.sat.solver import Solver
from axiomatic.graphs.algebra import FALSE, TRUE, Bit
from axiomatic.support.clock import tick

# DEFINED: `a` gives the gate's definition when first needed, and the definition may lead back to the gate.
# CUSTOM: `a` adds the clauses for one direction itself.
AND, OR, NOT, INPUT, DEFINED, CUSTOM = range(6)


class Gate:
    __slots__ = ("a", "b", "encoded", "kind", "uses", "variable")

    def __init__(self, kind: int, a: Any = None, b: Any = None) -> None:
        self.kind, self.a, self.b = kind, a, b
        self.uses = self.variable = self.encoded = 0

    def __and__(self, other: Bit) -> Bit:
        if type(other) is not Gate:
            return self if other == TRUE else other
        if other is self:
            return self
        self.uses += 1
        other.uses += 1
        return Gate(AND, self, other)

    def __or__(self, other: Bit) -> Bit:
        if type(other) is not Gate:
            return self if other == FALSE else other
        if other is self:
            return self
        self.uses += 1
        other.uses += 1
        return Gate(OR, self, other)

    def __invert__(self) -> Bit:
        if self.kind == NOT:
            return self.a
        self.uses += 1
        return Gate(NOT, self)

    __rand__, __ror__ = __and__, __or__


class Formula:
    def __init__(self, record: bool = False) -> None:
        self.solver = Solver()
        self.variables = 0
        self.clauses: list[Sequence[int]] = []  # Kept only if `record`.
        self.add: Callable[[Sequence[int]], object] = self._add_and_record if record else self.solver.add
        self._pending: list[tuple[Gate, bool]] = []
        self._true: set[int] = set()

    def _add_and_record(self, clause: Sequence[int]) -> None:
        self.clauses.append(clause)
        self.solver.add(clause)

    def variable(self) -> int:
        self.variables += 1
        return self.variables

    def input(self) -> Gate:
        gate = Gate(INPUT)
        gate.variable, gate.encoded = self.variable(), 3
        return gate

    def at_most_one(self, inputs: Iterable[Gate]) -> None:
        literals = [gate.variable for gate in inputs]
        while literals:  # Pairwise within groups; a new variable stands for each group in the next.
            group, literals = literals[:8], literals[8:]
            if literals:
                literals.append(self.variable())
                group.append(-literals[-1])
            for n, first in enumerate(group):
                for second in group[:n]:
                    self.add((-first, -second))

    def one_of(self, options: Sequence[Any], when: Bit = TRUE) -> dict[Any, Bit]:
        """A Bit for each option. Exactly one is true where `when` holds, and none elsewhere."""
        if when == TRUE and 0 < len(options) <= 2:
            first = self.input() if len(options) == 2 else TRUE
            return dict(zip(options, (first, ~first), strict=False))
        bits = {option: self.input() for option in options}
        self.at_most_one(bits.values())
        self.require(~when, [gate.variable for gate in bits.values()])
        for gate in bits.values():
            self.require(when, [-gate.variable])
        return bits

    def literal(self, gate: Gate, value: bool = True) -> int:
        """A literal that, when true, forces the gate to have `value`."""
        if gate.kind == NOT:
            gate, value = gate.a, not value
        if not gate.encoded & 1 + value:
            gate.encoded |= 1 + value
            gate.variable = gate.variable or self.variable()
            self._pending.append((gate, value))
        return gate.variable if value else -gate.variable

    def require(self, bit: Bit, unless: Sequence[int] = ()) -> None:
        """Adds clauses that make `bit` true whenever all the literals of `unless` are false."""
        if type(bit) is Gate:
            self._clauses(list(unless), bit, True)
        elif bit == FALSE:
            self.add(unless)

    def one_holds(self, bits: Sequence[Bit], unless: Sequence[int]) -> None:
        """As `require` of their disjunction, by a single clause."""
        if TRUE not in bits:
            self.add([*unless, *(self.literal(bit) for bit in bits if type(bit) is Gate)])

    def _clauses(self, unless: list[int], root: Gate, value: bool) -> None:
        """A gate with one use needs no variable: it is merged into its user's clauses."""
        conjuncts, add, literal = [(root, value)], self.add, self.literal
        while conjuncts:
            top, value = conjuncts.pop()
            if len(conjuncts) > 1000:
                tick()
            if top is root or (top.uses < 2 and not top.variable):
                if top.kind == NOT:
                    conjuncts.append((top.a, not value))
                    continue
                if top.kind == (AND if value else OR):
                    conjuncts += ((top.a, value), (top.b, value))
                    continue
                if top.kind == AND and top.a.uses > 1 < top.b.uses:  # The commonest clause, from composition.
                    add([*unless, literal(top.a, False), literal(top.b, False)])
                    continue
            clause, disjuncts = unless.copy(), [(top, value)]
            while disjuncts:
                gate, value = disjuncts.pop()
                if gate is root or (gate.uses < 2 and not gate.variable):
                    if gate.kind == NOT:
                        disjuncts.append((gate.a, not value))
                        continue
                    if gate.kind == (OR if value else AND):
                        disjuncts += ((gate.a, value), (gate.b, value))
                        continue
                clause.append(literal(gate, value))
            add(clause)

    def _encode_pending(self) -> None:
        while self._pending:
            tick()
            gate, value = self._pending.pop()
            unless = [-gate.variable if value else gate.variable]
            if gate.kind == CUSTOM:
                gate.a(unless, value)
            elif gate.kind == DEFINED:
                if gate.a is not None:
                    gate.a, gate.b = None, gate.a()
                self.require(gate.b if value else ~gate.b, unless)
            else:
                self._clauses(unless, gate, value)

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        self._encode_pending()
        if not self.solver.solve(assumptions):
            return False
        self._true = self.solver.true_literals()
        return True

    def prefer(self, bits: Iterable[Bit]) -> None:
        """Makes the solver try these constants, inputs or negated inputs as true first."""
        gates = (bit for bit in bits if type(bit) is Gate)
        self.solver.prefer([-gate.a.variable if gate.kind == NOT else gate.variable for gate in gates])

    def holds(self, bit: Bit) -> bool:
        """The value of a constant, an input or its negation in the last solution."""
        if type(bit) is not Gate:
            return bool(bit)
        return bit.a.variable not in self._true if bit.kind == NOT else bit.variable in self._true

    def dimacs(self) -> str:
        self._encode_pending()
        lines = (" ".join(map(str, (*clause, 0))) for clause in self.clauses)
        return "\n".join([f"p cnf {self.variables} {len(self.clauses)}", *lines, ""])
