"""Which events of a run are worth showing. A run can have thousands."""

from collections.abc import Collection
from typing import NamedTuple

from axiomatic.engines.enumeration.findings import STAND_IN, Occurrence
from axiomatic.program.expressions import Address, Value
from axiomatic.witnesses.runs.names import Names

_ATOMIC = frozenset({"A", "RMW"})


class Selection(NamedTuple):
    """Events are indices into the run. Every read that is kept has its source kept."""

    events: list[int]
    only_writing: Collection[int] = ()  # Updates that are kept as sources, without their own read.
    omitted: int = 0  # Events that threads share, and that were left out only for their number.


def set_up_length(names: Names) -> int:
    """The number of events before the first thread is started."""
    events = names.run.events
    starts = (n for n, event in enumerate(events) if names.owner(event) not in (None, event.thread))
    return next(starts, 0)


def shrunk(names: Names, focus: Collection[int], most: int | None) -> Selection:
    """Without the set-up, and the cells that only one thread touches. Neither orders one thread with another.

    Of the rest it keeps the last `most`. The `focus` stays in any case.
    """
    events = names.run.events
    users: dict[Value | None, set[int]] = {}
    for event in events:
        users.setdefault(event.address, set()).add(event.thread)
    later = range(set_up_length(names), len(events))
    accesses = [n for n in later if not (is_lifetime(events[n]) or _stands_in(events[n]))]
    private = {
        address for address, threads in users.items() if isinstance(address, int) and len(threads) == 1
    }
    kept = {*focus, *(n for n in accesses if events[n].address not in private)}
    # These help a reader, if there is room: what was meant to be shared, and where objects come from.
    helpful = {
        n for n in accesses if not _ATOMIC.isdisjoint(events[n].tags) and names.owner(events[n]) is None
    }
    shown = {
        names.allocation(value) for n in kept | helpful for value in (events[n].address, events[n].written)
    }
    heap = {allocation for allocation in shown if allocation and allocation.storage == "heap"}
    helpful.update(n for n in later if is_lifetime(events[n]) and names.allocation(events[n].address) in heap)
    if most is None or len(kept | helpful) <= most:
        kept |= helpful
    omitted = set(sorted(kept)[:-most] if most else ()).difference(focus)
    kept -= omitted
    sources = {source for n in kept if (source := events[n].source) is not None} - kept
    return Selection(sorted(kept | sources), sources, len(omitted - sources))


def _stands_in(event: Occurrence) -> bool:
    return isinstance(event.address, Address) and event.address.name.startswith(STAND_IN)


def is_lifetime(event: Occurrence) -> bool:
    """Whether it allocates or frees."""
    return isinstance(event.address, int) and not event.size
