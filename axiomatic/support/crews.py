"""How a long search gets other processes to work for it. Whoever runs the question says if there are any."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeAlias

Hand: TypeAlias = Callable[[Any], Any]  # It makes a result of a piece of work. Both can be pickled.
Recipe: TypeAlias = Callable[[Any, Any], Hand]  # It can be pickled, and takes a program and a model.


class Work(Protocol):
    """It is handed out in chunks, which are lists of numbered pieces."""

    def take(self) -> list[tuple[int, Any]]:
        """The next chunk. It is empty if there is nothing to do for now."""

    def finish(self, chunk: list[tuple[int, Any]], results: list[Any]) -> list[tuple[int, Any]]:
        """Takes the results of a chunk's first pieces, and returns the other pieces."""

    def give_back(self, pieces: list[tuple[int, Any]], /) -> None: ...

    def lose(self, chunk: list[tuple[int, Any]], cause: str) -> None:
        """A worker died on this chunk."""


class Workers(Protocol):
    @property
    def size(self) -> int:
        """How many chunks they can hold at once."""

    def feed(self, work: Work, /) -> None:
        """Gives a chunk to each worker that can take one."""

    def collect(self, work: Work, /) -> None:
        """Waits a moment for news from the workers."""

    def close(self) -> None: ...


# A fork inherits the hand. Another machine reads the program and the model, and follows the recipe.
Crew: TypeAlias = Callable[[Hand, Recipe], Workers]
_crew = ContextVar[Crew | None]("crew", default=None)


@contextmanager
def helped_by(crew: Crew) -> Iterator[None]:
    token = _crew.set(crew)
    try:
        yield
    finally:
        _crew.reset(token)


def crew_at_hand() -> Crew | None:
    return _crew.get()
