"""Which memory orders can be lowered? It starts from none, and raises those that counterexamples call for."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.program.orders import includes
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, ProgramError, Verdict, unknown
from axiomatic.proofs.methods import by
from axiomatic.proofs.undefined import Undefined
from axiomatic.questions.check import check
from axiomatic.questions.fence.candidates import Addition, Candidate
from axiomatic.questions.fence.counterexamples import Offer
from axiomatic.questions.fence.judge import Decide, Judge
from axiomatic.questions.fence.orders import is_portable, raising
from axiomatic.questions.fence.results import Edited, change_at
from axiomatic.questions.fence.search import cheapest, unchanged
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import InputError, SourceError
from axiomatic.targets.families import architecture_of

_SHARE = 0.85  # Of the time, for finding the orders. The rest is for showing that each must stay.
_DOUBT = ("unknown", "bounded")  # From the least that an answer can prove.


class Kept(NamedTuple):
    """An order that stays, and one step down from it."""

    file: str
    line: int
    column: int
    order: str
    weaker: str
    # For the result with that step: a counterexample, or an undecided answer. None if a failure has `order`.
    conclusion: Conclusion | None

    @property
    def is_needed(self) -> bool:
        return self.conclusion is None or self.conclusion.verdict not in UNDECIDED


class Weakening(Edited):
    """The verdict is `weakened`, `minimal`, `bounded` or `unknown`, or else that of the source."""

    def __init__(
        self,
        answer: Conclusion,
        models: Sequence[Model],
        live: bool,
        candidate: Candidate | None = None,
        kept: Sequence[Kept] = (),
        remaining: int = 0,
    ) -> None:
        super().__init__(answer, candidate)
        self.models, self.live, self.kept = models, live, kept
        self.remaining = remaining  # The number of orders that the program uses, and that are not relaxed.

    @property
    def is_minimal(self) -> bool:
        """Whether each step down from the result is known to break it."""
        return self.candidate is not None and all(kept.is_needed for kept in self.kept)

    def __repr__(self) -> str:
        return f"<Weakening {self.verdict} {self.changes}>"


def weaken(program: Program, models: Sequence[Model], options: Options, live: bool) -> Weakening:
    if program.language not in ("C", "ax"):
        raise SourceError(
            program.source.span(0), f"weaken is for C, C++ and .ax; {program.language} has no orders"
        )
    if program.asks_about_crashes:
        raise SourceError(program.source.span(0), "weaken is not for programs that ask about crashes")
    questions = [partial(_safe, model) for model in models] + [partial(_ends, m) for m in models if live]
    try:
        judge = Judge([partial(_despite_errors, question) for question in questions], options)
        reader = next((model for model in models if model.macros), models[0])
        source = unchanged(program, reader, fences=False, orders=True)
        descent = _Descent(judge, models, source)
        if not descent.start_from_below():
            answer = Judge(questions, options).answer(source, hopeful=False)
            if answer.witness or answer.verdict == "unknown":
                return Weakening(answer._replace(program=program, refutes=bool(answer.witness)), models, live)
            descent.start_from(source, answer)
    except LimitError as limit:
        return Weakening(unknown(program, models[0], limit), models, live)
    kept, candidate = descent.finish(), descent.candidate
    # Without a change, all that there is to claim is that none is possible.
    open_steps = (k.conclusion for k in kept if k.conclusion and not k.is_needed and not candidate.orders)
    answer = next(open_steps, descent.answer)
    verdict: Verdict = "weakened" if candidate.orders else "minimal"
    answer = answer._replace(
        program=program, verdict=answer.verdict if answer.verdict in UNDECIDED else verdict
    )
    return Weakening(answer._replace(explanation=None), models, live, candidate, kept, descent.remaining)


def _safe(model: Model, program: Program, options: Options) -> Conclusion:
    return check(program, model, options)


def _ends(model: Model, program: Program, options: Options) -> Conclusion:
    from axiomatic.questions.live import live

    # Only memory fairness has an engine and a loop bound.
    return live(program, model, options, None, None if options == Options() else "memory", None)


def _despite_errors(decide: Decide, program: Program, options: Options) -> Conclusion:
    """Weaker orders may lead to something that is not modelled. That is a reason to keep the stronger."""
    try:
        return decide(program, options)
    except ProgramError as error:
        undefined = Undefined(error.fault.violation or "misuse", error.fault.message, (error.span,))
        answer = Conclusion(program, error.witness.model, "undefined", by("fault"), witness=error.witness)
        return answer._replace(undefined=undefined)


def _proves(answer: Conclusion) -> int:
    return _DOUBT.index(answer.verdict) if answer.verdict in _DOUBT else len(_DOUBT)


class _Descent:
    """Holds the weakest candidate so far, and lowers one order at a time while as much can be proved."""

    candidate: Candidate
    answer: Conclusion

    def __init__(self, judge: Judge, models: Sequence[Model], source: Candidate) -> None:
        self.judge, self.source, self.sites = judge, source, source.editor.sites
        self._fences = [architecture_of(model).scheme.fences for model in models]
        self._used, self._unused = {n for n, site in enumerate(self.sites) if site.roles}, set[int]()
        self._settled: set[int] = set()  # Sites that are likely to be as weak as they can be.

    @property
    def remaining(self) -> int:
        return sum(
            self.candidate.order_of(n) != "RLX" for n in range(len(self.sites)) if n not in self._unused
        )

    def start_from_below(self) -> bool:
        """With the cheapest orders for the traced sites, if those are proved."""
        traced = [n for n, site in enumerate(self.sites) if site.traced]
        offer = Offer(
            (), [self._raising(n, o) for n in traced for o in self._up_to(n, self.sites[n].order)[1:]]
        )
        bottom = self.source.having(dict.fromkeys(traced, "RLX"))
        with TimeLimit(remaining() * _SHARE):
            answer, candidate, bad = cheapest(bottom, offer, self.judge)
        if bad or answer.verdict == "unknown":
            return False
        self.candidate, self.answer, self._settled = candidate, answer, set(traced)
        return answer.verdict != "bounded"

    def start_from(self, source: Candidate, answer: Conclusion) -> None:
        """From above, unless the start from below has proved as much."""
        if not self._settled or _proves(answer) > _proves(self.answer):
            self.candidate, self.answer, self._settled = source, answer, set()

    def _raising(self, site: int, order: str) -> Addition:
        """The fewest seq_cst, then the fewest that are not relaxed, then the fewest fences and acq_rel."""
        unit = 2 * len(self.sites) + 1
        cost = (
            unit * (unit if order == "SC" else 1) + (order == "ACQ_REL") + ("fence" in self.sites[site].roles)
        )
        return raising(self.source, site, order, cost)

    def _up_to(self, number: int, top: str) -> list[str]:
        """Weakest first. The kernel's model has no fence for most of C's orders."""
        site = self.sites[number]
        is_fence = "fence" in site.roles and site.spelling.form != "name"
        orders = (order for order in site.choices if includes(top, order))
        return [order for order in orders if not is_fence or all(order in known for known in self._fences)]

    def finish(self) -> list[Kept]:
        """Why each order stays, in a last round in which nothing has changed."""
        numbers = sorted(range(len(self.sites)), key=lambda n: n in self._settled)
        while True:
            before = self.candidate
            kept = [step for n in numbers for step in self._lower(n)]
            if self.candidate is before:
                return sorted(kept, key=lambda step: step[:3])
            self._settled.update(numbers)

    def _lower(self, number: int) -> Iterator[Kept]:
        order = self.candidate.order_of(number)
        weaker = self._up_to(number, order)[:-1] if number not in self._unused else []
        steps = [low for low in weaker if not any(low != high and includes(high, low) for high in weaker)]
        for low in steps if number in self._settled else weaker:
            variant = self.source.having({**self.candidate.orders, number: low})
            try:
                answer = self._answer(number, variant)
            except InputError:  # The compiler or the model does not take this order here.
                continue
            if number in self._unused:
                return
            if answer and not answer.witness and _proves(answer) >= _proves(self.answer):
                self.candidate, self.answer = variant, answer
                return
            if low in steps:
                change = change_at(self.candidate, number, low)
                yield Kept(*change[:3], self.sites[number].label(order), change.after, answer)

    def _answer(self, number: int, variant: Candidate) -> Conclusion | None:
        failures = (n for n, site in enumerate(self.sites) if number in site.successes)
        if not all(is_portable(variant, n, variant.order_of(n), number) for n in failures):
            return None
        try:
            if number not in self._used and not variant.changes_code_of(self.candidate):
                self._unused.add(number)
                return None
            self._used.add(number)
            with TimeLimit(remaining() * _SHARE):
                return self.judge.answer(variant, hopeful=number not in self._settled)
        except LimitError as limit:
            return unknown(self.source.editor.program, self.answer.model, limit)
