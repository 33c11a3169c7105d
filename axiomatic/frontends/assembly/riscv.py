"""RV64 with the M and A extensions, and the common parts of Zba, Zbb, Zicond, Zabha, Zacas and Zalasr."""

from collections.abc import Callable
from functools import partial

from axiomatic.frontends.assembly import values
from axiomatic.frontends.assembly.instructions import (
    HERE,
    NOTHING,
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
from axiomatic.frontends.assembly.values import extend, invert, plus, sign_extend, zero_extend
from axiomatic.program.expressions import Address, Expr, Register, apply, signed
from axiomatic.program.ops import Assign, Effect, Jump, StoreConditional, Tags, Update
from axiomatic.support.parsing import ParseError

_ABI = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
)
_REGISTERS = {name: RegisterName(f"x{n}", n) for n, abi in enumerate(_ABI) for name in (abi, f"x{n}")}
_REGISTERS["fp"] = _REGISTERS["s0"]
_DISCARDED, _OLD = "$discarded", "$old"
_SIZES = {"b": 8, "h": 16, "w": 32, "d": 64}
_ORDERINGS = {"": (), ".aq": ("Acq",), ".rl": ("Rel",), ".aqrl": ("AcqRel",), ".aq.rl": ("AcqRel",)}

_Function = Callable[[Expr, Expr, int], Expr]  # Of two values and their width.


def _target(operand: Operand) -> Register:
    if register := _REGISTERS.get(word(operand)):
        return register.name if register.rank else _DISCARDED
    if name := symbolic(operand):
        return name
    raise ParseError(operand.at, "expected an integer register, such as x5 or a0")


def _source(operand: Operand) -> Expr:
    register = _target(operand)
    return 0 if register == _DISCARDED else register


def _second(operand: Operand) -> Expr:
    """Assemblers take `add x5,x6,1` for addi."""
    return operand.value if isinstance(operand, Number) else _source(operand)


def _memory(operand: Operand) -> Expr:
    if not isinstance(operand, Parentheses) or len(operand.parts) != 1 or operand.parts[0] is None:
        raise ParseError(operand.at, "expected an address such as 0(x6)")
    return plus(_source(operand.parts[0]), number(operand.offset) if operand.offset else 0)


def _location(operand: Operand) -> Address:
    if not isinstance(operand, Name):
        raise ParseError(operand.at, "expected the name of a location")
    return Address(operand.text)


def _accesses(operand: Operand) -> str:
    """The memory accesses in one side of a fence. There are no devices, so i and o add nothing."""
    kinds = word(operand)
    if not kinds or kinds != "".join(kind for kind in "iorw" if kind in kinds):
        raise ParseError(operand.at, "expected some of the letters iorw, in that order")
    return kinds.lstrip("io")


def _fence(before: str = "rw", after: str = "rw") -> Ops:
    return [Effect(frozenset({"F", f"Fence.{before}.{after}"}), HERE)] if before and after else []


def _compute(function: Callable[..., Expr], *sources: Reader) -> Row:
    return form(lambda target, *operands: [Assign(target, function(*operands))], _target, *sources)


def _binary(function: _Function, bits: int, second: Reader) -> Row:
    return _compute(lambda a, b: sign_extend(function(a, b, bits), bits), _source, second)


def _plain(operator: str) -> _Function:
    return lambda a, b, _: apply(operator, a, b)


def _shift(operator: str) -> _Function:
    return lambda a, b, bits: apply(operator, extend(a, bits, operator != "u>>"), apply("&", b, bits - 1))


def _divide(operator: str) -> _Function:
    def result(a: Expr, b: Expr, bits: int) -> Expr:
        a, b = (extend(value, bits, operator[0] != "u") for value in (a, b))
        return apply("?:", b, apply(operator, a, b), -1 if "/" in operator else a)

    return result


def _high_mixed(a: Expr, b: Expr) -> Expr:
    return apply("-", values.high_product(a, b, 64, False), values.if_negative(a, b))


def _branch(operator: str, swapped: bool = False, with_zero: bool = False) -> Row:
    def lower(a: Expr, b: Expr, target: str) -> Ops:
        yield Jump(apply(operator, b, a) if swapped else apply(operator, a, b), target, HERE)

    if with_zero:
        return form(lambda a, target: lower(a, 0, target), _source, label)
    return form(lower, _source, _source, label)


def _jump_and_link(link: Register, target: str) -> Ops:
    return [Jump(1, target, HERE)] if link == _DISCARDED else call(link, target)


def _jump_and_link_through(link: Register, address: Expr, offset: int = 0) -> Ops:
    if link == _DISCARDED and (address, offset) == ("x1", 0):
        return return_through(address)
    return jump_through(plus(address, offset), None if link == _DISCARDED else link)


def _store_conditional(bits: int, tags: Tags, target: Register, source: Expr, address: Expr) -> Ops:
    yield StoreConditional(target, address, zero_extend(source, bits), tags, HERE, bits, taints=True)
    yield Assign(target, apply("!", target))


def _amo(function: _Function, bits: int, tags: Tags, target: Register, source: Expr, address: Expr) -> Ops:
    yield Update(
        _OLD, address, zero_extend(function(_OLD, source, bits), bits), 1, tags, tags, None, HERE, bits
    )
    yield Assign(target, sign_extend(_OLD, bits))


def _compare_and_swap(bits: int, tags: Tags, target: Register, source: Expr, address: Expr) -> Ops:
    equal = apply("==", zero_extend(_OLD, bits), zero_extend(0 if target == _DISCARDED else target, bits))
    unreleased = tags - {"Rel", "AcqRel"} | ({"Acq"} if "AcqRel" in tags else set())
    yield Update(_OLD, address, zero_extend(source, bits), equal, tags, unreleased, None, HERE, bits)
    yield Assign(target, sign_extend(_OLD, bits))


_EXTREMES: dict[str, _Function] = {
    name + suffix: partial(values.extreme, signed=not suffix, greatest=name == "max")
    for name in ("min", "max")
    for suffix in ("", "u")
}
_LOGIC = {"and": _plain("&"), "or": _plain("|"), "xor": _plain("^")}
_AMOS: dict[str, _Function] = {"swap": lambda _, new, __: new, "add": _plain("+"), **_LOGIC, **_EXTREMES}
_SHIFTS: dict[str, _Function] = {
    "sll": _shift("<<"),
    "srl": _shift("u>>"),
    "sra": _shift(">>"),
    "rol": values.rotate_left,
    "ror": values.rotate_right,
}
# Each of these also has a form for words, which ends in w.
_ARITHMETIC: dict[str, _Function] = {
    "add": _plain("+"),
    "sub": _plain("-"),
    "mul": _plain("*"),
    "div": _divide("/"),
    "divu": _divide("u/"),
    "rem": _divide("%"),
    "remu": _divide("u%"),
    **_SHIFTS,
}

_TABLE: dict[str, Row] = {
    **{name: _binary(function, 64, _second) for name, function in (_ARITHMETIC | _LOGIC | _EXTREMES).items()},
    **{f"{name}w": _binary(function, 32, _second) for name, function in _ARITHMETIC.items()},
    **{f"{name}i": _binary(function, 64, number) for name, function in _LOGIC.items()},
    **{f"{name}i": _binary(function, 64, partial(number_below, 64)) for name, function in _SHIFTS.items()},
    **{f"{name}iw": _binary(function, 32, partial(number_below, 32)) for name, function in _SHIFTS.items()},
    "addi": _compute(plus, _source, number),
    "addiw": _binary(_plain("+"), 32, number),
    "slt": _binary(_plain("<"), 64, _second),
    "sltu": _binary(_plain("u<"), 64, _second),
    "slti": _binary(_plain("<"), 64, number),
    "sltiu": _binary(_plain("u<"), 64, number),
    "sgt": _compute(lambda a, b: apply("<", b, a), _source, _source),
    "sgtu": _compute(lambda a, b: apply("u<", b, a), _source, _source),
    "mulh": _binary(partial(values.high_product, signed=True), 64, _second),
    "mulhu": _binary(partial(values.high_product, signed=False), 64, _second),
    "mulhsu": _compute(_high_mixed, _source, _source),
    "andn": _compute(lambda a, b: apply("&", a, invert(b)), _source, _source),
    "orn": _compute(lambda a, b: apply("|", a, invert(b)), _source, _source),
    "xnor": _compute(lambda a, b: invert(apply("^", a, b)), _source, _source),
    "sh1add": _compute(lambda a, b: plus(apply("<<", a, 1), b), _source, _source),
    "sh2add": _compute(lambda a, b: plus(apply("<<", a, 2), b), _source, _source),
    "sh3add": _compute(lambda a, b: plus(apply("<<", a, 3), b), _source, _source),
    "czero.eqz": _compute(lambda a, test: apply("?:", test, a, 0), _source, _source),
    "czero.nez": _compute(lambda a, test: apply("?:", test, 0, a), _source, _source),
    "clz": _compute(partial(values.leading_zeros, bits=64), _source),
    "clzw": _compute(partial(values.leading_zeros, bits=32), _source),
    "li": _compute(lambda a: a, number),
    "lui": _compute(lambda a: signed(a << 12, 32), number),
    "la": _compute(lambda a: a, _location),
    "lla": _compute(lambda a: a, _location),
    "mv": _compute(lambda a: a, _source),
    "not": _compute(invert, _source),
    "neg": _compute(partial(apply, "-", 0), _source),
    "negw": _compute(lambda a: sign_extend(apply("-", 0, a), 32), _source),
    "seqz": _compute(partial(apply, "==", 0), _source),
    "snez": _compute(partial(apply, "!=", 0), _source),
    "sgtz": _compute(partial(apply, "<", 0), _source),
    "sltz": _compute(partial(values.negative, bits=64), _source),
    **{f"sext.{size}": _compute(partial(sign_extend, bits=_SIZES[size]), _source) for size in "bhw"},
    **{f"zext.{size}": _compute(partial(zero_extend, bits=_SIZES[size]), _source) for size in "bhw"},
    "j": form(partial(_jump_and_link, _DISCARDED), label),
    "jal": form(_jump_and_link, _target, label) + form(partial(_jump_and_link, "x1"), label),
    "call": form(partial(_jump_and_link, "x1"), label),
    "tail": form(partial(_jump_and_link, _DISCARDED), label),
    "jr": form(partial(_jump_and_link_through, _DISCARDED), _source),
    "jalr": form(partial(_jump_and_link_through, "x1"), _source)
    + form(_jump_and_link_through, _target, lambda to: _source(to) if isinstance(to, Name) else _memory(to))
    + form(_jump_and_link_through, _target, _source, number),
    "ret": form(partial(return_through, "x1")),
    "nop": NOTHING,
    "pause": NOTHING,
    "fence": form(_fence) + form(_fence, _accesses, _accesses),
    "fence.tso": fence("Fence.tso"),
    "fence.i": fence("Fence.i"),
}
for _name, _operator in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": "<", "ge": "<="}.items():
    _TABLE[f"b{_name}"] = _branch(_operator, swapped=_name[0] == "g")
    _TABLE[f"b{_name}z"] = _branch(_operator, swapped=_name[0] == "g", with_zero=True)
    if "<" in _operator:
        _TABLE[f"b{_name}u"] = _branch(f"u{_operator}", swapped=_name[0] == "g")


def _access_rows(size: str, ordering: str) -> dict[str, Row]:
    """The instructions that access memory with this size and ordering, by their stem."""
    bits, tags = _SIZES[size], frozenset(_ORDERINGS[ordering])
    # The manual promises no ordering for lr.rl or sc.aq.
    reserving, conditional, atomic = tags - {"Rel"} | {"X"}, tags - {"Acq"} | {"X"}, tags | {"X", "AMO"}
    return {
        f"l{size}": form(partial(load, bits, True, tags), _target, _memory),
        f"l{size}u": form(partial(load, bits, False, tags), _target, _memory),
        f"s{size}": form(partial(store, bits, tags), _source, _memory),
        f"lr.{size}": form(partial(load, bits, True, reserving), _target, _memory),
        f"sc.{size}": form(partial(_store_conditional, bits, conditional), _target, _source, _memory),
        f"amocas.{size}": form(partial(_compare_and_swap, bits, atomic), _target, _source, _memory),
        **{
            f"amo{name}.{size}": form(partial(_amo, function, bits, atomic), _target, _source, _memory)
            for name, function in _AMOS.items()
        },
    }


for _size in _SIZES:
    for _ordering in _ORDERINGS:
        _TABLE |= {stem + _ordering: row for stem, row in _access_rows(_size, _ordering).items()}

RISCV = InstructionSet(
    "RISCV",
    _REGISTERS,
    _TABLE.get,
    {
        "system instructions": r"csr\w+|e(call|break)|[msu]ret|wfi|[sh](fence|inval)\..*|cbo\..*",
        "vector instructions": r"v.+",
        "floating-point instructions": r"f(?!ence).+",
        "the addresses of pages": r"auipc",
        "128-bit accesses": r"amocas\.q.*",
    },
    {"FULL": "fence rw,rw", "tso": "fence.tso"}
    | {kind: "fence " + kind.replace(".", ",") for kind in ("w.w", "r.r", "rw.w", "r.rw")},
)
