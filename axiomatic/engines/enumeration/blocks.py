"""The ways in which a thread can run up to its next write, in the present graph.

Other threads cannot notice reads and fences, so those are added together with the write that follows: a
*block*. A way that comes back to a state of the same block is a spin, and is dropped before it costs anything.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.actions import CHOOSE, FENCE, READ, WRITE, Action
from axiomatic.engines.enumeration.graph import (
    HIDING_READ,
    HIDING_WRITE,
    ORDERED,
    PREFIX,
    RACING,
    THREAD,
    Cell,
    Event,
    Kind,
    among,
)
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.program.ops import MAY_SUCCEED, Fault, target_of
from axiomatic.support.clock import LimitError, tick

_LONGEST = 300  # Events and choices. A longer block is added in parts.
_MOST_WAYS = 500_000


class Way(NamedTuple):
    events: list[Event]
    place: int  # Of its write in coherence order, or 0 if it has none.
    following: Action
    choices: tuple[int, ...]
    newest: bool  # It reads only last writes, and its write goes last.


class Spin(NamedTuple):
    """A way into a cycle of reads that have nothing newer to read."""

    events: list[Event]
    cycle: int  # How many of them repeat.
    following: Action
    choices: tuple[int, ...]


class Policy(NamedTuple):
    drops_reads: bool  # The model allows an execution without its idle iterations,
    drops_writes: bool  # even those that write again what is there.
    seeks_hangs: bool


# Is told of a thread's failure or fault, or of a race, with the events that it concerns.
Report = Callable[[str, Action, Event, tuple[Event, ...], Fault | None], None]


class Block:
    """Finds the ways of one thread that read some write from `since` on: the others were taken earlier."""

    def __init__(self, rules: Rules, events: list[Event], policy: Policy, report: Report) -> None:
        self.rules, self.events, self.policy, self.report = rules, events, policy, report
        self.careful = not rules.assumptions.harmless_spins
        self.cycles, self.atomic, self.has_co = rules.cycles, rules.atomic, rules.has_co
        self.haunted = 0  # The last events of the blocks in the graph that had dropped ways.
        self.contested = 0  # The updates whose source another thread's update could have taken.
        self.cut = False
        self.choices: tuple[int, ...] = ()

    def find(self, action: Action, last: Event, since: int) -> None:
        self.base, self.first, self.since = len(self.events), last, 1 << since
        self.ways: list[Way] = []
        self.footprint: set[Cell] = set()  # The cells whose writes could give it more ways.
        self.dropped: list[Event] = []  # The last events of the ways that spin or are blocked.
        self.spins: list[Spin] = []
        self._trail: dict[
            object, list[tuple[int, int]]
        ] = {}  # For each state: the events and choices before.
        self._visit(action, last, since == 0, 0)

    def _visit(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """`stale` has the events that passed over a write, and `fresh` says if the way is new."""
        what = action.what
        if what == WRITE:
            self._write(action, last, fresh, stale)
        elif what > CHOOSE:
            self._stop(action, last, fresh, stale)
        elif (
            (visits := self._trail.get(action.state))
            and len(visits) > self.careful
            and self.policy.drops_reads
        ):
            self._drop(action, last, visits[-1], stale)
        elif len(self.events) - self.base + len(self.choices) >= _LONGEST:
            self._keep(action, 0, fresh, stale)
        else:
            if visits is None:
                visits = self._trail[action.state] = []
            visits.append((len(self.events), len(self.choices)))
            if what == READ:
                self._read(action, last, fresh, stale)
            elif what == FENCE:
                event = self._event(action.kind, action, last, None, None, 0)
                self._push(event)
                self._visit(action.after(), event, fresh, stale)
                self._pop(event)
            else:
                self._choose(action, last, fresh, stale)
            visits.pop()

    def _read(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        cell, events, outcomes = action.cell, self.events, action.outcomes
        self.footprint.add(cell)
        bit, floor, later, writes = 1 << len(events), -1, 0, cell.writes
        for kind in action.kinds:
            floor &= kind.floor(bit, last, None, cell, events)
        for place in range(len(writes) - 1, -1, -1):
            source = writes[place]
            value = source.value
            kind, written, second = outcomes.get(value) or outcomes.setdefault(value, action.outcome(value))
            if written is not None and later and self.atomic and writes[place + 1].kind.is_update:
                self.contested |= writes[place + 1].bit & ~last.views[PREFIX]
            else:
                views = kind.views(bit, last, source, cell, events)
                if not views[HIDING_READ] & later:
                    event = Event(bit, views, kind, action, last, source, None if second else written, later)
                    is_fresh, is_stale = fresh or source.bit >= self.since, stale | bit if later else stale
                    if kind.writes:
                        self._place(event, place, is_fresh, is_stale)
                    else:
                        events.append(event)
                        cell.accesses ^= bit
                        if not (later and self.cycles and self.cycles.closed_by(event, later, 0)) and (
                            not (views[RACING] or cell.life or kind in cell.wary) or self._is_safe(event)
                        ):
                            if second:
                                half = self._event(second, action, event, None, written, 0)
                                self._place(half, place, is_fresh, is_stale)
                            else:
                                following = action.following.get(value) or action.after(value)
                                self._visit(following, event, is_fresh, is_stale)
                        events.pop()
                        cell.accesses ^= bit
            if source.bit & floor:
                break
            later |= source.bit

    def _write(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        cell = action.cell
        if self._trail and self.policy.drops_writes and not self.careful:
            if _is_there(action) and (visit := self._returns(action.after())) and self.rules.orders_writes:
                self.footprint.add(cell)
                self._note_rewrite(cell, action.kind)
                event = self._event(action.kind, action, last, None, action.value, 0)
                self._push(event)
                self._drop(action.after(), event, visit, stale)
                self._pop(event)
                return
            fresh = fresh or (cell.repeated is action.kind and cell.writes[-1].bit >= self.since)
        if fresh:
            self._place(self._event(action.kind, action, last, None, action.value, 0), -1, True, stale)

    def _place(self, write: Event, source: int, fresh: bool, stale: int) -> None:
        """Tries each place in coherence order. An update's `source` is an index there."""
        writes, hiding, later = write.cell.writes, write.views[HIDING_WRITE], 0
        lowest = len(writes) if not self.has_co else source + 1 if source >= 0 and self.atomic else 1
        self._push(write)
        for place in range(len(writes), lowest - 1, -1):
            if place < len(writes):
                later |= writes[place].bit
                if later & hiding:
                    break
                if self.atomic and writes[place].kind.is_update:
                    continue
            if place == lowest or source < 0 or not (self.atomic and self.has_co):
                writes.insert(place, write)
                self._placed(write, place, later, fresh, stale | write.bit if later else stale)
                del writes[place]
        self._pop(write)

    def _placed(self, write: Event, place: int, later: int, fresh: bool, stale: int) -> None:
        by_fr = write.later
        if self.cycles and later | by_fr:
            write.later |= later
            closed = self.cycles.closed_by(write, by_fr, later)
            write.later = by_fr
            if closed:
                return
        action, cell, read = write.action, write.cell, None
        suspect = (
            write.views[RACING] or cell.life or write.kind in cell.wary or cell.repeated or not cell.size
        )
        if suspect and not self._is_safe(write):
            return
        if write.kind.is_update:
            read = (write.source or write.previous.source).value  # type: ignore[union-attr]
        elif not fresh:
            return
        if read == write.value and self._is_silent(write) and (visit := self._returns(action.after(read))):
            self._note_rewrite(cell, write.kind)
            self._drop(action.after(read), write, visit, stale)
        elif fresh:
            self._keep(action.after(read), place, True, stale)

    def _is_silent(self, update: Event) -> bool:
        """Whether an update that writes what it read may be dropped. A careful search keeps one."""
        return self.policy.drops_writes and (
            not self.careful or self.first.action.state is update.action.state
        )

    def _returns(self, action: Action) -> tuple[int, int] | None:
        """The visit of the block's state to which an action leads by fences and by writing what is there."""
        for _ in range(_LONGEST):
            if visits := self._trail.get(action.state):
                return visits[-1]
            if action.what != FENCE and not (action.what == WRITE and not self.careful and _is_there(action)):
                break
            if action.what == WRITE:
                self.footprint.add(action.cell)
                self._note_rewrite(action.cell, action.kind)
            action = action.after()
        return None

    def _note_rewrite(self, cell: Cell, kind: Kind) -> None:
        if cell.repeated is None or (cell.repeated.is_update and not kind.is_update):
            cell.repeated = kind
            if kind.is_update and self.rules.rivals_a_read(cell):
                self.rules.assumptions.distrust_spins()

    def _choose(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        before = self.choices
        assert action.op
        for option in action.value:
            tick()
            # A needless failure does not go on for ever. The bit of the next event stands for it.
            needless = option == 0 and target_of(action.op) == MAY_SUCCEED
            self.choices = (*before, option)
            self._visit(
                action.after(option), last, fresh, stale | 1 << len(self.events) if needless else stale
            )
        self.choices = before

    def _stop(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        what = action.what
        if what in (actions.END, actions.HALT, actions.SPAWN):
            self._keep(action, 0, fresh, stale)
        elif what == actions.DIVERGES:
            self._drop(action, last, (len(self.events), 0), stale)
        elif what == actions.FAILED:
            if fresh:
                self.report("fault" if action.fault else "assertion", action, last, (), action.fault)
            if action.resume:
                self._visit(action.after(), last, fresh, stale)
        elif what != actions.WRONG_GUESS:
            self.cut |= what == actions.CUT
            self.dropped.append(last)

    def _keep(self, following: Action, place: int, fresh: bool, stale: int) -> None:
        if fresh:
            self.ways.append(Way(self.events[self.base :], place, following, self.choices, not stale))
            if not len(self.ways) % 1024:
                tick()
                if len(self.ways) > _MOST_WAYS:
                    raise LimitError(f"a thread has more than {_MOST_WAYS:,} ways to its next write")

    def _drop(self, action: Action, last: Event, visit: tuple[int, int], stale: int) -> None:
        self.dropped.append(last)
        if not len(self.dropped) % 1024:
            tick()
        if self.policy.seeks_hangs and not stale >> visit[0]:
            self.spins.append(
                Spin(self.events[self.base :], len(self.events) - visit[0], action, self.choices)
            )

    def _event(
        self, kind: Kind, action: Action, last: Event, source: Event | None, value: Any, later: int
    ) -> Event:
        bit = 1 << len(self.events)
        views = kind.views(bit, last, source, action.cell, self.events)
        return Event(bit, views, kind, action, last, source, value, later)

    def _push(self, event: Event) -> None:
        self.events.append(event)
        event.cell.accesses ^= event.bit

    def _pop(self, event: Event) -> None:
        self.events.pop()
        event.cell.accesses ^= event.bit

    def _is_safe(self, event: Event) -> bool:
        """Reports the races and faults of the newest event. After a fault, its thread goes no further."""
        cell, views = event.cell, event.views
        freeing = cell.allocation is not None and not cell.size and not event.value
        if (cell.life and not cell.life.alive & views[ORDERED]) or freeing:
            if fault := _fault(event, self.events, self.rules.defines_order):
                self.report("fault", event.action, event, (*fault[1], event), Fault("memory", fault[0]))
                return False
        if views[RACING]:
            self.report("race", event.action, event, (next(among(self.events, views[RACING])), event), None)
        rewrites = cell.repeated and not cell.repeated.is_update and event.kind.writes
        if self.haunted and not self.careful and (freeing or rewrites or event.kind in cell.wary):
            ordered = views[ORDERED] if self.rules.defines_order or freeing else views[HIDING_WRITE]
            for end in among(self.events, self.haunted & ~(ordered | views[THREAD])):
                if any(self._disturbs(event, ghost, freeing) for ghost in end.ghosts()):
                    self.rules.assumptions.distrust_spins()
        return True

    def _disturbs(self, event: Event, ghost: Event, freeing: bool) -> bool:
        if ghost.cell is not event.cell:
            return freeing and ghost.cell.life is event.cell
        rewrite = ghost.kind.writes and not ghost.kind.is_update
        return (rewrite and event.kind.writes) or self.rules.may_race(event.kind, ghost.kind)


def _is_there(write: Action) -> bool:
    """Whether the cell's last write is from the same state of the same thread."""
    return write.cell.writes[-1].action.state is write.state


def _fault(event: Event, events: list[Event], by_order: bool) -> tuple[str, tuple[Event, ...]] | None:
    """What is wrong with an access to a stack or heap object, or with freeing it, and the other events."""
    life, views = event.cell.life or event.cell, event.views
    assert life.allocation
    freeing, on_heap = life is event.cell, life.allocation.storage == "heap"
    history = tuple(write for write in life.writes[1:] if write is not event)
    after = "use after free" if on_heap else "use of a local variable after its function has returned"
    if len(history) > 1:
        return "double free" if freeing else after, history
    if not life.alive & views[ORDERED]:
        return "an access is not ordered after the allocation", history
    for part in life.parts:
        for access in among(events, part.accesses & ~1):
            # Where the model has no happens-before, a write may still be on its way to memory.
            late = (
                access.kind.writes and not by_order and not access.bit & (views[HIDING_WRITE] | views[THREAD])
            )
            if late or not access.bit & views[ORDERED]:
                return f"{after}: an access is not ordered before the end of the object", (*history, access)
    return None
