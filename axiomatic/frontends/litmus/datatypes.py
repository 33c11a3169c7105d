"""The C types that a litmus test gives its locations and registers."""

import re
from functools import lru_cache
from typing import NamedTuple

from axiomatic.parsing import ParseError
from axiomatic.program.expressions import OPERATORS, Value

_SIZED = r"(?:atomic_|__)?(?:(u?)int(?:_least|_fast)?(\d{1,3})(?:_t)?|([us])(8|16|32|64))"
_BITS = {"char": 8, "short": 16, "long": 64, "llong": 64, "atomic64_t": 64, "long_t": 64}
_BITS |= {"intptr_t": 64, "ssize_t": 64, "ptrdiff_t": 64}


class Type(NamedTuple):
    bits: int = 32  # herd7 takes whatever is undeclared for an int.
    signed: bool = True
    length: int | None = None  # Of an array.

    def narrow(self, value: Value) -> Value:
        return OPERATORS["signed" if self.signed else "unsigned"](value, self.bits)


INT = Type()


@lru_cache(maxsize=256)
def named(words: tuple[str, ...], at: int) -> Type:
    """The type that `words` spell. One that says nothing of its size, such as spinlock_t, is an int."""
    if "*" in words:
        return Type(64)
    bits, signed = 32, "unsigned" not in words
    for word in words:
        word = word.removeprefix("atomic_")
        if sized := re.fullmatch(_SIZED, word):
            bits, signed = int(sized[2] or sized[4]), "u" not in (sized[1], sized[3])
        elif word in _BITS:
            bits = _BITS[word]
        elif word in ("uchar", "ushort", "uint", "ulong", "ullong", "uintptr_t", "size_t"):
            bits, signed = _BITS.get(word[1:], 32 if word == "uint" else 64), False
        elif word in ("float", "double", "pteval_t", "parel1_t", "ins_t"):
            raise ParseError(at, f"the type {word} is not supported")
    if bits not in (8, 16, 32, 64):
        raise ParseError(at, f"{bits}-bit integers are not supported")
    return Type(bits, signed)
