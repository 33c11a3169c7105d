"""The arguments that hold for every loop count, run side by side on one question."""

from collections.abc import Callable
from time import monotonic

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, unknown
from axiomatic.proofs.methods import by
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import ObstacleError
from axiomatic.support.scheduler import R, Scheduler, Task

_QUANTUM = 0.05  # Seconds.
_FIRST_TURN = 0.5  # Seconds. Most proofs take less.
# An argument that is favoured has this share, and all of them together have so many times their usual time.
_FAVOURITE, _APPETITE = 12, 4


class Portfolio:
    """It can take turns with one more search, which cannot pause: the caller of `turn`."""

    pause = 2 * _QUANTUM  # Seconds between two turns.

    def __init__(self, program: Program, model: Model, first_turn: float = _FIRST_TURN) -> None:
        self.program, self.model = program, model
        self.source: Program | None = None  # The program before it was compiled, if an argument may use it.
        # What the arguments have to say if none of them decides.
        self.bound: dict[str, int] = {}  # Within which one of them found nothing.
        self.obstacle: str | None = None  # What in the program stands in the way of a proof.
        self._arguments = Scheduler[Conclusion](_QUANTUM)
        self._rested = monotonic() - first_turn
        self._favoured = 0  # Arguments.

    @property
    def is_working(self) -> bool:
        return bool(self._arguments)

    def add(self, argument: Task[Conclusion], share: float = 1) -> None:
        """It raises UnsupportedError to give up."""
        self._arguments.add_task(argument, share)

    def favouring(self, search: Task[R], is_promising: Callable[[], bool]) -> Task[R]:
        """The search, with about half of all the time for as long as it looks promising."""
        favoured, usual = False, self._arguments.share
        try:
            while True:
                next(search)
                if is_promising() != favoured:
                    favoured = not favoured
                    self._favoured += 1 if favoured else -1
                    self._arguments.share = _FAVOURITE if favoured else usual
                yield
        except StopIteration as end:
            answer: R = end.value
            return answer
        finally:
            self._favoured -= favoured

    def noting_obstacles(self, search: Task[R]) -> Task[R]:
        try:
            return (yield from search)
        except ObstacleError as error:
            self.obstacle = str(error)
            raise

    def turn(self, share: float = 1) -> Conclusion | None:
        """Works for `share` of the caller's time since the last turn. Raises if the caller is too large."""
        until = monotonic() + share * (_APPETITE if self._favoured else 1) * (monotonic() - self._rested)
        while self._arguments and monotonic() < until:
            if answer := self._arguments.attempt():
                return answer
        self._arguments.refuse_crowding()
        self._rested = monotonic()
        return None

    def finish(self, otherwise: Conclusion | None = None) -> Conclusion:
        """Works alone, until there is an answer or no argument or time is left."""
        try:
            while self._arguments:
                if answer := self._arguments.attempt():
                    return answer
            failure = self._arguments.failure
        except LimitError as limit:
            failure = limit.with_traceback(None)
        return self.qualified(otherwise or unknown(self.program, self.model, failure))

    def qualified(self, answer: Conclusion) -> Conclusion:
        """An undecided answer, with what the arguments have found. They stop for good."""
        self._arguments = Scheduler()
        if self.bound:
            method = answer.method if answer.bound else by("forward")
            answer = answer._replace(
                verdict="bounded", method=method, bound={**(answer.bound or {}), **self.bound}
            )
        if self.obstacle and answer.method != by("limit", self.obstacle):
            answer = answer._replace(method=by("obstacle", answer.method, self.obstacle))
        return answer
