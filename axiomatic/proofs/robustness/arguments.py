"""The arguments that hold for every loop count. One that does not apply raises UnsupportedError."""

from axiomatic.explorers.queries.robustness import search_robustness
from axiomatic.explorers.results import Proved, UnsupportedError
from axiomatic.explorers.search import Task
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.robustness.refinement import is_robust_as_causal
from axiomatic.proofs.robustness.static import StaticTest
from axiomatic.proofs.robustness.violations import Question
from axiomatic.witnesses.rejection import Rejection
from axiomatic.witnesses.replay import replay

# For each model, the explorer whose proof carries over to it.
EXPLORERS = {"tso": "tso", "pso": "pso", "ra": "ra", "sra": "ra", "wra": "ra"}
_METHODS = {"tso": "attacker reduction", "pso": "attacker reduction", "ra": "monitored SC search"}


def proved(question: Question, method: str) -> Conclusion:
    return Conclusion(question.program, question.model, "robust", method)


def refuted(question: Question, violation: Rejection, method: str) -> Conclusion:
    program, model, _, _ = question
    return Conclusion(
        program, model, "not-robust", method, witness=violation.witness, explanation=violation, refutes=True
    )


def by_exploration(question: Question) -> Task[Conclusion]:
    program, model, against, _ = question
    explorer = EXPLORERS[model.builtin or ""]
    found, method = (yield from search_robustness(program, explorer)), _METHODS[explorer]
    if isinstance(found, Proved):
        if model.builtin == "wra":
            from axiomatic.explorers.queries.races import search_races

            if not isinstance((yield from search_races(program)), Proved):
                raise UnsupportedError("with a write-write race, WRA may allow more than RA")
            method += ", and no write-write race"
        return proved(question, method)
    # SRA may forbid what RA allows, and a model other than SC may accept the cycle.
    witness = None if question.needs_completion else replay(program, model, found.trace)
    if witness is None or all(map(witness.evaluator.holds, against.axioms)):
        raise UnsupportedError("the explorer's violation is not one for these models")
    return refuted(question, question.rejection(witness), method)


def by_static_cycles(question: Question, test: StaticTest) -> Task[Conclusion]:
    if (yield from test.search()):
        return proved(question, "static cycle test")
    if question.model.builtin == "power" and (yield from is_robust_as_causal(question.program, test.threads)):
        return proved(question, f"its fences make it release/acquire; {_METHODS['ra']}")
    raise UnsupportedError("some cycles remain")
