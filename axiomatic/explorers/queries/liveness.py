"""Liveness under transition and memory fairness (Abdulla, Atig, Godbole, Krishna and Vahanwala 2023).

A configuration is plain when every write has reached every thread. A fair run keeps returning to plain
configurations, and ends up visiting all of a bottom SCC. So a goal is met for ever if and only if every
reachable plain configuration can reach it. One that cannot is a trap.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from axiomatic.explorers.backward import follow_script
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.machines import machine_named
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memory import Memory, State
from axiomatic.explorers.results import Bounded, Place, Proved, Trap
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import FAILED, HALTED, LOCAL, Node
from axiomatic.program.program import Program
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import components
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task

_State: TypeAlias = State[Any, Any]
Contents: TypeAlias = Mapping[int, int]  # The values of some cells. The others may hold anything.


class Visits(NamedTuple):
    """The goal of passing a label again and again."""

    thread: int
    label: str


class Liveness:
    """A program with its goal, which is termination unless it is to visit a label."""

    def __init__(self, program: Program, model: str, visits: Visits | None = None) -> None:
        self.model, self.visits, self.machine = model, visits, machine_named(model)
        if self.machine.speculates:
            raise UnsupportedError("liveness is not decided under speculation")
        watches = [self.machine.watch._replace(dead_ends=True)] * len(program.threads)
        if visits:
            watches[visits.thread] = watches[visits.thread]._replace(labels=frozenset({visits.label}))
        self.system = System(program, watches)

    def within(self, bound: int) -> Task[Trap | Proved | Bounded]:
        """The forward search. A trap counts only if the bound cut nothing that is reachable from it."""
        assert self.machine.forward
        memory = self.machine.forward(self.system)
        groups = self.system.symmetries()  # A watched thread has a process of its own.
        explorer = Explorer(memory, symmetries=groups, reduce=False, bound=bound, propagate=True)
        sources: dict[_State, list[_State]] = {}
        faulty = yield from explorer.search(
            lambda state: has_failed(state[0]),
            lambda source, target: sources.setdefault(target, []).append(source),
        )
        if faulty is not None:
            memory.raise_fault((yield from _run_to(explorer, faulty, {})))
        hopeful = {state for state in sources if state not in explorer.parents}
        for state in explorer.parents:
            nodes, _, _ = state
            if self.is_goal(nodes):
                hopeful.add(state)
        _close(hopeful, sources)
        trapped = {state: sources.get(state, ()) for state in explorer.parents if state not in hopeful}
        if not trapped:
            return Bounded(bound) if explorer.cut else Proved(len(explorer.parents))
        bottom = set(components(trapped)[-1])  # The edges point backward.
        state = min((state for state in trapped if state in bottom), key=memory.size)
        contents = arrived(memory, state, {}) or {}
        return trap_after(memory, (yield from _run_to(explorer, state, contents)), contents)

    def is_goal(self, nodes: Sequence[Node]) -> bool:
        if self.visits:
            node = nodes[self.visits.thread]
            # To rest at the label for ever is not to pass it.
            can_move = node.kind <= LOCAL and (node.atomic or not any(other.atomic for other in nodes))
            return can_move and self.visits.label in node.labels
        return all(node.kind == HALTED for node in nodes)


def has_failed(nodes: Sequence[Node]) -> bool:
    return any(node.kind == FAILED for node in nodes)


def arrived(memory: Memory[Any, Any], state: _State, wanted: Contents) -> Contents | None:
    """All of memory once the writes have reached every thread, if that can then agree with `wanted`."""
    contents = {}
    for cell in range(len(memory.system.cells)):
        values = [value for value in memory.latest(state, cell) if value == wanted.get(cell, value)]
        if not values:
            return None
        contents[cell] = values[0]
    return contents


def trap_after(memory: Memory[Any, Any], steps: Sequence[Transition], contents: Contents) -> Trap:
    """`steps` lead into a trap, once memory holds `contents`."""
    cells, nodes = memory.system.cells, memory.system.nodes_after(steps)
    stuck = tuple(Place(thread, node.site()) for thread, node in enumerate(nodes) if node.kind != HALTED)
    last = {
        (node.cell, thread): written
        for thread, node, value, _ in steps
        if node and (written := node.written(value)) is not None
    }
    contested = {
        cells.name(cell): cells.values[cell][value]
        for cell, value in contents.items()
        if len({written for (at, _), written in last.items() if at == cell}) > 1
        and any((node.reads | node.writes) >> cell & 1 for node in nodes)
    }
    return Trap(memory.trace(steps), stuck, contested)


def _run_to(explorer: Explorer[Any, Any], state: _State, contents: Contents) -> Task[list[Transition]]:
    memory, steps = explorer.memory, explorer.steps_to(state)
    if isinstance(memory, Causal):  # Propagation only takes options away, so the run can do without.
        script = [step for step in steps if step.node]
        _, steps = yield from follow_script(
            memory, script, lambda end: arrived(memory, end, contents) is not None, keep_order=True
        )
    return steps


def _close(states: set[_State], sources: dict[_State, list[_State]]) -> None:
    """Adds to `states` all that can reach them."""
    stack = list(states)
    while stack:
        tick()
        for source in sources.get(stack.pop(), ()):
            if source not in states:
                states.add(source)
                stack.append(source)
