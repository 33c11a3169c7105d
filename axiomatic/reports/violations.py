"""Why a C program's behaviour is undefined, as text and as JSON."""

from collections.abc import Iterator

from axiomatic.reports.captions import Record, named, order_of, place, present
from axiomatic.witnesses.explanations import Handover, Misuse, Unordered
from axiomatic.witnesses.witness import ALLOCATE, END, FREE, START, Link, Step

_DONE = {"R": "read", "W": "written", "RMW": "updated", ALLOCATE: "allocated", FREE: "freed"}


def unordered_lines(race: Unordered) -> list[str]:
    first, second, path = race
    lines = [f"Nothing orders {named(first)} and {named(second)}."]
    if path is None:
        return [
            *lines,
            "No atomic, lock or join leads from the one to the other, even by way of a third thread.",
        ]
    lines += ["This path comes closest:", *(f"  {line}" for hop in path for line in _hop_lines(hop))]
    needs = [need for hop in path for need in _needs(hop)]
    return [*lines, f"That would order them if {', and '.join(needs)}."] if needs else lines


def _hop_lines(hop: Handover) -> Iterator[str]:
    write, read = hop.write, hop.read
    if read.kind == START:
        yield f"{place(write)} starts {read.thread}"
    elif write.kind == END:
        yield f"{place(read)} joins {write.thread}"
    elif write.origin and write.origin.folded:
        yield f"{place(write)} calls {write.kind} on {write.location}, before {read.kind} by {place(read)}"
    else:
        yield f"{place(write)} writes {write.location}{_how(write, hop.released, 'after a release fence')},"
        how = _how(read, hop.acquired, "before an acquire fence")
        yield f"  which {place(read)} reads{how}{'' if hop.direct else ', by way of other updates'}"


def _how(step: Step, enough: bool, fence: str) -> str:
    order = order_of(step) or "not atomic"
    return f" ({order}, {fence})" if enough and order == "relaxed" else f" ({order})"


def _needs(hop: Handover) -> Iterator[str]:
    for step, enough, order in ((hop.write, hop.released, "release"), (hop.read, hop.acquired, "acquire")):
        if not enough:
            has = order_of(step)
            wanted = {None: f"an atomic {order}", "acquire": "acq_rel", "release": "acq_rel"}.get(has, order)
            yield f"{named(step)} were {wanted}"


def unordered_record(race: Unordered) -> Record:
    record: Record = {"location": race.first.location, "race": [race.first.id, race.second.id]}
    if race.path is not None:
        record["path"] = [hop._asdict() | {"write": hop.write.id, "read": hop.read.id} for hop in race.path]
    return record


def unordered_edges(race: Unordered) -> list[Link]:
    return [(race.first, "race", race.second)]


def misuse_lines(misuse: Misuse) -> list[str]:
    lines, freed = [], False
    for step in misuse.steps:
        done = "freed again" if freed and step.kind == FREE else _DONE.get(step.kind, "used")
        lines.append(f"{step.location} is {done} by {place(step)}.")
        freed |= step.kind == FREE
    return lines + (unordered_lines(misuse.unordered) if misuse.unordered else [])


def misuse_record(misuse: Misuse) -> Record:
    unordered = misuse.unordered and unordered_record(misuse.unordered)
    return {"events": [step.id for step in misuse.steps]} | present(unordered=unordered)


def misuse_edges(misuse: Misuse) -> list[Link]:
    return unordered_edges(misuse.unordered) if misuse.unordered else []
