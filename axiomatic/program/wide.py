"""The operators of 128-bit integers, which only a program with an image has. They are held sign-extended."""

import operator
from collections.abc import Callable

WIDE = 128
_HALF, _MASK = 1 << WIDE - 1, (1 << WIDE) - 1


def _wrapping(function: Callable[[int, int], int]) -> Callable[[int, int], int]:
    return lambda a, b: (function(a, b) + _HALF & _MASK) - _HALF


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


# By LLVM's names. The front end checks shifts and divisors; these must only not crash on bad ones.
_BINARY: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << b % WIDE,
    "ashr": lambda a, b: a >> b % WIDE,
    "lshr": lambda a, b: (a & _MASK) >> b % WIDE,
    "sdiv": _quotient,
    "srem": lambda a, b: a - b * _quotient(a, b),
    "udiv": lambda a, b: _quotient(a & _MASK, b & _MASK),
    "urem": lambda a, b: a - b * _quotient(a & _MASK, b & _MASK),
    "u<": lambda a, b: a & _MASK < b & _MASK,
    "u<=": lambda a, b: a & _MASK <= b & _MASK,
    "zext": lambda a, bits: a % (1 << bits),
    "trunc": lambda a, bits: (a + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1),
}
WIDE_OPERATORS = {f"wide {name}": _wrapping(function) for name, function in _BINARY.items()}
