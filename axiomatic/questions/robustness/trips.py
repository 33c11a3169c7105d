"""Which loops an unrolling cuts at its bound, and which it follows further.

A trip count may be constant in one unrolling and not in another, since that depends on the paths that merge.
"""

from typing import NamedTuple

from axiomatic.graphs.paths import Path
from axiomatic.graphs.unroll import Unrolling, _EndlessError, _Iteration, _Unroller
from axiomatic.program.program import Thread


class Trips(NamedTuple):
    """Loops, by their first indices. An inner loop can be in both sets."""

    cut: set[int]
    followed: set[int]


def trips_of(thread: Thread, how: Unrolling) -> Trips:
    endless: set[int] = set()
    while True:
        observer = _Observer(thread, how, endless)
        try:
            observer.unroll(dict(thread.registers))
            return observer.trips
        except _EndlessError as error:
            endless.add(error.args[0])


class _Observer(_Unroller):
    def __init__(self, thread: Thread, how: Unrolling, endless: set[int]) -> None:
        super().__init__(thread.code, 0, how, endless)
        self.trips = Trips(set(), set())

    def _cuts(self, iteration: _Iteration, path: Path) -> bool:
        cuts = super()._cuts(iteration, path)
        if iteration.last:
            (self.trips.cut if cuts else self.trips.followed).add(iteration.start)
        return cuts
