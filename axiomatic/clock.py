"""Time limits. Long loops call `tick`, which works in any thread and on any platform."""

from collections.abc import Callable
from contextvars import ContextVar
from math import inf
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
_deadline = ContextVar("deadline", default=inf)


class LimitError(Exception):
    """A time or size limit came before the answer."""


class OutOfTimeError(LimitError):
    """The time limit came before the answer."""


class TimeLimit:
    """Within `with TimeLimit(seconds)`, `tick` raises once the time is up. Limits nest."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = inf if seconds is None else seconds

    def __enter__(self) -> None:
        self.token = _deadline.set(min(_deadline.get(), monotonic() + self.seconds))

    def __exit__(self, *_: object) -> None:
        _deadline.reset(self.token)


def unlimited(work: Callable[[], T]) -> T:
    """Does something free of the enclosing limits, for reporting an answer that came just in time."""
    token = _deadline.set(inf)
    try:
        return work()
    finally:
        _deadline.reset(token)


def remaining() -> float:
    return _deadline.get() - monotonic()


def tick() -> None:
    if monotonic() > _deadline.get():
        raise OutOfTimeError("the time limit was reached")
