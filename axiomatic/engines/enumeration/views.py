"""Turns a model's relations into recurrences: each event's predecessors, from those of a few earlier events.

A set of events is an integer, with a bit for each. An event keeps one such *view* for each relation that is
needed. The recurrences become straight-line Python for each kind of event, since they run for every one.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from types import CodeType
from typing import Any, TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.increments import CHAINS, DEPENDENT, PO_LOC, RMW, contains, is_by_tags, regular, steps_of
from axiomatic.cat.nodes import Node
from axiomatic.cat.weakening import SECOND_HALF
from axiomatic.program.ops import Tags
from axiomatic.support.digraphs import reached
from axiomatic.support.errors import UnsupportedError

Views: TypeAlias = tuple[int, ...]
Link: TypeAlias = tuple[str, bool]  # A relation of dependency, and whether later events have it too.
# The events from which views are taken, as the generated code names their views.
_PREVIOUS, _TOP, _SOURCE, _SAME_CELL = "p", "t", "s", "c"
_EXTERNAL, _INTERNAL, _FIRST_HALF = "x", "i", "h"
_LINKS = {
    _PREVIOUS: "previous.views",
    _TOP: "events[-1].views",
    _SOURCE: "source.views",
    _EXTERNAL: "zeros if source.bit & previous.views[0] else source.views",
    _INTERNAL: "source.views if source.bit & previous.views[0] else zeros",
    _FIRST_HALF: "previous.views",
    _SAME_CELL: "events[m.bit_length() - 1].views if (m := cell.accesses & previous.views[0]) else zeros",
}


class Term:
    """A set for each event. `any` is a union, and may be recursive; `at` is its operand at a linked event."""

    def __init__(self, operator: str, detail: Any = None, *operands: "Term") -> None:
        self.operator, self.detail, self.operands = operator, detail, operands


_term = cache(Term)
ITSELF, _CELL = _term("itself"), _term("cell")


def either(*terms: Term) -> Term:
    return _term("any", None, *terms)


def _accumulated(link: str, term: Term) -> Term:
    total = Term("any")
    total.operands = (term, _term("at", link, total))
    return total


@cache
def image(r: Node, term: Term = ITSELF) -> Term:
    """The union of `term` over an event's predecessors in r, which is regular."""
    if r.diagonal:
        return term if r is nodes.IDENTITY else _term("if", r, term)
    if r is nodes.PO or r in PO_LOC:
        return _accumulated(_PREVIOUS if r is nodes.PO else _SAME_CELL, term).operands[1]
    if r.operator == "union" and _has_dependencies(r):
        return _image_of_paths(_paths(r), term)  # Such relations are large. For small ones this costs views.
    if r.operator == "union":
        return either(*(image(part, term) for part in r.operands))
    if r.operator in CHAINS:
        return image(r.operands[1], image(r.operands[0], term))
    if r.operator == "plus":
        closure = Term("any")
        closure.operands = (image(r.operands[0], either(term, closure)),)
        return closure
    if r in DEPENDENT:
        onward = _accumulated(_PREVIOUS, _term("at", (r.detail, True), term))
        return either(_term("at", (r.detail, False), term), *([onward] if r.detail.endswith("ctrl") else []))
    links = {"external": _EXTERNAL, "internal": _INTERNAL, "primitive": _FIRST_HALF if r is RMW else _SOURCE}
    return _term("at", links[r.operator], term)


@cache
def _has_dependencies(r: Node) -> bool:
    return r in DEPENDENT or any(map(_has_dependencies, r.operands))


def _paths(r: Node) -> tuple[tuple[Node, ...], ...]:
    return tuple(tuple(steps_of(part)) for part in nodes.alternatives(r))


@cache
def _image_of_paths(paths: tuple[tuple[Node, ...], ...], term: Term) -> Term:
    """Paths that end alike share the views of their last step."""
    leads: dict[Node, list[tuple[Node, ...]]] = {}
    parts = []
    for path in paths:
        if term is ITSELF and len(path) == 2 and path[0].diagonal and _has_dependencies(path[1]):
            parts.append(_term("both", None, members(path[0]), image(path[1])))
        else:
            leads.setdefault(path[-1] if path else nodes.IDENTITY, []).append(path[:-1])
    parts += [
        image(last, _image_of_paths(tuple(before), term) if any(before) else term)
        for last, before in leads.items()
    ]
    return either(*parts) if len(parts) > 1 else parts[0]


@cache
def members(of: Node) -> Term:
    """All the events so far that are in a set."""
    return _accumulated(_TOP, image(of))


THREAD = _accumulated(_PREVIOUS, ITSELF)  # An event, and those before it in po.
_OTHER_THREADS = _term("without", None, members(nodes.IDENTITY), THREAD)
_PAIRS = {nodes.LOC: _CELL, nodes.INT: THREAD, nodes.EXT: _OTHER_THREADS}


def neighbours(r: Node, incoming: bool, exactly: Callable[[Node], Node | None]) -> Term:
    """The events with an edge of r to, or from, the newest one. `exactly` gives a relation as paths."""

    def of(part: Node, incoming: bool = incoming) -> Term:
        return neighbours(part, incoming, exactly)

    if r in _PAIRS:
        return _PAIRS[r]
    if (path := exactly(r)) and regular(path) is path:
        return image(path) if incoming else _term("both", None, image(path), ITSELF)
    match r.operator, r.operands:
        case "union", parts:
            return either(*map(of, parts))
        case "intersection" | "difference", (a, b):
            return _term("both" if r.operator == "intersection" else "without", None, of(a), of(b))
        case "external" | "internal", (a,):
            return _term("without" if r.operator == "external" else "both", None, of(a), THREAD)
        case "inverse", (a,):
            return of(a, not incoming)
        case "from" | "to", (a, b) if is_by_tags(ends := a if r.operator == "from" else b):
            rest = of(b if r.operator == "from" else a)
            at_the_newest = (r.operator == "to") == incoming
            return _term("if", ends, rest) if at_the_newest else _term("both", None, members(ends), rest)
        case "product", (a, b) if is_by_tags(a) and is_by_tags(b):
            return _term("if", b, members(a)) if incoming else _term("if", a, members(b))
    raise UnsupportedError("a relation is not fixed when an event is added")


class Recurrences:
    """The views of an event are those of `THREAD`, then `wanted`, then whatever these need."""

    def __init__(self, wanted: list[Term]) -> None:
        self.terms = [THREAD, *wanted]
        self.places = {term: n for n, term in reversed(list(enumerate(self.terms)))}
        for term in reached(lambda term: term.operands, self.terms):
            if term.operator == "at" and term.operands[0] not in self.places:
                self.places[term.operands[0]] = len(self.terms)
                self.terms.append(term.operands[0])
        self.itself = self.terms.index(ITSELF) if ITSELF in self.terms else None
        links = {
            term.detail for term in reached(lambda term: term.operands, self.terms) if term.operator == "at"
        }
        self.tells_own_sources = not links.isdisjoint((_EXTERNAL, _INTERNAL))
        self.zeros = (0,) * len(self.terms)

    def inherited(self, *wanted: int) -> tuple[set[int], set[int], set[int]]:
        """The views on which these depend: of the previous event, of that in the cell, and of the source."""
        terms = reached(lambda term: term.operands, [self.terms[index] for index in wanted])

        def by(*links: str) -> set[int]:
            return {
                self.terms.index(t.operands[0]) for t in terms if t.operator == "at" and t.detail in links
            }

        return by(_PREVIOUS, _FIRST_HALF) | {0}, by(_SAME_CELL), by(_SOURCE, _EXTERNAL, _INTERNAL)

    def is_empty(self, term: Term, tags: Tags) -> bool:
        return _Writer(self.places, tags, reads="R" in tags).value(term) == "0"

    def function(
        self, tags: Tags, only: int | None = None, links: tuple[Link, ...] = ()
    ) -> Callable[..., Any]:
        """From (bit, previous, source, cell, events) to the views of a new event with these tags.

        With `only`, to that one view, less all that depends on the source. With `links`, a first argument
        has the cell that each leads to.
        """
        writer = _Writer(self.places, tags, reads="R" in tags and only is None)
        writer.dependencies = links
        if only is None:
            result = f"({', '.join(map(writer.value, self.terms))},)"
        else:
            result = writer.value(self.terms[only])
        lines = [f"def views({'cells, ' if links else ''}bit, previous, source, cell, events):"]
        lines += [*writer.lines, f"return {result}"]
        scope: dict[str, Any] = {"zeros": self.zeros, "latest": _latest_read}
        exec(_compiled("\n    ".join(lines)), scope)  # The text is made of the names above, and of numbers.
        function: Callable[..., Any] = scope["views"]
        return function


@lru_cache(maxsize=1024)
def _compiled(text: str) -> CodeType:
    return compile(text, "<views>", "exec")


def _latest_read(cell: Any, last: Any, events: list[Any]) -> Views:
    accesses = cell.accesses & last.views[0]
    while not (event := events[accesses.bit_length() - 1]).source:
        accesses ^= event.bit
    views: Views = event.views
    return views


class _Writer:
    def __init__(self, places: dict[Term, int], tags: Tags, reads: bool) -> None:
        self.places, self.tags = places, tags
        self.links = {_PREVIOUS, _TOP}
        self.links |= {_SOURCE, _EXTERNAL, _INTERNAL} if reads else set()
        self.links |= {_SAME_CELL} if "M" in tags else set()
        self.links |= {_FIRST_HALF} if SECOND_HALF in tags else set()
        self.dependencies: tuple[Link, ...] = ()
        self.lines: list[str] = []
        self._names: dict[str, str] = {}
        self._unions: dict[frozenset[str], str] = {}

    def value(self, term: Term) -> str:
        parts = frozenset(self._parts(term, set())) - {"0"}
        if len(parts) <= 1:
            return min(parts, default="0")
        if parts not in self._unions:
            known = max((other for other in self._unions if other < parts), key=len, default=frozenset())
            operands = [self._unions[known]] if known else []
            self._unions[parts] = self._named(" | ".join([*operands, *sorted(parts - known)]))
        return self._unions[parts]

    def _parts(self, term: Term, seen: set[Term]) -> list[str]:
        """The operands of a flat union. A union that contains itself gains nothing by that."""
        if term in seen:
            return []
        seen.add(term)
        match term.operator:
            case "itself":
                return ["bit"]
            case "cell":
                return ["cell.accesses", "bit"] if "M" in self.tags else []
            case "at" if term.detail in self.links:
                return [f"{self._named(_LINKS[term.detail])}[{self.places[term.operands[0]]}]"]
            case "at" if term.detail in self.dependencies:
                last = "previous.previous" if SECOND_HALF in self.tags else "previous"
                linked = (n for n, link in enumerate(self.dependencies) if link == term.detail)
                index = self.places[term.operands[0]]
                return [f"{self._named(f'latest(cells[{n}], {last}, events)')}[{index}]" for n in linked]
            case "both" | "without":
                a = self.value(term.operands[0])
                b = "0" if a == "0" else self.value(term.operands[1])
                if b == "0":
                    return [a] if term.operator == "without" else []
                return [self._named(f"{a} & {b}" if term.operator == "both" else f"{a} & ~{b}")]
        if term.operator == "any" or (
            term.operator == "if" and contains(term.detail, self.tags.__contains__)
        ):
            return [part for operand in term.operands for part in self._parts(operand, seen)]
        return []

    def _named(self, expression: str) -> str:
        if expression not in self._names:
            self._names[expression] = f"v{len(self._names)}"
            self.lines.append(f"{self._names[expression]} = {expression}")
        return self._names[expression]
