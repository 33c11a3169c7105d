"""`robust` for a C program."""

from axiomatic.cat.facts import facts_of
from axiomatic.cat.increments import ways_back_of
from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, ProgramError
from axiomatic.proofs.enumerated.search import ENUMERATION, Decision, Question, refuse_engines
from axiomatic.proofs.enumerated.verdicts import error_of
from axiomatic.proofs.methods import by
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import SourceError
from axiomatic.targets.profiles import built_in, profile_of
from axiomatic.witnesses.rejection import Rejection
from axiomatic.witnesses.runs.findings import Evidence


def robustness(program: Program, model: Model, against: Model, options: Options) -> Conclusion:
    refuse_engines(program, options)
    if lack := _lack(model, against):
        raise SourceError(program.source.span(0), f"robust on a C program needs {lack}")
    profile = profile_of(against)
    if profile.includes_sc and not profile.sequential:  # Only against SC can spins be left out.
        try:
            with TimeLimit(remaining() / 2):
                answer = _decided(program, model, built_in("sc"), options)
            if answer.verdict == "robust":
                return answer._replace(method=by("robust against sc", answer.method))
        except (LimitError, ProgramError):
            pass  # The next search has the last word.
    return _decided(program, model, against, options)


def _lack(model: Model, against: Model) -> str | None:
    if not (model.ordered and facts_of(model).atomic):
        return f"a model with a coherence order and atomic updates, which {model.name} is not known to have"
    if ways_back_of(against, frozenset()) is None:
        return f"a model for --against whose axioms forbid cycles of po, rf, co and fr, unlike {against.name}"
    return None


def _decided(program: Program, model: Model, against: Model, options: Options) -> Conclusion:
    faults: list[ProgramError] = []

    def violation(evidence: Evidence) -> Conclusion | None:
        if not faults and (error := error_of(evidence)):
            faults.append(error)
        if evidence.finding.kind != "cycle" or not (witness := evidence.witness):
            return None
        if all(map(witness.evaluator.holds, against.axioms)):
            if evidence.exact:
                raise RuntimeError(f"the enumeration found a cycle that {against.name} allows")
            return None
        answer = Conclusion(program, model, "not-robust", ENUMERATION, witness=witness, refutes=True)
        return answer._replace(explanation=Rejection(witness, against, needs_completion=False))

    answer = Decision(program, model, options, Question("robustness", "robust", violation, against)).answer()
    if faults and not answer.witness:  # Nobody knows what would have followed.
        raise faults[0]
    return answer
