"""Executions that the explorers found, in a form that needs no knowledge of how."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from axiomatic.program.expressions import Value
from axiomatic.program.ops import Effect, Load, Store, Update

EventId: TypeAlias = tuple[int, int]  # A thread, and an index into its events.


class TraceEvent(NamedTuple):
    pc: int  # The index of `op` in its thread's code.
    op: Load | Store | Update | Effect
    address: Value | None = None  # None for an Effect.
    read: Value | None = None
    written: Value | None = None  # None for an Update that failed.
    source: EventId | None = None  # The write that it read from; None for the initial one.


class ThreadTrace(NamedTuple):
    """What one thread did."""

    events: tuple[TraceEvent, ...]
    choices: tuple[int, ...]  # The value of each Choose, in order.
    path: tuple[int, ...]  # The index of every operation executed, in order.
    stop: int  # The index of the next operation: the code's length if the thread has ended.


class Trace(NamedTuple):
    """An execution, possibly partial."""

    runs: tuple[ThreadTrace, ...]
    coherence: Mapping[Value, tuple[EventId, ...]] | None  # Without initial writes. None under WRA.

    def accesses(self) -> Iterator[tuple[EventId, TraceEvent]]:
        for thread, run in enumerate(self.runs):
            for index, event in enumerate(run.events):
                if event.address is not None:
                    yield (thread, index), event
