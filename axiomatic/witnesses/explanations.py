"""Why a verdict is what it is, as data. reports/explanations.py puts each kind into words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from axiomatic.support.errors import Span
from axiomatic.witnesses.breaches import Breach
from axiomatic.witnesses.exclusions import Exclusion
from axiomatic.witnesses.history import History
from axiomatic.witnesses.protections import Protection
from axiomatic.witnesses.rejection import Rejection
from axiomatic.witnesses.weakness import sc_cycle
from axiomatic.witnesses.witness import Step, Witness


class Account:
    """What was found out about reachability in the time that there was."""

    def __init__(self) -> None:
        self.exclusions: list[Exclusion] = []  # Why forbidden: one for each target.
        self.weakness: Breach | None = None  # Why allowed: the witness's cycle that SC forbids.
        self.sequential = False  # The witness has no such cycle.
        self.flags: dict[str, Breach] = {}  # For each flag, an allowed execution that raises it.
        self.protections: list[Protection] = []  # Why there is no race.
        self.unfolded = False  # The text is to show a model's helpers too.
        self.without_target = False  # The program has no condition and no assertion.
        self.bound: int | None = None  # Only the executions within this loop bound are explained.
        self.interruption: Exception | None = None

    @property
    def complete(self) -> bool:
        """Otherwise a limit came first."""
        return not self.interruption and all(exclusion.how != "partial" for exclusion in self.exclusions)

    @property
    def forbidden(self) -> list[Breach]:
        """Candidates that reach a target and break an axiom, the most telling first."""
        return [reason.example for exclusion in self.exclusions for reason in exclusion.reasons]


class Survival(NamedTuple):
    """How far the search for a failure after a crash went."""

    memories: int | None  # That recovery was run from; None if there is no recovery.
    crashes: int  # The most that any of them takes.
    closed: bool  # More crashes leave no other memory.


class OpenLeg(NamedTuple):
    """One thread's part of a cycle."""

    thread: str
    entry: Span
    exit: Span
    link: Sequence[str]  # The relations that lead on to the next thread.


class OpenCycles(NamedTuple):
    """Cycles that the code could form and the model may allow, but that no execution was found for."""

    cycles: list[list[OpenLeg]]


class Stuck(NamedTuple):
    thread: str
    span: Span
    routine: str | None = None  # The library's function in which it waits, such as pthread_mutex_lock,
    subject: str | None = None  # and for what.
    holder: str | None = None  # The thread that has that mutex.
    in_c: bool = False  # The span may be in any of several files.
    busy: bool = False  # It keeps changing memory.
    reader: str | None = None  # A thread whose read-side critical section holds up this grace period.
    repeated: int = 0  # In a livelock, how many of its last accesses in the witness make up one round.


class Liveness(NamedTuple):
    """What a verdict on liveness assumes and, if it fails, which thread is stuck where."""

    fairness: str
    visits: str | None = None  # As the user wrote it. None asks for termination.
    stuck: Sequence[Stuck] | None = None  # After the witness, the threads that have not ended.
    staying: Mapping[str, int | str] | None = None  # Without a coherence order, the values that win out.


class Racing(NamedTuple):
    """The two accesses of a witness that race."""

    first: Step
    second: Step


class Handover(NamedTuple):
    """A write, and another thread's read of it or of an update that follows it."""

    write: Step
    read: Step
    released: bool  # By the write's own order or by a fence.
    acquired: bool
    direct: bool  # No update comes between them.


class Unordered(NamedTuple):
    """Two events of a C program that should have been ordered."""

    first: Step
    second: Step
    path: Sequence[Handover] | None  # The one by po and rf that comes closest, if there is any.


class Misuse(NamedTuple):
    """What a fault in a C program is about, such as an object's allocation and its release."""

    steps: Sequence[Step]
    unordered: Unordered | None


class Obstacle:
    """A bad execution that no fence forbids."""

    def __init__(self, witness: Witness, why_bad: "Explanation | None", race: bool, crashes: bool) -> None:
        self.witness, self.why_bad = witness, why_bad
        self.race = race  # It is bad for a data race.
        self.crashes = crashes  # The program asks about crashes, so flushes were tried too.

    @cached_property
    def under_sc(self) -> bool:
        return not (isinstance(self.why_bad, Rejection) or self.race or sc_cycle(self.witness))


Explanation: TypeAlias = (
    Account | History | Survival | Rejection | OpenCycles | Liveness | Racing | Unordered | Misuse | Obstacle
)
