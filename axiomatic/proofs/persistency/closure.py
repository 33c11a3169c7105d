"""The least set of memories that is closed under running, recovering and crashing."""

from collections import deque
from functools import partial
from math import inf

from axiomatic.cat.model import Model
from axiomatic.program.expressions import Address, Expr, evaluate
from axiomatic.program.ops import WITH_EVENTS
from axiomatic.program.program import Program, Property
from axiomatic.proofs.answers import Conclusion, Options, ProgramError
from axiomatic.proofs.methods import by
from axiomatic.proofs.persistency.alternations import limited
from axiomatic.proofs.persistency.cuts import deepening
from axiomatic.proofs.persistency.eras import Covered, Crash, Era, EraSearch, Finding, Memory, crash_free
from axiomatic.support.clock import tick
from axiomatic.support.scheduler import Scheduler, Stream
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.history import History, Interrupted

_SMALL = 16  # Events, up to which a truth table beats exploring.


def engine_for(era: Era, options: Options, once: bool) -> EraSearch:
    """`once` says that the engine will be started from one memory only."""
    events = sum(isinstance(op, WITH_EVENTS) for op in era.program.ops)
    small = once and not era.program.has_loops and events <= _SMALL
    unrolls = options.engine != "auto" or options.unroll is not None or options.method == "unroll"
    if small or unrolls or profile_of(era.model).machine != "ex86":
        return partial(deepening, era, options)
    from axiomatic.proofs.persistency.explored import Explored

    return Explored(era, options).with_axioms


class Closure:
    """Eras take turns, so a failure is found even if one of them never ends. `program` must be compiled."""

    def __init__(
        self, program: Program, model: Model, options: Options, cells: tuple[Address, ...], wanted: Expr = 1
    ) -> None:
        def era(part: Program) -> Era:
            part = part if options.alternations is None else limited(part, options.alternations)
            return Era(crash_free(part), model, cells, wanted)

        self.program, self.era = program, era(program)
        self.limit = inf if options.crashes is None else options.crashes
        self.crashes: dict[Memory, int] = {}  # The fewest that are known to lead to each memory.
        self.covered: Covered | None = None  # What was last known to hold of all eras together.
        # An era goes by the memory that it starts from, and the first by None.
        self._origin: dict[Memory, tuple[Memory | None, Crash]] = {}
        self._covered: dict[Memory | None, Covered] = {}
        self._ends: dict[Memory | None, list[Crash]] = {None: []}
        self._eras = Scheduler[tuple[Memory | None, Finding]]()
        self._eras.add(self._labelled(None, engine_for(self.era, options, True)(self.era.initial)))
        self._recover = program.recovery and engine_for(era(program.recovery), options, False)

    def search(self) -> Conclusion | None:
        """The first failure, if there is one."""
        covered = self._covered
        while self._eras:
            for start, finding in self._eras.turn():
                tick()
                if isinstance(finding, Covered):
                    covered[start] = finding
                elif isinstance(finding, Conclusion):
                    crashes = self._history(start)
                    return finding._replace(explanation=History(crashes, None) if crashes else None)
                else:
                    self._ends[start].append(finding)
                    if answer := self._reach(start, finding):
                        return answer
            if len(covered) == len(self._ends):
                self.covered = self._together(self.limit)
        return None

    def _labelled(
        self, start: Memory | None, findings: Stream[Finding]
    ) -> Stream[tuple[Memory | None, Finding]]:
        try:
            for finding in findings:
                yield None if finding is None else (start, finding)
        except ProgramError as error:
            if start is not None:  # An error in a recovery makes sense only with the crashes before it.
                error.explanation = History(self._history(start), None)
            raise

    def _reach(self, start: Memory | None, crash: Crash) -> Conclusion | None:
        """A memory that turns out to need fewer crashes brings all that follows it closer too."""
        pending = deque([(start, crash)])
        while pending:
            start, crash = pending.popleft()
            memory, count = crash.memory, 1 if start is None else self.crashes[start] + 1
            if count >= self.crashes.get(memory, inf):
                continue
            self.crashes[memory], self._origin[memory] = count, (start, crash)
            if count > self.limit:
                continue
            if claim := self._broken_claim(memory):
                history = History(self._history(memory), claim)
                answer = Conclusion(self.program, self.era.model, "reachable", by("crash cuts"), refutes=True)
                return answer._replace(witness=history.crashes[-1], explanation=history, claim=claim)
            if memory in self._ends:
                pending += ((memory, later) for later in self._ends[memory])
            elif self._recover:
                self._ends[memory] = []
                self._eras.add(self._labelled(memory, self._recover(memory)))
        return None

    def _broken_claim(self, memory: Memory) -> Property | None:
        claims = self.program.crash_claims
        values = self.era.reset | self.era.named(memory) if claims else {}
        return next((claim for claim in claims if evaluate(claim.condition, values) != 0), None)

    def _history(self, memory: Memory | None) -> list[Interrupted]:
        crashes = []
        while memory is not None:
            memory, crash = self._origin[memory]
            crashes.append(crash.execution())
        return crashes[::-1]

    def so_far(self) -> Covered | None:
        """What is known when a limit has stopped the search, as it must if recovery counts the crashes."""
        if self.covered or None not in self._covered:
            return self.covered
        waiting = (start for start in self._ends if start is not None and start not in self._covered)
        fewest = min(map(self.crashes.__getitem__, waiting), default=0)
        return self._together(fewest - 1) if fewest > 1 else None

    def recovered(self) -> list[int]:
        """The number of crashes before each recovery that has been searched."""
        return [self.crashes[start] for start in self._covered if start is not None]

    def _together(self, crashes: float) -> Covered:
        parts, bound = self._covered.values(), dict[str, int]()
        for name, value in (item for part in parts for item in part.bound.items()):
            bound[name] = min(value, bound.get(name, value))
        if max(self.crashes.values(), default=0) > crashes:
            bound["crashes"] = int(crashes)
        return Covered(by("together", *dict.fromkeys(part.method for part in parts)), bound)
