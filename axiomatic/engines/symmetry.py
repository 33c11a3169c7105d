"""Threads that can be swapped without changing the program or its conditions."""

from collections.abc import Hashable

from axiomatic.program.expressions import Apply, Expr
from axiomatic.program.program import Program

_COMMUTATIVE = frozenset({"&&", "||", "+", "==", "!="})


def interchangeable(program: Program) -> list[list[int]]:
    """Groups of threads, within which every permutation is a symmetry."""
    groups: dict[Hashable, list[list[int]]] = {}
    conditions = [program.filter, *(claim.condition for claim in program.properties)]
    unswapped = [_normal_form(program, condition, {}) for condition in conditions]
    for n, thread in enumerate(program.threads):
        alike = groups.setdefault((tuple(map(type, thread.code.ops)), thread.code.ops, thread.registers), [])
        for group in alike:
            swap = {n: group[0], group[0]: n}
            if [_normal_form(program, condition, swap) for condition in conditions] == unswapped:
                group.append(n)
                break
        else:
            alike.append([n])
    return [group for alike in groups.values() for group in alike if len(group) > 1]


def _normal_form(program: Program, expression: Expr, swap: dict[int, int]) -> str:
    if isinstance(expression, str):
        thread, *rest = program.observables[expression]
        return repr((None if thread is None else swap.get(thread, thread), rest))
    if not isinstance(expression, Apply):
        return repr(expression)
    operands, forms = list(expression.operands), []
    while operands:
        operand = operands.pop()
        if isinstance(operand, Apply) and operand.operator == expression.operator in ("&&", "||", "+"):
            operands += operand.operands
        else:
            forms.append(_normal_form(program, operand, swap))
    return (
        f"{expression.operator}({','.join(sorted(forms) if expression.operator in _COMMUTATIVE else forms)})"
    )
