"""The read-side critical sections of RCU and SRCU in a C program's run."""

from collections import Counter
from collections.abc import Iterator

from axiomatic.engines.enumeration.findings import Run, Section
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.kernel import ENTER, ENTER_SRCU, LEAVE, LEAVE_SRCU, UNFINISHED, depth_change


def reader_of(run: Run, domain: int | None) -> int | None:
    """A thread that is left inside a section of this domain of SRCU, or else of RCU."""
    return next((thread for thread, its in _open_sections(run) if its == domain), None)


def readers_in(run: Run) -> set[int]:
    """The threads that are left inside any section."""
    return {thread for thread, _ in _open_sections(run)}


def _open_sections(run: Run) -> Iterator[tuple[int, int | None]]:
    """Their threads and domains. One that a spin leaves again and again does not count."""
    for thread, at in enumerate(run.threads):
        events, depths = [event for event in run.events if event.thread == thread], Counter[Section | None]()
        left = set()
        for n, event in enumerate(events):
            depths[event.section] += depth_change(event.tags)
            if n >= len(events) - at.cycle and depth_change(event.tags) < 0 and not depths[event.section]:
                left.add(event.section)
        yield from (
            (thread, section.domain if section else None) for section in +depths if section not in left
        )


def complete_sections(thread: UnrolledThread, endless: bool) -> None:
    """A run may stop inside a section, which the kernel's model sees only if it ends.

    The end of an `endless` one is marked as a stand-in.
    Newer models pair the ends of a section of SRCU by a dependency, and older ones by nesting.
    """
    depth = sum((ENTER in event.tags) - (LEAVE in event.tags) for event in thread.events)
    for _ in range(depth):
        _append(thread, LEAVE, endless)
    entries: dict[object, Event] = {}
    for event in thread.events:
        if ENTER_SRCU in event.tags:
            entries[event.address, event.value] = event
        elif LEAVE_SRCU in event.tags and (entry := entries.pop((event.address, event.value), None)):
            event.incoming["data"] = {entry: 1}
    for entry in reversed(entries.values()):
        end = _append(thread, LEAVE_SRCU, endless)
        end.address, end.value, end.incoming["data"] = entry.address, entry.value, {entry: 1}


def _append(thread: UnrolledThread, tag: str, endless: bool) -> Event:
    last, index = thread.events[-1], len(thread.events)
    event = Event(last.thread, index, last.site, dict.fromkeys(("F", tag, *[UNFINISHED] * endless), 1))
    event.before = (1 << index) - 1
    thread.events.append(event)
    return event
