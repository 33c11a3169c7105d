"""The registers, shifted operands and addresses of 32-bit Arm. A register holds its value sign-extended."""

import re
from typing import NamedTuple

from axiomatic.frontends.assembly.aarch64_operands import SHIFTS, modifier
from axiomatic.frontends.assembly.instructions import RegisterName
from axiomatic.frontends.assembly.operands import (
    Braces,
    Brackets,
    Modifier,
    Name,
    Number,
    Operand,
    Sum,
    symbolic,
    word,
)
from axiomatic.frontends.assembly.values import sign_extend
from axiomatic.program.expressions import Expr, Register, apply
from axiomatic.program.ops import Assign
from axiomatic.support.parsing import ParseError

BITS = 32
PC = "PC"
# As in herd7, FP is a register of its own: which one it stands for depends on the ABI.
_NAMES = (*(f"R{n}" for n in range(13)), "SP", "LR", PC, "FP")
REGISTERS = {name.lower(): RegisterName(name, rank) for rank, name in enumerate(_NAMES)}
REGISTERS |= {alias: REGISTERS[name] for alias, name in (("ip", "r12"), ("r13", "sp"), ("r14", "lr"))}
REGISTERS["r15"] = REGISTERS["pc"]


class Memory(NamedTuple):
    base: Register
    offset: Expr
    writes_back: bool
    at: int


def assign(target: Register, value: Expr) -> Assign:
    return Assign(target, sign_extend(value, BITS))


def any_register(operand: Operand) -> Register:
    if word(operand) in REGISTERS:
        return REGISTERS[word(operand)].name
    if name := symbolic(operand):
        return name
    if re.fullmatch(r"[sdq]\d+", word(operand)):
        raise ParseError(operand.at, "vector and floating-point registers are not supported")
    raise ParseError(operand.at, "expected a register, such as R1")


def register(operand: Operand) -> Register:
    if (name := any_register(operand)) == PC:
        raise ParseError(operand.at, "PC: code addresses are not supported")
    return name


def source(operand: Operand) -> Expr:
    """The value of a register or a number."""
    return sign_extend(operand.value if isinstance(operand, Number) else register(operand), BITS)


def next_register(name: Register) -> Register:
    """The second of a pair."""
    if name not in _NAMES[:12]:
        raise ParseError(0, f"no register follows {name}; name both")
    return _NAMES[_NAMES.index(name) + 1]


def register_list(operand: Operand) -> list[Register]:
    if not isinstance(operand, Braces):
        raise ParseError(operand.at, "expected a list of registers, such as {R1,R2}")
    names: list[Register] = []
    for part in operand.parts:
        if isinstance(part, Sum) and [factor for _, factor in part.terms] == [1, -1] and not part.constant:
            ends = [any_register(name) for name, _ in part.terms]
            if not set(ends) <= set(_NAMES) or _NAMES.index(ends[0]) > _NAMES.index(ends[1]):
                raise ParseError(part.at, "expected a rising range of registers, such as R1-R3")
            names += _NAMES[_NAMES.index(ends[0]) : _NAMES.index(ends[1]) + 1]
        else:
            names.append(any_register(part))
    return names


def shift(operand: Operand) -> Modifier:
    if not isinstance(operand, Modifier) or operand.name.lower() not in SHIFTS or operand.amount > BITS:
        raise ParseError(operand.at, "expected a shift by up to 32 bits, such as LSL #2")
    return modifier(operand)


def shifted(value: Expr, how: Modifier | None) -> Expr:
    return sign_extend(SHIFTS[how.name](value, how.amount, BITS), BITS) if how else value


def offset(operand: Operand, how: Modifier | None = None) -> Expr:
    if isinstance(operand, Sum) and len(operand.terms) == 1 and not operand.constant:  # As in -R2.
        [(name, factor)] = operand.terms
        return apply("*", shifted(source(name), how), factor)
    return shifted(source(operand), how)


def memory(operand: Operand) -> Memory:
    if isinstance(operand, Name):  # herd7 lets the brackets go.
        return Memory(register(operand), 0, False, operand.at)
    if not isinstance(operand, Brackets) or len(operand.parts) > 3:
        raise ParseError(operand.at, "expected an address, such as [R1] or [R1,#4]")
    base, *rest = operand.parts
    added = offset(rest[0], shift(rest[1]) if rest[1:] else None) if rest else 0
    return Memory(register(base), added, operand.writes_back, operand.at)
