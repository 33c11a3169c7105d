"""Why nothing orders two accesses: the path by po and rf that comes closest to doing so."""

from typing import NamedTuple

from axiomatic.engines.enumeration.findings import Occurrence
from axiomatic.program.orders import ACQUIRING, RELEASING
from axiomatic.witnesses.runs.names import Names


class Path(NamedTuple):
    """Events are indices into the run."""

    weak: tuple[int, ...] = ()  # Its writes that do not release, and its reads that do not acquire.
    hops: tuple[tuple[int, int], ...] = ()  # From a write to a read of it, or of an update that follows it.
    write: int | None = None  # Where the next hop starts.
    atomics: int = 0  # How many of its hops are by the user's own atomics,
    calls: int = 0  # and how many by locks and the like. The rest start or join a thread.


def closest_path(names: Names, first: int, second: int) -> Path | None:
    """The one with the fewest accesses that are too weak by C's rules. None if there is no path at all.

    Among those it is the one that asks least of the user, so that no order gets the credit for a join.
    """
    events = names.run.events
    # For each thread, the best path to its latest event, to its last release fence, and to any of its reads.
    held: dict[int, Path | None] = {events[first].thread: Path()}
    fenced: dict[int, Path | None] = {}
    pending: dict[int, Path | None] = {}
    messages: dict[int | None, Path | None] = {}  # The best path to each write.
    last_read: dict[int, Path | None] = {}

    def weakly(path: Path | None, n: int) -> Path | None:
        """The user can change nothing inside a mutex, and its relaxed accesses are meant to order nothing."""
        return None if path is None or names.routine(events[n]) else path._replace(weak=(*path.weak, n))

    for n in range(first, second):
        event, thread = events[n], events[n].thread
        if "R" in event.tags:
            message = last_read[thread] = messages.get(event.source)
            if message and message.write is not None and events[message.write].thread != thread:
                arrived = _with_hop(names, message, message.write, n)
                pending[thread] = _best(pending.get(thread), arrived)
                held[thread] = _best(held.get(thread), arrived if acquires(event) else weakly(arrived, n))
        if "F" in event.tags and acquires(event):
            held[thread] = _best(held.get(thread), pending.get(thread))
        if "F" in event.tags and releases(event):
            fenced[thread] = held.get(thread)
        if "W" in event.tags:
            own = _best(
                fenced.get(thread), held.get(thread) if releases(event) else weakly(held.get(thread), n)
            )
            carried = last_read.get(thread) if event.completes or "R" in event.tags else None
            messages[n] = _best(carried, own and own._replace(write=n))
    return held.get(events[second].thread)


def _with_hop(names: Names, path: Path, write: int, read: int) -> Path:
    event = names.run.events[write]
    is_means, is_call = names.owner(event) is None, bool(names.routine(event))
    atomics, calls = path.atomics + (is_means and not is_call), path.calls + (is_means and is_call)
    return Path(path.weak, (*path.hops, (write, read)), None, atomics, calls)


def acquires(event: Occurrence) -> bool:
    return not event.tags.isdisjoint(ACQUIRING) and "CON" not in event.tags


def releases(event: Occurrence) -> bool:
    return not event.tags.isdisjoint(RELEASING)


def _best(*paths: Path | None) -> Path | None:
    return min(
        filter(None, paths), key=lambda p: (len(p.weak), p.atomics, p.calls, len(p.hops)), default=None
    )
