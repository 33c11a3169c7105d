"""Loads and stores of bytes: private ones at once, and shared ones by an event for each cell."""

from functools import partial
from typing import NoReturn

from axiomatic.engines.enumeration.assumptions import RestartError
from axiomatic.engines.enumeration.findings import Content, Piece
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.memory import (
    WORD,
    FaultError,
    Object,
    bits_of,
    content,
    memory_fault,
    ones,
    spliced,
)
from axiomatic.engines.enumeration.threads.state import State, Transfer
from axiomatic.program import ops
from axiomatic.program.expressions import signed
from axiomatic.program.orders import RELEASING

UNINITIALISED = "read of uninitialised memory"


class Accessing(State):
    def _load(self, op: ops.Load) -> Action | None:
        size = bytes_in(op.bits)
        if action := self._gather(self._number(op.address), size, op.tags):
            return action
        if self.transfer.known != ones(size) and not op.lenient:
            raise memory_fault(UNINITIALISED)
        return self._done(op.target, signed(self.transfer.bits, 8 * size))

    def _cell(self, inside: Object, address: int, size: int, writes: bool) -> Cell:
        cell = self.memory.cell_at(inside, address, size, writes)
        torn = cell.address + cell.size < address + size  # type: ignore[operator]
        if torn and not isinstance(self.routine.ops[self.pc], ops.Request):
            self.memory.mend(inside, cell, address, size)
        if self._is_atomic():
            self.linked.barriers.note_access(cell, ops.site_of(self.routine.ops[self.pc]) or 0)
        return cell

    def _allow_pieces(self, inside: Object, address: int, size: int) -> None:
        """An atomic access covers several cells. Unless the object is split, they become one."""
        if inside.origin not in self.memory.assumptions.split:
            self._try_privately(inside)
            self.memory.make_whole(inside, address, size)
            self._split(inside)

    def _allow_part(self, inside: Object) -> None:
        """A part of such a cell is written while there are other threads. Under SC, that is an update."""
        self._try_privately(inside)
        if not self.linked.is_sequential:
            self._split(inside)

    def _try_privately(self, inside: Object) -> None:
        """An object on the stack may be shared only because of an update."""
        assumptions, site = self.memory.assumptions, inside.allocation.site
        if inside.allocation.storage == "stack" and site not in assumptions.mixed:
            assumptions.mixed.add(site)
            assumptions.escaping.discard(site)
            raise RestartError

    def _split(self, inside: Object, how: str = "written") -> NoReturn:
        if refusal := self.linked.refusal_to_split:
            message = f"an atomic access whose bytes are also {how} in smaller parts {refusal}"
            raise FaultError(ops.Fault(None, message))
        self.memory.split(inside)

    def _piece(self, done: int, taken: int, size: int, withheld: ops.Tags = frozenset()) -> Piece | None:
        """If this is one of several steps of an access that the hardware makes at once."""
        op = self.routine.ops[self.pc]
        if taken == size or isinstance(op, ops.Request) or self.linked.refusal_to_split:
            return None
        address = self._number(ops.address_of(op) or 0)
        is_split = self.memory.accessed(address, size).origin in self.memory.assumptions.split
        if not self._is_atomic() and ((size > WORD and not is_split) or address % size):
            return None
        self.memory.has_pieces = True
        return Piece(not done, done + taken == size, range(address, address + size), withheld)

    def _is_atomic(self) -> bool:
        op = self.routine.ops[self.pc]
        return isinstance(op, ops.Update) or (isinstance(op, ops.Load | ops.Store) and op.indivisible)

    def _is_alone(self, inside: Object) -> bool:
        return inside in self.unpublished or not (self.name or self.family.children)

    def _note_use(self, inside: Object, cell: Cell, part: tuple[int, int, int] | None = None) -> None:
        """One cell would keep a thread's reads of two parts coherent, which hardware does not."""
        if self._is_alone(inside) or (border := self.memory.border_within(cell, part)) is None:
            return
        assumptions = self.memory.assumptions
        assumptions.reads_apart = True
        if self.linked.is_hardware:
            assumptions.cuts.setdefault(inside.origin, set()).add(cell.address - inside.base + border)  # type: ignore[operator]
            self._split(inside, "read")

    def _may_be_reordered(self, part: ops.Load) -> bool:
        """With a read of another part. Where a cell cannot be split, a plain one is taken not to race."""
        if not self.linked.is_hardware:
            return part.indivisible
        return self.tracks and (part.indivisible or not self.linked.refusal_to_split)

    def _note_write(self, inside: Object, address: int, size: int) -> None:
        if self.tracks and inside.origin in self.memory.assumptions.split and not self._is_alone(inside):
            self.written |= {range(address, address + size)}

    def _has_written_part(self, address: int, size: int) -> bool:
        """Whether one of its writes has had some of these bytes, but not all."""
        overlaps = (min(own.stop, address + size) - max(own.start, address) for own in self.written)
        return any(0 < overlap < size for overlap in overlaps)

    def _gather(self, address: int, size: int, tags: ops.Tags) -> Action | None:
        """The next read towards these bytes, until they are all in `transfer`."""
        done = self.transfer.gathered
        if done == size:
            return None
        inside = self.memory.accessed(address, size)
        is_private = inside in self.private and (
            tags == self.linked.plain_read or inside not in self.unpublished
        )
        if is_private or inside.allocation.storage == "constant":
            bits, known = self.private.get(inside) or (inside.allocation.initial or 0, -1)
            shift, mask = 8 * (address - inside.base), ones(size)
            # An uninitialised read of the heap is an event, so that a witness can name the place.
            if known >> shift & mask == mask or inside not in self.unpublished:
                self.transfer = Transfer(size, bits >> shift & mask, known >> shift & mask)
                return None
        self._share(inside, writes=False)
        if size > WORD and self._is_atomic():
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address + done, size - done, writes=False)
        skipped = address + done - cell.address  # type: ignore[operator]
        taken = min(cell.size - skipped, size - done)
        op, withheld = self.routine.ops[self.pc], frozenset[str]()
        if taken < size and self._is_atomic():
            self._allow_pieces(inside, address, size)
            # It must not order its later pieces after one that it may take early from the thread's own store.
            withheld = tags if done + taken < size and self._has_written_part(address, size) else withheld
        elif size < cell.size and isinstance(op, ops.Load) and self._may_be_reordered(op):
            self._note_use(inside, cell, (self.thread, skipped, size))
        action = self.read(cell, tags - withheld, partial(Accessing._gathered, skipped=skipped, taken=taken))
        action.piece = self._piece(done, taken, size, withheld)
        return action

    def _gathered(self, value: Content, skipped: int, taken: int) -> None:
        done, bits, known, *_ = self.transfer
        more, more_known = ((part >> 8 * skipped & ones(taken)) << 8 * done for part in bits_of(value))
        self.transfer = Transfer(done + taken, bits | more, known | more_known)

    def _scatter(self, address: int, size: int, bits: int, known: int, tags: ops.Tags) -> Action | None:
        """The next write of these bytes, until there is none."""
        done = self.transfer.scattered
        if done == size:
            return None
        inside = self.memory.accessed(address, size)
        hidden = inside in self.unpublished and tags.isdisjoint(RELEASING)
        if inside in self.private:
            (old, old_known), shift = self.private[inside], 8 * (address - inside.base)
            mask = ones(size) << shift
            self.private[inside] = (
                old & ~mask | bits << shift & mask,
                old_known & ~mask | known << shift & mask,
            )
            if inside not in self.unpublished:
                return None
        self._share(inside, writes=True)
        if size > WORD and self._is_atomic():
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address + done, size - done, writes=True)
        if cell.size > size - done or cell.address != address + done:
            part = cell, address + done, size - done, bits >> 8 * done, known >> 8 * done
            if self._is_alone(inside) and tags == self.linked.plain_write:
                return self._patch(*part, hidden)
            self._allow_part(inside)
            return self._merge(*part, tags)
        if cell.size < size and self._is_atomic():
            self._allow_pieces(inside, address, size)
        self._note_use(inside, cell)
        self._note_write(inside, address, size)
        then = partial(Accessing._scattered, size=cell.size)
        action = self._write(
            cell, tags, content(bits >> 8 * done, known >> 8 * done, cell.size), then, hidden
        )
        action.piece = self._piece(done, cell.size, size)
        return action

    def _merge(self, cell: Cell, address: int, size: int, bits: int, known: int, tags: ops.Tags) -> Action:
        """Writes a part of a cell by an update of it all."""
        skipped = address - cell.address  # type: ignore[operator]
        size = min(size, cell.size - skipped)
        self.transfer = self.transfer._replace(updates=True)
        update = ops.Update("", address, 0, 1, tags, tags, None, 0)
        then = partial(Accessing._scattered, size=size)
        return self.update(
            update,
            cell,
            lambda _: 0,
            lambda _, old: spliced(old, skipped, size, bits, known, cell.size),
            then,
        )

    def _patch(self, cell: Cell, address: int, size: int, bits: int, known: int, hidden: bool) -> Action:
        """Writes a part of a cell by rewriting it all. No other thread may know of it yet."""
        if self.transfer.around is None:
            return self.read(cell, self.linked.plain_read, Accessing._surrounded)
        skipped = address - cell.address  # type: ignore[operator]
        size = min(size, cell.size - skipped)
        value = spliced(self.transfer.around, skipped, size, bits, known, cell.size)
        return self._write(
            cell, self.linked.plain_write, value, partial(Accessing._scattered, size=size), hidden
        )

    def _surrounded(self, value: Content) -> None:
        self.transfer = self.transfer._replace(around=value)

    def _scattered(self, _: object, size: int) -> None:
        scattered = self.transfer.scattered + size
        self.transfer = self.transfer._replace(scattered=scattered, around=None, updates=False)

    def _share(self, accessed: Object, writes: bool) -> None:
        """Makes sure that accesses to the object are events."""
        allocation, escaping = accessed.allocation, self.memory.assumptions.escaping
        if allocation.storage == "stack" and allocation.site not in escaping:
            escaping.add(allocation.site)
            raise RestartError
        if writes and allocation.storage == "constant":
            raise memory_fault("write to a constant")

    def _copy(self, op: ops.Request, to: int, origin: int, size: int) -> Action | None:
        if action := self._gather(origin, size, self.linked.plain_read):
            return action
        _, bits, known, *_ = self.transfer
        return self._scatter(to, size, bits, known, self.linked.plain_write) or self._done()

    def _fill(self, op: ops.Request, to: int, byte: int, size: int) -> Action | None:
        if size:
            self.memory.accessed(to, size)
        bits = ones(size) // 255 * (byte & 255)
        return self._scatter(to, size, bits, -1, self.linked.plain_write) or self._done()


def bytes_in(bits: int) -> int:
    return (bits + 7) // 8
