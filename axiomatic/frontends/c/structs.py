"""The structs that a litmus test defines. An instance is one variable, with a cell for each scalar in it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.c.syntax import ATOMIC, GRAMMAR
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.types import Type
from axiomatic.support.limits import MAX_ARRAY
from axiomatic.support.parsing import ParseError

DEFINITION = re.compile(r"\bstruct\s+(\w+)\s*\{((?:[^{}]|\{[^{}]*\})*)\}")


class Member(NamedTuple):
    name: str  # For that of an inner struct, a path such as link.next.
    offset: int
    type: Type
    length: int | None
    atomic: bool


class Layout(NamedTuple):
    members: tuple[Member, ...]  # With those of inner structs.
    cells: tuple[tuple[str, Type], ...]  # Such as v, link.next and slots[1].

    def member(self, name: str) -> Member | None:
        return next((member for member in self.members if member.name == name), None)


Layouts: TypeAlias = frozenset[tuple[str, Layout]]  # By tag.


def layouts_in(pieces: Iterable[tuple[int, str]]) -> dict[str, Layout]:
    """From texts without comments, each with its offset."""
    layouts: dict[str, Layout] = {}
    for start, text in pieces:
        for found in DEFINITION.finditer(text):
            if found[1] in layouts:
                raise ParseError(start + found.start(1), f"struct {found[1]} is defined twice")
            layouts[found[1]] = _layout(found[2], start + found.start(2), layouts)
    return layouts


def _layout(body: str, start: int, known: Mapping[str, Layout]) -> Layout:
    if "{" in body:
        raise ParseError(start + body.index("{"), "define an inner struct first, by itself")
    members: list[Member] = []
    cells: list[tuple[str, Type]] = []
    for (name, size, type, initial, _), at, atomic in _declarators(body, start):
        assert isinstance(type, Type)
        inner, length = known.get(type.struct), size.value if isinstance(size, syntax.Number) else None
        if initial or any(name == other.name for other in members):
            raise ParseError(
                at, "a member has no initial value" if initial else f"'{name}' is a member twice"
            )
        if size and (inner or not length or not 0 < length <= MAX_ARRAY):
            raise ParseError(at, f"an array in a struct holds 1 to {MAX_ARRAY:,} scalars, by a plain number")
        members.append(Member(name, len(cells), type, length, atomic and not type.pointee))
        if inner:
            members += (
                m._replace(name=f"{name}.{m.name}", offset=len(cells) + m.offset) for m in inner.members
            )
            cells += ((f"{name}.{cell}", of) for cell, of in inner.cells)
        else:
            cells += [(f"{name}[{n}]", type) for n in range(length)] if length else [(name, type)]
        if len(cells) > MAX_ARRAY:
            raise ParseError(at, f"a struct can hold {MAX_ARRAY:,} scalars")
    if not cells:
        raise ParseError(start, "a struct needs a member")
    return Layout(tuple(members), tuple(cells))


def _declarators(body: str, start: int) -> Iterator[tuple[syntax.Declarator, int, bool]]:
    """Each with its offset, and whether it names one of C11's atomic types."""
    try:
        statements = GRAMMAR.parse(body, "statements")
    except ParseError as error:
        raise ParseError(start + error.offset, error.message) from None
    for node in statements:
        if not isinstance(node, syntax.Declaration):
            raise ParseError(start + node.at, "expected a member, such as int value;")
        atomic = bool(ATOMIC.search(body, node.at, node.declarators[0].at))
        yield from ((declarator, start + declarator.at, atomic) for declarator in node.declarators)
