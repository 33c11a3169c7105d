"""Symbolic values: what a thread computes, as a function of what it reads and chooses."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from axiomatic.program.expressions import OPERATORS, Address, Apply, Expr, Register, Value

# The value of a read that copies itself round a cycle. herd7 prints such a value as a symbol too.
THIN_AIR = Address("S0")
NARROWING = ("signed", "unsigned")
_BOOLEAN = frozenset({"==", "<", "<=", "u<", "u<=", "!", "&&", "||"})
_LONGEST_CHAIN = 32
_BITS = ((0, 1), (1, 0))
_OF_EQUALS = {"^": 0, "-": 0, "==": 1, "<": 0, "<=": 1, "u<": 0, "u<=": 1}


class Symbol:
    """An operator on terms, or a leaf: "read" (an event), "choice" (low, high) or "final" (a cell)."""

    __slots__ = ("boolean", "operands", "operator")

    def __init__(self, operator: str, *operands: Any) -> None:
        self.operator = operator
        self.operands = operands
        self.boolean = operator in _BOOLEAN or (operator in ("choice", "?:") and operands[-2:] in _BITS)


Term: TypeAlias = Value | Symbol


class Terms:
    """Builds simplified terms. Equal terms are one object, so that `r ^ r` and `c && !c` can be seen."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, tuple[Term, ...]], Term] = {}

    def lift(self, expression: Expr, register: Callable[[Register], Term]) -> Term:
        if type(expression) is not Apply:
            return register(expression) if type(expression) is str else expression  # type: ignore[return-value]
        operator, operands = expression
        if len(operands) == 2:
            return self.apply(operator, self.lift(operands[0], register), self.lift(operands[1], register))
        return self.apply(operator, *[self.lift(operand, register) for operand in operands])

    def apply(self, operator: str, *operands: Term) -> Term:
        term = self._known.get((operator, operands))
        if term is None:
            if Symbol not in map(type, operands):
                return OPERATORS[operator](*operands)
            term = self._simplify(operator, operands)
            if term is None:
                term = Symbol(operator, *operands)
            self._known[operator, operands] = term
        return term

    def operands(self) -> Iterator[Term]:
        return (operand for _, operands in self._known for operand in operands)

    def test(self, term: Term) -> Term:
        """1 if `term` is not 0, else 0."""
        return term if isinstance(term, Symbol) and term.boolean else self.apply("!=", term, 0)

    def both(self, terms: Iterable[Term]) -> Term:
        return self._fold("&&", 1, terms)

    def some(self, terms: Iterable[Term]) -> Term:
        terms = list(terms)
        while len(terms) > _LONGEST_CHAIN:  # Terms are evaluated by recursion.
            starts = range(0, len(terms), _LONGEST_CHAIN)
            terms = [self._fold("||", 0, terms[n : n + _LONGEST_CHAIN]) for n in starts]
        return self._fold("||", 0, terms)

    def _fold(self, operator: str, neutral: Term, terms: Iterable[Term]) -> Term:
        result = neutral
        for term in terms:
            if term != neutral:
                result = self.apply(operator, result, term)
        return result

    def _simplify(self, operator: str, operands: tuple[Term, ...]) -> Term | None:
        a, b = operands[0], operands[-1]
        if operator == "&&" and type(a) is Symbol is type(b) and a.boolean and b.boolean:
            return None  # Most of a long condition.
        if operator == "untainted":
            return a
        if operator == "!=":
            return self.apply("!", self.apply("==", a, b))
        if operator in ("?:", "select"):
            return self._conditional(*operands)
        if operator == "!":
            assert isinstance(a, Symbol)
            return a.operands[0] if a.operator == "!" else None if a.boolean else self.apply("==", a, 0)
        if operator in NARROWING:
            assert isinstance(a, Symbol) and isinstance(b, int)
            if a.operator in NARROWING and a.operands[1] >= b:
                return self.apply(operator, a.operands[0], b)
            return a if a.boolean else None
        if operator in ("&&", "||") and (tests := tuple(map(self.test, operands))) != operands:
            return self.apply(operator, *tests)  # The engines ask only whether a Boolean term is true.
        if a is b:
            return a if operator in ("&", "|") else _OF_EQUALS.get(operator)
        if operator == "||" and opposite(a, b):
            return 1
        if isinstance(a, Symbol):
            return None if isinstance(b, Symbol) else self._with_constant(operator, a, b)
        if operator in ("+", "*", "&", "|", "^", "==", "&&", "||"):
            return self.apply(operator, b, a)
        return None

    def _with_constant(self, operator: str, a: Symbol, b: Value) -> Term | None:
        if operator == "&&":
            return 0 if b == 0 else a
        if operator == "||":
            return a if b == 0 else 1
        if operator == "==" and a.boolean:
            return a if b == 1 else self.apply("!", a) if b == 0 else 0
        if operator == "==" and a.operator == "?:" and Symbol not in map(type, a.operands[1:]):
            return self._conditional(a.operands[0], int(a.operands[1] == b), int(a.operands[2] == b))
        if b == 0:
            return 0 if operator in ("&", "*") else a if operator in ("+", "-", "|", "^") else None
        return None

    def _conditional(self, test: Term, yes: Term, no: Term) -> Term:
        if not isinstance(test, Symbol) or yes == no:
            return no if test == 0 else yes
        if (yes, no) == (1, 0) and test.operator == "choice":  # A later branch then goes the same way.
            return self.test(test)
        return Symbol("?:", self.test(test), yes, no)


def opposite(a: object, b: object) -> bool:
    if not (isinstance(a, Symbol) and isinstance(b, Symbol)):
        return False
    return (a.operator == "!" and a.operands[0] is b) or (b.operator == "!" and b.operands[0] is a)


def conjuncts(term: Term) -> Iterator[Term]:
    stack = [term]
    while stack:
        term = stack.pop()
        if isinstance(term, Symbol) and term.operator == "&&":
            stack += term.operands
        else:
            yield term


def subterms(term: Term | None) -> list[Symbol]:
    """Every symbol in `term`, once."""
    found = [term] if isinstance(term, Symbol) else []
    seen = set(found)
    for symbol in found:
        for operand in symbol.operands:
            if isinstance(operand, Symbol) and operand not in seen:
                seen.add(operand)
                found.append(operand)
    return found
