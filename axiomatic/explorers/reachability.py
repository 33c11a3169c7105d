"""Can an assertion fail, or a property's target be reached?"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from axiomatic.explorers.buffers import StoreBuffers
from axiomatic.explorers.causal import Causal
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memory import Memory, Sequential, State
from axiomatic.explorers.results import Bounded, Place, Proved, Reachable, UnsupportedError
from axiomatic.explorers.search import Search
from axiomatic.explorers.system import Step, System
from axiomatic.explorers.targets import Probe, conditions_of, watches_of
from axiomatic.explorers.threads import FAILED, Watch
from axiomatic.program.program import Program


def has_fences(model: str) -> bool:
    return model not in ("sc", "ra", "sra", "wra")


def memory_for(system: System, model: str, observed: int = 0) -> Memory[Any, Any]:
    match model:
        case "sc":
            return Sequential(system)
        case "tso" | "pso":
            return StoreBuffers(system, partial=model == "pso")
        case "ra" | "sra" | "wra":
            return Causal(system, model, observed)
    raise UnsupportedError(f"no explorer knows the model {model}")


class Target:
    """A program's failing assertions and faults, and the targets of its properties."""

    def __init__(self, program: Program, model: str) -> None:
        self.system = System(program, watches_of(program, Watch(assertions=True, fences=has_fences(model))))
        self.probes = [Probe(self.system, condition) for condition in conditions_of(program)]

    def cells(self, final: bool = True) -> int:
        """The mask of the observed cells; without `final`, only of those observed at any moment."""
        return sum({1 << cell for probe in self.probes if final or not probe.final for cell in probe.cells})

    def is_met(self, memory: Memory[Any, Any], state: State[Any, Any]) -> bool:
        nodes = state[0]
        for node in nodes:
            if node.kind == FAILED:
                return memory.is_real(state)
        for probe in self.probes:
            for _ in probe.matches(nodes, partial(memory.latest, state)):
                return memory.is_real(state)
        return False

    def witness(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Step]) -> Reachable:
        trace = self.system.trace(steps, memory.explain(steps))
        self.system.raise_fault(steps, trace)
        nodes = self.system.nodes_after(steps)
        for thread, node in enumerate(nodes):
            if node.kind == FAILED:
                return Reachable(trace, Place(thread, node.site()), {})
        return next(
            Reachable(trace, probe.condition.source, probe.observe(nodes, contents))
            for probe in self.probes
            for contents in probe.matches(nodes, partial(memory.latest, state))
        )

    def explore(
        self, memory: Memory[Any, Any], bound: int | None = None, reduce: bool = True
    ) -> Search[Reachable | Proved | Bounded]:
        """The forward search under any memory system over `self.system`."""
        groups = self.system.symmetries(lambda a, b: all(p.condition.is_symmetric(a, b) for p in self.probes))
        explorer = Explorer(
            memory,
            symmetries=groups if reduce else (),
            reduce=reduce,
            observed=self.cells(final=False),
            bound=bound,
        )
        found = yield from explorer.search(partial(self.is_met, memory))
        if found is not None:
            return self.witness(memory, found, explorer.steps_to(found))
        return Bounded(bound) if explorer.cut and bound is not None else Proved(len(explorer.parents))


def search_forward(
    program: Program, model: str, *, bound: int | None = None, reduce: bool = True
) -> Search[Reachable | Proved | Bounded]:
    """Explores the states under sc, tso, pso, ra, sra or wra, those with small memories first.

    Without a `bound` on that size, it goes on until it has an answer or meets a limit.
    """
    target = Target(program, model)
    return (yield from target.explore(memory_for(target.system, model, target.cells()), bound, reduce))
