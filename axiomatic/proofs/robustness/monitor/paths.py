"""Regular expressions over the edges that point forward in a run of SC."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.nodes import Node
from axiomatic.graphs.events import DEPENDENCIES

COMMUNICATION = frozenset({"rf", "co", "fr"})
CARRIED = frozenset({*DEPENDENCIES, "rmw", "amo"})  # They pass through registers, branches and reservations.
LOCAL = CARRIED | {"po"}

# What the two ends of a path share. "own" is "int" for communication alone, which coherence puts in po-loc.
# "unwritten" is "own" with no write of that thread to the cell in between.
Ends: TypeAlias = Literal["int", "ext", "loc", "elsewhere", "own", "unwritten"]


class Edge(NamedTuple):
    name: str
    internal: bool | None = None  # Whether its ends are in one thread, for communication. None is either.
    same_cell: bool | None = None  # Likewise, for an edge within a thread.
    unwritten: bool = False  # Its thread does not write the cell in between.
    also: frozenset[str] = frozenset()  # Relations that it must be in, of which one is amo.
    without: frozenset[str] = frozenset()  # And that it must not be in.


@dataclass(frozen=True, eq=False)
class Path:
    """Equal paths are one object."""

    operator: Literal["edge", "test", "sequence", "choice", "plus", "within", "leave", "call", "lap", "lost"]
    parts: tuple["Path", ...]
    detail: Any


make = cache(Path)
LOST, NOTHING, STAY = make("lost", (), None), make("choice", (), None), make("sequence", (), None)


def edge(name: str) -> Path:
    return make("edge", (), Edge(name))


def test(members: Node) -> Path:
    return (
        NOTHING
        if members is nodes.EMPTY
        else STAY
        if members is nodes.IDENTITY
        else make("test", (), members)
    )


def _flat(operator: str, parts: Iterable[Path]) -> Iterator[Path]:
    return (inner for part in parts for inner in (part.parts if part.operator == operator else [part]))


def choice(parts: Iterable[Path]) -> Path:
    kept = tuple(dict.fromkeys(_flat("choice", parts)))
    return kept[0] if len(kept) == 1 else make("choice", kept, None)


def sequence(*parts: Path) -> Path:
    kept = tuple(_flat("sequence", parts))
    return NOTHING if NOTHING in kept else kept[0] if len(kept) == 1 else make("sequence", kept, None)


def plus(path: Path) -> Path:
    return make("plus", (path,), None)


@cache
def factored(path: Path) -> Path:
    """The same paths, with what alternatives have in common at either end said once. That saves states."""
    if path.operator == "choice" and (shorter := next(_with_options(path), None)):
        return factored(shorter)
    parts = [factored(part) for part in path.parts]
    if path.operator != "choice":
        return (
            sequence(*parts)
            if path.operator == "sequence"
            else make(path.operator, tuple(parts), path.detail)
        )
    ways = [tuple(_flat("sequence", [part])) for part in _flat("choice", parts)]
    ends = Counter((end, way[end]) for way in ways if way for end in (0, -1))
    shared = [key for key, count in ends.items() if count > 1]
    if not shared:
        return choice(parts)
    end, common = max(shared, key=lambda key: _size(key[1]) * (ends[key] - 1))
    alike = [way for way in ways if way and way[end] is common]
    rest = choice(sequence(*(way[:-1] if end else way[1:])) for way in alike)
    joined = sequence(rest, common) if end else sequence(common, rest)
    return factored(choice([joined, *(sequence(*way) for way in ways if way not in alike)]))


def _with_options(path: Path) -> Iterator[Path]:
    """Forms of a choice with `a; b?` for `a | a; b`, or `b?; a` for `a | b; a`, where a is a choice too."""
    for way in (part for part in path.parts if part.operator == "sequence" and part.parts):
        for common, rest in ((way.parts[0], way.parts[1:]), (way.parts[-1], way.parts[:-1])):
            if common.operator == "choice" and set(common.parts) <= set(path.parts):
                option = choice([STAY, sequence(*rest)])
                joined = sequence(common, option) if common is way.parts[0] else sequence(option, common)
                yield choice([joined, *(p for p in path.parts if p is not way and p not in common.parts)])


@cache
def _size(path: Path) -> int:
    return 1 if path.operator == "edge" else sum(map(_size, path.parts))


@cache
def names_in(path: Path) -> frozenset[str]:
    """Of its edges. Nothing is known of those of a call, or of what was lost."""
    own = (
        [path.detail.name] if path.operator == "edge" else ["?"] if path.operator in ("call", "lost") else []
    )
    return frozenset(own).union(*map(names_in, path.parts))


@cache
def may_stay(path: Path) -> bool:
    """Whether it may match with no edge at all."""
    if path.operator in ("edge", "lost"):
        return False
    return any(map(may_stay, path.parts)) if path.operator == "choice" else all(map(may_stay, path.parts))


@cache
def has_scope(path: Path) -> bool:
    return path.operator in ("within", "call") or any(map(has_scope, path.parts))


def peeled(path: Path) -> tuple[Path, Path, Path]:
    """The tests at its start, what lies between, and the tests at its end."""
    parts = list(_flat("sequence", [path]))
    moving = [n for n, part in enumerate(parts) if names_in(part) or not may_stay(part)]
    first, last = (moving[0], moving[-1] + 1) if moving else (0, len(parts))
    return sequence(*parts[:first]), sequence(*parts[first:last]), sequence(*parts[last:])
