"""What x86 instructions do. Operands come destination first, with their sizes filled in."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.assembly import values
from axiomatic.frontends.assembly.instructions import HERE, Ops
from axiomatic.frontends.assembly.values import bit, extend, invert, negative, sign_extend, zero_extend
from axiomatic.frontends.assembly.x86_operands import Immediate, Memory, Mode, Part, Place, fetch, read, write
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import Assert, Assign, Effect, Fault, Jump, Label, Op, Store, Update
from axiomatic.support.parsing import ParseError

ZF, SF, CF, OF, PF = "$ZF", "$SF", "$CF", "$OF", "$PF"
_LOCKED = frozenset({"X"})
_OLD = "$old"

Source: TypeAlias = Place | Immediate
Outcome: TypeAlias = tuple[Expr, list[Assign]]  # A result, and the flags that it sets.
Operation: TypeAlias = Callable[[Expr, Expr, int], Outcome]  # Of two values and their width.


class Context(NamedTuple):
    mode: Mode
    bits: int  # The operand size.
    locked: bool


def _flags(result: Expr, bits: int, carry: Expr | None, overflow: Expr) -> list[Assign]:
    nibble = apply("&", apply("^", result, apply("u>>", result, 4)), 15)
    flags = {ZF: apply("==", result, 0), SF: negative(result, bits), OF: overflow, PF: bit(0x9669, nibble)}
    return [Assign(flag, value) for flag, value in (flags if carry is None else flags | {CF: carry}).items()]


def add(a: Expr, b: Expr, bits: int, carry: Expr = 0) -> Outcome:
    total, carries, overflows = values.add_with_carry(a, b, bits, carry)
    return total, _flags(total, bits, carries, overflows)


def subtract(a: Expr, b: Expr, bits: int, borrow: Expr = 0) -> Outcome:
    rest, borrows, overflows = values.subtract_with_borrow(a, b, bits, borrow)
    return rest, _flags(rest, bits, borrows, overflows)


def step(operation: Operation, a: Expr, bits: int) -> Outcome:
    """INC and DEC, which leave the carry alone."""
    result, flags = operation(a, 1, bits)
    return result, [flag for flag in flags if flag.target != CF]


def logic(operator: str, a: Expr, b: Expr, bits: int) -> Outcome:
    result = apply(operator, a, b)
    return result, _flags(result, bits, 0, 0)


def multiply(a: Expr, b: Expr, bits: int) -> Outcome:
    product = apply("*", a, b)
    spills = _spills(product, values.high_product(a, b, bits, True), bits, True)
    return product, [Assign(CF, spills), Assign(OF, spills)]


def _spills(low: Expr, high: Expr, bits: int, signed: bool) -> Expr:
    """Whether `high` is more than the extension of `low`."""
    return apply("!=", extend(high, bits, signed), apply(">>", sign_extend(low, bits), 63) if signed else 0)


def _shifted(kind: str, a: Expr, count: Expr, bits: int) -> Outcome:
    if kind in ("rol", "ror"):
        result = (values.rotate_left if kind == "rol" else values.rotate_right)(a, count, bits)
        carry = bit(result, 0 if kind == "rol" else bits - 1)
        beside = bit(result, bits - 1 if kind == "rol" else bits - 2)
        return result, [Assign(CF, carry), Assign(OF, apply("^", carry, beside))]
    if kind == "shl":
        result, carry = zero_extend(apply("<<", a, count), bits), bit(a, apply("-", bits, count))
        return result, _flags(result, bits, carry, apply("^", carry, negative(result, bits)))
    a = extend(a, bits, kind == "sar")
    result = zero_extend(apply(">>" if kind == "sar" else "u>>", a, count), bits)
    overflow = negative(a, bits) if kind == "shr" else 0
    return result, _flags(result, bits, bit(a, apply("-", count, 1)), overflow)


def _change(context: Context, target: Place, effect: Callable[[Expr], tuple[Expr, Ops]]) -> Ops:
    """Reads, changes and writes `target`. `effect` gives the new value and what else follows from the old."""
    if isinstance(target, Part):
        new, others = effect(read(target))
        return [*others, write(target, new)]
    new, others = effect(zero_extend(_OLD, context.bits))
    if context.locked:
        return [_locked(target, new, 1), *others]
    return [*fetch(target, context.bits, _OLD), write(target, new), *others]


def _locked(target: Memory, value: Expr, condition: Expr) -> Op:
    value = zero_extend(value, target.bits)
    return Update(_OLD, target.address, value, condition, _LOCKED, _LOCKED, _LOCKED, HERE, target.bits)


def move(context: Context, target: Place, source: Source) -> Ops:
    if isinstance(source, Memory) and isinstance(target, Part) and target.bits >= 32:
        value = yield from fetch(source, context.bits, target.register)
        if value != target.register:
            yield write(target, value)
    else:
        value = yield from fetch(source, context.bits)
        yield write(target, value)


def move_extended(signed: bool, bits: int, context: Context, target: Part, source: Place) -> Ops:
    bits = bits or source.bits
    if not bits or source.bits not in (0, bits) or bits > context.bits:
        raise ParseError(source.at, "expected a source whose size is given, and below the destination's")
    value = yield from fetch(source._replace(bits=bits), bits)
    yield write(target, extend(value, bits, signed))


def move_if(condition: Expr, context: Context, target: Part, source: Place) -> Ops:
    value = yield from fetch(source, context.bits)  # The load happens either way.
    yield write(target, apply("?:", condition, value, read(target)))


def stream(context: Context, target: Memory, source: Part) -> Ops:
    yield Store(target.address, read(source), frozenset({"NT"}), HERE, context.bits)


def flush(tag: str, _: Context, target: Memory) -> Ops:
    yield Effect(frozenset({tag}), HERE, target.address)


def binary(operation: Operation, context: Context, target: Place, source: Source) -> Ops:
    value = yield from fetch(source, context.bits)
    yield from _change(context, target, lambda old: operation(old, value, context.bits))


def with_carry(operation: Callable[..., Outcome], context: Context, target: Place, source: Source) -> Ops:
    yield Assign("$carry", CF)
    yield from binary(lambda a, b, bits: operation(a, b, bits, "$carry"), context, target, source)


def unary(operation: Callable[[Expr, int], Outcome], context: Context, target: Place) -> Ops:
    return _change(context, target, lambda old: operation(old, context.bits))


def compare(operation: Operation, context: Context, first: Source, second: Source) -> Ops:
    a = yield from fetch(first, context.bits)
    b = yield from fetch(second, context.bits)
    yield from operation(a, b, context.bits)[1]


def shift(kind: str, context: Context, target: Place, amount: Source | None = None) -> Ops:
    if isinstance(amount, Memory):
        raise ParseError(amount.at, "expected a number or CL")
    given = 1 if amount is None else amount.register if isinstance(amount, Part) else amount.value
    count = apply("&", given, 63 if context.bits == 64 else 31)

    def effect(old: Expr) -> Outcome:
        result, flags = _shifted(kind, old, count, context.bits)
        if isinstance(count, int):
            return result, flags if count else []
        return result, [Assign(flag, apply("?:", count, value, flag)) for flag, value in flags]

    return _change(context, target, effect)


def test_bit(change: str | None, context: Context, target: Place, offset: Source) -> Ops:
    """BT, and with a `change` BTS (|), BTR (&) and BTC (^)."""
    index = yield from fetch(offset, context.bits)
    if isinstance(target, Memory) and isinstance(offset, Part):  # It can reach into other words.
        words = apply(">>", sign_extend(index, context.bits), context.bits.bit_length() - 1)
        target = target._replace(address=apply("+", target.address, apply("*", words, context.bits // 8)))
    index = apply("&", index, context.bits - 1)
    if change is None:
        value = yield from fetch(target, context.bits)
        yield Assign(CF, bit(value, index))
    else:
        mask = invert(apply("<<", 1, index)) if change == "&" else apply("<<", 1, index)
        yield from _change(
            context, target, lambda old: (apply(change, old, mask), [Assign(CF, bit(old, index))])
        )


def exchange(context: Context, target: Place, source: Place) -> Ops:
    if isinstance(source, Memory):
        target, source = source, target
    assert isinstance(source, Part)
    return swap(lambda _, new, __: (new, []), context._replace(locked=True), target, source)


def swap(operation: Operation, context: Context, target: Place, source: Part) -> Ops:
    if isinstance(target, Memory):

        def effect(old: Expr) -> tuple[Expr, Ops]:
            new, flags = operation(old, read(source), context.bits)
            return new, [*flags, write(source, old)]

        return _change(context, target, effect)
    new, flags = operation(read(target), read(source), context.bits)
    return [*flags, Assign("$new", new), write(source, read(target)), write(target, "$new")]


def compare_exchange(context: Context, target: Place, source: Part) -> Ops:
    """As in herd7, a failure only reads; with LOCK that read is still a fence."""
    accumulator = context.mode.implicit("ax", context.bits)
    old = zero_extend(_OLD, context.bits)
    equal = apply("==", read(accumulator), old)
    if isinstance(target, Part):
        yield Assign(_OLD, read(target))
    elif context.locked:
        yield _locked(target, read(source), equal)
    else:
        yield from fetch(target, context.bits, _OLD)
    yield from subtract(read(accumulator), old, context.bits)[1]
    if not context.locked:
        yield from [Jump(apply("!", ZF), "$differs", HERE), write(target, read(source)), Label("$differs")]
    loaded = write(accumulator, old)
    assert isinstance(loaded, Assign)
    yield Assign(loaded.target, apply("?:", ZF, loaded.target, loaded.value))


def compare_exchange_pair(bits: int, context: Context, target: Memory) -> Ops:
    """Compares with DX:AX, and stores CX:BX. Each has `bits`."""
    if not context.locked or bits > context.mode.bits:
        raise ParseError(0, f"this is supported only with LOCK{' in 64-bit code' if bits == 64 else ''}")
    ax, dx, bx, cx = (context.mode.implicit(name, bits) for name in ("ax", "dx", "bx", "cx"))
    old = values.halves(_OLD, "$upper", bits)
    equal = apply("&&", apply("==", old[0], read(ax)), apply("==", old[1], read(dx)))
    lower, upper = values.joined(read(bx), read(cx), bits)
    update = Update(_OLD, target.address, lower, equal, _LOCKED, _LOCKED, _LOCKED, HERE, 2 * bits)
    yield update if upper is None else update._replace(upper_target="$upper", upper_value=upper)
    yield Assign(ZF, equal)
    for part, value in zip((ax, dx), old, strict=True):
        yield Assign(part.register, apply("?:", ZF, part.register, value))


def multiply_into(context: Context, target: Part, source: Place, factor: Source) -> Ops:
    a = yield from fetch(source, context.bits)
    b = yield from fetch(factor, context.bits)
    product, flags = multiply(a, b, context.bits)
    yield from [*flags, write(target, product)]


def _halves(context: Context) -> tuple[Part, Part]:
    """The low and high registers of a double-width value."""
    low = context.mode.implicit("ax", context.bits)
    return low, low._replace(shift=8) if context.bits == 8 else context.mode.implicit("dx", context.bits)


def multiply_wide(signed: bool, context: Context, source: Place) -> Ops:
    low, high = _halves(context)
    factor = yield from fetch(source, context.bits)
    yield Assign("$high", values.high_product(read(low), factor, context.bits, signed))
    yield from [write(low, apply("*", read(low), factor)), write(high, "$high")]
    yield from [Assign(flag, _spills(read(low), "$high", context.bits, signed)) for flag in (CF, OF)]


def divide(signed: bool, context: Context, source: Place) -> Ops:
    low, high = _halves(context)
    bits, sign = context.bits, "" if signed else "u"
    divisor = extend((yield from fetch(source, bits)), bits, signed)
    yield Assert(divisor, HERE, Fault("arithmetic", "division by zero"))
    if bits == 64:
        dividend = read(low)
        narrow = apply("!", _spills(dividend, read(high), bits, signed))
        yield Assert(narrow, HERE, Fault(None, "a dividend wider than 64 bits is not supported"))
    else:
        dividend = extend(apply("|", apply("<<", read(high), bits), read(low)), 2 * bits, signed)
    yield Assign("$quotient", apply(f"{sign}/", dividend, divisor))
    if bits < 64:
        yield Assert(
            apply("==", "$quotient", extend("$quotient", bits, signed)),
            HERE,
            Fault("arithmetic", "division overflow"),
        )
    yield from [write(high, apply(f"{sign}%", dividend, divisor)), write(low, "$quotient")]


def widen(bits: int, context: Context) -> Ops:
    """CBW, CWDE and CDQE."""
    accumulator = context.mode.implicit("ax", bits)
    yield write(accumulator, sign_extend(accumulator.register, bits // 2))


def spread_sign(bits: int, context: Context) -> Ops:
    """CWD, CDQ and CQO."""
    low, high = _halves(context._replace(bits=bits))
    yield write(high, apply(">>", sign_extend(read(low), bits), 63))


def loop(context: Context, target: str) -> Ops:
    counter = context.mode.implicit("cx", context.mode.bits)
    return [write(counter, apply("-", read(counter), 1)), Jump(read(counter), target, HERE)]


def jump_if_no_count(bits: int, context: Context, target: str) -> Ops:
    yield Jump(apply("!", read(context.mode.implicit("cx", bits))), target, HERE)
