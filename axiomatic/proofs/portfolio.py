"""Shares time and memory among several arguments, so that none starves another."""

import mmap
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic

from axiomatic.explorers.results import ObstacleError, UnsupportedError
from axiomatic.explorers.search import R, Task
from axiomatic.proofs.answers import Conclusion
from axiomatic.support.clock import LimitError, OutOfTimeError, tick

MEMORY_LIMIT = 1200 << 20  # Bytes for the whole process. A search can overshoot between two looks.
_LEAST_ROOM = 100 << 20  # For what is left, since a process may keep the memory that it has freed.
_CROWDED = "the memory limit was reached"
_QUANTUM = 0.05  # Seconds.
_FIRST_TURN = 0.5  # Seconds. Most proofs take less.


class Findings:
    """What the arguments have to say if none of them decides."""

    def __init__(self) -> None:
        self.bound: dict[str, int] = {}  # Within which one of them found nothing.
        self.obstacle: str | None = None  # What in the program stands in the way of a proof.

    def noting_values(self, search: Task[R]) -> Task[R]:
        try:
            return (yield from search)
        except ObstacleError as error:
            self.obstacle = str(error)
            raise


class Argument:
    """`share` weighs its time against the others'. Its search raises UnsupportedError to give up."""

    def __init__(self, search: Task[Conclusion], share: float = 1) -> None:
        self.search, self.share = search, share
        self.seconds = 0.0
        self.bytes = 0


class Portfolio:
    """It can take turns with one more search, which cannot pause: the caller of `turn`."""

    pause = 2 * _QUANTUM  # Seconds between two turns.

    def __init__(self, arguments: Iterable[Argument], findings: Findings, first: float = _FIRST_TURN) -> None:
        self.arguments, self.findings = list(arguments), findings
        self.last_failure: str | None = None
        self._resident = _resident()
        self._limit = max(MEMORY_LIMIT, self._resident + 4 * _LEAST_ROOM)
        self._callers_bytes = 0
        self._rested = monotonic() - first

    def turn(self) -> Conclusion | None:
        """Works for as long as the caller has since the last turn. Raises if the caller is too large."""
        self._callers_bytes += self._growth()
        until = 2 * monotonic() - self._rested
        while self.arguments and monotonic() < until:
            if answer := self._advance():
                return answer
        self._make_room()
        self._rested = monotonic()
        return None

    def finish(self, otherwise: Conclusion) -> Conclusion:
        """Works alone, until there is an answer or no argument or time is left."""
        self._callers_bytes = 0
        try:
            while self.arguments:
                if answer := self._advance():
                    return answer
                self._make_room()
        except LimitError as limit:
            self.last_failure = str(limit)
        if otherwise.verdict == "unknown" and not otherwise.method:
            otherwise = otherwise._replace(method=self.last_failure or "")
        return self.qualified(otherwise)

    def qualified(self, answer: Conclusion) -> Conclusion:
        """An undecided answer, with what the arguments have found."""
        self.arguments = []
        if self.findings.bound:
            method = answer.method if answer.bound else "state space"
            bound = {**(answer.bound or {}), **self.findings.bound}
            answer = answer._replace(verdict="bounded", method=method, bound=bound)
        if self.findings.obstacle not in (None, answer.method):
            answer = answer._replace(method=f"{answer.method}; {self.findings.obstacle}")
        return answer

    def _advance(self) -> Conclusion | None:
        tick()
        argument = min(self.arguments, key=lambda argument: argument.seconds / argument.share)
        started = monotonic()
        try:
            while monotonic() < started + _QUANTUM * argument.share:
                next(argument.search)
        except StopIteration as stop:
            answer: Conclusion = stop.value
            return answer
        except OutOfTimeError:
            raise
        except (LimitError, UnsupportedError) as error:
            self._retire(argument, str(error))
        argument.seconds += monotonic() - started
        argument.bytes += self._growth()
        return None

    def _growth(self) -> int:
        before, self._resident = self._resident, _resident()
        return self._resident - before

    def _make_room(self) -> None:
        """Past the memory limit, the search that has grown most gives way to the others."""
        if self._resident > self._limit:
            self._limit = self._resident + _LEAST_ROOM
            largest = max(self.arguments, key=lambda argument: argument.bytes, default=None)
            if largest is None or largest.bytes < self._callers_bytes:
                raise LimitError(_CROWDED)
            self._retire(largest, _CROWDED)
            self._growth()

    def _retire(self, argument: Argument, reason: str) -> None:
        argument.search.close()
        self.arguments.remove(argument)
        self.last_failure = reason


def _resident() -> int:
    """The bytes that this process holds. Where that is not known, only the explorers' own limits apply."""
    with suppress(OSError), open("/proc/self/statm", "rb") as file:
        return int(file.read().split()[1]) * mmap.PAGESIZE
    return 0
