"""Load buffering: a read takes its value from a write that follows it in po | rf.

A *race* is a read, and a write to its cell that follows it in po | rf but not in the model's order. The read
is *loose* if a later write of its own thread does not follow it in that order either. Without a race at a
loose read, no allowed execution has a po | rf cycle. With one, the search runs again, and there the read may
also take that value as a *promise*, which some write has to keep.

The races are those of Moiseenko, Kokologiannakis and Vafeiadis (OOPSLA 2022). To see that every allowed
execution is covered, go through its reads in the model's order, and give each its true source. A read whose
turn has not come takes the last earlier write in co that exists so far, and a thread stops where it would
branch on such a value or use it as an address. The source of the next read depends only on reads that are
right already, so it exists and has its value. Either the read can simply take it, or that closes a cycle in
po | rf. Then the read has a later write that did not wait for it, so it is loose, and the graph before had
the race.

The argument needs the following, and without them gives no proof unless something else is said:

- All that decides a write is ordered before it (`Profile.orders_dependencies`). Under the kernel's model
  promises only find failures, and litmus tests with branches go to the other engines.
- What orders a read before a write does not depend on the value read. Order that does is not counted against
  a race (wavering.py).
- A compare-and-swap that succeeds on a loose value is branched on, as with the true value it might not write.
- No thread blocks or fails on a promised value without a branch, as at an assumption or a division.
- No read is lost in a dropped way while it is loose and its value is in use. One that is gets a promise for
  every value written to its cell.
- No object is freed through a promised pointer, which may be older than the allocation.
- One read has few values.

Void rounds, merging and idle endings are off under these models, and equal threads are told apart before the
first promise. `run` never counts an execution with a promise.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, TypeAlias

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.safety import Safety
from axiomatic.engines.enumeration.exploration.walking import Policy
from axiomatic.engines.enumeration.exploration.wavering import MARKED, Waverings
from axiomatic.engines.enumeration.graph import (
    INITIAL,
    PREFIX,
    THREAD,
    Action,
    Cell,
    Event,
    Kind,
    among,
    event_of,
)
from axiomatic.engines.enumeration.reporting.promises import Promising
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.ways import Position, Ways
from axiomatic.program import ops
from axiomatic.targets.profiles import profile_of

Point: TypeAlias = tuple[int, ops.Op | None, tuple[int, ...], Cell]  # Where a thread reads a cell.
_MOST_VALUES = 6  # For one point. Promises that nobody keeps can lead to ever new ones.


def _point(action: Action) -> Point:
    return action.thread, action.op, action.calls, action.cell


class BufferingBlock(Block):
    reporter: Promising

    def __init__(self, rules: Rules, policy: Policy, safety: Safety) -> None:
        super().__init__(rules, policy, safety)
        self.promises: dict[Point, dict[Any, Event]] = {}  # For each value, what stands for its write.
        self._races: dict[Point, set[Any]] = defaultdict(set)
        self._loose: set[Action] = set()
        self._ghosts: set[Point] = set()  # The loose reads of dropped ways, whose values are still in use.
        self._written: dict[Cell, set[tuple[int, Any]]] = defaultdict(set)  # Threads and values.
        self._fails = False
        branches_end = not profile_of(rules.model).orders_dependencies
        self._waverings = Waverings(rules, self._held) if branches_end else None
        self._orders_pieces = branches_end or profile_of(rules.model).orders_overwrites
        self.newest_first = self.drops_detours  # So that `_is_detour` sees every way that is dropped.

    def unexplored(self) -> Iterator[tuple[Point, Any]]:
        """The promises that the races so far call for, and that have not been made."""
        loose = {(action.op, action.calls) for action in self._loose}  # Equal threads stand for each other.
        for point in {*(point for point in self._races if point[1:3] in loose), *self._ghosts}:
            written = self._written[point[-1]] if point in self._ghosts else ()
            values = self._races[point].union(value for thread, value in written if thread != point[0])
            yield from ((point, value) for value in values.difference(self.promises.get(point, ())))

    def learn(self) -> bool:
        """Makes them, unless there are too many."""
        for point, value in list(self.unexplored()):
            known, nothing = self.promises.setdefault(point, {}), self.reporter.memory.nothing
            known[value] = Event(0, nothing.views, nothing.kind, nothing.action, nothing, None, value, 0)
            if len(known) > _MOST_VALUES:
                return False
        self.reporter.has_promises = True
        return True

    def find(self, at: Position) -> Ways:
        self._fails = self.reporter.deferred = False
        found = super().find(at)
        # Only the writes that come later can show such a failure to be real.
        found.must_wait |= self.reporter.deferred or (self._fails and bool(self.promises))
        return found

    def _stop(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        self._fails |= action.what == actions.FAILED
        blocks = action.what == actions.BLOCKED or (action.what == actions.DIVERGES and action.controls)
        if blocks and not self.reporter.memory.program.image:
            self._note_block(action, last)
        super()._stop(action, last, fresh, stale)

    # Finding races.

    def _place(self, write: Event, after_source: int, fresh: bool, stale: int) -> None:
        self._note(write)
        is_last = not write.action.piece or write.action.piece.last
        if isinstance(write.action.op, ops.Update) and write.action.op.condition != 1 and is_last:
            self._note_comparison(write)
        super()._place(write, after_source, fresh, stale)

    def _note(self, write: Event) -> int:
        """Gives the reads that race with it."""
        views, cell, rules = write.views, write.cell, self.rules
        unordered = views[rules.reads] & views[PREFIX] & ~views[rules.order] & ~write.bit
        if self._waverings:
            unordered |= self._waverings.loose(write) | self._waverings.racing(write)
        if unordered and self.reporter.memory.has_pieces and self._orders_pieces:
            unordered &= ~self._behind_pieces(write, unordered)
        self._written[cell].add((write.action.thread, write.value))
        if loose := unordered & views[THREAD]:
            self._loose.update(
                read.action for read in among(self.events, loose & (1 << len(self.events)) - 1)
            )
        racing = unordered & cell.accesses & ~views[THREAD]
        for read in among(self.events, racing):
            self._races[_point(read.action)].add(write.value)
        return racing

    def _behind_pieces(self, write: Event, reads: int) -> int:
        """Those that the views miss: each piece of a write follows its thread's reads of any of its bytes."""
        stacked, found = (1 << len(self.events)) - 1, 0
        for earlier in (write, *among(self.events, write.views[self.rules.order] & stacked)):
            if earlier.kind.writes and (piece := earlier.action.piece):
                own = among(self.events, reads & earlier.views[THREAD] & stacked)
                found |= sum(read.bit for read in own if read.cell.address in piece.covers)
        return found

    def _note_overtaking(self, action: Action, last: Event) -> None:
        """An update also races with those that it knows of, if it could take their sources first."""
        events, writes, known = self.events, action.cell.writes, last.views[PREFIX] & ~last.views[THREAD]
        for place in range(len(writes) - 1, 0, -1):
            rival, source = writes[place], writes[place - 1]
            if rival.bit & last.views[THREAD]:
                return
            if not (rival.bit & known and rival.kind.is_update):
                continue
            kind, written, second = action.outcome(source.value)
            if written is not None:
                events.append(write := event_of(events, kind, action, last, source, written))
                write = event_of(events, second, action, write, None, written) if second else write
                events.pop()
                if rival.bit & write.views[self.rules.order]:
                    return
                self._note(write)

    def _held(self, action: Action, last: Event) -> int:
        """The events that precede every write which the thread can make from this action on."""
        onward = frozenset(dependency for dependency in action.controls if dependency.onward)
        kind = self.rules.kind(MARKED | {"W"}, onward)
        views = kind.views(1 << len(self.events), last, None, self.reporter.memory.nothing.cell, self.events)
        return views[self.rules.order]

    def _note_dropped(self, action: Action, last: Event, start: int, kept: set[Point]) -> None:
        way, used = list(last.back_to(start)), action.carried
        if self._waverings:  # With another value, the way may not have come back.
            used = used.union(cell for at in (action, *(e.action for e in way)) for cell, _ in at.decided)
        reads = [e for e in way if e.source and e.cell in used]
        if reads := [read for read in reads if _point(read.action) not in kept]:
            self._note_ghosts(reads, action, last)

    def _note_ghosts(self, reads: list[Event], action: Action, last: Event) -> None:
        base = len(self.events)
        # The fences that come next hold them too, unless they are in the arm of a branch.
        action, last = self._pass_fences(action, last, lambda at: all(d.onward for d in at.controls))
        held = self._held(action, last)
        del self.events[base:]
        self._ghosts.update(_point(read.action) for read in reads if not read.bit & held)

    def _note_comparison(self, write: Event) -> None:
        """With another value to compare, an update may not write. Nothing need be ordered after that."""
        compared = {d.cell for d in write.kind.dependencies if d.relation == "pick-data"}
        source = write.source or write.previous.source
        assert source
        following = write.action.after(source.value)
        compared.difference_update(d.cell for d in following.controls if d.onward)
        if compared:
            before = write.previous if write.source else write.previous.previous
            reads = before.views[self.rules.reads] & before.views[THREAD]
            self.events.append(write)
            loose = reads & ~self._held(following, write)
            self.events.pop()
            self.reporter.misses |= any(cell.accesses & loose for cell in compared)

    def _note_block(self, action: Action, last: Event) -> None:
        """An assumption orders nothing, so the writes behind it may be what would let it pass."""
        if last.views[self.rules.reads] & last.views[THREAD] & ~self._held(action, last):
            self.reporter.misses = True

    def _spin(self, action: Action, last: Event, start: int, stale: int) -> None:
        self._note_dropped(action, last, start, set())
        super()._spin(action, last, start, stale)

    def _is_detour(self, action: Action, last: Event, stale: int) -> bool:
        if not super()._is_detour(action, last, stale):
            return False
        if action.carried or self._waverings:
            shorter = next(
                e for e in self._arrivals[action] if self.rules.constrains_less(e, last, self.base)
            )
            self._note_dropped(
                action, last, self.base, {_point(e.action) for e in shorter.back_to(self.base)}
            )
        return True

    def _pass_fences(
        self, action: Action, last: Event, may: Callable[[Action], bool]
    ) -> tuple[Action, Event]:
        """Puts those that come next on the stack. Gives the action after them, and the last event."""
        passed = set()
        while action.what == actions.FENCE and action not in passed and may(action):
            passed.add(action)
            last = self._push_fence(action, last)
            action = action.after()
        return action, last

    # Dropping an update that writes what it reads.

    def _may_drop(self, write: Event, following: Action) -> bool:
        """Its thread could read it early, unless the update's read precedes all later ones."""
        events, rules = self.events, self.rules
        base, read = len(events), write if write.source else write.previous
        _, last = self._pass_fences(following, write, lambda _: True)
        views = rules.kind(MARKED | {"R"}).views(1 << len(events), last, write, write.cell, events)
        del events[base:]
        return bool(read.bit & views[rules.order])

    # Taking promises.

    def _read(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        for promise in self.promises.get(_point(action), {}).values() if self.promises else ():
            self._take(promise, action, last, fresh, stale | 1 << len(self.events))
        if isinstance(action.op, ops.Update) and action.cell.accesses & last.views[PREFIX] & ~INITIAL:
            self._note_overtaking(action, last)
        super()._read(action, last, fresh, stale)

    def _take(self, promise: Event, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """The read has no edge of rf or fr, so the write of an update goes anywhere in co."""
        events, cell = self.events, action.cell
        kind, written, second = action.outcome(promise.value)
        following = action.after(promise.value)
        if written is not None:
            action = copy(action)
            action.following = {None: following}
        if kind.writes:
            self._place(event_of(events, _floating(kind), action, last, promise, written), 0, fresh, stale)
            return
        events.append(read := event_of(events, kind, action, last, promise, None))
        cell.accesses ^= read.bit
        if not cell.life or self.safety.allows(read):
            if second:
                self._place(event_of(events, _floating(second), action, read, None, written), 0, fresh, stale)
            else:
                self._visit(following, read, fresh, stale)
        events.pop()
        cell.accesses ^= read.bit


def _floating(kind: Kind) -> Kind:
    plain = copy(kind)
    plain.is_update = False
    return plain
