"""The cells that a thread may still access from each of its operations."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from axiomatic.explorers.cells import Cells
from axiomatic.program.analysis import Analysis
from axiomatic.program.expressions import Address
from axiomatic.program.flow import solve
from axiomatic.program.ops import Code, Load, Op, Store, Update, address_of
from axiomatic.program.program import Thread

_analysis = lru_cache(maxsize=16)(Analysis)  # Ex86 asks again about each thread that has its own code.


def footprints(threads: Sequence[Thread], cells: Cells, precise: bool = False) -> list[int]:
    """For each operation of the code that these threads share, the mask of the cells that it may access."""
    code = threads[0].code
    addresses = [address_of(op) for op in code.ops]
    if all(isinstance(address, int | Address | None) for address in addresses):
        return [cells.mask(address) if isinstance(address, int | Address) else 0 for address in addresses]
    known = _analysis(code, tuple(thread.registers for thread in threads), precise).addresses
    return [cells.mask(known[pc]) if pc in known else 0 for pc in range(len(code.ops))]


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
