"""The C types that a litmus test gives its locations and registers."""

import re
from functools import lru_cache
from typing import NamedTuple

from axiomatic.frontends.typenames import width
from axiomatic.program.expressions import OPERATORS, Value, signed
from axiomatic.program.variants import FETCH, TRANSLATION
from axiomatic.support.parsing import ParseError

_UNSUPPORTED = {
    **dict.fromkeys(("float", "double"), "floating-point numbers"),
    **dict.fromkeys(("pteval_t", "parel1_t"), TRANSLATION),
    "ins_t": FETCH,
}


class Type(NamedTuple):
    bits: int = 32  # herd7 takes whatever is undeclared for an int.
    signed: bool = True
    length: int | None = None  # Of an array.
    opaque: bool = False  # A pointer, a lock or the like: no integer.
    short: bool = False  # It has 128 bits, but is in a C test, where its values must fit in 64.

    def narrow(self, value: Value) -> Value:
        if self.bits > 64 and isinstance(value, int):
            return signed(value, self.bits)
        return OPERATORS["signed" if self.signed else "unsigned"](value, min(self.bits, 64))


INT = Type()


@lru_cache(maxsize=256)
def named(words: tuple[str, ...], at: int) -> Type:
    """The type that `words` spell. One that says nothing of its size, such as spinlock_t, is an int."""
    if "*" in words:
        return Type(64, opaque=True)
    for word in words:
        if word in _UNSUPPORTED:
            raise ParseError(at, f"the type {word}: {_UNSUPPORTED[word]} are not supported")
    found = width(words)
    if found:
        return Type(*found)
    if sized := re.search(r"int(\d{1,3})(?:_t)?\b", " ".join(words)):
        raise ParseError(at, f"{sized[1]}-bit integers are not supported")
    return Type(opaque=True)
