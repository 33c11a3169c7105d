"""Can an assertion fail, or a property's target be reached?"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from axiomatic.explorers import values
from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Goal
from axiomatic.explorers.memory import Memory, State
from axiomatic.explorers.models import Query, watch_for
from axiomatic.explorers.results import Bounded, Place, Proved, Reachable, UnsupportedError
from axiomatic.explorers.search import Search
from axiomatic.explorers.system import Step, System
from axiomatic.explorers.targets import Probe, conditions_of, watches_of
from axiomatic.explorers.threads import FAILED, FENCE, HALTED, READ, UPDATE, Node
from axiomatic.program.program import Program


def search_forward(
    program: Program, model: str, *, bound: int | None = None, speculation: int = 1, reduce: bool = True
) -> Search[Reachable | Proved | Bounded]:
    """Explores the states, those with small memories first.

    Without a `bound` on that size, it goes on until it has an answer or meets a limit.
    """
    target = Target(program, model, speculation)
    answer = yield from target.forward(bound, reduce)
    return (yield from target.qualify(answer))


def search_backward(
    program: Program, model: str, *, speculation: int = 1, reduce: bool = True
) -> Search[Reachable | Proved | Bounded]:
    """Decides the question for finite data, under any of the models but RA.

    The answer is `Bounded` only by `speculation`, when a thread could have more reads pending than that.
    """
    target = Target(program, model, speculation)
    answer = yield from target.backward(reduce)
    return (yield from target.qualify(answer))


class Target(Query[Reachable]):
    """A program's failing assertions and faults, and the targets of its properties."""

    def __init__(self, program: Program, model: str, speculation: int = 1) -> None:
        system = System(program, watches_of(program, watch_for(model)._replace(assertions=True)))
        super().__init__(system, model, speculation)
        self.probes = [Probe(system, condition) for condition in conditions_of(program)]
        for probe in self.probes:
            cells = sum(1 << cell for cell in probe.cells)
            self.observed |= cells
            self.always_observed |= 0 if probe.final else cells

    def qualify(self, answer: Reachable | Proved | Bounded) -> Search[Reachable | Proved | Bounded]:
        """Under speculation, a proof is complete only if all the loads between two fences may be pending."""
        if self.model == "speculative" and isinstance(answer, Proved):
            try:
                domains = values.guessable(self.system)
                threads = yield from values.infer(self.system, domains)
            except UnsupportedError:
                return Bounded(self.speculation)
            for nodes in threads:
                edges = {n: values.edges_of(n, domains) for n in nodes if n.kind not in (FENCE, UPDATE)}
                if values.most_steps(edges, lambda node, _: node.kind == READ) > self.speculation:
                    return Bounded(self.speculation)
        return answer

    def interchangeable(self, a: int, b: int) -> bool:
        return all(probe.condition.is_symmetric(a, b) for probe in self.probes)

    def is_met(self, memory: Memory[Any, Any], state: State[Any, Any]) -> bool:
        nodes = state[0]
        for node in nodes:
            if node.kind == FAILED:
                return memory.is_real(state)
        for probe in self.probes:
            for _ in probe.matches(nodes, partial(memory.latest, state)):
                return memory.is_real(state)
        return False

    def goals(self, automata: Automata) -> Iterator[Goal | None]:
        yield from automata.failures()
        resting = [list(automata.resting(thread)) for thread in range(len(automata.nodes))]
        halted = [[node for node in nodes if node.kind == HALTED] for nodes in automata.nodes]
        for probe in self.probes:
            # Nodes that look alike are tested once.
            classes: list[dict[object, list[Node]]] = [{} for _ in resting]
            for thread, nodes in enumerate(halted if probe.final else resting):
                for node in nodes:
                    classes[thread].setdefault(node if probe.final else node.seen, []).append(node)
            for choice in product(*(alike.values() for alike in classes)):
                yield None
                sample = [alike[0] for alike in choice]
                for contents in probe.matches(sample, lambda cell: sorted(automata.domains[cell])):
                    for placed in product(*choice):
                        yield placed, dict(zip(probe.cells, contents, strict=True))

    def witness(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Step]) -> Reachable:
        trace = self.system.trace(steps, memory.explain(steps))
        nodes = self.system.nodes_after(steps)
        for thread, node in enumerate(nodes):
            if node.kind == FAILED:
                return Reachable(trace, Place(thread, node.site()), {})
        return next(
            Reachable(trace, probe.condition.source, probe.observe(nodes, contents))
            for probe in self.probes
            for contents in probe.matches(nodes, partial(memory.latest, state))
        )
