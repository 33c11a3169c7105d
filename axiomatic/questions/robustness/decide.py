"""Shares the time between the proofs for every loop count and a search at growing loop bounds."""

from inspect import GEN_CLOSED, getgeneratorstate
from itertools import chain
from time import monotonic

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.clock import LimitError, OutOfTimeError, TimeLimit, remaining, tick
from axiomatic.errors import InputError
from axiomatic.explorers.results import UnsupportedError
from axiomatic.explorers.search import Search, finish, first_answer
from axiomatic.graphs.unroll import loops_of
from axiomatic.mappings.compile import compile_for, family_of, scheme_of
from axiomatic.mappings.lock import has_lock, with_lock
from axiomatic.mappings.schemes import NEUTRAL
from axiomatic.program.ops import BODY, Code
from axiomatic.program.program import Program
from axiomatic.questions.common import Answer, Options, bounds
from axiomatic.questions.robustness import proofs
from axiomatic.questions.robustness.explanation import OpenCycles, Violation
from axiomatic.questions.robustness.static import StaticTest
from axiomatic.questions.robustness.violations import Question, Violations

_HEAD_START = 0.5  # Seconds for an explorer alone. It decides most programs before SAT would have loaded.
_LEAST_TURN = 2.0  # Seconds that one loop bound may take before the proofs get their turn.
_OTHER_VIOLATIONS = 5.0  # Seconds to look for a violation with a computation, if the first has none.


def robust(
    program: Program,
    model: Model,
    options: Options,
    against: Model | None = None,
    degree: int | None = None,
    computation: bool = False,
) -> Answer:
    """`degree` and `computation` are for Power: the first restricts the search, the second only explains."""
    if (degree is not None or computation) and family_of(model) != "PPC":
        raise InputError(f"error: --degree and --computation are for Power, not for {model.name}")
    question = question_for(program, model, against or loading.model_named("sc"), options)
    answer = _Decision(question, options, degree).answer()
    if computation and degree is None and answer.witness:
        answer = _with_computation(answer, question, options)
    return answer


def question_for(program: Program, model: Model, against: Model, options: Options) -> Question:
    bare = program._replace(observables={}, shown=(), properties=(), filter=1)
    models = [model] if scheme_of(against) is NEUTRAL else [model, against]
    # A violation needs a cycle anyway, and the normal form needs SC as it is.
    other = against if against.builtin == "sc" else with_lock(program, against)
    return Question(compile_for(bare, *models), with_lock(program, model), other, options.engine)


def _cut_at_back_edges(program: Program) -> Program:
    """A loop's last iteration then runs to its end, which shows whether it only spins."""
    codes = {t.code: Code(op for op in t.code.ops if op is not BODY) for t in program.threads}
    return program._replace(threads=tuple(t._replace(code=codes[t.code]) for t in program.threads))


def _with_computation(answer: Answer, question: Question, options: Options) -> Answer:
    violation, most = answer.explanation, len(question.program.threads) + 3
    assert isinstance(violation, Violation)
    try:
        if _schedule(violation, most):
            return answer
        violation.notes.append(
            f"The operational rules give this execution no computation of degree {most} or less."
        )
        with TimeLimit(min(_OTHER_VIOLATIONS, remaining() / 2)):
            other = _Decision(question, options, most).answer()
        return other if other.witness else answer
    except LimitError:
        violation.notes.append("Time ran out before a computation was found. The verdict stands.")
        return answer


def _schedule(violation: Violation, degree: int) -> bool:
    from axiomatic.questions.robustness.computation import computation

    violation.computation = computation(violation.witness, degree)
    return violation.computation is not None


class _Decision:
    def __init__(self, question: Question, options: Options, degree: int | None) -> None:
        self.question, self.options, self.degree = question, options, degree
        self.static = StaticTest(question)
        self.proofs: list[Search[Answer]] = []
        self.so_far: Answer | None = None  # For the deepest bound that was searched to its end.
        self.excluded = False  # Some violation has no computation of the degree.

    def answer(self) -> Answer:
        program, model, _, _ = self.question
        try:
            if not any(loops_of(thread.code) for thread in program.threads):
                violations = Violations(self.question, 0)
                if violations.search.name == "table":
                    return self._within(violations)
            return finish(self._portfolio())
        except (LimitError, UnsupportedError) as limit:
            answer = self.so_far or Answer(program, model, "unknown", str(limit))
        if self.static.survivors and not self.excluded:
            return answer._replace(explanation=OpenCycles(program, self.static.survivors))
        return answer

    def _portfolio(self) -> Search[Answer]:
        program, model, against, _ = self.question
        # Every built-in model allows all that SC does, so a proof against SC serves for it too.
        if against.builtin and model.builtin in proofs.EXPLORERS and self.options.unroll is None:
            explorer, until = proofs.by_exploration(self.question), monotonic() + _HEAD_START
            try:
                while monotonic() < until:
                    yield next(explorer)
                self.proofs.append(explorer)
            except StopIteration as stop:
                answer: Answer = stop.value
                return answer
            except (LimitError, UnsupportedError):
                tick()
        against_sc = self.question._replace(against=loading.model_named("sc"))
        if against.builtin and against_sc.has_normal_form and not has_lock(program):
            self.proofs.append(proofs.by_static_cycles(self.question, self.static))
        return (yield from first_answer(self._deepen(), *self.proofs))

    def _deepen(self) -> Search[Answer]:
        question, started = self.question, monotonic()
        if self.options.unroll is None:
            question = question._replace(program=_cut_at_back_edges(question.program))
        # Most violations need no loop to repeat, and encoding is cubic in the number of events.
        for bound in chain([0] * (self.options.unroll is None), bounds(self.options)):
            answer = None
            while answer is None:
                yield
                # SAT cannot pause, so a slow bound starts again when the proofs have caught up.
                waiting = any(getgeneratorstate(proof) != GEN_CLOSED for proof in self.proofs)
                try:
                    with TimeLimit(max(_LEAST_TURN, 3 * (monotonic() - started)) if waiting else None):
                        answer = self._within(Violations(question, bound))
                except OutOfTimeError:
                    tick()
            if answer.verdict != "bounded" or "unroll" not in (answer.bound or ()):
                return answer
            self.so_far = answer
        raise UnsupportedError("the loop bound cut the search")

    def _within(self, violations: Violations) -> Answer:
        question, name = self.question, violations.search.name
        if witness := violations.first():
            if self.degree is None:
                return proofs.refuted(Violation(question, witness), name)
            for candidate in chain([witness], violations):
                if _schedule(violation := Violation(question, candidate), self.degree):
                    return proofs.refuted(violation, name)
                self.excluded = True
        else:
            violations.refuse_faults()
        bound = {"degree": self.degree} if self.degree is not None and self.excluded else {}
        if not violations.suffices():
            if not bound and violations.suffices_but_for_spins():
                return proofs.proved(question, f"{name}; further iterations only spin")
            bound = {"unroll": violations.bound, **bound}
        return proofs.proved(question, name)._replace(
            verdict="bounded" if bound else "robust", bound=bound or None
        )
