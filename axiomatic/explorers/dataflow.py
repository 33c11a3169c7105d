"""What a thread may still do from each of its operations."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from axiomatic.clock import tick
from axiomatic.explorers.cells import Cells
from axiomatic.program.expressions import Address, Apply, Expr, Register, registers_of
from axiomatic.program.ops import Assert, Assign, Assume, Choose, Code, Effect, Jump, Load, Op, Store, Update

F = TypeVar("F", int, frozenset[Register])

ANYWHERE = -1  # The mask of all cells.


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
    return op.target if isinstance(op, Assign | Choose | Load | Update | Effect) else None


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
        elif isinstance(op, Store):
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


def footprints(code: Code, cells: Cells) -> list[int]:
    """For each operation, the mask of the cells that it may access."""

    def pointees(address: Expr, pc: int) -> int:
        if isinstance(address, int | Address):
            return cells.mask(address)
        if isinstance(address, Apply):
            bases = [operand for operand in address.operands if isinstance(operand, Address)]
            return cells.variable_mask(bases[0].name) if address.operator == "+" and bases else ANYWHERE
        for earlier in reversed(range(pc)):
            op = code.ops[earlier]
            if earlier in joins:
                break
            if target_of(op) == address:
                return pointees(op.value, earlier) if isinstance(op, Assign) else ANYWHERE
        return ANYWHERE

    joins = {code.labels[op.label] for op in code.ops if isinstance(op, Jump)}
    return [
        0 if (address := getattr(op, "address", None)) is None else pointees(address, pc)
        for pc, op in enumerate(code.ops)
    ]


def future(code: Code, masks: Sequence[int], counts: Callable[[Op], bool]) -> list[int]:
    """The cells that may still be accessed by an operation that `counts`."""
    own = [mask if counts(op) else 0 for op, mask in zip(code.ops, masks, strict=True)]
    return solve(code, 0, 0, lambda pc, later: later | own[pc])


def may_only_read(op: Op) -> bool:
    """Whether `op` is a load, or an update that can fail."""
    if isinstance(op, Update):
        return op.condition == 0 or not isinstance(op.condition, int)
    return isinstance(op, Load)


def may_write(op: Op) -> bool:
    return isinstance(op, Store | Update)
