"""The threads of a *plain* program, which has no image: how they start, are bounded and are observed."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from axiomatic.cat.weakening import SECOND_HALF
from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.findings import Aim
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.engines.enumeration.threads.running import Routine, Running, Trips
from axiomatic.engines.enumeration.threads.tracking import Tracking
from axiomatic.engines.enumeration.ways import Position
from axiomatic.graphs.graph import unrolled
from axiomatic.graphs.unroll import Spins, Unrolling, loops_of
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Value, evaluate, registers_of
from axiomatic.program.program import Observable, Program

State: TypeAlias = tuple[Value, ...]  # The value of each of the program's observables.
# Is told how a graph ends, and whether every thread has. It answers whether it wants the run as a finding.
Watch: TypeAlias = Callable[[State, bool], bool]


def tags_in(program: Program) -> set[str]:
    outcomes = {events for op in program.ops for events in ops.outcomes(op)}
    pairs = {SECOND_HALF} if any(len(events) > 1 for events in outcomes) else set()
    return pairs.union(*(tags for events in outcomes for tags in events))


def first_actions(memory: Memory, aim: Aim, bound: int | None) -> Iterator[Action]:
    program = memory.program
    spins = Spins.DROP if aim in ("safety", "liveness") else Spins.FOLLOW
    runs = [] if bound is None else unrolled(program, [Unrolling(bound, spins)] * len(program.threads))
    for n, thread in enumerate(program.threads):
        observed = (o.of for o in program.observables.values() if o.thread == n)
        routine = Routine(thread.code, frozenset(r for of in observed for r in registers_of(of)))
        state = (_TrackingThread if memory.rules.tracks else _Thread)(
            memory, bound, n, routine, dict(thread.registers)
        )
        state.loops, state.spins, state.aim = loops_of(thread.code), spins is Spins.DROP, aim
        state.constant = runs[n].followed_loops - runs[n].cut_loops if runs else set()
        yield state.run()


def states(memory: Memory, threads: Mapping[int, Position]) -> Iterator[State]:
    """Without a coherence order, any write may give a cell its final value. The model has yet to see that."""

    def values(observable: Observable) -> list[Value]:
        thread, of, bits, signed, label, _ = observable
        if thread is None:
            cell = memory.variable(evaluate(of, {}))
            assert cell
            found = [write.value for write in cell.writes[-1 if memory.rules.has_co else 1 :] or cell.writes]
        else:
            action = threads[thread].action
            found = [evaluate(of, action.value) if action.what == actions.END and not label else 0]
        width = "signed" if signed else "unsigned"
        return found if bits == 64 else [evaluate(Apply(width, (value, bits)), {}) for value in found]

    return product(*map(values, memory.program.observables.values()))


class _Thread(Running):
    """Its bound means what it does to the unrolling, which says which loops have a constant trip count."""

    loops: dict[int, int]  # The first and last index of each.
    constant: set[int]
    spins: bool  # An idle iteration does not count.
    aim: Aim
    _past_bound = False  # It goes on to its next action, which is cut unless it closes a spin.
    _heads: tuple[Hashable, ...] = ()  # The states in which iterations have started since the last action.

    def execute(self, op: ops.Op) -> Action | None:
        if self.bound is not None and op == ops.BODY:
            start = max((first for first, last in self.loops.items() if first <= self.pc <= last), default=-1)
            self._past_bound |= start >= 0 and start not in self.constant and self._trips(start) >= self.bound
        if self.bound is not None and self.pc in self.loops:
            self._heads += (self._head(self.pc),)
        return super().execute(op)

    def stop(self, what: int) -> Action:
        if what == actions.CUT and self._heads and self._heads[-1] in self._heads[:-1] and self.spins:
            self._past_bound, what = False, actions.DIVERGES
        return super().stop(actions.DIVERGES if what == actions.BLOCKED and self.aim == "liveness" else what)

    def act(
        self, what: int, cell: Cell | None, then: Callable[[Any, Any], None] | None
    ) -> tuple[Action, bool]:
        self._heads = ()
        action, new = super().act(what, cell, then)
        if not self._past_bound:
            return action, new
        cut, _ = super().act(actions.CUT, None, None)
        cut.state = action.state  # If the last iteration was a spin, this is where it started.
        return cut, False

    def _within_bound(self, label: str) -> bool:
        start = self.routine.labels[label]
        if start in self.constant:
            return not self._past_bound
        self._heads += (self._head(start),)
        was_past, self.trips = self._past_bound, Trips(self.trips.counts)
        self._past_bound |= not super()._within_bound(label)
        return not (was_past or self._heads[-1] in self._heads[:-1])

    def _head(self, start: int) -> Hashable:
        return start, *(self.registers.get(register, 0) for register in self.routine.live[start])

    def _trips(self, start: int) -> int:
        label = self.routine.ops[start]
        assert isinstance(label, ops.Label)
        return dict(self.trips.counts).get((self.calls, label.name), 0)


class _TrackingThread(_Thread, Tracking):
    pass
