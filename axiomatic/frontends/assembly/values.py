"""Bit-level expressions that several architectures need. None of them drops a register."""

from collections.abc import Sequence

from axiomatic.program.expressions import Apply, Expr, apply

_LOW = (1 << 32) - 1


def zero_extend(value: Expr, bits: int) -> Expr:
    return extend(value, bits, signed=False)


def sign_extend(value: Expr, bits: int) -> Expr:
    return extend(value, bits, signed=True)


def extend(value: Expr, bits: int, signed: bool) -> Expr:
    if bits == 64:
        return value
    if isinstance(value, Apply) and value.operator in ("signed", "unsigned") and value.operands[1] == bits:
        value = value.operands[0]
    return apply("signed" if signed else "unsigned", value, bits)


def on_low_bits(operator: str, a: Expr, b: Expr, bits: int, signed: bool) -> Expr:
    """Compares, divides or multiplies the low `bits` of two values. Only * has no unsigned twin."""
    name = operator if signed or operator == "*" else f"u{operator}"
    return apply(name, extend(a, bits, signed), extend(b, bits, signed))


def plus(a: Expr, b: Expr) -> Expr:
    return a if b == 0 else b if a == 0 else apply("+", a, b)


def depending_on(value: Expr, *others: Expr) -> Expr:
    """The same value, with the dependencies of the others too."""
    return Apply("?:", (balanced("|", others), value, value))


def shift_left(value: Expr, count: Expr) -> Expr:
    return value if count == 0 else apply("<<", value, count)


def joined(lower: Expr, upper: Expr, bits: int) -> tuple[Expr, Expr | None]:
    """Two values of `bits` each, as an access takes them: in one value, if they fit."""
    if bits == 64:
        return lower, upper
    return apply("|", zero_extend(lower, bits), shift_left(zero_extend(upper, bits), bits)), None


def halves(lower: Expr, upper: Expr, bits: int) -> tuple[Expr, Expr]:
    """The inverse of `joined`."""
    return (lower, upper) if bits == 64 else (zero_extend(lower, bits), apply("u>>", lower, bits))


def invert(value: Expr) -> Expr:
    return apply("^", value, -1)


def negative(value: Expr, bits: int) -> Expr:
    return apply("<", sign_extend(value, bits), 0)


def bit(value: Expr, index: Expr) -> Expr:
    return apply("&", apply("u>>", value, index), 1)


def rotate_left(value: Expr, count: Expr, bits: int) -> Expr:
    value, count = zero_extend(value, bits), apply("&", count, bits - 1)
    return zero_extend(
        apply("|", apply("<<", value, count), apply("u>>", value, apply("-", bits, count))), bits
    )


def rotate_right(value: Expr, count: Expr, bits: int) -> Expr:
    return rotate_left(value, apply("-", 0, count), bits)


def extreme(a: Expr, b: Expr, bits: int, signed: bool, greatest: bool) -> Expr:
    less = on_low_bits("<", a, b, bits, signed)
    return apply("?:", less, b, a) if greatest else apply("?:", less, a, b)


def add_with_carry(a: Expr, b: Expr, bits: int, carry: Expr = 0) -> tuple[Expr, Expr, Expr]:
    """The sum, whether it carries out, and whether it overflows."""
    total = zero_extend(plus(apply("+", a, b), carry), bits)
    overflows = negative(apply("&", apply("^", a, total), apply("^", b, total)), bits)
    return total, _below(total, zero_extend(a, bits), carry), overflows


def subtract_with_borrow(a: Expr, b: Expr, bits: int, borrow: Expr = 0) -> tuple[Expr, Expr, Expr]:
    """The difference, whether it borrows, and whether it overflows."""
    rest = zero_extend(apply("-", a, plus(b, borrow)), bits)
    overflows = negative(apply("&", apply("^", a, b), apply("^", a, rest)), bits)
    return rest, _below(zero_extend(a, bits), zero_extend(b, bits), borrow), overflows


def _below(a: Expr, b: Expr, or_equal: Expr) -> Expr:
    below = apply("u<", a, b)
    return below if or_equal == 0 else apply("?:", or_equal, apply("u<=", a, b), below)


def high_product(a: Expr, b: Expr, bits: int, signed: bool) -> Expr:
    """The upper half of the double-width product."""
    if bits < 64:
        return apply(">>" if signed else "u>>", on_low_bits("*", a, b, bits, signed), bits)
    # Long multiplication on 32-bit digits, as values have only 64 bits.
    a0, a1, b0, b1 = apply("&", a, _LOW), apply("u>>", a, 32), apply("&", b, _LOW), apply("u>>", b, 32)
    first = apply("+", apply("*", a1, b0), apply("u>>", apply("*", a0, b0), 32))
    second = apply("+", apply("*", a0, b1), apply("&", first, _LOW))
    high = apply("+", apply("*", a1, b1), apply("+", apply("u>>", first, 32), apply("u>>", second, 32)))
    return apply("-", high, apply("+", if_negative(a, b), if_negative(b, a))) if signed else high


def if_negative(test: Expr, value: Expr) -> Expr:
    return apply("&", apply(">>", test, 63), value)


def leading_zeros(value: Expr, bits: int) -> Expr:
    value = zero_extend(value, bits)
    return balanced("+", [apply("u<", value, apply("<<", 1, index)) for index in range(bits)])


def balanced(operator: str, operands: Sequence[Expr]) -> Expr:
    """Joins `operands` in a tree that stays shallow however many they are."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return Apply(operator, (balanced(operator, operands[:half]), balanced(operator, operands[half:])))
