"""BPF in the kernel verifier's C-like syntax. Instructions follow RFC 9669, the BPF instruction set."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lark import Token

from axiomatic.frontends.assembly.instructions import (
    END,
    HERE,
    PLAIN,
    InstructionSet,
    Ops,
    RegisterName,
    store,
)
from axiomatic.frontends.assembly.values import depending_on, extend, on_low_bits, plus, zero_extend
from axiomatic.frontends.numerals import integer
from axiomatic.program.expressions import Expr, Register, apply, signed
from axiomatic.program.ops import Assign, Jump, Load, Tags, Update
from axiomatic.support.parsing import Grammar, ParseError

_REGISTERS = {f"{width}{n}": RegisterName(f"r{n}", n) for n in range(11) for width in "rw"}
_REGISTERS["fp"] = _REGISTERS["r10"]
_ATOMIC, _ORDERED = frozenset({"X"}), frozenset({"X", "SC"})
_OLD = "$old"
_FETCHES = {"add": "+", "and": "&", "or": "|", "xor": "^"}
_REFUSED = (
    (r"callx?\b", "calls are"),
    (r"may_goto\b|gotol?\s*[-+]|if\b.*goto\s*[-+]", "relative jumps are"),
    (r".*\bskb\b", "packet accesses are"),
    (r".*\b(?:[bl]e|bswap)(?:16|32|64)\b", "byte swaps are"),
    (r".*\b(?:map|addr_space_cast)", "maps and arenas are"),
)


class _View(NamedTuple):
    """A register as rN or as wN."""

    name: Register
    bits: int
    at: int

    def set(self, value: Expr) -> Assign:
        return Assign(self.name, zero_extend(value, self.bits))


class _Size(NamedTuple):
    bits: int
    signed: bool
    at: int


def _value(operand: _View | int) -> Expr:
    return zero_extend(operand.name, operand.bits) if isinstance(operand, _View) else operand


def _arithmetic(operator: str, a: Expr, b: Expr, bits: int) -> Expr:
    """Dividing by zero gives zero, and leaves the whole dividend as the remainder."""
    is_signed, name = operator[0] == "s", operator.lstrip("s")
    if name in ("/", "%"):
        return on_low_bits(name, a, b, bits, is_signed)
    if name in ("<<", ">>"):
        name = name if is_signed or name == "<<" else "u>>"
        return apply(name, extend(a, bits, is_signed), apply("&", b, bits - 1))
    return apply(name, a, b)


def _comparison(operator: str, a: Expr, b: Expr, bits: int) -> Expr:
    is_signed, name = operator[0] == "s", operator.lstrip("s")
    if name in ("==", "!=", "&"):
        return apply(name, zero_extend(a, bits), zero_extend(b, bits))
    return on_low_bits(name.replace(">", "<"), *((b, a) if name[0] == ">" else (a, b)), bits, is_signed)


def _load(tags: Tags, target: _View, size: _Size, address: Expr) -> Ops:
    yield Load(target.name, address, tags, HERE, size.bits)
    if size.bits < 64 or target.bits < 64:
        yield target.set(extend(target.name, size.bits, size.signed))


def _update(tags: Tags, size: _Size, address: Expr, operand: _View, new: Callable[[Expr], Expr]) -> Ops:
    """One event. herd7, which defines BPF's model, counts the operand as an address dependency too."""
    if size.bits < 32:
        raise ParseError(size.at, "an atomic operation has 32 or 64 bits")
    value = zero_extend(new(operand.name), size.bits)
    return [Update(_OLD, depending_on(address, operand.name), value, 1, tags, tags, None, HERE, size.bits)]


def _fetching(target: _View, size: _Size, address: Expr, operand: _View, new: Callable[[Expr], Expr]) -> Ops:
    if target.name != operand.name:
        raise ParseError(operand.at, f"the result replaces the operand, so both must be {target.name}")
    return [*_update(_ORDERED, size, address, operand, new), target.set(zero_extend(_OLD, size.bits))]


def _size_in(token: Token) -> _Size:
    return _Size(64 if token.endswith("64") else 32, False, token.start_pos or 0)


class _Builder:
    """Lark calls the method that a rule names as it reduces the rule."""

    def register(self, tokens: list[Token]) -> _View:
        name, at = tokens[0].lower(), tokens[0].start_pos or 0
        if name not in _REGISTERS:
            raise ParseError(at, "expected a register from r0 to r10")
        return _View(_REGISTERS[name].name, 32 if name[0] == "w" else 64, at)

    def number(self, tokens: list[Token]) -> int:
        sign, digits = tokens
        return signed(integer(digits.value, digits.start_pos) * (-1 if sign == "-" else 1))

    def size(self, tokens: list[Token]) -> _Size:
        return _Size(int(tokens[0][1:]), tokens[0][0] == "s", tokens[0].start_pos or 0)

    def address(self, children: list[Any]) -> Expr:
        base, offset = children
        if base.bits != 64 or not -(1 << 15) <= (offset or 0) < 1 << 15:
            raise ParseError(base.at, "an address is an r register and an offset of 16 bits")
        return plus(base.name, offset or 0)

    def move(self, children: list[Any]) -> Ops:
        return [children[0].set(_value(children[1]))]

    def negate(self, children: list[Any]) -> Ops:
        return [children[0].set(apply("-", 0, _value(children[2])))]

    def widen(self, children: list[Any]) -> Ops:
        target, size, source = children
        return [target.set(extend(source.name, size.bits, size.signed))]

    def compute(self, children: list[Any]) -> Ops:
        target, operator, operand = children
        return [target.set(_arithmetic(operator[:-1], _value(target), _value(operand), target.bits))]

    def load(self, children: list[Any]) -> Ops:
        return _load(PLAIN, *children)

    def load_acquire(self, children: list[Any]) -> Ops:
        return _load(frozenset({"AQ"}), *children)

    def store(self, children: list[Any], tags: Tags = PLAIN) -> Ops:
        size, address, operand = children
        return store(size.bits, tags, _value(operand), address)

    def store_release(self, children: list[Any]) -> Ops:
        return self.store(children, frozenset({"BPF.RL"}))

    def locked(self, children: list[Any]) -> Ops:
        size, address, operator, operand = children
        if operator[:-1] not in _FETCHES.values():
            raise ParseError(operator.start_pos, "expected +=, &=, |= or ^=")
        return _update(_ATOMIC, size, address, operand, lambda value: apply(operator[:-1], _OLD, value))

    def fetch(self, children: list[Any]) -> Ops:
        target, name, size, address, operand = children
        operator = _FETCHES[name.rpartition("_")[2]]
        return _fetching(target, size, address, operand, lambda value: apply(operator, _OLD, value))

    def exchange(self, children: list[Any]) -> Ops:
        target, name, address, operand = children
        return _fetching(target, _size_in(name), address, operand, lambda value: value)

    def compare_exchange(self, children: list[Any]) -> Ops:
        """One that fails is a plain read."""
        target, name, address, expected, new = children
        for view in (target, expected):
            if view.name != "r0":
                raise ParseError(view.at, "a compare-and-exchange compares with r0, and returns in r0")
        bits = _size_in(name).bits
        equal = _comparison("==", _OLD, "r0", bits)
        value = zero_extend(new.name, bits)
        update = Update(_OLD, address, value, equal, _ORDERED, PLAIN, _ORDERED, HERE, bits)
        return [update, target.set(zero_extend(_OLD, bits))]

    def jump(self, tokens: list[Token]) -> Ops:
        return [Jump(1, tokens[0].value, HERE)]

    def branch(self, children: list[Any]) -> Ops:
        a, operator, b, target = children
        return [Jump(_comparison(operator.value, a.name, _value(b), a.bits), target.value, HERE)]

    def exit(self, _: object) -> Ops:
        return [Jump(1, END, HERE)]


_GRAMMAR = Grammar("bpf", transformer=_Builder())


def _instruction(text: str) -> Ops:
    try:
        return list(_GRAMMAR.parse(text))
    except ParseError:
        for pattern, feature in _REFUSED:
            if re.match(pattern, text):
                raise ParseError(0, f"{feature} not supported") from None
        raise


# There is no fence instruction: edits/barriers.py completes the repair.
BPF = InstructionSet("BPF", _REGISTERS, lambda _: None, {}, {"FULL": "atomic_fetch_add"}, syntax=_instruction)
