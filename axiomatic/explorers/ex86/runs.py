"""The runs of a program from one memory: whether they meet its target, and what a crash can leave."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from axiomatic.explorers.ex86.buffers import PERSISTED, Buffer, Configuration, Ex86
from axiomatic.explorers.ex86.freezing import Contents, Lines
from axiomatic.explorers.ex86.phases import Control, Phases
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.queries.reachability import Target
from axiomatic.explorers.results import Bounded, Proved, Reachable
from axiomatic.explorers.trace import EventId, Trace
from axiomatic.program.expressions import Address, Value
from axiomatic.program.program import Program
from axiomatic.support.scheduler import Stream, Task, alongside

TARGET = -1  # Stands for the program's target, among packed durable memories.


class Crashed(NamedTuple):
    trace: Trace
    durable: dict[Value, EventId]  # The last write that persisted, for each cell that has one.


class Left(NamedTuple):
    """A memory that a crash can leave."""

    memory: tuple[Value, ...]
    how: Callable[[], Crashed]


Finding = Left | Reachable | Bounded | Proved


class Runs:
    """A memory gives the value of each `persistent` cell. Other cells start from their initial values."""

    def __init__(self, program: Program, persistent: Sequence[Address]) -> None:
        self.target = Target(program, "ex86")
        self.system = self.target.system
        self.system.refuse_lock("under ex86")
        self.lines = Lines(self.system, persistent)
        self.memory = Ex86(self.system, self.lines)
        # Ex86 works out each thread's footprint from its initial registers, so equal code is not enough.
        registers = [thread.registers for thread in program.threads]
        self._groups = self.system.symmetries(self.target.conditions, registers)

    def explore(self, memory: Sequence[Value]) -> Stream[Finding]:
        """Ends with the target, or when every crash has been listed.

        Buffers may grow for ever, so a second search looks for a proof that there is nothing left to find.
        `Bounded(k)` says that there is nothing with at most k alternations.
        """
        start, found = self.lines.pack(memory), set[int]()
        forward = self._forward(start, found)
        for finding in forward:
            yield finding
            if finding is None and self.memory.piling:
                yield from alongside(forward, self._nothing_else(start, found))
                return

    def _forward(self, start: Contents, found: set[int]) -> Stream[Finding]:
        memory, new = self.memory, dict[int, Configuration]()
        explorer = Explorer(memory, symmetries=self._groups, observed=self.target.always_observed)

        def visit(state: Configuration) -> bool:
            _, contents, _ = state
            if contents.durable not in found:
                found.add(contents.durable)
                new[contents.durable] = state
            return not contents.frozen and self.target.is_met(memory, state)

        def how(state: Configuration) -> Crashed:
            memory.start = start
            return self._crashed(explorer, state)

        memory.start, search, ended, state = start, explorer.search(visit), False, None
        while not ended:
            try:
                next(search)
            except StopIteration as stop:
                ended, state = True, stop.value
            if state:
                memory.start = start
                steps = explorer.steps_to(state)
                memory.raise_fault(steps)
                yield self.target.witness(memory, state, steps)
                return
            yield from [Left(self.lines.unpack(durable), partial(how, at)) for durable, at in new.items()]
            new.clear()
            if not ended:
                yield None

    def _crashed(self, explorer: Explorer[Contents, Buffer], state: Configuration) -> Crashed:
        steps, addresses = explorer.steps_to(state), self.system.cells.addresses
        trace = self.memory.trace(steps)
        assert trace.coherence is not None
        # The writes that persist come first in each cell's coherence order.
        durable: dict[Value, EventId] = {}
        orders = {address: iter(order) for address, order in trace.coherence.items()}
        for _, node, value, note in steps:
            if note == PERSISTED and (node is None or node.written(value) is not None):
                address = addresses[value if node is None else node.cell]
                durable[address] = next(orders[address])
        return Crashed(trace, durable)

    def _nothing_else(self, start: Contents, found: Container[int]) -> Stream[Finding]:
        forks = 0
        while True:
            phases = Phases(self.memory, start, forks)
            yield from phases.build()
            while (missing := (yield from self.decide(phases, found))) is not None:
                while missing not in found:  # The forward search will come to it, with a trace.
                    yield None
            if not phases.cut:
                yield Proved(len(phases.letters))
                return
            yield Bounded(2 * forks)
            forks += 1

    def decide(self, phases: Phases, known: Container[int]) -> Task[int | None]:
        """TARGET or a durable memory that can be reached and is not `known`; None if there is none."""
        goals = {
            state: outcome
            for state in phases.letters
            for outcome in self._outcomes(state)
            if outcome not in known
        }
        reached = yield from phases.reach(goals)
        return None if reached is None else goals[reached]

    def _outcomes(self, state: Control) -> Iterator[int]:
        runners, contents, crashed = state
        if all(runner.behind is None for runner in runners):
            yield contents.durable
            drained = tuple(runner.node for runner in runners), contents, (Buffer(),) * len(runners)
            if (
                not crashed
                and not any(r.streamed for r in runners)
                and self.target.is_met(self.memory, drained)
            ):
                yield TARGET
