"""Builds syntax trees for grammar/c.lark, and says what C's type names mean."""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Token

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.syntax import Block, Declarator, Expression, Name, Node, offset
from axiomatic.frontends.structured.types import BOOL, INT, WORD, Type, integer, pointer
from axiomatic.limits import MAX_DEPTH
from axiomatic.parsing import ParseError


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    body: Expression | Block


_QUALIFIERS = {"const", "volatile", "register", "_Atomic", "atomic"}
_BITS = {"char": 8, "short": 16, "long": 64, "llong": 64, "int": 32, "signed": 32, "unsigned": 32}
_SIZED = re.compile(r"(u?)(?:int|s)?(?:_least|_fast)?(8|16|32|64|ptr|max)(?:_t)?")
_ALIASES = {
    "_Bool": "bool",
    "flag": "bool",
    "t": "int",  # The kernel's atomic_t.
    "long_t": "long",
    "atomic64_t": "long",
    "size_t": "unsigned long",
    "ssize_t": "long",
    "ptrdiff_t": "long",
    "schar": "char",
    **{f"u{name}": f"unsigned {name}" for name in ("char", "short", "int", "long", "llong")},
}


@cache
def _base_type(specifiers: str) -> Type:
    """As on 64-bit Linux, with a signed char. Locks, structs and void are words."""
    if "*" in specifiers or "struct" in specifiers:
        return WORD
    names = (word.removeprefix("atomic_") for word in re.findall(r"\w+", specifiers))
    words = {word for name in names for word in _ALIASES.get(name, name).split()} - _QUALIFIERS
    if "bool" in words:
        return BOOL
    for word in words:
        if sized := _SIZED.fullmatch(word):
            return integer(int(sized[2]) if sized[2].isdigit() else 64, not sized[1])
    bits = next((bits for word, bits in _BITS.items() if word in words), None)
    return WORD if bits is None else integer(bits, "unsigned" not in words)


def _type(specifiers: Token, stars: int) -> Type:
    type = _base_type(specifiers.value)
    if stars > MAX_DEPTH:
        raise ParseError(offset(specifiers), f"this type is nested more than {MAX_DEPTH} deep")
    for _ in range(stars):
        type = pointer(type)
    return type


class _Builder:
    def statements(self, nodes: list[Node]) -> tuple[Node, ...]:
        return tuple(nodes)

    def macros(self, macros: list[Macro]) -> list[Macro]:
        return macros

    def macro(self, parts: list[Any]) -> Macro:
        return Macro(parts[0].value, tuple(name.value for name in parts[1:-1]), parts[-1])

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
            if dimension and length is None:
                count = len(initial.values) if isinstance(initial, syntax.Elements) else 0
                length = syntax.Number(count, INT, offset(name))
            declarators.append(Declarator(name.value, length, _type(parts[0], stars), initial, offset(name)))
        return syntax.Declaration(tuple(declarators), offset(parts[0]))

    def declarator(self, parts: list[Any]) -> list[Any]:
        return parts

    dimension = declarator

    def specifiers(self, words: list[Token]) -> Token:
        return words[0] if len(words) == 1 else words[0].update(value=" ".join(words))

    def stars(self, parts: list[Token]) -> int:
        return sum(part.type == "STAR" for part in parts)

    def cast(self, parts: list[Any]) -> syntax.Cast:
        parenthesis, specifiers, stars, operand = parts
        type = None if specifiers == "void" and not stars else _type(specifiers, stars)
        return syntax.Cast(type, operand, offset(parenthesis))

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
