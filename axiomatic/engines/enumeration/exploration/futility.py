"""Checks an iteration that the harness calls futile, as when it takes and releases a lock.

A thread goes no further only if the iteration has left its own state and memory as they were. Otherwise the
harness is wrong, and is ignored. What is still taken on trust is that such iterations do not hold up other
threads for ever, and that it is enough for those to see one of them.
"""

from axiomatic.engines.enumeration.graph import Action, Cell, Event
from axiomatic.engines.enumeration.reporting.provenance import is_second_half


def writes_of_round(mark: Action, last: Event) -> dict[Cell, list[Event]] | None:
    """Its writes, latest first, since the thread was in the state that follows the mark, if it ever was."""
    start, writes = mark.after().state, dict[Cell, list[Event]]()
    for event in last.back_to(0):
        if event.kind.writes:
            writes.setdefault(event.cell, []).append(event)
        if event.action.state is start and not is_second_half(event):
            return writes
    return None


def undo_themselves(writes: dict[Cell, list[Event]]) -> bool:
    older = (cell for cell in writes if not cell.is_life and cell.life not in writes)
    return all(_restores(writes[cell][-1], writes[cell][0]) for cell in older)


def _restores(first: Event, last: Event) -> bool:
    """A store to a shared cell does not: a write that is added later may come just before it in co."""
    writes = first.cell.writes
    is_placed = first.kind.is_update or first.action.hidden
    return is_placed and writes[writes.index(first) - 1].value == last.value
