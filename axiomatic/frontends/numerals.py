"""Integer literals in litmus tests, assembly and automata."""

from axiomatic.support.parsing import ParseError

_BASES = {"0x": 16, "0b": 2, "0o": 8}


def integer(text: str, at: int | None) -> int:
    """The value of a literal that fits 64 bits, signed or not. A leading zero alone is not octal."""
    try:
        value = int(text, _BASES.get(text.lstrip("+-")[:2].lower(), 10))
    except ValueError:
        if not text.lstrip("+-").isdecimal():
            raise ParseError(at, f"{text!r} is not a number") from None
        value = 1 << 64  # Python refuses to convert thousands of digits.
    if not -(1 << 63) <= value < 1 << 64:
        raise ParseError(at, "this number does not fit in 64 bits")
    return value
