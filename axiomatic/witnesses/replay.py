"""From an explorer's trace to an execution that the axioms accept.

Explorers and axioms define the models independently, so every witness that passes here has two proofs.
"""

from collections.abc import Iterator, Mapping

from axiomatic.cat.model import Model
from axiomatic.explorers.trace import EventId, ThreadTrace, Trace
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program import ops
from axiomatic.program.expressions import Value
from axiomatic.program.program import Program, Thread
from axiomatic.program.stepper import Stepper
from axiomatic.support.clock import tick
from axiomatic.witnesses.concrete import add_event, allowed, note_failure, refuse_length
from axiomatic.witnesses.witness import Witness


def replay(
    program: Program, model: Model, trace: Trace, observed: Mapping[str, Value] | None = None
) -> Witness | None:
    """The execution of `trace`, or None if the program's code or the model rejects it.

    `program` is the compiled one that was explored. Without a coherence order a cell may have several final
    values; `observed` says which to take.
    """
    refuse_length([len(run.events) for run in trace.runs])
    rerun = _Rerun()
    if not all(map(rerun.follows, program.threads, trace.runs)):
        return None
    graph, reads, writes = Graph(program, Unrolling(), rerun.runs), rerun.reads, rerun.writes
    sources = {}
    for at, event in trace.accesses():
        if event.read is not None:
            assert event.address is not None
            source = graph.cells[event.address][0] if event.source is None else writes[event.source]
            if (source.address, source.value) != (event.address, event.read):
                return None
            sources[reads[at]] = source
    chains = {
        cell: [events[0], *(writes[at] for at in trace.coherence.get(cell, ()))]
        if trace.coherence is not None
        else [event for event in events if "W" in event.tags]
        for cell, events in graph.cells.items()
    }
    evaluator = allowed(graph, model, sources, chains, observed)
    return Witness(evaluator, model) if evaluator else None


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
            note_failure(stepper, run)
            if isinstance(op, ops.Statement):
                run.statements.append((1, op.site, len(run.events)))
            if isinstance(op, ops.WITH_EVENTS):
                index, event = next(traced)
                made = [add_event(run, number, concrete) for concrete in stepper.step(event.read or 0)]
                self.reads[number, index], self.writes[number, index] = made[0], made[-1]
                access = made[-1].address, made[-1].value
                if event.address is not None and access != (event.address, event.written):
                    return False
            else:
                stepper.step(next(choices) if isinstance(op, ops.Choose) else 0)
        note_failure(stepper, run)  # A thread stops before the assertion that it fails.
        run.registers = {**stepper.registers}
        run.at = dict.fromkeys(_labels_at_rest(thread.code, trace), 1)
        return stepper.pc == trace.stop and not stepper.blocked


def _labels_at_rest(code: ops.Code, trace: ThreadTrace) -> Iterator[str]:
    """The labels of the statement that a thread has come to, if it has done nothing of it yet."""
    statements = 0
    for op in (code.ops[pc] for pc in reversed(trace.path)):
        statements += isinstance(op, ops.Statement)
        if statements > 1 or not isinstance(op, ops.Label | ops.Statement | ops.Mark):
            return
        if isinstance(op, ops.Label):
            yield op.name
