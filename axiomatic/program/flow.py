"""Control flow within one thread, and backward analyses over it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from axiomatic.program.expressions import Expr, Register, registers_of
from axiomatic.program.ops import (
    Assert,
    Assign,
    Assume,
    Choose,
    Code,
    Effect,
    Jump,
    Load,
    Op,
    Store,
    StoreConditional,
    Update,
)
from axiomatic.support.clock import tick

F = TypeVar("F", int, frozenset[Register])


def successors(code: Code, pc: int) -> tuple[int, ...]:
    op = code.ops[pc]
    if not isinstance(op, Jump) or op.condition == 0:
        return (pc + 1,)
    target = code.labels[op.label]
    return (target,) if isinstance(op.condition, int) else (target, pc + 1)


def solve(code: Code, bottom: F, end: F, transfer: Callable[[int, F], F]) -> list[F]:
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


def target_of(op: Op) -> Register | None:
    return op.target if isinstance(op, Assign | Choose | Load | StoreConditional | Update | Effect) else None


def live_registers(
    code: Code, always: frozenset[Register], at_end: frozenset[Register], assertions: bool
) -> list[frozenset[Register]]:
    """The registers that can still matter. One that only feeds itself, such as a statistic, does not."""

    def transfer(pc: int, live: frozenset[Register]) -> frozenset[Register]:
        op = code.ops[pc]
        target = target_of(op)
        used: Iterable[Expr | None] = ()
        if isinstance(op, Assign | Effect) and target in live:
            used = (op.value,)
        elif isinstance(op, Load):
            used = (op.address,)
        elif isinstance(op, Store | StoreConditional):
            used = (op.address, op.value)
        elif isinstance(op, Update):
            live = live.union(registers_of(op.value), registers_of(op.condition))
            used = (op.address,)
        elif isinstance(op, Jump | Assume) or (isinstance(op, Assert) and (assertions or op.fault)):
            used = (op.condition,)
        if isinstance(op, Effect):
            used = (*used, op.address)
        return live.difference((target,)).union(always, *map(registers_of, used))

    return solve(code, always, always | at_end, transfer)
