"""The orders, fences, locks and dependencies that something relies on, as text and as JSON."""

from collections.abc import Iterator, Sequence

from axiomatic.graphs.kernel import LOCK_READ, LOCK_WRITE, UNLOCK
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.reports.captions import Record, named, place, step_record
from axiomatic.witnesses.derivations import Edge, Path
from axiomatic.witnesses.protections import Protection

_DEPENDENCIES = {"addr": "address", "data": "data", "ctrl": "control"}
_WORDS = ORDER_NAMES | {
    "A": "acquire",
    "Q": "acquire",
    "Acq": "acquire",
    "L": "release",
    "Rel": "release",
    "AcqRel": "acq_rel",
    "X": "atomic access",
    LOCK_READ: "lock",
    LOCK_WRITE: "lock",
    UNLOCK: "unlock",
}
_MOST = 5  # Pairs of accesses in the text.


def means_text(means: Path) -> str:
    *others, last = dict.fromkeys(map(_phrase, means))
    return f"{', '.join(others)} and {last}" if others else last


def _phrase(edge: Edge) -> str:
    step, name = edge.source, edge.relation
    if not edge.mark:
        return f"the {_DEPENDENCIES[name]} dependency on the read by {place(step)}"
    if step.origin and step.origin.folded:
        what = step.kind
    elif step.kind == "F":
        kind = ORDER_NAMES.get(name, name.lower())
        what = kind if "fence" in kind or "sync" in kind else f"{kind} fence"
    else:
        what = _WORDS.get(name, name.lower())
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
