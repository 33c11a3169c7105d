"""Syntax trees for the initial state and the final conditions."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from lark import Token

from axiomatic.frontends.numerals import integer
from axiomatic.program.program import Quantifier
from axiomatic.program.variants import FETCH
from axiomatic.support.limits import MAX_DEPTH
from axiomatic.support.parsing import Grammar, ParseError


class Wide(int):
    """A number that needs more than 64 bits, which only some places have."""

    at: int


class Place(NamedTuple):
    """A register or a location. As a value, a bare location stands for its address."""

    kind: Literal["register", "name", "content", "label"]  # 0:r1 or %a; x or x[1]; [x]; label:"P0:L1"
    name: str
    at: int
    thread: int | None = None
    element: int | None = None


Operand: TypeAlias = int | Place


class Entry(NamedTuple):
    type: tuple[str, ...]  # Its words and stars.
    place: Place
    value: Operand | list[Operand] | None


class Equal(NamedTuple):
    place: Place
    value: Operand | list[Operand]


class Phrase(NamedTuple):
    """A comparison that was parsed by itself, so that its offsets count from `at`."""

    equal: Equal
    at: int


class Formula(NamedTuple):
    operator: Literal["not", "/\\", "\\/", "=>", "true", "false"]
    parts: tuple["Proposition", ...] = ()
    depth: int = 0


Proposition: TypeAlias = Formula | Equal | Phrase


class Ending(NamedTuple):
    locations: list[Entry]
    filter: Proposition | None
    quantifier: Quantifier = "forall"
    condition: Proposition = Formula("true")


def _formula(operator: Any, parts: list[Proposition]) -> Formula:
    depth = 1 + max([part.depth if type(part) is Formula else 0 for part in parts])
    if depth > MAX_DEPTH:
        raise ParseError(0, f"the condition is nested more than {MAX_DEPTH} deep")
    return Formula(operator, tuple(parts), depth)


class _Builder:
    """Lark calls the method that a rule names as it reduces the rule."""

    def entry(self, children: list[Any]) -> Entry:
        *words, place, value = children
        if not isinstance(place, Place):
            raise ParseError(place.start_pos, "expected a name after '*'")
        for word in words:
            if isinstance(word, Place) and (word.kind != "name" or word.element is not None):
                raise ParseError(place.at, "expected ';' before this")
        return Entry(tuple("*" if word == "*" else word.name for word in words), place, value)

    def ending(self, children: list[Any]) -> Ending:
        locations, keep, claim = children
        return Ending(locations or [], keep, *(claim or ()))

    def shown(self, children: list[Any]) -> Entry:
        return Entry(tuple(map(str, children[1:])), children[0], None)

    def quantifier(self, words: list[Token]) -> Quantifier:
        return "~exists" if len(words) == 2 else "forall" if words[0] == "forall" else "exists"

    locations = claim = values = list

    def disjunction(self, parts: list[Proposition]) -> Formula:
        return _formula("\\/", parts)

    def conjunction(self, parts: list[Proposition]) -> Formula:
        return _formula("/\\", parts)

    def implication(self, parts: list[Proposition]) -> Formula:
        return _formula("=>", parts)

    def negated(self, parts: list[Proposition]) -> Formula:
        return _formula("not", parts)

    def true(self, _: object) -> Formula:
        return Formula("true")

    def false(self, _: object) -> Formula:
        return Formula("false")

    def equal(self, children: list[Any]) -> Equal:
        return Equal(*children)

    def equation(self, tokens: list[Token]) -> Phrase:
        at = tokens[0].start_pos or 0
        try:
            return Phrase(parse(tokens[0].value, "comparison"), at)
        except ParseError as error:
            raise ParseError(at + error.offset, error.message) from None

    def unequal(self, children: list[Any]) -> Formula:
        return _formula("not", [Equal(*children)])

    def register(self, tokens: list[Token]) -> Place:
        thread, _, name = tokens[0].rpartition(":")
        at = tokens[0].start_pos or 0
        return Place("register", name.lstrip(), at, integer(thread.lstrip("Pp"), at) if thread else None)

    def label(self, tokens: list[Token]) -> Place:
        thread, _, name = tokens[0].split('"')[1].partition(":")
        return Place("label", name, tokens[0].start_pos or 0, int(thread.lstrip("Pp")))

    def name(self, tokens: list[Token]) -> Place:
        if tokens[0] == "NOP":  # In herd7 this is the instruction, as a value.
            raise ParseError(tokens[0].start_pos, f"{FETCH} are not supported")
        return Place("name", tokens[0].value, tokens[0].start_pos or 0)

    def content(self, tokens: list[Token]) -> Place:
        return self.name(tokens)._replace(kind="content")

    def element(self, tokens: list[Token]) -> Place:
        return self.name(tokens)._replace(element=integer(tokens[1].value, tokens[1].start_pos))

    def number(self, tokens: list[Token]) -> int:
        value = integer(tokens[0].value, tokens[0].start_pos, 128)
        if -(1 << 63) <= value < 1 << 64:
            return value
        wide = Wide(value)
        wide.at = tokens[0].start_pos or 0
        return wide


_GRAMMAR = Grammar("litmus", "entry", "ending", "comparison", transformer=_Builder())


@lru_cache(maxsize=4096)
def parse(text: str, start: Literal["entry", "ending", "comparison"]) -> Any:
    """An Entry, an Ending or an Equal."""
    return _GRAMMAR.parse(text, start)
