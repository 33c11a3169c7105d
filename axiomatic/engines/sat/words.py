"""The integer operators on 64 Bits, lowest first, for terms with too many values to list."""

from collections.abc import Callable
from typing import TypeAlias

from axiomatic.graphs.algebra import FALSE, TRUE, Bit, every, same, some
from axiomatic.support.clock import tick

Word: TypeAlias = list[Bit]
WIDTH = 64


def constant(value: int) -> Word:
    return [-(value >> n & 1) for n in range(WIDTH)]


def either(test: Bit, yes: Word, no: Word) -> Word:
    otherwise = ~test
    return [(test & a) | (otherwise & b) for a, b in zip(yes, no, strict=True)]


def equal(a: Word, b: Word) -> Bit:
    return every(map(same, a, b))


def _add(a: Word, b: Word, carry: Bit = FALSE) -> Word:
    """The sum, and then the carry."""
    tick()
    total = []
    for x, y in zip(a, b, strict=True):
        odd = ~same(x, y)
        total.append(~same(odd, carry))
        carry = (x & y) | (odd & carry)
    return [*total, carry]


def _subtract(a: Word, b: Word) -> Word:
    """The difference, and then whether a >= b as unsigned numbers."""
    return _add(a, [~bit for bit in b], TRUE)


def _negated(test: Bit, a: Word) -> Word:
    return either(test, _subtract(constant(0), a)[:-1], a)


def _multiply(a: Word, b: Word) -> Word:
    total = constant(0)
    for n, bit in enumerate(b):
        total = _add(total, [FALSE] * n + [bit & x for x in a[: WIDTH - n]])[:-1] if bit else total
    return total


def _divide(a: Word, b: Word) -> tuple[Word, Word]:
    """Long division. As in `expressions`, dividing by zero gives 0 and leaves a."""
    nonzero, quotient, remainder = some(b), [], constant(0)
    for bit in reversed(a):
        remainder = [bit, *remainder]
        *smaller, fits = _subtract(remainder, [*b, FALSE])
        quotient.append(fits & nonzero)
        remainder = either(fits, smaller, remainder)[:-1]
    return quotient[::-1], remainder


def _divide_signed(a: Word, b: Word) -> tuple[Word, Word]:
    quotient, remainder = _divide(_negated(a[-1], a), _negated(b[-1], b))
    return _negated(~same(a[-1], b[-1]), quotient), _negated(a[-1], remainder)


def _shift_down(a: Word, b: Word, fill: Bit) -> Word:
    for n, bit in enumerate(b[:6]):
        a = either(bit, a[1 << n :] + [fill] * (1 << n), a)
    return either(some(b[6:]), [fill] * WIDTH, a)


def _at_most(a: Word, b: Word, signed: bool) -> Bit:
    if signed:
        a, b = ([*word[:-1], ~word[-1]] for word in (a, b))
    return _subtract(b, a)[-1]


def _flag(bit: Bit) -> Word:
    return [bit] + [FALSE] * (WIDTH - 1)


def _narrowed(a: Word, b: Word, signed: bool) -> Word:
    bits = sum(1 << n for n, bit in enumerate(b) if bit)
    return a[:bits] + [a[bits - 1] if signed else FALSE] * (WIDTH - bits)


OPERATIONS: dict[str, Callable[[Word, Word], Word]] = {
    "+": lambda a, b: _add(a, b)[:-1],
    "-": lambda a, b: _subtract(a, b)[:-1],
    "*": _multiply,
    "/": lambda a, b: _divide_signed(a, b)[0],
    "%": lambda a, b: _divide_signed(a, b)[1],
    "u/": lambda a, b: _divide(a, b)[0],
    "u%": lambda a, b: _divide(a, b)[1],
    "&": lambda a, b: [x & y for x, y in zip(a, b, strict=True)],
    "|": lambda a, b: [x | y for x, y in zip(a, b, strict=True)],
    "^": lambda a, b: [~bit for bit in map(same, a, b)],
    "<<": lambda a, b: _shift_down(a[::-1], b, FALSE)[::-1],
    ">>": lambda a, b: _shift_down(a, b, a[-1]),
    "u>>": lambda a, b: _shift_down(a, b, FALSE),
    "==": lambda a, b: _flag(equal(a, b)),
    "<": lambda a, b: _flag(~_at_most(b, a, signed=True)),
    "<=": lambda a, b: _flag(_at_most(a, b, signed=True)),
    "u<": lambda a, b: _flag(~_at_most(b, a, signed=False)),
    "u<=": lambda a, b: _flag(_at_most(a, b, signed=False)),
    "signed": lambda a, b: _narrowed(a, b, signed=True),
    "unsigned": lambda a, b: _narrowed(a, b, signed=False),
}
