"""A thread that gets no further inside a read-side critical section holds up later grace periods for ever."""

from axiomatic.cat.grace_periods import waiting_of
from axiomatic.engines.search import Engine, Evaluated, Goal
from axiomatic.graphs.algebra import TRUE, Bit
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.kernel import UNFINISHED


def has_unfinished_sections(graph: Graph) -> bool:
    return not graph.straight and any(UNFINISHED in event.tags for event in graph.events)


def waiting_for_readers(search: Engine, goal: Goal | None) -> Goal | None:
    """The goal, in an execution where no grace period has ended that waits for such a thread."""
    if not (has_unfinished_sections(search.graph) and (waits := waiting_of(search.model))):
        return goal

    def both(evaluator: Evaluated) -> Bit:
        return evaluator.holds(waits) & (goal(evaluator) if goal else TRUE)

    return both
