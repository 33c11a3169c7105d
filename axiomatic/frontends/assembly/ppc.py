"""Power, in 64-bit mode."""

from collections.abc import Callable
from functools import partial

from axiomatic.frontends.assembly import values
from axiomatic.frontends.assembly.instructions import (
    HERE,
    NOTHING,
    PLAIN,
    InstructionSet,
    Ops,
    Reader,
    RegisterName,
    Row,
    call,
    fence,
    form,
    jump_through,
    load,
    return_through,
    store,
)
from axiomatic.frontends.assembly.operands import (
    Name,
    Number,
    Operand,
    Parentheses,
    label,
    number,
    number_below,
    symbolic,
    word,
)
from axiomatic.frontends.assembly.values import extend, invert, plus, rotate_left, sign_extend, zero_extend
from axiomatic.program.expressions import Address, Expr, Register, apply, signed
from axiomatic.program.ops import Assign, Effect, Jump, StoreConditional
from axiomatic.support.parsing import ParseError

_GENERAL = {f"r{n}": RegisterName(f"r{n}", n) for n in range(32)}
_FIELDS = {f"cr{n}": n for n in range(8)}
_EXCLUSIVE = frozenset({"X"})
_CARRY = "$ca"


def _register(operand: Operand) -> Register:
    """GNU as also takes a bare number for a register."""
    name = f"r{operand.value}" if isinstance(operand, Number) else word(operand).removeprefix("%")
    if name in _GENERAL:
        return name
    if symbol := symbolic(operand):
        return symbol
    raise ParseError(operand.at, "expected a register, r0 to r31")


def _base(operand: Operand) -> Expr:
    """As a base, r0 means zero."""
    register = _register(operand)
    return 0 if register == "r0" else register


def _displacement(operand: Operand | None) -> Expr:
    if isinstance(operand, Name) and word(operand) not in _GENERAL:
        return Address(operand.text)
    return number(operand) if operand else 0


def _memory(operand: Operand) -> tuple[Expr, Expr]:
    if not isinstance(operand, Parentheses) or len(operand.parts) != 1 or operand.parts[0] is None:
        raise ParseError(operand.at, "expected an address such as 0(r2)")
    offset = _displacement(operand.offset)
    # A bare number is no location, so 8(r0) can only mean the register, as it does to herd7.
    return (_register if isinstance(offset, int) else _base)(operand.parts[0]), offset


def _field(operand: Operand) -> int:
    if isinstance(operand, Number):
        return number_below(8, operand)
    if word(operand) not in _FIELDS:
        raise ParseError(operand.at, "expected a condition field, cr0 to cr7")
    return _FIELDS[word(operand)]


def _shifted(operand: Operand) -> int:
    return signed(number(operand) << 16, 32)


def _shifted_mask(operand: Operand) -> int:
    return (number(operand) & 0xFFFF) << 16


def _set_field(field: int, a: Expr, b: Expr, less: str = "<") -> Ops:
    yield Assign(f"$cr{field}.lt", apply(less, a, b))
    yield Assign(f"$cr{field}.gt", apply(less, b, a))
    yield Assign(f"$cr{field}.eq", apply("==", a, b))


def _compare(bits: int, is_signed: bool, second: Reader) -> Row:
    def lower(field: int, a: Expr, b: Expr) -> Ops:
        a, b = extend(a, bits, is_signed), extend(b, bits, is_signed)
        return _set_field(field, a, b, "<" if is_signed else "u<")

    return form(partial(lower, 0), _register, second) + form(lower, _field, _register, second)


def _compute(function: Callable[..., Expr], *sources: Reader) -> Row:
    return form(lambda target, *operands: [Assign(target, function(*operands))], _register, *sources)


def _binary(operator: str, first: Reader = _register, second: Reader = _register) -> Row:
    return _compute(partial(apply, operator), first, second)


def _carrying(addends: Callable[..., tuple[Expr, Expr, Expr]], *sources: Reader) -> Row:
    def lower(target: Register, *operands: Expr) -> Ops:
        a, b, carry = addends(*operands)
        total, carries, _ = values.add_with_carry(a, b, 64, carry)
        return [Assign("$sum", total), Assign(_CARRY, carries), Assign(target, "$sum")]

    return form(lower, _register, *sources)


def _shift_algebraic(bits: int, amount: Reader) -> Row:
    def lower(target: Register, value: Expr, count: Expr) -> Ops:
        value, count = sign_extend(value, bits), apply("&", count, 2 * bits - 1)
        result = apply(">>", value, count)
        yield Assign(
            _CARRY, apply("&&", apply("<", value, 0), apply("!=", apply("<<", result, count), value))
        )
        yield Assign(target, result)

    return form(lower, _register, _register, amount)


def _shift(operator: str, bits: int, amount: Reader) -> Row:
    def result(value: Expr, count: Expr) -> Expr:
        return zero_extend(apply(operator, zero_extend(value, bits), apply("&", count, 2 * bits - 1)), bits)

    return _compute(result, _register, amount)


def _mask(first: int, last: int) -> int:
    """Ones from bit `first` to bit `last`, wrapping round. Bit 0 is the most significant."""
    ones = (1 << 64 - first) - (1 << 63 - last)
    return signed(ones if first <= last else ones - 1)


def _rotate_word(value: Expr, count: Expr, first: int, last: int) -> Expr:
    rotated = rotate_left(value, count, 32)
    if first > last:  # Only a wrapping mask shows the copy in the upper half.
        rotated = apply("|", rotated, apply("<<", rotated, 32))
    return apply("&", rotated, _mask(first + 32, last + 32))


def _insert_word(target: Register, value: Expr, count: int, first: int, last: int) -> Ops:
    kept = apply("&", target, ~_mask(first + 32, last + 32))
    yield Assign(target, apply("|", kept, _rotate_word(value, count, first, last)))


def _rotate(value: Expr, count: int, first: int, last: int) -> Expr:
    return apply("&", rotate_left(value, count, 64), _mask(first, last))


def _divide(bits: int, is_signed: bool, operator: str) -> Row:
    return _compute(partial(values.on_low_bits, operator, bits=bits, signed=is_signed), _register, _register)


def _recording(row: Row) -> Row:
    """The form with a dot, which also compares its result with zero."""
    ((operands, lower),) = row
    return form(lambda target, *rest: [*lower(target, *rest), *_set_field(0, target, 0)], *operands)


def _load_reserve(bits: int, target: Register, base: Expr, index: Expr, _hint: int = 0) -> Ops:
    return load(bits, False, _EXCLUSIVE, target, plus(base, index))


def _store_conditional(bits: int, source: Register, base: Expr, index: Expr) -> Ops:
    address = plus(base, index)
    yield StoreConditional("$cr0.eq", address, zero_extend(source, bits), _EXCLUSIVE, HERE, bits)
    # As in herd7, the outcome depends on the operands, so `bne; isync` waits for the loads behind them.
    nothing = apply("|", apply("^", source, source), apply("^", address, address))
    yield Assign("$cr0.eq", apply("|", "$cr0.eq", nothing))
    yield Assign("$cr0.lt", 0)
    yield Assign("$cr0.gt", 0)


def _accesses(mnemonic: str, access: Callable[[Register, Expr], Ops]) -> dict[str, Row]:
    """A load or store with a displacement or an index (x), each with or without update (u)."""

    def lower(update: bool, register: Register, base: Expr, offset: Expr) -> Ops:
        if not update:
            return access(register, plus(base, offset))
        if not isinstance(base, str):
            raise ParseError(0, "an update form cannot have r0 as its base")
        return [Assign("$ea", plus(base, offset)), *access(register, "$ea"), Assign(base, "$ea")]

    def displaced(update: bool) -> Row:
        # herd7 also reads `lwz r1,0,r2`.
        return form(lambda register, memory: lower(update, register, *memory), _register, _memory) + form(
            lambda register, offset, base: lower(update, register, base, offset),
            _register,
            _displacement,
            _base,
        )

    return {
        mnemonic: displaced(False),
        f"{mnemonic}u": displaced(True),
        f"{mnemonic}x": form(partial(lower, False), _register, _base, _register),
        f"{mnemonic}ux": form(partial(lower, True), _register, _base, _register),
    }


def _branch(flag: str, wanted: bool) -> Row:
    def lower(field: int, target: str) -> Ops:
        test = f"$cr{field}.{flag}"
        yield Jump(test if wanted else apply("!", test), target, HERE)

    return form(partial(lower, 0), label) + form(lower, _field, label)


def _count_down(test: str, target: str) -> Ops:
    return [Assign("CTR", apply("-", "CTR", 1)), Jump(apply(test, "CTR", 0), target, HERE)]


def _select(flag: str) -> Row:
    return _compute(partial(apply, "?:", f"$cr0.{flag}"), _base, _register)


def _select_bit(yes: Expr, no: Expr, index: int) -> Expr:
    return apply("?:", f"$cr{index // 4}.{('lt', 'gt', 'eq', 'so')[index % 4]}", yes, no)


def _sync(level: int = 0) -> Ops:
    yield Effect(frozenset({"F", "LWSYNC" if level else "SYNC"}), HERE)


_R = _register
_BELOW_32, _BELOW_64 = partial(number_below, 32), partial(number_below, 64)

# Each of these also has a record form.
_ARITHMETIC: dict[str, Row] = {
    "mr": _compute(lambda a: a, _R),
    "add": _binary("+"),
    "sub": _binary("-"),
    "subf": _compute(lambda a, b: apply("-", b, a), _R, _R),
    "neg": _compute(partial(apply, "-", 0), _R),
    "addc": _carrying(lambda a, b: (a, b, 0), _R, _R),
    "addic": _carrying(lambda a, b: (a, b, 0), _R, number),
    "adde": _carrying(lambda a, b: (a, b, _CARRY), _R, _R),
    "addze": _carrying(lambda a: (a, 0, _CARRY), _R),
    "addme": _carrying(lambda a: (a, -1, _CARRY), _R),
    "subfc": _carrying(lambda a, b: (invert(a), b, 1), _R, _R),
    "subfe": _carrying(lambda a, b: (invert(a), b, _CARRY), _R, _R),
    "mulld": _binary("*"),
    "mullw": _compute(partial(values.on_low_bits, "*", bits=32, signed=True), _R, _R),
    "mulhw": _compute(partial(values.high_product, bits=32, signed=True), _R, _R),
    "mulhwu": _compute(partial(values.high_product, bits=32, signed=False), _R, _R),
    "mulhd": _compute(partial(values.high_product, bits=64, signed=True), _R, _R),
    "mulhdu": _compute(partial(values.high_product, bits=64, signed=False), _R, _R),
    "divw": _divide(32, True, "/"),
    "divwu": _divide(32, False, "/"),
    "divd": _divide(64, True, "/"),
    "divdu": _divide(64, False, "/"),
    "and": _binary("&"),
    "or": _binary("|"),
    "xor": _binary("^"),
    "not": _compute(invert, _R),
    "nand": _compute(lambda a, b: invert(apply("&", a, b)), _R, _R),
    "nor": _compute(lambda a, b: invert(apply("|", a, b)), _R, _R),
    "eqv": _compute(lambda a, b: invert(apply("^", a, b)), _R, _R),
    "andc": _compute(lambda a, b: apply("&", a, invert(b)), _R, _R),
    "orc": _compute(lambda a, b: apply("|", a, invert(b)), _R, _R),
    "extsb": _compute(partial(sign_extend, bits=8), _R),
    "extsh": _compute(partial(sign_extend, bits=16), _R),
    "extsw": _compute(partial(sign_extend, bits=32), _R),
    "cntlzw": _compute(partial(values.leading_zeros, bits=32), _R),
    "cntlzd": _compute(partial(values.leading_zeros, bits=64), _R),
    "slw": _shift("<<", 32, _R),
    "sld": _shift("<<", 64, _R),
    "srw": _shift("u>>", 32, _R),
    "srd": _shift("u>>", 64, _R),
    "slwi": _shift("<<", 32, _BELOW_32),
    "sldi": _shift("<<", 64, _BELOW_64),
    "srwi": _shift("u>>", 32, _BELOW_32),
    "srdi": _shift("u>>", 64, _BELOW_64),
    "sraw": _shift_algebraic(32, _R),
    "srad": _shift_algebraic(64, _R),
    "srawi": _shift_algebraic(32, _BELOW_32),
    "sradi": _shift_algebraic(64, _BELOW_64),
    "rlwinm": _compute(_rotate_word, _R, _BELOW_32, _BELOW_32, _BELOW_32),
    "rlwnm": _compute(_rotate_word, _R, _R, _BELOW_32, _BELOW_32),
    "rlwimi": form(_insert_word, _R, _R, _BELOW_32, _BELOW_32, _BELOW_32),
    "rotlwi": _compute(lambda a, n: _rotate_word(a, n, 0, 31), _R, _BELOW_32),
    "clrlwi": _compute(lambda a, n: _rotate_word(a, 0, n, 31), _R, _BELOW_32),
    "clrrwi": _compute(lambda a, n: _rotate_word(a, 0, 0, 31 - n), _R, _BELOW_32),
    "rldicl": _compute(lambda a, n, first: _rotate(a, n, first, 63), _R, _BELOW_64, _BELOW_64),
    "rldicr": _compute(lambda a, n, last: _rotate(a, n, 0, last), _R, _BELOW_64, _BELOW_64),
    "rotldi": _compute(lambda a, n: _rotate(a, n, 0, 63), _R, _BELOW_64),
    "clrldi": _compute(lambda a, n: _rotate(a, 0, n, 63), _R, _BELOW_64),
    "clrrdi": _compute(lambda a, n: _rotate(a, 0, 0, 63 - n), _R, _BELOW_64),
}

_TABLE: dict[str, Row] = {
    **_ARITHMETIC,
    **{f"{mnemonic}.": _recording(row) for mnemonic, row in _ARITHMETIC.items()},
    "li": _compute(lambda a: a, number),
    "lis": _compute(lambda a: a, _shifted),
    "addi": _compute(plus, _base, number),
    "addis": _compute(plus, _base, _shifted),
    "subi": _binary("-", _base, number),
    "subfic": _carrying(lambda a, b: (invert(a), b, 1), _R, number),
    "mulli": _binary("*", second=number),
    "modsw": _divide(32, True, "%"),
    "moduw": _divide(32, False, "%"),
    "modsd": _divide(64, True, "%"),
    "modud": _divide(64, False, "%"),
    "andi.": _recording(_binary("&", second=number)),
    "andis.": _recording(_binary("&", second=_shifted_mask)),
    "ori": _binary("|", second=number),
    "oris": _binary("|", second=_shifted_mask),
    "xori": _binary("^", second=number),
    "xoris": _binary("^", second=_shifted_mask),
    "isel": _compute(_select_bit, _base, _R, _BELOW_32),
    "isellt": _select("lt"),
    "iselgt": _select("gt"),
    "iseleq": _select("eq"),
    "mtctr": form(lambda source: [Assign("CTR", source)], _R),
    "mtlr": form(lambda source: [Assign("LR", source)], _R),
    "mfctr": _compute(lambda: "CTR"),
    "mflr": _compute(lambda: "LR"),
    "b": form(lambda target: [Jump(1, target, HERE)], label),
    "beq": _branch("eq", True),
    "bne": _branch("eq", False),
    "blt": _branch("lt", True),
    "bge": _branch("lt", False),
    "bnl": _branch("lt", False),
    "bgt": _branch("gt", True),
    "ble": _branch("gt", False),
    "bng": _branch("gt", False),
    "bdnz": form(partial(_count_down, "!="), label),
    "bdz": form(partial(_count_down, "=="), label),
    "bl": form(partial(call, "LR"), label),
    "blr": form(partial(return_through, "LR")),
    "blrl": form(partial(jump_through, "LR", "LR")),
    "bctr": form(partial(jump_through, "CTR")),
    "bctrl": form(partial(jump_through, "CTR", "LR")),
    "nop": NOTHING,
    "sync": form(_sync, partial(number_below, 2), optional=1),
    "hwsync": fence("SYNC"),
    "lwsync": fence("LWSYNC"),
    "eieio": fence("EIEIO"),
    "isync": fence("ISYNC"),
    # Cache hints have no effect on what a program reads.
    **dict.fromkeys(("dcbf", "dcbst", "dcbt", "dcbtst"), form(lambda *_: (), _base, _R)),
    **_accesses("lha", partial(load, 16, True, PLAIN)),
    **_accesses("lwa", partial(load, 32, True, PLAIN)),
}
for _size, _bits in {"b": 8, "h": 16, "w": 32, "d": 64}.items():
    _TABLE |= _accesses("ld" if _bits == 64 else f"l{_size}z", partial(load, _bits, False, PLAIN))
    _TABLE |= _accesses(f"st{_size}", partial(store, _bits, PLAIN))
    _TABLE[f"l{_size}arx"] = form(partial(_load_reserve, _bits), _R, _base, _R, number, optional=1)
    _TABLE[f"st{_size}cx."] = form(partial(_store_conditional, _bits), _R, _base, _R)
    if _bits >= 32:
        _TABLE[f"cmp{_size}"] = _compare(_bits, True, _R)
        _TABLE[f"cmp{_size}i"] = _compare(_bits, True, number)
        _TABLE[f"cmpl{_size}"] = _compare(_bits, False, _R)
        _TABLE[f"cmpl{_size}i"] = _compare(_bits, False, number)

PPC = InstructionSet(
    "PPC",
    {**_GENERAL, "lr": RegisterName("LR", 32), "ctr": RegisterName("CTR", 33)},
    _TABLE.get,
    {
        "floating-point and vector instructions": r"(f|v|xs|xv|xx|lf|stf|lv|stv|lxv|stxv)\w+\.?",
        "branches to absolute addresses": r"bl?a",
        "system instructions": r"sc|rfid?|m[tf](msrd?|spr|tb)|tlb\w+|slb\w+|icbi|ptesync",
    },
    {"FULL": "sync", "lwsync": "lwsync"},
)
