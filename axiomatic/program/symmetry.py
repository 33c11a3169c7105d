"""Whether a condition can tell two threads apart."""

from collections.abc import Mapping

from axiomatic.program.expressions import Apply, Expr
from axiomatic.program.program import Observable

_ASSOCIATIVE = frozenset({"&&", "||", "+"})
_COMMUTATIVE = _ASSOCIATIVE | {"==", "!="}


def normal_form(condition: Expr, observables: Mapping[str, Observable], swap: Mapping[int, int]) -> str:
    """The condition with its threads renamed by `swap`. Conditions with one form mean the same."""
    if isinstance(condition, str):
        thread, *rest = observables[condition]
        return repr((None if thread is None else swap.get(thread, thread), rest))
    if not isinstance(condition, Apply):
        return repr(condition)
    operator, operands, forms = condition.operator, list(condition.operands), []
    while operands:
        operand = operands.pop()
        if isinstance(operand, Apply) and operand.operator == operator and operator in _ASSOCIATIVE:
            operands += operand.operands
        else:
            forms.append(normal_form(operand, observables, swap))
    return f"{operator}({','.join(sorted(forms) if operator in _COMMUTATIVE else forms)})"
