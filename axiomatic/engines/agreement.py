"""Finds one model's execution among the candidates of another."""

from axiomatic.engines.search import Evaluated, Goal
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, every


def agreeing_with(found: Evaluated, finals: bool = False) -> Goal:
    """The same execution as `found`, apart from what its model leaves open, and final writes unless asked."""
    its, graph = found.base.decisions, found.base.graph
    chosen = [choice.symbol for run in graph.runs for choice in run.choices]

    def goal(evaluator: Evaluated) -> Bit:
        mine = evaluator.base.decisions
        pairs = [(mine.sources.get(read, {}), row) for read, row in its.sources.items()]
        pairs += [(mine.picks[symbol], its.picks[symbol]) for symbol in chosen]
        pairs += [(mine.last[cell], row) for cell, row in its.last.items() if finals]
        if found.base.ordered and evaluator.base.ordered:
            co, executed = evaluator.base.primitive("co"), found.base.executed
            for write, later in found.base.primitive("co").items():
                if executed.get(write, TRUE):
                    pairs.append((co.get(write, {}), {w: TRUE for w in later if executed.get(w, TRUE)}))
        return every(options.get(option, FALSE) for options, taken in pairs for option in taken)

    return goal
