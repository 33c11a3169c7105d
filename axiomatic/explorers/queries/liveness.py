"""Liveness under transition and memory fairness (Abdulla, Atig, Godbole, Krishna and Vahanwala 2023).

A configuration is plain when every write has reached every thread. A fair run keeps returning to plain
configurations, and ends up visiting all of a bottom SCC. So a goal is met for ever if and only if every
reachable plain configuration can reach it.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Backward, Goal, Nodes, follow_script
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.machines import machine_named
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memories.load_buffers import LoadBuffers
from axiomatic.explorers.memory import Memory, State
from axiomatic.explorers.queries.query import Query
from axiomatic.explorers.results import Bounded, Place, Proved, Trap
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import FAILED, HALTED, LOCAL, Node
from axiomatic.program.program import Program
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import members
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task

_State: TypeAlias = State[Any, Any]


class Visits(NamedTuple):
    """The goal of passing a label again and again."""

    thread: int
    label: str


class Liveness(Query[Trap]):
    """As a query, it looks for the plain configurations that cannot reach the goal."""

    def __init__(self, program: Program, model: str, visits: Visits | None = None) -> None:
        machine = machine_named(model)
        if machine.speculates:
            raise UnsupportedError("liveness is not decided under speculation")
        watches = [machine.watch._replace(dead_ends=True)] * len(program.threads)
        if visits:
            watches[visits.thread] = watches[visits.thread]._replace(labels=frozenset({visits.label}))
        super().__init__(System(program, watches), model)
        self.visits = visits
        self._traps: dict[Nodes, list[dict[int, int]]] = {}

    def within(self, bound: int) -> Task[Trap | Proved | Bounded]:
        """The forward search. A trap counts only if the bound cut nothing that is reachable from it."""
        memory = self.memory()
        groups = self.system.symmetries()  # A watched thread has a process of its own.
        explorer = Explorer(memory, symmetries=groups, reduce=False, bound=bound, propagate=True)
        sources: dict[_State, list[_State]] = {}
        faulty = yield from explorer.search(
            _has_failed,
            lambda source, target: sources.setdefault(target, []).append(source),
        )
        if faulty is not None:
            memory.raise_fault((yield from _run_to(explorer, faulty)))
        hopeful = {state for state in sources if state not in explorer.parents}
        for state in explorer.parents:
            nodes, _, _ = state
            if self._is_goal(nodes):
                hopeful.add(state)
        _close(hopeful, sources)
        trapped = [state for state in explorer.parents if state not in hopeful]
        if not trapped:
            return Bounded(bound) if explorer.cut else Proved(len(explorer.parents))
        bottom = _bottom_component(trapped, sources)
        state = min((state for state in trapped if state in bottom), key=memory.size)
        return self.witness(memory, state, (yield from _run_to(explorer, state)))

    def decide(self) -> Task[Trap | Proved]:
        """Two backward searches: for what can reach the goal, and then for the plain configurations left."""
        constraints = yield from self.constraints()
        assert isinstance(constraints, LoadBuffers)
        automata = constraints.automata
        search = Backward(constraints, reduce=False)
        anything: dict[int, int] = {}
        goals = ((nodes, anything) if self._is_goal(nodes) else None for nodes in product(*automata.nodes))
        yield from search.search(goals, saturate=True)
        for nodes in product(*automata.nodes):
            needs = (constraints.plain(entry.constraint) for entry in search.minimal.get(nodes, ()))
            if traps := list(_uncovered(automata, [need for need in needs if need is not None], {})):
                self._traps[nodes] = traps
            yield
        return (yield from self.backward())

    def _is_goal(self, nodes: Sequence[Node]) -> bool:
        if self.visits:
            node = nodes[self.visits.thread]
            # To rest at the label for ever is not to pass it.
            can_move = node.kind <= LOCAL and (node.atomic or not any(other.atomic for other in nodes))
            return can_move and self.visits.label in node.labels
        return all(node.kind == HALTED for node in nodes)

    def goals(self, automata: Automata) -> Iterator[Goal]:
        yield from automata.failures()
        yield from ((nodes, contents) for nodes, traps in self._traps.items() for contents in traps)

    def is_met(self, memory: Memory[Any, Any], state: _State) -> bool:
        nodes, _, _ = state
        if _has_failed(state):
            return True
        return memory.size(state) == 0 and any(
            all(value in memory.latest(state, cell) for cell, value in contents.items())
            for contents in self._traps.get(nodes, ())
        )

    def witness(self, memory: Memory[Any, Any], state: _State, steps: Sequence[Transition]) -> Trap:
        nodes = enumerate(self.system.nodes_after(steps))
        stuck = tuple(Place(thread, node.site()) for thread, node in nodes if node.kind != HALTED)
        return Trap(memory.trace(steps), stuck)


def _has_failed(state: _State) -> bool:
    nodes, _, _ = state
    return any(node.kind == FAILED for node in nodes)


def _run_to(explorer: Explorer[Any, Any], state: _State) -> Task[list[Transition]]:
    steps = explorer.steps_to(state)
    if isinstance(explorer.memory, Causal):  # Propagation only takes options away, so the run can do without.
        script = [step for step in steps if step.node]
        _, steps = yield from follow_script(explorer.memory, script, lambda _: True, keep_order=True)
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


def _bottom_component(closed: Sequence[_State], sources: dict[_State, list[_State]]) -> set[_State]:
    """A bottom SCC of a set that no transition leaves."""
    import networkx

    inside = set(closed)
    graph: networkx.DiGraph[_State] = networkx.DiGraph()
    graph.add_nodes_from(closed)
    graph.add_edges_from((a, b) for b in closed for a in sources.get(b, ()) if a in inside)
    return set(next(networkx.attracting_components(graph)))


def _uncovered(automata: Automata, needs: list[int], chosen: dict[int, int]) -> Iterator[dict[int, int]]:
    """Partial memories that together hold exactly the memories that meet none of `needs`."""
    tick()
    if not needs:
        yield chosen
    elif all(needs):
        first = next(members(needs[0]))
        cell, row = first // automata.stride, automata.same_cell[first]
        for value in sorted(automata.domains[cell]):
            bit = 1 << automata.code(cell, value)
            left = [need & ~row for need in needs if need & row in (0, bit)]
            yield from _uncovered(automata, left, {**chosen, cell: value})
