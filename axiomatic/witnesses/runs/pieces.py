"""The accesses of a C program that the enumeration took in several steps, put together again.

On hardware the search takes an access of mixed size one cell at a time, which allows more. So a proof holds,
and the model judges each failure with the cells put together. If it rejects them all, the verdict is
`bounded`, since a torn execution may have stood for a whole one.
"""

from collections.abc import Mapping

from axiomatic.engines.enumeration.findings import Run
from axiomatic.graphs.events import Event


def split_accesses(run: Run) -> list[list[int]]:
    """The events of each."""
    found: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    for n, event in enumerate(run.events):
        if event.piece:
            if event.piece.first and not event.completes:
                latest[event.thread] = []
                found.append(latest[event.thread])
            latest[event.thread].append(n)
    return found


def is_unfinished(run: Run) -> bool:
    """Whether some access lacks its last pieces, or is an update that has a piece without a write."""
    for access in split_accesses(run):
        events = [run.events[n] for n in access]
        writes = sum("W" in event.tags for event in events)
        reads = sum("R" in event.tags for event in events)
        if not (events[-1].piece and events[-1].piece.last) or (reads and writes and reads != writes):
            return True
    return False


def join_pieces(run: Run, made: Mapping[int, Event]) -> None:
    """Takes away the order that the steps had, and makes them siblings."""
    for access in split_accesses(run):
        events = [made[n] for n in access if n in made]
        reading = [made[n] for n in access if n in made and not run.events[n].completes]
        writing = [event for event in events if event not in reading]
        for n in access:
            if n in made and (piece := run.events[n].piece):
                made[n].tags |= dict.fromkeys(sorted(piece.withheld), 1)
        for kin in (reading, writing):
            for event in kin:
                event.before = events[0].before
                event.before |= sum(1 << read.index for read in reading) if kin is writing else 0
                halves = event.incoming.get("half", {})
                for origins in event.incoming.values():
                    for other in (other for other in events if other in origins and other not in halves):
                        del origins[other]
                event.incoming["siblings"] = {other: 1 for other in kin if other is not event}
