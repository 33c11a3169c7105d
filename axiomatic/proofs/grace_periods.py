"""A thread that gets no further inside a read-side critical section holds up later grace periods for ever."""

from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.compiler import library
from axiomatic.cat.model import Axiom, Model
from axiomatic.engines.search import Engine, Evaluated, Goal
from axiomatic.graphs.algebra import TRUE, Bit
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.kernel import UNFINISHED


def has_unfinished_sections(graph: Graph) -> bool:
    return not graph.straight and any(UNFINISHED in event.tags for event in graph.events)


def waiting_for_readers(search: Engine, goal: Goal | None) -> Goal | None:
    """The goal, in an execution where no grace period has ended that waits for such a thread."""
    if not has_unfinished_sections(search.graph) or "rcu-link" not in search.model.definitions:
        return goal
    waits = _waiting(search.model)

    def both(evaluator: Evaluated) -> Bit:
        return evaluator.holds(waits) & (goal(evaluator) if goal else TRUE)

    return both


@lru_cache(maxsize=16)
def _waiting(model: Model) -> Axiom:
    given = {name: model.definitions.get(name, nodes.EMPTY) for name in ("rcu-link", "rcu-rscs", "srcu-rscs")}
    [axiom] = library("grace-periods.cat", given | {"Unfinished": nodes.tagged(UNFINISHED)}).axioms
    return axiom
