"""Which engine searches a graph."""

from contextlib import suppress
from math import inf
from typing import Literal, TypeAlias

from axiomatic.cat.model import Model
from axiomatic.engines.search import Engine
from axiomatic.engines.table.cells import TooLargeError
from axiomatic.engines.table.search import Table
from axiomatic.graphs.graph import Graph
from axiomatic.support.errors import InputError

EngineName: TypeAlias = Literal["auto", "table", "sat", "enumerate"]
# The most candidates for which a table is likely to win. SAT must solve many times to list
# executions, so tables stay ahead for longer when all are wanted.
_TO_FIND_ONE, _TO_LIST_ALL = 1 << 17, 1 << 27
_SMALL_TABLE, _MOST_STEPS = 1 << 14, 1 << 20


def search_for(graph: Graph, model: Model, engine: EngineName, listing: bool = False) -> Engine:
    if engine == "enumerate":  # It does without a graph, so its questions never come here.
        raise InputError("error: --engine enumerate is for check, run, races and live, without crashes")
    if engine == "table":
        return Table(graph, model)
    if engine == "auto":
        with suppress(TooLargeError):
            return Table(
                graph, model, _TO_LIST_ALL if listing and not _takes_many_locks(graph) else _TO_FIND_ONE
            )
    from axiomatic.engines.sat.search import Sat  # PySAT takes longer to import than a test to check.

    return Sat(graph, model)


def search_to_list(graph: Graph, model: Model, engine: EngineName) -> Engine:
    """For every state and count."""
    if engine != "auto" or _takes_many_locks(graph):
        return search_for(graph, model, engine)
    with suppress(TooLargeError):
        table = Table(graph, model, inf)
        if budget := _diagram_budget(table.size):
            from axiomatic.engines.table.symbolic import SymbolicTable

            with suppress(TooLargeError):
                return SymbolicTable(table, budget)
        if table.size <= _TO_LIST_ALL:
            return table
    return search_for(graph, model, "sat")


def _diagram_budget(candidates: int) -> float:
    """Steps, which take about as long as the table that they may spare. A small table is quicker."""
    return 0 if candidates <= _SMALL_TABLE else min(4 * _SMALL_TABLE + candidates // 8, _MOST_STEPS)


def _takes_many_locks(graph: Graph) -> bool:
    """Then nearly every candidate has a thread that is blocked at an update, and few are left to list."""
    locks = 0
    for run in (run for run in graph.runs if run.halts):
        updates = {event.site for event in run.events if "rmw" in event.incoming or "AMO" in event.tags}
        locks += sum(halt.site in updates for halt in run.halts)
    return locks > 3
