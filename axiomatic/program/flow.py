"""Control flow within one thread, and backward analyses over it."""

from collections.abc import Callable
from typing import TypeVar

from axiomatic.program import ops
from axiomatic.program.expressions import Register, registers_of
from axiomatic.support.clock import tick

F = TypeVar("F", int, frozenset[Register])


def successors(code: ops.Code, pc: int) -> tuple[int, ...]:
    op = code.ops[pc]
    if not isinstance(op, ops.Jump) or op.condition == 0:
        return (pc + 1,)
    target = code.labels[op.label]
    return (target,) if isinstance(op.condition, int) else (target, pc + 1)


def solve(code: ops.Code, bottom: F, end: F, transfer: Callable[[int, F], F]) -> list[F]:
    """The least solution of a backward may-analysis: one fact before each operation, and `end`."""
    facts = [bottom] * len(code.ops) + [end]
    edges = [(pc, successors(code, pc)) for pc in reversed(range(len(code.ops)))]
    changed = True
    while changed:
        tick()
        changed = False
        for pc, targets in edges:
            fact = transfer(pc, facts[targets[0]] | facts[targets[-1]])
            if fact != facts[pc]:
                facts[pc], changed = fact, True
    return facts


def may_end(code: ops.Code) -> bool:
    return bool(solve(code, 0, 1, lambda _, ends: ends)[0])


def live_registers(
    code: ops.Code, always: frozenset[Register], at_end: frozenset[Register], assertions: bool
) -> list[frozenset[Register]]:
    """The registers that can still matter. One that only feeds itself, such as a statistic, does not."""

    def transfer(pc: int, live: frozenset[Register]) -> frozenset[Register]:
        op = code.ops[pc]
        target = ops.target_of(op)
        if isinstance(op, ops.Update):  # These two see the new value of its target.
            live = live.union(*map(registers_of, (op.value, op.upper_value, op.condition)))
        used = [ops.address_of(op)]
        if isinstance(op, (ops.Store, ops.StoreConditional)):
            used += [op.value, op.upper_value if isinstance(op, ops.StoreConditional) else None]
        elif isinstance(op, (ops.Assign, ops.Effect)):
            used.append(op.value if target is None or target in live else None)
        elif isinstance(op, (ops.Jump, ops.Assume)):
            used.append(op.condition)
        elif isinstance(op, ops.Assert):
            used.append(op.condition if assertions or op.fault else None)
        elif isinstance(op, ops.Call):
            return live.difference(op.targets).union(*map(registers_of, (op.callee, *op.arguments)))
        elif isinstance(op, ops.Return):
            return always.union(*map(registers_of, op.values))
        elif isinstance(op, ops.Request):
            used += op.operands
        return live.difference((target,)).union(always, *map(registers_of, used))

    return solve(code, always, always | at_end, transfer)
