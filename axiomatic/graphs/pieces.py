"""The events of a mixed-size program: an access has one for each cell that it covers.

The pieces of one access are unordered in po. If it is single-copy atomic, they are each other's `siblings`.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from axiomatic.graphs.events import Access, Choice, Event, UnrolledThread
from axiomatic.graphs.paths import CLEAN, Origin, Path, Taint
from axiomatic.graphs.semantics import RESERVATION, Semantics
from axiomatic.graphs.terms import Symbol, Term, Terms
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, Register

WORD = 8  # The bytes in a value. A wider access has two registers.
_RESERVED, _RESERVED_AT = RESERVATION
Sized: TypeAlias = ops.Load | ops.Store | ops.StoreConditional | ops.Update


class Shape(NamedTuple):
    """How an access is cut, wherever it goes."""

    cuts: tuple[int, ...] = ()  # Offsets from its address.
    torn: bool = False  # At some address it is not single-copy atomic.


class Splitting(NamedTuple):
    """How one thread's accesses are cut."""

    shapes: tuple[tuple[tuple[int, int], Shape], ...]  # By site and size.
    big_endian: bool
    atomic_within: int  # A misaligned access is still atomic inside an aligned block of so many bytes.


def part(terms: Terms, value: Term, size: int, start: int, end: int, big_endian: bool) -> Term:
    """The bytes from `start` up to `end` of a value that is `size` bytes long in memory."""
    if end - start == size:
        return value
    if shift := 8 * (size - end if big_endian else start):
        value = terms.apply("wide lshr" if size > WORD else "u>>", value, shift)
    return terms.apply("unsigned", value, 8 * (end - start))


def whole(terms: Terms, parts: Sequence[tuple[int, int, Term]], size: int, big_endian: bool) -> Term:
    """The value whose parts are given with their starts and ends."""
    if len(parts) == 1:
        return parts[0][2]
    shifted = []
    for start, end, value in parts:
        shift = 8 * (size - end if big_endian else start)
        shifted.append(terms.apply("<<", value, shift) if shift else value)
    return reduce(lambda a, b: terms.apply("|", a, b), shifted)


def is_atomic(terms: Terms, address: Term, size: int, within: int) -> Term:
    block = max(size, within)
    return terms.apply("<=", terms.apply("&", address, block - 1), block - size)


class SplitSemantics(Semantics):
    def __init__(self, run: UnrolledThread, thread: int, splitting: Splitting) -> None:
        super().__init__(run, thread)
        self.splitting, self.shapes = splitting, dict(splitting.shapes)

    def _pieces(self, path: Path, op: Sized, kind: str, at: tuple[Term, Taint] | None = None) -> list[Event]:
        """`at` is the address and what that depends on, if the registers no longer tell."""
        address, taint = at or (self.value(op.address, path), self.taint(op.address, path))
        size, before, events = op.bits // 8, path.before, []
        shape = self.shapes.get((op.site, size), Shape((WORD,) if size > WORD else ()))
        for start, end in pairwise((0, *shape.cuts, size)):
            event = self._event(path, ops.Effect(op.tags, op.site), "M", kind)
            event.before, event.offset, event.bits = before, start, 8 * (end - start)
            event.address = self.terms.apply("+", address, start) if start else address
            self._depend(event, "addr", taint)
            events.append(event)
        may_tear = shape.torn and "X" not in op.tags  # On x86, a locked access is atomic anywhere.
        atomic = is_atomic(self.terms, address, size, self.splitting.atomic_within) if may_tear else 1
        for event in events if len(events) > 1 and atomic != 0 else ():
            event.incoming["siblings"] = {other: atomic for other in events if other is not event}
        self.run.accesses.append(Access(events[0], size, plain=not op.tags))
        return events

    def _gather(self, path: Path, op: ops.Load | ops.Update) -> list[Event]:
        events = self._pieces(path, op, "R")
        for event in events:
            event.read = Symbol("read", event)
        for target, first, pieces in _words(events, op.target, op.upper_target):
            assert isinstance(target, Register)
            parts = [(e.offset - first, e.offset - first + e.bits // 8, e.read or 0) for e in pieces]
            value = whole(self.terms, parts, parts[-1][1], self.splitting.big_endian)
            self._set(path, target, value, {Origin(event): 1 for event in pieces})
        return events

    def _scatter(self, path: Path, events: list[Event], lower: Expr, upper: Expr | None = None) -> None:
        for source, first, pieces in _words(events, lower, upper):
            value, size = self.value(source, path), sum(event.bits for event in pieces) // 8
            for event in pieces:
                start = event.offset - first
                end = start + event.bits // 8
                event.value = part(self.terms, value, size, start, end, self.splitting.big_endian)
                self._depend(event, "data", _without(self.taint(source, path), events))

    def _load(self, op: ops.Load, path: Path) -> None:
        events = self._gather(path, op)
        if op.reserves:
            assert events[0].address is not None
            path.registers[_RESERVED], path.registers[_RESERVED_AT] = op.bits, events[0].address
            path.taints[_RESERVED] = {Origin(event): 1 for event in events}

    def _store(self, op: ops.Store, path: Path) -> None:
        self._scatter(path, self._pieces(path, op, "W"), op.value)

    def _store_conditional(self, op: ops.StoreConditional, path: Path) -> None:
        """As in herd7, it fails unless it has the address and the size of the load."""
        same = Apply("==", (_RESERVED, op.bits)), Apply("==", (_RESERVED_AT, op.address))
        success: Term = 0
        taint = CLEAN
        if op.bits and (attempt := path.given(self.test(Apply("&&", same), path))):
            success = Symbol("choice", 0, 1)
            stored = attempt.given(success)
            assert stored
            events = self._pieces(stored, op, "W")
            self._scatter(stored, events, op.value, op.upper_value)
            for event in events:
                linked = path.taints[_RESERVED].items()
                self._depend(event, "rmw", {o: when for o, when in linked if o.event.offset == event.offset})
            self.run.choices.append(Choice(success, attempt.guard, events[0]))
            path.before = stored.before
            taint = {Origin(event): 1 for event in events} if op.taints else CLEAN
        self._set(path, op.target, success, taint)
        path.registers[_RESERVED], path.taints[_RESERVED] = 0, CLEAN

    def _update(self, op: ops.Update, path: Path) -> None:
        at = self.value(op.address, path), self.taint(op.address, path)
        writes = reads = self._gather(path, op)
        success = self.test(op.condition, path)
        for read in reads:
            self._tag_by_outcome(read, op, success)
        stored = path.given(success)
        if stored is None:
            return
        if op.write_tags is None:
            for read in reads:
                read.tags |= {"W": success, "RMW": success}
        else:
            writes = self._pieces(stored, op._replace(tags=op.write_tags), "W", at)
            for read, write in zip(reads, writes, strict=True):
                self._pair(read, write, op, path)
            path.before = stored.before
        self._scatter(path, writes, op.value, op.upper_value)
        for write in writes:
            self._depend(write, "data", _without(self._picked(self.taint(op.condition, path)), writes))


def _words(events: list[Event], lower: Expr, upper: Expr | None) -> Iterable[tuple[Expr, int, list[Event]]]:
    """Each register of an access, with its offset and its pieces."""
    yield lower, 0, [event for event in events if event.offset < WORD]
    if upper is not None:
        yield upper, WORD, [event for event in events if event.offset >= WORD]


def _without(taint: Taint, events: list[Event]) -> Taint:
    """An access that both reads and writes does not depend on itself."""
    return {origin: when for origin, when in taint.items() if origin.event not in events}
