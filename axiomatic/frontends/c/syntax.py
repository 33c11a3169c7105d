"""Builds syntax trees for grammar/c.lark, and says what C's type names mean."""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Token

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.syntax import Block, Declarator, Expression, Name, offset
from axiomatic.frontends.structured.types import BOOL, INT, VOID, WORD, Type, integer, pointer
from axiomatic.frontends.typenames import BOOLEANS, width
from axiomatic.support.limits import MAX_DEPTH
from axiomatic.support.parsing import ParseError


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    body: Expression | Block
    size: int  # The work of one expansion. A body can be large and yet give little to lower.


_QUALIFIERS = {"const", "volatile", "register", "_Atomic", "atomic"}
_LOCK = re.compile(r"\w*(?:lock|mutex|mtx)\w*")
ATOMIC = re.compile(r"\b(?:_Atomic|atomic|atomic_(?!t\b|long_t\b)\w+)\b")


@cache
def _base_type(specifiers: str) -> Type | None:
    """Locks and structs are words. None if there is no such type, or none that we can compute in."""
    words = [word for word in re.findall(r"\w+", specifiers) if word not in _QUALIFIERS] or ["int"]
    if "*" in specifiers:
        pointee = _base_type("".join(specifiers.rsplit("*", 1)))
        return pointee and pointer(pointee)
    if "struct" in words[:-1]:
        return WORD._replace(struct=words[words.index("struct") + 1])
    if any(map(_LOCK.fullmatch, words)) and "clock_t" not in words:
        return WORD
    if "void" in words:
        return VOID
    if BOOLEANS.intersection(words):
        return BOOL
    found = width(words)
    return integer(*found) if found else None


def _type(specifiers: Token, stars: int) -> Type:
    if stars + specifiers.count("*") > MAX_DEPTH:
        raise ParseError(offset(specifiers), f"this type is nested more than {MAX_DEPTH} deep")
    type = _base_type(specifiers.value)
    if type is None:
        raise ParseError(offset(specifiers), f"the type {specifiers.value} is not supported")
    for level in range(stars):
        type = pointer(type, atomic=level == 0 and bool(ATOMIC.search(specifiers)))
    return type


class _Builder:
    statements = macros = declarator = dimension = tuple

    def macro(self, parts: list[Any]) -> Macro:
        size = sum(hasattr(part, "at") for part in syntax.walk(parts[-1]))
        return Macro(parts[0].value, tuple(name.value for name in parts[1:-1]), parts[-1], size)

    def parameters(self, parts: list[Any]) -> tuple[Declarator, ...]:
        if parts and isinstance(parts[0], Token):
            if parts[0] != "void":
                raise ParseError(offset(parts[0]), "this parameter needs a name")
            return ()
        return tuple(parts)

    def parameter(self, parts: list[Any]) -> Declarator:
        specifiers, (stars, name, dimension, initial) = parts
        if initial is not None or not (stars or dimension):
            raise ParseError(offset(name), f"a parameter is a pointer to a shared location: write *{name}")
        return Declarator(name.value, None, _type(specifiers, stars + bool(dimension)), None, offset(name))

    def declaration(self, parts: list[Any]) -> syntax.Declaration:
        declarators = []
        for stars, name, dimension, initial in parts[1:]:
            length = dimension[0] if dimension else None
            if dimension and initial is not None and not isinstance(initial, syntax.Elements):
                raise ParseError(initial.at, "an array's initial values go in braces")
            if dimension and length is None:
                count = len(initial.values) if isinstance(initial, syntax.Elements) else 0
                length = syntax.Number(count, INT, offset(name))
            declarators.append(Declarator(name.value, length, _type(parts[0], stars), initial, offset(name)))
        return syntax.Declaration(tuple(declarators), offset(parts[0]))

    def specifiers(self, words: list[Token]) -> Token:
        return words[0] if len(words) == 1 else words[0].update(value=" ".join(words))

    def stars(self, parts: list[Token]) -> int:
        return sum(part.type == "STAR" for part in parts)

    def cast(self, parts: list[Any]) -> syntax.Cast:
        parenthesis, specifiers, stars, operand = parts
        type = None if specifiers == "void" and not stars else _type(specifiers, stars)
        return syntax.Cast(type, operand, offset(parenthesis))

    def member(self, parts: list[Any]) -> syntax.Member:
        owner, operator, name = parts
        if operator == "->":
            owner = syntax.Unary("*", owner, owner.at)
        return syntax.Member(owner, ".", name.value, owner.at)

    def primitive(self, parts: list[Any]) -> syntax.Call:
        name, _, annotations = "".join(parts[0].split()).rstrip("}").partition("{")
        return syntax.Call(name, tuple(parts[1:]), offset(parts[0]), tuple(annotations.split(",")))

    def operation(self, parts: list[Token]) -> Name:
        return Name("".join(parts[0].split()), offset(parts[0]))

    def for_(self, parts: list[Any]) -> syntax.Loop:
        keyword, first, test, step, body = parts
        return syntax.Loop(test, body, offset(keyword), first, step)

    def switch(self, parts: list[Any]) -> syntax.Switch:
        return syntax.Switch(parts[1], parts[2], offset(parts[0]))

    def case(self, parts: list[Any]) -> syntax.Case:
        return syntax.Case(parts[1], parts[2], offset(parts[0]))

    def default(self, parts: list[Any]) -> syntax.Case:
        return syntax.Case(None, parts[1], offset(parts[0]))

    def goto(self, parts: list[Token]) -> syntax.Leave:
        return syntax.Leave("goto", Name(parts[1].value, offset(parts[1])), offset(parts[0]))


GRAMMAR = syntax.grammar("c", _Builder(), "parameters", "statements", "macros")
