"""Checks each new event for races and for misuse of memory."""

from itertools import islice

from axiomatic.engines.enumeration.graph import (
    HIDING_WRITE,
    INITIAL,
    ORDERED,
    RACING,
    THREAD,
    Cell,
    Event,
    among,
)
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.program.ops import Fault, Request

_UNBORN = "an access is not ordered after the allocation"
_UNENDED = "an access is not ordered before the end of the object"


class Safety:
    """The events of a dropped way are *ghosts*: they are not in the graph, but could race with a later one.

    If one might, the search starts again, and keeps one iteration of each spin.
    """

    def __init__(self, rules: Rules, reporter: Reporter) -> None:
        self.rules, self.events, self.reporter = rules, rules.events, reporter
        self.haunted = 0  # For each block in the graph that had dropped ways, an event that follows them.

    def allows(self, event: Event) -> bool:
        """Reports what is wrong with the newest event. After a fault, its thread goes no further."""
        cell, views = event.cell, event.views
        freeing = cell.is_life and not event.value
        unborn_or_dead = cell.life and not cell.life.alive & views[ORDERED]
        if (freeing or unborn_or_dead) and (fault := self._fault(event)):
            if fault[0] == _UNBORN and self.reporter.rests_on_a_promise(event):
                # The write that keeps the promise will order it. But a free cannot be added out of turn.
                self.reporter.misses |= freeing
                return not freeing
            # Under these models a grace period may order what po | rf does not, so the whole model decides.
            doubtful = self.rules.buffers and fault[0].startswith(_too_late(cell.life or cell))
            if not (doubtful and freeing):
                about = (*fault[1], event)
                self.reporter.failure(
                    "fault", event.action, event, about, Fault("memory", fault[0]), doubtful
                )
            if not doubtful:
                return False
        if freeing and self.rules.buffers:
            self._doubt(event)
        if views[RACING]:
            self._suspect(event)
        rewrites = cell.repeated and event.kind.writes
        if self.haunted and (freeing or rewrites or event.kind in cell.wary):
            ordered = views[ORDERED] if self.rules.defines_order or freeing else views[HIDING_WRITE]
            for end in among(self.events, self.haunted & ~(ordered | views[THREAD])):
                if any(freeing or self._disturbs(event, ghost) for ghost in end.ghosts().get(cell, ())):
                    self.rules.assumptions.distrust_spins()
        return True

    def review(self) -> None:
        """Reports again what only the model can judge, now that readers may have left their sections."""
        for event in self.events[1:]:
            self._suspect(event)
            if event.cell.is_life and not event.value:
                self._doubt(event)

    def _suspect(self, event: Event) -> None:
        # If the model may reject one race, it has to see the others.
        for other in islice(among(self.events, event.views[RACING]), 1 if self.rules.exact else None):
            self.reporter.failure("race", event.action, event, (other, event), None)

    def _doubt(self, free: Event) -> None:
        """The accesses that the rules do not order before a free. Only the whole model can tell."""
        views, life = free.views, free.cell
        ordered = views[self.rules.order] | views[HIDING_WRITE] | views[THREAD] | INITIAL
        for access in (
            access for part in life.parts for access in among(self.events, part.accesses & ~ordered)
        ):
            if not (access.action.protected and _retires(free)):
                fault = Fault("memory", f"{_too_late(life)}: {_UNENDED}")
                self.reporter.failure("fault", free.action, free, (life.writes[1], access, free), fault, True)

    def _disturbs(self, event: Event, ghost: Event) -> bool:
        rewrite = ghost.kind.writes and not ghost.kind.is_update
        return (rewrite and event.kind.writes) or self.rules.may_race(event.kind, ghost.kind)

    def _fault(self, event: Event) -> tuple[str, tuple[Event, ...]] | None:
        """What is wrong with accessing or freeing a stack or heap object, and the other events."""
        life, views = event.cell.life or event.cell, event.views
        history = tuple(write for write in life.writes[1:] if write is not event)
        late = _too_late(life)
        if len(history) > 1 and _retires(history[-1]) and event.action.protected:
            if history[0].bit & views[ORDERED]:
                return None
            return _UNBORN, history[:1]
        if len(history) > 1:
            return "double free" if life is event.cell else late, history
        if not life.alive & views[ORDERED]:
            return _UNBORN, history
        # Where the model has no happens-before, a write may still be on its way to memory.
        arrived = (
            -1 if self.rules.defines_order or self.rules.buffers else views[HIDING_WRITE] | views[THREAD]
        )
        for part in life.parts:
            for access in among(self.events, part.accesses & ~INITIAL & ~(views[ORDERED] & arrived)):
                if access.action.protected and _retires(event):
                    continue
                if access.kind.writes or not access.bit & views[ORDERED]:
                    return f"{late}: {_UNENDED}", (*history, access)
        return None


def _too_late(life: Cell) -> str:
    on_heap = life.allocation and life.allocation.storage == "heap"
    return "use after free" if on_heap else "use of a local variable after its function has returned"


def _retires(event: Event) -> bool:
    return isinstance(event.action.op, Request) and event.action.op.service == "retire"
