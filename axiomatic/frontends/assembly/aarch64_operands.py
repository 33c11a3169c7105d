"""AArch64 registers, conditions, shifted operands and addresses."""

import re
from collections.abc import Callable
from typing import NamedTuple

from axiomatic.frontends.assembly.instructions import RegisterName
from axiomatic.frontends.assembly.operands import Brackets, Modifier, Name, Number, Operand, word
from axiomatic.frontends.assembly.values import extend, rotate_right, shift_left, sign_extend, zero_extend
from axiomatic.program.expressions import Expr, Register, apply
from axiomatic.program.ops import Assign
from axiomatic.support.parsing import ParseError

N, Z, C, V = "$N", "$Z", "$C", "$V"
ZERO = "$zero"  # Where writes to the zero register go.

REGISTERS = {f"{width}{n}": RegisterName(f"X{n}", n) for n in range(31) for width in "xw"}
REGISTERS |= {"fp": REGISTERS["x29"], "lr": REGISTERS["x30"]}
REGISTERS |= dict.fromkeys(("sp", "wsp"), RegisterName("SP", 31))
REGISTERS |= dict.fromkeys(("xzr", "wzr"), RegisterName("XZR", -1))

CONDITIONS: dict[str, Expr] = {"al": 1, "nv": 1}
for _holds, _fails, _test in (
    ("eq", "ne", Z),
    ("cs", "cc", C),
    ("hs", "lo", C),
    ("mi", "pl", N),
    ("vs", "vc", V),
    ("hi", "ls", apply("&&", C, apply("!", Z))),
    ("ge", "lt", apply("==", N, V)),
    ("gt", "le", apply("&&", apply("!", Z), apply("==", N, V))),
):
    CONDITIONS |= {_holds: _test, _fails: apply("!", _test)}

SHIFTS: dict[str, Callable[[Expr, Expr, int], Expr]] = {
    "lsl": lambda value, count, _: shift_left(value, count),
    "lsr": lambda value, count, bits: apply("u>>", zero_extend(value, bits), count),
    "asr": lambda value, count, bits: apply(">>", sign_extend(value, bits), count),
    "ror": rotate_right,
}
EXTENSIONS = {
    f"{sign}xt{size}": (bits, sign == "s")
    for size, bits in {"b": 8, "h": 16, "w": 32, "x": 64}.items()
    for sign in "su"
}


class View(NamedTuple):
    """A register as Xn or as Wn."""

    name: Register
    bits: int

    @property
    def value(self) -> Expr:
        return 0 if self.name == ZERO else zero_extend(self.name, self.bits)

    def set(self, value: Expr) -> Assign:
        return Assign(self.name, zero_extend(value, self.bits))


class Memory(NamedTuple):
    base: Register
    offset: Expr
    writes_back: bool
    at: int


def register(operand: Operand) -> View:
    name = word(operand)
    bits = 32 if name.startswith("w") else 64
    if name in REGISTERS:
        return View(ZERO if name.endswith("zr") else REGISTERS[name].name, bits)
    if isinstance(operand, Name) and "%" in name:
        return View(operand.text.lstrip("WwXx"), bits)
    if re.fullmatch(r"[bhsdqvzp]\d+(\..*)?", name):
        raise ParseError(operand.at, "vector and floating-point registers are not supported")
    if re.fullmatch(r"c\d+", name):
        raise ParseError(operand.at, "capability registers are not supported")
    raise ParseError(operand.at, "expected a register, such as X1 or W1")


def source(operand: Operand) -> Expr:
    """The value of a register or a number."""
    return operand.value if isinstance(operand, Number) else register(operand).value


def condition(operand: Operand) -> Expr:
    if word(operand) not in CONDITIONS:
        raise ParseError(operand.at, "expected a condition, such as EQ")
    return CONDITIONS[word(operand)]


def modifier(operand: Operand) -> Modifier:
    found = operand if isinstance(operand, Modifier) else Modifier(operand.at, word(operand), 0)
    name = found.name.lower()
    if (name not in SHIFTS and name not in EXTENSIONS) or not 0 <= found.amount < 64:
        raise ParseError(operand.at, "expected a shift or an extension, such as LSL #2 or SXTW")
    return found._replace(name=name)


def modified(value: Expr, how: Modifier | None, bits: int) -> Expr:
    if how is None:
        return value
    if how.name in SHIFTS:
        return SHIFTS[how.name](value, how.amount, bits)
    return shift_left(extend(value, *EXTENSIONS[how.name]), how.amount)


def memory(operand: Operand) -> Memory:
    if not isinstance(operand, Brackets) or len(operand.parts) > 3:
        raise ParseError(operand.at, "expected an address, such as [X1] or [X1,#8]")
    first, *rest = operand.parts
    base = register(first)
    if base.bits != 64 or base.name == ZERO:
        raise ParseError(first.at, "the base of an address is an X register or SP")
    offset = modified(source(rest[0]), modifier(rest[1]) if rest[1:] else None, 64) if rest else 0
    return Memory(base.name, offset, operand.writes_back, operand.at)


def base_only(operand: Operand) -> Register:
    """The address of an exclusive or atomic access."""
    found = memory(operand)
    if found.offset != 0 or found.writes_back:
        raise ParseError(operand.at, "this instruction takes no offset")
    return found.base
