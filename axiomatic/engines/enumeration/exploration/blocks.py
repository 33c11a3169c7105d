"""The ways in which a thread can run up to its next write, in the present graph.

Other threads cannot notice reads and fences, so those are added together with the write that follows: a
*block*. A way is dropped if it comes to a state that another has reached having seen no more. Spins are such.
"""

from operator import itemgetter
from typing import NamedTuple

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.actions import CHOOSE, FENCE, READ, WRITE
from axiomatic.engines.enumeration.exploration import unordered
from axiomatic.engines.enumeration.exploration.revivals import Rejoining, Revivals
from axiomatic.engines.enumeration.exploration.safety import Safety
from axiomatic.engines.enumeration.graph import (
    HIDING_READ,
    HIDING_WRITE,
    PREFIX,
    RACING,
    Action,
    Event,
    Use,
    event_of,
    extend,
    retract,
)
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.ways import Position, Spin, Ways
from axiomatic.program.ops import MAY_SUCCEED, target_of
from axiomatic.support.clock import LimitError, tick

_LONGEST = 300  # Events and choices. A longer block is added in parts.
_MOST_WAYS = 500_000


class Policy(NamedTuple):
    drops_reads: bool  # The model allows an execution without its idle iterations,
    drops_writes: bool  # even those that write again what is there.
    drops_detours: bool  # Nor is every execution wanted.
    seeks_hangs: bool


class Block:
    """Finds the ways of a thread that read some write from `since` on: the others were taken earlier.

    In its methods, `fresh` says if the way has done so, and `stale` has its events that passed over a write.
    """

    def __init__(self, rules: Rules, policy: Policy, safety: Safety) -> None:
        self.rules, self.events, self.policy = rules, rules.events, policy
        self.safety, self.reporter = safety, safety.reporter
        self.careful = not rules.assumptions.harmless_spins
        self.drops_detours = policy.drops_detours and policy.drops_reads and not self.careful
        self.cycles, self.atomic, self.has_co = rules.cycles, rules.atomic, rules.has_co
        # A way that stands for others should be found first: it has seen less, or else it has fewer reads.
        self.newest_first = self.drops_detours and bool(rules.cycles)
        self.cut = False
        self.records = False  # Whether what it reads is noted, for merging.
        self.vouched = 0  # When a way last came to a futile mark: hangs beyond it are not recorded.
        self.rejections = Use(rules.events[0].cell, -1)  # How far back the cycles found have reached.
        self.now = 0  # The steps of the search so far.
        self._trail: dict[object, int] = {}  # The states on this way, each with the events before it.
        self._twice: set[object] = set()  # Those that a careful search has come to again.

    def find(self, at: Position) -> Ways:
        self.base, self.first, self.since = len(self.events), at.last, 1 << at.since
        self.now += 1
        found = self._search(at, None)
        if found.passed_over and self._rejoinings and not (self.careful or self.policy.seeks_hangs):
            revivals = Revivals(self._rejoinings, self.base, self.since)
            found = self._search(at, revivals) if revivals.ghosts else found
        if self.records:
            for cell in found.footprint:
                cell.uses[at.action.thread].time = self.now
            at.passed_over = self.now if found.passed_over else at.passed_over
            if self.cycles and (reach := self.cycles.reach):
                self.rejections.read(self.now, reach & -reach)
                self.cycles.reach = 0
            self.vouched = self.now if found.futile else self.vouched
        if len(found.ways) > 1 and self.newest_first:
            found.ways.sort(key=itemgetter(-1))
        elif len(found.ways) > 1 and found.dropped and self.drops_detours:
            self._drop_early_detours()
        if self._ending and len(endings := self._arrivals.get(self._ending, ())) > 1:
            found.ending = self._ending
            found.dropped += endings
            found.ways = [way for way in found.ways if not way[0] or way[0][-1].action is not found.ending]
        if (
            len(found.ways) <= len(found.revived)
            or found.ending
            or found.may_hang
            or (self.careful and found.dropped)
        ):
            found.must_wait = True
        elif found.footprint:
            # The first way must stay allowed whatever the others do, or their writes may remain unseen.
            # Only under atomicity is a thwarted update noticed, as `contested`.
            chain, _, _, _, newest = found.ways[-1]
            found.must_wait = not chain or not (self.cycles is None or (newest and self.atomic))
        return found

    def _search(self, at: Position, revivals: Revivals | None) -> Ways:
        self.found, self._revivals = Ways(), revivals
        self._arrivals: dict[Action, list[Event]] = {}
        self._rejoinings: list[Rejoining] = []
        self._ending: Action | None = None
        self._visit(at.action, at.last, not at.since, 0)
        return self.found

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
        if start is not None and self.policy.drops_reads and (not self.careful or state in self._twice):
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

    def _read(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        cell, events, outcomes = action.cell, self.events, action.outcomes
        self.found.footprint.add(cell)
        bit, later, writes = 1 << len(events), 0, cell.writes
        place = len(writes) - 1 if self.has_co else 0
        if place:
            floor = -1
            for kind in action.kinds:
                floor &= kind.floor(bit, last, None, cell, events)
            while place and not writes[place].bit & floor:
                later |= writes[place].bit
                place -= 1
            if later:
                writes[place].exposed = cell.uses[action.thread].stale[action] = self.now
            elif self.records:
                writes[place].rely(action, self.now)
        if self.records:
            visible = later | writes[place].bit
            cell.uses[action.thread].read(self.now, visible & -visible)
        sources = [(place + 1, writes[place], later)]
        if place + 1 < len(writes):
            for after, source in enumerate(writes[place + 1 :], place + 2):
                sources.append((after, source, later := later & ~source.bit))
            if self.newest_first:
                sources.reverse()
        for place, source, later in sources:
            value = source.value
            kind, written, second = outcomes.get(value) or outcomes.setdefault(value, action.outcome(value))
            if not self.has_co:
                later = unordered.overwriting(source, writes[place:])
                if written is not None and self.rules.exclusive and (rival := unordered.taker(source, later)):
                    self.found.contested |= rival & ~last.views[PREFIX]
                    continue
            elif written is not None and later and self.atomic and writes[place].kind.is_update:
                self.found.contested |= writes[place].bit & ~last.views[PREFIX]
                continue
            views = kind.views(bit, last, source, cell, events)
            hiding = views[HIDING_READ] & later
            if hiding and (self.has_co or unordered.hides(hiding, source)):
                continue
            event = Event(bit, views, kind, action, last, source, None if second else written, later)
            is_fresh, is_stale = fresh or source.bit >= self.since, stale | bit if later else stale
            if kind.writes:
                self._place(event, place, is_fresh, is_stale)
                continue
            events.append(event)
            cell.accesses ^= bit
            allowed = not (later and self.cycles and self.cycles.closed_by(event, later, 0))
            if allowed and (
                not (views[RACING] or cell.life or kind in cell.wary) or self.safety.allows(event)
            ):
                if second:
                    self._place(
                        event_of(self.events, second, action, event, None, written), place, is_fresh, is_stale
                    )
                else:
                    self._visit(action.following.get(value) or action.after(value), event, is_fresh, is_stale)
            events.pop()
            cell.accesses ^= bit

    def _unnoticed(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """A fence, or a hidden write."""
        chain = [event_of(self.events, action.kind, action, last, None, action.value)]
        extend(self.events, chain, 0)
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

    def _write(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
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
        """Tries each place in coherence order. An update is given the one that follows its source."""
        cell, hiding = write.cell, write.views[HIDING_WRITE]
        writes, later = cell.writes, 0
        places, pinned = [(len(writes), 0)], after_source and self.atomic
        for place in range(len(writes) - 1, after_source - 1 if pinned else 0, -1) if self.has_co else ():
            later |= writes[place].bit
            if later & hiding:
                places = [] if pinned else places
                if self.records and later == writes[place].bit and not after_source:
                    writes[place].rely(write.action, self.now)
                break
            if not pinned:
                writes[place - 1].exposed = cell.uses[write.action.thread].stale[write.action] = self.now
            if not (self.atomic and writes[place].kind.is_update):
                places.append((place, later))
        self.events.append(write)
        cell.accesses ^= write.bit
        for place, later in places[-1:] if pinned else reversed(places):
            writes.insert(place, write)
            if not (self.cycles and later | write.later and self.cycles.closed_by(write, write.later, later)):
                self._placed(write, place, fresh, stale | write.bit if later else stale)
            del writes[place]
        self.events.pop()
        cell.accesses ^= write.bit

    def _placed(self, write: Event, place: int, fresh: bool, stale: int) -> None:
        action, cell, read = write.action, write.cell, None
        suspect = write.views[RACING] or cell.life or write.kind in cell.wary or cell.repeated or cell.is_life
        if suspect and not self.safety.allows(write):
            return
        if write.kind.is_update:
            read = (write.source or write.previous.source).value  # type: ignore[union-attr]
        following = action.following.get(read) or action.after(read)
        # A careful search keeps the first of the updates that write what they read.
        silent = read == write.value and (not self.careful or self.first.action.state is action.state)
        silent = silent and self.policy.drops_writes and self._may_drop(write, following)
        if silent and (start := self._returns(following)) is not None:
            self.rules.note_rewrite(cell, write.kind)
            self._spin(following, write, start, stale)
        else:
            self._keep(following, place, fresh or (silent and self._was_dropped(following)), stale)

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
        while action.state not in self._trail:
            idle = action.what in (FENCE, actions.FUTILE)
            if action in skipped or not (idle or (action.what == WRITE and self._may_skip(action, known))):
                return None
            skipped.append(action)
            action = action.after()
        return [*skipped, action]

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

    def _stop(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        what = action.what
        if what <= actions.HALT:
            self._keep(action, 0, fresh, stale)
        elif what == actions.DIVERGES:
            self._spin(action, last, len(self.events), stale)
        elif what == actions.FUTILE and self._returns(action) is not None:
            self._visit(action.after(), last, fresh, stale)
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
            if what == actions.FUTILE and self.policy.seeks_hangs:
                self.found.futile += ((self.events[self.base :], action, self.reporter.choices),)
            self._drop(last)

    def _keep(self, following: Action, place: int, fresh: bool, stale: int) -> None:
        if not (fresh or self._revives(following)):
            self.found.passed_over = True
        else:
            self.found.ways.append(
                (self.events[self.base :], place, following, self.reporter.choices, not stale)
            )
            if not len(self.found.ways) % 1024:
                _check_limits(len(self.found.ways))

    def _revives(self, following: Action) -> bool:
        """An old way without events leaves its thread waiting, where later writes meet its ghosts anyway."""
        if self._revivals is None or len(self.events) == self.base:
            return False
        last = self.events[-1]
        trail = {last.action.state: len(self.events) - 1, following.state: len(self.events), **self._trail}
        revives = self._revivals.include(trail, self.events)
        self.found.revived += (last,) * revives
        return revives

    def _drop(self, last: Event, junction: Action | None = None) -> None:
        if junction and self.since > 1:
            self._rejoinings.append(Rejoining(last, tuple(self._trail), junction.state))
        self.found.dropped.append(last)
        if not len(self.found.dropped) % 1024:
            _check_limits(len(self.found.dropped))

    def _spin(self, action: Action, last: Event, start: int, stale: int) -> None:
        self._drop(last, action)
        self.found.looping += start == self.base
        if self.policy.seeks_hangs and not stale >> start:
            self.found.spins += (
                Spin(self.events[self.base :], len(self.events) - start, action, self.reporter.choices),
            )


def _check_limits(ways: int) -> None:
    tick()
    if ways > _MOST_WAYS:
        raise LimitError(f"a thread has more than {_MOST_WAYS:,} ways to its next write")
