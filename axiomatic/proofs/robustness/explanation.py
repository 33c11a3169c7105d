"""Why a program is not robust, or could not be proved so."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from axiomatic.engines.agreement import agreeing_with
from axiomatic.program.program import Program
from axiomatic.proofs.robustness.segments import Access
from axiomatic.proofs.robustness.static import Leg
from axiomatic.proofs.robustness.violations import Question
from axiomatic.reports.captions import letters, place
from axiomatic.reports.explanations import breach_lines, breach_record
from axiomatic.targets.compile import scheme_of
from axiomatic.witnesses.breaches import Breach, breach
from axiomatic.witnesses.exclusions import exclusion
from axiomatic.witnesses.fenced import Fenced, Gap
from axiomatic.witnesses.power.machine import Computation
from axiomatic.witnesses.witness import Step, Witness


class Rejection:
    """An execution that the other model rejects. Nothing is worked out until it is asked for."""

    def __init__(self, question: Question, witness: Witness) -> None:
        self.question, self.witness = question, witness
        self.computation: Computation | None = None
        self.notes: list[str] = []

    @cached_property
    def breach(self) -> Breach | None:
        """None if the other model has no candidate with these reads at all."""
        against, evaluator = self.question.against, self.witness.evaluator
        if self.question.needs_completion:
            reasons = exclusion("", self.witness.graph, against, 1, agreeing_with(evaluator)).reasons
            return reasons[0].example if reasons else None
        broken = next(axiom for axiom in against.axioms if not evaluator.holds(axiom))
        return breach(broken, self.witness, names=against.names)

    @cached_property
    def cycle(self) -> Sequence[tuple[Step, str, Step]]:
        return self.breach.edges if self.breach else []

    @cached_property
    def reordered(self) -> list[tuple[Step, Step]]:
        """The pairs in program order on the cycle that still allow it when all the others are fenced."""
        events = {step: event for event, step in self.witness.steps.items()}
        through = self.breach.through if self.breach else ()
        edges = [(x, y) for x, _, y in self.cycle] if self.question.against.builtin != "sc" else []
        pairs = [
            (x, y)
            for x, y in edges or pairwise(through)
            if x in events and y in events and events[y].follows(events[x])
        ]
        if len(pairs) < 2:
            return pairs
        [tag] = scheme_of(self.witness.model).fences["FULL"]
        gaps = {Gap(events[y], tag): ~(1 << n) for n, (_, y) in enumerate(pairs)}
        allowed = Fenced(self.witness, list(gaps)).allowed(gaps)
        return [pair for n, pair in enumerate(pairs) if allowed >> n & 1] or pairs

    def lines(self) -> list[str]:
        against, names = self.question.against, letters(self.witness.events)
        if self.breach is None:
            return [f"{against.name} has no execution with these reads."]
        lines = [f"{against.name} forbids this, by {self.breach.axiom.name}:", *breach_lines(self.breach)]
        if self.question.needs_completion:
            lines.append(
                f"  {self.witness.model.name} leaves the order of writes open. Every other order fails too."
            )
        lines += [
            f"Reordered: {names[x]} ({place(x)}) and {names[y]} ({place(y)})" for x, y in self.reordered
        ]
        return [*lines, *(self.computation.lines() if self.computation else []), *self.notes]

    def record(self) -> dict[str, Any]:
        parts = {
            "cycle": self.breach and breach_record(self.breach),
            "reordered": [[x.id, y.id] for x, y in self.reordered],
            "computation": self.computation and self.computation.record(),
            "notes": self.notes,
        }
        return {"against": self.question.against.name} | {key: part for key, part in parts.items() if part}

    def __str__(self) -> str:
        return "\n".join(self.lines())


class OpenCycles:
    """Cycles that the code could form and the model may allow, but that no execution was found for."""

    cycle: Sequence[tuple[Step, str, Step]] = ()

    def __init__(self, program: Program, cycles: list[list[Leg]]) -> None:
        self.cycles = [[_leg_record(program, leg) for leg in cycle] for cycle in cycles]

    def lines(self) -> list[str]:
        leg = "{thread} line {from} -po-> line {to} -{link}-> "
        spelled = ("".join(map(leg.format_map, cycle)) + "back" for cycle in self.cycles)
        return ["These cycles could not be excluded:", *(f"  {line}" for line in dict.fromkeys(spelled))]

    def record(self) -> dict[str, Any]:
        return {"open_cycles": self.cycles}

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _leg_record(program: Program, leg: Leg) -> dict[str, Any]:
    thread = program.threads[leg.thread]

    def line(access: Access) -> int:
        return thread.sites[access.site].line

    return {
        "thread": thread.name,
        "from": line(leg.segment.entry),
        "to": line(leg.segment.exit),
        "link": ";".join(leg.link),
    }
