"""The forward explorer: explicit states, under any memory system."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeAlias

from axiomatic.explorers.memory import Memory, Option, P, S, State
from axiomatic.explorers.system import Transition
from axiomatic.explorers.threads import LOCAL, READ, UPDATE, Node
from axiomatic.support.clock import tick
from axiomatic.support.scheduler import SLICE, Task

Move: TypeAlias = tuple[tuple[int, Node | None, int, int], ...]  # Steps, as plain tuples for speed.
_CHEAP = 100  # The cube of a size at which a state costs about twice as much as at the start.
_MANY_THREADS = 16  # With more, even one state takes too long between looks at the clock.


@dataclass
class Explorer(Generic[S, P]):
    """Visits the reachable states: those with the smallest memory first, and among them breadth first.

    With `reduce`, a step that is independent of all other threads and changes nothing observed is taken
    alone (an ample set). Such a step must move forward in the code, so no thread is put off for ever.
    `observed` is the mask of the cells that the goal looks at. The threads of each group in `symmetries`
    are kept sorted. States larger than `bound` are left out, and `cut` says whether there were any.
    `propagate` adds the steps that fairness needs, but that can never help to reach a state.
    """

    memory: Memory[S, P]
    _: KW_ONLY
    symmetries: Sequence[Sequence[int]] = ()
    reduce: bool = True
    observed: int = 0
    bound: int | None = None
    propagate: bool = False

    def __post_init__(self) -> None:
        self.cut = False
        self.parents: dict[State[S, P], State[S, P] | None] = {}
        self._threads = range(len(self.memory.system.start))
        self._has_silent_steps = type(self.memory).silent is not Memory.silent

    def search(
        self,
        goal: Callable[[State[S, P]], object],
        visit: Callable[[State[S, P], State[S, P]], None] | None = None,
    ) -> Task[State[S, P] | None]:
        """Finds a state that satisfies `goal`. `visit` sees every transition, even past the bound."""
        parents, size = self.parents, self.memory.size
        first = self.memory.tidy(self.memory.initial())
        if first is None:
            return None
        first = self._sorted(first)
        parents[first] = None
        if goal(first):
            return first
        queues = [deque([first])]
        level = expanded = known_at_pause = 0
        crowded = len(self._threads) > _MANY_THREADS
        while level < len(queues):
            if not queues[level]:
                level += 1
                continue
            tick()
            state = queues[level].popleft()
            for _, following in self.successors(state):
                if crowded:
                    tick()
                if self.symmetries:
                    following = self._sorted(following)
                if visit:
                    visit(state, following)
                if following in parents:
                    continue
                grown = size(following)
                if self.bound is not None and grown > self.bound:
                    self.cut = True
                    continue
                parents[following] = state
                if goal(following):
                    return following
                while grown >= len(queues):
                    queues.append(deque())
                queues[max(grown, level)].append(following)
            expanded += 1 + level**3 // _CHEAP  # A large memory has many options, and each copies it.
            if expanded >= SLICE or len(parents) > known_at_pause + 8 * SLICE:
                expanded, known_at_pause = 0, len(parents)
                yield
        return None

    def steps_to(self, state: State[S, P]) -> list[Transition]:
        """A run from the initial state to `state`, or to a state symmetric to it."""
        chain = [state]
        while (parent := self.parents[chain[-1]]) is not None:
            chain.append(parent)
        initial = self.memory.tidy(self.memory.initial())
        assert initial is not None
        real = self._order(initial)  # The thread that is in each slot of the stored state.
        steps = []
        for source, target in zip(chain[:0:-1], chain[-2::-1], strict=True):
            move, following = self.way(source, target)
            steps += [Transition(real[slot], node, value, note) for slot, node, value, note in move]
            real = [real[slot] for slot in self._order(following)]
        return steps

    def way(self, source: State[S, P], target: State[S, P]) -> tuple[Move, State[S, P]]:
        """A move between two stored states, and where it ends before the threads are sorted."""
        return next((move, to) for move, to in self.successors(source) if self._sorted(to) == target)

    def successors(self, state: State[S, P]) -> Iterator[tuple[Move, State[S, P]]]:
        memory = self.memory
        nodes, _, _ = state
        threads: Sequence[int] = self._threads
        if memory.system.has_lock:
            threads = [thread for thread in threads if nodes[thread].atomic] or threads
        for thread in threads if self.reduce else ():
            if options := self._ample(state, thread):
                yield from self._take(state, thread, options)
                return
        for thread in threads:
            if nodes[thread].kind <= LOCAL:
                yield from self._take(state, thread, memory.options(state, thread))
            if self._has_silent_steps:
                for value, note, shared, private in memory.silent(state, thread):
                    if following := memory.tidy((nodes, shared, private)):
                        yield ((thread, None, value, note),), following
        for plain in memory.propagated(state) if self.propagate else ():
            if following := memory.tidy(plain):
                yield ((0, None, 0, 0),), following

    def _take(
        self, state: State[S, P], thread: int, options: Sequence[Option[S, P]]
    ) -> Iterator[tuple[Move, State[S, P]]]:
        """Takes each option, and then the thread's forced steps, whose states need not be stored."""
        for option in options:
            move: Move = ()
            current: State[S, P] | None = state
            while current:
                value, note, shared, private = option
                before, _, _ = current
                nodes, node = list(before), before[thread]
                nodes[thread] = node.edge(value).target
                move += ((thread, node, value, note),)
                current = self.memory.tidy((tuple(nodes), shared, private))
                if current:
                    forced = self._ample(current, thread) if self.reduce else ()
                    if len(forced) != 1:
                        yield move, current
                        break
                    option = forced[0]

    def _ample(self, state: State[S, P], thread: int) -> Sequence[Option[S, P]]:
        """The thread's options, if no other step needs trying before them."""
        nodes, _, _ = state
        node = nodes[thread]
        kind = node.kind
        if kind > LOCAL or (READ < kind <= UPDATE and self.observed >> node.cell & 1):
            return ()
        if kind != LOCAL and not self.memory.commutes(state, thread):
            return ()
        options = self.memory.options(state, thread)
        for value, _, _, _ in options:
            target = node.edge(value).target
            if target.pc <= node.pc or target.seen != node.seen:
                return ()
        return options

    def _order(self, state: State[S, P]) -> list[int]:
        nodes, _, private = state
        order = list(self._threads)
        for group in self.symmetries:
            ranked = sorted([(nodes[thread].number, private[thread], thread) for thread in group])
            for slot, (_, _, thread) in zip(group, ranked, strict=True):
                order[slot] = thread
        return order

    def _sorted(self, state: State[S, P]) -> State[S, P]:
        nodes, shared, private = state
        order = self._order(state)
        return (
            tuple([nodes[thread] for thread in order]),
            shared,
            tuple([private[thread] for thread in order]),
        )
