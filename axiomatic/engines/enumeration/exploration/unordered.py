"""Which writes a read may take under a model without a coherence order. Sets of events are masks."""

from axiomatic.engines.enumeration.graph import HIDING_WRITE, INITIAL, PREFIX, Event


def overwriting(source: Event, newer: list[Event]) -> int:
    """Those of the newer writes that follow the source in po | rf."""
    return sum(write.bit for write in newer if _follows(write, source, PREFIX))


def hides(seen: int, source: Event) -> bool:
    """Whether a read that has seen these writes can no longer take the source."""
    return any(write.bit & seen and _follows(write, source, HIDING_WRITE) for write in source.cell.writes)


def taker(source: Event, later: int) -> int:
    """The update among the later writes that reads the source, if there is one."""
    updates = (write for write in source.cell.writes if write.bit & later and write.kind.is_update)
    return sum(update.bit for update in updates if (update.source or update.previous.source) is source)


def _follows(write: Event, source: Event, view: int) -> bool:
    return bool(source.bit & (write.views[view] | INITIAL))
