"""Runs a thread on concrete values, one operation at a time. The caller says what each read returns.

`execute` knows only of registers. A `Stepper` also gives the events, with their dependencies.
"""

from typing import NamedTuple

from axiomatic.program import ops
from axiomatic.program.dependencies import carriers
from axiomatic.program.expressions import Expr, Register, Value, evaluate
from axiomatic.program.program import Thread


def execute(code: ops.Code, pc: int, registers: dict[Register, Value], given: Value = 0) -> int | None:
    """Changes the registers, and gives the next index; None if an assumption fails.

    `given` is what the operation reads or chooses, or whether a store-conditional succeeds.
    """
    op = code.ops[pc]
    if isinstance(op, ops.Jump):
        return code.labels[op.label] if evaluate(op.condition, registers) != 0 else pc + 1
    if isinstance(op, ops.Assume):
        return pc + 1 if evaluate(op.condition, registers) != 0 else None
    if isinstance(op, (ops.Assign, ops.Effect)):
        given = evaluate(op.value or 0, registers)
    if target := ops.target_of(op):
        registers[target] = given
    return pc + 1


def fails(op: ops.Assert, registers: dict[Register, Value]) -> bool:
    """Whether the thread then goes on is for the caller to say."""
    return evaluate(op.condition, registers) == 0


def updated(op: ops.Update, registers: dict[Register, Value], read: Value) -> Value | None:
    """What an update writes after it has read this; None if it fails."""
    registers = {**registers, op.target: read}
    return evaluate(op.value, registers) if evaluate(op.condition, registers) != 0 else None


class Taint(NamedTuple):
    """The events that something depends on. A set of a thread's events is a mask of their indices."""

    true: int = 0
    picked: int = 0  # These only selected the value.

    def __or__(self, other: "Taint") -> "Taint":
        return Taint(self.true | other.true, self.picked | other.picked)

    def as_picked(self) -> "Taint":
        return Taint(0, self.true | self.picked)


_CLEAN = Taint()


class ConcreteEvent(NamedTuple):
    op: ops.WithEvents
    tags: ops.Tags
    address: Value | None
    value: Value | None  # What it writes, or carries.
    before: int  # The events that precede it in po.
    incoming: dict[str, int]  # By relation, such as addr, pick-ctrl or rmw: the events that lead to it.


class Stepper:
    """The state of one thread. It holds no events, so a search can keep a `fork` for each value read."""

    def __init__(self, thread: Thread) -> None:
        self.code = thread.code
        self.pc = 0
        self.blocked = False  # The assumption at `pc` has failed.
        self.registers = dict(thread.registers)
        self._events = 0
        self._before = 0
        self._operands: tuple[int, ...] = ()  # Saved values of `_before`, around unsequenced operands.
        self._taints: dict[Register, Taint] = {}
        self._control: dict[str | None, Taint] = {}  # By the label at which it ends.
        self._reserved_at: Value | None = None
        self._reserved_by = 0

    @property
    def op(self) -> ops.Op | None:
        """The next operation, unless the thread has ended or is blocked."""
        return None if self.blocked or self.pc == len(self.code.ops) else self.code.ops[self.pc]

    def address(self, op: ops.WithEvents) -> Value | None:
        return None if op.address is None else evaluate(op.address, self.registers)

    def may_store(self, op: ops.StoreConditional) -> bool:
        return self.address(op) == self._reserved_at

    def step(self, given: Value = 0) -> list[ConcreteEvent]:
        """Runs the next operation, as `execute` does. Gives its events."""
        op, first = self.code.ops[self.pc], 1 << self._events
        events = []
        match op:
            case ops.Assign():
                self._set(op.target, self._taint(op.value))
            case ops.Choose():
                self._set(op.target, _CLEAN)
            case ops.Load():
                [[tags]] = ops.outcomes(op)
                events = [self._event(op, tags)]
                self._set(op.target, Taint(first))
                if op.reserves:
                    self._reserved_at, self._reserved_by = self.address(op), first
            case ops.Store() | ops.Effect():
                [[tags]] = ops.outcomes(op)
                events = [self._event(op, tags, op.value)]
                if target := ops.target_of(op):
                    self._set(target, Taint(first))
            case ops.StoreConditional():
                if given:
                    assert self.may_store(op)
                    _, [tags] = ops.outcomes(op)
                    events = [self._event(op, tags, op.value)]
                    events[0].incoming["rmw"] = self._reserved_by
                self._set(op.target, Taint(first) if given and op.taints else _CLEAN)
                self._reserved_at = None
            case ops.Update():
                events = self._update(op, given)
            case ops.Jump():
                self._branch(op)
            case ops.Label():
                self._end_scopes()
            case ops.Mark():
                self._before, self._operands = ops.past_mark(op, self._before, self._operands)
        following = execute(self.code, self.pc, self.registers, given)
        if following is None:
            self.blocked = True
        else:
            self.pc = following
        return events

    def _event(self, op: ops.WithEvents, tags: ops.Tags, value: Expr | None = None) -> ConcreteEvent:
        written = None if value is None else evaluate(value, self.registers)
        event = ConcreteEvent(op, tags, self.address(op), written, self._before, {})
        self._before |= 1 << self._events
        self._events += 1
        _depend(event, "addr", self._taint(op.address))
        _depend(event, "data", self._taint(value))
        for taint in self._control.values():
            _depend(event, "ctrl", taint)
        return event

    def _update(self, op: ops.Update, read: Value) -> list[ConcreteEvent]:
        first, written = 1 << self._events, updated(op, self.registers, read)
        outcomes = ops.outcomes(op)
        events = [self._event(op, tags) for tags in outcomes[-1 if written is None else 0]]
        self._set(op.target, Taint(first))
        if written is None:
            return events
        self.registers[op.target] = read
        write = events[-1] = events[-1]._replace(value=written)
        data = self._taint(op.value) | self._taint(op.condition).as_picked()
        if op.write_tags is None:  # One event does not depend on itself.
            data = Taint(data.true & ~first, data.picked & ~first)
        else:
            write.incoming.update(half=first, rmw=first)
            if not op.exclusive:
                write.incoming["amo"] = first
            if op.branches:
                _depend(write, "ctrl", Taint(first))
            if op.controls:
                self._control[None] = self._control.get(None, _CLEAN) | Taint(first << 1)
        _depend(write, "data", data)
        return events

    def _branch(self, op: ops.Jump) -> None:
        taint = self._taint(op.condition)
        if op.scope:  # C has no picks, except those that `_set` makes for this purpose.
            taint = Taint(taint.true | taint.picked)
        self._control[op.scope] = self._control.get(op.scope, _CLEAN) | taint

    def _end_scopes(self) -> None:
        for scope in list(self._control):
            if scope and self.code.labels[scope] <= self.pc:
                del self._control[scope]

    def _taint(self, expression: Expr | None) -> Taint:
        taint = _CLEAN
        for register, picks, when in carriers(expression):
            if register in self._taints and evaluate(when, self.registers) != 0:
                taint |= self._taints[register].as_picked() if picks else self._taints[register]
        return taint

    def _set(self, register: Register, taint: Taint) -> None:
        for scope, control in self._control.items():
            if scope:  # In C, a variable set under an `if` carries its condition to a later `if`.
                taint |= control.as_picked()
        self._taints[register] = taint


def _depend(event: ConcreteEvent, name: str, taint: Taint) -> None:
    for relation, sources in ((name, taint.true), (f"pick-{name}", taint.picked)):
        if sources:
            event.incoming[relation] = event.incoming.get(relation, 0) | sources
