"""Decides robustness by the proofs for every loop count, and a search at growing loop bounds."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

from axiomatic import loading
from axiomatic.cat.axioms import sequential
from axiomatic.cat.model import Model
from axiomatic.graphs.unroll import loops_of
from axiomatic.program.ops import BODY
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, without_conditions
from axiomatic.proofs.deepening import Deepening
from axiomatic.proofs.portfolio import Argument, Findings, Portfolio
from axiomatic.proofs.robustness import arguments as proofs
from axiomatic.proofs.robustness.static import Leg, StaticTest
from axiomatic.proofs.robustness.violations import Question, Violations, has_kernel_locks
from axiomatic.proofs.thin_air import with_thin_air
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import InputError
from axiomatic.targets.architectures import POWER
from axiomatic.targets.compile import compile_for
from axiomatic.targets.families import is_neutral
from axiomatic.targets.lock import has_lock, with_lock
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.explanations import OpenCycles, OpenLeg
from axiomatic.witnesses.rejection import Rejection

_FEW_THREADS, _EXPLORING = 6, 3.0  # With few threads an explorer beats SAT, so it starts with more seconds.
_OTHER_VIOLATIONS = 5.0  # Seconds to look for a violation with a computation, if the first has none.


def robust(
    program: Program,
    model: Model,
    options: Options,
    against: Model | None = None,
    degree: int | None = None,
    computation: bool = False,
) -> Conclusion:
    """`degree` and `computation` are for Power: the first restricts the search, the second only explains."""
    if (degree is not None or computation) and profile_of(model).architecture is not POWER:
        raise InputError(f"error: --degree and --computation are for Power, not for {model.name}")
    question = question_for(program, model, against or loading.model_named("sc"), options)
    answer = _Decision(question, options, degree).answer()
    if computation and degree is None and answer.witness:
        answer = _with_computation(answer, question, options)
    return answer


def question_for(program: Program, model: Model, against: Model, options: Options) -> Question:
    bare = without_conditions(program)
    models = [model] if is_neutral(against) else [model, against]
    if against.builtin != "sc":
        against = with_lock(program, against)
    elif has_kernel_locks(program, model):
        against = sequential(model).standing_for(against)
    return Question(compile_for(bare, *models), with_lock(program, model), against, options.engine)


def _cut_at_back_edges(program: Program) -> Program:
    """A loop's last iteration runs to its end, which shows whether it only spins. Bound 0 runs it once."""
    return program.with_code(lambda code: (op for op in code.ops if op is not BODY))


def _with_computation(answer: Conclusion, question: Question, options: Options) -> Conclusion:
    violation, most = answer.explanation, len(question.program.threads) + 3
    assert isinstance(violation, Rejection)
    try:
        if _schedule(violation, most):
            return answer
        violation.beyond_degree = most
        with TimeLimit(min(_OTHER_VIOLATIONS, remaining() / 2)):
            other = _Decision(question, options, most).answer()
        return other if other.witness else answer
    except LimitError:
        violation.interrupted = True
        return answer


def _located(program: Program, leg: Leg) -> OpenLeg:
    thread, segment = program.threads[leg.thread], leg.segment
    return OpenLeg(thread.name, thread.sites[segment.entry.site], thread.sites[segment.exit.site], leg.link)


def _schedule(violation: Rejection, degree: int) -> bool:
    from axiomatic.witnesses.power.computation import computation

    violation.computation = computation(violation.witness, degree)
    return violation.computation is not None


class _AtBound:
    def __init__(self, violations: Violations, judge: Callable[[Violations], Conclusion]) -> None:
        self.graph, self.violations, self.judge = violations.graph, violations, judge

    def answer(self) -> Conclusion:
        return self.judge(self.violations)


class _Decision:
    def __init__(self, question: Question, options: Options, degree: int | None) -> None:
        self.question, self.options, self.degree = question, options, degree
        self.loops = any(loops_of(thread.code) for thread in question.program.threads)
        self.static: StaticTest | None = None
        self.excluded = False  # Some violation has no computation of the degree.

    def answer(self) -> Conclusion:
        program, model, _, _ = self.question
        at_bound = with_thin_air(self._at_bound, program, model)
        deepening = Deepening(program, model, self.options, at_bound, self._proofs)
        try:
            # Unless a table will do, the proofs go first: they decide most programs before SAT has begun.
            small = not self.loops and program.language != "automata" and self._whole.search.name == "table"
            early = deepening.portfolio.turn() if deepening.proofs and not small else None
        except LimitError as limit:
            early = Conclusion(program, model, "unknown", str(limit))
        answer = early or deepening.answer()
        if answer.verdict in UNDECIDED and self.static and self.static.survivors and not self.excluded:
            cycles = [[_located(program, leg) for leg in cycle] for cycle in self.static.survivors]
            return answer._replace(explanation=OpenCycles(cycles))
        return answer

    def _proofs(self) -> Portfolio:
        program, model, against, _ = self.question
        arguments = []
        # Every built-in model allows all that SC does, so a proof against SC serves for it too.
        if against.builtin and model.builtin in proofs.EXPLORERS:
            arguments.append(Argument(proofs.by_exploration(self.question), share=4))
        against_sc = self.question._replace(against=loading.model_named("sc"))
        if against.builtin and against_sc.has_normal_form and not has_lock(program):
            self.static = StaticTest(self.question)
            arguments.append(Argument(proofs.by_static_cycles(self.question, self.static)))
        if model.builtin in proofs.EXPLORERS and len(program.threads) <= _FEW_THREADS:
            return Portfolio(arguments, Findings(), min(_EXPLORING, remaining() / 4))
        return Portfolio(arguments, Findings())

    @cached_property
    def _whole(self) -> Violations:
        """The search in a program without loops."""
        return Violations(self.question, 0)

    def _at_bound(self, program: Program, bound: int) -> _AtBound:
        question, guessing = self.question._replace(program=program), program is not self.question.program
        if self.loops and self.options.unroll is None:
            question, bound = question._replace(program=_cut_at_back_edges(question.program)), bound - 1
        violations = Violations(question, bound) if self.loops or guessing else self._whole
        return _AtBound(violations, self._within)

    def _within(self, violations: Violations) -> Conclusion:
        question, name = self.question, violations.search.name
        if witness := violations.first():
            if self.degree is None:
                return proofs.refuted(question, question.rejection(witness), name)
            for candidate in chain([witness], violations):
                if _schedule(violation := question.rejection(candidate), self.degree):
                    return proofs.refuted(question, violation, name)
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
