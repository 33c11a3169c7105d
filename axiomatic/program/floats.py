"""C's float and double, as operators on their bit patterns. `bits` is 32 or 64."""

import math
import operator
import struct
from collections.abc import Callable

_FORMATS = {32: (struct.Struct("<f"), struct.Struct("<i")), 64: (struct.Struct("<d"), struct.Struct("<q"))}
# The outcomes of a comparison. "f?" takes a mask of those that make it true.
EQUAL, GREATER, LESS, UNORDERED = 1, 2, 4, 8


def decode(pattern: int, bits: int) -> float:
    # A call through the wrong prototype may give it a wider value.
    return float(_FORMATS[bits][0].unpack((pattern % (1 << bits)).to_bytes(bits // 8, "little"))[0])


def encode(number: float, bits: int) -> int:
    real, whole = _FORMATS[bits]
    try:
        return int(whole.unpack(real.pack(number))[0])
    except OverflowError:
        return encode(math.copysign(math.inf, number), bits)


def _on_patterns(function: Callable[..., float]) -> Callable[..., int]:
    """The last operand is the width. A double has enough digits for a float to be rounded twice."""
    return lambda *operands: encode(function(*(decode(a, operands[-1]) for a in operands[:-1])), operands[-1])


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _rounding(function: Callable[[float], int]) -> Callable[..., int]:
    return _on_patterns(lambda a: math.copysign(function(a), a) if math.isfinite(a) else a)


def _compare(first: int, second: int, mask: int, bits: int) -> int:
    a, b = decode(first, bits), decode(second, bits)
    return int(bool(mask & (EQUAL if a == b else GREATER if a > b else LESS if a < b else UNORDERED)))


def _from_integer(value: int, bits: int) -> int:
    magnitude = abs(value)
    if bits == 32 and magnitude >> 53 and magnitude & 0xFFF:  # Rounding to a double must not make a tie.
        magnitude = magnitude & ~0xFFF | 0x800
    return encode(math.copysign(magnitude, value), bits)


def _to_integer(pattern: int, bits: int) -> int:
    number = decode(pattern, bits)
    return (int(number) + (1 << 63)) % (1 << 64) - (1 << 63) if math.isfinite(number) else 0


def _fits(pattern: int, bits: int, width: int, is_signed: int) -> int:
    number, low = decode(pattern, bits), -is_signed << width - 1
    return int(low - 1 < number < low + (1 << width))


FLOAT_OPERATORS: dict[str, Callable[..., int]] = {
    "f+": _on_patterns(operator.add),
    "f-": _on_patterns(operator.sub),
    "f*": _on_patterns(operator.mul),
    "f/": _on_patterns(_divide),
    "f%": _on_patterns(lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else math.nan),
    "fmin": _on_patterns(lambda a, b: b if math.isnan(a) else min(a, b)),
    "fmax": _on_patterns(lambda a, b: b if math.isnan(a) else max(a, b)),
    "fsqrt": _on_patterns(lambda a: math.sqrt(a) if a >= 0 else math.nan),
    "ffloor": _rounding(math.floor),
    "fceil": _rounding(math.ceil),
    "ftrunc": _rounding(math.trunc),
    "frint": _rounding(round),
    "fround": _rounding(lambda a: math.floor(abs(a)) + (abs(a) % 1 >= 0.5)),
    "f?": _compare,
    "float-of-float": lambda pattern, bits, to: encode(decode(pattern, bits), to),
    "float-of-signed": _from_integer,
    "float-of-unsigned": lambda value, bits: _from_integer(value % (1 << 64), bits),
    "integer-of-float": _to_integer,
    "float-fits": _fits,
}
