"""The state of a thread of a C program. accesses.py, calls.py and runtime.py add what it can do."""

from collections.abc import Callable, Hashable
from functools import cache, cached_property
from typing import Any, NamedTuple

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.findings import Aim, Content, Progress, Section
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.memory import (
    Memory,
    Object,
    memory_fault,
)
from axiomatic.engines.enumeration.threads.barriers import Barriers
from axiomatic.engines.enumeration.threads.family import Family, Threads
from axiomatic.engines.enumeration.threads.running import Routine, Running
from axiomatic.engines.enumeration.threads.scopes import Scopes
from axiomatic.program import ops
from axiomatic.program.expressions import Expr, Register, evaluate
from axiomatic.program.image import Function
from axiomatic.targets.families import architecture_of
from axiomatic.targets.pieces import split
from axiomatic.targets.profiles import profile_of

_PUBLISHING = (actions.WRITE, actions.FENCE, actions.SPAWN)


class Linked:
    """What the threads of a C program share. `compiled` rewrites code for the model."""

    def __init__(
        self, memory: Memory, compiled: Callable[[ops.Code], ops.Code], aim: Aim, progress: Progress
    ) -> None:
        assert memory.program.image
        self.memory, self.image, self.compiled = memory, memory.program.image, compiled
        self.threads, self.aim, self.progress = Threads(memory), aim, progress
        plain = frozenset({"NA"})
        accesses = compiled(ops.Code([ops.Load("", 0, plain, 0), ops.Store(0, 0, plain, 0)])).ops
        self.plain_read, self.plain_write = map(ops.tags_of, accesses)
        # Whoever learns of an object has seen all that was written to it before, or has gone wrong.
        self.hides = memory.rules.orders_writes and memory.rules.has_co and not memory.rules.tracks
        self.is_hardware = architecture_of(memory.rules.model).scheme.hardware
        self.barriers = Barriers(memory)
        self.is_sequential = profile_of(memory.rules.model).sequential
        self.seeks_hangs = aim in ("liveness", "livelocks")
        self.frames: dict[Hashable, Frame] = {}
        self.starts: dict[Hashable, Action] = {}
        self.scopes = cache(lambda code: Scopes(code, lambda address: self.function(address)[1]))

    @cached_property
    def refusal_to_split(self) -> str | None:
        """Why an atomic access may not take a step for each of its cells."""
        model = self.memory.rules.model
        if not (self.is_hardware and split(model)):
            return f"has no meaning under {model.name}; it has one under sc, tso, aarch64, power and riscv"
        if self.aim in ("counting", "listing", "specimen", "robustness"):
            return f"is supported under {model.name} only for safety and liveness"
        return None

    def function(self, address: int) -> tuple[Function, ops.Code]:
        found = self.memory.object_at(address)
        if not found or found.allocation.storage != "function" or address != found.base:
            raise memory_fault(f"call through {'an invalid' if address else 'a null'} function pointer")
        function = self.image.function(found.allocation.number)
        return function, function.code


class Frame:
    """A caller. Equal ones are one object."""

    def __init__(self, state: "State", targets: tuple[Register, ...]) -> None:
        self.routine, self.pc, self.targets = state.routine, state.pc + 1, targets
        self.registers = {r: v for r, v in state.registers.items() if r in self.routine.live[self.pc]}
        self.stack, self.caller, self.calls = state.stack, state.caller, state.calls


class Transfer(NamedTuple):
    """How far an operation has got that takes an event for each of several cells."""

    gathered: int = 0  # Bytes.
    bits: int = 0
    known: int = 0
    scattered: int = 0
    around: Content | None = None  # The cell of which a part is being written.
    updates: bool = False  # Its steps are updates.
    mistaken: bool = False  # One of them has not found what the operation read before.


NO_TRANSFER = Transfer()


class State(Running):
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
        self.transfer = NO_TRANSFER
        self.written: frozenset[range] = frozenset()  # The addresses of its writes to objects that are split.
        self.family = Family()
        self.rehearses = False  # It only finds out what follows a join. See `_joining`.
        # The mutex, state and repetitions of its last wait for a condition, until it writes anything else.
        self.waited: tuple[int, Hashable, int] | None = None
        self.hazards: frozenset[tuple[int, int]] = frozenset()  # Each with the number of its object.
        self.sections: frozenset[Section] = frozenset()  # Those of SRCU that it is in.

    def copy(self) -> Running:
        state: Any = super().copy()
        state.private = self.private.copy()
        return state  # type: ignore[no-any-return]

    def key(self) -> Hashable:
        own = self.caller, self.stack, tuple(self.private.items()), self.made, self.transfer, self.family
        return super().key(), own, self.written, self.waited, self.hazards, self.sections

    def counts_as_work(self, cell: Cell) -> bool:
        return bool(self.name or self.family.children) and not cell.is_control

    def act(
        self, what: int, cell: Cell | None, then: Callable[[Any, Any], None] | None
    ) -> tuple[Action, bool]:
        if self.family.recent and not self._only_spawns(what, cell):
            self.family = self.family._replace(recent=())
        updates = what == actions.READ and (
            self.transfer.updates or isinstance(self.routine.ops[self.pc], ops.Update)
        )
        if self.waited and cell and cell.address != self.waited[0] and (updates or what == actions.WRITE):
            self.waited = None
        if not (self.unpublished and then and (updates or what in _PUBLISHING)):
            return self._marked(super().act(what, cell, then))

        def publishing(state: State, value: Any) -> None:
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

    def _number(self, expression: Expr) -> int:
        return evaluate(expression, self.registers)  # type: ignore[return-value]  # There are no Addresses.

    def _done(self, target: Register | None = None, value: int = 0) -> Action | None:
        if target:
            self.registers[target] = value
        self.pc, self.transfer = self.pc + 1, NO_TRANSFER
        return None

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
