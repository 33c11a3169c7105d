"""The writes that a read can take, and the places in coherence order at which a write can go."""

from typing import TypeAlias

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration import unordered
from axiomatic.engines.enumeration.exploration.idling import Idling
from axiomatic.engines.enumeration.graph import (
    HIDING_READ,
    HIDING_WRITE,
    PREFIX,
    RACING,
    Action,
    Event,
    event_of,
)

# The place in co just after a write, that write, and the set of the later ones.
_Source: TypeAlias = tuple[int, Event, int]


class Communicating(Idling):
    def _read(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """Of a load or an update."""
        cell, events, outcomes = action.cell, self.events, action.outcomes
        self.found.footprint.add(cell)
        bit = 1 << len(events)
        for place, source, later in self._sources(action, last, bit):
            value = source.value
            kind, written, second = outcomes.get(value) or action.on(value)
            if not self.has_co:
                later = unordered.overwriting(source, cell.writes[place:])
            if later and written is not None and self._is_taken(source, place, later, last):
                continue
            views = kind.views(bit, last, source, cell, events)
            hiding = views[HIDING_READ] & later
            if hiding and (self.has_co or unordered.hides(hiding, source)):
                continue
            event = Event(bit, views, kind, action, last, source, None if second else written, later)
            is_fresh, is_stale = fresh or source.bit >= self.since, stale | bit if later else stale
            if kind.writes:  # An update of one event.
                self._place(event, place, is_fresh, is_stale)
                continue
            events.append(event)
            cell.accesses ^= bit
            following = None if second else action.following.get(value)
            suspect = views[RACING] or cell.life or kind in cell.wary
            # A spin on the spot is dropped whether or not the model allows it.
            is_idle = following is action and self.drops_spins_unasked and not suspect
            allowed = is_idle or not (later and self.cycles and self.cycles.closed_by(event, later, 0))
            if allowed and (not suspect or self.safety.allows(event)):
                if second:
                    write = event_of(events, second, action, event, None, written)
                    self._place(write, place, is_fresh, is_stale)
                else:
                    self._visit(following or action.after(value), event, is_fresh, is_stale)
            events.pop()
            cell.accesses ^= bit

    def _sources(self, action: Action, last: Event, bit: int) -> list[_Source]:
        """The writes of its cell, back to the first that hides the older ones whatever it reads."""
        cell, later = action.cell, 0
        writes = cell.writes
        place = len(writes) - 1 if self.has_co else 0
        if place:
            floor = -1
            for kind in action.kinds:
                floor &= kind.floor(bit, last, None, cell, self.events)
            while place and not writes[place].bit & floor:
                later |= writes[place].bit
                place -= 1
            if later:
                self._expose(writes[place], action)
            elif self.records:
                writes[place].rely(action, self.now)
        if self.records:
            visible = later | writes[place].bit
            cell.uses[action.thread].read(self.now, visible & -visible)
        sources = [(place + 1, writes[place], later)]
        if place + 1 < len(writes):
            for after, source in enumerate(writes[place + 1 :], place + 2):
                later &= ~source.bit
                sources.append((after, source, later))
            if self.newest_first:
                sources.reverse()
        return sources

    def _expose(self, write: Event, action: Action) -> None:
        """Notes for merging that the action has seen back to a write that is not the last."""
        write.exposed = action.cell.uses[action.thread].stale[action] = self.now

    def _is_taken(self, source: Event, place: int, later: int, last: Event) -> bool:
        """Whether another update has read the source. If this thread could have come first, that is noted."""
        cell = source.cell
        if self.has_co:
            successor = cell.writes[place]
            rival = successor.bit if self.atomic and successor.kind.is_update else 0
        else:
            rival = unordered.taker(source, later) if self.rules.exclusive else 0
        if not cell.commutes:
            self.found.contested |= rival & ~last.views[PREFIX]
        return bool(rival)

    def _write(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """Of a store."""
        cell = action.cell
        if cell.is_control and self.rules.assumptions.idle_endings and action.after().what == actions.END:
            self._ending = action
        if self._trail and self._may_skip(action) and (start := self._returns(action)) is not None:
            ghost = event_of(self.events, action.kind, action, last, None, action.value)
            self.events.append(ghost)
            self._spin(action.after(), ghost, start, stale)
            self.events.pop()
        elif (fresh := fresh or (cell.repeated and self._was_dropped(action))) or self._revivals:
            self._place(event_of(self.events, action.kind, action, last, None, action.value), 0, fresh, stale)
        else:
            self.found.passed_over = True

    def _place(self, write: Event, after_source: int, fresh: bool, stale: int) -> None:
        """Tries each place in coherence order. `after_source` is 0 for a store."""
        cell = write.cell
        writes = cell.writes
        places = self._places(write, after_source)
        self.events.append(write)
        cell.accesses ^= write.bit
        for place, later in places:
            writes.insert(place, write)
            if not (self.cycles and later | write.later and self.cycles.closed_by(write, write.later, later)):
                self._placed(write, place, fresh, stale | write.bit if later else stale)
            del writes[place]
        self.events.pop()
        cell.accesses ^= write.bit

    def _places(self, write: Event, after_source: int) -> list[tuple[int, int]]:
        """Those that its views allow, from the earliest on, each with the set of the later writes."""
        writes, hiding = write.cell.writes, write.views[HIDING_WRITE]
        places, later = [(len(writes), 0)], 0
        if not self.has_co or (after_source == len(writes) and self.atomic):
            return places
        if after_source and self.atomic:  # An update goes right after its source.
            later = sum(other.bit for other in writes[after_source:])
            return [] if later & hiding else [(after_source, later)]
        for place in range(len(writes) - 1, 0, -1):
            later |= writes[place].bit
            if later & hiding:
                if self.records and later == writes[place].bit and not after_source:
                    writes[place].rely(write.action, self.now)
                break
            self._expose(writes[place - 1], write.action)
            if not (self.atomic and writes[place].kind.is_update):
                places.insert(0, (place, later))
        return places

    def _placed(self, write: Event, place: int, fresh: bool, stale: int) -> None:
        """The write ends the way, which is a spin if the write changes nothing and the thread comes back."""
        action, cell, read = write.action, write.cell, None
        suspect = write.views[RACING] or cell.life or write.kind in cell.wary or cell.repeated or cell.is_life
        if suspect and not self.safety.allows(write):
            return
        if write.kind.is_update:
            read = (write.source or write.previous.source).value  # type: ignore[union-attr]
        following = action.following.get(read) or action.after(read)
        # A careful search keeps the first of the updates that write what they read.
        silent = read == write.value and (not self.careful or self._repeats(action))
        silent = silent and self.policy.drops_writes and self._may_drop(write, following)
        if silent and (start := self._returns(following)) is not None:
            self.rules.note_rewrite(cell, write.kind)
            self._spin_by_fences(following, write, start, stale)
        else:
            self._keep(following, place, fresh or (silent and self._was_dropped(following)), stale)

    def _repeats(self, update: Action) -> bool:
        """Whether the thread's last access before this block came from the same state."""
        accesses = (event.action for event in self.first.back_to(0) if event.action.what != actions.FENCE)
        return next(accesses, self.first.action).state is update.state
