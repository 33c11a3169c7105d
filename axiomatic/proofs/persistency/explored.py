"""Eras by the operational model, which also decides programs with loops."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from time import perf_counter

from axiomatic.explorers import trace
from axiomatic.explorers.ex86.runs import Crashed, Left, Runs
from axiomatic.explorers.results import Bounded, FaultError, Reachable, UnsupportedError
from axiomatic.program.ops import Load
from axiomatic.program.program import Property
from axiomatic.proofs.answers import Conclusion, Options, bounds, program_error
from axiomatic.proofs.persistency.alternations import is_past_bound
from axiomatic.proofs.persistency.cuts import deepening, unrolled_to, wants_deepening
from axiomatic.proofs.persistency.eras import Covered, Crash, Era, Finding, Memory, with_crash
from axiomatic.support.clock import LimitError, OutOfTimeError, TimeLimit, tick
from axiomatic.witnesses.history import Interrupted
from axiomatic.witnesses.replay import replay

_HEAD_START = 2.0  # Seconds before the axioms get a share of the time.
_SHARE = 4  # After that, they get one part in this many.


class Explored:
    def __init__(self, era: Era, options: Options) -> None:
        self.era, self.options = era, options

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self.era.program, self.era.cells)

    def alone(self, start: Memory) -> Iterator[Finding]:
        era, method = self.era, "state space"
        try:
            for found in self._runs.explore(start):
                if isinstance(found, Left):
                    yield Crash(found.memory, partial(self._execution, start, found.memory, found.how))
                elif isinstance(found, Reachable):
                    witness = replay(era.starting_from(start), era.model, found.trace)
                    assert witness, "the axioms reject a run of the operational model"
                    question = isinstance(found.cause, Property) and found.cause.quantifier == "exists"
                    yield Conclusion(
                        era.program, era.model, "reachable", method, witness=witness, refutes=not question
                    )
                    return
                elif isinstance(found, Bounded):
                    yield Covered(
                        "backward search", {"alternations": min([found.size, *self._bound().values()])}
                    )
                elif found is None:
                    yield None
                else:
                    method = "backward search"
        except FaultError as fault:
            witness = replay(era.starting_from(start), era.model, fault.trace)
            assert witness, "the axioms reject a fault of the operational model"
            raise program_error(fault.span, fault.fault, witness) from None
        yield Covered(method, self._bound())

    def _bound(self) -> dict[str, int]:
        """The alternation bound, if it stopped a thread."""
        most = self.options.alternations
        nodes = (node for process in self._runs.system.processes for node in process.nodes)
        if most is None or not any(
            node.pc and is_past_bound(node.process.code.ops[node.pc - 1]) for node in nodes
        ):
            return {}
        return {"alternations": most}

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

    def with_axioms(self, start: Memory) -> Iterator[Finding]:
        """SAT copes better with wide concurrency, so it gets a share of the time if exploring is slow."""
        depths, spent, due, covered = bounds(self.options), 0.0, _HEAD_START, False
        depth, resumed = next(depths), perf_counter()
        try:
            for finding in self.alone(start):
                spent += perf_counter() - resumed
                yield finding
                covered |= isinstance(finding, Covered)
                if finding is None and spent > due:
                    due *= 2
                    seconds = spent / _SHARE
                    while attempt := self._attempt(depth, start, seconds):
                        (*crashes, last), taken = attempt
                        yield from crashes
                        if not wants_deepening(last):
                            yield last
                            return
                        if not covered:  # A bound on alternations alone says more than one on loops.
                            yield last
                        depth, seconds = next(depths), seconds - taken
                resumed = perf_counter()
        except OutOfTimeError:
            raise
        except (LimitError, UnsupportedError):
            yield from deepening(self.era, self.options, start)

    def _attempt(self, depth: int, start: Memory, seconds: float) -> tuple[list[Finding], float] | None:
        """The findings at one loop bound and the time that they took, if `seconds` is enough."""
        started = perf_counter()
        try:
            with TimeLimit(seconds):
                tick()
                return list(unrolled_to(depth, self.era, self.options, start)), perf_counter() - started
        except LimitError:
            tick()
            return None
