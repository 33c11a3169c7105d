"""Values, and expressions over registers. An expression never touches memory."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeAlias
from zlib import crc32

from axiomatic.program.floats import FLOAT_OPERATORS
from axiomatic.program.wide import WIDE_OPERATORS


class Address(NamedTuple):
    """A pointer into the shared variable `name`. The offset is in the unit of `Variable.stride`."""

    name: str
    offset: int = 0


class Apply(NamedTuple):
    operator: str  # A key of OPERATORS.
    operands: tuple["Expr", ...]


Value: TypeAlias = int | Address  # Integers are signed and 64 bits wide.
Register: TypeAlias = str
Expr: TypeAlias = Value | Register | Apply


def signed(value: int, bits: int = 64) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def unsigned(value: int, bits: int = 64) -> int:
    return value % (1 << bits)


def _quotient(a: int, b: int) -> int:
    """C's division, towards zero. Front ends say what dividing by zero does."""
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _base(address: Address) -> int:
    return (crc32(address.name.encode()) + 256) << 24


def _numeric(function: Callable[[int, int], int]) -> Callable[[Value, Value], Value]:
    """Lifts an operator to pointers, which act as large aligned numbers.

    A result near an operand's variable points into it, so offsets, tag bits and masks all work.
    """

    def lifted(a: Value, b: Value) -> Value:
        if isinstance(a, int) and isinstance(b, int):
            return signed(function(a, b))
        result = signed(function(*(v if isinstance(v, int) else _base(v) + v.offset for v in (a, b))))
        for pointer in (a, b):
            if isinstance(pointer, Address) and abs(result - _base(pointer)) < 1 << 38:
                return Address(pointer.name, result - _base(pointer))
        return result

    return lifted


OPERATORS: dict[str, Callable[..., Value]] = {
    "+": _numeric(operator.add),
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(_quotient),
    "%": _numeric(lambda a, b: a - b * _quotient(a, b)),
    "u/": _numeric(lambda a, b: _quotient(unsigned(a), unsigned(b))),
    "u%": _numeric(lambda a, b: unsigned(a) % unsigned(b) if b else a),
    "&": _numeric(operator.and_),
    "|": _numeric(operator.or_),
    "^": _numeric(operator.xor),
    "<<": _numeric(lambda a, b: a << min(unsigned(b), 64)),
    ">>": _numeric(lambda a, b: a >> min(unsigned(b), 64)),
    "u>>": _numeric(lambda a, b: unsigned(a) >> min(unsigned(b), 64)),
    "<": _numeric(operator.lt),
    "<=": _numeric(operator.le),
    "u<": _numeric(lambda a, b: unsigned(a) < unsigned(b)),
    "u<=": _numeric(lambda a, b: unsigned(a) <= unsigned(b)),
    "==": lambda a, b: int(a == b),
    "!=": lambda a, b: int(a != b),
    "!": lambda a: int(a == 0),
    "&&": lambda a, b: int(a != 0 and b != 0),
    "||": lambda a, b: int(a != 0 or b != 0),
    "?:": lambda test, yes, no: yes if test != 0 else no,
    # As "?:", but only the chosen side is a true dependency; the test is a "pick" dependency (Arm's CSEL).
    "select": lambda test, yes, no: yes if test != 0 else no,
    "untainted": lambda a: a,  # It depends on nothing.
    # Narrowing leaves a pointer whole: litmus tests keep pointers in 32-bit variables.
    "signed": lambda a, bits: signed(a, bits) if isinstance(a, int) else a,
    "unsigned": lambda a, bits: signed(unsigned(a, bits)) if isinstance(a, int) else a,
    # The rest occur only in a program with an image. Their last operand is a width.
    "ctpop": lambda a, bits: unsigned(a, bits).bit_count(),
    "ctlz": lambda a, bits: bits - unsigned(a, bits).bit_length(),
    "cttz": lambda a, bits: (a & -a).bit_length() - 1 if a else bits,
    "bswap": lambda a, bits: signed(int.from_bytes(unsigned(a).to_bytes(8, "little")[: bits // 8], "big")),
    "bitreverse": lambda a, bits: signed(int(f"{unsigned(a, bits):0{bits}b}"[::-1], 2)),
    "*overflows": lambda a, b, bits: int(signed(a * b, bits) != a * b),
    "u*overflows": lambda a, b, bits: int(unsigned(a, bits) * unsigned(b, bits) >> bits != 0),
    **FLOAT_OPERATORS,
    **WIDE_OPERATORS,
}


def apply(name: str, *operands: Expr) -> Expr:
    """Builds an expression. It folds constants only: `r ^ r` must keep its dependency on `r`."""
    if all(isinstance(operand, int | Address) for operand in operands):
        return OPERATORS[name](*operands)
    return Apply(name, operands)


def evaluate(expression: Expr, registers: Mapping[Register, Value]) -> Value:
    if isinstance(expression, Apply):
        return OPERATORS[expression.operator](*[evaluate(e, registers) for e in expression.operands])
    return registers.get(expression, 0) if isinstance(expression, str) else expression


def registers_of(expression: Expr | None) -> Iterator[Register]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, Apply):
        for operand in expression.operands:
            yield from registers_of(operand)
