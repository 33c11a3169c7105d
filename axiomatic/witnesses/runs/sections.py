"""The read-side critical sections of RCU and SRCU in a C program's run."""

from collections import Counter

from axiomatic.engines.enumeration.findings import Run
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.kernel import ENTER, ENTER_SRCU, LEAVE, LEAVE_SRCU


def reader_of(run: Run, domain: int | None) -> int | None:
    """A thread that is left inside a section of this domain of SRCU, or else of RCU."""
    enter, leave = (ENTER, LEAVE) if domain is None else (ENTER_SRCU, LEAVE_SRCU)
    depths = Counter[int]()
    for event in run.events:
        if (event.section and event.section.domain) == domain:
            depths[event.thread] += (enter in event.tags) - (leave in event.tags)
    return next((thread for thread, depth in depths.items() if depth > 0), None)


def complete_sections(thread: UnrolledThread) -> None:
    """A run may stop inside a section, which the kernel's model sees only if it ends.

    Newer models pair the ends of a section of SRCU by a dependency, and older ones by nesting.
    """
    depth = sum((ENTER in event.tags) - (LEAVE in event.tags) for event in thread.events)
    for _ in range(depth):
        _append(thread, LEAVE)
    entries: dict[object, Event] = {}
    for event in thread.events:
        if ENTER_SRCU in event.tags:
            entries[event.address, event.value] = event
        elif LEAVE_SRCU in event.tags and (entry := entries.pop((event.address, event.value), None)):
            event.incoming["data"] = {entry: 1}
    for entry in reversed(entries.values()):
        end = _append(thread, LEAVE_SRCU)
        end.address, end.value, end.incoming["data"] = entry.address, entry.value, {entry: 1}


def _append(thread: UnrolledThread, tag: str) -> Event:
    last, index = thread.events[-1], len(thread.events)
    event = Event(last.thread, index, last.site, {"F": 1, tag: 1})
    event.before = (1 << index) - 1
    thread.events.append(event)
    return event
