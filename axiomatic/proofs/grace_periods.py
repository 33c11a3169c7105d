"""A thread that gets no further inside a read-side critical section holds up later grace periods for ever."""

from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.engines.search import Engine, Evaluated, Goal
from axiomatic.graphs.algebra import TRUE, Bit
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.rcu import GRACE_PERIODS, UNFINISHED


def has_unfinished_sections(graph: Graph) -> bool:
    return not graph.straight and any(UNFINISHED in event.tags for event in graph.events)


def waiting_for_readers(search: Engine, goal: Goal | None) -> Goal | None:
    """The goal, in an execution where no grace period has ended that waits for such a thread."""
    if not has_unfinished_sections(search.graph) or "rcu-link" not in search.model.definitions:
        return goal
    waits = search.model.axioms[0]._replace(test="empty", relation=_held_up(search.model), negated=False)

    def both(evaluator: Evaluated) -> Bit:
        return evaluator.holds(waits) & (goal(evaluator) if goal else TRUE)

    return both


@lru_cache(maxsize=16)
def _held_up(model: Model) -> Node:
    """From the start of a section that never ends to each grace period that begins after it."""
    link, unfinished = model.definitions["rcu-link"], nodes.primitive(UNFINISHED, is_set=True)
    kinds = ("rcu-rscs", link), ("srcu-rscs", nodes.intersection(link, nodes.LOC))
    edges = []
    for (name, before), grace_period in zip(kinds, GRACE_PERIODS, strict=True):
        sections = model.definitions.get(name, nodes.EMPTY)
        ended = nodes.sequence(sections, nodes.difference(nodes.IDENTITY, unfinished))
        endless = nodes.difference(nodes.domain(sections), nodes.domain(ended))
        edges.append(nodes.sequence(endless, before, nodes.primitive(grace_period, is_set=True)))
    return nodes.union(*edges)
