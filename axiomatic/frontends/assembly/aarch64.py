"""AArch64 at application level: data processing and branches, and the whole instruction table."""

from collections.abc import Callable
from functools import partial

from axiomatic.frontends.assembly import aarch64_memory, aarch64_pairs, values
from axiomatic.frontends.assembly.aarch64_operands import (
    CONDITIONS,
    EXTENSIONS,
    REGISTERS,
    SHIFTS,
    ZERO,
    C,
    N,
    V,
    View,
    Z,
    condition,
    modified,
    modifier,
    register,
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
from axiomatic.frontends.assembly.operands import Modifier, Operand, label, number, number_below, word
from axiomatic.frontends.assembly.values import (
    balanced,
    bit,
    extend,
    invert,
    negative,
    shift_left,
    zero_extend,
)
from axiomatic.program.expressions import Expr, apply, signed
from axiomatic.program.ops import Assign, Jump
from axiomatic.support.parsing import ParseError

_Outcome = tuple[Expr, Expr, Expr]  # A result, its carry and its overflow.
_Operation = Callable[[Expr, Expr, int], _Outcome]  # Of two values and their width.
_POSITION = partial(number_below, 64)


def _subtract(a: Expr, b: Expr, bits: int, borrow: Expr = 0) -> _Outcome:
    rest, borrows, overflows = values.subtract_with_borrow(a, b, bits, borrow)
    return rest, apply("!", borrows), overflows


def _logic(operator: str, inverts: bool = False) -> _Operation:
    return lambda a, b, bits: (zero_extend(apply(operator, a, invert(b) if inverts else b), bits), 0, 0)


def _flags(outcome: _Outcome, bits: int) -> dict[str, Expr]:
    """C comes last, as the others may be computed from the old one."""
    result, carry, overflow = outcome
    return {N: negative(result, bits), Z: apply("==", result, 0), V: overflow, C: carry}


def _operate(
    operation: _Operation, sets_flags: bool, target: View, a: Expr, b: Expr, how: Modifier | None = None
) -> Ops:
    outcome = operation(a, modified(b, how, target.bits), target.bits)
    if not sets_flags:
        return [target.set(outcome[0])]
    flags = [Assign(flag, value) for flag, value in _flags(outcome, target.bits).items()]
    return [Assign("$result", outcome[0]), *flags, target.set("$result")] if target.name != ZERO else flags


def _binary(operation: _Operation, sets_flags: bool = False) -> Row:
    return form(partial(_operate, operation, sets_flags), register, source, source, modifier, optional=1)


def _from_zero(operation: _Operation, sets_flags: bool = False) -> Row:
    """An alias whose first source is the zero register."""

    def lower(target: View, b: Expr, how: Modifier | None = None) -> Ops:
        return _operate(operation, sets_flags, target, 0, b, how)

    return form(lower, register, source, modifier, optional=1)


def _compare(operation: _Operation) -> Row:
    def lower(a: View, b: Expr, how: Modifier | None = None) -> Ops:
        return _operate(operation, True, View(ZERO, a.bits), a.value, b, how)

    return form(lower, register, source, modifier, optional=1)


def _compare_if(operation: _Operation) -> Row:
    def lower(a: View, b: Expr, otherwise: int, test: Expr) -> Ops:
        yield Assign("$holds", test)
        for flag, value in _flags(operation(a.value, b, a.bits), a.bits).items():
            yield Assign(flag, apply("select", "$holds", value, bit(otherwise, (V, C, Z, N).index(flag))))

    return form(lower, register, source, partial(number_below, 16), condition)


def _compute(function: Callable[..., Expr], *sources: Reader, optional: int = 0) -> Row:
    """`function` takes the width, then the sources."""

    def lower(target: View, *operands: object) -> Ops:
        return [target.set(function(target.bits, *operands))]

    return form(lower, register, *sources, optional=optional)


def _move_keep(target: View, half: int, how: Modifier | None = None) -> Ops:
    return _insert(target, half, how.amount if how else 0, 16)


def _select(change: Callable[[Expr], Expr]) -> Row:
    return _compute(lambda _, a, b, test: apply("select", test, a, change(b)), source, source, condition)


def _change_if(change: Callable[[Expr], Expr]) -> Row:
    return _compute(lambda _, a, test: apply("select", test, change(a), a), source, condition)


def _shift(name: str) -> Row:
    return _compute(lambda bits, a, count: SHIFTS[name](a, apply("&", count, bits - 1), bits), source, source)


def _extension(size: int, is_signed: bool) -> Row:
    return _compute(lambda _, a: extend(a, size, is_signed), source)


def _multiply(operator: str, accumulates: bool, size: int = 64, is_signed: bool = False) -> Row:
    def result(_: int, a: Expr, b: Expr, accumulator: Expr = 0) -> Expr:
        return apply(operator, accumulator, values.on_low_bits("*", a, b, size, is_signed))

    return _compute(result, source, source, source) if accumulates else _compute(result, source, source)


def _checked(bits: int, low: int, width: int) -> int:
    if not 0 < width <= bits - low:
        raise ParseError(0, f"the bit field must lie within {bits} bits")
    return width


def _extract(is_signed: bool, bits: int, a: Expr, low: int, width: int) -> Expr:
    return extend(apply("u>>", a, low), _checked(bits, low, width), is_signed)


def _deposit(is_signed: bool, bits: int, a: Expr, low: int, width: int) -> Expr:
    return shift_left(extend(a, _checked(bits, low, width), is_signed), low)


def _move_field(is_signed: bool, bits: int, a: Expr, rotation: int, top: int) -> Expr:
    if top >= rotation:
        return _extract(is_signed, bits, a, rotation, top - rotation + 1)
    return _deposit(is_signed, bits, a, bits - rotation, top + 1)


def _insert(target: View, a: Expr, low: int, width: int) -> Ops:
    field = _deposit(False, target.bits, a, low, width)
    yield target.set(apply("|", apply("&", target.value, signed(~((1 << width) - 1 << low))), field))


def _insert_low(target: View, a: Expr, low: int, width: int) -> Ops:
    return _insert(target, _extract(False, target.bits, a, low, width), 0, width)


def _reverse(unit: int, container: int) -> Row:
    """Reverses the units within each container; 0 stands for the whole register."""

    def result(bits: int, a: Expr) -> Expr:
        mirror = (container or bits) - unit
        parts = [
            shift_left(_extract(False, bits, a, low, unit), low ^ mirror) for low in range(0, bits, unit)
        ]
        return balanced("|", parts)

    return _compute(result, source)


def _branch(test: Callable[..., Expr], *operands: Reader) -> Row:
    return form(lambda *given: [Jump(test(*given[:-1]), given[-1], HERE)], *operands, label)


def _only_flags(operand: Operand) -> None:
    if word(operand) != "nzcv":
        raise ParseError(operand.at, "system registers are not supported, but for NZCV")


def _read_flags(target: View, _: None) -> Ops:
    yield target.set(balanced("|", [shift_left(flag, n) for n, flag in enumerate((V, C, Z, N), 28)]))


def _write_flags(_: None, value: Expr) -> Ops:
    return [Assign(flag, bit(value, n)) for n, flag in enumerate((V, C, Z, N), 28)]


_LINK = "X30"
_INCREMENT, _NEGATE = partial(apply, "+", 1), partial(apply, "-", 0)
# Each of these also has a form that sets the flags, which ends in s.
_ARITHMETIC: dict[str, _Operation] = {
    "add": values.add_with_carry,
    "sub": _subtract,
    "adc": partial(values.add_with_carry, carry=C),
    "sbc": partial(_subtract, borrow=apply("!", C)),
    "and": _logic("&"),
    "bic": _logic("&", inverts=True),
}

_TABLE: dict[str, Row] = {
    **aarch64_memory.TABLE,
    **aarch64_pairs.TABLE,
    **{name: _binary(operation) for name, operation in _ARITHMETIC.items()},
    **{f"{name}s": _binary(operation, sets_flags=True) for name, operation in _ARITHMETIC.items()},
    "orr": _binary(_logic("|")),
    "orn": _binary(_logic("|", inverts=True)),
    "eor": _binary(_logic("^")),
    "eon": _binary(_logic("^", inverts=True)),
    "mvn": _from_zero(_logic("|", inverts=True)),
    "neg": _from_zero(_subtract),
    "negs": _from_zero(_subtract, sets_flags=True),
    "cmp": _compare(_subtract),
    "cmn": _compare(values.add_with_carry),
    "tst": _compare(_logic("&")),
    "ccmp": _compare_if(_subtract),
    "ccmn": _compare_if(values.add_with_carry),
    "mov": _compute(lambda _, a: a, source),
    "movz": _compute(lambda bits, a, how=None: modified(a, how, bits), number, modifier, optional=1),
    "movn": _compute(lambda bits, a, how=None: invert(modified(a, how, bits)), number, modifier, optional=1),
    "movk": form(_move_keep, register, number, modifier, optional=1),
    "csel": _select(lambda b: b),
    "csinc": _select(_INCREMENT),
    "csinv": _select(invert),
    "csneg": _select(_NEGATE),
    "cinc": _change_if(_INCREMENT),
    "cinv": _change_if(invert),
    "cneg": _change_if(_NEGATE),
    "cset": _compute(lambda _, test: apply("select", test, 1, 0), condition),
    "csetm": _compute(lambda _, test: apply("select", test, -1, 0), condition),
    **{name + suffix: _shift(name) for name in SHIFTS for suffix in ("", "v")},
    **{name: _extension(size, is_signed) for name, (size, is_signed) in EXTENSIONS.items() if size < 64},
    "mul": _multiply("+", False),
    "mneg": _multiply("-", False),
    "madd": _multiply("+", True),
    "msub": _multiply("-", True),
    "bfi": form(_insert, register, source, _POSITION, number),
    "bfxil": form(_insert_low, register, source, _POSITION, number),
    "extr": _compute(
        lambda bits, a, b, low: apply("|", apply("<<", a, bits - low), apply("u>>", b, low)),
        source,
        source,
        _POSITION,
    ),
    "abs": _compute(lambda bits, a: apply("?:", negative(a, bits), _NEGATE(a), a), source),
    "clz": _compute(lambda bits, a: values.leading_zeros(a, bits), source),
    "rbit": _reverse(1, 0),
    "rev": _reverse(8, 0),
    "rev16": _reverse(8, 16),
    "rev32": _reverse(8, 32),
    "rev64": _reverse(8, 64),
    "b": _branch(lambda: 1),
    **{
        f"b{dot}{name}": _branch(partial(CONDITIONS.__getitem__, name))
        for name in CONDITIONS
        for dot in (".", "")
    },
    "cbz": _branch(lambda a: apply("==", a.value, 0), register),
    "cbnz": _branch(lambda a: apply("!=", a.value, 0), register),
    "tbz": _branch(lambda a, index: apply("!", bit(a.value, index)), register, _POSITION),
    "tbnz": _branch(lambda a, index: bit(a.value, index), register, _POSITION),
    "adr": form(lambda target, name: [target.set(address_of_label(name))], register, label),
    "bl": form(partial(call, _LINK), label),
    "br": form(jump_through, source),
    "blr": form(lambda address: jump_through(address, _LINK), source),
    "ret": form(lambda address=_LINK: return_through(address), source, optional=1),
    "mrs": form(_read_flags, register, _only_flags),
    "msr": form(_write_flags, _only_flags, source),
    # Waiting for an event may always end at once.
    **dict.fromkeys(("nop", "yield", "wfe", "sev", "sevl"), NOTHING),
}


def _rows_with_sign(is_signed: bool) -> dict[str, Row]:
    """The instructions that start with S or U, by the rest of their mnemonic."""
    return {
        "div": _compute(lambda bits, a, b: values.on_low_bits("/", a, b, bits, is_signed), source, source),
        "mull": _multiply("+", False, 32, is_signed),
        "mnegl": _multiply("-", False, 32, is_signed),
        "maddl": _multiply("+", True, 32, is_signed),
        "msubl": _multiply("-", True, 32, is_signed),
        "mulh": _compute(lambda _, a, b: values.high_product(a, b, 64, is_signed), source, source),
        "bfx": _compute(partial(_extract, is_signed), source, _POSITION, number),
        "bfiz": _compute(partial(_deposit, is_signed), source, _POSITION, number),
        "bfm": _compute(partial(_move_field, is_signed), source, _POSITION, _POSITION),
    }


_TABLE |= {sign + rest: row for sign in "su" for rest, row in _rows_with_sign(sign == "s").items()}

AARCH64 = InstructionSet(
    "AArch64",
    REGISTERS,
    _TABLE.get,
    {
        "memory tags": r"(ld|stz?2?)gm?|stgp|irg|addg|subg|gmi",
        "translation tables and their maintenance": r"tlbip?|at",
        "system instructions": r"dc|ic|sysl?|[sh]vc|smc|eret|udf|brk|hlt|wfi|(pac|aut|xpac|gcs)\w*",
        "the addresses of pages": r"adrp",
        "vector and floating-point instructions": r"f[a-z0-9]{2,7}|(ld|st)(nt|ff|ap|l)?[1-4]\w*|mov[ia]|dup"
        r"|ins|[su]mov|u?addv|add[hv][al]|ptrue|while\w+|index|(cnt|inc)[bhwd]|rdvl|movprfx|smst.+",
    },
    {"FULL": "DMB SY", "dmb.ld": "DMB LD", "dmb.st": "DMB ST"},
)
