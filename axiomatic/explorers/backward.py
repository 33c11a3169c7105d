"""The backward search: upward-closed sets of configurations, kept as their minimal elements.

It ends because each memory system orders its constraints by a well-quasi-order.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Generic, TypeAlias, TypeVar

from axiomatic.explorers.automata import ANY, Automata
from axiomatic.explorers.memory import Memory, P, S, State, put
from axiomatic.explorers.system import Transition
from axiomatic.explorers.threads import LOCAL, READ, Node
from axiomatic.support.clock import tick
from axiomatic.support.scheduler import SLICE, Task

C = TypeVar("C")
Nodes: TypeAlias = tuple[Node, ...]
Goal: TypeAlias = tuple[Nodes, Mapping[int, int]]  # Where the threads are, and some cells' latest values.


class Constraints(ABC, Generic[C]):
    """A memory system run backward. A constraint stands for all the memories that offer at least as much."""

    lazy_reads = True  # Whether a read can always be put off until just before its thread's next step.
    keeps_order = False  # Whether the forward memory system can take the same steps in the same order.

    def __init__(self, automata: Automata) -> None:
        self.automata = automata

    @abstractmethod
    def goal(self, nodes: Nodes, contents: Mapping[int, int]) -> Iterable[C]: ...

    @abstractmethod
    def undo(self, nodes: Nodes, after: C, thread: int, node: Node, value: int) -> Iterable[C]:
        """The minimal constraints before the access or fence of `node`, which led to `nodes`."""

    def undo_silent(self, nodes: Nodes, after: C) -> Iterable[C]:
        return ()

    @abstractmethod
    def signature(self, constraint: C) -> int:
        """A mask that grows with the constraint."""

    @abstractmethod
    def possible(self, nodes: Nodes) -> int:
        """The signature bits that a reachable configuration can have."""

    @abstractmethod
    def covers(self, weaker: C, stronger: C) -> bool:
        """The order, for constraints whose signatures are in order."""

    @abstractmethod
    def weight(self, constraint: C) -> int: ...

    @abstractmethod
    def is_initial(self, constraint: C) -> bool: ...


@dataclass(slots=True, eq=False)
class Minimal(Generic[C]):
    nodes: Nodes
    constraint: C
    signature: int
    step: Transition | None
    following: "Minimal[C] | None"
    alive: bool = True


class Backward(Generic[C]):
    """With `reduce`, only the runs that begin in the initial configuration are sure to be covered.

    `heeded`, if given, has the threads and operations of the only loads that must find their values. The
    others may read anything that has been written, so the search has more runs and fewer constraints.
    """

    def __init__(
        self,
        constraints: Constraints[C],
        reduce: bool = True,
        heeded: Container[tuple[int, int]] | None = None,
    ) -> None:
        self.constraints, self.heeded = constraints, heeded
        self.minimal: dict[Nodes, list[Minimal[C]]] = {}
        self.entries = 0
        self._automata = automata = constraints.automata
        self._possible: dict[Nodes, int] = {}
        self._heap: list[tuple[int, int, Minimal[C]]] = []
        # A thread that came here by reading or by a local step may as well have done so last of all.
        self._just_read = [
            {
                node
                for node, edges in incoming.items()
                if node is not start and all(source.kind in (READ, LOCAL) for source, _ in edges)
            }
            if reduce and constraints.lazy_reads
            else set()
            for incoming, start in zip(automata.incoming, automata.system.start, strict=True)
        ]

    def search(self, goals: Iterable[Goal | None]) -> Task[list[Transition] | None]:
        """Finds the threads' steps from the initial configuration to a goal.

        `goals` may hold Nones, which only give the search a chance to pause.
        """
        work = count(1)
        for nodes, constraint, step, following in self._candidates(goals):
            entry = None if constraint is None else self._add(nodes, constraint, step, following)
            if entry and self._is_initial(entry):
                return list(_steps_from(entry))
            if next(work) % SLICE == 0:
                yield
        return None

    def heeds(self, step: Transition) -> bool:
        thread, node, value, _ = step
        assert node
        return self.heeded is None or node.kind != READ or value == ANY or (thread, node.pc) in self.heeded

    def _is_initial(self, entry: Minimal[C]) -> bool:
        return entry.nodes == self._automata.system.start and self.constraints.is_initial(entry.constraint)

    def _candidates(
        self, goals: Iterable[Goal | None]
    ) -> Iterator[tuple[Nodes, C | None, Transition | None, Minimal[C] | None]]:
        constraints, automata = self.constraints, self._automata
        for goal in goals:
            yield (), None, None, None
            if goal:
                nodes, contents = goal
                for constraint in constraints.goal(nodes, contents):
                    yield nodes, constraint, None, None
        while self._heap:
            _, _, entry = heappop(self._heap)
            if not entry.alive:
                continue
            nodes, after = entry.nodes, entry.constraint
            threads = [thread for thread, node in enumerate(nodes) if node in self._just_read[thread]][:1]
            if not threads:
                for before in constraints.undo_silent(nodes, after):
                    yield nodes, before, None, entry
            for thread in threads or range(len(nodes)):
                for node, value in automata.incoming[thread][nodes[thread]]:
                    earlier, step = put(nodes, thread, node), Transition(thread, node, value, 0)
                    if node.kind == LOCAL or (value == ANY and constraints.lazy_reads):
                        yield earlier, after, step, entry
                    elif not self.heeds(step):
                        if automata.readable(nodes, thread) >> automata.code(node.cell, value) & 1:
                            yield earlier, after, step, entry
                    else:
                        for before in constraints.undo(nodes, after, thread, node, value):
                            yield earlier, before, step, entry

    def _add(
        self, nodes: Nodes, constraint: C, step: Transition | None, following: Minimal[C] | None
    ) -> Minimal[C] | None:
        constraints = self.constraints
        signature = constraints.signature(constraint)
        if nodes not in self._possible:
            self._possible[nodes] = constraints.possible(nodes)
            self.entries += 1
        if signature & self._possible[nodes] != signature:
            return None
        covers, known = constraints.covers, self.minimal.setdefault(nodes, [])
        for other in known:
            if other.signature | signature == signature and covers(other.constraint, constraint):
                return None
        for other in [other for other in known if other.signature & signature == signature]:
            if covers(constraint, other.constraint):
                other.alive = False
                known.remove(other)
        entry = Minimal(nodes, constraint, signature, step, following)
        known.append(entry)
        self.entries += 1
        heappush(self._heap, (constraints.weight(constraint), self.entries, entry))
        return entry


def _steps_from(entry: Minimal[C] | None) -> Iterator[Transition]:
    while entry:
        if entry.step:
            yield entry.step
        entry = entry.following


def is_subsequence(short: Sequence[object], long: Sequence[object]) -> bool:
    if len(short) >= len(long):
        return short == long
    rest = iter(long)
    return all(item in rest for item in short)


def follow_script(
    memory: Memory[S, P],
    script: Sequence[Transition],
    goal: Callable[[State[S, P]], object],
    keep_order: bool,
) -> Task[tuple[State[S, P], list[Transition]]]:
    """Finds a run of a forward memory system in which each thread takes its steps of `script`.

    This turns a backward path into rf and co, and checks it against an independent definition.
    """
    threads = range(len(memory.system.start))
    own = [[at for at, step in enumerate(script) if step.thread == thread] for thread in threads]

    def moves(
        done: tuple[int, ...], state: State[S, P]
    ) -> Iterator[tuple[Transition, tuple[int, ...], State[S, P]]]:
        nodes, _, _ = state
        ready = sorted(own[thread][done[thread]] for thread in threads if done[thread] < len(own[thread]))
        for at in ready[:1] if keep_order else ready:
            thread, node = script[at].thread, nodes[script[at].thread]
            for value, note, shared, private in memory.options(state, thread):
                if script[at].value in (value, ANY):
                    after = put(nodes, thread, node.edge(value).target), shared, private
                    yield Transition(thread, node, value, note), put(done, thread, done[thread] + 1), after
        for thread in threads:
            for value, note, shared, private in memory.silent(state, thread):
                yield Transition(thread, None, value, note), done, (nodes, shared, private)

    done, state = (0,) * len(threads), memory.initial()
    stack, steps, seen = [moves(done, state)], list[Transition](), set()
    while sum(done) < len(script) or not goal(state):
        tick()
        move = next(stack[-1], None)
        if move is None:
            assert steps, "the backward search found a run that the forward semantics does not have"
            stack.pop()
            steps.pop()
            continue
        step, further, reached = move
        reached = memory.tidy(reached) or reached
        if (further, reached) in seen:
            continue
        done, state = further, reached
        seen.add((done, state))
        steps.append(step)
        stack.append(moves(done, state))
        if len(seen) % SLICE == 0:
            yield
    return state, steps
