"""The arguments that hold for every loop count. One that does not apply raises UnsupportedError."""

from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.explorers.queries.robustness import search_robustness
from axiomatic.explorers.results import Proved
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, without_conditions
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.robustness.refinement import is_robust_as_causal
from axiomatic.proofs.robustness.static import StaticTest
from axiomatic.proofs.robustness.violations import Question
from axiomatic.support.clock import LimitError, OutOfTimeError, tick
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.limits import MAX_TOTAL_EVENTS
from axiomatic.support.scheduler import Task, first_answer
from axiomatic.targets.lock import has_lock
from axiomatic.targets.profiles import built_in, profile_of
from axiomatic.witnesses.replay import replay

_HEAD_START = 32  # Pauses.
_LONG = 300  # Events in a witness.


def static_test(question: Question) -> StaticTest | None:
    """Like the other arguments it is against SC, which serves for any model that allows all that SC does."""
    against_sc = question._replace(against=built_in("sc"))
    return StaticTest(question) if against_sc.has_normal_form and not has_lock(question.program) else None


def prove_robust(program: Program, model: Model) -> Task[Method]:
    """Robustness against SC as a step in another proof."""
    question = Question(without_conditions(program), model, built_in("sc"))
    static = None if profile_of(model).robust_as else static_test(question)
    answer = yield from after_static_cycles(question, static, by_states(question))
    if answer.verdict != "robust":
        raise UnsupportedError("the program is not robust")
    return answer.method


def after_static_cycles(
    question: Question, test: StaticTest | None, other: Task[Conclusion]
) -> Task[Conclusion]:
    """The static test mostly ends at once, so it starts alone."""
    searches = [other]
    if test:
        static = by_static_cycles(question, test)
        try:
            for _ in range(_HEAD_START):
                yield next(static)
            searches.append(static)
        except StopIteration as end:
            answer: Conclusion = end.value
            return answer
        except (UnsupportedError, LimitError):
            tick()  # The time limit ends the other search too.
    return (yield from first_answer(*searches))


def by_states(question: Question) -> Task[Conclusion]:
    """By the search that was made for the model, which is faster, or else by the monitor."""
    if profile_of(question.model).robust_as:
        try:
            return (yield from by_exploration(question))
        except (UnsupportedError, LimitError) as error:
            if isinstance(error, OutOfTimeError) or not facts_of(question.model).atomic:
                raise
    return (yield from by_monitor(question))


def by_monitor(question: Question) -> Task[Conclusion]:
    from axiomatic.proofs.robustness.monitor.argument import decide

    return (yield from decide(question))


def by_exploration(question: Question) -> Task[Conclusion]:
    program, model, against, _ = question
    profile = profile_of(model)
    if not profile.robust_as:
        raise UnsupportedError(f"no search is made for {model.name}")
    foldable = facts_of(model).atomic and not has_lock(program)  # By the monitor, which then takes over.
    found = yield from search_robustness(
        program, profile.robust_as, longest=_LONG if foldable else MAX_TOTAL_EVENTS
    )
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
