"""Searches that can be paused, so that several can share one time limit."""

from collections.abc import Generator
from sys import getsizeof
from time import perf_counter
from typing import TypeAlias, TypeVar

from axiomatic.explorers.results import Bounded, UnsupportedError
from axiomatic.support.clock import LimitError, tick

R = TypeVar("R")

# A search yields every few milliseconds, and returns its answer.
Task: TypeAlias = Generator[None, None, R]

MEMORY_LIMIT = 600 << 20  # Bytes, for one search.
SLICE = 128  # States between two pauses.


def finish(search: Task[R]) -> R:
    """Runs a search to its end."""
    while True:
        try:
            next(search)
        except StopIteration as stop:
            answer: R = stop.value
            return answer


def first_answer(*searches: Task[R]) -> Task[R]:
    """Gives the searches equal time, until one has an answer that is not `Bounded`.

    One that meets a limit or cannot model the program drops out. If all do, one of their errors is raised.
    """
    spent = dict.fromkeys(searches, 0.0)
    bounded: list[R] = []
    errors: list[Exception] = []
    while spent:
        search = min(spent, key=spent.__getitem__)
        start = perf_counter()
        try:
            next(search)
            spent[search] += perf_counter() - start
        except StopIteration as stop:
            answer: R = stop.value
            if not isinstance(answer, Bounded):
                return answer
            bounded.append(answer)
            del spent[search]
        except (LimitError, UnsupportedError) as error:
            errors.append(error.with_traceback(None))  # The traceback would keep the states alive.
            del spent[search]
        yield
    if bounded:
        return bounded[0]
    raise errors[-1]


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
