"""Time limits. Long loops call `tick`, which works in any thread and on any platform."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
_deadline = ContextVar("deadline", default=inf)
_turns: "ContextVar[Turns | None]" = ContextVar("turns", default=None)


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

    def __exit__(self, kind: object, *_: object) -> None:
        _deadline.reset(self.token)
        if kind is RecursionError:  # Every question runs within a time limit, and terms can be any depth.
            raise LimitError("a value depends on too long a chain of operations") from None


class Turns:
    """Within `with Turns(other, seconds)`, `tick` calls `other` after that time, and then whenever it asks.

    So work that cannot pause, such as SAT, gives time to a scheduler. `other` may raise to end that work.
    """

    def __init__(self, other: Callable[[], float], seconds: float) -> None:
        self.other = other
        self.next_in(seconds)

    def next_in(self, seconds: float) -> None:
        self.due = monotonic() + seconds

    def take(self) -> None:
        self.due = inf  # The other side ticks too.
        self.next_in(self.other())

    def __enter__(self) -> "Turns":
        self.token = _turns.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _turns.reset(self.token)


@contextmanager
def grace(seconds: float = 0.5) -> Iterator[None]:
    """Allows at least this long, even past the limit, for reporting an answer that came just in time."""
    token = _deadline.set(max(_deadline.get(), monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def remaining() -> float:
    return _deadline.get() - monotonic()


def tick() -> None:
    now, turns = monotonic(), _turns.get()
    if now > _deadline.get():
        raise OutOfTimeError("the time limit was reached")
    if turns and now > turns.due:
        turns.take()


def ticking(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        tick()
        yield item
