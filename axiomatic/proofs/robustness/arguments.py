"""The arguments that hold for every loop count. One that does not apply raises UnsupportedError."""

from axiomatic.cat.model import Model
from axiomatic.explorers.queries.robustness import search_robustness
from axiomatic.explorers.results import Proved
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, without_conditions
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.robustness.refinement import is_robust_as_causal
from axiomatic.proofs.robustness.static import StaticTest
from axiomatic.proofs.robustness.violations import Question
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.lock import has_lock
from axiomatic.targets.profiles import built_in, profile_of
from axiomatic.witnesses.replay import replay


def arguments_for(question: Question) -> tuple[Task[Conclusion] | None, StaticTest | None]:
    """The exploration and the static test, where they apply.

    Both are against SC, which serves for any other model that allows all that SC does.
    """
    if not profile_of(question.against).includes_sc:
        return None, None
    against_sc = question._replace(against=built_in("sc"))
    static = against_sc.has_normal_form and not has_lock(question.program)
    return (
        by_exploration(question) if profile_of(question.model).robust_as else None,
        StaticTest(question) if static else None,
    )


def prove_robust(program: Program, model: Model) -> Task[Method]:
    """Robustness against SC as a step in another proof."""
    question = Question(without_conditions(program), model, built_in("sc"))
    exploration, static = arguments_for(question)
    if exploration:
        answer = yield from exploration
    elif static:
        answer = yield from by_static_cycles(question, static)
    else:
        raise UnsupportedError(f"robustness against {model.name} has no proof for every loop count")
    if answer.verdict != "robust":
        raise UnsupportedError("the program is not robust")
    return answer.method


def by_exploration(question: Question) -> Task[Conclusion]:
    program, model, against, _ = question
    profile = profile_of(model)
    assert profile.robust_as
    found = yield from search_robustness(program, profile.robust_as)
    method = by("monitor" if profile.causal else "attacks")
    if isinstance(found, Proved):
        if profile.robust_as_needs_no_race:
            from axiomatic.explorers.queries.races import search_races

            if not isinstance((yield from search_races(program)), Proved):
                raise UnsupportedError("with a write-write race, WRA may allow more than RA")
            method = by("no write race", method)
        return Conclusion(program, model, "robust", method)
    # SRA may forbid what RA allows, and a model other than SC may accept the cycle.
    witness = None if question.needs_completion else replay(program, model, found.trace)
    if witness is None or all(map(witness.evaluator.holds, against.axioms)):
        raise UnsupportedError("the explorer's violation is not one for these models")
    return question.refuted(question.rejection(witness), method)


def by_static_cycles(question: Question, test: StaticTest) -> Task[Conclusion]:
    program, model, _, _ = question
    if (yield from test.search()):
        return Conclusion(program, model, "robust", by("static cycles"))
    if profile_of(model).release_acquire and (yield from is_robust_as_causal(program, test.threads)):
        return Conclusion(program, model, "robust", by("causal by fences", by("monitor")))
    raise UnsupportedError("some cycles remain")
