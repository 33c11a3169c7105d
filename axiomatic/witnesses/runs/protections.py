"""Why a C program has no data race: what orders its conflicting accesses, in one run."""

from collections.abc import Callable, Iterable, Iterator

from axiomatic.engines.enumeration.findings import Occurrence
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.witnesses.derivations import Edge
from axiomatic.witnesses.protections import MOST_PAIRS, Protection, distinct
from axiomatic.witnesses.runs.folding import steps_of
from axiomatic.witnesses.runs.handovers import acquires, closest_path, releases
from axiomatic.witnesses.runs.names import Names
from axiomatic.witnesses.runs.shrinking import Selection, is_lifetime, set_up_length
from axiomatic.witnesses.witness import Step


def protections_in(names: Names) -> list[Protection]:
    """Starting and joining a thread go without saying."""
    events, found = names.run.events, dict[tuple[int, int], list[int]]()
    pairs = {(names.site(events[x]), names.site(events[y])): (x, y) for x, y in _conflicts(names)}
    for pair in list(pairs.values())[:MOST_PAIRS]:
        path = closest_path(names, *pair)
        if path and not path.weak:
            hops = [(write, read) for write, read in path.hops if names.owner(events[write]) is None]
            found[pair] = [n for write, read in hops for n in _ends(names, write, read)]
    shown = sorted({n for pair, means in found.items() if means for n in (*pair, *means)})
    steps = steps_of(names, Selection(shown), (), 0)
    return distinct(
        Protection(steps[x], steps[y], tuple(_mark(steps[n]) for n in means))
        for (x, y), means in found.items()
        if means
    )


def _mark(step: Step) -> Edge:
    return Edge(step, next((tag for tag in step.tags if tag in ORDER_NAMES), step.kind), step, mark=True)


def _conflicts(names: Names) -> Iterator[tuple[int, int]]:
    """The user's accesses, each with the latest of each other thread that it would race with."""
    events = names.run.events
    latest: dict[object, dict[tuple[int, bool], int]] = {}  # By cell or object, thread and whether it writes.
    for n in range(set_up_length(names), len(events)):
        event = events[n]
        if event.address is None or not names.user_sites(event):
            continue
        whole, is_free = names.allocation(event.address), is_lifetime(event) and not event.written
        if not is_free and (is_lifetime(event) or names.routine(event)):
            continue
        for (thread, writes), earlier in latest.get(whole if is_free else event.address, {}).items():
            plain = "NA" in events[earlier].tags or ("NA" in event.tags and not is_free)
            if thread != event.thread and plain and (writes or "W" in event.tags):
                yield earlier, n
        for key in (event.address, *[whole] * ("NA" in event.tags)):
            latest.setdefault(key, {})[event.thread, "W" in event.tags] = n


def _ends(names: Names, write: int, read: int) -> tuple[int, int]:
    """What releases for the write and what acquires for the read: itself, or a fence of its thread."""
    events = names.run.events

    def nearest(onward: Iterable[int], start: int, orders: Callable[[Occurrence], bool]) -> int:
        own = (n for n in onward if events[n].thread == events[start].thread and orders(events[n]))
        return next(n for n in own if n == start or "F" in events[n].tags)

    return nearest(range(write, -1, -1), write, releases), nearest(range(read, len(events)), read, acquires)
