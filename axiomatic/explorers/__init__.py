"""Operational engines, which decide questions about programs with loops.

Each takes a program that has been compiled for the model, and the model's name. It gives a `Search`: a
generator that yields every few milliseconds and returns the answer. `finish` runs one to its end, and
`first_answer` shares the time among several.

A search raises `UnsupportedError` for what it cannot model, `FaultError` for an error in the program, and
`LimitError` at the time or memory limit.
"""

from axiomatic.explorers.liveness import Visits, search_liveness
from axiomatic.explorers.races import search_races
from axiomatic.explorers.reachability import search_backward, search_forward
from axiomatic.explorers.results import (
    Bounded,
    FaultError,
    InfiniteValuesError,
    Place,
    Proved,
    Race,
    Reachable,
    Trap,
    UnsupportedError,
    Violation,
)
from axiomatic.explorers.robustness import Robustness
from axiomatic.explorers.search import Search, finish, first_answer
from axiomatic.explorers.trace import Event, EventId, Link, Run, Trace

__all__ = [
    "Bounded", "Event", "EventId", "FaultError", "InfiniteValuesError", "Link", "Place", "Proved", "Race",
    "Reachable", "Robustness", "Run", "Search", "Trace", "Trap", "UnsupportedError", "Violation", "Visits",
    "finish", "first_answer", "search_backward", "search_forward", "search_liveness", "search_races",
]  # fmt: skip
