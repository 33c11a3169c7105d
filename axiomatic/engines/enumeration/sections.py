"""The read-side critical sections of RCU and SRCU, which the rules do not follow but the whole model does.

Other events only add order. But one that leaves a section lets a grace period end, so it cannot be dropped,
and a failure behind that grace period needs it although po | rf does not lead there.

So a block ends where it leaves a section that an earlier block entered. A finding is judged as if no other
thread ever left the section that it is in. If its prefix has a grace period and such a reader, it is reported
again once no thread can go on, with each choice of readers that have left.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from axiomatic.engines.enumeration.actions import FENCE
from axiomatic.engines.enumeration.findings import Section
from axiomatic.engines.enumeration.graph import PREFIX, Action, Event
from axiomatic.graphs.kernel import GRACE_PERIODS, depth_change
from axiomatic.support.digraphs import reached


def leaves_an_earlier_section(actions: Iterable[Action]) -> bool:
    """Than those that they enter."""
    depths = Counter[Section | None]()
    for action in actions:
        depths[action.section] += _change(action)
        if depths[action.section] < 0:
            return True
    return False


def has_only_whole_sections(actions: list[Action]) -> bool:
    return not (sum(map(_change, actions)) or leaves_an_earlier_section(actions))


def borders(events: Iterable[Event]) -> list[tuple[int, Section | None]]:
    """Where they enter and leave."""
    return [(change, event.action.section) for event in events if (change := _change(event.action))]


def may_wait_for_a_reader(events: list[Event], prefix: int, thread: int) -> bool:
    """Whether a prefix has a grace period, and leaves another thread than this one inside a section."""
    waits = any(event.bit & prefix and event.kind.tags & GRACE_PERIODS for event in events)
    return waits and bool(_readers(events, prefix) - {thread})


def with_exits(events: list[Event], prefix: int, thread: int) -> list[int]:
    """The longer prefixes in which some of those threads have gone on to leave sections."""

    def longer(shorter: int) -> Iterator[int]:
        exits = [event for event in events if not event.bit & shorter and _change(event.action) < 0]
        for reader in _readers(events, shorter) - {thread}:
            yield from [shorter | event.views[PREFIX] for event in exits if event.action.thread == reader][:1]

    return list(reached(longer, longer(prefix)))


def _readers(events: list[Event], prefix: int) -> set[int]:
    depths = defaultdict[int, int](int)
    for event in events:
        if event.bit & prefix:
            depths[event.action.thread] += _change(event.action)
    return {thread for thread, depth in depths.items() if depth > 0}


def _change(action: Action) -> int:
    return depth_change(action.kind.tags) if action.what == FENCE else 0
