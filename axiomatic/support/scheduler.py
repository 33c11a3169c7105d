"""Shares time and memory among searches that can pause, so that none starves another.

The searches are generators that pause every few milliseconds. A SAT search cannot pause, so `tick`, which it
calls often, runs the scheduler for a while.
"""

from collections.abc import Generator, Iterator
from heapq import heapify, heappop, heappush
from itertools import count
from time import monotonic
from typing import Generic, TypeAlias, TypeVar

from axiomatic.support.clock import LimitError, OutOfTimeError, tick
from axiomatic.support.errors import UnsupportedError

R = TypeVar("R")
# Each yields None every few milliseconds, as a pause.
Task: TypeAlias = Generator[None, None, R]  # It returns one answer.
Stream: TypeAlias = Generator[R | None, None, None]  # It yields any number of findings.

SLICE = 128  # States between two pauses.
MEMORY_LIMIT = 1200 << 20  # Bytes for the whole process. A search can overshoot between two looks.
_LEAST_ROOM = 100 << 20  # For what is left, since a process may keep the memory that it has freed.
_SMALL = 0.5  # Seconds in which no search grows enough to be worth measuring.
_MEASURED_TURN = 0.02  # Seconds, at least, so that measuring costs little.
_CROWDED = "the memory limit was reached"


class _Entry(Generic[R]):
    def __init__(self, search: Stream[R], share: float, progress: float, arrival: int) -> None:
        self.search, self.share, self.arrival = search, share, arrival
        self.progress = progress  # It grows by its seconds, divided by its share.
        self.seconds, self.bytes = 0.0, 0

    def __lt__(self, other: "_Entry[R]") -> bool:
        return (self.progress, self.arrival) < (other.progress, other.arrival)


class Scheduler(Generic[R]):
    """Each search gets time in proportion to its share. A turn lasts `quantum` seconds for each share."""

    def __init__(self, quantum: float = 0) -> None:
        self.quantum = quantum
        self.failure: Exception | None = None  # Why the last search that `attempt` dropped gave up.
        self.share = 1.0  # Of the search whose turn it is, which may change it.
        self._entries: list[_Entry[R]] = []  # A heap.
        self._arrivals = count()
        self._furthest = 0.0  # Newcomers start here, or a stream of them would starve the others.
        self._started = monotonic()
        self._baseline = self._limit = 0  # Bytes, from the first look on.

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, search: Stream[R], share: float = 1, delay: float = 0) -> None:
        """With a `delay`, it starts when a search of share 1 has had that many seconds."""
        heappush(self._entries, _Entry(search, share, self._furthest + delay, next(self._arrivals)))

    def add_task(self, task: Task[R], share: float = 1) -> None:
        self.add(_as_stream(task), share)

    def turn(self) -> Iterator[R]:
        """What the search that is furthest behind finds in one turn. One that ends or raises is dropped."""
        tick()
        entry = heappop(self._entries)
        self.share = entry.share
        before = self._look() if entry.seconds >= _SMALL else 0
        length, started = max(self.quantum * entry.share, _MEASURED_TURN if before else 0), monotonic()
        for finding in entry.search:
            if finding is not None:
                yield finding
            elif monotonic() >= started + length:
                break
        else:
            return
        taken = monotonic() - started
        entry.seconds, entry.share = entry.seconds + taken, self.share
        entry.progress += taken / entry.share
        self._furthest = max(self._furthest, entry.progress)
        heappush(self._entries, entry)
        if before:
            entry.bytes += _resident() - before
            self._make_room()

    def attempt(self) -> R | None:
        """The first finding of one turn. A search that meets a limit or does not apply just drops out."""
        try:
            return next(self.turn(), None)
        except OutOfTimeError:
            raise
        except (LimitError, UnsupportedError) as error:
            self.failure = error.with_traceback(None)  # The traceback would keep its states alive.
            return None

    def refuse_crowding(self) -> None:
        """For work that takes turns with this scheduler: raises if that is what has filled the memory."""
        resident = self._look() if monotonic() >= self._started + _SMALL else 0
        if resident > self._limit and not self._largest(resident):
            self._limit = resident + _LEAST_ROOM
            raise LimitError(_CROWDED)

    def _make_room(self) -> None:
        if (resident := _resident()) > self._limit and (largest := self._largest(resident)):
            self._limit = resident + _LEAST_ROOM
            self._entries.remove(largest)
            heapify(self._entries)
            largest.search.close()
            raise LimitError(_CROWDED)

    def _largest(self, resident: int) -> _Entry[R] | None:
        """The search that has grown most, unless more has grown outside this scheduler."""
        outside = resident - self._baseline - sum(entry.bytes for entry in self._entries)
        largest = max(self._entries, key=lambda entry: entry.bytes, default=None)
        return largest if largest and largest.bytes >= outside else None

    def _look(self) -> int:
        """The bytes that the process holds."""
        resident = _resident()
        if not self._limit:
            self._baseline, self._limit = resident, max(MEMORY_LIMIT, resident + 4 * _LEAST_ROOM)
        return resident


def to_the_end(task: Task[R]) -> R:
    return next(answer for answer in _as_stream(task) if answer is not None)


def first_answer(*tasks: Task[R]) -> Task[R]:
    """Gives the tasks equal time. If all drop out, the last one's error is raised."""
    scheduler = Scheduler[R]()
    for task in tasks:
        scheduler.add_task(task)
    while scheduler:
        if (answer := scheduler.attempt()) is not None:
            return answer
        yield
    assert scheduler.failure
    raise scheduler.failure


def alongside(main: Stream[R], other: Stream[R], share: float = 1, delay: float = 0) -> Stream[R]:
    """The findings of both, until either ends. `share` and `delay` are those of the other."""
    scheduler = Scheduler[R]()
    scheduler.add(main)
    scheduler.add(other, share, delay)
    while True:
        yield from scheduler.turn()
        if len(scheduler) < 2:
            return
        yield None


def _as_stream(task: Task[R]) -> Stream[R]:
    yield (yield from task)


def _resident() -> int:
    from psutil import Process

    resident: int = Process().memory_info().rss
    return resident
