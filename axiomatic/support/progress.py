"""How a long search tells whoever watches it how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

# It takes the executions so far, or the size of the tests that are sought, and the share that is done.
Watcher: TypeAlias = Callable[[int, float], None]
_watcher = ContextVar[Watcher | None]("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def announce(count: int, share: float) -> None:
    if watcher := _watcher.get():
        watcher(count, share)
