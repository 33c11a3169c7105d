"""Seeks the first event with which a graph that the model allows breaks an axiom of a stricter model.

Against SC, a smallest violation leaves each thread from its last event. So a way that is dropped counts only
as a thread's *tail*, or by a read through which the cycle enters.

That is because each event without a successor in po | rf is on every cycle. A thread whose dropped way could
be a tail also waits, and when no thread is ready every set of tails is tried. A way is dropped only if each
write that it reads leads to the thread anyway: that write or a later one precedes the way that is kept, or
the next event reads the same cell. An update that writes what it reads can be entered and left by co, so a
spin keeps two of those, or one if it has no other event. A wait on a condition variable keeps one wake-up
that changes nothing.

Against another model, whose axioms must forbid cycles of po, rf, co and fr, only the library's waiting is
dropped. Merging, void rounds and idle endings are always off.
"""

import re
from collections.abc import Callable
from functools import cache

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.buffering import BufferingBlock
from axiomatic.engines.enumeration.exploration.safety import Safety
from axiomatic.engines.enumeration.exploration.walking import Policy
from axiomatic.engines.enumeration.graph import INITIAL, PREFIX, Action, Event, extend, retract
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.ways import Position, Ways
from axiomatic.program.image import routine_in
from axiomatic.program.ops import MAY_SUCCEED, site_of, target_of
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import components, shortest_path
from axiomatic.targets.profiles import profile_of

_TELLS = re.compile(r"try|timed\w*lock|sem_timed|getvalue|is_locked")  # They return what they have seen.


class RobustBlock(Block):
    """Unless the stricter model is SC, only the library's waiting is dropped."""

    def __init__(self, rules: Rules, policy: Policy, safety: Safety) -> None:
        super().__init__(rules, policy, safety)
        assert rules.against
        self.shortens, self.careful = profile_of(rules.against).sequential, False
        self.drops_detours = self.shortens and policy.drops_reads
        self._forbidden, self.cycles = self.cycles, self  # type: ignore[assignment]  # For `closed_by`.
        # The ways of the last thread so far as they end in a read that passes over a write, with choices.
        self.tails: list[tuple[list[Event], tuple[int, ...]]] = []
        self._synchronises: Callable[[Action], bool] = cache(self._is_in_routine)

    def find(self, at: Position) -> Ways:
        self.tails = []
        found = super().find(at)
        found.must_wait |= bool(self.tails and (found.dropped or at.since))
        return found

    def closed_by(self, event: Event, by_fr: int, by_co: int) -> bool:
        """As for `Cycles`. Nothing needs to follow a violation either."""
        if self._forbidden and self._forbidden.closed_by(event, by_fr, by_co):
            return True
        is_attempt = not event.kind.writes and self._synchronises(event.action) and self._only_looks(event)
        assert self.rules.stricter
        if self.rules.stricter.closed_by(event, by_fr, by_co):
            if not is_attempt:
                self.reporter.failure("cycle", event.action, event, _cycle(self.events, self.shortens))
            return True
        if not (event.kind.writes or is_attempt):
            self.tails.append((self.events[self.base :], self.reporter.choices))
        return False

    def _only_looks(self, read: Event) -> bool:
        """Whether the routine will try again, or goes on just as it would have on the cell's last write."""
        assert read.source
        action, value = read.action, read.source.value
        if action.outcome(value).second:
            return False
        course = self._course(action.after(value))
        if course[-1].what == actions.CUT or any(later.state is action.state for later in course):
            return True
        return course[-1].state is self._course(action)[-1].state

    def _course(self, action: Action) -> list[Action]:
        """What a routine does if it reads the last writes, until it writes, returns or repeats itself."""
        course = [action]
        while action.what in (actions.READ, actions.FENCE) and self._synchronises(action):
            value = action.cell.writes[-1].value if action.what == actions.READ else None
            if action.what == actions.READ and action.outcome(value).written is not None:
                break
            if (action := action.after(value)) in course:
                break
            course.append(action)
        return course

    def _is_in_routine(self, action: Action) -> bool:
        """One such as pthread_mutex_lock blocks, and its attempts are no part of the user's execution."""
        image = self.reporter.memory.program.image
        if action.cell.is_control or not (image and action.op):
            return action.cell.is_control
        site = site_of(action.op) or 0
        if image.function_name(site) == "futex_wait":  # It reads the user's word, and tells if that differs.
            return False
        routine = routine_in(image, (*action.calls, site))
        return routine is not None and not _TELLS.search(routine)

    def _visit(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        trail, state = self._trail, action.state
        start = trail.get(state)
        if start is None or self._is_idle(action, last, start):
            super()._visit(action, last, fresh, stale)
        else:
            del trail[state]
            super()._visit(action, last, fresh, stale)
            trail[state] = start

    def _is_idle(self, action: Action, last: Event, start: int) -> bool:
        """Whether no violation needs the events from `start` on, unless they end their thread."""
        spin = list(last.back_to(start))
        if self._synchronises(action) and all(self._synchronises(event.action) for event in spin):
            return True
        return self.shortens and self._covers(spin[-1].previous if spin else last, spin, action)

    def _is_detour(self, action: Action, last: Event, stale: int) -> bool:
        earlier, less = self._arrivals.setdefault(action, []), self.rules.constrains_less
        way = list(last.back_to(self.base)) if earlier else []
        if any(less(other, last, self.base) and self._covers(other, way, action) for other in earlier):
            return True
        earlier.append(last)
        return False

    def _stands_for(self, other: Event, last: Event) -> bool:
        return super()._stands_for(other, last) and self._covers(other, list(last.back_to(self.base)), None)

    def _covers(self, other: Event, way: list[Event], following: Action | None) -> bool:
        """Whether each write that the way reads leads anyway, by co and rf, to `other` or the next event."""
        known = other.views[PREFIX] | INITIAL
        for read in _not_read_again(way, following):
            source, writes = read.source, read.cell.writes
            assert source
            if not source.bit:  # A promise.
                if all(event.source is not source for event in other.back_to(self.base)):
                    return False
            elif source.bit >> self.base:  # The way's own write to a new object.
                continue
            elif not any(write.bit & known for write in writes[writes.index(source) :]):
                return False
        return True

    def _drop(self, last: Event, junction: Action | None = None) -> None:
        super()._drop(last)  # No way is taken again for the sake of its ghosts' races.

    def _may_skip(self, write: Action, known: int = -1) -> bool:
        return False

    def _may_drop(self, write: Event, following: Action) -> bool:
        """An update that writes what it reads is kept twice, for a cycle to enter and to leave by."""
        if not super()._may_drop(write, following):
            return False
        if self._synchronises(write.action):
            return True
        enough = 1 if following.state is write.action.state else 2
        event = write.previous
        while enough and event.bit > 1 and (not event.kind.writes or _is_silent(event)):
            enough -= event.kind.writes and event.action.state is write.action.state
            event = event.previous
        return self.shortens and not enough

    def _stop(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        if action.what == actions.FUTILE:  # The harness vouches for the outcome, but not for the order.
            self._visit(action.after(), last, fresh, stale)
            return
        if action.what == actions.FAILED:
            self.found.dropped.append(last)
        super()._stop(action, last, fresh, stale)

    def settle(self) -> None:
        self._add_tails([n for n, at in self.reporter.threads.items() if not at.has_ended])

    def _add_tails(self, waiting: list[int]) -> None:
        """Tries each set of tails of these threads. Walking one reports the cycles that it closes."""
        threads = self.reporter.threads
        for n, thread in enumerate(waiting, 1):
            tick()
            at = threads[thread]
            self.find(Position(at.action, at.last, at.choices, len(self.events)))
            for tail, choices in self.tails if waiting[n:] else ():
                extend(self.events, tail, 0)
                threads[thread] = Position(tail[-1].action, tail[-1], (at.choices, choices))
                self._add_tails(waiting[n:])
                retract(self.events, tail, 0)
            threads[thread] = at


class RobustBufferingBlock(RobustBlock, BufferingBlock):
    """A graph with a promise may have a cycle that is closed when a write keeps it. The models must judge."""

    def settle(self) -> None:
        super().settle()
        for read in [event for event in self.events if event.source and not event.source.bit][:1]:
            self.reporter.is_settled = True
            self.reporter.failure("cycle", read.action, read)
            self.reporter.is_settled = False

    def _covers(self, other: Event, way: list[Event], following: Action | None) -> bool:
        """A cycle could also enter by a write that is yet to come, even if its value is not used."""
        if not super()._covers(other, way, following):
            return False
        kept = {event.action for event in other.back_to(self.base)}
        if following and (reads := [r for r in _not_read_again(way, following) if r.action not in kept]):
            self._note_ghosts(reads, following, way[0])
        return following is not None


def _is_silent(write: Event) -> bool:
    source = write.source or write.previous.source
    return bool(write.kind.is_update and source and source.value == write.value)


def _not_read_again(way: list[Event], following: Action | None) -> list[Event]:
    """Its reads of other cells than the one that the next event reads."""
    while following and following.op and target_of(following.op) == MAY_SUCCEED:
        following = following.after(1)
    again = following.cell if following and following.what == actions.READ else None
    return [event for event in way if event.source and event.cell is not again]


def _cycle(events: list[Event], shortest: bool) -> tuple[Event, ...]:
    """A shortest cycle of po, rf, co and fr through the newest event, or else the events of them all."""
    alike: dict[object, list[Event]] = {}
    for event in events[1:]:
        for group in (event.action.thread, event.source):
            alike.setdefault(group, []).append(event)

    def successors(event: Event) -> list[Event]:
        writes, place = event.cell.writes, event if event.kind.writes else event.source
        later = writes[writes.index(place) + 1 :] if place and place.bit else []
        own = (other for other in alike[event.action.thread] if other.bit > event.bit)
        return [*own, *alike.get(event, ()), *later]

    if shortest:
        return tuple(shortest_path(successors, events[-1], events[-1])[:-1])
    groups = components({event: successors(event) for event in events[1:]})
    return next(tuple(group) for group in groups if events[-1] in group)
