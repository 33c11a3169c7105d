"""The syntax of operands, and the readers that all architectures share."""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from lark import Token

from axiomatic.frontends.numerals import integer
from axiomatic.program.expressions import signed
from axiomatic.support.parsing import Grammar, ParseError

_SIZES = {"b": 8, "w": 16, "d": 32, "q": 64}


class Name(NamedTuple):
    """A register, location, label or keyword."""

    at: int
    text: str


class Number(NamedTuple):
    at: int
    value: int


class AddressOf(NamedTuple):
    """$x or =x."""

    at: int
    name: str


class Sum(NamedTuple):
    """EAX+EBX*4+8 or x+4."""

    at: int
    terms: tuple[tuple[Name, int], ...]  # Each with its factor.
    constant: int


class Modifier(NamedTuple):
    """LSL #2."""

    at: int
    name: str
    amount: int


class Parentheses(NamedTuple):
    """8(r1) or x(,%rbx,4)."""

    at: int
    offset: "Operand | None"
    parts: tuple["Operand | None", ...]


class Brackets(NamedTuple):
    """[X1,#8]! or dword ptr [x]."""

    at: int
    parts: tuple["Operand", ...]
    writes_back: bool
    bits: int  # 0 if no size is written.


class Braces(NamedTuple):
    """{R1,R2}."""

    at: int
    parts: tuple["Operand", ...]


Operand: TypeAlias = Name | Number | AddressOf | Sum | Modifier | Parentheses | Brackets | Braces


class _Builder:
    """Lark calls the method that a rule names as it reduces the rule."""

    start = tuple

    def name(self, tokens: list[Token]) -> Name:
        return Name(tokens[0].start_pos or 0, tokens[0].value)

    def immediate(self, tokens: list[Token]) -> Number:
        at = tokens[0].start_pos or 0
        return Number(at, signed(integer(tokens[0].lstrip("#$"), at)))

    def address_of(self, tokens: list[Token]) -> AddressOf:
        return AddressOf(tokens[0].start_pos or 0, tokens[0][1:])

    def modifier(self, tokens: list[Token]) -> Modifier:
        return Modifier(*self.name(tokens), self.immediate(tokens[1:]).value)

    def scaled(self, tokens: list[Token]) -> Sum:
        name = self.name(tokens)
        return Sum(name.at, ((name, self.immediate(tokens[1:]).value),), 0)

    def sum(self, children: list[Any]) -> Sum | Number:
        at = (children[0].start_pos or 0) if isinstance(children[0], Token) else children[0].at
        if len(children) > 16:
            raise ParseError(at, "this sum has too many terms")
        terms: list[tuple[Name, int]] = []
        sign, constant = 1, 0
        for child in children:
            if isinstance(child, Token):
                sign = -1 if child == "-" else 1
            else:
                part = linear(child)
                terms += [(name, sign * factor) for name, factor in part.terms]
                constant = signed(constant + sign * part.constant)
        return Sum(at, tuple(terms), constant) if terms else Number(at, constant)

    def parentheses(self, children: list[Any]) -> Parentheses:
        offset, opening, *parts = children
        return Parentheses(offset.at if offset else opening.start_pos, offset, tuple(parts))

    def brackets(self, children: list[Any]) -> Brackets:
        size, opening, *parts, bang = children
        bits = _SIZES[size[0].lower()] if size else 0
        return Brackets((size or opening).start_pos, tuple(parts), bang is not None, bits)

    def braces(self, children: list[Any]) -> Braces:
        return Braces(children[0].start_pos, tuple(children[1:]))


_GRAMMAR = Grammar("assembly", transformer=_Builder(), lexer="basic")


@lru_cache(maxsize=4096)
def parse_operands(text: str) -> tuple[Operand, ...]:
    return _GRAMMAR.parse(text) if text else ()


def linear(operand: Operand) -> Sum:
    if isinstance(operand, Name):
        return Sum(operand.at, ((operand, 1),), 0)
    return operand if isinstance(operand, Sum) else Sum(operand.at, (), number(operand))


def number(operand: Operand) -> int:
    if not isinstance(operand, Number):
        raise ParseError(operand.at, "expected a number")
    return operand.value


def number_below(limit: int, operand: Operand) -> int:
    if not 0 <= number(operand) < limit:
        raise ParseError(operand.at, f"expected a number from 0 to {limit - 1}")
    return number(operand)


def label(operand: Operand) -> str:
    """A name, or an offset from this instruction such as .+8."""
    if isinstance(operand, Sum) and [(name.text, factor) for name, factor in operand.terms] == [(".", 1)]:
        return f".{operand.constant:+}"
    return ".+0" if isinstance(operand, Name) and operand.text == "." else named_label(operand)


def named_label(operand: Operand) -> str:
    if not isinstance(operand, Name) or operand.text[0] == "%" or operand.text == ".":
        raise ParseError(operand.at, "expected a label")
    return operand.text


def word(operand: Operand | None) -> str:
    """A name in lower case, or nothing for another kind of operand."""
    return operand.text.lower() if isinstance(operand, Name) else ""


def symbolic(operand: Operand) -> str | None:
    """The name of a register such as %a, which stands for any one that the test does not use."""
    return operand.text if isinstance(operand, Name) and operand.text[0] == "%" else None
