"""What a thread's code alone says about its addresses and branches, by constant propagation."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from axiomatic.clock import tick
from axiomatic.explorers.dataflow import successors
from axiomatic.program.expressions import OPERATORS, Address, Apply, Expr, Register, Value
from axiomatic.program.ops import Assign, Jump
from axiomatic.program.program import Thread


class Within(NamedTuple):
    """Some cell of a variable."""

    name: str


Known: TypeAlias = Value | Within | None  # None is any value.


def is_exact(value: Known) -> bool:
    return isinstance(value, int | Address)


def may_alias(a: Known, b: Known) -> bool:
    if a is None or b is None:
        return True
    return a == b if is_exact(a) and is_exact(b) else _variable(a) == _variable(b)


def _variable(value: Known) -> Within | None:
    return Within(value.name) if isinstance(value, Address | Within) else None


def _joined(a: Known, b: Known) -> Known:
    return a if a == b else _variable(a) if _variable(a) == _variable(b) else None


def _evaluate(expression: Expr, registers: Mapping[Register, Known]) -> Known:
    if not isinstance(expression, Apply):
        return registers.get(expression, 0) if isinstance(expression, str) else expression
    operands = [_evaluate(operand, registers) for operand in expression.operands]
    if all(map(is_exact, operands)):
        return OPERATORS[expression.operator](*operands)
    # An offset that leaves its variable is a fault, not an access to another one.
    return next(filter(None, map(_variable, operands)), None) if expression.operator == "+" else None


class Flow:
    """The operations that a thread can reach, with the successors and the address of each."""

    def __init__(self, thread: Thread) -> None:
        self.ops = thread.code.ops
        self.successors: dict[int, tuple[int, ...]] = {}
        self.addresses: dict[int, Known] = {}
        states: dict[int, dict[Register, Known]] = {0: dict(thread.registers)}
        pending = {0} if self.ops else set()
        while pending:
            tick()
            pending.remove(pc := min(pending))
            op, registers, onward = self.ops[pc], states[pc], successors(thread.code, pc)
            if isinstance(op, Jump) and is_exact(test := _evaluate(op.condition, registers)):
                onward = (pc + 1 if test == 0 else thread.code.labels[op.label],)
            if (address := getattr(op, "address", None)) is not None:
                self.addresses[pc] = _evaluate(address, registers)
            if target := getattr(op, "target", None):
                value = _evaluate(op.value, registers) if isinstance(op, Assign) else None
                registers = {**registers, target: value}
            self.successors[pc] = tuple(following for following in onward if following < len(self.ops))
            for following in self.successors[pc]:
                old = states.get(following, registers)
                new = {r: _joined(old.get(r, 0), registers.get(r, 0)) for r in old | registers}
                if following not in states or new != old:
                    states[following] = new
                    pending.add(following)
