"""An execution of threads that have been run already, put before a model."""

from collections.abc import Iterator, Mapping
from itertools import product

from axiomatic.cat.model import Model
from axiomatic.engines.choose import search_for
from axiomatic.engines.search import Evaluated, agreeing_with, evaluator_of
from axiomatic.graphs.algebra import TRUE, total_order
from axiomatic.graphs.candidates import Candidates, Decisions
from axiomatic.graphs.events import Event, Failure, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Symbol
from axiomatic.graphs.values import Values
from axiomatic.program import ops
from axiomatic.program.expressions import Value
from axiomatic.program.stepper import ConcreteEvent, Stepper, fails
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_EVENTS, MAX_TOTAL_EVENTS


def refuse_length(lengths: list[int]) -> None:
    """`lengths` has the number of each thread's events."""
    if sum(lengths) > MAX_TOTAL_EVENTS or max(lengths, default=0) > MAX_EVENTS:
        raise LimitError(f"an execution of {sum(lengths):,} events was found, which is too long to confirm")


def allowed(
    graph: Graph,
    model: Model,
    sources: Mapping[Event, Event],
    chains: Mapping[Value, list[Event]],
    observed: Mapping[str, Value] | None = None,
) -> Evaluated | None:
    """The execution in which each read has its source, and each cell's writes are in their chain's order.

    Without a coherence order a cell may have several final values; `observed` says which to take.
    """
    return next(each_allowed(graph, model, sources, chains, observed), None)


def each_allowed(
    graph: Graph,
    model: Model,
    sources: Mapping[Event, Event],
    chains: Mapping[Value, list[Event]],
    observed: Mapping[str, Value] | None = None,
) -> Iterator[Evaluated]:
    """The same, for each choice of final writes."""
    rf = {read: {write: TRUE} for read, write in sources.items()}
    orders = {cell: total_order(chain) for cell, chain in chains.items() if model.ordered}
    wanted = {
        observable.of: observed[name]
        for name, observable in graph.program.observables.items()
        if observable.thread is None and observed and name in observed
    }
    endings = [
        chains[cell][-1:]
        if model.ordered
        else [
            write
            for write in chains[cell][:0:-1] or chains[cell]
            if write.value == wanted.get(cell, write.value)
        ]
        for cell in graph.finals
    ]
    for ending in product(*endings):
        tick()
        last = {cell: {write: TRUE} for cell, write in zip(graph.finals, ending, strict=True)}
        candidate = Candidates(graph, Decisions(rf, orders, last, {}), Values(rf, {}, last), model.ordered)
        evaluator = evaluator_of(candidate)
        if model.choices:  # What a `with … from` picks is still to be found.
            if found := search_for(graph, model, "auto").find(1, agreeing_with(evaluator, finals=True)):
                yield found
        elif all(map(evaluator.holds, model.axioms)):
            yield evaluator


def note_failure(stepper: Stepper, run: UnrolledThread) -> None:
    op = stepper.op
    if isinstance(op, ops.Assert) and fails(op, stepper.registers):
        run.failures.append(Failure(1, op.site, len(run.events), op.fault))


def add_event(run: UnrolledThread, thread: int, concrete: ConcreteEvent) -> Event:
    op = concrete.op
    event = Event(thread, len(run.events), op.site, dict.fromkeys(sorted(concrete.tags), 1))
    event.address, event.value, event.before = concrete.address, concrete.value, concrete.before
    if not isinstance(op, ops.Effect):
        event.bits = op.bits
        event.read = Symbol("read", event) if "R" in concrete.tags else None
    for name, sources in concrete.incoming.items():
        event.incoming[name] = {source: 1 for source in run.events if sources >> source.index & 1}
    run.events.append(event)
    return event
