"""Robustness as a step in another proof: a robust program has only the executions of SC."""

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.explorers.results import UnsupportedError
from axiomatic.explorers.search import Task
from axiomatic.program.program import Program
from axiomatic.proofs.answers import without_conditions
from axiomatic.proofs.robustness import arguments as proofs
from axiomatic.proofs.robustness.static import StaticTest
from axiomatic.proofs.robustness.violations import Question
from axiomatic.targets.lock import has_lock


def prove_robust(program: Program, model: Model) -> Task[str]:
    """Gives the method, or raises UnsupportedError."""
    question = Question(without_conditions(program), model, loading.model_named("sc"))
    if model.builtin in proofs.EXPLORERS:
        answer = yield from proofs.by_exploration(question)
    elif question.has_normal_form and not has_lock(program):
        answer = yield from proofs.by_static_cycles(question, StaticTest(question))
    else:
        raise UnsupportedError(f"robustness against {model.name} has no proof for every loop count")
    if answer.verdict != "robust":
        raise UnsupportedError("the program is not robust")
    return f"robust by {answer.method}"
