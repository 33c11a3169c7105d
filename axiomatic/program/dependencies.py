"""Through which registers a value depends on earlier events. That is a matter of syntax: `r ^ r` counts."""

from collections.abc import Iterable, Set
from functools import lru_cache
from typing import NamedTuple

from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, Register, registers_of


class Carrier(NamedTuple):
    """A register whose dependencies an expression inherits."""

    register: Register
    picks: bool = False  # It only selects the value.
    when: Expr = 1


@lru_cache(maxsize=4096)
def carriers(expression: Expr | None) -> tuple[Carrier, ...]:
    if not isinstance(expression, Apply):
        return (Carrier(expression),) if isinstance(expression, str) else ()
    if expression.operator == "untainted":
        return ()
    if expression.operator != "select":
        return tuple(dict.fromkeys(found for operand in expression.operands for found in carriers(operand)))
    test, yes, no = expression.operands
    return (
        *(carrier._replace(picks=True) for carrier in carriers(test)),
        *(_only_if(test, carrier) for carrier in carriers(yes)),
        *(_only_if(Apply("!", (test,)), carrier) for carrier in carriers(no)),
    )


def _only_if(test: Expr, carrier: Carrier) -> Carrier:
    return carrier._replace(when=test if carrier.when == 1 else Apply("&&", (test, carrier.when)))


def surely_depends(expression: Expr | None, registers: Set[Register]) -> bool:
    """Whether it has a true dependency on one of the registers, whatever their values."""
    cases = [when for register, picks, when in carriers(expression) if register in registers and not picks]
    return any(when == 1 or Apply("!", (when,)) in cases for when in cases)


def computed_from(code: ops.Code, reads: Iterable[ops.Op]) -> set[Register]:
    """The registers that may at some time depend on what these operations read."""
    found = {target for op in reads if isinstance(op, ops.WITH_EVENTS) and (target := ops.target_of(op))}
    assignments = [op for op in code.ops if isinstance(op, ops.Assign)]
    while more := {op.target for op in assignments if found.intersection(registers_of(op.value))} - found:
        found |= more
    return found
