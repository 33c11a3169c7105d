"""Finite persistence: one bit for each cache line stands for its unbounded queue of writes.

A write that reaches a line either persists at once or freezes the line. A frozen line keeps its durable
contents until the crash, and whatever would have to wait for its write-back waits for ever.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from axiomatic.explorers.cells import load, store
from axiomatic.explorers.system import System
from axiomatic.program.expressions import Address, Value
from axiomatic.program.ops import Op, Store, tags_of

# What can wait in a store buffer. They are bits, so that sets of them are masks.
WB, NT, FLUSH, FLUSHOPT, SFENCE = (1 << n for n in range(5))
STORES = WB | NT
_EFFECTS = {"FLUSH": FLUSH, "FLUSHOPT": FLUSHOPT, "SFENCE": SFENCE}


def role(op: Op) -> int:
    """One of the constants above, or 0."""
    if isinstance(op, Store):
        return NT if "NT" in op.tags else WB
    return next((bit for tag, bit in _EFFECTS.items() if tag in tags_of(op)), 0)


class Contents(NamedTuple):
    visible: int  # Packed, as is `durable`.
    durable: int
    frozen: int  # A mask of cells, made of whole lines.


class Lines:
    """The cache lines of a system. Only those of the `persistent` cells ever freeze."""

    def __init__(self, system: System, persistent: Sequence[Address]) -> None:
        self.cells = cells = system.cells
        program = system.program
        cells.number_all()  # So that the masks below are complete.
        self.of = [sum(map(cells.mask, program.line(address))) for address in cells.addresses]
        self._numbers = [cells.addresses.index(address) for address in persistent]
        self.persistent = sum(1 << cell for cell in self._numbers)

    def pack(self, memory: Sequence[Value]) -> Contents:
        """The contents after a crash that left `memory` in the persistent cells."""
        packed = 0
        for cell, value in zip(self._numbers, memory, strict=True):
            packed = store(packed, cell, self.cells.number(cell, value))
        return Contents(packed, packed, 0)

    def unpack(self, durable: int) -> tuple[Value, ...]:
        return tuple([self.cells.values[cell][load(durable, cell)] for cell in self._numbers])

    def around(self, cells: int) -> int:
        """The mask of the lines that have a cell in this mask."""
        return sum({line for line in self.of if line & cells})

    def landings(self, contents: Contents, kind: int, cell: int, value: int) -> Iterator[Contents]:
        """The ways for a write to take effect. It has persisted where its cell is not frozen."""
        visible, durable, frozen = contents
        visible = store(visible, cell, value)
        if frozen >> cell & 1:
            if kind != NT:
                yield Contents(visible, durable, frozen)
        elif not self.persistent >> cell & 1 or load(durable, cell) == value:
            yield Contents(visible, durable, frozen)
        else:
            yield Contents(visible, store(durable, cell, value), frozen)
            if kind != NT:
                yield Contents(visible, durable, frozen | self.of[cell])
