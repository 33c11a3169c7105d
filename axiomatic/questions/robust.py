"""Decides robustness by the proofs for every loop count, and a search at growing loop bounds.

Against another built-in model, the arguments prove robustness against SC, or find a violation that both
reject. Under wra, which has no co, a violation is an execution that no coherence order makes SC.
"""

from functools import cached_property

from axiomatic.cat.axioms import sequential
from axiomatic.cat.model import Model
from axiomatic.program.ops import BODY
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, refuse_image, unknown, without_conditions
from axiomatic.proofs.deepening import Deepening
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.proofs.robustness.arguments import (
    after_static_cycles,
    by_monitor,
    by_states,
    by_static_cycles,
    static_test,
)
from axiomatic.proofs.robustness.static import Leg, StaticTest
from axiomatic.proofs.robustness.violations import Question, Violations, has_kernel_locks, schedule
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import InputError, SourceError, UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.architectures import POWER
from axiomatic.targets.compile import compile_for
from axiomatic.targets.families import is_neutral
from axiomatic.targets.lock import with_lock
from axiomatic.targets.pieces import for_pieces
from axiomatic.targets.profiles import built_in, profile_of
from axiomatic.witnesses.explanations import OpenCycles, OpenLeg
from axiomatic.witnesses.rejection import Rejection

METHODS = ("unroll", "monitor", "static")
_FEW_THREADS, _EXPLORING = 6, 3.0  # With few threads an explorer beats SAT, so it starts with more seconds.
_OTHER_VIOLATIONS = 5.0  # Seconds to look for a violation with a computation, if the first has none.


@of_any_sizes()
def robust(
    program: Program,
    model: Model,
    options: Options,
    against: Model | None = None,
    degree: int | None = None,
    computation: bool = False,
) -> Conclusion:
    """`degree` and `computation` are for Power: the first restricts the search, the second only explains."""
    _refuse_conflicts(program, options, degree)
    if program.image:
        from axiomatic.proofs.enumerated.robustness import robustness

        if degree is not None or computation:
            refuse_image(program, "--degree" if degree else "--computation")
        return robustness(program, model, against or built_in("sc"), options)
    if (degree is not None or computation) and profile_of(model).architecture is not POWER:
        raise InputError(f"error: --degree and --computation are for Power, not for {model.name}")
    if (degree is not None or computation) and model.unsplit:
        raise SourceError(
            program.source.span(0), "--degree and --computation are not for mixed-size accesses"
        )
    question = question_for(program, model, against or built_in("sc"), options)
    answer = _Decision(question, options, degree).answer()
    if computation and degree is None and answer.witness:
        answer = _with_computation(answer, question, options)
    return answer


def _refuse_conflicts(program: Program, options: Options, degree: int | None) -> None:
    if options.method not in (None, *METHODS):
        raise InputError(f"error: robust has no method {options.method}; it has {', '.join(METHODS)}")
    if options.method:
        refuse_image(program, "--method")
    bounded = options.unroll is not None or options.engine != "auto" or degree is not None
    if bounded and options.method not in (None, "unroll"):
        message = f"--unroll, --engine and --degree mean bounded search, not --method {options.method}"
        raise InputError(f"error: {message}")


def question_for(program: Program, model: Model, against: Model, options: Options) -> Question:
    bare = without_conditions(program)
    if model.unsplit:
        against = for_pieces(against, program.source.span(0))
    models = [model] if is_neutral(against) else [model, against]
    if not profile_of(against).sequential:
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
        if schedule(violation, most):
            return answer
        violation.beyond_degree = most
        with TimeLimit(min(_OTHER_VIOLATIONS, remaining() / 2)):
            other = _Decision(question, options._replace(method=None), most).answer()
        return other if other.witness else answer
    except LimitError:
        violation.interrupted = True
        return answer


def _located(program: Program, leg: Leg) -> OpenLeg:
    thread, segment = program.threads[leg.thread], leg.segment
    return OpenLeg(thread.name, thread.sites[segment.entry.site], thread.sites[segment.exit.site], leg.link)


class _Decision:
    def __init__(self, question: Question, options: Options, degree: int | None) -> None:
        self.question, self.options, self.degree = question, options, degree
        self.loops = question.program.has_loops
        self.static: StaticTest | None = None

    def answer(self) -> Conclusion:
        answer = self._proofs().finish() if self.options.method not in (None, "unroll") else self._by_all()
        cycles = self.static.survivors if self.static else []
        if cycles and answer.verdict in UNDECIDED and "degree" not in (answer.bound or ()):
            located = [[_located(self.question.program, leg) for leg in cycle] for cycle in cycles]
            return answer._replace(explanation=OpenCycles(located))
        return answer

    def _by_all(self) -> Conclusion:
        program, model, _, _ = self.question
        proofs = None if self.options.method else self._proofs
        deepening = Deepening(program, model, self.options, self._at_bound, proofs)
        try:
            # Unless a table will do, the proofs go first: they decide most programs before SAT has begun.
            small = not self.loops and program.language != "automata" and self._whole.search.name == "table"
            early = deepening.portfolio.turn() if deepening.proofs and not small else None
        except LimitError as limit:
            early = unknown(program, model, limit)
        return early or deepening.answer()

    def _proofs(self) -> Portfolio:
        program, model, against, _ = self.question
        if profile_of(model).robust_as and len(program.threads) <= _FEW_THREADS:
            portfolio = Portfolio(program, model, first_turn=min(_EXPLORING, remaining() / 4))
        else:
            portfolio = Portfolio(program, model)
        method, made_for_it = self.options.method, bool(profile_of(model).robust_as)
        if program.bytewise and method:
            raise SourceError(program.source.span(0), f"--method {method} is not for mixed-size accesses")
        if not profile_of(against).includes_sc:
            if method:
                raise InputError(
                    f"error: --method {method} needs an --against that is known to allow all of sc"
                )
            return portfolio
        self.static = None if method == "monitor" else static_test(self.question)
        if method == "static" and not self.static:
            raise InputError(f"error: the method static does not apply to this program under {model.name}")
        search = self._within_degree((by_monitor if method else by_states)(self.question), portfolio)
        if method is None and not made_for_it:
            portfolio.add(after_static_cycles(self.question, self.static, search))
            return portfolio
        if method != "static":
            portfolio.add(search, share=4)
        if self.static:
            portfolio.add(by_static_cycles(self.question, self.static))
        return portfolio

    def _within_degree(self, search: Task[Conclusion], portfolio: Portfolio) -> Task[Conclusion]:
        answer = yield from portfolio.noting_obstacles(search)
        violation = answer.explanation
        if isinstance(violation, Rejection) and self.degree and not schedule(violation, self.degree):
            raise UnsupportedError("the violation that was found has a higher degree")
        return answer

    @cached_property
    def _whole(self) -> Violations:
        """The search in a program without loops."""
        return Violations(self.question, 0, self.degree)

    def _at_bound(self, bound: int, program: Program) -> Violations:
        if not self.loops and program is self.question.program:
            return self._whole
        if self.loops and self.options.unroll is None:
            program, bound = _cut_at_back_edges(program), bound - 1
        return Violations(self.question._replace(program=program), bound, self.degree)
