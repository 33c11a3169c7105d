"""The syntax tree of grammar/structured.lark. `at` is the offset of a node's first character."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from lark import Token
from lark.visitors import merge_transformers

from axiomatic.frontends.structured.types import INT, LONG, UNSIGNED, UNSIGNED_LONG, Type
from axiomatic.program.expressions import signed
from axiomatic.support.parsing import Grammar, ParseError


class Number(NamedTuple):
    value: int
    type: Type
    at: int


class Name(NamedTuple):
    name: str
    at: int


class Unary(NamedTuple):
    operator: str
    operand: "Expression"
    at: int


class Binary(NamedTuple):
    operator: str
    left: "Expression"
    right: "Expression"
    at: int


class Conditional(NamedTuple):
    test: "Expression"
    yes: "Expression"
    no: "Expression"
    at: int


class Assignment(NamedTuple):
    """`operator` is empty for plain `=`. `x++` is `x += 1`, marked `postfix`."""

    operator: str
    target: "Expression"
    value: "Expression"
    at: int
    postfix: bool = False


class Index(NamedTuple):
    array: "Expression"
    subscript: "Expression"
    at: int


class Member(NamedTuple):
    """`P0.r` or `P0@cs` in .ax, and `s.next` in C."""

    owner: "Expression"
    operator: str
    name: str
    at: int


class Cast(NamedTuple):
    type: Type | None  # None is void.
    operand: "Expression"
    at: int


class Call(NamedTuple):
    name: str
    arguments: tuple["Expression", ...]
    at: int
    annotations: tuple[str, ...] = ()  # As in __load{once}.


Expression: TypeAlias = (
    Number | Name | Unary | Binary | Conditional | Assignment | Index | Member | Cast | Call
)


class Elements(NamedTuple):
    """An initialiser in braces."""

    values: tuple[Expression, ...]
    at: int


class Declarator(NamedTuple):
    name: str
    length: Expression | None
    type: Type | tuple[Expression, Expression]  # A type, or the two ends of a range.
    initial: Expression | Elements | None
    at: int


class Declaration(NamedTuple):
    declarators: tuple[Declarator, ...]
    at: int


class Block(NamedTuple):
    statements: tuple["Node", ...]
    at: int
    end: int | None = None  # Of its closing brace.


class If(NamedTuple):
    test: Expression
    yes: "Node"
    no: "Node | None"
    at: int


class Loop(NamedTuple):
    """A while loop, or with `first` and `step` a for loop. A do loop `tests_last`."""

    test: Expression | None
    body: "Node"
    at: int
    first: Declaration | Expression | None = None
    step: Expression | None = None
    tests_last: bool = False


class Range(NamedTuple):
    """`for (counter in low..high) body`."""

    counter: Name
    low: Expression
    high: Expression
    body: "Node"
    at: int


class Switch(NamedTuple):
    value: Expression
    body: "Node"
    at: int


class Labelled(NamedTuple):
    label: str
    statement: "Node"
    at: int


class Case(NamedTuple):
    value: Expression | None  # None is the default.
    statement: "Node"
    at: int


class Leave(NamedTuple):
    """break, continue, return (perhaps with a value) or goto (with the Name of a label)."""

    keyword: str
    operand: Expression | None
    at: int


Node: TypeAlias = Expression | Declaration | Block | If | Loop | Range | Switch | Labelled | Case | Leave


def walk(root: Node) -> Iterator[object]:
    """Every part of a tree, in the order of the text."""
    pending: list[object] = [root]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, tuple):
            pending += reversed(part)


def offset(token: Token) -> int:
    return token.start_pos or 0


_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, names in enumerate(_LEVELS) for operator in names.split()}
_LITERAL = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*)(u?l{0,2}|l{1,2}u)")


class _Builder:
    """Lark's callbacks for the shared grammar."""

    def number(self, parts: list[Token]) -> Number:
        text, at = parts[0].lower(), offset(parts[0])
        literal = _LITERAL.fullmatch(text)
        if literal is None:
            raise ParseError(at, f"{parts[0].value!r} is not a number")
        digits, suffix = literal.groups()
        decimal = not digits.startswith("0")
        value = int(digits[:80], 8 if digits.isdigit() and not decimal else 0)
        if value > UNSIGNED_LONG.high or len(digits) > 80:
            raise ParseError(at, "this number does not fit in 64 bits")
        if "u" in suffix:
            types = [UNSIGNED, UNSIGNED_LONG]
        else:
            types = [INT, LONG, UNSIGNED_LONG] if decimal else [INT, UNSIGNED, LONG, UNSIGNED_LONG]
        least = max(value, LONG.high if "l" in suffix else 0)
        return Number(signed(value), next(type for type in types if least <= type.high), at)

    def name(self, parts: list[Token]) -> Name:
        return Name(parts[0].value, offset(parts[0]))

    def group(self, parts: list[Any]) -> Any:
        return parts[1]._replace(at=offset(parts[0]))

    def call(self, parts: list[Any]) -> Call:
        return Call(parts[0].value, tuple(parts[1:]), offset(parts[0]))

    def index(self, parts: list[Expression]) -> Index:
        return Index(parts[0], parts[1], parts[0].at)

    def step(self, parts: list[Any]) -> Assignment:
        target, operator = parts
        return Assignment(operator[0], target, Number(1, INT, target.at), target.at, postfix=True)

    def prefix(self, parts: list[Any]) -> Expression:
        operator, operand, at = parts[0].value, parts[1], offset(parts[0])
        if operator in ("++", "--"):
            return Assignment(operator[0], operand, Number(1, INT, at), at)
        return Unary(operator, operand, at)

    def operators(self, parts: list[Any]) -> Expression:
        """The tree for operands and operators in alternation."""
        if len(parts) == 1:
            single: Expression = parts[0]
            return single
        loosest = min(_PRECEDENCE[operator] for operator in parts[1::2])
        cuts = [i for i in range(1, len(parts), 2) if _PRECEDENCE[parts[i]] == loosest]
        if parts[cuts[0]] in ("&&", "||"):  # They associate, and balance keeps a long condition shallow.
            cuts = [cuts[len(cuts) // 2]]
        tree = self.operators(parts[: cuts[0]])
        for cut, end in zip(cuts, [*cuts[1:], len(parts)], strict=True):
            tree = Binary(parts[cut].value, tree, self.operators(parts[cut + 1 : end]), tree.at)
        return tree

    def choice(self, parts: list[Expression]) -> Conditional:
        return Conditional(parts[0], parts[1], parts[2], parts[0].at)

    def assignment(self, parts: list[Any]) -> Assignment:
        return Assignment(parts[1][:-1], parts[0], parts[2], parts[0].at)

    def comma(self, parts: list[Expression]) -> Binary:
        return Binary(",", parts[0], parts[1], parts[0].at)

    def elements(self, parts: list[Any]) -> Elements:
        return Elements(tuple(parts[1:]), offset(parts[0]))

    def braces(self, parts: list[Any]) -> Block:
        return Block(tuple(parts[1:-1]), offset(parts[0]), offset(parts[-1]))

    def empty(self, parts: list[Any]) -> Block:
        return Block((), offset(parts[0]))

    def if_(self, parts: list[Any]) -> If:
        return If(parts[1], parts[2], parts[3], offset(parts[0]))

    def while_(self, parts: list[Any]) -> Loop:
        return Loop(parts[1], parts[2], offset(parts[0]))

    def do(self, parts: list[Any]) -> Loop:
        return Loop(parts[2], parts[1], offset(parts[0]), tests_last=True)

    def leave(self, parts: list[Token]) -> Leave:
        return Leave(parts[0].value, None, offset(parts[0]))

    def return_(self, parts: list[Any]) -> Leave:
        return Leave("return", parts[1], offset(parts[0]))

    def labelled(self, parts: list[Any]) -> Labelled:
        return Labelled(parts[0].value, parts[1], offset(parts[0]))


def grammar(name: str, builder: object, *starts: str) -> Grammar:
    """A grammar that imports the shared one. `builder` has the callbacks for its own rules."""
    merged = merge_transformers(builder, structured=_Builder())  # type: ignore[no-untyped-call]
    return Grammar(name, *starts, transformer=merged)
