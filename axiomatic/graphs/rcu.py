"""The kernel's read-side critical sections, which its model understands only when they are whole."""

from collections.abc import Iterator, Sequence

from axiomatic.graphs.events import Event
from axiomatic.graphs.paths import Path
from axiomatic.graphs.terms import Term
from axiomatic.program.ops import Code, Effect

_ENTER, _LEAVE = "'rcu-lock", "'rcu-unlock"


def has_sections(code: Code) -> bool:
    return any(isinstance(op, Effect) and _ENTER in op.tags for op in code.ops)


def has_whole_sections(events: Sequence[Event]) -> bool:
    """Whether each section begins and ends among them. Leaving one for a moment lets a grace period end."""
    entered = []
    for event in events:
        if _ENTER in event.tags:
            entered.append(event.path)
        elif _LEAVE in event.tags and (not entered or entered.pop() != event.path):
            return False
    return not entered


def exits(events: Sequence[Event], path: Path) -> Iterator[tuple[Effect, Path]]:
    """What ends the open sections of a thread that gets no further, each with the paths that need it.

    A section lasts at least until there. Left open, it would hold up no grace period at all.
    """
    terms, entries = path.terms, []
    depth: Term = 0
    for event in events:
        if path.before >> event.index & 1 and (_ENTER in event.tags or _LEAVE in event.tags):
            passed = terms.both(literal for literal in event.path if literal not in path.literals)
            depth = terms.apply("+" if _ENTER in event.tags else "-", depth, passed)
            entries += [event] if _ENTER in event.tags else []
    for level, entry in enumerate(entries):
        inside = path.given(terms.apply("<", level, depth))
        if inside is None:
            return
        yield Effect(frozenset({"F", _LEAVE}), entry.site), inside
        path = inside
