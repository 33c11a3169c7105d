"""LISA, the assembly language of no machine. A bell file says what its annotations mean."""

import re
from typing import Any

from lark import Token

from axiomatic.frontends.assembly.instructions import HERE, InstructionSet, Ops, RegisterName
from axiomatic.frontends.assembly.values import plus
from axiomatic.frontends.numerals import integer
from axiomatic.program.expressions import Address, Apply, Expr, Register, apply, signed
from axiomatic.program.ops import Assign, Effect, Jump, Load, Store, Tags, Update
from axiomatic.program.placement import FROM_LABEL, PARTIAL, TO_LABEL, Group, Placement, Region
from axiomatic.support.parsing import Grammar, ParseError

_OPERATORS = {"add": "+", "and": "&", "xor": "^", "eq": "==", "ne": "!=", "neq": "!="}
_OLD = "$old"


def _renamed(value: Expr, old: Register, new: Register) -> Expr:
    if isinstance(value, Apply):
        return Apply(value.operator, tuple(_renamed(part, old, new) for part in value.operands))
    return new if value == old else value


class _Builder:
    """Lark calls the method that a rule names as it reduces the rule."""

    labels = list

    def annotations(self, tokens: list[Token]) -> Tags:
        return frozenset(f"'{token}" for token in tokens)

    def register(self, tokens: list[Token]) -> Register:
        if tokens[0][0] == "%":
            return str(tokens[0])
        if not (found := LISA.register(tokens[0])):
            raise ParseError(tokens[0].start_pos, "a register's number has at most nine digits")
        return found.name

    def number(self, tokens: list[Token]) -> int:
        return signed(integer(tokens[0].value, tokens[0].start_pos))

    def location(self, tokens: list[Token]) -> Address:
        return Address(tokens[0].value)

    def address(self, children: list[Any]) -> Expr:
        return plus(children[0], children[1] or 0)

    def operation(self, children: list[Any]) -> Expr:
        name, a, b = children
        if name not in _OPERATORS:
            raise ParseError(name.start_pos, f"expected one of {', '.join(_OPERATORS)}")
        return apply(_OPERATORS[name], a, b)

    def read(self, children: list[Any]) -> Ops:
        tags, target, address = children
        return [Load(target, address, tags, HERE)]

    def write(self, children: list[Any]) -> Ops:
        tags, address, value = children
        return [Store(address, value, tags, HERE)]

    def update(self, children: list[Any]) -> Ops:
        """In the operation, the target stands for what is read."""
        tags, target, value, address = children
        tags |= {"X", "RMW"}
        update = Update(_OLD, address, _renamed(value, target, _OLD), 1, tags, tags, tags, HERE)
        return [update, Assign(target, _OLD)]

    def fence(self, children: list[Any]) -> Ops:
        tags, before, after = children
        if before is not None:
            tags |= {PARTIAL, *(FROM_LABEL + name for name in before), *(TO_LABEL + name for name in after)}
        return [Effect(tags | {"F"}, HERE)]

    def branch(self, children: list[Any]) -> Ops:
        """As in herd7, its annotations mean nothing."""
        _, test, target = children
        return [Jump(test or 1, target.value, HERE)]

    def move(self, children: list[Any]) -> Ops:
        return [Assign(*children)]

    def group(self, children: list[Any]) -> Group:
        name, *members = children
        threads = (integer(m.lstrip("P"), m.start_pos) for m in members if isinstance(m, Token))
        groups = (member for member in members if isinstance(member, Group))
        return Group(f"'{name}", name.start_pos, tuple(threads), tuple(groups))

    def region(self, tokens: list[Token]) -> list[Region]:
        return [Region(tokens[0].value, f"'{tag}", tag.start_pos or 0) for tag in tokens[1:]]

    def scopes(self, groups: list[Group]) -> tuple[str, Any]:
        return "scopes", tuple(groups)

    def levels(self, groups: list[Group]) -> tuple[str, Any]:
        return "levels", tuple(groups)

    def regions(self, entries: list[list[Region]]) -> tuple[str, Any]:
        return "regions", tuple(region for entry in entries for region in entry)

    def placement(self, parts: list[tuple[str, Any]]) -> Placement:
        if len(dict(parts)) < len(parts):
            raise ParseError(0, "a test has scopes, levels and regions once each")
        return Placement(**dict(parts))


_GRAMMAR = Grammar("lisa", "instruction", "placement", transformer=_Builder())


def placement(text: str, start: int) -> Placement:
    """`text` is at the offset `start` of its test. The result, and any error, count from the test's start."""
    found: Placement = _GRAMMAR.parse(" " * start + text, "placement")
    return found


def _instruction(text: str) -> Ops:
    if re.match(r"call\b", text):
        raise ParseError(0, "calls are not supported")
    ops: Ops = _GRAMMAR.parse(text, "instruction")
    return ops


class _Numbered(InstructionSet):
    """Generated tests spell a meaning in a register's digits, so there is no table of them."""

    def register(self, spelling: str) -> RegisterName | None:
        found = re.fullmatch(r"[Rr]([0-9]{1,9})", spelling)
        return found and RegisterName(f"r{int(found[1])}", int(found[1]))


LISA = _Numbered("LISA", {}, lambda _: None, {}, {"FULL": "f[{}]"}, syntax=_instruction)
