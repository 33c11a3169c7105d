"""What a thread's code alone says about its addresses, values and branches, by constant propagation."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from axiomatic.program.expressions import OPERATORS, Address, Apply, Expr, Register, Value
from axiomatic.program.flow import successors
from axiomatic.program.ops import Assign, Assume, Jump, Store, Update
from axiomatic.program.program import Thread
from axiomatic.support.clock import tick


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


def partly_evaluated(expression: Expr, registers: Mapping[Register, Known]) -> Known:
    if not isinstance(expression, Apply):
        return registers.get(expression, 0) if isinstance(expression, str) else expression
    operands = [partly_evaluated(operand, registers) for operand in expression.operands]
    if all(map(is_exact, operands)):
        return OPERATORS[expression.operator](*operands)
    decisive = {"&&": False, "||": True}.get(expression.operator)
    if any(is_exact(operand) and (operand != 0) is decisive for operand in operands):
        return int(bool(decisive))
    # An offset that leaves its variable is a fault, not an access to another one.
    return next(filter(None, map(_variable, operands)), None) if expression.operator == "+" else None


class Flow:
    """The operations that a thread can reach, with the successors and the address of each."""

    def __init__(self, thread: Thread) -> None:
        self.ops = thread.code.ops
        self.successors: dict[int, tuple[int, ...]] = {}
        self.addresses: dict[int, Known] = {}
        self.code = thread.code
        states: dict[int, dict[Register, Known]] = {0: dict(thread.registers)}
        self.states = states
        pending = {0} if self.ops else set()
        while pending:
            tick()
            pending.remove(pc := min(pending))
            op, registers = self.ops[pc], states[pc]
            self.successors[pc] = self.onward(pc, registers)
            if (address := getattr(op, "address", None)) is not None:
                self.addresses[pc] = partly_evaluated(address, registers)
            if target := getattr(op, "target", None):
                value = partly_evaluated(op.value, registers) if isinstance(op, Assign) else None
                registers = {**registers, target: value}
            for following in self.successors[pc]:
                old = states.get(following, registers)
                new = {r: _joined(old.get(r, 0), registers.get(r, 0)) for r in old | registers}
                if following not in states or new != old:
                    states[following] = new
                    pending.add(following)

    def onward(self, pc: int, registers: Mapping[Register, Known]) -> tuple[int, ...]:
        op, targets = self.ops[pc], successors(self.code, pc)
        if isinstance(op, Jump | Assume) and is_exact(test := partly_evaluated(op.condition, registers)):
            if isinstance(op, Jump):
                targets = (pc + 1 if test == 0 else self.code.labels[op.label],)
            elif test == 0:
                targets = ()
        return tuple(target for target in targets if target < len(self.ops))

    def written(self, pc: int) -> Value | None:
        """The value that an access writes, if it is always the same."""
        op, registers = self.ops[pc], self.states[pc]
        if not isinstance(op, Store | Update):
            return None
        value = partly_evaluated(
            op.value, {**registers, op.target: None} if isinstance(op, Update) else registers
        )
        return None if isinstance(value, Within) else value
