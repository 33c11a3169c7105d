"""Does a model allow this one graph?"""

from collections.abc import Sequence
from typing import TypeAlias

from axiomatic.cat.model import Model
from axiomatic.engines.choose import EngineName, search_for
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import FALSE, Bit, every
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, unknown
from axiomatic.proofs.methods import by
from axiomatic.questions.explain import explained_by
from axiomatic.support.clock import LimitError
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.exclusions import exclusion
from axiomatic.witnesses.witness import Witness

Site: TypeAlias = tuple[int, int]  # A thread, and a site in it that holds one access.


def consistent(
    program: Program,
    model: Model,
    rf: Sequence[tuple[Site | None, Site]],
    co: Sequence[tuple[Site, Site]],
    engine: EngineName,
) -> Conclusion:
    """Whether a program without branches has an execution with these edges. None is the initial write."""
    graph = Graph(compile_for(program, model), Unrolling())
    reads = {(event.thread, event.site): event for event in graph.events if event.read}
    writes = {(event.thread, event.site): event for event in graph.events if "W" in event.tags}

    def source(write: Site | None, read: Event) -> Event:
        return writes[write] if write else next(cell[0] for cell in graph.cells.values() if read in cell)

    wanted = {"rf": [(source(write, reads[read]), reads[read]) for write, read in rf]}
    if "co" in model.definitions:
        wanted["co"] = [(writes[first], writes[second]) for first, second in co]

    def has_edges(evaluator: Evaluated) -> Bit:
        relations = ((evaluator.value(model.definitions[name]), pairs) for name, pairs in wanted.items())
        return every(r.get(x, {}).get(y, FALSE) for r, pairs in relations for x, y in pairs)

    try:
        search = search_for(graph, model, engine)
        found = search.find(graph.done, has_edges)
    except LimitError as limit:
        return unknown(program, model, limit)
    if found:
        return Conclusion(
            program, model, "consistent", by("named", search.name), witness=Witness(found, model)
        )
    return explained_by(
        Conclusion(program, model, "inconsistent", by("named", search.name)),
        lambda account: account.exclusions.append(exclusion("graph", graph, model, graph.done, has_edges)),
    )
