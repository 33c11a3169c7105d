"""A cycle in normal form, for the SAT engine: it enters each thread at most once, and leaves it later.

Under coherence a shortest cycle is of this form, so the solver need not refute any other.
"""

from axiomatic.cat import nodes
from axiomatic.engines.sat.circuit import Circuit
from axiomatic.engines.sat.gates import Gate
from axiomatic.engines.search import Evaluated, Goal
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, some
from axiomatic.graphs.events import Event
from axiomatic.support.clock import tick


def normal_cycle(any_cycle: Goal) -> Goal:
    """`any_cycle` judges the solutions, which have no variables to choose the cycle with."""
    communication = nodes.union(
        *(nodes.intersection(r, nodes.EXT) for r in (nodes.RF, nodes.CO, nodes.from_read(nodes.RF, nodes.CO)))
    )

    def goal(evaluator: Evaluated) -> Bit:
        if not isinstance(evaluator.logic, Circuit):
            return any_cycle(evaluator)
        formula, edges = evaluator.logic.formula, evaluator.value(communication)
        targets = {target for row in edges.values() for target in row}
        entries: dict[Event, Gate] = {}
        exits: dict[Event, Gate] = {}
        for run in evaluator.base.graph.runs:
            into = {event: formula.input() for event in run.events if event in targets}
            out = {event: formula.input() for event in run.events if event in edges}
            formula.at_most_one(into.values())
            formula.at_most_one(out.values())
            for entry, chosen in into.items():
                tick()
                onward = some(bit for event, bit in out.items() if event is entry or event.follows(entry))
                formula.require(evaluator.executed.get(entry, TRUE) & onward, [-chosen.variable])
            entries |= into
            exits |= out
        for event, chosen in exits.items():
            tick()
            onward = some(bit & entries.get(target, FALSE) for target, bit in edges[event].items())
            formula.require(evaluator.executed.get(event, TRUE) & onward, [-chosen.variable])
        return some(exits.values())

    return goal
