"""The orders, fences, locks and dependencies that something relies on, as text and as JSON."""

from collections.abc import Iterator, Sequence

from axiomatic.graphs import kernel
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.reports.captions import Record, named, noun_of, place, step_record
from axiomatic.witnesses.derivations import DEPENDENCIES, Edge, Path
from axiomatic.witnesses.protections import Protection

_DEPENDENCIES = {"addr": "address", "data": "data", "ctrl": "control"}
_ONE_SIDED = {
    **dict.fromkeys(("ACQ", "A", "Q", "Acq", "AQ", "acquire", "ACQUIRE"), "acquire"),
    **dict.fromkeys(("REL", "L", "Rel", "BPF.RL", "release", "RELEASE"), "release"),
}
_NOUNS = {
    "X": "atomic access",
    "AMO": "atomic access",
    kernel.LOCK_READ: "lock",
    kernel.LOCK_WRITE: "lock",
    kernel.UNLOCK: "unlock",
    **dict.fromkeys(kernel.LOCK_TESTS, "test of the lock"),
    **dict.fromkeys((kernel.SYNC, kernel.SYNC_SRCU), "grace period"),
    **dict.fromkeys((kernel.ENTER, kernel.ENTER_SRCU), "read-side lock"),
    **dict.fromkeys((kernel.LEAVE, kernel.LEAVE_SRCU), "read-side unlock"),
}
_ORDERS = ORDER_NAMES | {"AcqRel": "acq_rel"}
_MOST = 5  # Pairs of accesses in the text.


def means_text(means: Path) -> str:
    *others, last = dict.fromkeys(map(_phrase, means))
    return f"{', '.join(others)} and {last}" if others else last


def _phrase(edge: Edge) -> str:
    step, name = edge.source, edge.relation
    if name in DEPENDENCIES:
        return f"the {_DEPENDENCIES[DEPENDENCIES[name]]} dependency on {named(step)}"
    order = _ORDERS.get(name, name.lower())
    if step.origin and step.origin.folded:
        what = step.kind
    elif noun := _NOUNS.get(name) or _NOUNS.get(f"'{name}"):
        what = noun
    elif step.kind == "F":
        what = order if "fence" in order or "sync" in order else f"{order} fence"
    else:
        what = _ONE_SIDED.get(name) or f"{order} {noun_of(step)}"
    return f"the {what} by {place(step)}"


def means_record(means: Path) -> list[Record]:
    return [{"by": edge.relation, "event": step_record(edge.source)} for edge in means]


def protection_lines(protections: Sequence[Protection]) -> Iterator[str]:
    if protections:
        yield "What keeps accesses from racing, in one of the executions:"
    for first, second, means in protections[:_MOST]:
        yield f"  On {first.location}, {named(first)} comes before {named(second)},"
        yield f"    through {means_text(means)}."
    if len(protections) > _MOST:
        yield f"  And {len(protections) - _MOST} more, which --json lists."


def protection_record(protection: Protection) -> Record:
    first, second, means = protection
    return {"first": step_record(first), "second": step_record(second), "relies_on": means_record(means)}
