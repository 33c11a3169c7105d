"""From a run that the monitor has found to an execution, for the axioms to judge."""

from collections.abc import Collection, Sequence

from axiomatic.cat.model import Model
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program import ops
from axiomatic.program.expressions import Value, evaluate
from axiomatic.program.program import Program
from axiomatic.program.stepper import ConcreteEvent, Stepper, execute
from axiomatic.proofs.robustness.monitor.marks import Role
from axiomatic.proofs.robustness.monitor.search import Run, Turn
from axiomatic.support.clock import tick
from axiomatic.witnesses.concrete import add_event, allowed, note_failure, refuse_length
from axiomatic.witnesses.witness import Omission, Witness

_SHORT = 120  # Events. A longer execution is folded.
_EARLY = (Role.EARLY, Role.EARLY_AT_CUT)


class DivergedError(Exception):
    """With its true values, a thread does not take the steps that the run has."""


class Execution:
    """With `may_fold`, the monitor vouches for the steps that a long one leaves out.

    The run may be one of a looser program than this one, if their operations have the same indices.
    """

    def __init__(self, program: Program, run: Run, may_fold: bool) -> None:
        self.turns, self.entries, self.fault = run.turns, run.entries, run.fault
        self.sources, self.orders = _communication(run.turns)
        self.kept: Collection[int] = range(len(run.turns))
        self.omission: Omission | None = None
        self.within = False
        if may_fold and _events(run.turns) > _SHORT:
            self._fold()
        lengths = [0] * len(program.threads)
        for n in self.kept:
            lengths[run.turns[n].step.action.thread] += len(run.turns[n].step.action.events)
        refuse_length(lengths)
        # No early read feeds the last access, so a first pass shows what they all read.
        early = any(turn.role in _EARLY for turn in run.turns)
        value = _Rerun(run.program, self, None).written[len(run.turns) - 1] if early else None
        rerun = _Rerun(program, self, value)
        if omitted := sum(thread.omitted for thread in rerun.threads):
            self.omission = Omission(omitted, self.within)
        self.graph = Graph(program, Unrolling(), [thread.run for thread in rerun.threads])
        chains = {
            event: chain for events in self.graph.cells.values() for chain in [events[:1]] for event in events
        }
        for write in (rerun.writes[n] for order in self.orders for n in order if n in rerun.writes):
            chains[write].append(write)
        self.chains = {cell: chains[events[0]] for cell, events in self.graph.cells.items()}
        self.rf = {
            read: chains[read][0] if (source := self.sources[n]) is None else rerun.writes[source]
            for n, read in rerun.reads.items()
        }

    def witness(self, model: Model) -> Witness | None:
        """None if the model rejects it."""
        evaluator = allowed(self.graph, model, self.rf, self.chains)
        return Witness(evaluator, model, self.omission) if evaluator else None

    def _fold(self) -> None:
        """No cycle passes what comes before the guess, or needs what leads the monitor in a circle."""
        kept = [n for n, turn in enumerate(self.turns) if turn.view] or list(range(len(self.turns)))[-1:]
        whole = len(kept)
        if _events([self.turns[n] for n in kept]) > _SHORT:
            *before, last = kept
            again, kept = {self.turns[n].view: n for n in before}, before[:1]
            while (n := again[self.turns[kept[-1]].view] + 1) < last:
                kept.append(n)
            kept.append(last)
        self.kept, self.within = set(kept), len(kept) < whole


def _events(turns: Sequence[Turn]) -> int:
    return sum(len(turn.step.action.events) for turn in turns)


def _communication(turns: Sequence[Turn]) -> tuple[dict[int, int | None], list[list[int]]]:
    """Each read's source, None for an initial write, and each cell's writes in order. All by their turns."""
    sources: dict[int, int | None] = {}
    orders: dict[int, list[int]] = {}
    cut = None
    for n, (step, role, view) in enumerate(turns):
        order = orders.setdefault(step.action.cell, [])
        if view and view.guess.cut and cut is None:
            cut = len(order)
        at = cut if role is Role.LAST and cut is not None else len(order)
        if step.action.reads:
            sources[n] = len(turns) - 1 if role in _EARLY else order[at - 1] if at else None
        if step.action.writes:
            order.insert(at, n)
    return sources, list(orders.values())


def _guessed_wrong(stepper: Stepper) -> bool:
    op = stepper.op
    return (
        isinstance(op, ops.Assume)
        and op.site == ops.WRONG_GUESS
        and not evaluate(op.condition, stepper.registers)
    )


class _Thread:
    """A thread run again, of whose events only some are kept."""

    def __init__(self, program: Program, number: int) -> None:
        self.number, self.stepper, self.run = number, Stepper(program.threads[number]), UnrolledThread()
        self.keeps = True
        self.omitted = 0
        self._indices: list[int] = []  # Those that the kept events have among all.
        self._statements: set[tuple[int, int]] = set()

    def advance(self, count: int) -> None:
        """Runs so many operations that need no value."""
        for _ in range(count):
            for event in self.step(0):
                self.note(event, self.keeps)

    def step(self, given: Value) -> list[ConcreteEvent]:
        op, position = self.stepper.op, len(self.run.events)
        if op is None:
            raise DivergedError
        if self.keeps:
            note_failure(self.stepper, self.run)
        if isinstance(op, ops.Statement) and (op.site, position) not in self._statements:
            self._statements.add((op.site, position))
            self.run.statements.append((1, op.site, position))
        # Nothing depends on a kept event yet.
        if not self.run.events and not isinstance(op, ops.WITH_EVENTS):
            if (
                following := execute(self.stepper.code, self.stepper.pc, self.stepper.registers, given)
            ) is None:
                raise DivergedError
            self.stepper.pc = following
            return []
        return self.stepper.step(given)

    def note(self, event: ConcreteEvent, keeps: bool) -> Event | None:
        if not keeps:
            self.omitted += 1
            return None
        if self.omitted:
            incoming = {name: self._among_kept(sources) for name, sources in event.incoming.items()}
            event = event._replace(before=self._among_kept(event.before), incoming=incoming)
        self._indices.append(len(self._indices) + self.omitted)
        return add_event(self.run, self.number, event)

    def _among_kept(self, events: int) -> int:
        return sum(1 << n for n, index in enumerate(self._indices) if events >> index & 1)


class _Rerun:
    """Without `early`, the early reads take the values that they have under SC."""

    def __init__(self, program: Program, execution: Execution, early: Value | None) -> None:
        self.program, turns, kept = program, execution.turns, execution.kept
        self.threads = [_Thread(program, n) for n in range(len(program.threads))]
        self.reads: dict[int, Event] = {}
        self.writes: dict[int, Event] = {}
        self.written: dict[int, Value] = {}
        needed = {source for n, source in execution.sources.items() if n in kept}
        pending = list(execution.entries)  # A thread goes on from an access only when its next one is due.
        for n, (step, _, _) in enumerate(turns):
            tick()
            thread, given = self.threads[step.action.thread], step.given
            thread.advance(pending[thread.number])
            thread.keeps, stepper = n in kept, thread.stepper
            if step.path[:1] != (stepper.pc,):
                raise DivergedError
            if step.action.reads:
                given = self._read(execution, n, stepper, early)
            events = thread.step(given)
            if any("W" in event.tags for event in events) != step.action.writes or _guessed_wrong(stepper):
                raise DivergedError
            self._note(thread, n, events, n in needed)
            pending[thread.number] = len(step.path) - 1
        if early is not None and early != self.written[len(turns) - 1]:
            raise DivergedError
        if execution.fault:
            thread = self.threads[execution.fault[0]]
            thread.advance(pending[thread.number])
            note_failure(thread.stepper, thread.run)
        for thread in self.threads:
            thread.run.registers = {**thread.stepper.registers}

    def _read(self, execution: Execution, n: int, stepper: Stepper, early: Value | None) -> Value:
        source = execution.sources[n]
        if source is None:
            address = ops.address_of(stepper.code.ops[stepper.pc])
            assert address is not None
            initial = self.program.initial(evaluate(address, stepper.registers))
            if initial is None:
                raise DivergedError
            return initial
        if source < n:
            return self.written[source]
        return execution.turns[n].step.given if early is None else early

    def _note(self, thread: _Thread, n: int, events: list[ConcreteEvent], is_read: bool) -> None:
        for event in events:
            writes = "W" in event.tags
            if writes:
                assert event.value is not None
                self.written[n] = event.value
            if not thread.keeps:  # Only what it writes may matter.
                event = event._replace(tags=event.tags - {"R", "RMW"})
            if made := thread.note(event, thread.keeps or (writes and is_read)):
                if writes:
                    self.writes[n] = made
                if "R" in event.tags:
                    self.reads[n] = made
