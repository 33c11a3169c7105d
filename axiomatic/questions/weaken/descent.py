"""Lowers one order at a time, for as long as just as much can be proved."""

from collections.abc import Collection, Sequence

from axiomatic.cat.model import Model
from axiomatic.frontends.edits.sites import OrderSite
from axiomatic.program.orders import includes
from axiomatic.proofs.answers import Conclusion, unknown
from axiomatic.questions.fence.candidates import Candidate
from axiomatic.questions.fence.judge import Judge, strength
from axiomatic.questions.fence.raising import is_portable
from axiomatic.questions.fence.results import change_at
from axiomatic.questions.weaken.results import Kept
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import InputError
from axiomatic.targets.families import architecture_of

SHARE = 0.85  # Of the time that is left, for one search. It may use all that it gets.


def orders_up_to(site: OrderSite, top: str, models: Sequence[Model]) -> list[str]:
    """Weakest first. The kernel's model has no fence for most of C's orders."""
    orders = [order for order in site.choices if includes(top, order)]
    if "fence" not in site.roles or site.spelling.form == "name":
        return orders
    return [order for order in orders if all(order in architecture_of(m).scheme.fences for m in models)]


class Descent:
    """`candidate` is the weakest so far, and `answer` is what has been proved of it.

    The `settled` sites are likely to be as weak as they can be, so only the next steps down are tried there.
    """

    def __init__(
        self,
        judge: Judge,
        models: Sequence[Model],
        candidate: Candidate,
        answer: Conclusion,
        settled: Collection[int] = (),
    ) -> None:
        self.judge, self.models, self.candidate, self.answer = judge, models, candidate, answer
        self.sites, self.settled = candidate.editor.sites, set(settled)
        self.unused: set[int] = set()  # Sites that have turned out to belong to no access.
        self._unsure = {n for n, site in enumerate(self.sites) if not site.roles}  # These may yet.

    def finish(self) -> list[Kept]:
        """Why each order stays, from a last round in which nothing has changed."""
        numbers = sorted(range(len(self.sites)), key=lambda n: n in self.settled)
        while True:
            before = self.candidate
            kept = [step for n in numbers if n not in self.unused for step in self._lower(n)]
            if self.candidate is before:
                return sorted(kept, key=lambda step: step[:5])
            self.settled.update(numbers)

    def _lower(self, number: int) -> list[Kept]:
        """Takes the weakest order that works at this site, or else says why no next step down does."""
        site, order = self.sites[number], self.candidate.order_of(number)
        weaker, refuted = orders_up_to(site, order, self.models)[:-1], dict[str, Conclusion | None]()
        for low in reversed(weaker) if number in self.settled else weaker:
            if any(includes(high, low) for high in refuted):
                continue
            variant = self.candidate.having({**self.candidate.orders, number: low})
            try:
                if number in self._unsure and not variant.changes_code_of(self.candidate):
                    self.unused.add(number)
                    return []
                self._unsure.discard(number)
                answer = self._answer(number, variant) if self._keeps_failures(number, variant) else None
            except InputError:  # The compiler or a model does not take this order here.
                continue
            except LimitError as limit:
                answer = unknown(self.answer.program, self.answer.model, limit)
            if answer and not answer.witness and strength(answer) >= strength(self.answer):
                self.candidate, self.answer = variant, answer
                return []
            refuted = {other: why for other, why in refuted.items() if not includes(low, other)} | {
                low: answer
            }
        changes = ((change_at(self.candidate, number, low), why) for low, why in refuted.items())
        return [Kept(*change[:3], site.label(order), change.after, why) for change, why in changes]

    def _keeps_failures(self, success: int, variant: Candidate) -> bool:
        failures = (n for n, site in enumerate(self.sites) if success in site.successes)
        return all(is_portable(variant, n, variant.order_of(n), success) for n in failures)

    def _answer(self, number: int, variant: Candidate) -> Conclusion:
        with TimeLimit(remaining() * SHARE):
            return self.judge.answer(variant, hopeful=number not in self.settled)
