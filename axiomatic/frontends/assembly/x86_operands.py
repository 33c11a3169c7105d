"""x86 registers and operands, in Intel's syntax for X86 and in AT&T's for X86_64."""

import re
from collections.abc import Generator
from types import UnionType
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.assembly.instructions import HERE, PLAIN, RegisterName
from axiomatic.frontends.assembly.operands import (
    AddressOf,
    Brackets,
    Name,
    Number,
    Operand,
    Parentheses,
    Sum,
    linear,
    number,
    symbolic,
    word,
)
from axiomatic.frontends.assembly.values import plus, shift_left, zero_extend
from axiomatic.program.expressions import Address, Expr, Register, Value, apply
from axiomatic.program.ops import Assign, Load, Op, Store
from axiomatic.support.parsing import ParseError

_FAMILIES = ("ax", "bx", "cx", "dx", "si", "di", "bp", "sp")
_OTHER_REGISTERS = r"(?i)%?([xyz]?mm\d+|st\d?|[cd]r\d|[c-gs]s)"


class Part(NamedTuple):
    """A register, or some bits of one."""

    register: Register
    bits: int
    shift: int = 0
    at: int = 0


class Memory(NamedTuple):
    address: Expr
    bits: int  # 0 if the operand does not say.
    at: int


class Immediate(NamedTuple):
    value: Value


Place: TypeAlias = Part | Memory


class Mode:
    """The registers and the syntax of one of the two architectures."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.parts: dict[str, Part] = {}
        self.names: dict[str, RegisterName] = {}
        for family in _FAMILIES:
            register = f"r{family}" if bits == 64 else f"E{family.upper()}"
            self._add(register, f"r{family}", f"e{family}", family, f"{family.rstrip('x')}l")
            if family[1] == "x":
                self.parts[f"{family[0]}h"] = Part(register, 8, 8)
        for n in range(8, 16 if bits == 64 else 8):
            self._add(f"r{n}", f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b")
        # A state may name these, but no instruction changes them.
        self.names |= {name: RegisterName(name, len(self.names)) for name in ("rip", "cs") if bits == 64}

    def _add(self, register: Register, *spellings: str) -> None:
        name = RegisterName(register, len(self.names))
        for spelling, bits in zip(spellings, (64, 32, 16, 8), strict=True):
            if bits <= self.bits:
                self.parts[spelling] = Part(register, bits)
                if bits >= 32:
                    self.names[spelling] = self.names[f"%{spelling}"] = name

    def implicit(self, family: str, bits: int) -> Part:
        """The register that an instruction uses without naming it."""
        return Part(self.parts[family].register, bits)

    def _part(self, name: Name) -> Part | None:
        # AT&T's syntax marks registers, so there a bare `bx` or `r8` can be a location.
        if self.bits == 64 and name.text[0] != "%" and not re.fullmatch(r"[er][a-z]{2}", word(name)):
            return None
        if part := self.parts.get(word(name).removeprefix("%")):
            return part._replace(at=name.at)
        if re.fullmatch(_OTHER_REGISTERS, name.text) and (name.text[0] == "%" or "mm" in word(name)):
            raise ParseError(name.at, f"{name.text}: vector, segment and system registers are not supported")
        return Part(name.text, 0, 0, name.at) if symbolic(name) else None

    def _sum(self, operand: Operand | None, factor: int = 1) -> Expr:
        if operand is None or word(operand) == "%rip":
            return 0
        terms = linear(operand)
        total: Expr = terms.constant
        for name, scale in terms.terms:
            part = self._part(name)
            if part and 0 < part.bits < 32 and name.text[0] != "%":
                part = None  # Too narrow to hold a pointer, so [bl] is a location.
            term: Expr = read(part._replace(bits=part.bits or 64)) if part else Address(name.text)
            total = plus(total, term if scale * factor == 1 else apply("*", term, scale * factor))
        return total

    def operand(self, operand: Operand) -> Place | Immediate:
        match operand:
            case Number(_, value):
                return Immediate(value)
            case AddressOf(_, name):
                return Immediate(Address(name))
            case Name() if part := self._part(operand):
                return part
            case Name(_, name) if self.bits == 32:
                return Immediate(Address(name))
            case Name(at) | Sum(at):
                return Memory(self._sum(operand), 0, at)
            case Brackets(at, (inside,), False, bits):
                return Memory(self._sum(inside), bits, at)
            case Parentheses(at, offset, parts) if len(parts) <= 3:
                base, index, scale = (*parts, None, None)[:3]
                scaled = self._sum(index, number(scale) if scale else 1)
                return Memory(plus(plus(self._sum(base), scaled), self._sum(offset)), 0, at)
        raise ParseError(operand.at, "expected a register, an address or a number")

    def expect(self, kind: type | UnionType, wanted: str, operand: Operand) -> Place | Immediate:
        found = self.operand(operand)
        if not isinstance(found, kind):
            raise ParseError(operand.at, f"expected {wanted}")
        return found


def read(part: Part) -> Expr:
    return zero_extend(apply("u>>", part.register, part.shift) if part.shift else part.register, part.bits)


def fetch(source: Place | Immediate, bits: int, into: Register = "$loaded") -> Generator[Op, None, Expr]:
    """Loads `source` if it is in memory, and gives its value."""
    if isinstance(source, Memory):
        yield Load(into, source.address, PLAIN, HERE, bits)
        return zero_extend(into, bits)
    return read(source) if isinstance(source, Part) else zero_extend(source.value, bits)


def write(target: Place, value: Expr) -> Op:
    value = zero_extend(value, target.bits)
    if isinstance(target, Memory):
        return Store(target.address, value, PLAIN, HERE, target.bits)
    if target.bits < 32:  # A 32-bit write clears the upper half; narrower ones keep the other bits.
        kept = apply("&", target.register, ~((1 << target.bits) - 1 << target.shift))
        value = apply("|", kept, shift_left(value, target.shift))
    return Assign(target.register, value)
