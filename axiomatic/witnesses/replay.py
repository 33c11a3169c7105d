"""From an explorer's trace to an execution that the axioms accept.

Explorers and axioms define the models independently, so every witness that passes here has two proofs.
"""

from collections.abc import Iterator, Mapping
from itertools import product

from axiomatic.cat.evaluator import Evaluator
from axiomatic.cat.model import Model
from axiomatic.explorers.trace import EventId, ThreadTrace, Trace
from axiomatic.graphs.algebra import TRUE, Relation, total_order
from axiomatic.graphs.candidates import Candidates, Decisions
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.graphs.values import Values
from axiomatic.program import ops
from axiomatic.program.expressions import Value, apply
from axiomatic.program.program import Program
from axiomatic.support.clock import tick
from axiomatic.witnesses.witness import Witness

_READ = "$replayed"


def replay(
    program: Program, model: Model, trace: Trace, observed: Mapping[str, Value] | None = None
) -> Witness | None:
    """The execution of `trace`, or None if the program's code or the model rejects it.

    `program` is the compiled one that was explored. Without a coherence order a cell may have several final
    values; `observed` says which to take. Dependencies are lost: no model with an explorer uses them.
    """
    graph = Graph(_straightened(program, trace), Unrolling())
    if graph.done != 1:
        return None
    reads, writes = _events(graph, trace)
    sources: Relation = {}
    for at, event in trace.accesses():
        if event.read is not None:
            assert event.address is not None
            source = graph.cells[event.address][0] if event.source is None else writes[event.source]
            if (source.address, source.value) != (event.address, event.read):
                return None
            sources[reads[at]] = {source: TRUE}
    chains = {
        cell: [events[0], *(writes[at] for at in trace.coherence.get(cell, ()))]
        if trace.coherence is not None
        else [event for event in events if "W" in event.tags]
        for cell, events in graph.cells.items()
    }
    orders = {cell: total_order(chain) for cell, chain in chains.items() if model.ordered}
    wanted = {
        observable.of: observed[name]
        for name, observable in program.observables.items()
        if observable.thread is None and observed and name in observed
    }
    endings = [
        chains[cell][-1:]
        if model.ordered
        else [write for write in reversed(chains[cell]) if write.value == wanted.get(cell, write.value)]
        for cell in graph.finals
    ]
    for ending in product(*endings):
        tick()
        last = {cell: {write: TRUE} for cell, write in zip(graph.finals, ending, strict=True)}
        decisions = Decisions(sources, orders, last, {})
        evaluator = Evaluator(
            Candidates(graph, decisions, Values(sources, {}, last), model.ordered), picks={}
        )
        if all(map(evaluator.holds, model.axioms)):
            return Witness(evaluator, model)
    return None


def _straightened(program: Program, trace: Trace) -> Program:
    """Each thread's path as straight-line code, in which every value is a constant."""
    threads = tuple(
        thread._replace(code=ops.Code(_path(thread.code, run)))
        for thread, run in zip(program.threads, trace.runs, strict=True)
    )
    observables = dict(program.observables)
    for name, (thread, _, _, _, label, _) in program.observables.items():
        if label and thread is not None:
            there = ops.Label(label) in _resting_at(program.threads[thread].code, trace.runs[thread])
            observables[name] = observables[name]._replace(of=int(there), label=None)
    return program._replace(threads=threads, observables=observables)


def _resting_at(code: ops.Code, run: ThreadTrace) -> Iterator[ops.Op]:
    """The labels of the statement that a thread has come to, if it has done nothing of it yet."""
    statements = 0
    for op in (code.ops[pc] for pc in reversed(run.path)):
        statements += isinstance(op, ops.Statement)
        if statements > 1 or not isinstance(op, ops.Label | ops.Statement | ops.Mark):
            return
        yield op


def _path(code: ops.Code, run: ThreadTrace) -> Iterator[ops.Op]:
    events, choices = iter(run.events), iter(run.choices)
    for pc, following in zip(run.path, (*run.path[1:], run.stop), strict=False):
        op = code.ops[pc]
        if isinstance(op, ops.Load | ops.Update):
            event = next(events)
            assert event.read is not None
            if isinstance(op, ops.Update):
                writes = event.written is not None
                yield op._replace(target=_READ, value=event.written or 0, condition=int(writes))
                yield ops.Assign(op.target, event.read)
                yield ops.Assume(op.condition if writes else apply("!", op.condition), op.site)
            else:
                yield from (op._replace(target=_READ), ops.Assign(op.target, event.read))
        elif isinstance(op, ops.Store | ops.Effect):
            next(events)
            yield op
        elif isinstance(op, ops.Choose):
            yield ops.Assign(op.target, next(choices))
        elif isinstance(op, ops.Jump) and code.labels[op.label] != pc + 1:
            yield ops.Assume(apply("!", op.condition) if following == pc + 1 else op.condition, op.site)
        elif isinstance(op, ops.Assign | ops.Assume | ops.Assert | ops.Statement):
            yield op
    # A thread stops before the assertion that it fails.
    yield from (op for op in code.ops[run.stop : run.stop + 1] if isinstance(op, ops.Assert))


def _events(graph: Graph, trace: Trace) -> tuple[dict[EventId, Event], dict[EventId, Event]]:
    """The graph's events that read and that write for each of the trace's. They differ for some updates."""
    reads, writes = {}, {}
    for thread, run in enumerate(trace.runs):
        events = iter(graph.runs[thread].events)
        for index, (_, op, _, _, written, _) in enumerate(run.events):
            reads[thread, index] = first = next(events)
            paired = isinstance(op, ops.Update) and op.write_tags is not None and written is not None
            writes[thread, index] = next(events) if paired else first
    return reads, writes
