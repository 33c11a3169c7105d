"""Store buffers: TSO, and SPARC's PSO."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from axiomatic.explorers.cells import store
from axiomatic.explorers.memory import Buffered, Option, State, perform, put
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import FENCE, READ, SFENCE, UPDATE, WRITE

Buffer: TypeAlias = tuple[tuple[int, int], ...]  # Cells and values, oldest first.

_CELL = 0
_BARRIER = (-1, 0)  # A store fence. It is never first in a buffer.


class StoreBuffers(Buffered[tuple[int, int]]):
    """TSO or, if `partial`, PSO, where an update waits only for its own cell and for store fences."""

    def __init__(self, system: System, partial: bool = False) -> None:
        super().__init__(system)
        self.partial = partial

    def access(self, state: State[int, Buffer], thread: int) -> Sequence[Option[int, Buffer]]:
        nodes, memory, buffers = state
        node, buffer = nodes[thread], buffers[thread]
        if node.kind == WRITE:
            at = len(buffer)
            while self.partial and at and buffer[at - 1][_CELL] > node.cell:  # Sorted between barriers.
                at -= 1
            buffer = (*buffer[:at], (node.cell, node.value), *buffer[at:])
            return ((0, 1, memory, put(buffers, thread, buffer)),)
        if node.kind == READ:
            for cell, value in reversed(buffer):
                if cell == node.cell:
                    return ((value, 0, memory, buffers),)
        elif node.kind == SFENCE:
            if self.partial and buffer and buffer[-1] != _BARRIER:
                buffers = put(buffers, thread, (*buffer, _BARRIER))
        elif buffer and (
            node.kind == FENCE or not self.partial or any(cell in (node.cell, -1) for cell, _ in buffer)
        ):
            return ()
        value, memory = perform(node, memory)
        return ((value, 0, memory, buffers),)

    def silent(self, state: State[int, Buffer], thread: int) -> Iterator[Option[int, Buffer]]:
        _, memory, buffers = state
        buffer = buffers[thread]
        for at, (cell, value) in enumerate(buffer if self.partial else buffer[:1]):
            if cell < 0:
                break
            if at == 0 or buffer[at - 1][_CELL] != cell:
                rest = buffer[:at] + buffer[at + 1 :]
                if rest and rest[0] == _BARRIER:
                    rest = rest[1:]
                yield cell, 0, store(memory, cell, value), put(buffers, thread, rest)

    def commutes(self, state: State[int, Buffer], thread: int) -> bool:
        nodes, _, buffers = state
        node = nodes[thread]
        if node.kind == WRITE:  # Never at the price of size, which could hide runs within a bound.
            return not buffers[thread] or len(buffers[thread]) < self.size(state)
        if node.kind > UPDATE:
            return True
        return super().commutes(state, thread) and not any(
            cell == node.cell for other, buffer in enumerate(buffers) if other != thread for cell, _ in buffer
        )

    def size(self, state: State[int, Buffer]) -> int:
        _, _, buffers = state
        return max((len(buffer) - buffer.count(_BARRIER) for buffer in buffers), default=0)
