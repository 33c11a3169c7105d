"""Eras by the operational model, which also decides programs with loops."""

from collections.abc import Callable
from functools import cached_property, partial

from axiomatic.explorers import trace
from axiomatic.explorers.ex86.runs import Crashed, Left, Runs
from axiomatic.explorers.results import Bounded, FaultError, Reachable
from axiomatic.program.ops import Load
from axiomatic.proofs.answers import Options, bounds
from axiomatic.proofs.methods import by
from axiomatic.proofs.persistency.alternations import is_past_bound
from axiomatic.proofs.persistency.cuts import deepening, unrolled_to, wants_deepening
from axiomatic.proofs.persistency.eras import Covered, Crash, Era, Finding, Memory, with_crash
from axiomatic.proofs.traces import error_at, reachable
from axiomatic.support.clock import LimitError, OutOfTimeError, TimeLimit, tick
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Stream, alongside
from axiomatic.witnesses.history import Interrupted
from axiomatic.witnesses.replay import replay

_HEAD_START = 2.0  # Seconds before the axioms get a share of the time.
_SHARE = 0.25


class Explored:
    def __init__(self, era: Era, options: Options) -> None:
        self.era, self.options = era, options

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self.era.program, self.era.cells)

    def alone(self, start: Memory) -> Stream[Finding]:
        era, method = self.era, by("forward")
        try:
            for found in self._runs.explore(start):
                if isinstance(found, Left):
                    yield Crash(found.memory, partial(self._execution, start, found.memory, found.how))
                elif isinstance(found, Reachable):
                    yield reachable(era.starting_from(start), era.model, found, method)
                    return
                elif isinstance(found, Bounded):
                    most = min([found.size, *self._bound().values()])
                    yield Covered(by("backward"), {"alternations": most})
                elif found is None:
                    yield None
                else:
                    method = by("backward")
        except FaultError as fault:
            raise error_at(era.starting_from(start), era.model, fault) from None
        yield Covered(method, self._bound())

    def _bound(self) -> dict[str, int]:
        """The alternation bound, if it stopped a thread."""
        most = self.options.alternations
        nodes = (node for process in self._runs.system.processes for node in process.nodes)
        previous = (node.process.code.ops[node.pc - 1] for node in nodes if node.pc)
        return {"alternations": most} if most is not None and any(map(is_past_bound, previous)) else {}

    def _execution(self, start: Memory, memory: Memory, how: Callable[[], Crashed]) -> Interrupted:
        era, (run, durable) = self.era, how()
        written = [cell for cell in era.cells if cell in (run.coherence or {})]
        program, values = with_crash(era.starting_from(start), written), era.named(memory)
        reads = tuple(
            trace.TraceEvent(pc, op, cell, values[op.target], source=durable.get(cell))
            for pc, (op, cell) in enumerate(zip(program.threads[-1].code.ops, written, strict=True))
            if isinstance(op, Load)
        )
        crash = trace.ThreadTrace(reads, (), tuple(range(len(reads))), len(reads))
        execution = replay(program, era.model, run._replace(runs=(*run.runs, crash)))
        assert execution, "the axioms reject a crash of the operational model"
        return Interrupted(execution.evaluator, era.model, values)

    def with_axioms(self, start: Memory) -> Stream[Finding]:
        """SAT copes better with wide concurrency, so it gets a share of the time if exploring is slow."""
        covered = False  # Within a bound on alternations alone, which says more than one on loops.
        try:
            for finding in alongside(self.alone(start), self._by_axioms(start), _SHARE, _HEAD_START):
                if not wants_deepening(finding):
                    covered |= isinstance(finding, Covered)
                    yield finding
                elif not covered:
                    yield finding
        except OutOfTimeError:
            raise
        except (LimitError, UnsupportedError):
            yield from deepening(self.era, self.options, start)

    def _by_axioms(self, start: Memory) -> Stream[Finding]:
        """SAT cannot pause, so a loop bound that takes too long is tried again with twice the time."""
        seconds = _HEAD_START * _SHARE
        for bound in bounds(self.options):
            while not (findings := self._attempt(bound, start, seconds)):
                seconds *= 2
                yield None
            yield from findings
            if not wants_deepening(findings[-1]):
                return
            yield None

    def _attempt(self, bound: int, start: Memory, seconds: float) -> list[Finding]:
        try:
            with TimeLimit(seconds):
                return list(unrolled_to(bound, self.era, self.options, start))
        except LimitError:
            tick()
            return []
