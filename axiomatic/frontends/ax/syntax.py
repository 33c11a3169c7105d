"""The syntax tree of grammar/ax.lark."""

from typing import Any, NamedTuple, TypeAlias

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.syntax import Block, Declarator, Expression, Name, offset
from axiomatic.frontends.structured.types import LONG
from axiomatic.program.program import Quantifier
from axiomatic.support.parsing import ParseError


class Constant(NamedTuple):
    name: str
    value: Expression
    at: int


class Parameter(NamedTuple):
    name: str
    by_reference: bool
    at: int


class Function(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    body: Block
    at: int


class Template(NamedTuple):
    """One thread or, with a `parameter`, one for each value in `range`."""

    name: str
    parameter: str | None
    range: tuple[Expression, Expression] | None
    body: Block
    at: int


class Claim(NamedTuple):
    quantifier: Quantifier
    condition: Expression
    end: int  # The offset after the condition.
    crashed: bool = False


class Volatile(NamedTuple):
    declarators: tuple[Declarator, ...]


class CacheLine(NamedTuple):
    """One line or, with a `parameter`, one for each value in `range`."""

    parameter: str | None
    range: tuple[Expression, Expression] | None
    members: tuple[Expression, ...]


class Recovery(NamedTuple):
    thread: Template


Item: TypeAlias = Constant | Declarator | Function | Template | Claim | Volatile | CacheLine | Recovery


class _Builder:
    start = range = tuple

    def constant(self, parts: list[Any]) -> Constant:
        return Constant(parts[0].value, parts[1], offset(parts[0]))

    def declarator(self, parts: list[Any]) -> Declarator:
        name, length, bounds, initial = parts
        return Declarator(name.value, length, bounds or LONG, initial, offset(name))

    def function(self, parts: list[Any]) -> Function:
        return Function(parts[0].value, tuple(parts[1:-1]), parts[-1], offset(parts[0]))

    def parameter(self, parts: list[Any]) -> Parameter:
        return Parameter(parts[1].value, parts[0] is not None, offset(parts[1]))

    def thread(self, parts: list[Any]) -> Template:
        name, parameter, bounds, body = parts
        return Template(name.value, parameter and parameter.value, bounds, body, offset(name))

    def claim(self, parts: list[Any]) -> Claim:
        return Claim(parts[0].value, parts[1], offset(parts[2]))

    def crash_claim(self, parts: list[Any]) -> Claim:
        return self.claim(parts)._replace(crashed=True)

    def volatile(self, parts: list[Declarator]) -> Volatile:
        return Volatile(tuple(parts))

    def cache_line(self, parts: list[Any]) -> CacheLine:
        parameter, bounds, *members = parts
        return CacheLine(parameter and parameter.value, bounds, tuple(members))

    def recovery(self, parts: list[Any]) -> Recovery:
        return Recovery(Template("recover", None, None, parts[1], offset(parts[0])))

    def local(self, parts: list[Any]) -> syntax.Declaration:
        return syntax.Declaration(tuple(parts[1:]), offset(parts[0]))

    def for_(self, parts: list[Any]) -> syntax.Range:
        keyword, counter, (low, high), body = parts
        return syntax.Range(Name(counter.value, offset(counter)), low, high, body, offset(keyword))

    def await_(self, parts: list[Any]) -> syntax.Loop:
        at = offset(parts[0])
        return syntax.Loop(syntax.Unary("!", parts[1], at), Block((), at), at)

    def member(self, parts: list[Any]) -> syntax.Member:
        if parts[1] == "->":
            raise ParseError(offset(parts[1]), "there are no structs here: point into an array, as p[1]")
        return syntax.Member(parts[0], parts[1].value, parts[2].value, parts[0].at)


GRAMMAR = syntax.grammar("ax", _Builder())
