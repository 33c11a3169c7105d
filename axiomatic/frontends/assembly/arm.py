"""ARMv7 and AArch32 at application level: data processing, branches and conditional execution."""

from collections.abc import Callable
from functools import cache, partial

from axiomatic.frontends.assembly import arm_memory, values
from axiomatic.frontends.assembly.aarch64_operands import CONDITIONS, SHIFTS, C, N, V, Z
from axiomatic.frontends.assembly.arm_operands import (
    BITS,
    REGISTERS,
    any_register,
    assign,
    register,
    shift,
    shifted,
    source,
)
from axiomatic.frontends.assembly.instructions import (
    HERE,
    NOTHING,
    InstructionSet,
    Ops,
    Reader,
    Row,
    address_of_label,
    call,
    form,
    jump_through,
    return_through,
)
from axiomatic.frontends.assembly.operands import Modifier, Operand, label, number_below
from axiomatic.frontends.assembly.values import bit, extend, invert, negative, zero_extend
from axiomatic.program.expressions import Expr, Register, apply, unsigned
from axiomatic.program.ops import Assign, Jump, Label

_Outcome = tuple[Expr, Expr | None, Expr | None]  # A result, and its carry and overflow if it has them.
_Operation = Callable[[Expr, Expr], _Outcome]
_HALF = partial(number_below, 1 << 16)
_CONDITIONS = {name: test for name, test in CONDITIONS.items() if name != "nv"}


def _add(a: Expr, b: Expr, carry: Expr = 0) -> _Outcome:
    _, carries, overflows = values.add_with_carry(a, b, BITS, carry)
    return values.plus(apply("+", a, b), carry), carries, overflows


def _subtract(a: Expr, b: Expr, borrow: Expr = 0) -> _Outcome:
    _, borrows, overflows = values.subtract_with_borrow(a, b, BITS, borrow)
    return apply("-", a, values.plus(b, borrow)), apply("!", borrows), overflows


def _logic(operator: str, inverts: bool = False) -> _Operation:
    return lambda a, b: (apply(operator, a, invert(b) if inverts else b), None, None)


def _shifted_out(value: Expr, how: Modifier | None) -> Expr | None:
    """The carry of a logical instruction. A number above 255 is encoded by a rotation."""
    if how and how.amount:
        return bit(value, BITS - how.amount if how.name == "lsl" else how.amount - 1)
    return bit(value, BITS - 1) if isinstance(value, int) and unsigned(value, BITS) > 255 else None


def _operate(
    operation: _Operation, sets_flags: bool, target: Register | None, a: Expr, b: Expr, how: Modifier | None
) -> Ops:
    result, carry, overflow = operation(a, shifted(b, how))
    if sets_flags:
        yield assign("$result", result)
        # C comes last, as the others may be computed from the old one.
        flags = {N: negative("$result", BITS), Z: apply("==", "$result", 0), V: overflow}
        flags[C] = _shifted_out(b, how) if carry is None else carry
        yield from (Assign(flag, value) for flag, value in flags.items() if value is not None)
    if target:
        yield Assign(target, "$result") if sets_flags else assign(target, result)


def _binary(operation: _Operation, sets_flags: bool) -> Row:
    def lower(target: Register, a: Expr, b: Expr, how: Modifier | None = None) -> Ops:
        return _operate(operation, sets_flags, target, a, b, how)

    in_place = form(lambda target, b: lower(target, values.sign_extend(target, BITS), b), register, source)
    return in_place + form(lower, register, source, source, shift, optional=1)


def _move(change: Callable[[Expr], Expr], sets_flags: bool) -> Row:
    def lower(target: Register, b: Expr, how: Modifier | None = None) -> Ops:
        return _operate(lambda _, value: (change(value), None, None), sets_flags, target, 0, b, how)

    return form(lower, register, source, shift, optional=1)


def _compare(operation: _Operation) -> Row:
    return form(
        lambda a, b, how=None: _operate(operation, True, None, a, b, how), source, source, shift, optional=1
    )


def _compute(function: Callable[..., Expr], *sources: Reader) -> Row:
    return form(lambda target, *operands: [assign(target, function(*operands))], register, *sources)


def _shift(name: str) -> Row:
    return _compute(lambda a, count: SHIFTS[name](a, zero_extend(count, 8), BITS), source, source)


def _move_top(target: Register, half: int) -> Ops:
    yield assign(target, apply("|", zero_extend(target, 16), half << 16))


def _exchange(operand: Operand) -> Ops:
    return (return_through if any_register(operand) == "LR" else jump_through)(any_register(operand))


def _branch(test: Expr) -> Row:
    return form(lambda target: [Jump(test, target, HERE)], label)


def _branch_on_zero(operator: str) -> Row:
    return form(lambda a, target: [Jump(apply(operator, a, 0), target, HERE)], source, label)


_ARITHMETIC: dict[str, _Operation] = {
    "add": _add,
    "adc": partial(_add, carry=C),
    "sub": _subtract,
    "sbc": partial(_subtract, borrow=apply("!", C)),
    "rsb": lambda a, b: _subtract(b, a),
    "and": _logic("&"),
    "bic": _logic("&", inverts=True),
    "orr": _logic("|"),
    "orn": _logic("|", inverts=True),
    "eor": _logic("^"),
    "xor": _logic("^"),  # herd7's other name for it.
}

_TABLE: dict[str, Row] = {
    **arm_memory.TABLE,
    **{name + s: _binary(operation, s == "s") for name, operation in _ARITHMETIC.items() for s in ("", "s")},
    **{f"mov{s}": _move(lambda value: value, s == "s") for s in ("", "s")},
    **{f"mvn{s}": _move(invert, s == "s") for s in ("", "s")},
    "cmp": _compare(_subtract),
    "cmn": _compare(_add),
    "tst": _compare(_logic("&")),
    "teq": _compare(_logic("^")),
    "movw": _compute(lambda half: half, _HALF),
    "movt": form(_move_top, register, _HALF),
    **{name: _shift(name) for name in SHIFTS},
    **{
        f"{sign}xt{size}": _compute(partial(extend, bits=bits, signed=sign == "s"), source)
        for size, bits in {"b": 8, "h": 16}.items()
        for sign in "su"
    },
    "mul": _compute(partial(apply, "*"), source, source),
    "mla": _compute(lambda a, b, c: apply("+", apply("*", a, b), c), source, source, source),
    "sdiv": _compute(partial(values.on_low_bits, "/", bits=BITS, signed=True), source, source),
    "udiv": _compute(partial(values.on_low_bits, "/", bits=BITS, signed=False), source, source),
    "clz": _compute(partial(values.leading_zeros, bits=BITS), source),
    "b": _branch(1),
    **{f"b{name}": _branch(test) for name, test in _CONDITIONS.items()},
    "cbz": _branch_on_zero("=="),
    "cbnz": _branch_on_zero("!="),
    "adr": form(lambda target, name: [Assign(target, address_of_label(name))], any_register, label),
    "bl": form(partial(call, "LR"), label),
    "bx": form(_exchange, lambda operand: operand),
    "blx": form(lambda address: jump_through(address, "LR"), any_register),
    # Waiting for an event may always end at once.
    **dict.fromkeys(("nop", "yield", "wfe", "sev", "sevl"), NOTHING),
}
_UNCONDITIONAL = ("cbz", "cbnz", *(f"b{name}" for name in _CONDITIONS))


def _only_if(test: Expr, lower: Callable[..., Ops], *operands: object) -> Ops:
    """The condition picks what the instruction does. Unlike a branch, it holds back nothing after it."""
    ops = list(lower(*operands))
    if ops and isinstance(ops[-1], Jump):  # A call or a return, whose condition is a branch's.
        return [Jump(apply("!", test), "$skipped", HERE), *ops, Label("$skipped")]
    return [Jump(apply("select", test, 0, 1), "$skipped", HERE, "$skipped"), *ops, Label("$skipped")]


def _and_if_equal(target: Register, a: Expr, b: Expr) -> Ops:
    """With one register thrice, it is the traditional NOP."""
    if a == b == values.sign_extend(target, BITS):
        return ()
    return _only_if(Z, _operate, _ARITHMETIC["and"], False, target, a, b, None)


@cache
def _row(mnemonic: str) -> Row | None:
    stem, test = mnemonic[:-2], _CONDITIONS.get(mnemonic[-2:])
    if mnemonic in _TABLE or test is None or stem not in _TABLE or stem in _UNCONDITIONAL:
        return _TABLE.get(mnemonic)
    if test == 1:
        return _TABLE[stem]
    row = tuple(each._replace(lower=partial(_only_if, test, each.lower)) for each in _TABLE[stem])
    return form(_and_if_equal, register, source, source) + row if mnemonic == "andeq" else row


ARM = InstructionSet(
    "ARM",
    REGISTERS,
    _row,
    {
        "system instructions": r"m[cr]{2,3}2?|mrs|msr|[sh]vc|smc|swi|eret|udf|bkpt|wfi|cps\w*|setend",
        "branch tables and long addresses": r"adrl|tb[bh]",
        "exclusive pairs": r"(ld[ra]|st[rl])exd",
        "Thumb's if-then blocks": r"it[te]{0,3}",
        "the swaps that ARMv7 deprecates": r"swpb?",
        "vector and floating-point instructions": r"v[a-z][\w.]*|sel|[su][hq]?(add|sub)(8|16)",
    },
    {"FULL": "DMB", "dmb.st": "DMB ST"},
)
