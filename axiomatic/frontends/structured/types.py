"""Types, and C's arithmetic on them. An integer type is the range of its values."""

from functools import partial, reduce
from typing import Literal, NamedTuple

from axiomatic.program.expressions import Expr, Value, apply, evaluate
from axiomatic.support.parsing import ParseError


class Type(NamedTuple):
    """A "word" is a pointer or a value of unknown type: nothing is narrowed to fit it."""

    low: int
    high: int
    kind: Literal["integer", "bool", "word"] = "integer"
    pointee: "Type | None" = None
    atomic: bool = False  # Whether it points to one of C11's atomic types.
    struct: str = ""  # Its tag, if it is one.

    @property
    def bits(self) -> int:
        return max(8, (self.high - self.low).bit_length())

    def within(self, low: int, high: int) -> bool:
        # Every variable starts at 0, even if its range lacks that.
        return low <= min(self.low, 0) and max(self.high, 0) <= high


class Typed(NamedTuple):
    expr: Expr
    type: Type


def integer(bits: int, signed: bool = True) -> Type:
    return Type(-(1 << bits - 1), (1 << bits - 1) - 1) if signed else Type(0, (1 << bits) - 1)


INT, UNSIGNED, LONG, UNSIGNED_LONG = integer(32), integer(32, False), integer(64), integer(64, False)
BOOL = Type(0, 1, "bool")
WORD = LONG._replace(kind="word")
VOID = integer(8)._replace(kind="word")  # As in GNU C, a pointer to it moves by bytes.


# A 128-bit integer is held as 64 bits, which stand for their sign extension.
BEYOND_64_BITS = "in a litmus test a 128-bit integer cannot need more than 64 bits with its sign"


def pointer(pointee: Type, atomic: bool = False) -> Type:
    return Type(WORD.low, WORD.high, "word", pointee, atomic)


def wrap(value: Expr, to: Type) -> Expr:
    """The value in the range of `to` that is congruent to `value`."""
    size = to.high - to.low + 1
    bits = size.bit_length() - 1
    if bits >= 64:
        return value
    if size == 1 << bits and to.low in (0, -size // 2) and bits:
        return apply("signed" if to.low else "unsigned", value, bits)
    offset = apply("%", apply("+", apply("%", value, size), size + -to.low % size), size)
    return apply("+", offset, to.low) if to.low else offset


def initially(value: Value, type: Type) -> Value:
    """What a variable of that type holds if the initial state gives it `value`."""
    return evaluate(convert(Typed(value, LONG), type), {})


def convert(value: Typed, to: Type) -> Expr:
    if to.bits > 64 and value.type == UNSIGNED_LONG and not (isinstance(value.expr, int) and value.expr >= 0):
        raise ParseError(None, f"{BEYOND_64_BITS}, as an unsigned long may; convert it to long first")
    if to.kind == "word" or value.type.within(to.low, to.high):
        return value.expr
    return apply("!=", value.expr, 0) if to.kind == "bool" else wrap(value.expr, to)


def promote(a: Type, b: Type, least: Type) -> Type:
    """C's usual arithmetic conversions, in a language whose `int` is `least`."""
    if "word" in (a.kind, b.kind) and (a.pointee or b.pointee or max(a.bits, b.bits) <= WORD.bits):
        return a if a.pointee else b if b.pointee else WORD
    widest = a if a.high >= b.high else b
    return widest if widest.high > least.high else least


def is_exact(operator: str, left: Typed, right: Typed) -> Expr:
    """A test that is enough for `calculate` to be right, as it always is below 128 bits."""
    common, a, b = promote(left.type, right.type, INT), left.expr, right.expr
    if common.bits <= 64 or operator not in ("+", "-", "*", "/", "%", "<<", ">>"):
        return 1
    bits = 63 if operator in ("+", "-") else 32
    tests = [apply("==", apply("signed", operand, bits), operand) for operand in (a, b)]
    if operator in ("<<", ">>"):
        tests.append(apply("u<", b, 32))
    if operator in ("/", "%", ">>") and not common.low:
        tests.append(apply("<=", 0, apply("|", a, b)))
    return reduce(partial(apply, "&&"), tests)


def calculate(operator: str, left: Typed, right: Typed, least: Type) -> Typed:
    """Applies any of C's binary operators that evaluates both sides."""
    if operator in (">", ">="):
        return calculate(operator.replace(">", "<"), right, left, least)
    shift = operator in ("<<", ">>")
    common = promote(left.type, left.type if shift else right.type, least)
    if common.high >= UNSIGNED_LONG.high and not common.low and operator in ("/", "%", "<", "<=", ">>"):
        operator = f"u{operator}"
    result = apply(operator, convert(left, common), right.expr if shift else convert(right, common))
    if operator.removeprefix("u") in ("==", "!=", "<", "<="):
        return Typed(result, BOOL)
    if operator == "-" and left.type.pointee and right.type.pointee:
        return Typed(apply("/", result, 1), LONG)  # An element is one cell, and a quotient is no pointer.
    overflows = operator in ("+", "-", "*", "<<")
    if operator == "/" and common.low < 0:  # INT_MIN / -1
        overflows = right.expr == -1 or not isinstance(right.expr, int)
    return Typed(wrap(result, common) if overflows else result, common)
