"""Integer literals in litmus tests, assembly and automata."""

from axiomatic.support.parsing import ParseError

_BASES = {"0x": 16, "0b": 2, "0o": 8}


def integer(text: str, at: int | None, bits: int = 64) -> int:
    """The value of a literal that fits so many bits, signed or not. A leading zero alone is not octal."""
    try:
        value = int(text, _BASES.get(text.lstrip("+-")[:2].lower(), 10))
    except ValueError:
        if not text.lstrip("+-").isdecimal():
            raise ParseError(at, f"{text!r} is not a number") from None
        value = 1 << bits  # Python refuses to convert thousands of digits.
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise ParseError(at, f"this number does not fit in {bits} bits")
    return value
