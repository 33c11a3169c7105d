"""What one bad execution says about every repair.

Its clause has the fences outside a maximal set that it survives.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from axiomatic.proofs.answers import Conclusion
from axiomatic.questions.fence.candidates import Addition, Candidate
from axiomatic.questions.fence.kinds import Kind
from axiomatic.questions.fence.raising import order_gaps
from axiomatic.targets.profiles import profile_of
from axiomatic.targets.schemes import HIDDEN
from axiomatic.witnesses.fenced import Apart, Fenced, Gap


class Clause(NamedTuple):
    """Every repair has one of `add`, or lacks one of `drop`."""

    add: frozenset[Addition]
    drop: frozenset[Addition]


class Offer(NamedTuple):
    """What a search may add."""

    kinds: Sequence[Kind]  # Of fence, at any slot.
    orders: Sequence[Addition] = ()


class Counterexample:
    """`blamed` are the candidate's fences without which the execution might not be bad."""

    def __init__(
        self, answer: Conclusion, candidate: Candidate, offer: Offer, blamed: Iterable[Addition]
    ) -> None:
        execution, kinds = answer.witness, offer.kinds
        assert execution
        self.racy = answer.violation == "race"
        self.execution, self.found_with, self.blamed = execution, candidate.additions, frozenset(blamed)
        self.apart: Apart | None = None
        # For the fences that read less well than others in their gap.
        self.penalties: dict[Addition, int] = {}
        self.gaps: dict[Addition, list[Gap]] = {}
        passed = list(candidate.slots(execution))
        fences = (
            (Addition(slot, kind), Gap(event, kind.tag))
            for slot, event in passed
            if slot.site < 0
            for kind in kinds
        )
        for addition, gap in (*fences, *order_gaps(execution, candidate, passed, offer.orders)):
            if addition not in self.found_with:
                self.gaps.setdefault(addition, []).append(gap)
        # Those that come first are the likeliest to stay out of a clause.
        ranks = {kind: n for n, kind in enumerate(kinds)}
        self.order = sorted(
            self.gaps, key=lambda a: (a.slot.inner, ranks.get(a.kind, len(kinds) + a.kind.cost))
        )
        # Only for our own causal models is it known what the hidden updates do.
        hides = any(gap.tag == HIDDEN for gaps in self.gaps.values() for gap in gaps)
        self.predictable = profile_of(execution.model).causal or not hides
        self.predictable &= not (execution.omission and execution.omission.within)

    @cached_property
    def _fenced(self) -> Fenced:
        return Fenced(self.execution, list(dict.fromkeys(gap for gaps in self.gaps.values() for gap in gaps)))

    def clause(self, chosen: frozenset[Addition]) -> Clause | None:
        """One that `chosen` does not meet; None if the execution may not survive those fences.

        It names the fences outside a maximal set that the execution survives.
        """
        kept = [addition for addition in self.order if addition in chosen]
        rest = [addition for addition in self.order if addition not in chosen]
        if not self.predictable:
            return Clause(frozenset(rest), self.blamed) if chosen == self.found_with else None
        if not self.blamed <= chosen or (kept and not self._allowed(kept, [()]) & 1):
            return None
        needed = []  # Each stops the execution, together with those that were kept before it.
        while rest:
            # One question decides every fence alone, and every prefix of them.
            prefixes = [rest[:n] for n in range(1, len(rest) + 1)]
            columns = self._allowed(kept, [[addition] for addition in rest] + prefixes)
            survives = [bool(columns >> n & 1) for n in range(2 * len(rest))]
            alone, together = dict(zip(rest, survives, strict=False)), survives[len(rest) :]
            harmless = together.index(False) if False in together else len(rest)
            kept += rest[:harmless]
            needed += rest[harmless : harmless + 1]
            undecided = rest[harmless + 1 :]
            needed += [addition for addition in undecided if not alone[addition]]
            rest = [addition for addition in undecided if alone[addition]]
        return Clause(frozenset(needed), self.blamed)

    def _allowed(self, always: Collection[Addition], columns: Sequence[Collection[Addition]]) -> int:
        return self._fenced.allowed(self.present(self.gaps, always, columns), self.racy, self.apart)

    @staticmethod
    def present(
        gaps: Mapping[Addition, list[Gap]],
        always: Collection[Addition],
        columns: Sequence[Collection[Addition]],
    ) -> dict[Gap, int]:
        """For each gap, the columns that fill it."""
        bits = dict.fromkeys(always, -1)
        for n, additions in enumerate(columns):
            for addition in additions:
                bits[addition] = bits.get(addition, 0) | 1 << n
        present: dict[Gap, int] = {}
        for addition, bit in bits.items():
            for gap in gaps.get(addition, ()):
                present[gap] = present.get(gap, 0) | bit
        return present
