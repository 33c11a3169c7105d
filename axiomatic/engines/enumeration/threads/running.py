"""Runs a thread from one action to the next."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

from axiomatic.cat.weakening import SECOND_HALF
from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.graph import Action, Cell, Kind, Outcome
from axiomatic.engines.enumeration.memory import FaultError, Memory, memory_fault
from axiomatic.program import ops
from axiomatic.program.expressions import Register, Value, evaluate
from axiomatic.program.flow import live_registers
from axiomatic.program.stepper import updated
from axiomatic.support.clock import tick
from axiomatic.support.errors import UnsupportedError

_LONG = 256  # Backward jumps between two actions, after which a thread may be going round in circles.


class Routine:
    """Code that is compiled for the model."""

    def __init__(self, code: ops.Code, observed: frozenset[Register] = frozenset()) -> None:
        self.code, self.ops, self.labels = code, code.ops, code.labels
        jumps = ((pc, op.label) for pc, op in enumerate(code.ops) if isinstance(op, ops.Jump))
        self.loops = {label for pc, label in jumps if code.labels[label] <= pc}
        self.live = live_registers(code, frozenset(), observed, assertions=True)


class Trips(NamedTuple):
    """How far a thread is in its loops, under a bound. An iteration counts if it has had an action."""

    counts: frozenset[tuple[Hashable, int]] = frozenset()
    idle: frozenset[Hashable] = frozenset()  # The loops whose iteration has had none yet.


class Running:
    """A thread's state. It changes until the next action, which keeps it; resuming takes a copy."""

    tracks = False  # Whether `track` is to see each operation.

    def __init__(
        self,
        memory: Memory,
        bound: int | None,
        thread: int,
        routine: Routine,
        registers: dict[Register, Value],
    ) -> None:
        self.memory, self.bound, self.thread = memory, bound, thread
        self.routine, self.pc, self.registers = routine, 0, registers
        self.calls: tuple[int, ...] = ()
        self.trips = Trips()
        self._known: dict[Hashable, Action] = {}

    def run(self, then: Callable[[Any, Any], None] | None = None, value: Any = None) -> Action:
        """Up to the next action. `then` is the rest of the one before, which gave it `value`."""
        try:
            if then:
                then(self, value)
            return self._run()
        except FaultError as error:
            action = self.stop(actions.FAILED)
            action.fault = error.args[0]
            return action

    def _run(self) -> Action:
        jumps, earlier, tracks = 0, None, self.tracks
        while self.pc < len(self.routine.ops):
            op = self.routine.ops[self.pc]
            if tracks:
                self.track(op)
            if type(op) is ops.Assign:
                self.registers[op.target] = evaluate(op.value, self.registers)
                self.pc += 1
            elif type(op) is not ops.Jump:
                if action := self.execute(op):
                    return action
            elif evaluate(op.condition, self.registers) == 0:
                self.pc += 1
            elif (target := self.routine.labels[op.label]) > self.pc:
                self.pc = target
            elif self.bound is not None and not self._within_bound(op.label):
                return self.stop(actions.CUT)
            else:
                self.pc, jumps = target + 1, jumps + 1
                if jumps >= _LONG:  # Brent's search for a cycle.
                    tick()
                    if (state := self.key()) == earlier:
                        return self.stop(actions.DIVERGES)
                    earlier = earlier if jumps & jumps - 1 else state
        action = self.stop(actions.END)
        action.value = self.registers
        return action

    def execute(self, op: ops.Op) -> Action | None:
        """Gives the operation's action, or else carries it out."""
        match op:
            case ops.Label() if self.bound is not None and op.name in self.routine.loops:
                self._count(op.name, 0)
            case ops.Load():
                return self.read(self._variable(op), op.tags, partial(Running.receive, op.target))
            case ops.Store():
                return self.write(
                    self._variable(op), op.tags, evaluate(op.value, self.registers), Running.skip
                )
            case ops.Update():
                return self.update(op, self._variable(op), lambda value: value, lambda value, _: value)
            case ops.Effect() if op.address is None:
                action, new = self.act(actions.FENCE, None, Running.skip)
                if new:
                    action.kind = self.kind(op.tags)
                return action
            case ops.Choose():
                action, _ = self.act(actions.CHOOSE, None, partial(Running.receive, op.target))
                action.value = range(op.low, op.high + 1)
                return action
            case ops.Assume() if evaluate(op.condition, self.registers) == 0:
                return self.stop(actions.WRONG_GUESS if op.site == ops.WRONG_GUESS else actions.BLOCKED)
            case ops.Assert() if evaluate(op.condition, self.registers) == 0:
                if op.fault or self.memory.program.image:
                    raise FaultError(op.fault)
                return self.act(actions.FAILED, None, Running.skip)[0]
            case ops.Effect() | ops.StoreConditional() | ops.Mark(kind=ops.FORK.kind):
                raise UnsupportedError("it has no locks, flushes, exclusive pairs or unsequenced operands")
        self.pc += 1
        return None

    @staticmethod
    def receive(target: Register, state: "Running", value: Value) -> None:
        state.registers[target] = value
        state.pc += 1

    def skip(self, _: object = None) -> None:
        self.pc += 1

    def read(self, cell: Cell, tags: ops.Tags, then: Callable[[Any, Any], None]) -> Action:
        action, new = self.act(actions.READ, cell, then)
        if new:
            outcome = Outcome(self.kind(tags | {"M", "R"}))
            action.kinds, action.outcome = (outcome.kind,), lambda _: outcome
            self.memory.rules.note(action, outcome.kind)
        return action

    def write(self, cell: Cell, tags: ops.Tags, value: Any, then: Callable[[Any, Any], None]) -> Action:
        action, new = self.act(actions.WRITE, cell, then)
        if new:
            action.kind, action.value = self.kind(tags | {"M", "W"}), value
            self.memory.rules.note(action, action.kind)
        return action

    def update(
        self,
        op: ops.Update,
        cell: Cell,
        decode: Callable[[Any], Value],
        encode: Callable[[Value, Any], Any],
        then: Callable[[Any, Any], None] | None = None,
    ) -> Action:
        """`decode` and `encode` convert between the cell's content and a register's value.

        `encode` is also given the old content.
        """
        action, new = self.act(
            actions.READ,
            cell,
            then or (lambda state, value: Running.receive(op.target, state, decode(value))),
        )
        if not new:
            return action
        rules = self.memory.rules
        (first, *second), *fails = ops.outcomes(op)
        success, half = self.halves(first, *second) if second else (self.kind(first), None)
        failure = self.kind(op.failure_tags | {"M", "R"})

        def outcome(value: Any) -> Outcome:
            try:
                written = updated(op, self.registers, decode(value))
            except FaultError:  # Resuming reports it.
                written = None
            return Outcome(failure) if written is None else Outcome(success, encode(written, value), half)

        action.kinds, action.outcome = (success, failure) if fails else (success,), outcome
        for kind in (success, failure, half or success):
            rules.note(action, kind)
        return action

    def kind(self, tags: ops.Tags) -> Kind:
        return self.memory.rules.kind(tags)

    def halves(self, first: ops.Tags, second: ops.Tags) -> tuple[Kind, Kind]:
        return self.kind(first), self.kind(second | {SECOND_HALF})

    def track(self, op: ops.Op) -> None:
        """Is told of an operation before it runs."""

    def stop(self, what: int) -> Action:
        return self.act(what, None, None)[0]

    def act(
        self, what: int, cell: Cell | None, then: Callable[[Any, Any], None] | None
    ) -> tuple[Action, bool]:
        """The action of this state, and whether it is new. `then` changes a copy of the state to go on."""
        key: Hashable = what, self.key()
        state = None
        if self.bound is not None:
            if cell and self.counts_as_work(cell):
                self.trips = Trips(self.trips.counts)
            state, key = key, (key, self.trips)
        if action := self._known.get(key):
            return action, False
        code, nowhere = self.routine.ops, self.memory.nothing.cell
        op = code[self.pc] if self.pc < len(code) else None
        action = self._known[key] = Action(what, self.thread, op, self.calls, cell or nowhere)
        if state:
            action.state = self._known.setdefault(state, action)
        self.registers = {r: self.registers[r] for r in self.routine.live[self.pc] if r in self.registers}
        if then:
            action.resume = lambda value: self.copy().run(then, value)
        return action, True

    def copy(self) -> "Running":
        state = copy(self)
        state.registers = self.registers.copy()
        return state

    def key(self) -> Hashable:
        return self.routine, self.pc, tuple(map(self.registers.get, self.routine.live[self.pc], repeat(0)))

    def counts_as_work(self, cell: Cell) -> bool:
        return True

    def _variable(self, op: ops.Load | ops.Store | ops.Update) -> Cell:
        address = evaluate(op.address, self.registers)
        if cell := self.memory.variable(address):
            return cell
        what = (
            "a null pointer"
            if address == 0
            else f"{self.memory.program.spell(address)}, which is no location"
        )
        raise memory_fault(f"access through {what}")

    def _within_bound(self, label: str) -> bool:
        loop = self.calls, label
        trips = dict(self.trips.counts).get(loop, 0) + (loop not in self.trips.idle)
        self._count(label, trips)
        return self.bound is None or trips <= self.bound

    def _count(self, label: str, trips: int) -> None:
        loop = self.calls, label
        counts = {count for count in self.trips.counts if count[0] != loop} | (
            {(loop, trips)} if trips else set()
        )
        self.trips = Trips(frozenset(counts), self.trips.idle | {loop})
