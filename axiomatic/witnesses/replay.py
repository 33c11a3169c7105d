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
from axiomatic.graphs.events import Event, Failure, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Symbol
from axiomatic.graphs.unroll import Unrolling
from axiomatic.graphs.values import Values
from axiomatic.program import ops
from axiomatic.program.expressions import Value
from axiomatic.program.program import Program, Thread
from axiomatic.program.stepper import ConcreteEvent, Stepper, fails
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_EVENTS, MAX_TOTAL_EVENTS
from axiomatic.witnesses.witness import Witness


def replay(
    program: Program, model: Model, trace: Trace, observed: Mapping[str, Value] | None = None
) -> Witness | None:
    """The execution of `trace`, or None if the program's code or the model rejects it.

    `program` is the compiled one that was explored. Without a coherence order a cell may have several final
    values; `observed` says which to take.
    """
    lengths = [len(run.events) for run in trace.runs]
    if sum(lengths) > MAX_TOTAL_EVENTS or max(lengths, default=0) > MAX_EVENTS:
        raise LimitError(f"an execution of {sum(lengths):,} events was found, which is too long to confirm")
    rerun = _Rerun()
    if not all(map(rerun.follows, program.threads, trace.runs)):
        return None
    graph, reads, writes = Graph(program, Unrolling(), rerun.runs), rerun.reads, rerun.writes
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


class _Rerun:
    """The threads, run again on the values that a trace has them read and choose."""

    def __init__(self) -> None:
        self.runs: list[UnrolledThread] = []
        # The event that reads and the one that writes, for each of the trace's. They differ for some updates.
        self.reads: dict[EventId, Event] = {}
        self.writes: dict[EventId, Event] = {}

    def follows(self, thread: Thread, trace: ThreadTrace) -> bool:
        """Adds the next thread. Says whether its code does what the trace says."""
        number, run, stepper = len(self.runs), UnrolledThread(), Stepper(thread)
        self.runs.append(run)
        traced, choices = enumerate(trace.events), iter(trace.choices)
        for pc in trace.path:
            tick()
            op = stepper.op
            if op is None or stepper.pc != pc:
                return False
            _note_failure(stepper, run)
            if isinstance(op, ops.Statement):
                run.statements.append((1, op.site, len(run.events)))
            if isinstance(op, ops.WITH_EVENTS):
                index, event = next(traced)
                made = [_add_event(run, number, concrete) for concrete in stepper.step(event.read or 0)]
                self.reads[number, index], self.writes[number, index] = made[0], made[-1]
                access = made[-1].address, made[-1].value
                if event.address is not None and access != (event.address, event.written):
                    return False
            else:
                stepper.step(next(choices) if isinstance(op, ops.Choose) else 0)
        _note_failure(stepper, run)  # A thread stops before the assertion that it fails.
        run.registers = {**stepper.registers}
        run.at = dict.fromkeys(_labels_at_rest(thread.code, trace), 1)
        return stepper.pc == trace.stop and not stepper.blocked


def _note_failure(stepper: Stepper, run: UnrolledThread) -> None:
    op = stepper.op
    if isinstance(op, ops.Assert) and fails(op, stepper.registers):
        run.failures.append(Failure(1, op.site, len(run.events), op.fault))


def _add_event(run: UnrolledThread, thread: int, concrete: ConcreteEvent) -> Event:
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


def _labels_at_rest(code: ops.Code, trace: ThreadTrace) -> Iterator[str]:
    """The labels of the statement that a thread has come to, if it has done nothing of it yet."""
    statements = 0
    for op in (code.ops[pc] for pc in reversed(trace.path)):
        statements += isinstance(op, ops.Statement)
        if statements > 1 or not isinstance(op, ops.Label | ops.Statement | ops.Mark):
            return
        if isinstance(op, ops.Label):
            yield op.name
