"""Searches that can be paused, so that several can share one time limit."""

from collections.abc import Generator
from sys import getsizeof
from typing import TypeAlias, TypeVar

from axiomatic.clock import LimitError, tick

R = TypeVar("R")

# A search yields every few milliseconds, and returns its answer.
Search: TypeAlias = Generator[None, None, R]

MEMORY_LIMIT = 600 << 20  # Bytes, for one search.
SLICE = 128  # States between two pauses.


def finish(search: Search[R]) -> R:
    """Runs a search to its end."""
    while True:
        try:
            next(search)
        except StopIteration as stop:
            answer: R = stop.value
            return answer
        tick()


class Meter:
    """Estimates the memory that a search holds from samples of its states."""

    def __init__(self) -> None:
        self.states = 0
        self.bytes = 0

    def charge(self, states: int, sample: object) -> None:
        """Notes that the search now holds `states` states, the new ones being like `sample`."""
        self.bytes += (states - self.states) * (_footprint(sample) + 100)
        self.states = states
        if self.bytes > MEMORY_LIMIT:
            raise LimitError(f"the memory limit was reached after {states:,} states")
        tick()


def _footprint(value: object) -> int:
    if isinstance(value, tuple):
        return getsizeof(value) + sum(map(_footprint, value)) if value else 0
    return getsizeof(value) if isinstance(value, int) and value > 256 else 0  # The rest is shared.
