"""What `weaken` answers."""

from collections.abc import Sequence
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.proofs.answers import UNDECIDED, Conclusion
from axiomatic.questions.fence.candidates import Candidate
from axiomatic.questions.fence.results import Edited
from axiomatic.support.errors import Span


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
        fixed: Sequence[Span] = (),
    ) -> None:
        super().__init__(answer, candidate)
        self.models, self.live, self.kept = models, live, kept
        self.remaining = remaining  # The number of orders that the program uses, and that are not relaxed.
        self.fixed = fixed  # The accesses and fences whose order no edit can reach. They count as remaining.

    @property
    def is_minimal(self) -> bool:
        """Whether each step down from the result is known to break it."""
        return self.candidate is not None and not self.fixed and all(kept.is_needed for kept in self.kept)

    def __repr__(self) -> str:
        return f"<Weakening {self.verdict} {self.changes}>"
