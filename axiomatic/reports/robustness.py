"""Why a program is not robust, or could not be proved so, as text and as JSON."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from axiomatic.reports.breaches import breach_lines, breach_record
from axiomatic.reports.captions import Record, action, letters, place, present
from axiomatic.witnesses.explanations import OpenCycles, OpenLeg
from axiomatic.witnesses.rejection import Rejection

if TYPE_CHECKING:
    from axiomatic.witnesses.power.machine import Computation


def rejection_lines(rejection: Rejection) -> list[str]:
    against, witness, breach = rejection.against, rejection.witness, rejection.breach
    if breach is None:
        return [f"{against.name} has no execution with these reads."]
    lines = [f"{against.name} forbids this, by {breach.axiom.name}:", *breach_lines(breach)]
    if rejection.needs_completion:
        lines.append(f"  {witness.model.name} leaves the order of writes open. Every other order fails too.")
    names = letters(witness.events)
    for x, y in rejection.reordered:
        lines.append(f"Reordered: {names[x]} ({place(x)}) and {names[y]} ({place(y)})")
    if rejection.computation:
        lines += _computation_lines(rejection.computation)
    return [*lines, *_notes(rejection)]


def rejection_record(rejection: Rejection) -> Record:
    return {"against": rejection.against.name} | present(
        cycle=rejection.breach and breach_record(rejection.breach),
        reordered=[[x.id, y.id] for x, y in rejection.reordered],
        computation=rejection.computation and _computation_record(rejection.computation),
        notes=list(_notes(rejection)),
    )


def _notes(rejection: Rejection) -> Iterator[str]:
    if omission := rejection.witness.omission:
        yield f"The run has {omission.events:,} more events, as under sc, which the cycle does not need."
    if degree := rejection.beyond_degree:
        yield f"The operational rules give this execution no computation of degree {degree} or less."
    if rejection.interrupted:
        yield "Time ran out before a computation was found. The verdict stands."


def _computation_lines(computation: "Computation") -> list[str]:
    names, lines = letters(computation.execution.events), [f"A computation of degree {computation.degree}:"]
    for number, part in enumerate(computation.parts, 1):
        lines.append(f"  Part {number}")
        for step in dict.fromkeys(move.step for move in part):
            stages = [f"propagate to {to}" if to else stage for stage, own, to in part if own == step]
            lines.append(f"    {names[step]}  {place(step)} {action(step)}: {', '.join(stages)}")
    return lines


def _computation_record(computation: "Computation") -> Record:
    parts = [
        [{"stage": stage, "event": step.id} | present(to=to) for stage, step, to in part]
        for part in computation.parts
    ]
    return {"degree": computation.degree, "parts": parts}


def open_lines(found: OpenCycles) -> list[str]:
    form = "{thread} line {from} -po-> line {to} -{link}-> "
    spelled = ("".join(form.format_map(_leg_record(leg)) for leg in cycle) for cycle in found.cycles)
    return ["These cycles could not be excluded:", *(f"  {line}back" for line in dict.fromkeys(spelled))]


def open_record(found: OpenCycles) -> Record:
    return {"open_cycles": [list(map(_leg_record, cycle)) for cycle in found.cycles]}


def _leg_record(leg: OpenLeg) -> Record:
    return {"thread": leg.thread, "from": leg.entry.line, "to": leg.exit.line, "link": ";".join(leg.link)}
