"""Why a program is not robust."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from axiomatic.cat.model import Model
from axiomatic.engines.search import agreeing_with
from axiomatic.targets.families import architecture_of
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.breaches import Breach, breach
from axiomatic.witnesses.exclusions import exclusion
from axiomatic.witnesses.fenced import Fenced, Gap
from axiomatic.witnesses.witness import Link

if TYPE_CHECKING:
    from axiomatic.witnesses.power.machine import Computation
from axiomatic.witnesses.witness import Step, Witness


class Rejection:
    """An execution that the other model rejects. Nothing is worked out until it is asked for."""

    def __init__(self, witness: Witness, against: Model, needs_completion: bool) -> None:
        self.witness, self.against = witness, against
        self.needs_completion = needs_completion  # `against` decides what the witness leaves open.
        self.computation: Computation | None = None
        self.beyond_degree: int | None = None  # It has no computation of this degree or less.
        self.interrupted = False  # Time ran out in the search for a computation.

    @cached_property
    def breach(self) -> Breach | None:
        """None if the other model has no candidate with these reads at all."""
        against, evaluator = self.against, self.witness.evaluator
        if self.needs_completion:
            reasons = exclusion("graph", self.witness.graph, against, 1, agreeing_with(evaluator)).reasons
            return reasons[0].example if reasons else None
        broken = next(axiom for axiom in against.axioms if not evaluator.holds(axiom))
        return breach(broken, self.witness, names=against.names)

    @cached_property
    def cycle(self) -> Sequence[Link]:
        return self.breach.edges if self.breach else []

    @cached_property
    def reordered(self) -> list[tuple[Step, Step]]:
        """The pairs in program order on the cycle that still allow it when all the others are fenced."""
        events = {step: event for event, step in self.witness.steps.items()}
        through = self.breach.through if self.breach else ()
        edges = [] if profile_of(self.against).sequential else [(x, y) for x, _, y in self.cycle]
        pairs = [
            (x, y)
            for x, y in edges or pairwise(through)
            if x in events and y in events and events[y].follows(events[x])
        ]
        if len(pairs) < 2:
            return pairs
        [tag] = architecture_of(self.witness.model).scheme.fences["FULL"]
        gaps = {Gap(events[y], tag): ~(1 << n) for n, (_, y) in enumerate(pairs)}
        allowed = Fenced(self.witness, list(gaps)).allowed(gaps)
        return [pair for n, pair in enumerate(pairs) if allowed >> n & 1] or pairs
