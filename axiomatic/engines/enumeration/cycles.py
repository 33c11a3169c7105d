"""Follows the ways back that pass through co or fr, and so can change as the graph grows."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.increments import CHAINS, FR, WayBack, regular
from axiomatic.cat.nodes import CO, Node
from axiomatic.engines.enumeration import views
from axiomatic.engines.enumeration.graph import INITIAL, THREAD, Event, among

# From a set of events to their predecessors, as far as those are in the second set.
Image: TypeAlias = Callable[[int, int], int]
_ANY_PATH = nodes.plus(nodes.union(nodes.PO, nodes.RF, CO, FR))
_SHORT = 40  # Operators.


class Cycles:
    """`slot` gives the index of a term among an event's views."""

    def __init__(self, ways: tuple[WayBack, ...], events: list[Event], slot: Callable[[views.Term], int]):
        self.events, self.slot = events, slot
        self.reach = 0  # The events that the cycles found may pass through, until it is reset.
        self._closed: dict[tuple[Image, int], int] = {}  # The closures that this search has taken.
        self.image = cache(self._image)
        self.ways = [(way.step, self.image(way.relation)) for way in ways]
        # Most events are on no cycle at all, which costs much less to tell than whether a long axiom has one.
        is_long = len(nodes.descendants(way.relation for way in ways)) > _SHORT
        self._any_path = self.image(_ANY_PATH) if is_long else None

    def closed_by(self, event: Event, by_fr: int, by_co: int) -> bool:
        """Whether the newest event, which precedes these writes, is on a forbidden cycle."""
        later = by_fr | by_co
        self._closed.clear()
        window = self._window(later)
        if self._any_path:
            window = self._any_path(event.bit, window) | event.bit
            if not later & window:
                return False
        return self._returns(event, by_fr, by_co, window)

    def _returns(self, event: Event, by_fr: int, by_co: int, window: int) -> bool:
        returning = {}
        for step, image in self.ways:
            later = by_fr if FR in (step, *step.operands) else by_co
            if step not in (FR, CO):
                later &= event.views[THREAD] if step.operator == "internal" else ~event.views[THREAD]
            if later:
                if image not in returning:
                    returning[image] = image(event.bit, window)
                if later & returning[image]:
                    self.reach |= window
                    return True
        return False

    def _window(self, later: int) -> int:
        """The events from the oldest on that these can lead to. Only co and fr lead to older events."""
        oldest = later & -later
        for event in reversed(self.events):
            if event.bit < oldest:
                break
            if (later := event.later | event.overtaken) and later & -later < oldest:
                oldest = later & -later
        return -oldest

    def _image(self, r: Node) -> Image:
        events = self.events
        if r is nodes.IDENTITY:
            return lambda targets, _: targets
        if r.diagonal:
            index = self.slot(views.members(r))
            return lambda targets, _: targets & events[-1].views[index]
        if r in (CO, FR):
            return self._earlier_writes if r is CO else self._earlier_reads
        if regular(r) is r:
            return self._by_views(self.slot(views.image(r)), r is nodes.PO or r.operator == "plus")
        if r.operator == "union":
            return self._union([self.image(part) for part in _grouped(r, lambda fixed: fixed)])
        if r.operator == "plus":
            return self._closure(self._union([self.image(p) for p in _grouped(r.operands[0], nodes.plus)]))
        if r.operator in CHAINS:
            first, second = map(self.image, r.operands)
            return lambda targets, window: (middle := second(targets, window)) and first(middle, window)
        return self._narrowed(r)

    def _by_views(self, index: int, transitive: bool) -> Image:
        events = self.events

        def image(targets: int, window: int) -> int:
            found = 0
            while targets:
                event = events[targets.bit_length() - 1]
                found |= event.views[index]
                targets = targets & ~(found | event.bit) if transitive else targets ^ event.bit
            return found & window

        return image

    def _union(self, parts: list[Image]) -> Image:
        def image(targets: int, window: int) -> int:
            found = 0
            for part in parts:
                found |= part(targets, window)
            return found

        return image

    def _closure(self, step: Image) -> Image:
        closed = self._closed

        def image(targets: int, window: int) -> int:
            if (key := (step, targets)) not in closed:
                found = 0
                while targets:
                    targets = step(targets, window) & ~found
                    found |= targets
                closed[key] = found
            return closed[key]

        return image

    def _narrowed(self, r: Node) -> Image:
        """The edges of a relation that are, or are not, within one cell, thread or event."""
        events, inside = self.events, r.operator in ("intersection", "internal")
        if len(r.operands) == 1:
            whole, by = r.operands[0], nodes.INT
        else:
            whole, by = r.operands[::-1] if r.operands[0] is nodes.LOC else r.operands
        if by is nodes.EXT:
            inside, by = not inside, nodes.INT
        if by is nodes.INT and whole in (CO, FR):
            return self._overwritten(whole is FR, inside)
        wide = self.image(whole)

        def class_of(event: Event) -> int:
            if by is nodes.INT:
                return sum(other.bit for other in events[1:] if other.action.thread == event.action.thread)
            return event.cell.accesses if by is nodes.LOC and "M" in event.kind.tags else event.bit

        def image(targets: int, window: int) -> int:
            found = 0
            while targets:
                event = events[targets.bit_length() - 1]
                alike = class_of(event)
                sources = wide(targets & alike, window)
                if by is nodes.LOC and "M" not in event.kind.tags:  # A fence is at no location.
                    found |= 0 if inside else sources
                else:
                    found |= sources & alike if inside else sources & ~alike
                targets &= ~alike
            return found

        return image

    def _overwritten(self, by_fr: bool, inside: bool) -> Image:
        """The internal or external half of fr or co."""
        events, index = self.events, self.slot(views.members(nodes.primitive("W")))

        def image(targets: int, window: int) -> int:
            found, targets = 0, targets & events[-1].views[index] & ~INITIAL
            while targets:
                write = events[targets.bit_length() - 1]
                targets ^= write.bit
                cell, thread = write.cell, write.action.thread
                others = cell.accesses & window & ~(found | write.bit | INITIAL)
                if others := others if inside else others & ~write.views[THREAD]:
                    earlier = _before_the_last(cell.writes, write.bit)[1]
                    for other in among(events, others if by_fr else others & earlier):
                        if (other.action.thread == thread) == inside and (
                            not by_fr or (other.source and other.source.bit & earlier)
                        ):
                            found |= other.bit
            return found

        return image

    def _earlier_writes(self, targets: int, window: int) -> int:
        found, events = 0, self.events
        while targets:
            cell = events[targets.bit_length() - 1].cell
            if len(cell.writes) > 2:
                found |= _before_the_last(cell.writes, targets)[1]
            targets &= ~cell.accesses
        return found & window

    def _earlier_reads(self, targets: int, window: int) -> int:
        found, events = 0, self.events
        while targets:
            cell = events[targets.bit_length() - 1].cell
            last, earlier = _before_the_last(cell.writes, targets)
            others = cell.accesses & window if last else 0
            while others:
                read = events[others.bit_length() - 1]
                others ^= read.bit
                source = read.source
                # An update is not fr-before itself, but may be so before another of the targets.
                if source and source.bit & earlier and (read is not last or _skips(read, targets)):
                    found |= read.bit
            targets &= ~cell.accesses
        return found


def _grouped(r: Node, change: Callable[[Node], Node]) -> list[Node]:
    """The alternatives of r, with the regular ones as one."""
    parts = list(nodes.alternatives(r))
    fixed = [part for part in parts if regular(part) is part and not part.diagonal]
    return [*([change(nodes.union(*fixed))] if fixed else []), *(p for p in parts if p not in fixed)]


def _before_the_last(writes: list[Event], targets: int) -> tuple[Event | None, int]:
    """The last of the targets in a coherence order, and the writes before it."""
    last, earlier = None, 0
    for write in reversed(writes):
        if last:
            earlier |= write.bit
        elif write.bit & targets:
            last = write
    return last, earlier


def _skips(update: Event, targets: int) -> bool:
    writes = update.cell.writes
    assert update.source
    return any(
        write.bit & targets for write in writes[writes.index(update.source) + 1 : writes.index(update)]
    )
