"""A thread as a transition system whose steps show their events, and what becomes of each dependency.

A step is one access or choice, and all that follows up to the next. Unlike the explorers' threads, it keeps
apart two ways to one place, since their fences and dependencies may differ.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from axiomatic.explorers import dataflow
from axiomatic.explorers.cells import Cells
from axiomatic.program import flow, ops
from axiomatic.program.dependencies import carriers
from axiomatic.program.expressions import Expr, Register, Value, evaluate
from axiomatic.program.program import Thread
from axiomatic.program.stepper import ConcreteEvent, Stepper, Taint, execute, fails, updated
from axiomatic.proofs.robustness.monitor.kinds import Kind, kinds_of
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import members
from axiomatic.support.errors import UnsupportedError

NOWHERE = -1  # The cell of what has none.
ACCESSES = (ops.Load, ops.Store, ops.StoreConditional, ops.Update)
_LAPS = 200  # Iterations of a local loop in one step.
_MAX_CHOICE = 1 << 16


def operands(op: ops.Op) -> Iterator[Expr | None]:
    yield from (ops.address_of(op), ops.value_of(op), ops.condition_of(op))


def picks(op: ops.Op) -> set[Register]:
    """The registers that only select among its values."""
    return {carrier.register for operand in operands(op) for carrier in carriers(operand) if carrier.picks}


def relations_in(code: ops.Code) -> Iterator[str]:
    """Those within a thread that may have an edge."""
    yield from ("po", "data", "ctrl")
    for op in code.ops:
        if carriers(ops.address_of(op)):
            yield "addr"
        if isinstance(op, ops.Update | ops.StoreConditional):
            yield from ("rmw", "amo", "pick-data")
        if picks(op) or (isinstance(op, ops.Jump) and op.scope):
            yield from ("pick-addr", "pick-data", "pick-ctrl")


class Deed(NamedTuple):
    """An event of a step. Dependencies start at slots: two for each register, and one for each event."""

    kind: Kind
    cell: int
    slot: int = 0
    incoming: tuple[tuple[str, int], ...] = ()  # For each relation, the mask of its slots.


class Transfer(NamedTuple):
    source: int
    target: int
    holder: str  # "register", "branch" or "reservation".
    picked: bool


@dataclass(eq=False)
class Action:
    """A step without its values. Equal ones are one object."""

    thread: int
    op: ops.Op | None
    events: tuple[Deed, ...]
    transfers: tuple[Transfer, ...] = ()

    def __post_init__(self) -> None:
        accesses = [event for event in self.events if "M" in event.kind.tags]
        self.cell = accesses[0].cell if accesses else NOWHERE
        self.reads = any("R" in event.kind.tags for event in accesses)
        self.writes = any("W" in event.kind.tags for event in accesses)
        self.reserves = isinstance(self.op, ops.Load) and self.op.reserves
        self.conditional = isinstance(self.op, ops.StoreConditional) and self.writes


class Step(NamedTuple):
    given: Value  # What it reads or chooses, or whether a store-conditional succeeds.
    path: tuple[int, ...]  # The operations executed.
    action: Action
    written: int | None  # The number of the value.
    target: "Place"


class Place:
    """A local state. `op` is None if the thread gets no further."""

    __slots__ = ("cell", "fault", "op", "pc", "reads", "registers", "reserved", "steps", "writes")

    def __init__(self, pc: int, op: ops.Op | None, registers: dict[Register, Value], reserved: int) -> None:
        self.pc, self.op, self.registers, self.reserved = pc, op, registers, reserved
        self.cell = NOWHERE
        self.reads = self.writes = 0  # The cells that it may yet access so.
        self.fault: ops.Fault | None = None
        self.steps: dict[Value, Step | None] = {}


class Runner:
    def __init__(self, number: int, thread: Thread, cells: Cells) -> None:
        self.number, self.thread, self.code, self.cells = number, thread, thread.code, cells
        code = thread.code
        self.footprints = dataflow.footprints([thread], cells)
        self._reads = dataflow.future(code, self.footprints, lambda op: isinstance(op, ops.Load | ops.Update))
        self._writes = dataflow.future(code, self.footprints, lambda op: isinstance(op, ACCESSES[1:]))
        self._live = [sorted(live) for live in flow.live_registers(code, frozenset(), frozenset(), False)]
        # Whether two steps along one path may differ in more than their first event.
        self._by_values = any(picks(op) or (isinstance(op, ops.Effect) and op.address) for op in code.ops)
        scopes = dict.fromkeys(op.scope for op in code.ops if isinstance(op, ops.Jump))
        holders = [("reservation", None), *(("branch", scope) for scope in (None, *scopes))]
        holders += [("register", name) for live in self._live for name in live]
        self.slots = {holder: 2 * n for n, holder in enumerate(dict.fromkeys(holders))}
        self._places: dict[object, Place] = {}
        self._actions: dict[object, Action] = {}
        self._known: dict[object, tuple[tuple[int, ...], Action]] = {}
        self.stopped = Place(len(code.ops), None, {}, NOWHERE)
        self.entry: list[int] = []
        self.start = self._run(0, dict(thread.registers), NOWHERE, self.entry) or self.stopped

    @property
    def reached(self) -> set[int]:
        """The operations that a search has stopped before so far."""
        return {place.pc for place in self._places.values()}

    def outcomes(self) -> Iterator[tuple[int, list[Kind]]]:
        """The events that each operation may have."""
        for pc, op in enumerate(self.code.ops):
            yield from ((pc, kinds_of(op, events)) for events in ops.outcomes(op) if events)

    def choices(self, place: Place) -> range:
        op = place.op
        if not isinstance(op, ops.Choose):
            return range(1)
        values = range(op.low, op.high + 1)
        if op.target not in self._live[place.pc + 1]:
            return values[:1]
        if values[_MAX_CHOICE:]:
            raise UnsupportedError(f"a choice among more than {_MAX_CHOICE:,} values is too wide to explore")
        return values

    def step(self, place: Place, given: Value) -> Step | None:
        """None if it shows that the compiled code has guessed wrong."""
        if given not in place.steps:
            place.steps[given] = self._step(place, given)
        return place.steps[given]

    def _step(self, place: Place, given: Value) -> Step | None:
        op, registers, reserved, value = place.op, dict(place.registers), place.reserved, None
        if isinstance(op, ops.Update):
            value = updated(op, registers, given)
        elif isinstance(op, ops.Store) or (isinstance(op, ops.StoreConditional) and given):
            value = evaluate(op.value, registers)
        if isinstance(op, ops.StoreConditional):
            reserved = NOWHERE
        elif isinstance(op, ops.Load) and op.reserves:
            reserved = place.cell
        path, pc = [], place.pc
        if isinstance(op, (*ACCESSES, ops.Choose)):
            execute(self.code, pc, registers, given)
            path, pc = [pc], pc + 1
        if not (target := self._run(pc, registers, reserved, path)):
            return None
        key = (done := tuple(path)), target.pc, place.cell, value is None
        if key not in self._known or self._by_values:
            self._known[key] = done, self._action(place, given, len(done))
        written = None if value is None else self.cells.number(place.cell, value)
        return Step(given, *self._known[key], written, target)

    def _run(self, pc: int, registers: dict[Register, Value], reserved: int, path: list[int]) -> Place | None:
        tick()
        code, laps = self.code, 0
        while pc < len(code.ops):
            op = code.ops[pc]
            failed = isinstance(op, ops.Assert) and op.fault and fails(op, registers)
            if failed or laps == _LAPS or isinstance(op, (*ACCESSES, ops.Choose)):
                return self._place(pc, registers, reserved)
            if (following := execute(code, pc, registers)) is None:
                return None if ops.site_of(op) == ops.WRONG_GUESS else self.stopped
            path.append(pc)
            laps += following < pc
            pc = following
        return self.stopped

    def _place(self, pc: int, registers: dict[Register, Value], reserved: int) -> Place:
        kept = {name: registers.get(name, 0) for name in self._live[pc]}
        key = (pc, reserved, *kept.values())
        if key not in self._places:
            op = self.code.ops[pc]
            place = self._places[key] = Place(pc, op, kept, reserved)
            place.reads, place.writes = self._reads[pc], self._writes[pc]
            if isinstance(op, ACCESSES):
                address = evaluate(op.address, kept)
                if (cell := self.cells.at(address)) is None:
                    place.fault = ops.Fault("memory", f"invalid address {self.cells.program.spell(address)}")
                else:
                    place.cell = cell
            elif isinstance(op, ops.Assert) and op.fault and fails(op, kept):
                place.fault = op.fault
        return self._places[key]

    def _action(self, place: Place, given: Value, length: int) -> Action:
        tracer, events = _Tracer(self, place), list[Deed]()
        for n in range(length):
            op = self.code.ops[tracer.pc]
            made = tracer.step(given if n == 0 else 0)
            for kind, event in zip(kinds_of(op, tuple(e.tags for e in made)), made, strict=True):
                slot = tracer.first_event + len(events)
                events.append(Deed(kind, self._cell(event), slot, tuple(event.incoming.items())))
        fields = place.op, tuple(events), tuple(tracer.transfers(self._live[tracer.pc]))
        return self._actions.setdefault(fields, Action(self.number, *fields))

    def _cell(self, event: ConcreteEvent) -> int:
        cell = None if event.address is None else self.cells.at(event.address)
        if cell is None and event.address is not None:
            raise UnsupportedError("an event has an invalid address")
        return NOWHERE if cell is None else cell


class _Tracer(Stepper):
    """Starts in the middle of a thread, with a slot in place of what each register depends on."""

    def __init__(self, runner: Runner, place: Place) -> None:
        super().__init__(runner.thread)
        self.pc, self.registers, self.slots = place.pc, dict(place.registers), runner.slots
        self._events = self.first_event = 2 * len(self.slots)
        for (holder, name), slot in self.slots.items():
            if holder == "branch":
                self._control[name] = Taint(1 << slot, 2 << slot)
            elif name in self.registers:
                self._taints[name] = Taint(1 << slot, 2 << slot)
        self._reserved_by = 1 << self.slots["reservation", None]
        self._reserved_at = self.address(place.op) if isinstance(place.op, ops.StoreConditional) else True

    def transfers(self, live: Collection[Register]) -> Iterator[Transfer]:
        taints: dict[tuple[str, str | None], Taint] = {("branch", s): t for s, t in self._control.items()}
        taints |= {("register", name): self._taints[name] for name in live if name in self._taints}
        taints["reservation", None] = Taint(0 if self._reserved_at is None else self._reserved_by)
        for (holder, name), taint in taints.items():
            for picked, sources in enumerate(taint):
                target = self.slots[holder, name] + picked
                yield from (Transfer(source, target, holder, bool(picked)) for source in members(sources))
