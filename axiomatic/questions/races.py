"""Is there a race? Unless the model defines one, it is two writes to a cell that (po | rf)+ misses."""

from functools import partial

from axiomatic.cat.compiler import library
from axiomatic.cat.model import Model
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import TRUE, Bit, some
from axiomatic.program.analysis import may_fault
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, refuse_faults, without_conditions, witness_for
from axiomatic.proofs.deepening import Deepening
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.proofs.reachability import Reachability
from axiomatic.proofs.undefined import possible_checks, racing
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.scheduler import Task
from axiomatic.targets.compile import compile_for
from axiomatic.targets.lock import with_lock
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.explanations import Racing
from axiomatic.witnesses.witness import Witness

_WRITE_RACES = library("write-races.cat", {})
_RACES = _WRITE_RACES.definitions["race"]


@of_any_sizes()
def races(program: Program, model: Model, options: Options) -> Conclusion:
    """`racy` or `race-free`. The program's conditions and assertions are ignored."""
    asked = model if model.undefined else model.with_flags(_WRITE_RACES.flags)
    if program.image:
        from axiomatic.proofs.enumerated.verdicts import race_freedom

        return race_freedom(program, asked, options)._replace(model=model)
    bare = without_conditions(program)._replace(crash_claims=(), recovery=None)
    program, model = compile_for(bare, model), with_lock(program, model)
    if model.undefined and not (possible_checks(program, model) or may_fault(program)):
        return Conclusion(program, model, "race-free", by("nothing can race"))
    if options.engine == "enumerate":
        from axiomatic.proofs.enumerated.plain import deepened

        return deepened(program, model, options, partial(_enumerated, program, model, asked))
    proofs = partial(_proofs, program, model, asked)
    return Deepening(
        program, model, options, lambda bound, part: _Races(part, model, bound, options.engine), proofs
    ).answer()


def _enumerated(program: Program, model: Model, asked: Model, bound: int | None) -> Task[Conclusion]:
    from axiomatic.proofs.enumerated import targets
    from axiomatic.proofs.enumerated.search import ENUMERATION

    racy = partial(_racy, program, method=ENUMERATION)
    return targets.races(program, model, asked, racy, bound)


def _racy(program: Program, witness: Witness, method: Method) -> Conclusion:
    pair = (
        racing(witness)[1] if witness.model.undefined else witness.edges(witness.evaluator.value(_RACES))[0]
    )
    explanation = Racing(*pair) if len(pair) == 2 else None
    return Conclusion(program, witness.model, "racy", method, witness=witness, explanation=explanation)


def _has_race(evaluator: Evaluated) -> Bit:
    executed = evaluator.base.executed
    return some(
        bit & executed.get(x, TRUE) & executed.get(y, TRUE)
        for x, row in evaluator.value(_RACES).items()
        for y, bit in row.items()
    )


class _Races(Reachability):
    """Leaving out an idle iteration only takes away happens-before, so it hides no race of two writes."""

    proved = "race-free"

    def counterexample(self) -> Conclusion | None:
        refuse_faults(self.deadlocking if self.graph.faults else self.search)
        witness = self.race() if self.model.undefined else witness_for(self.search, 1, _has_race)
        return _racy(self.program, witness, by("named", self.search.name)) if witness else None


def _proofs(program: Program, model: Model, asked: Model) -> Portfolio:
    portfolio = _explorations(program, model) if profile_of(model).causal else Portfolio(program, model)
    portfolio.add(_enumerated(program, model, asked, None))
    return portfolio


def _explorations(program: Program, model: Model) -> Portfolio:
    """Up to their first race the causal models have the same executions, so SRA decides for all."""
    from axiomatic.explorers.queries.races import Races
    from axiomatic.explorers.results import Race
    from axiomatic.proofs.traces import accepted, reporting_faults

    def explore(backward: bool) -> Task[Conclusion]:
        query = Races(program)
        if not query.is_contended():
            return Conclusion(program, model, "race-free", by("uncontended"))
        method = by("backward" if backward else "forward")
        found = yield from query.backward() if backward else query.forward()
        if isinstance(found, Race):
            return _racy(program, accepted(program, model, found.trace), method)
        return Conclusion(program, model, "race-free", method)

    portfolio = Portfolio(program, model)
    for backward in (False, True):
        portfolio.add(portfolio.noting_obstacles(reporting_faults(program, model, explore(backward))))
    return portfolio
