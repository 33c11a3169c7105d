"""Calls and returns, and the objects that a thread makes on its stack and on the heap."""

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.graph import Action
from axiomatic.engines.enumeration.memory import (
    FaultError,
    Object,
    memory_fault,
    ones,
)
from axiomatic.engines.enumeration.threads.running import Running
from axiomatic.engines.enumeration.threads.state import Frame
from axiomatic.engines.enumeration.threads.updates import Updating
from axiomatic.program import ops
from axiomatic.program.image import MAX_OBJECT, Allocation, Function, object_number
from axiomatic.support.clock import LimitError, tick

_DEEPEST = 2_000  # Calls.


class Calling(Updating):
    def _call(self, op: ops.Call) -> Action | None:
        tick()
        function, code = self.linked.function(self._number(op.callee))
        arguments = [self._number(argument) for argument in op.arguments]
        if self.bound is not None and self.calls.count(op.site) > self.bound and self.name:
            return self.stop(actions.CUT)
        if len(self.calls) > _DEEPEST:
            raise LimitError(f"calls are nested more than {_DEEPEST:,} deep")
        live = self.routine.live[self.pc + 1].difference(op.targets)
        key = (
            self.routine,
            self.pc,
            self.stack,
            self.caller,
            frozenset((r, self.registers.get(r)) for r in live),
        )
        if key not in self.linked.frames:
            self.linked.frames[key] = Frame(self, op.targets)
        self.caller, self.calls = self.linked.frames[key], (*self.calls, op.site)
        self._enter(function, code, arguments, op.site)
        return None

    def _enter(self, function: Function, code: ops.Code, arguments: list[int], site: int) -> None:
        self.routine, self.pc, self.stack = self.routines(code), 0, ()
        self.registers = dict(zip(function.parameters, arguments, strict=False))
        if function.rest:
            rest = arguments[len(function.parameters) :]
            area = self._on_stack(site, 8 * len(rest))
            self.private[area] = sum((value & ones(8)) << 64 * n for n, value in enumerate(rest)), -1
            self.registers[function.rest] = area.base

    def _return(self, op: ops.Return) -> Action | None:
        caller = self.caller
        # Returning from `main` ends the process, and with it all that could still use the stack.
        if (self.name or len(self.calls) > 1) and (action := self._unwind()):
            return action
        if caller is None:
            return self.stop(actions.END)
        values = zip(caller.targets, [*map(self._number, op.values), 0], strict=False)
        self._leave(caller)
        self.registers.update(values)
        return None

    def _leave(self, caller: Frame) -> None:
        self.routine, self.pc, self.registers = caller.routine, caller.pc, caller.registers.copy()
        self.stack, self.caller, self.calls = caller.stack, caller.caller, caller.calls

    def _unwind(self) -> Action | None:
        while self.stack:
            last = self.stack[-1]
            if self.private.pop(last, None) is None:
                assert last.life
                return self.write(last.life, self.linked.plain_write, 0, type(self)._popped)
            self._popped()
        return None

    def _popped(self, _: None = None) -> None:
        self.stack = self.stack[:-1]

    def _exit(self, op: ops.Request) -> Action | None:
        while not (action := self._unwind()) and self.caller:
            self.stack, self.caller = self.caller.stack, self.caller.caller
        return action or self.stop(actions.END)

    def _halt(self, op: ops.Request) -> Action:
        return self.stop(actions.HALT)

    def _stack(self, op: ops.Request, size: int) -> Action | None:
        if op.site not in self.memory.assumptions.escaping:
            return self._done(op.target, self._on_stack(op.site, size).base)
        return self._allocate(op, Allocation(0, "stack", size, initial=None))

    def _on_stack(self, site: int, size: int) -> Object:
        """A private object. It takes the name of the last one in its place, so that a loop can repeat."""
        allocation = Allocation(0, "stack", _checked(size), site=site, calls=self.calls, thread=self.name)
        made = self.memory.made(("private", len(self.stack)), allocation)
        self.private[made], self.stack = (0, 0), (*self.stack, made)
        return made

    def _heap(self, op: ops.Request, size: int, zeroed: int) -> Action:
        return self._allocate(op, Allocation(0, "heap", size, initial=0 if zeroed else None))

    def _allocate(self, op: ops.Request, allocation: Allocation) -> Action:
        _checked(allocation.size)
        made = self.memory.made(
            self.made, allocation._replace(site=op.site, calls=self.calls, thread=self.name)
        )

        hidden = allocation.storage == "heap" and self.linked.hides

        def allocated(state: Calling, _: None) -> None:
            state.made += 1
            state.stack += (made,) if allocation.storage == "stack" else ()
            if hidden:
                state.unpublished += (made,)
                state.private[made] = 0, 0 if allocation.initial is None else -1
            state._done(op.target, made.base)

        assert made.life
        return self._write(made.life, self.linked.plain_write, 1, allocated, hidden)

    def _free(self, op: ops.Request, address: int) -> Action:
        life = self._on_heap(address).life
        assert life
        return self.write(life, self.linked.plain_write, 0, Running.skip)

    _retire = _free

    def _protect(self, op: ops.Request, hazard: int, address: int) -> Action | None:
        others = frozenset(pair for pair in self.hazards if pair[0] != hazard)
        self.hazards = others | {(hazard, object_number(address))} if address else others
        return self._done()

    def _size(self, op: ops.Request, address: int) -> Action | None:
        return self._done(op.target, self._on_heap(address).allocation.size)

    def _on_heap(self, address: int) -> Object:
        found = self.memory.object_at(address)
        if not found or found.allocation.storage != "heap" or found.base != address:
            raise memory_fault("free of a pointer that no allocation has returned")
        return found

    def _thread_local(self, op: ops.Request, address: int) -> Action | None:
        template = self.memory.object_at(address)
        assert template
        own = template.allocation._replace(template=object_number(address), thread=self.name)
        return self._done(op.target, self.memory.made(None, own).base + address - template.base)


def _checked(size: int) -> int:
    if not 0 <= size < MAX_OBJECT:
        raise FaultError(ops.Fault(None, f"an object of {size % 2**64:,} bytes is too large"))
    return size
