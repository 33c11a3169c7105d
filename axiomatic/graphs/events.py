"""Guarded events: everything that a thread may do, and under which conditions."""

from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from axiomatic.graphs.terms import Symbol, Term, Terms, subterms
from axiomatic.program.expressions import Register, Value
from axiomatic.program.ops import Fault

INITIAL = -1  # The thread of the initial writes.
DEPENDENCIES = ("addr", "data", "ctrl", "pick-addr", "pick-data", "pick-ctrl")
# What graphs/registers.py adds, for a model that asks. The sets B, BCC and PRED are of branch events.
REGISTER_SETS = ("Rreg", "Wreg", "B", "BCC", "PRED", "DATA", "ADDR")
FLOWS = ("iico_data", "iico_ctrl", "iico_order", "rf-reg")
BY_EVENT = frozenset({*DEPENDENCIES, *FLOWS, "rmw", "amo", "siblings"})  # Those in `Event.incoming`.
REGISTER_RELATIONS = (*FLOWS, "same-instance", "same-instr", "same-register")


class Event:
    """An event, which is part of an execution exactly when its guard holds."""

    # Only where there are register events: the run of an instruction that it is part of, and its register.
    instance: object = None
    register: Register | None = None

    def __init__(self, thread: int, index: int, site: int, tags: dict[str, Term]) -> None:
        self.thread = thread
        self.index = index  # Within the thread.
        self.site = site
        self.tags = tags  # The sets it is in, and when: a compare-and-swap is in W only if it succeeds.
        self.guard: Term = 1
        self.path: tuple[Term, ...] = ()  # The guard's conjuncts.
        self.before = 0  # The indices of the events that may precede it in po, as a bit set.
        self.address: Term | None = None
        self.bits = 0
        self.offset = 0  # Of a piece, from the address of its access.
        self.read: Symbol | None = None
        self.value: Term | None = None  # What it writes, or carries.
        # For addr, data, ctrl and rmw: from where, and when.
        self.incoming: dict[str, dict[Event, Term]] = {}

    def follows(self, other: "Event") -> bool:
        """Whether `other` is po-before this event, when both execute."""
        return self.thread == other.thread and self.before >> other.index & 1 == 1

    @property
    def is_plumbing(self) -> bool:
        """Whether it is a register or branch event."""
        return self.register is not None or "B" in self.tags

    @property
    def sure_tags(self) -> tuple[str, ...]:
        """The sets that it is in whenever it executes."""
        return tuple(tag for tag, when in self.tags.items() if when == 1)

    @cached_property
    def inputs(self) -> list["Event"]:
        """The reads from which its value is computed."""
        return [symbol.operands[0] for symbol in subterms(self.value) if symbol.operator == "read"]

    def __repr__(self) -> str:
        return f"<{'.'.join(self.tags)} {self.thread}:{self.index}>"


class Access(NamedTuple):
    """One of a mixed-size program, before it is split."""

    first: Event  # The piece that has its address.
    size: int  # In bytes.
    plain: bool


class Choice(NamedTuple):
    """A nondeterministic value, picked when `guard` holds."""

    symbol: Symbol
    guard: Term
    store: Event | None = None  # The store-conditional that happens exactly when it is 1.


class Failure(NamedTuple):
    """An assertion that fails when `guard` holds, after the first `position` events of its thread."""

    guard: Term
    site: int
    position: int
    fault: Fault | None


class Halt(NamedTuple):
    """Where `guard` holds the thread gets no further: an assumption fails, or an idle iteration repeats."""

    guard: Term
    site: int
    repeated: range = range(0)  # The indices of that iteration's events.


class UnrolledThread:
    """All the ways through one thread, up to a loop bound."""

    def __init__(self) -> None:
        self.terms = Terms()
        self.events: list[Event] = []
        self.accesses: list[Access] = []
        self.choices: list[Choice] = []
        self.required: list[Term] = []  # No guess is wrong, and no choice made digit by digit is too high.
        self.failures: list[Failure] = []
        self.halts: list[Halt] = []
        self.statements: list[tuple[Term, int, int]] = []  # Each one's guard, site and first event's index.
        self.spurious: list[tuple[Term, int]] = []  # Each weak update's needless failure, and its index.
        self.spin_reads = 0  # The most reads in an idle iteration that was dropped.
        self.done: Term = 1  # It ran to its end.
        self.resting: Term = 1  # It ran to its end or chose to stop; `registers` are as they were then.
        self.cut: Term = 0  # It would go on past the loop bound.
        # The first indices of the loops cut there, and of those followed further. An inner loop can be both.
        self.cut_loops: set[int] = set()
        self.followed_loops: set[int] = set()
        self.pauses: list[tuple[Term, int]] = []  # If it goes on: each one's guard and next event's index.
        self.at: dict[str, Term] = {}  # It chose to stop at this label.
        self.registers: dict[Register, Term] = {}
        self.cache: dict[Any, Any] = {}  # Work on this thread alone, shared by the tests that contain it.

    @cached_property
    def cells(self) -> dict[Value, list[Event]]:
        """The events with a constant address, by address."""
        cells: dict[Value, list[Event]] = {}
        for event in self.events:
            if event.address is not None and not isinstance(event.address, Symbol):
                cells.setdefault(event.address, []).append(event)
        return cells

    @cached_property
    def names(self) -> set[str]:
        """Of its events' tags and incoming relations."""
        return {name for event in self.events for name in (*event.tags, *event.incoming)}

    @cached_property
    def indirect(self) -> list[Event]:
        """The events with a computed address."""
        return [event for event in self.events if isinstance(event.address, Symbol)]

    @cached_property
    def computed_with(self) -> set[Term | None]:
        """The terms that it writes, ends with or makes other terms of."""
        return {*self.terms.operands(), *self.registers.values(), *(event.value for event in self.events)}

    @cached_property
    def computes(self) -> bool:
        """Whether it writes a value that it computed from a read."""
        return any(event.inputs for event in self.events)

    @cached_property
    def straight(self) -> bool:
        """Whether its events and their relations are the same in every execution."""
        return not self.indirect and all(
            condition == 1
            for event in self.events
            for condition in chain(
                [event.guard], event.tags.values(), *map(dict.values, event.incoming.values())
            )
        )
