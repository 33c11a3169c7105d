"""Which ways need not be kept, because another leads to the same state and has seen no more.

A *spin* comes back to a state of its own, perhaps by writing again what is there. A *detour* comes to a state
of another way.
"""

from collections.abc import Iterable

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.actions import FENCE, WRITE
from axiomatic.engines.enumeration.exploration.walking import Walking
from axiomatic.engines.enumeration.graph import Action, Event, event_of
from axiomatic.engines.enumeration.sections import has_only_whole_sections


class Idling(Walking):
    def _is_detour(self, action: Action, last: Event, stale: int) -> bool:
        earlier = self._arrivals.get(action)
        if earlier is None:
            self._arrivals[action] = [last]
            return False
        # The search for a spin follows the newest writes from every state.
        if stale >> len(self.events) - 1 or not self.policy.seeks_hangs:
            for other in earlier:
                if self.rules.constrains_less(other, last, self.base):
                    return True
        earlier.append(last)
        return False

    def _drop_early_detours(self) -> None:
        """Those that were found before the way that they are a detour from."""
        kept: dict[tuple[object, ...], list[Event]] = {}
        ways, self.found.ways = self.found.ways, []
        for way in reversed(ways):
            chain, place, following, _, _ = way
            last = chain[-1] if chain else self.first
            others = kept.setdefault(
                (following, place, last.action, last.value) if place else (following,), []
            )
            if any(self._stands_for(other, last) for other in others):
                self.found.dropped.append(last)
            else:
                others.append(last)
                self.found.ways.append(way)
        self.found.ways.reverse()

    def _stands_for(self, other: Event, last: Event) -> bool:
        return self.rules.constrains_less(other, last, self.base)

    def _is_removable(self, start: int, skipped: Iterable[Action] = ()) -> bool:
        """Whether the sections of RCU stay as they are without the events from `start` on, and some more."""
        if not self.rules.has_sections:
            return True
        return has_only_whole_sections([*(event.action for event in self.events[start:]), *skipped])

    def _may_drop(self, write: Event, following: Action) -> bool:
        """Whether an execution stays allowed without this update, which writes what it reads."""
        return True

    def _may_skip(self, write: Action, known: int = -1) -> bool:
        """Whether the cell's last `known` write is from this very state, and another would add nothing."""
        writes = write.cell.writes
        last = writes[-1] if known < 0 else next(other for other in reversed(writes) if other.bit & known)
        repeats = last.action.state is write.state
        return repeats and self.policy.drops_writes and self.rules.orders_writes and not self.careful

    def _way_back(self, action: Action, known: int = -1) -> list[Action] | None:
        """From an action up to a state of this way, by fences and by writing what is there."""
        skipped: list[Action] = []
        while action.state not in self._trail or not self._is_removable(self._trail[action.state], skipped):
            idle = action.what in (FENCE, actions.FUTILE)
            if action in skipped or not (idle or (action.what == WRITE and self._may_skip(action, known))):
                return None
            skipped.append(action)
            action = action.after()
        return [*skipped, action]

    def _spin_by_fences(self, action: Action, last: Event, start: int, stale: int) -> None:
        """The way comes back from an action by itself. A hang must show the sections that it leaves there."""
        height = len(self.events)
        if self.rules.has_sections and self.policy.seeks_hangs:
            *skipped, action = self._way_back(action) or [action]
            for fence in (step for step in skipped if step.what == FENCE):
                last = self._push_fence(fence, last)
        self._spin(action, last, start, stale)
        del self.events[height:]

    def _push_fence(self, fence: Action, last: Event) -> Event:
        """Puts its event on the stack, from which the caller deletes it."""
        self.events.append(event := event_of(self.events, fence.kind, fence, last, None, None))
        return event

    def _was_dropped(self, action: Action) -> bool:
        """Whether it led back when the thread began to wait. If it no longer does, the way is new."""
        return self._way_back(action, self.since - 1) is not None

    def _returns(self, action: Action) -> int | None:
        """Where the cycle starts that an action closes. The writes on the way back are dropped."""
        way = self._way_back(action)
        if way is None:
            return None
        for write in (write for write in way[:-1] if write.what == WRITE):
            self.found.footprint.add(write.cell)
            self.found.looping += self._trail[way[-1].state] == self.base
            self.rules.note_rewrite(write.cell, write.kind)
            self.found.dropped.append(event_of(self.events, write.kind, write, self.first, None, write.value))
        return self._trail[way[-1].state]
