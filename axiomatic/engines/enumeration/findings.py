"""What an enumeration is asked, and what it finds, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from axiomatic.program.expressions import Register, Value
from axiomatic.program.image import Allocation
from axiomatic.program.ops import Fault, Tags

Aim: TypeAlias = Literal[
    "safety",  # Failures and races.
    "liveness",  # Hangs.
    "robustness",  # The cycles that another model forbids.
    "counting",  # As `safety`, through every execution,
    "listing",  # each of which is a finding too.
    "specimen",  # As `listing`, but each comes at once, and again if the search starts again.
    "interleavings",  # Only the failures of SC.
    "livelocks",  # Only the runs of SC in which threads write for ever.
]


class Partial(NamedTuple):
    """The content of a cell of which only the bits in `known` are initialised."""

    bits: int
    known: int


Content: TypeAlias = Value | Partial  # With an image, an integer is the cell's bytes, without a sign.


# For each relation, the events that surely lead to one, and those that may, with a bit for each index.
Dependencies: TypeAlias = dict[str, tuple[int, int]]
STAND_IN = "$local"  # Starts the name of a cell whose events only stand for updates of private memory.
PROMISED = -1  # Within the engine, the source of a read whose write is yet to be chosen.


class Section(NamedTuple):
    """What a fence of SRCU is about."""

    domain: int  # An address.
    number: int  # No other open section of its thread and domain has the same.


class Piece(NamedTuple):
    """One of the steps of an access that covers several cells, and that hardware makes at once."""

    first: bool
    last: bool
    covers: range  # The addresses of the whole access.
    withheld: Tags = frozenset()  # Those of its tags that the search goes without.


class Occurrence(NamedTuple):
    """An event. Allocating and freeing are writes of 1 and 0 to a cell of size 0, just before the object."""

    thread: int
    tags: Tags  # With M, R and W.
    site: int
    calls: tuple[int, ...]  # The sites of the calls that led there, outermost first.
    address: Value | None  # Of its cell, which may be a part of what the source accesses.
    size: int  # In bytes, if the program has an image.
    read: Content | None
    written: Content | None
    source: int | None  # The index of the write that it reads; None for the initial one.
    completes: bool  # It is the write of an update whose read is the thread's previous event.
    dependencies: Dependencies | None = None  # With amo, if the model sees any.
    passed: tuple[int, ...] = ()  # The marked places of the source since the thread's previous event.
    section: Section | None = None
    piece: Piece | None = None


class ThreadRun(NamedTuple):
    name: tuple[int, ...]  # As in `Allocation.thread`. Without an image, the thread's index alone.
    choices: tuple[int, ...]  # The value of each Choose, in order.
    # `spins`: it repeats its last `cycle` events for ever. `blocked`: it has failed an assumption.
    state: Literal["running", "ended", "failed", "spins", "blocked", "cut"]
    site: int  # Of what it does next, or of where it stopped.
    calls: tuple[int, ...]
    registers: Mapping[Register, Value]  # Those that the program observes, once it has ended.
    cycle: int = 0


class Run(NamedTuple):
    """An execution, closed under po and rf. Its events are in the order of both, but for load buffering."""

    threads: tuple[ThreadRun, ...]
    events: tuple[Occurrence, ...]
    coherence: Mapping[Value, tuple[int, ...]]  # For each cell's address, its writes but the initial one.
    initial: Mapping[Value, Content]
    allocations: Mapping[int, Allocation]  # By number: at least those that an address or value points to.


def has_unsure_dependencies(run: Run) -> bool:
    masks = (pair for event in run.events for pair in (event.dependencies or {}).values())
    return any(sure != possible for sure, possible in masks)


def overtaken(run: Run, pair: tuple[int, ...]) -> Run:
    """The run in which a free writes to the cell of an access, and comes just before it."""
    free, access = sorted(pair, key=lambda n: run.events[n].size)
    events, late = list(run.events), run.events[access]
    assert late.address is not None
    events[free] = events[free]._replace(address=late.address, size=late.size)
    order = list(run.coherence[late.address])
    read = access - 1 if late.completes else access
    own = next((n for n in order if n >= access and events[n].thread == late.thread), None)
    order.insert(len(order) if own is None else order.index(own), free)
    if events[read].read is not None:
        events[read] = events[read]._replace(source=free)
    others = {cell: tuple(n for n in writes if n != free) for cell, writes in run.coherence.items()}
    return run._replace(events=tuple(events), coherence=others | {late.address: tuple(order)})


class Finding(NamedTuple):
    """Unless the enumeration is `exact`, the model may yet reject the run."""

    kind: Literal["complete", "assertion", "fault", "race", "hang", "cycle"]
    run: Run
    thread: int | None = None  # The one that fails or errs.
    events: tuple[int, ...] = ()  # Those of a race or a cycle, or that a fault is about, such as a free.
    fault: Fault | None = None
    # The fault is real only if the model lets the access come after the free. They are the last `events`.
    overtakes: bool = False


@dataclass
class Progress:
    complete: int = 0  # Executions in which every thread ended.
    blocked: int = 0  # Those in which some thread waits or is cut.
    cut: bool = False  # A thread has reached the loop bound, so the search is not exhaustive.
    buffering: bool = False  # Nor is it if some load buffering was left out,
    sampled: bool = False  # or if only some values of a random number or a clock were tried.
    unsure: bool = False  # A finding has had a dependency on a read that is not known for sure.
    seeded: bool = False  # The program takes its random numbers from one fixed sequence.
    leaps: bool = False  # Merging has skipped most of the search so far.
    share: float = 0  # A guess at how much of the search is done, from 0 to 1.
