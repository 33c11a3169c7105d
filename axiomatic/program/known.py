"""What can be known of a value without running the program: the domain of the static analysis."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias, TypeGuard

from axiomatic.program.expressions import OPERATORS, Address, Apply, Expr, Register, Value

_BOOLEAN = frozenset({"<", "<=", "u<", "u<=", "==", "!=", "!", "&&", "||"})
_MAX_CASES = 1 << 12  # Combinations of operands that are tried one by one.


class Within(NamedTuple):
    """Some cell of a variable, or no address at all."""

    name: str


# A set has two values or more, but no more than some `width`. None is any value.
Known: TypeAlias = Value | frozenset[Value] | Within | None


def is_exact(known: Known) -> TypeGuard[Value]:
    return isinstance(known, (int, Address))


def listed(known: Known) -> Collection[Value]:
    """The possible values, or none if they are too many to list."""
    if is_exact(known):
        return (known,)
    return known if isinstance(known, frozenset) else ()


def one_of(parts: Iterable[Known], width: int) -> Known:
    """The join."""
    distinct = set(parts)
    if len(distinct) == 1:
        return distinct.pop()
    if all(map(listed, distinct)):
        values = frozenset().union(*map(listed, distinct))
        if len(values) <= width:
            return values
    variables = set(map(_variable, distinct))
    return variables.pop() if len(variables) == 1 else None


def may_alias(a: Known, b: Known) -> bool:
    if a is None or b is None or a == b:
        return True
    if isinstance(a, Address) and isinstance(b, Address):  # The usual case, in the static test's inner loop.
        return False
    if isinstance(a, Within):
        return a in map(_variable, listed(b))
    if isinstance(b, Within):
        return b in map(_variable, listed(a))
    return any(value in listed(b) for value in listed(a))


def truth(known: Known) -> bool | None:
    """Whether the value counts as true, if that is sure."""
    outcomes = {value != 0 for value in listed(known)}
    return outcomes.pop() if len(outcomes) == 1 else None


def partly_evaluated(expression: Expr, registers: Mapping[Register, Known], width: int = 1) -> Known:
    if not isinstance(expression, Apply):
        return registers.get(expression, 0) if isinstance(expression, str) else expression
    operands = [partly_evaluated(operand, registers, width) for operand in expression.operands]
    if all(map(is_exact, operands)):
        return OPERATORS[expression.operator](*operands)
    return _applied(expression.operator, tuple(operands), width)


@lru_cache(maxsize=1024)
def _applied(operator: str, operands: tuple[Known, ...], width: int) -> Known:
    choices = [listed(operand) for operand in operands]
    if 0 < prod(map(len, choices)) <= min(width**2, _MAX_CASES):
        return one_of((OPERATORS[operator](*values) for values in product(*choices)), width)
    if operator in ("?:", "select"):
        return one_of(operands[1:], width)
    if operator == "&&" and False in map(truth, operands):
        return 0
    if operator == "||" and True in map(truth, operands):
        return 1
    if operator in _BOOLEAN:
        return one_of((0, 1), width)
    if operator == "+":
        return _offset(*operands) or _offset(*operands[::-1])
    limit = operands[-1]
    if isinstance(limit, int) and 0 < limit <= width:
        results = {"%": range(1 - limit, limit), "u%": range(limit), "&": range(limit + 1)}
        return one_of(results.get(operator, [None]), width)
    return None


def _offset(base: Known, offset: Known) -> Within | None:
    """An offset that leaves its variable is a fault, not an access to another one.

    A large one gives a number, though, and adding a pointer to that can give any address.
    """
    is_number = listed(offset) and all(isinstance(value, int) for value in listed(offset))
    return _variable(base) if listed(base) or is_number else None


def _variable(known: Known) -> Within | None:
    """The variable that every possible value points into."""
    if isinstance(known, frozenset):
        variables = set(map(_variable, known))
        return variables.pop() if len(variables) == 1 else None
    return Within(known.name) if isinstance(known, (Address, Within)) else None
