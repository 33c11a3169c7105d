"""Runs a thread of a C program: calls, objects made of bytes, and the requests of its library."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, NoReturn

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.assumptions import Origin, RestartError
from axiomatic.engines.enumeration.family import Family, Threads
from axiomatic.engines.enumeration.findings import Content, Progress
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.memory import (
    WORD,
    FaultError,
    Memory,
    Object,
    bits_of,
    content,
    memory_fault,
    ones,
)
from axiomatic.engines.enumeration.threads import Routine, Running
from axiomatic.program import ops
from axiomatic.program.expressions import Expr, Register, Value, evaluate, signed
from axiomatic.program.image import MAX_OBJECT, Allocation, Function, object_number
from axiomatic.program.orders import RELEASING
from axiomatic.program.stepper import updated
from axiomatic.support.clock import LimitError, tick

_DEEPEST = 2_000  # Calls.
_PUBLISHING = (actions.WRITE, actions.FENCE, actions.SPAWN)
_UNINITIALISED = "read of uninitialised memory"
_MIXED = ops.Fault(None, "an atomic access whose bytes are also written in smaller parts is not supported")


class Linked:
    """What the threads of a C program share. `compiled` rewrites code for the model."""

    def __init__(
        self, memory: Memory, compiled: Callable[[ops.Code], ops.Code], seeks_hangs: bool, progress: Progress
    ) -> None:
        assert memory.program.image
        self.memory, self.image, self.compiled = memory, memory.program.image, compiled
        self.threads, self.seeks_hangs, self.progress = Threads(memory), seeks_hangs, progress
        plain = frozenset({"NA"})
        accesses = compiled(ops.Code([ops.Load("", 0, plain, 0), ops.Store(0, 0, plain, 0)])).ops
        self.plain_read, self.plain_write = map(ops.tags_of, accesses)
        # Whoever learns of an object has seen all that was written to it before, or has gone wrong.
        self.hides = memory.rules.orders_writes and memory.rules.has_co and not memory.rules.tracks
        self.frames: dict[Hashable, Frame] = {}
        self.starts: dict[Hashable, Action] = {}

    def function(self, address: int) -> tuple[Function, ops.Code]:
        found = self.memory.object_at(address)
        if not found or found.allocation.storage != "function" or address != found.base:
            raise memory_fault(f"call through {'an invalid' if address else 'a null'} function pointer")
        function = self.image.function(found.allocation.number)
        return function, function.code


class Frame:
    """A caller. Equal ones are one object."""

    def __init__(self, state: "Process", targets: tuple[Register, ...]) -> None:
        self.routine, self.pc, self.targets = state.routine, state.pc + 1, targets
        self.registers = {r: v for r, v in state.registers.items() if r in self.routine.live[self.pc]}
        self.stack, self.caller, self.calls = state.stack, state.caller, state.calls


class Transfer(NamedTuple):
    """How far an operation has got that takes an event for each of several cells."""

    gathered: int = 0  # Bytes.
    bits: int = 0
    known: int = 0
    scattered: int = 0
    around: Content | None = None  # The double word of which a part is being written.


_NO_TRANSFER = Transfer()


class Process(Running):
    def __init__(
        self, linked: Linked, routines: Callable[[ops.Code], Routine], bound: int | None, thread: int
    ):
        super().__init__(linked.memory, bound, thread, routines(linked.memory.program.threads[0].code), {})
        self.linked, self.routines = linked, routines
        self.name = linked.threads.names[thread]
        self.caller: Frame | None = None
        self.stack: tuple[Object, ...] = ()  # What this function has allocated.
        self.private: dict[Object, tuple[int, int]] = {}  # The bits of each, and which are initialised.
        # The heap objects made since its last write or fence. They are in `private`, but writes are events.
        self.unpublished: tuple[Object, ...] = ()
        self.made = 0  # Shared objects.
        self.transfer = _NO_TRANSFER
        self.family = Family()
        self.rehearses = False  # It only finds out what follows a join. See `_joining`.
        # The mutex and the state at its last wait for a condition, until it writes anything else.
        self.waited: tuple[int, Hashable] | None = None
        self.hazards: frozenset[tuple[int, int]] = frozenset()  # Each with the number of its object.

    def copy(self) -> Running:
        state: Any = super().copy()
        state.private = self.private.copy()
        return state  # type: ignore[no-any-return]

    def key(self) -> Hashable:
        own = self.caller, self.stack, tuple(self.private.items()), self.made, self.transfer, self.family
        return super().key(), own, self.waited, self.hazards

    def counts_as_work(self, cell: Cell) -> bool:
        return bool(self.name or self.family.children) and not cell.is_control

    def act(
        self, what: int, cell: Cell | None, then: Callable[[Any, Any], None] | None
    ) -> tuple[Action, bool]:
        if self.family.recent and not self._only_spawns(what, cell):
            self.family = self.family._replace(recent=())
        updates = what == actions.READ and isinstance(self.routine.ops[self.pc], ops.Update)
        if self.waited and cell and cell.address != self.waited[0] and (updates or what == actions.WRITE):
            self.waited = None
        if not (self.unpublished and then and (updates or what in _PUBLISHING)):
            return self._marked(super().act(what, cell, then))

        def publishing(state: Process, value: Any) -> None:
            if not updates or acted[0].outcome(value).written is not None:
                state.private = {o: bits for o, bits in state.private.items() if o not in state.unpublished}
                state.unpublished = ()
            then(state, value)

        acted: tuple[Action, bool] = super().act(what, cell, publishing)
        return self._marked(acted)

    def _only_spawns(self, what: int, cell: Cell | None) -> bool:
        """Whether the threads that are spawned before and after this action can be twins."""
        if what != actions.FENCE:
            return what == actions.SPAWN or bool(cell and cell.is_control)
        # A fence that one of the library's accesses was compiled to counts as that access does.
        site = ops.site_of(self.routine.ops[self.pc])
        sites = (op.site for op in self.routine.ops if isinstance(op, ops.Load | ops.Store))
        return site is not None and site in sites and self.linked.image.is_library(site)

    def _marked(self, acted: tuple[Action, bool]) -> tuple[Action, bool]:
        action = acted[0]
        if self.hazards and action.cell.life and action.cell.allocation:
            action.protected = any(action.cell.allocation.number == number for _, number in self.hazards)
        return acted

    def execute(self, op: ops.Op) -> Action | None:
        match op:
            case ops.Load():
                return self._load(op)
            case ops.Store():
                address, size = self._number(op.address), _bytes(op.bits)
                return self._scatter(address, size, self._number(op.value), -1, op.tags) or self._done()
            case ops.Call():
                return self._call(op)
            case ops.Return():
                return self._return(op)
            case ops.Request():
                service = getattr(self, "_" + op.service.replace("-", "_"))
                action: Action | None = service(op, *map(self._number, op.operands))
                return action
            case ops.Update():
                return self._update(op)
        return super().execute(op)

    def _number(self, expression: Expr) -> int:
        return evaluate(expression, self.registers)  # type: ignore[return-value]  # There are no Addresses.

    def _done(self, target: Register | None = None, value: int = 0) -> Action | None:
        if target:
            self.registers[target] = value
        self.pc, self.transfer = self.pc + 1, _NO_TRANSFER
        return None

    # Accesses.

    def _load(self, op: ops.Load) -> Action | None:
        size = _bytes(op.bits)
        if action := self._gather(self._number(op.address), size, op.tags):
            return action
        if self.transfer.known != ones(size) and not op.lenient:
            raise memory_fault(_UNINITIALISED)
        return self._done(op.target, signed(self.transfer.bits, 8 * size))

    def _update(self, op: ops.Update) -> Action | None:
        address, size = evaluate(op.address, self.registers), _bytes(op.bits)
        if not isinstance(address, int):  # The hidden cell of a fence.
            return super().execute(op)
        inside = self.memory.accessed(address, size)
        if inside in self.private and inside.allocation.site in self.memory.assumptions.mixed:
            return self._update_privately(op, address, size)
        self._share(inside, writes=True)  # Even a private update is a fence under some models.
        if size > WORD:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address, size, writes=True)
        if cell.size != size:
            self._refuse_mixed(inside)

        def decode(value: Content) -> Value:
            if not isinstance(value, int):
                raise memory_fault(_UNINITIALISED)
            return signed(value, 8 * size)

        return self.update(op, cell, decode, ones(size).__and__)  # type: ignore[arg-type]

    def _cell(self, inside: Object, address: int, size: int, writes: bool) -> Cell:
        cell = self.memory.cell_at(inside, address, size, writes)
        torn = cell.address + cell.size < address + size  # type: ignore[operator]
        if torn and not isinstance(self.routine.ops[self.pc], ops.Request):
            self.memory.mend(inside, cell, address, size)
        return cell

    def _update_privately(self, op: ops.Update, address: int, size: int) -> Action:
        """The bytes change at once. An update of another cell then orders what this one would."""
        self._gather(address, size, op.tags)
        if self.transfer.known != ones(size):
            raise memory_fault(_UNINITIALISED)
        old = signed(self.transfer.bits, 8 * size)
        if (written := updated(op, self.registers, old)) is not None:
            self._scatter(address, size, self._number(written), -1, op.tags)
        idle = op._replace(value=0, condition=int(written is not None))
        cell = self.memory.stand_in(self.thread, address)
        return self.update(idle, cell, int, int, lambda state, _: state._done(op.target, old))  # type: ignore[arg-type]

    def _refuse_mixed(self, inside: Object) -> NoReturn:
        """Unless the object is on the stack, and perhaps shared only because of an update."""
        assumptions, site = self.memory.assumptions, inside.allocation.site
        if inside.allocation.storage != "stack" or site in assumptions.mixed:
            raise FaultError(_MIXED)
        assumptions.mixed.add(site)
        assumptions.escaping.discard(site)
        raise RestartError

    def _gather(self, address: int, size: int, tags: ops.Tags) -> Action | None:
        """The next read towards these bytes, until they are all in `transfer`."""
        done = self.transfer.gathered
        if done == size:
            return None
        inside = self.memory.accessed(address, size)
        is_private = inside in self.private and (
            tags == self.linked.plain_read or inside not in self.unpublished
        )
        if is_private or inside.allocation.storage == "constant":
            bits, known = self.private.get(inside) or (inside.allocation.initial or 0, -1)
            shift, mask = 8 * (address - inside.base), ones(size)
            # An uninitialised read of the heap is an event, so that a witness can name the place.
            if known >> shift & mask == mask or inside not in self.unpublished:
                self.transfer = Transfer(size, bits >> shift & mask, known >> shift & mask)
                return None
        self._share(inside, writes=False)
        if size > WORD and tags != self.linked.plain_read:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address + done, size - done, writes=False)
        skipped = address + done - cell.address  # type: ignore[operator]
        taken = min(cell.size - skipped, size - done)
        if taken < size and tags != self.linked.plain_read:
            self._refuse_mixed(inside)
        return self.read(cell, tags, partial(Process._gathered, skipped=skipped, taken=taken))

    def _gathered(self, value: Content, skipped: int, taken: int) -> None:
        done, bits, known, *_ = self.transfer
        more, more_known = ((part >> 8 * skipped & ones(taken)) << 8 * done for part in bits_of(value))
        self.transfer = Transfer(done + taken, bits | more, known | more_known)

    def _scatter(self, address: int, size: int, bits: int, known: int, tags: ops.Tags) -> Action | None:
        """The next write of these bytes, until there is none."""
        done = self.transfer.scattered
        if done == size:
            return None
        inside = self.memory.accessed(address, size)
        hidden = inside in self.unpublished and tags.isdisjoint(RELEASING)
        if inside in self.private:
            (old, old_known), shift = self.private[inside], 8 * (address - inside.base)
            mask = ones(size) << shift
            self.private[inside] = (
                old & ~mask | bits << shift & mask,
                old_known & ~mask | known << shift & mask,
            )
            if inside not in self.unpublished:
                return None
        self._share(inside, writes=True)
        if size > WORD and tags != self.linked.plain_write:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address + done, size - done, writes=True)
        if cell.size > size - done or cell.address != address + done:
            alone = inside in self.unpublished or not (self.name or self.family.children)
            if not alone or tags != self.linked.plain_write:
                self._refuse_mixed(inside)
            return self._patch(cell, address + done, size - done, bits >> 8 * done, known >> 8 * done, hidden)
        if cell.size < size and tags != self.linked.plain_write:
            self._refuse_mixed(inside)
        value = content(bits >> 8 * done, known >> 8 * done, cell.size)
        return self._write(cell, tags, value, partial(Process._scattered, size=cell.size), hidden)

    def _patch(self, cell: Cell, address: int, size: int, bits: int, known: int, hidden: bool) -> Action:
        """Writes a part of a double word by rewriting it all. No other thread may know of it yet."""
        if self.transfer.around is None:
            return self.read(cell, self.linked.plain_read, Process._surrounded)
        skipped = address - cell.address  # type: ignore[operator]
        size = min(size, cell.size - skipped)
        mask = ones(size) << 8 * skipped
        pairs = zip(bits_of(self.transfer.around), (bits, known), strict=True)
        bits, known = (old & ~mask | new << 8 * skipped & mask for old, new in pairs)
        then = partial(Process._scattered, size=size)
        return self._write(cell, self.linked.plain_write, content(bits, known, cell.size), then, hidden)

    def _surrounded(self, value: Content) -> None:
        self.transfer = self.transfer._replace(around=value)

    def _write(
        self, cell: Cell, tags: ops.Tags, value: Content, then: Callable[[Any, Any], None], hidden: bool
    ) -> Action:
        if not hidden:
            return self.write(cell, tags, value, then)
        self.waited, self.family = None, self.family._replace(recent=())
        action, new = self._marked(super().act(actions.WRITE, cell, then))
        if new:
            action.kind, action.value, action.hidden = self.memory.rules.kind(tags | {"M", "W"}), value, True
            self.memory.rules.note(action, action.kind)
        return action

    def _scattered(self, _: None, size: int) -> None:
        self.transfer = self.transfer._replace(scattered=self.transfer.scattered + size, around=None)

    def _share(self, accessed: Object, writes: bool) -> None:
        """Makes sure that accesses to the object are events."""
        allocation, escaping = accessed.allocation, self.memory.assumptions.escaping
        if allocation.storage == "stack" and allocation.site not in escaping:
            escaping.add(allocation.site)
            raise RestartError
        if writes and allocation.storage == "constant":
            raise memory_fault("write to a constant")

    def _copy(self, op: ops.Request, to: int, origin: int, size: int) -> Action | None:
        if action := self._gather(origin, size, self.linked.plain_read):
            return action
        _, bits, known, *_ = self.transfer
        return self._scatter(to, size, bits, known, self.linked.plain_write) or self._done()

    def _fill(self, op: ops.Request, to: int, byte: int, size: int) -> Action | None:
        if size:
            self.memory.accessed(to, size)
        bits = ones(size) // 255 * (byte & 255)
        return self._scatter(to, size, bits, -1, self.linked.plain_write) or self._done()

    # Calls.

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

    # Objects.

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

        def allocated(state: Process, _: None) -> None:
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

    # Threads.

    def _self(self, op: ops.Request) -> Action | None:
        return self._done(op.target, self.linked.threads.control_block(self.name))

    def _child(self, op: ops.Request) -> Action | None:
        return self._done(op.target, self.linked.threads.control_block((*self.name, self.family.children)))

    def _spawn(self, op: ops.Request, address: int, *arguments: int) -> Action:
        function, code = self.linked.function(address)
        thread = self.linked.threads.number((*self.name, self.family.children))
        family, twin = self.linked.threads.after_spawning(self.family, thread, (address, *arguments))

        def spawned(state: Process, _: None) -> None:
            state.family = family
            state.skip()

        action, new = self.act(actions.SPAWN, None, spawned)
        if new:
            starts, key = self.linked.starts, (thread, address, arguments)
            if key not in starts:
                child = type(self)(self.linked, self.routines, self.bound, thread)
                child._enter(function, code, list(arguments), op.site)
                starts[key] = child.run()
            action.child, action.twin = starts[key], twin
        return action

    def _joining(self, op: ops.Request, block: int) -> Action | None:
        """Joining only some twins tells them apart, even if the first, as they are ordered, never ends.

        So a copy of the thread goes on at once. It must have joined the rest before its next action.
        """
        threads = self.linked.threads
        if not self.rehearses and threads.after_joining(self.family, self.name, block).has_joined_a_part:
            ahead: Any = self.copy()
            ahead.rehearses = True
            if ahead.run() is not self.memory.nothing.action:
                threads.tell_apart()
        return self._done(op.target, int(self.rehearses))

    def _joined(self, op: ops.Request, block: int) -> Action | None:
        if self.linked.threads.has_joined(self.family, block):
            raise FaultError(ops.Fault("misuse", "this thread has been joined already"))
        self.family = self.linked.threads.after_joining(self.family, self.name, block)
        if self.rehearses and not self.family.has_joined_a_part:
            return self.memory.nothing.action
        return self._done()

    def _waiting(self, op: ops.Request, mutex: int) -> Action | None:
        if not self.memory.assumptions.unwatched.setdefault(self._mutex(mutex), True):
            return self._done()
        earlier, self.waited = self.waited, None
        self.waited = mutex, self.key()
        return self.stop(actions.BLOCKED) if self.waited == earlier else self._done()

    def _passes(self, op: ops.Request, place: int) -> Action | None:
        self.memory.passed[place], self.memory.has_places = None, True
        return self._done()

    def _trying(self, op: ops.Request, mutex: int) -> Action | None:
        unwatched, name = self.memory.assumptions.unwatched, self._mutex(mutex)
        relied_on, unwatched[name] = unwatched.get(name), False
        if relied_on:
            raise RestartError
        return self._done()

    def _mutex(self, address: int) -> tuple[Origin, int]:
        """A name that outlasts a restart."""
        inside = self.memory.accessed(address, WORD)
        return inside.origin, address - inside.base

    def _sample(self, op: ops.Request) -> Action | None:
        self.linked.progress.sampled = True
        return self._done()

    def _seeded(self, op: ops.Request) -> Action | None:
        self.linked.progress.seeded = True
        return self._done()

    def _hangs_matter(self, op: ops.Request) -> Action | None:
        return self._done(op.target, int(self.linked.seeks_hangs))

    def _futile(self, op: ops.Request) -> Action:
        return self.act(actions.FUTILE, None, Running.skip)[0]

    def _identify(self, op: ops.Request) -> Action | None:
        self.linked.threads.tell_apart()
        return self._done()


def _bytes(bits: int) -> int:
    return (bits + 7) // 8


def _checked(size: int) -> int:
    if not 0 <= size < MAX_OBJECT:
        raise FaultError(ops.Fault(None, f"an object of {size % 2**64:,} bytes is too large"))
    return size
