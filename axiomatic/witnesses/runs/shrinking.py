"""Which events of a run are worth showing. A run can have thousands, and evaluating a model is cubic."""

from collections.abc import Collection
from typing import NamedTuple

from axiomatic.engines.enumeration.findings import Occurrence
from axiomatic.program.expressions import Value
from axiomatic.witnesses.runs.names import Names


class Selection(NamedTuple):
    """Events are indices into the run. Every read that is kept has its source kept."""

    events: list[int]
    only_writing: Collection[int] = ()  # Updates that are kept as sources, without their own read.
    omitted: int = 0  # Events that threads share, and that were left out only for their number.


def set_up_length(names: Names) -> int:
    """The number of events before the first thread is started."""
    events = names.run.events
    return next((n for n, event in enumerate(events) if names.owner(event) not in (None, event.thread)), 0)


def shrunk(names: Names, focus: Collection[int], most: int | None) -> Selection:
    """Without the set-up, and the cells that only one thread touches. Neither orders one thread with another.

    Of the rest it keeps the last `most`. The `focus` stays in any case.
    """
    events, start = names.run.events, set_up_length(names)
    users: dict[Value | None, set[int]] = {}
    for event in events:
        users.setdefault(event.address, set()).add(event.thread)

    def is_shared(event: Occurrence) -> bool:
        return not isinstance(event.address, int) or len(users[event.address]) > 1

    shared = [n for n in range(start, len(events)) if is_shared(events[n]) and not is_lifetime(events[n])]
    kept = {*focus, *shared}
    # These say where an object's name comes from, and from when on it must not be used.
    shown = {allocation.number for n in kept if (allocation := names.allocation(events[n].address))}
    for n in range(start, len(events)):
        allocation = names.allocation(events[n].address) if is_lifetime(events[n]) else None
        if allocation and allocation.storage == "heap" and allocation.number in shown:
            kept.add(n)
    omitted = set(sorted(kept)[:-most] if most else ()).difference(focus)
    kept -= omitted
    sources = {source for n in kept if (source := events[n].source) is not None} - kept
    return Selection(sorted(kept | sources), sources, len(omitted - sources))


def is_lifetime(event: Occurrence) -> bool:
    """Whether it allocates or frees."""
    return isinstance(event.address, int) and not event.size
