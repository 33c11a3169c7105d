"""A run of a program without an image, confirmed by running its threads again. That gives dependencies."""

from collections.abc import Iterator, Mapping

from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.findings import Partial, Run
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program import ops
from axiomatic.program.expressions import Value
from axiomatic.program.program import Program, Thread
from axiomatic.program.stepper import Stepper
from axiomatic.support.clock import tick
from axiomatic.witnesses.concrete import add_event, each_allowed, note_failure, refuse_length
from axiomatic.witnesses.witness import Witness


def rerun(
    program: Program, model: Model, run: Run, observed: Mapping[str, Value] | None = None
) -> Witness | None:
    """None if the model rejects the run. `program` is compiled for it; `observed` is as in `allowed`."""
    return next(reruns(program, model, run, observed), None)


def reruns(
    program: Program, model: Model, run: Run, observed: Mapping[str, Value] | None = None
) -> Iterator[Witness]:
    """One for each choice of final writes that the model allows."""
    own = [[n for n, event in enumerate(run.events) if event.thread == t] for t in range(len(run.threads))]
    refuse_length(list(map(len, own)))
    threads = [_followed(thread, t, run, own[t]) for t, thread in enumerate(program.threads)]
    events = {
        n: event for t, made in enumerate(threads) for n, event in zip(own[t], made.events, strict=True)
    }
    graph = Graph(program, Unrolling(), threads)
    sources = {
        event: graph.cells[address][0] if source is None else events[source]
        for n, event in events.items()
        for address, source in [(run.events[n].address, run.events[n].source)]
        if event.read and address is not None
    }
    chains = {
        cell: [first, *(events[n] for n in run.coherence.get(cell, ()))]
        for cell, (first, *_) in graph.cells.items()
    }
    return (Witness(found, model) for found in each_allowed(graph, model, sources, chains, observed))


def _followed(thread: Thread, number: int, run: Run, own: list[int]) -> UnrolledThread:
    """A thread that has ended or failed goes on after its last event, up to its end or its failure."""
    made, stepper, told = UnrolledThread(), Stepper(thread), run.threads[number]
    choices = iter(told.choices)
    while op := stepper.op:
        tick()
        left = len(own) - len(made.events)
        if not left and told.state not in ("ended", "failed"):
            break
        coming = run.events[own[-left]] if left else None
        failures = len(made.failures)
        note_failure(stepper, made)
        if not left and told.state == "failed" and len(made.failures) > failures:
            break
        given: Value | Partial = 0
        if isinstance(op, ops.Choose):
            given = next(choices)
        elif isinstance(op, ops.StoreConditional):
            given = int(bool(coming and coming.site == op.site and "W" in coming.tags))
        elif isinstance(op, ops.WITH_EVENTS):
            if coming is None:
                break
            given = coming.read or 0
        elif isinstance(op, ops.Statement):
            made.statements.append((1, op.site, len(made.events)))
        assert not isinstance(given, Partial)
        for concrete in stepper.step(given)[:left]:  # A run may end between the halves of an update.
            _compare(add_event(made, number, concrete), run, own)
    made.registers = {**stepper.registers}
    return made


def _compare(event: Event, run: Run, own: list[int]) -> None:
    told = run.events[own[event.index]]
    if event.address != told.address or ("W" in event.tags and event.value != told.written):
        raise RuntimeError(f"the enumeration has {told} where the thread's code gives {event}")
