"""What each finding means for `check`, `races` and `live`."""

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, ProgramError, Verdict, program_error
from axiomatic.proofs.enumerated.search import ENUMERATION, Decision, Question
from axiomatic.proofs.undefined import Undefined
from axiomatic.witnesses.explanations import Liveness, Racing, Unordered
from axiomatic.witnesses.runs.findings import Evidence
from axiomatic.witnesses.witness import Witness


def safety(program: Program, model: Model, options: Options) -> Conclusion:
    return Decision(program, model, options, Question("safety", "unreachable", _failure)).answer()


def race_freedom(program: Program, model: Model, options: Options) -> Conclusion:
    """The races are those that the model defines."""
    return Decision(program, model, options, Question("safety", "race-free", _race)).answer()


def termination(program: Program, model: Model, options: Options) -> Conclusion:
    """Under memory fairness."""
    return Decision(program, model, options, Question("liveness", "holds", _hang)).answer()


def error_of(evidence: Evidence) -> ProgramError | None:
    """If the finding is a fault, and the model allows it."""
    witness = evidence.witness if evidence.finding.kind == "fault" else None
    if witness is None:
        return None
    assert witness.mishap and witness.mishap.fault
    error = program_error(witness.mishap.span, witness.mishap.fault, witness)
    error.explanation = evidence.misuse()
    return error


def _found(evidence: Evidence, verdict: Verdict, witness: Witness) -> Conclusion:
    return Conclusion(evidence.program, evidence.model, verdict, ENUMERATION, witness=witness, refutes=True)


def _failure(evidence: Evidence) -> Conclusion | None:
    if error := error_of(evidence):
        violation, message = error.fault
        if violation is None:
            raise error
        undefined = Undefined(violation, message, (error.span,))
        answer = _found(evidence, "undefined", error.witness)
        return answer._replace(undefined=undefined, explanation=error.explanation)
    if evidence.finding.kind == "assertion" and evidence.witness:
        return _found(evidence, "reachable", evidence.witness)
    racy = _race(evidence)
    if racy is None:
        return None
    undefined = Undefined("race", "the model's check for undefined behaviour fails", ())
    if isinstance(race := racy.explanation, Unordered | Racing):
        spans = tuple(step.span for step in (race.first, race.second) if step.span)
        undefined = Undefined("race", f"a data race on {race.first.location}", spans)
    return racy._replace(verdict="undefined", undefined=undefined, refutes=True)


def _race(evidence: Evidence) -> Conclusion | None:
    if error := error_of(evidence):
        raise error
    race = evidence.race()
    if race is None or race.witness is None:
        return None
    steps = [race.witness.step(n) for n in race.finding.events]
    why = race.unordered() or (Racing(*steps) if len(steps) == 2 else None)
    return _found(race, "racy", race.witness)._replace(refutes=False, explanation=why)


def _hang(evidence: Evidence) -> Conclusion | None:
    if error := error_of(evidence):
        raise error
    if evidence.finding.kind != "hang" or evidence.waits_for_nobody() or not evidence.witness:
        return None
    stuck = Liveness("memory", stuck=evidence.stuck())
    return _found(evidence, "fails", evidence.witness)._replace(explanation=stuck)
