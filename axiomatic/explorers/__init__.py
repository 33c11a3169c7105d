"""Operational engines, which decide questions about programs with loops.

Each takes a program that has been compiled for the model, and the model's name. It gives a `Task`: a
generator that yields every few milliseconds and returns the answer. `finish` runs one to its end, and
`first_answer` shares the time among several.

A search raises `UnsupportedError` for what it cannot model, `FaultError` for an error in the program, and
`LimitError` at the time or memory limit.
"""

from axiomatic.explorers.queries.liveness import Visits, search_liveness
from axiomatic.explorers.queries.races import search_races
from axiomatic.explorers.queries.reachability import search_backward, search_forward
from axiomatic.explorers.queries.robustness import Robustness
from axiomatic.explorers.results import (
    Bounded,
    FaultError,
    InfiniteValuesError,
    NotSequential,
    Place,
    Proved,
    Race,
    Reachable,
    Trap,
    UnsupportedError,
)
from axiomatic.explorers.search import Task, finish, first_answer
from axiomatic.explorers.trace import EventId, Link, ThreadTrace, Trace, TraceEvent

__all__ = [
    "Bounded",
    "EventId",
    "FaultError",
    "InfiniteValuesError",
    "Link",
    "NotSequential",
    "Place",
    "Proved",
    "Race",
    "Reachable",
    "Robustness",
    "Task",
    "ThreadTrace",
    "Trace",
    "TraceEvent",
    "Trap",
    "UnsupportedError",
    "Visits",
    "finish",
    "first_answer",
    "search_backward",
    "search_forward",
    "search_liveness",
    "search_races",
]  # fmt: skip
