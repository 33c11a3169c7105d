"""Why a program is not robust, or could not be proved so."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from axiomatic.engines.agreement import agreeing_with
from axiomatic.engines.captions import letters, place
from axiomatic.engines.execution import Execution, Step
from axiomatic.mappings.compile import scheme_of
from axiomatic.program.program import Program
from axiomatic.questions.explanations.exclusions import exclusion
from axiomatic.questions.explanations.offences import Offence, offence
from axiomatic.questions.explanations.wording import offence_lines, offence_record
from axiomatic.questions.robustness.fenced import Fenced, Gap
from axiomatic.questions.robustness.machine import Computation
from axiomatic.questions.robustness.segments import Access
from axiomatic.questions.robustness.static import Leg
from axiomatic.questions.robustness.violations import Question


class Violation:
    """An execution that the other model rejects. Nothing is worked out until it is asked for."""

    def __init__(self, question: Question, witness: Execution) -> None:
        self.question, self.witness = question, witness
        self.computation: Computation | None = None
        self.notes: list[str] = []

    @cached_property
    def offence(self) -> Offence | None:
        """None if the other model has no candidate with these reads at all."""
        against, evaluator = self.question.against, self.witness.evaluator
        if self.question.needs_completion:
            reasons = exclusion("", self.witness.graph, against, 1, agreeing_with(evaluator)).reasons
            return reasons[0].example if reasons else None
        broken = next(axiom for axiom in against.axioms if not evaluator.holds(axiom))
        return offence(broken, self.witness, names=against.names)

    @cached_property
    def cycle(self) -> Sequence[tuple[Step, str, Step]]:
        return self.offence.edges if self.offence else []

    @cached_property
    def reordered(self) -> list[tuple[Step, Step]]:
        """The pairs in program order on the cycle that still allow it when all the others are fenced."""
        events = {step: event for event, step in self.witness.steps.items()}
        through = self.offence.through if self.offence else ()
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
        if self.offence is None:
            return [f"{against.name} has no execution with these reads."]
        lines = [f"{against.name} forbids this, by {self.offence.axiom.name}:", *offence_lines(self.offence)]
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
            "cycle": self.offence and offence_record(self.offence),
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
