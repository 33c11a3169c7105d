"""Which engine searches a graph."""

from contextlib import suppress
from typing import Literal, TypeAlias

from axiomatic.cat.model import Model
from axiomatic.engines.cells import TooLargeError
from axiomatic.engines.search import Search
from axiomatic.engines.table import Table
from axiomatic.graphs.graph import Graph

Engine: TypeAlias = Literal["auto", "table", "sat"]
# The most candidates for which a table is likely to win. SAT must solve once for each execution that it
# lists, so tables stay ahead for longer when all are wanted.
_TO_FIND_ONE, _TO_LIST_ALL = 1 << 17, 1 << 27


def search_for(graph: Graph, model: Model, engine: Engine, listing: bool = False) -> Search:
    if engine == "table":
        return Table(graph, model)
    if engine == "auto":
        with suppress(TooLargeError):
            return Table(graph, model, _TO_LIST_ALL if listing else _TO_FIND_ONE)
    from axiomatic.engines.sat import Sat  # PySAT takes longer to import than a small test to check.

    return Sat(graph, model)
