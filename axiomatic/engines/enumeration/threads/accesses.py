"""Loads, stores and updates of bytes: private ones at once, and shared ones by an event for each cell."""

from functools import partial
from typing import NoReturn

from axiomatic.engines.enumeration.assumptions import RestartError
from axiomatic.engines.enumeration.findings import Content
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.memory import (
    WORD,
    FaultError,
    Object,
    bits_of,
    content,
    memory_fault,
    ones,
)
from axiomatic.engines.enumeration.threads.state import State, Transfer
from axiomatic.program import ops
from axiomatic.program.expressions import Value, evaluate, signed
from axiomatic.program.orders import RELEASING
from axiomatic.program.stepper import updated

_UNINITIALISED = "read of uninitialised memory"
_MIXED = ops.Fault(None, "an atomic access whose bytes are also written in smaller parts is not supported")


class Accessing(State):
    def _load(self, op: ops.Load) -> Action | None:
        size = bytes_in(op.bits)
        if action := self._gather(self._number(op.address), size, op.tags):
            return action
        if self.transfer.known != ones(size) and not op.lenient:
            raise memory_fault(_UNINITIALISED)
        return self._done(op.target, signed(self.transfer.bits, 8 * size))

    def _update(self, op: ops.Update) -> Action | None:
        address, size = evaluate(op.address, self.registers), bytes_in(op.bits)
        if not isinstance(address, int):  # The hidden cell of a fence.
            return super().execute(op)
        inside = self.memory.accessed(address, size)
        if inside in self.private and inside.allocation.site in self.memory.assumptions.mixed:
            return self._update_privately(op, address, size)
        self._share(inside, writes=True)  # Even a private update is a fence under some models.
        if size > WORD:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address, size, writes=True)
        if cell.size != size:
            self._refuse_mixed(inside)

        def decode(value: Content) -> Value:
            if not isinstance(value, int):
                raise memory_fault(_UNINITIALISED)
            return signed(value, 8 * size)

        return self.update(op, cell, decode, ones(size).__and__)  # type: ignore[arg-type]

    def _cell(self, inside: Object, address: int, size: int, writes: bool) -> Cell:
        cell = self.memory.cell_at(inside, address, size, writes)
        torn = cell.address + cell.size < address + size  # type: ignore[operator]
        if torn and not isinstance(self.routine.ops[self.pc], ops.Request):
            self.memory.mend(inside, cell, address, size)
        return cell

    def _update_privately(self, op: ops.Update, address: int, size: int) -> Action:
        """The bytes change at once. An update of another cell then orders what this one would."""
        self._gather(address, size, op.tags)
        if self.transfer.known != ones(size):
            raise memory_fault(_UNINITIALISED)
        old = signed(self.transfer.bits, 8 * size)
        if (written := updated(op, self.registers, old)) is not None:
            self._scatter(address, size, self._number(written), -1, op.tags)
        idle = op._replace(value=0, condition=int(written is not None))
        cell = self.memory.stand_in(self.thread, address)
        return self.update(idle, cell, int, int, lambda state, _: state._done(op.target, old))  # type: ignore[arg-type]

    def _refuse_mixed(self, inside: Object) -> NoReturn:
        """Unless the object is on the stack, and perhaps shared only because of an update."""
        assumptions, site = self.memory.assumptions, inside.allocation.site
        if inside.allocation.storage != "stack" or site in assumptions.mixed:
            raise FaultError(_MIXED)
        assumptions.mixed.add(site)
        assumptions.escaping.discard(site)
        raise RestartError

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
        if size > WORD and tags != self.linked.plain_read:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address + done, size - done, writes=False)
        skipped = address + done - cell.address  # type: ignore[operator]
        taken = min(cell.size - skipped, size - done)
        if taken < size and tags != self.linked.plain_read:
            self._refuse_mixed(inside)
        return self.read(cell, tags, partial(Accessing._gathered, skipped=skipped, taken=taken))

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
        if size > WORD and tags != self.linked.plain_write:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address + done, size - done, writes=True)
        if cell.size > size - done or cell.address != address + done:
            alone = inside in self.unpublished or not (self.name or self.family.children)
            if not alone or tags != self.linked.plain_write:
                self._refuse_mixed(inside)
            return self._patch(cell, address + done, size - done, bits >> 8 * done, known >> 8 * done, hidden)
        if cell.size < size and tags != self.linked.plain_write:
            self._refuse_mixed(inside)
        value = content(bits >> 8 * done, known >> 8 * done, cell.size)
        return self._write(cell, tags, value, partial(Accessing._scattered, size=cell.size), hidden)

    def _patch(self, cell: Cell, address: int, size: int, bits: int, known: int, hidden: bool) -> Action:
        """Writes a part of a double word by rewriting it all. No other thread may know of it yet."""
        if self.transfer.around is None:
            return self.read(cell, self.linked.plain_read, Accessing._surrounded)
        skipped = address - cell.address  # type: ignore[operator]
        size = min(size, cell.size - skipped)
        mask = ones(size) << 8 * skipped
        pairs = zip(bits_of(self.transfer.around), (bits, known), strict=True)
        bits, known = (old & ~mask | new << 8 * skipped & mask for old, new in pairs)
        then = partial(Accessing._scattered, size=size)
        return self._write(cell, self.linked.plain_write, content(bits, known, cell.size), then, hidden)

    def _surrounded(self, value: Content) -> None:
        self.transfer = self.transfer._replace(around=value)

    def _scattered(self, _: None, size: int) -> None:
        self.transfer = self.transfer._replace(scattered=self.transfer.scattered + size, around=None)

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
