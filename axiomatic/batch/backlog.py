"""The bookkeeping of a batch whose files finish out of order."""

import heapq
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from axiomatic.batch.jobs import Item, Job, Result

Numbered: TypeAlias = tuple[int, str]  # A file, after its place in the input.

# While a slow file holds up the output, the results behind it wait in memory. These are their limits.
_WINDOW, _WINDOW_CHARACTERS = 20_000, 40_000_000
_LARGEST_CHUNK = 500


class Backlog:
    """Hands out files in chunks that take about `seconds`, and releases their results in input order."""

    def __init__(self, job: Job, items: Iterator[Item], seconds: float) -> None:
        self.job, self.items, self.seconds = job, items, seconds
        self.listed = self.released = self.characters = 0
        self.exhausted = False
        self.returned: list[Numbered] = []  # A heap.
        self.suspects: list[Numbered] = []
        self.finished: dict[int, Result] = {}
        self.size = 1

    @property
    def done(self) -> bool:
        return self.exhausted and self.released == self.listed

    def take(self) -> list[Numbered]:
        """The next chunk. It is empty if there is nothing to do for now."""
        if self.suspects:
            return [self.suspects.pop()]
        chunk = [heapq.heappop(self.returned) for _ in range(min(self.size, len(self.returned)))]
        while len(chunk) < self.size and self._has_room():
            if (item := next(self.items, None)) is None:
                self.exhausted = True
                break
            if isinstance(item, str):
                chunk.append((self.listed, item))
            else:
                self._keep(self.listed, self.job(item))
            self.listed += 1
        return chunk

    def finish(self, chunk: list[Numbered], results: list[Result]) -> list[Numbered]:
        """Takes the results of a chunk's first files, and returns the other files."""
        for (place, _), result in zip(chunk, results, strict=False):
            self._keep(place, result)
        if results:
            each = max(sum(result.seconds for result in results) / len(results), 1e-6)
            self.size = max(1, min(2 * self.size, int(self.seconds / each), _LARGEST_CHUNK))
        return chunk[len(results) :]

    def give_back(self, files: Iterable[Numbered]) -> None:
        for file in files:
            heapq.heappush(self.returned, file)

    def lose(self, chunk: list[Numbered], cause: str) -> None:
        """A worker died on this chunk. Only a file that it held alone is blamed: others get a worker each."""
        if len(chunk) == 1:
            self.finish(chunk, [self.job.lost(chunk[0][1], cause)])
        else:
            self.suspects += reversed(chunk)

    def ready(self) -> Iterator[Result]:
        while result := self.finished.pop(self.released, None):
            self.released += 1
            self.characters -= len(result.text)
            yield result

    def stragglers(self) -> list[Result]:
        """The results that wait for an earlier one."""
        return [self.finished[place] for place in sorted(self.finished)]

    def _keep(self, place: int, result: Result) -> None:
        self.finished[place] = result
        self.characters += len(result.text)

    def _has_room(self) -> bool:
        return self.listed - self.released < _WINDOW and self.characters < _WINDOW_CHARACTERS
