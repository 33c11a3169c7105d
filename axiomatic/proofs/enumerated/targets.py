"""`check`, `races` and `live` by enumeration, for a program without an image. `bound` may be None."""

from collections.abc import Callable
from functools import cache
from math import inf

from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.findings import Finding
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.enumeration.threads.plain import State
from axiomatic.program import ops
from axiomatic.program.analysis import may_fault
from axiomatic.program.expressions import evaluate
from axiomatic.program.program import Observable, Program, Property
from axiomatic.proofs.answers import Conclusion, ProgramError, Verdict, only_named
from axiomatic.proofs.enumerated.plain import enumeration, error_in, refuse_filter, refuse_gaps, state_of
from axiomatic.proofs.enumerated.search import ENUMERATION
from axiomatic.proofs.enumerated.stopping import STOPPED, with_stops
from axiomatic.proofs.truncation import extends
from axiomatic.proofs.undefined import possible_checks, race_in
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.witnesses.explanations import Liveness, Stuck
from axiomatic.witnesses.runs.rerun import rerun, reruns
from axiomatic.witnesses.witness import Witness

_FAULT, _ASSERTION, _CLAIMS = range(3)  # Ranks. The race follows the claims, and the questions follow that.


class Targets:
    """Findings are ranked as `Reachability` ranks them, so that the engine does not change the verdict."""

    def __init__(self, program: Program, model: Model, bound: int | None) -> None:
        self.source, self.model = program, model
        self.program, self.anywhere = with_stops(only_named(program), extends(program, model))
        stops = {f"{STOPPED} {n}": Observable(n, STOPPED) for n in range(len(program.threads))}
        self.stops = stops if any(claim.quantifier == "never" for claim in program.properties) else {}
        watched = self.program._replace(observables={**self.program.observables, **self.stops})
        self.search = enumeration(watched, model, "safety", bound)
        claims = [claim for claim in program.properties if claim.quantifier != "exists"]
        self.claims = dict(enumerate(claims, _CLAIMS))
        self.race = _CLAIMS + len(claims)
        self.claims |= enumerate(
            (claim for claim in program.properties if claim not in claims), self.race + 1
        )
        self.best: Conclusion | ProgramError | None = None
        self.rank = inf
        possible = {
            _FAULT: may_fault(program),
            _ASSERTION: any(isinstance(op, ops.Assert) for op in program.ops),
            self.race: bool(possible_checks(program, model)),
        }
        self.worst = min([*self.claims, *(rank for rank, may in possible.items() if may)], default=0)
        if possible[self.race]:
            _refuse_inexact(self.search)
        if self.claims:
            rank_of = cache(self._rank_of)
            self.search.watch = lambda state, ended: rank_of(state, ended) < self.rank

    def answer(self) -> Task[Conclusion]:
        patience = _patience(self.search)
        for finding in self.search.findings():
            if finding:
                self._consider(finding)
            patience -= self.best is not None
            if self.rank <= self.worst or patience < 0:
                break
            yield
        if isinstance(self.best, ProgramError):
            raise self.best
        return self.best or _without_finding(self.source, self.search, "unreachable")

    def _rank_of(self, state: State, ended: bool) -> float:
        values = dict(zip(self.search.program.observables, state, strict=True))
        if not ended and self.anywhere:
            return inf
        final = ended and not any(map(values.get, self.stops)) and evaluate(self.program.filter, values) != 0
        for rank, claim in self.claims.items():
            reached = (evaluate(claim.condition, values) != 0) != (claim.quantifier == "forall")
            if reached and (final or claim.quantifier == "never"):
                return rank
        return inf

    def _consider(self, finding: Finding) -> None:
        if finding.kind == "complete":
            ended = all(t.state == "ended" for t in finding.run.threads)
            stops = [t.registers.get(STOPPED, 0) for t in finding.run.threads if self.stops]
            for witness in reruns(self.program, self.model, finding.run):
                if (rank := self._rank_of((*state_of(witness), *stops), ended)) < self.rank:
                    claim = self.claims[int(rank)]
                    self._keep(rank, "reachable", witness, claim)
        elif finding.kind == "fault":
            # A thread goes on after a failed assertion, but only its first failure means anything.
            if (error := error_in(self.program, self.model, finding)) and not error.witness.failed_assertions:
                self.rank, self.best = _FAULT, error
        else:
            rank = self.race if finding.kind == "race" else _ASSERTION
            found = rerun(self.program, self.model, finding.run) if rank < self.rank else None
            if found and _confirms(self.search, finding, found):
                self._keep(rank, "undefined" if finding.kind == "race" else "reachable", found)

    def _keep(self, rank: float, verdict: Verdict, witness: Witness, claim: Property | None = None) -> None:
        refutes = rank <= self.race
        answer = Conclusion(self.source, self.model, verdict, ENUMERATION, witness=witness, refutes=refutes)
        if verdict == "undefined":
            refuse_filter(self.program)
            answer = answer._replace(undefined=race_in(witness))
        self.rank, self.best = rank, answer._replace(claim=claim if refutes else None)


def races(
    program: Program, model: Model, asked: Model, racy: Callable[[Witness], Conclusion], bound: int | None
) -> Task[Conclusion]:
    """`asked` is the model with a definition of a race."""
    search = enumeration(program, asked, "safety", bound)
    _refuse_inexact(search)
    if found := (yield from _first(search, "race", model)):
        return racy(found[1])
    return _without_finding(program, search, "race-free")._replace(model=model)


def hangs(program: Program, model: Model, bound: int | None) -> Task[Conclusion]:
    """Under memory fairness."""
    search = enumeration(program, model, "liveness", bound)
    if not (found := (yield from _first(search, "hang", model))):
        return _without_finding(program, search, "holds")
    threads = zip(program.threads, found[0].run.threads, strict=True)
    stuck = [Stuck(thread.name, thread.sites[at.site]) for thread, at in threads if at.state == "spins"]
    answer = Conclusion(program, model, "fails", ENUMERATION, witness=found[1], refutes=True)
    return answer._replace(explanation=Liveness("memory", stuck=stuck))


def _first(search: Enumeration, kind: str, model: Model) -> Task[tuple[Finding, Witness] | None]:
    """A fault goes before it, as an error."""
    program, found = search.program, None
    patience = _patience(search) if may_fault(program) else 0
    for finding in search.findings():
        if finding and (error := error_in(program, model, finding)):
            raise error
        if finding and finding.kind == kind and not found and (witness := rerun(program, model, finding.run)):
            found = (finding, witness) if _confirms(search, finding, witness) else None
        if found and (patience := patience - 1) < 0:
            break
        yield
    return found


def _confirms(search: Enumeration, finding: Finding, witness: Witness) -> bool:
    """Unless the search is exact, a race is only suspected."""
    return search.exact or finding.kind != "race" or any(map(witness.evaluator.holds, search.model.undefined))


def _patience(search: Enumeration) -> float:
    """The pauses for which it goes on after a finding, in case there is a worse one."""
    return 200 if search.bound is None else inf


def _refuse_inexact(search: Enumeration) -> None:
    if not search.finds_races:
        raise UnsupportedError(f"the enumeration could miss a race under {search.model.name}")


def _without_finding(program: Program, search: Enumeration, proved: Verdict) -> Conclusion:
    refuse_gaps(search)
    # Each was judged with all its dependencies, and may stand for a run with fewer.
    if search.progress.unsure:
        raise UnsupportedError("the enumeration could not trace a dependency to its read")
    if not search.progress.cut:
        return Conclusion(program, search.model, proved, ENUMERATION)
    assert search.bound is not None
    return Conclusion(program, search.model, "bounded", ENUMERATION, {"unroll": search.bound})
