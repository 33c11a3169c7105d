"""How a long search tells whoever watches it how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Watcher: TypeAlias = Callable[
    [int, float], None
]  # It takes the executions so far, and the share that is done.
_watcher = ContextVar[Watcher | None]("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def announce(executions: int, share: float) -> None:
    if watcher := _watcher.get():
        watcher(executions, share)
