"""Runs a thread for a model that sees dependencies. The kind of each event then says what it depends on.

The search ignores a taint that is no longer sure. A witness must be allowed with every edge that it may have,
and one that only an unsure edge forbids leaves no proof.

When a spin or a detour is dropped, a later read of a cell is replaced by an earlier one. That adds no order:
the two have their addresses from the same cells, and by coherence the later one follows whatever the earlier
one read. An update that writes what it reads can be dropped only if its thread cannot read that write early,
so the views must order its read before the next. Stores are never dropped or hidden.
"""

from collections.abc import Callable, Hashable
from typing import Any

from axiomatic.cat.weakening import FIRST_HALF, SECOND_HALF
from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.graph import Action, Cell, Dependency, Kind
from axiomatic.engines.enumeration.threads.running import Running
from axiomatic.engines.enumeration.threads.runtime import Process
from axiomatic.engines.enumeration.threads.state import NO_TRANSFER
from axiomatic.engines.enumeration.threads.taints import (
    CLEAN,
    Scope,
    Taint,
    Taints,
    dependencies,
    picked,
    tests_in,
    unsure,
)
from axiomatic.program import ops
from axiomatic.program.dependencies import carriers
from axiomatic.program.expressions import Expr, Register, evaluate

_EVENTS = (actions.READ, actions.WRITE, actions.FENCE)


class Tracking(Running):
    """It follows `program.stepper`, except that a taint may cease to be sure."""

    tracks = True

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.taints = Taints()

    def copy(self) -> Running:
        state: Any = super().copy()
        state.taints = self.taints.copy()
        return state  # type: ignore[no-any-return]

    def key(self) -> Hashable:
        taints = self.taints
        return self._data(), taints.branched, taints.scopes, taints.asserted, taints.decided

    def _data(self) -> Hashable:
        return super().key(), self.taints.data(self.routine.live[self.pc])

    def _taint(self, expression: Expr | None) -> Taint:
        return self.taints.of(expression, self.registers)

    def track(self, op: ops.Op) -> None:
        taints = self.taints
        if taints.scopes:
            here = len(self.calls), self.pc
            taints.scopes = frozenset(
                s for s in taints.scopes if s.depth < here[0] or here < (s.depth, s.end)
            )
        if type(op) is ops.Assign:
            taints.assign(op.target, self._taint(op.value))
        elif type(op) is ops.Jump:
            self._branch(op)
        elif type(op) is ops.Assert:
            taints.asserted = taints.asserted.union(origin.cell for origin in self._taint(op.condition))
        elif type(op) is ops.Choose:
            taints.assign(op.target, CLEAN)

    def _branch(self, op: ops.Jump) -> None:
        taints, depth, target = self.taints, len(self.calls), self.routine.labels[op.label]
        if taint := self._taint(op.condition):
            self._control(op, taint)
        if taints.scopes and target <= self.pc and evaluate(op.condition, self.registers) != 0:
            # So the next iteration starts in the same state as the first, and may be a spin.
            taints.scopes = frozenset(
                scope._replace(taint=unsure(scope.taint))
                if (scope.depth, scope.start) >= (depth, target)
                else scope
                for scope in taints.scopes
            )

    def _control(self, op: ops.Jump, taint: Taint) -> None:
        self._depend_until(self.routine.labels[op.scope] if op.scope else None, taint)

    def _depend_until(self, end: int | None, taint: Taint) -> None:
        if end is None:
            self.taints.branched |= taint
        else:
            self.taints.scopes |= {Scope(len(self.calls), self.pc, end, picked(taint, False))}
            self.taints.decide(taint)

    def _operands(self, op: ops.Op, writes: bool) -> tuple[Taint, Taint]:
        """The taints of the address and the value of the operation's next event."""
        if not isinstance(op, ops.Update):
            return self._taint(ops.address_of(op)), self._taint(ops.value_of(op))
        address = self._taint(op.address)
        if not writes:
            return address, CLEAN
        # That its write depends on its own read is left to `provenance`.
        others = self.taints.copy()
        others.registers.pop(op.target, None)
        values = {**self.registers, op.target: 0}
        data = others.of(op.value, values) | picked(others.of(op.condition, values))
        # Which operand a minimum or a maximum passes on is not known before it has read.
        chosen = (others.registers.get(r, CLEAN) for r, _, when in carriers(op.value) if when != 1)
        optional = CLEAN.union(*chosen)
        return address, data - optional | unsure(optional)

    def _controls(self) -> list[Dependency]:
        scoped = CLEAN.union(*(scope.taint for scope in self.taints.scopes))
        return [*dependencies("ctrl", self.taints.branched, onward=True), *dependencies("ctrl", scoped)]

    def kind(self, tags: ops.Tags) -> Kind:
        address, value = self._operands(self.routine.ops[self.pc], "W" in tags)
        return self.memory.rules.kind(tags, frozenset(self._dependencies(address, value)))

    def _dependencies(self, address: Taint, value: Taint) -> list[Dependency]:
        return [*dependencies("addr", address), *dependencies("data", value), *self._controls()]

    def halves(self, first: ops.Tags, second: ops.Tags) -> tuple[Kind, Kind]:
        return self.kind(first | {FIRST_HALF}), self.kind(second | {SECOND_HALF})

    def act(
        self, what: int, cell: Cell | None, then: Callable[[Any, Any], None] | None
    ) -> tuple[Action, bool]:
        def onward(state: Tracking, value: Any) -> None:
            assert then
            op = state.routine.ops[state.pc]
            state.taints.branched, state.taints.decided = CLEAN, frozenset()
            if what == actions.WRITE:
                state.taints.asserted = frozenset()
            if cell and what == actions.READ:
                state.taints.read(cell, state._operands(op, False)[0])
                state._received(op)
            then(state, value)

        action, new = super().act(what, cell, onward if then and what in _EVENTS else then)
        if new:
            action.state = self._known.setdefault((None, what, self._data()), action)
            action.carried = self.taints.carried(self.routine.live[self.pc])
            action.controls, action.decided = frozenset(self._controls()), self.taints.decided
        return action, new

    def _received(self, op: ops.Op) -> None:
        self._deliver(ops.target_of(op))

    def _deliver(self, target: Register | None) -> None:
        if target:
            self.taints.assign(target, self.taints.gathered)
        self.taints.gathered = CLEAN


class TrackingProcess(Tracking, Process):
    """A private object carries dependencies as a register does. An assumption is a branch."""

    def track(self, op: ops.Op) -> None:
        super().track(op)
        if type(op) is ops.Assume and op.site != ops.WRONG_GUESS:
            self._last(self._taint(op.condition))

    def _control(self, op: ops.Jump, taint: Taint) -> None:
        end = None if self.linked.is_hardware else self.linked.scopes(self.routine.code).end(self.pc)
        if end is None:
            self._last(taint)
        else:
            self._depend_until(end, taint)

    def _last(self, taint: Taint) -> None:
        """All later events depend on a test, but not on the branches that it stands under."""
        around = (picked(scope.taint) for scope in self.taints.scopes)
        self.taints.branched |= picked(taint.difference(*around), False)

    def _branch(self, op: ops.Jump) -> None:
        super()._branch(op)
        target = self.routine.labels[op.label]
        if self.taints.scopes and target <= self.pc and evaluate(op.condition, self.registers) != 0:
            here = len(self.calls), self.linked.scopes(self.routine.code).latches[target]  # As by `continue`.
            self.taints.scopes = frozenset(s for s in self.taints.scopes if (s.depth, s.end) != here)

    def _dependencies(self, address: Taint, value: Taint) -> list[Dependency]:
        found = super()._dependencies(address, value)
        if self.linked.is_hardware:
            # Whether it becomes a branch or a conditional move, a selection orders writes.
            found += [
                *dependencies("ctrl", tests_in(address), onward=True),
                *dependencies("ctrl", tests_in(value)),
            ]
        op = self.routine.ops[self.pc]
        if self.transfer.updates and isinstance(op, ops.Update) and op.condition != 1:
            # No piece is written before all are compared.
            found += dependencies("ctrl", self.taints.gathered)
        return found

    def _index(self, address: Taint) -> None:
        """An access to private memory is no event, but hardware waits for its address before it writes."""
        if self.linked.is_hardware:
            self.taints.branched |= picked(address, False)

    def _converts(self, op: ops.Request, address: int) -> Action | None:
        is_private = not address or self.memory.object_at(address) in self.private
        return self._done(op.target, int(self.linked.is_hardware and is_private))

    def _operands(self, op: ops.Op, writes: bool) -> tuple[Taint, Taint]:
        if writes and self.transfer.updates and isinstance(op, ops.Update):
            address, value = super()._operands(op, writes)
            return address, value | self._earlier_pieces(op)
        if not isinstance(op, ops.Request):
            return (CLEAN, CLEAN) if isinstance(op, ops.Return) else super()._operands(op, writes)
        first, second, *_ = (*map(self._taint, op.operands), CLEAN, CLEAN)
        if op.service == "copy":
            return (first, self.taints.gathered) if writes else (second, CLEAN)
        return (CLEAN, CLEAN) if op.service in ("heap", "stack") else (first, second)

    def _earlier_pieces(self, op: ops.Update) -> Taint:
        """What the value of a piece takes from those read before it. That of an exchange takes nothing."""
        gathered, taint = self.taints.gathered, CLEAN
        for register, picks, when in carriers(op.value):
            if register == op.target:
                taint |= picked(gathered) if picks else gathered if when == 1 else unsure(gathered)
        return taint

    def _received(self, op: ops.Op) -> None:
        if isinstance(op, ops.Update) and self.transfer == NO_TRANSFER:  # Or else it takes several steps.
            self._deliver(op.target)

    def _done(self, target: Register | None = None, value: int = 0) -> Action | None:
        self._deliver(target)
        return super()._done(target, value)

    def _gather(self, address: int, size: int, tags: ops.Tags) -> Action | None:
        is_first = size and not self.transfer.gathered
        action = super()._gather(address, size, tags)
        if is_first and not action:
            stored = (taint for byte, taint in self.taints.bytes.items() if 0 <= byte - address < size)
            aim = self._operands(self.routine.ops[self.pc], False)[0]
            self._index(aim)
            self.taints.gathered = aim.union(*stored)
        return action

    def _scatter(self, address: int, size: int, bits: int, known: int, tags: ops.Tags) -> Action | None:
        is_first = size and not self.transfer.scattered
        action = super()._scatter(address, size, bits, known, tags)
        if is_first and not action:
            self._forget(address, size)
            aim, value = self._operands(self.routine.ops[self.pc], True)
            self._index(aim)
            self.taints.decide(aim)  # It chooses which bytes carry the value.
            if taint := value | self.taints.gathered:
                self.taints.bytes |= dict.fromkeys(range(address, address + size), taint)
        return action

    def _forget(self, address: int, size: int) -> None:
        self.taints.bytes = {
            b: taint for b, taint in self.taints.bytes.items() if not 0 <= b - address < size
        }

    def _popped(self, _: None = None) -> None:
        self._forget(self.stack[-1].base, self.stack[-1].allocation.size)
        super()._popped()

    def _call(self, op: ops.Call) -> Action | None:
        taints, arguments = self.taints, list(map(self._taint, op.arguments))
        if callee := picked(self._taint(op.callee), False):
            self._depend_until(None if self.linked.is_hardware else self.pc + 1, callee)
        parameters = self.linked.function(self._number(op.callee))[0].parameters
        saved = taints.live(self.routine.live[self.pc + 1].difference(op.targets))
        if action := super()._call(op):
            return action
        taints.callers += (saved,)
        taints.registers = {r: taint for r, taint in zip(parameters, arguments, strict=False) if taint}
        if rest := CLEAN.union(*arguments[len(parameters) :]):
            for area in self.stack:
                taints.bytes |= dict.fromkeys(
                    range(area.base, area.base + area.allocation.size), unsure(rest)
                )
        return None

    def _return(self, op: ops.Return) -> Action | None:
        taints, caller, results = self.taints, self.caller, list(map(self._taint, op.values))
        if action := super()._return(op):
            return action
        assert caller
        taints.registers, taints.callers = dict(taints.callers[-1]), taints.callers[:-1]
        for target, taint in zip(caller.targets, results, strict=False):
            taints.assign(target, taint)
        taints.scopes = frozenset(scope for scope in taints.scopes if scope.depth <= len(self.calls))
        return None
