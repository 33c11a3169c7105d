"""The answers that searches return, and the errors that they raise."""

from collections.abc import Mapping
from typing import NamedTuple

from axiomatic.explorers.trace import Trace
from axiomatic.program.expressions import Value
from axiomatic.program.ops import Fault
from axiomatic.program.program import Property
from axiomatic.support.errors import ObstacleError, SourceError, Span


class InfiniteValuesError(ObstacleError):
    def __init__(self, variable: str) -> None:
        super().__init__(f"{variable} may take unboundedly many values")


class FaultError(SourceError):
    """The program can make an error, such as using an invalid address. `trace` leads up to it."""

    def __init__(self, span: Span, fault: Fault, trace: Trace) -> None:
        super().__init__(span, fault.message)
        self.fault, self.trace = fault, trace


class Place(NamedTuple):
    thread: int
    site: int


class Proved(NamedTuple):
    """The target is unreachable, or the program robust, race-free or live, with no bound at all."""

    states: int


class Bounded(NamedTuple):
    """Nothing was found within `size`, and that bound cut the search.

    The size counts the stores in one thread's buffer, or the overwritten messages of one location.
    Where the search under speculation did end, it is the number of reads that were allowed to be pending.
    """

    size: int


class Reachable(NamedTuple):
    trace: Trace
    cause: Property | Place  # The property whose target was met, or the assertion that failed.
    observed: Mapping[str, Value]  # The values of that property's observables.


class NotSequential(NamedTuple):
    """An execution that is not sequentially consistent."""

    trace: Trace


class Race(NamedTuple):
    """An execution that ends with two writes to one location that happens-before does not order."""

    trace: Trace


class Trap(NamedTuple):
    """Once the writes of `trace` have reached every thread, no run reaches the goal."""

    trace: Trace
    stuck: tuple[Place, ...]  # Where each thread that has not ended is.
    contested: Mapping[str, Value]  # What stays in each cell to which threads last wrote different values.


class Lasso(NamedTuple):
    """`trace` ends in a cycle of states, in which every thread that can run does."""

    trace: Trace
    stuck: tuple[Place, ...]
    repeated: Mapping[int, int]  # By thread, how many accesses the cycle has. Empty if none of them writes.
