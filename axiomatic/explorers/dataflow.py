"""The cells that a thread may still access from each of its operations."""

from collections.abc import Callable, Sequence

from axiomatic.explorers.cells import Cells
from axiomatic.program.expressions import Address, Apply, Expr
from axiomatic.program.flow import solve, target_of
from axiomatic.program.ops import Assign, Code, Jump, Load, Op, Store, Update

ANYWHERE = -1  # The mask of all cells.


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
