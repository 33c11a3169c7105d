"""Each kind of explanation as lines of text, as a JSON record, and as the edges that a picture stresses."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from axiomatic.reports import accounts, histories, robustness, violations
from axiomatic.reports.captions import Record, file_and_line, place, present
from axiomatic.witnesses.explanations import (
    Account,
    Explanation,
    Liveness,
    Misuse,
    Obstacle,
    OpenCycles,
    Racing,
    Stuck,
    Survival,
    Unordered,
)
from axiomatic.witnesses.history import History
from axiomatic.witnesses.rejection import Rejection
from axiomatic.witnesses.witness import Link

_ASSUMPTIONS = {
    "unified": "transition and memory fairness: a step that keeps being possible is taken, and writes arrive",
    "memory": "memory fairness: every thread keeps running, and writes arrive",
}


def explanation_lines(explanation: Explanation | None) -> list[str]:
    return _FORMS[type(explanation)].lines(explanation) if explanation else []


def explanation_record(explanation: Explanation | None) -> Record:
    return _FORMS[type(explanation)].record(explanation) if explanation else {}


def stressed(explanation: Explanation | None) -> Sequence[Link]:
    """The edges of the witness that are drawn in bold."""
    return _FORMS[type(explanation)].stressed(explanation) if explanation else ()


def _liveness_lines(liveness: Liveness) -> list[str]:
    fairness, visits, stuck, staying = liveness
    assumption = f"This assumes {_ASSUMPTIONS[fairness]}."
    if stuck is None:
        return [assumption]
    goal, state = (f"passes {visits} again", "is at") if visits else ("ends", "is stuck at")
    if fairness == "unified":
        left = ", ".join(f"{cell} = {value}" for cell, value in (staying or {}).items())
        why = f"Once these writes have reached every thread{left and f' and left {left}'}, no run {goal}."
    else:
        why = "This can go on for ever: a thread that spins reads only the latest writes."
    if any(one.busy for one in stuck):
        why = 'This is a livelock: the steps marked "for ever" repeat, and bring memory back to where it was.'
    if any(one.repeated for one in stuck):
        why = "This is a livelock: the last steps bring the threads and memory back to where they were."
    if _is_deadlock(stuck):
        why = "This is a deadlock: every thread that has not ended is waiting."
    return [why, *(_stuck_line(one, state) for one in stuck), assumption]


def _is_deadlock(stuck: Sequence[Stuck]) -> bool:
    return bool(stuck) and all(one.routine for one in stuck)


def _stuck_line(stuck: Stuck, state: str) -> str:
    thread, at, routine, subject, holder, in_c, busy, reader, repeated = stuck
    if repeated:
        state = f"repeats its last {f'{repeated} accesses' if repeated > 1 else 'access'}, from"
    if busy:
        state = "goes round a loop through"
    if routine:
        wanted = (f" for {subject}" if subject else "") + (f", which {holder} holds," if holder else "")
        if reader:
            wanted = f" for {reader} to leave its read-side critical section,"
        state = f"waits in {routine}{wanted} at"
    return f"{thread} {state} {file_and_line(at) if in_c else f'line {at.line}'}: {at.text.strip()}"


def _liveness_record(liveness: Liveness) -> Record:
    record: Record = {"fairness": liveness.fairness, "goal": liveness.visits or "termination"}
    if liveness.stuck is not None:
        record["stuck"] = list(map(_stuck_record, liveness.stuck))
        record |= present(deadlock=_is_deadlock(liveness.stuck), staying=liveness.staying)
    return record


def _stuck_record(stuck: Stuck) -> Record:
    thread, at, routine, subject, holder, in_c, _, reader, repeated = stuck
    more = present(file=in_c and at.file, routine=routine, subject=subject, holder=holder, reader=reader)
    return {"thread": thread, "line": at.line} | more | present(repeated=repeated)


def _race_lines(race: Racing) -> list[str]:
    word = "by" if race.first.origin else "at"
    places = f" and {word} ".join(map(place, race))
    what = "accesses" if "R" in (race.first.kind, race.second.kind) else "writes"
    return [f"The {what} to {race.first.location} {word} {places} race: neither happens before the other."]


def _race_record(race: Racing) -> Record:
    return {"location": race.first.location, "race": [race.first.id, race.second.id]}


def _obstacle_lines(obstacle: Obstacle) -> list[str]:
    if obstacle.crashes:
        why = "No flush or fence forbids this, wherever the source has room for one."
    elif obstacle.under_sc:
        why = "This execution is sequentially consistent, so no fence can forbid it."
    else:
        why = "No fence forbids this, wherever the source has room for one. A statement may need splitting"
        why += ", or a constant a stronger order." if obstacle.witness.program.image else "."
    return [*explanation_lines(obstacle.why_bad), why]


def _obstacle_record(obstacle: Obstacle) -> Record:
    return explanation_record(obstacle.why_bad) | {"under_sc": obstacle.under_sc}


class _Form(NamedTuple):
    lines: Callable[[Any], list[str]]
    record: Callable[[Any], Record]
    stressed: Callable[[Any], Sequence[Link]] = lambda _: ()


_FORMS: dict[type, _Form] = {
    Account: _Form(accounts.account_lines, accounts.account_record, accounts.weak_edges),
    History: _Form(histories.history_lines, histories.history_record),
    Survival: _Form(histories.survival_lines, histories.survival_record),
    Rejection: _Form(robustness.rejection_lines, robustness.rejection_record, lambda found: found.cycle),
    OpenCycles: _Form(robustness.open_lines, robustness.open_record),
    Liveness: _Form(_liveness_lines, _liveness_record),
    Racing: _Form(_race_lines, _race_record, lambda race: [(race.first, "race", race.second)]),
    Unordered: _Form(violations.unordered_lines, violations.unordered_record, violations.unordered_edges),
    Misuse: _Form(violations.misuse_lines, violations.misuse_record, violations.misuse_edges),
    Obstacle: _Form(_obstacle_lines, _obstacle_record, lambda obstacle: stressed(obstacle.why_bad)),
}
