"""What each straight-line operation does to a path: its events, values and dependencies."""

from collections.abc import Callable
from typing import Any

from axiomatic.graphs.events import Choice, Event, Failure, UnrolledThread
from axiomatic.graphs.paths import CLEAN, Origin, Path, Taint, either, joined
from axiomatic.graphs.terms import Symbol, Term
from axiomatic.graphs.values import MAX_VALUES
from axiomatic.program import ops
from axiomatic.program.dependencies import carriers
from axiomatic.program.expressions import Apply, Expr, Register, signed

# A reservation merges across branches as registers do: whether there is one, and its address.
RESERVATION = _RESERVED, _RESERVED_AT = "$reserved", "$reserved-at"


class Semantics:
    def __init__(self, run: UnrolledThread, thread: int) -> None:
        self.run, self.thread, self.terms = run, thread, run.terms
        self.steps: dict[type, Callable[[Any, Path], None]] = {
            ops.Assign: self._assign,
            ops.Choose: self._choose,
            ops.Load: self._load,
            ops.Store: self._store,
            ops.StoreConditional: self._store_conditional,
            ops.Update: self._update,
            ops.Effect: self._effect,
            ops.Assert: self._assert,
        }

    def value(self, expression: Expr, path: Path) -> Term:
        return self.terms.lift(expression, path.read)

    def test(self, expression: Expr, path: Path) -> Term:
        return self.terms.test(self.value(expression, path))

    def taint(self, expression: Expr, path: Path) -> Taint:
        taints = []
        for register, picks, when in carriers(expression):
            if taint := path.taints.get(register):
                taint = self._picked(taint) if picks else taint
                taints.append(taint if when == 1 else self._when(self.test(when, path), taint))
        if len(taints) > 1:
            return joined(self.terms, *taints)
        return taints[0] if taints else CLEAN

    def choice(self, path: Path, low: int, high: int) -> Symbol:
        symbol = Symbol("choice", low, high)
        self.run.choices.append(Choice(symbol, path.guard))
        return symbol

    def _picked(self, taint: Taint) -> Taint:
        return joined(self.terms, *({Origin(o.event, picked=True): when} for o, when in taint.items()))

    def _when(self, condition: Term, taint: Taint) -> Taint:
        return {origin: self.terms.apply("&&", condition, when) for origin, when in taint.items()}

    def _set(self, path: Path, register: Register, value: Term, taint: Taint) -> None:
        if path.control:  # In C, a variable set under an `if` carries its condition to a later `if`.
            scoped = {origin: when for origin, when in path.control.items() if origin.scope}
            taint = joined(self.terms, taint, self._picked(scoped)) if scoped else taint
        path.registers[register], path.taints[register] = value, taint

    def _depend(self, event: Event, name: str, taint: Taint) -> None:
        for origin, when in taint.items():
            if origin.event is not event and when != 0:
                sources = event.incoming.setdefault(f"pick-{name}" if origin.picked else name, {})
                sources[origin.event] = either(self.terms, sources.get(origin.event, 0), when)

    def _event(self, path: Path, op: ops.WithEvents, *tags: str) -> Event:
        event = Event(self.thread, len(self.run.events), op.site, dict.fromkeys((*tags, *sorted(op.tags)), 1))
        self.run.events.append(event)
        event.guard, event.path, event.before = path.guard, path.literals, path.before
        path.before |= 1 << event.index
        self._depend(event, "ctrl", path.control)
        if op.address is not None:
            event.address = self.value(op.address, path)
            event.bits = 0 if isinstance(op, ops.Effect) else op.bits
            self._depend(event, "addr", self.taint(op.address, path))
        return event

    def _read(self, path: Path, op: ops.Load | ops.Update) -> Event:
        event = self._event(path, op, "M", "R")
        event.read = Symbol("read", event)
        self._set(path, op.target, event.read, {Origin(event): 1})
        return event

    def _carry(self, event: Event, value: Expr, path: Path) -> None:
        event.value = self.value(value, path)
        self._depend(event, "data", self.taint(value, path))

    def _assign(self, op: ops.Assign, path: Path) -> None:
        self._set(path, op.target, self.value(op.value, path), self.taint(op.value, path))

    def _choose(self, op: ops.Choose, path: Path) -> None:
        span, apply = op.high - op.low, self.terms.apply
        value: Term = op.low
        if span >= MAX_VALUES:
            offset: Term = 0
            for shift in range(0, span.bit_length(), 4):
                digit = self.choice(path, 0, min(15, span >> shift))
                offset = apply("|", offset, apply("<<", digit, shift))
            self.run.required.append(apply("u<=", offset, signed(span)))
            value = apply("+", offset, op.low)
        elif span:
            value = self.choice(path, op.low, op.high)
        if op.target == ops.MAY_SUCCEED:
            self.run.spurious.append((apply("&&", path.guard, apply("!", value)), len(self.run.events)))
        self._set(path, op.target, value, CLEAN)

    def _load(self, op: ops.Load, path: Path) -> None:
        event = self._read(path, op)
        if op.reserves:
            assert event.address is not None
            path.registers[_RESERVED], path.registers[_RESERVED_AT] = 1, event.address
            path.taints[_RESERVED] = {Origin(event): 1}

    def _store(self, op: ops.Store, path: Path) -> None:
        self._carry(self._event(path, op, "M", "W"), op.value, path)

    def _store_conditional(self, op: ops.StoreConditional, path: Path) -> None:
        reserved = self.test(Apply("&&", (_RESERVED, Apply("==", (_RESERVED_AT, op.address)))), path)
        success: Term = 0
        taint = CLEAN
        if attempt := path.given(reserved):
            success = Symbol("choice", 0, 1)
            stored = attempt.given(success)
            assert stored
            event = self._event(stored, op, "M", "W")
            self._carry(event, op.value, stored)
            self._depend(event, "rmw", path.taints[_RESERVED])
            self.run.choices.append(Choice(success, attempt.guard, event))
            path.before = stored.before
            taint = {Origin(event): 1} if op.taints else CLEAN
        self._set(path, op.target, success, taint)
        path.registers[_RESERVED], path.taints[_RESERVED] = 0, CLEAN

    def _update(self, op: ops.Update, path: Path) -> None:
        address, address_taint = self.value(op.address, path), self.taint(op.address, path)
        write = read = self._read(path, op)
        success = self.test(op.condition, path)
        self._tag_by_outcome(read, op, success)
        stored = path.given(success)
        if stored is None:
            return
        if op.write_tags is None:
            read.tags |= {"W": success, "RMW": success}
        else:
            write = self._event(stored, ops.Effect(op.write_tags, op.site), "M", "W")
            write.address, write.bits = address, op.bits
            self._depend(write, "addr", address_taint)
            self._pair(read, write, op, path)
            path.before = stored.before
        write.value = self.value(op.value, path)
        for taint in (self.taint(op.value, path), self._picked(self.taint(op.condition, path))):
            # One event that fails is only a read, and no data dependency ends at a read.
            self._depend(write, "data", self._when(success, taint) if write is read else taint)

    def _tag_by_outcome(self, read: Event, op: ops.Update, success: Term) -> None:
        read.tags |= dict.fromkeys(sorted(op.tags - op.failure_tags), success)
        read.tags |= dict.fromkeys(sorted(op.failure_tags - op.tags), self.terms.apply("!", success))

    def _pair(self, read: Event, write: Event, op: ops.Update, path: Path) -> None:
        write.incoming |= {name: {read: 1} for name in ("half", "rmw")}
        if not op.exclusive:
            write.incoming["amo"] = {read: 1}
        if op.branches:
            self._depend(write, "ctrl", {Origin(read): 1})
        if op.controls:
            path.control = joined(self.terms, path.control, {Origin(write): 1})

    def _effect(self, op: ops.Effect, path: Path) -> None:
        event = self._event(path, op)
        if op.value is not None:
            self._carry(event, op.value, path)
        if op.target is not None:
            self._set(path, op.target, event.value or 0, {Origin(event): 1})

    def _assert(self, op: ops.Assert, path: Path) -> None:
        # The thread goes on, which leaves later guards as they are; any failure is reported all the same.
        if failing := path.given(self.terms.apply("!", self.test(op.condition, path))):
            self.run.failures.append(Failure(failing.guard, op.site, len(self.run.events), op.fault))
