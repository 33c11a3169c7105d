"""The old ways of a woken thread that must be taken again, for the ghosts that a newer write has made.

A spin or detour that reads a newer write may *rejoin* an old way. All that follows that way was explored
before the write existed, so nothing there was checked against the new ghosts.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from axiomatic.engines.enumeration.graph import Event


class Rejoining(NamedTuple):
    """A way that was dropped on coming to a state of another way, or of its own."""

    last: Event
    states: Collection[object]  # Those that it went through.
    junction: object


class Revivals:
    """The block starts at the place `base`, and the bits of the newer writes at `since`."""

    def __init__(self, dropped: list[Rejoining], base: int, since: int) -> None:
        self.ghosts: set[object] = set()  # The states of the new ones that could come to harm.
        self._arrivals: set[tuple[object, int]] = set()  # Each junction, with the newer writes read before.
        old = []
        for way in dropped:
            events = list(way.last.back_to(base))
            if newer := sum({e.source.bit for e in events if e.source and e.source.bit >= since}):
                self.ghosts |= {e.action.state for e in events if _is_at_risk(e)} - {way.junction}
                self._arrivals.add((way.junction, newer))
            else:
                old.append(way)
        # An old way that was dropped leads on to another, whose reads up to there it need not make.
        reached, size = {junction for junction, _ in self._arrivals}, 0
        while self.ghosts and size < (size := len(reached)):
            further = {way.junction for way in old if not reached.isdisjoint(way.states)} - reached
            self._arrivals |= {(junction, 0) for junction in further}
            reached |= further

    def include(self, trail: Mapping[object, int], events: list[Event]) -> bool:
        """For the old way at the top of the stack, given the place at which it came to each state."""
        return not self.ghosts <= trail.keys() and any(
            junction in trail and not any(event.later & newer for event in events[trail[junction] :])
            for junction, newer in self._arrivals
        )


def _is_at_risk(ghost: Event) -> bool:
    cell = ghost.cell
    return not ghost.action.hidden and bool(cell.wary or cell.life or cell.repeated)
