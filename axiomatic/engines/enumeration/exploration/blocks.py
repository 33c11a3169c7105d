"""The ways in which a thread can run up to its next write, in the present graph.

Other threads cannot notice reads and fences, so those are added together with the write that follows: a
*block*. The classes that `Block` is built on are described in walking.py.
"""

from operator import itemgetter

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.actions import CHOOSE, READ, WRITE
from axiomatic.engines.enumeration.exploration.communicating import Communicating
from axiomatic.engines.enumeration.exploration.futility import undo_themselves, writes_of_round
from axiomatic.engines.enumeration.exploration.revivals import Revivals
from axiomatic.engines.enumeration.graph import Action, Event, event_of, extend, retract
from axiomatic.engines.enumeration.sections import leaves_an_earlier_section
from axiomatic.engines.enumeration.ways import Position, Ways
from axiomatic.program.ops import MAY_SUCCEED, target_of
from axiomatic.support.clock import tick

_LONGEST = 300  # Events and choices. A longer block is added in parts.


class Block(Communicating):
    def find(self, at: Position) -> Ways:
        """One step of the search. It leaves the graph as it was."""
        self.now += 1
        found = self._walk(at, None)
        if found.passed_over and self._rejoinings and not (self.careful or self.policy.seeks_hangs):
            revivals = Revivals(self._rejoinings, self.base, self.since)
            found = self._walk(at, revivals) if revivals.ghosts else found
        if self.records:
            self._record(at, found)
        if len(found.ways) > 1 and self.newest_first:
            found.ways.sort(key=itemgetter(-1))  # The one that reads only last writes goes last.
        elif len(found.ways) > 1 and found.dropped and self.drops_detours:
            self._drop_early_detours()
        if self._ending:
            self._put_off(self._ending, found)
        found.must_wait = self._must_wait(found)
        return found

    def _record(self, at: Position, found: Ways) -> None:
        """What merging must know of this step."""
        now = self.now
        for cell in found.footprint:
            cell.uses[at.action.thread].time = now
        if found.passed_over:
            at.passed_over = now
        if self.cycles and (reach := self.cycles.reach):
            self.rejections.read(now, reach & -reach)
            self.cycles.reach = 0

    def _put_off(self, ending: Action, found: Ways) -> None:
        """If several ways only read and end the thread, they are dropped. `ending` will stand for them."""
        arrivals = self._arrivals.get(ending, ())
        if len(arrivals) > 1:
            found.ending = ending
            found.dropped += arrivals
            found.ways = [way for way in found.ways if not way[0] or way[0][-1].action is not ending]

    def _must_wait(self, found: Ways) -> bool:
        """Whether the thread waits even if the search below its first way meets no culprit."""
        has_no_new_way = len(found.ways) <= len(found.revived)
        if has_no_new_way or found.ending or found.may_hang or (self.careful and found.dropped):
            return True
        if not found.footprint:
            return False
        # The first way must stay allowed whatever the others do, or their writes may remain unseen.
        # Only under atomicity is a thwarted update noticed, as `contested`.
        chain, _, _, _, newest = found.ways[-1]
        return not chain or not (self.cycles is None or (newest and self.atomic))

    def settle(self) -> None:
        """No thread is ready."""

    def ending(self, at: Position, found: Ways) -> Ways:
        """The way that ends a thread at once."""
        write, alone = found.ending, Ways()
        assert write
        event = event_of(self.events, write.kind, write, at.last, None, write.value)
        alone.ways = [([event], len(write.cell.writes), write.after(), (), True)]
        alone.footprint, alone.dropped, alone.spins = found.footprint, found.dropped, found.spins
        alone.futile, alone.must_wait = found.futile, found.may_hang
        return alone

    def _visit(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        what, state, trail = action.what, action.state, self._trail
        start = trail.get(state)
        if start is not None and self._drops_spin(state, start):
            self._spin(action, last, start, stale)
        elif self.drops_detours and self._is_detour(action, last, stale):
            self._drop(last, action)
        elif what == WRITE and not action.hidden:
            self._write(action, last, fresh, stale)
        elif what > CHOOSE:
            self._stop(action, last, fresh, stale)
        elif len(self.events) - self.base + len(self.reporter.choices) >= _LONGEST:
            tick()
            self._keep(action, 0, fresh, stale)
        else:
            trail[state] = len(self.events)
            if start is not None:
                self._twice.add(state)
            if what == READ:
                self._read(action, last, fresh, stale)
            elif what == CHOOSE:
                self._choose(action, last, fresh, stale)
            else:
                self._unnoticed(action, last, fresh, stale)
            if start is None:
                del trail[state]
            else:
                trail[state] = start
                self._twice.discard(state)

    def _drops_spin(self, state: object, start: int) -> bool:
        return (
            self.policy.drops_reads
            and (not self.careful or state in self._twice)
            and self._is_removable(start)
        )

    def _unnoticed(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """A fence, or a hidden write."""
        chain = [event_of(self.events, action.kind, action, last, None, action.value)]
        extend(self.events, chain, 0)
        if self.rules.has_sections and leaves_an_earlier_section(e.action for e in self.events[self.base :]):
            self._keep(action.after(), 0, fresh, stale)  # A grace period can notice that.
        else:
            self._visit(action.after(), chain[0], fresh, stale)
        retract(self.events, chain, 0)

    def _choose(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        before = self.reporter.choices
        assert action.op
        for option in action.value:
            tick()
            # A needless failure does not go on for ever. The bit of the next event stands for it.
            needless = option == 0 and target_of(action.op) == MAY_SUCCEED
            self.reporter.choices = (*before, option)
            self._visit(action.after(option), last, fresh, stale | needless << len(self.events))
        self.reporter.choices = before

    def _stop(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """At an action that is no event."""
        what = action.what
        if what <= actions.HALT:
            self._keep(action, 0, fresh, stale)
        elif what == actions.DIVERGES:
            self._spin(action, last, len(self.events), stale)
        elif what == actions.FUTILE:
            self._vouch(action, last, fresh, stale)
        elif what == actions.FAILED:
            tick()
            if fresh:
                self.reporter.failure(
                    "fault" if action.fault else "assertion", action, last, (), action.fault
                )
            if action.resume:
                self._visit(action.after(), last, fresh, stale)
        elif what != actions.WRONG_GUESS:
            self.cut |= what == actions.CUT
            self._drop(last)

    def _vouch(self, mark: Action, last: Event, fresh: bool, stale: int) -> None:
        if self._returns(mark) is not None:
            self._visit(mark.after(), last, fresh, stale)
            return
        writes = writes_of_round(mark, last)
        is_futile = writes is not None and undo_themselves(writes)
        # Stores that undo each other can go on for ever too, and only a trial would see that.
        may_repeat = is_futile or any(len(own) > 1 for own in (writes or {}).values())
        if may_repeat and self.policy.seeks_hangs:
            self.found.futile += ((self.events[self.base :], mark, self.reporter.choices),)
        if is_futile:
            self.vouched = self.now
            self._drop(last)
        elif mark.after().what == actions.FUTILE:  # Without events, the length of the block is no limit.
            self._keep(mark.after(), 0, fresh, stale)
        else:
            self._visit(mark.after(), last, fresh, stale)
