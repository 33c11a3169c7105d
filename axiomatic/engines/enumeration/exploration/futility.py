"""Checks an iteration that the harness calls futile, as when it takes and releases a lock.

A thread goes no further only if the iteration has left its own state and memory as they were. Otherwise the
harness is wrong, and is ignored. What is still taken on trust is that such iterations do not hold up other
threads for ever, and that it is enough for those to see one of them.
"""

from axiomatic.engines.enumeration.graph import Action, Cell, Event


def is_futile(mark: Action, last: Event) -> bool:
    """`last` is the thread's last event before the mark."""
    start, written = mark.after().state, dict[Cell, list[Event]]()
    for event in last.back_to(0):
        if event.kind.writes:
            written.setdefault(event.cell, []).append(event)
        is_second_half = event.kind.is_update and not event.source
        if event.action.state is start and not is_second_half:
            older = (cell for cell in written if not cell.is_life and cell.life not in written)
            return all(_restores(written[cell][-1], written[cell][0]) for cell in older)
    return False


def _restores(first: Event, last: Event) -> bool:
    """A store to a shared cell does not: a write that is added later may come just before it in co."""
    writes = first.cell.writes
    is_placed = first.kind.is_update or first.action.hidden
    return is_placed and writes[writes.index(first) - 1].value == last.value
