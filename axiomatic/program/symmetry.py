"""Threads that can be swapped without changing the program or the question."""

from collections.abc import Hashable, Mapping, Sequence

from axiomatic.program.expressions import Apply, Expr
from axiomatic.program.program import Observable, Program

_ASSOCIATIVE = frozenset({"&&", "||", "+"})
_COMMUTATIVE = _ASSOCIATIVE | {"==", "!="}


def equal_threads(
    program: Program,
    conditions: Sequence[Expr] = (),
    traits: Sequence[Hashable] = (),
    *,
    same_registers: bool = True,
) -> list[list[int]]:
    """The groups of two or more threads within which every permutation is a symmetry.

    They have equal code and equal `traits`, and evidently none of the `conditions` tells them apart.
    A search whose states hold the registers can do without `same_registers`.
    """

    def forms(swap: Mapping[int, int]) -> list[str]:
        return [_normal_form(condition, program.observables, swap) for condition in conditions]

    unswapped = forms({})
    groups: dict[Hashable, list[list[int]]] = {}
    for n, thread in enumerate(program.threads):
        kind = (thread.code.ops, thread.registers if same_registers else None, traits[n] if traits else None)
        alike = groups.setdefault(kind, [])
        for group in alike:
            if forms({n: group[0], group[0]: n}) == unswapped:
                group.append(n)
                break
        else:
            alike.append([n])
    return [group for alike in groups.values() for group in alike if len(group) > 1]


def _normal_form(condition: Expr, observables: Mapping[str, Observable], swap: Mapping[int, int]) -> str:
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
            forms.append(_normal_form(operand, observables, swap))
    return f"{operator}({','.join(sorted(forms) if operator in _COMMUTATIVE else forms)})"
