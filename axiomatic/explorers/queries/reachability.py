"""Can an assertion fail, or a property's target be reached?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from axiomatic.explorers import values
from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Goal
from axiomatic.explorers.machines import machine_named
from axiomatic.explorers.memory import Memory, State
from axiomatic.explorers.queries.conditions import Condition, watches_of
from axiomatic.explorers.queries.query import Query
from axiomatic.explorers.results import Bounded, Place, Proved, Reachable
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import FENCE, HALTED, READ, UPDATE, WRITE, Node
from axiomatic.program.program import Program
from axiomatic.support.clock import ticking
from axiomatic.support.errors import ObstacleError, UnsupportedError
from axiomatic.support.scheduler import Task


def search_forward(
    program: Program, model: str, *, bound: int | None = None, speculation: int = 1, reduce: bool = True
) -> Task[Reachable | Proved | Bounded]:
    """Explores the states, those with small memories first.

    Without a `bound` on that size, it goes on until it has an answer or meets a limit.
    """
    target = Target(program, model, speculation)
    answer = yield from target.forward(bound, reduce)
    return (yield from target.qualify(answer))


def search_backward(
    program: Program, model: str, *, speculation: int = 1, reduce: bool = True
) -> Task[Reachable | Proved | Bounded]:
    """Decides the question for finite data, under any of the models but RA.

    The answer is `Bounded` only by `speculation`, when a thread could have more reads pending than that.
    """
    target = Target(program, model, speculation)
    answer = yield from target.backward(reduce)
    return (yield from target.qualify(answer))


class Target(Query[Reachable]):
    """A program's failing assertions and faults, and the targets of its properties."""

    def __init__(self, program: Program, model: str, speculation: int = 1) -> None:
        machine = machine_named(model)
        watch = machine.watch._replace(assertions=True, goes_on=machine.speculates)
        system = System(program, watches_of(program, watch))
        super().__init__(system, model, speculation)
        self.tests = [Condition(system, source) for source in program.properties]
        for test in self.tests:
            self.conditions.append(test.expression)
            cells = sum(1 << cell for cell in test.cells)
            system.observed |= cells
            self.always_observed |= 0 if test.final else cells

    def qualify(self, answer: Reachable | Proved | Bounded) -> Task[Reachable | Proved | Bounded]:
        """Under speculation, a proof is complete only if all the loads between two fences may be pending."""
        if not self.machine.speculates or not isinstance(answer, Proved):
            return answer
        try:
            domains = values.guessable(self.system)
            threads = yield from values.infer(self.system, domains)
        except UnsupportedError:
            if self.speculation and self._looks_in_passing():
                raise
            return Bounded(self.speculation)
        unfenced = [
            {node: values.edges_of(node, domains) for node in nodes if node.kind not in (FENCE, UPDATE)}
            for nodes in threads
        ]
        faults = any(node.fault for nodes in threads for node in nodes)
        if self.speculation and (faults or self._looks_in_passing()) and any(map(_buffers_loads, unfenced)):
            raise ObstacleError("a load may wait for a write that follows the moment in question")
        pending = max(values.most_steps(edges, lambda node, _: node.kind == READ) for edges in unfenced)
        return Bounded(self.speculation) if pending > self.speculation else answer

    def _looks_in_passing(self) -> bool:
        return any(not test.final for test in self.tests)

    def is_met(self, memory: Memory[Any, Any], state: State[Any, Any]) -> bool:
        nodes, _, _ = state
        for node in nodes:
            if node.failed:
                return memory.is_real(state)
        for test in self.tests:
            for _ in test.matches(nodes, partial(memory.latest, state)):
                return memory.is_real(state)
        return False

    def goals(self, automata: Automata) -> Iterator[Goal | None]:
        yield from automata.failures()
        resting = [list(automata.resting(thread)) for thread in range(len(automata.nodes))]
        halted = [[node for node in nodes if node.kind == HALTED] for nodes in automata.nodes]
        for test in self.tests:
            # Nodes that look alike are tested once.
            classes: list[dict[object, list[Node]]] = [{} for _ in resting]
            for thread, nodes in enumerate(halted if test.final else resting):
                for node in nodes:
                    classes[thread].setdefault(node if test.final else node.seen, []).append(node)
            for choice in product(*(alike.values() for alike in classes)):
                yield None
                sample = [alike[0] for alike in choice]
                for contents in test.matches(sample, lambda cell: sorted(automata.domains[cell])):
                    for placed in product(*choice):
                        yield placed, dict(zip(test.cells, contents, strict=True))

    def witness(
        self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Transition]
    ) -> Reachable:
        trace = memory.trace(steps)
        nodes = self.system.nodes_after(steps)
        for thread, node in enumerate(nodes):
            if node.failed:
                return Reachable(trace, Place(thread, node.site()), {})
        return next(
            Reachable(trace, test.source, test.observe(nodes, contents))
            for test in self.tests
            for contents in test.matches(nodes, partial(memory.latest, state))
        )


def _buffers_loads(unfenced: Mapping[Node, Iterable[int]]) -> bool:
    """Whether a store can follow a load of another cell with no fence, as a cycle of po | rf needs."""
    pending = [(node, node.cell) for node in unfenced if node.kind == READ]
    seen = set(pending)
    for node, loaded in ticking(pending):
        if node.kind == WRITE and node.cell != loaded:
            return True
        following = {(node.edge(value).target, loaded) for value in unfenced.get(node, ())} - seen
        seen |= following
        pending += following
    return False
