"""Runs a thread of a C program, with what its library asks about threads, waits and the search."""

from functools import partial
from itertools import count
from typing import Any

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.assumptions import Origin, RestartError
from axiomatic.engines.enumeration.findings import Section
from axiomatic.engines.enumeration.graph import Action
from axiomatic.engines.enumeration.memory import (
    WORD,
    FaultError,
)
from axiomatic.engines.enumeration.threads.accesses import bytes_in
from axiomatic.engines.enumeration.threads.calls import Calling
from axiomatic.engines.enumeration.threads.running import Running
from axiomatic.graphs.kernel import ENTER_SRCU, LEAVE_SRCU
from axiomatic.program import ops


class Process(Calling):
    def execute(self, op: ops.Op) -> Action | None:
        match op:
            case ops.Load():
                return self._load(op)
            case ops.Store():
                address, size = self._number(op.address), bytes_in(op.bits)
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
            case ops.Effect() if op.address is not None and op.value is not None:
                return self._section(op, Section(self._number(op.address), self._number(op.value)))
        return super().execute(op)

    def _section(self, op: ops.Effect, section: Section) -> Action:
        """A fence of SRCU. A new section takes the least free number, so that a loop can repeat."""
        self.memory.accessed(section.domain, 1)
        if ENTER_SRCU in op.tags:
            section = next(s for n in count() if (s := Section(section.domain, n)) not in self.sections)
        elif LEAVE_SRCU in op.tags and section not in self.sections:
            raise FaultError(ops.Fault("misuse", "this thread is in no section of SRCU with this index"))

        def passed(state: Process, _: None) -> None:
            if op.tags & {ENTER_SRCU, LEAVE_SRCU}:
                state.sections ^= {section}
            state._done(op.target, section.number)

        action, new = self.act(actions.FENCE, None, passed)
        if new:
            action.kind, action.section = self.kind(op.tags), section
        return action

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
        now = mutex, self.key()
        repeats = earlier[2] + 1 if earlier and earlier[:2] == now else 0
        self.waited = *now, repeats
        kept = 1 if self.memory.rules.against else 0  # A cycle may enter by a read of an idle round.
        return self.stop(actions.BLOCKED) if repeats > kept else self._done()

    def _arriving(self, op: ops.Request, counter: int) -> Action | None:
        if self.memory.assumptions.plain_barriers:
            self.linked.barriers.arrive(counter, self.thread)
        return self._done(op.target, int(self.memory.assumptions.plain_barriers))

    def _leaving(self, op: ops.Request, counter: int, size: int, last: int) -> Action | None:
        """The thread must come to the same action whether or not it is told that it came last."""
        if not self.memory.assumptions.plain_barriers:
            return self._done(op.target, last)
        self.linked.barriers.leave(counter, size)
        told, other = (self.copy().run(partial(_tell, op), serial) for serial in (1, 0))
        if told is not other:
            self.linked.barriers.give_up()
        return told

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

    def _converts(self, op: ops.Request, address: int) -> Action | None:
        return self._done(op.target, 0)  # It matters only to dependencies.

    def _futile(self, op: ops.Request) -> Action:
        return self.act(actions.FUTILE, None, Running.skip)[0]

    def _identify(self, op: ops.Request) -> Action | None:
        self.linked.threads.tell_apart()
        return self._done()


def _tell(op: ops.Request, state: Process, value: int) -> None:
    state._done(op.target, value)
