"""Ex86 run forward: store buffers from which entries leave out of order, in front of freeze bits.

Only stores linger by choice. A flush or an sfence leaves as soon as it may: lines never thaw, so waiting
could only block it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from axiomatic.explorers import dataflow
from axiomatic.explorers.cells import load
from axiomatic.explorers.ex86.freezing import FLUSH, FLUSHOPT, NT, SFENCE, STORES, WB, Contents, Lines, role
from axiomatic.explorers.memory import Memory, Option, State, put
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import FENCE, READ, UPDATE, Node
from axiomatic.program import flow
from axiomatic.program.ops import Load, Op, Update, tags_of
from axiomatic.support.clock import tick


class Entry(NamedTuple):
    role: int
    cell: int
    value: int


PERSISTED, BUFFERED, LOST = range(3)  # The notes of steps.
_LOAD = SFENCE << 1
# What may take effect before an earlier entry, on some location.
_OVERTAKERS = {
    WB: _LOAD | NT | FLUSHOPT,
    NT: _LOAD | STORES | FLUSHOPT,
    FLUSH: _LOAD | FLUSHOPT,
    SFENCE: _LOAD,
}


class Buffer(NamedTuple):
    entries: tuple[Entry, ...] = ()
    doomed: bool = False  # A flushopt met a frozen line, so no later fence completes before the crash.
    stuck: bool = False  # An entry will never leave, so nothing that the thread does matters any more.


_STUCK = Buffer(stuck=True)
Configuration: TypeAlias = State[Contents, Buffer]


def _appended(entries: tuple[Entry, ...], entry: Entry) -> tuple[Entry, ...]:
    """A third round of the same flushes and fences would leave with the second. Spin loops make many."""
    entries += (entry,)
    for period in range(1, len(entries) // 3 + 1):
        if entries[-period].role & STORES:
            break
        if entries[-3 * period :] == entries[-period:] * 3:
            return entries[:-period]
    return entries


class Ex86(Memory[Contents, Buffer]):
    """Set `start` to begin from another memory. `piling` is set once a loop has piled up entries."""

    def __init__(self, system: System, lines: Lines) -> None:
        super().__init__(system)
        self.lines, self.start, self.piling = lines, Contents(0, 0, 0), False
        self.roles = [[role(op) for op in process.code.ops] for process in system.processes]
        threads = range(len(system.start))
        self._footprints = [
            dataflow.footprints([thread], system.cells, precise=True) for thread in system.program.threads
        ]
        self._contested = [self._by_others(thread, dataflow.may_write) for thread in threads]
        self._private = [self._private_cells(thread) for thread in threads]
        self._buffered = [self._worth_buffering(thread) for thread in threads]

    def _by_others(self, thread: int, counts: Callable[[Op], bool]) -> int:
        """The cells that other threads access by an operation that `counts`."""
        tick()
        cells = 0
        for other, process in enumerate(self.system.processes):
            for op, mask in zip(process.code.ops, self._footprints[other], strict=True):
                if other != thread and counts(op):
                    cells |= mask
        return cells

    def _private_cells(self, thread: int) -> int:
        """The cells where a store can land as early as possible without hiding any behaviour."""
        shared = self.lines.around(self._by_others(thread, lambda _: True))
        if NT in self.roles[thread]:  # Freezing a line early would hold up a later store to its other cells.
            shared |= sum({line for line in self.lines.of if line & line - 1})
        return ~shared

    def _worth_buffering(self, thread: int) -> list[bool]:
        """Whether something that other threads can affect may overtake each operation.

        If not, the thread may as well wait there, which keeps most buffers empty.
        """
        process, roles = self.system.processes[thread], self.roles[thread]
        written, footprints = self._contested[thread], self._footprints[thread]
        racy = {_LOAD: written, FLUSHOPT: self.lines.around(written)}

        def coming(pc: int, later: int) -> int:
            op = process.code.ops[pc]
            if isinstance(op, Update) or "MFENCE" in tags_of(op):
                return 0
            kind = _LOAD if isinstance(op, Load) else roles[pc]
            if kind in (FLUSH, SFENCE):
                return later & _OVERTAKERS[kind]
            return later if kind in racy and not footprints[pc] & racy[kind] else later | kind

        after = flow.solve(process.code, 0, 0, coming)[1:]
        return [
            kind == FLUSHOPT or bool(later & _OVERTAKERS.get(kind, 0))
            for kind, later in zip(roles, after, strict=True)
        ]

    def initial(self) -> Configuration:
        return self.system.start, self.start, (Buffer(),) * len(self.system.start)

    def access(self, state: Configuration, thread: int) -> Sequence[Option[Contents, Buffer]]:
        nodes, contents, buffers = state
        node, buffer = nodes[thread], buffers[thread]
        if node.kind == READ:
            own = (value for kind, cell, value in buffer.entries[::-1] if kind & STORES and cell == node.cell)
            return ((next(own, load(contents.visible, node.cell)), 0, contents, buffers),)
        if node.kind in (UPDATE, FENCE):
            return () if buffer.entries or buffer.doomed else self._locked(node, contents, buffers)
        entry = Entry(self.roles[thread][node.pc], node.cell, node.value)
        ready = self._may_leave(entry, buffer.entries)
        if not (ready or self._buffered[thread][node.pc]):
            return ()
        if ready and self._lands_at_once(thread, node):
            return [(0, note, after, buffers) for note, after in self._land(contents, entry)]
        buffer = self._settled(buffer._replace(entries=_appended(buffer.entries, entry)), contents)
        self.piling |= buffer.entries.count(entry) > (2 if entry.role & STORES else 8)
        return ((0, BUFFERED if entry.role & STORES else 0, contents, put(buffers, thread, buffer)),)

    def _lands_at_once(self, thread: int, node: Node) -> bool:
        kind = self.roles[thread][node.pc]
        return bool(kind & STORES) and (not self._buffered[thread][node.pc] or self._unseen(thread, node))

    def _unseen(self, thread: int, node: Node) -> bool:
        """Landing now loses nothing: to freeze the line is as good as not to have landed."""
        return self.roles[thread][node.pc] != NT and self._private[thread] >> node.cell & 1 == 1

    def _locked(
        self, node: Node, contents: Contents, buffers: tuple[Buffer, ...]
    ) -> Sequence[Option[Contents, Buffer]]:
        value = load(contents.visible, node.cell) if node.kind == UPDATE else 0
        written = node.written(value)
        if written is None:
            return ((value, 0, contents, buffers),)
        return [
            (value, note, after, buffers)
            for note, after in self._land(contents, Entry(WB, node.cell, written))
        ]

    def silent(self, state: Configuration, thread: int) -> Iterator[Option[Contents, Buffer]]:
        _, contents, buffers = state
        entries = buffers[thread].entries
        for at, entry in enumerate(entries):
            if not entry.role & (STORES | FLUSHOPT):
                break
            if entry.role & STORES and self._may_leave(entry, entries[:at]):
                rest = buffers[thread]._replace(entries=entries[:at] + entries[at + 1 :])
                for note, after in self._land(contents, entry):
                    yield entry.cell, note, after, put(buffers, thread, self._settled(rest, after))

    def _land(self, contents: Contents, entry: Entry) -> Iterator[tuple[int, Contents]]:
        for after in self.lines.landings(contents, *entry):
            yield LOST if after.frozen >> entry.cell & 1 else PERSISTED, after

    def _may_leave(self, entry: Entry, older: Sequence[Entry]) -> bool:
        return not any(self._ordered(first, entry) for first in older)

    def _ordered(self, first: Entry, second: Entry) -> bool:
        kinds = first.role | second.role
        if kinds & SFENCE:
            return True
        if kinds & FLUSHOPT:
            one_line = self.lines.of[first.cell] == self.lines.of[second.cell]
            return one_line and kinds != FLUSHOPT and not second.role & STORES
        return kinds == WB or kinds & FLUSH != 0 or first.cell == second.cell

    def _settled(self, buffer: Buffer, contents: Contents) -> Buffer:
        """The buffer once every flush and sfence that may leave has left."""
        kept: list[Entry] = []
        doomed = buffer.doomed
        for entry in buffer.entries:
            kind, cell, _ = entry
            if kind & STORES or not self._may_leave(entry, kept):
                kept.append(entry)
            elif doomed if kind == SFENCE else contents.frozen >> cell & 1:
                if kind != FLUSHOPT:
                    return _STUCK
                doomed = True
        return Buffer(tuple(kept), doomed)

    def commutes(self, state: Configuration, thread: int) -> bool:
        nodes, _, buffers = state
        node = nodes[thread]
        if node.kind > UPDATE:
            return True
        if node.kind != READ:
            return self._buffered[thread][node.pc] or self._unseen(thread, node)
        if not self._contested[thread] >> node.cell & 1:
            return True
        pending = (entry for n, buffer in enumerate(buffers) if n != thread for entry in buffer.entries)
        return super().commutes(state, thread) and not any(
            kind & STORES and cell == node.cell for kind, cell, _ in pending
        )

    def tidy(self, state: Configuration) -> Configuration:
        """With a line frozen only the crash matters, so a thread that can persist no more is stopped."""
        nodes, contents, buffers = state
        for thread, node in enumerate(nodes) if contents.frozen else ():
            if buffers[thread].stuck or not (node.writes or buffers[thread].entries):
                nodes, buffers = put(nodes, thread, node.process.idle), put(buffers, thread, _STUCK)
        return nodes, contents, buffers

    def size(self, state: Configuration) -> int:
        _, _, buffers = state
        return max([len(buffer.entries) for buffer in buffers])

    def is_real(self, state: Configuration) -> bool:
        """Any run can be repeated without freezing, so crash-free targets are looked for only there."""
        _, contents, _ = state
        return not contents.frozen

    def latest(self, state: Configuration, cell: int) -> Sequence[int]:
        _, contents, buffers = state
        return () if any(buffer.entries for buffer in buffers) else (load(contents.visible, cell),)
