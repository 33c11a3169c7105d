"""AArch64 loads, stores, atomics and barriers."""

from collections.abc import Callable
from functools import partial

from axiomatic.frontends.assembly.aarch64_operands import ZERO, Memory, View, base_only, memory, register
from axiomatic.frontends.assembly.instructions import HERE, PLAIN, Ops, Row, form, store
from axiomatic.frontends.assembly.operands import AddressOf, Operand, number, word
from axiomatic.frontends.assembly.values import extend, extreme, invert, plus, zero_extend
from axiomatic.program.expressions import Address, Expr, Register, apply
from axiomatic.program.ops import (
    FORK,
    JOIN,
    NEXT,
    Assign,
    Choose,
    Effect,
    Load,
    Op,
    StoreConditional,
    Tags,
    Update,
)
from axiomatic.support.parsing import ParseError

_A, _Q, _L, _X = (frozenset({name}) for name in "AQLX")
_OLD = "$old"
_DOMAINS = {
    "sy",
    "ld",
    "st",
    *(domain + kind for domain in ("ish", "osh", "nsh") for kind in ("", "ld", "st")),
}

# Below, `size` is the width that a mnemonic gives to its access, or 0 for the width of the register.
_Access = Callable[[View, Expr], Ops]
_Function = Callable[[Expr, Expr, int], Expr]


def _load(size: int, signed: bool, tags: Tags, target: View, address: Expr) -> Ops:
    bits = size or target.bits
    yield Load(target.name, address, tags, HERE, bits, reserves="X" in tags)
    if bits < 64:
        yield target.set(extend(target.name, bits, signed))


def _store(size: int, tags: Tags, source: View, address: Expr) -> Ops:
    return store(size or source.bits, tags, source.value, address)


def _indexed(access: Callable[[Expr], Ops], where: Memory, after: int | None) -> Ops:
    """An access with an offset, with pre-indexing, or with post-indexing by `after`."""
    address = plus(where.base, where.offset)
    if after is None and not where.writes_back:
        return access(address)
    if after is not None and (where.offset != 0 or where.writes_back):
        raise ParseError(where.at, "a post-indexed address has no other offset")
    return [
        Assign("$address", address),
        *access("$address"),
        Assign(where.base, plus("$address", after or 0)),
    ]


def _single(access: _Access) -> Row:
    def lower(view: View, where: Memory, after: int | None = None) -> Ops:
        return _indexed(partial(access, view), where, after)

    return form(lower, register, memory, number, optional=1)


def _load_or_literal() -> Row:
    """LDR, which also has the form LDR X0,=x."""
    post_indexed, plain = _single(partial(_load, 0, False, PLAIN))

    def lower(target: View, operand: Operand) -> Ops:
        if isinstance(operand, AddressOf):
            return [target.set(Address(operand.name))]
        return plain.lower(target, memory(operand))

    return (post_indexed, *form(lower, register, lambda operand: operand))


def _pair(access: _Access, size: int = 0, ordered: bool = False) -> Row:
    def lower(first: View, second: View, where: Memory, after: int | None = None) -> Ops:
        def both(address: Expr) -> Ops:
            # The first load may overwrite the base.
            low, high = access(first, "$pair"), access(second, plus("$pair", (size or first.bits) // 8))
            yield Assign("$pair", address)
            if ordered:
                yield from [*high, *low] if where.writes_back else [*low, *high]
            else:
                yield from [FORK, *low, NEXT, *high, JOIN]

        return _indexed(both, where, after)

    return form(lower, register, register, memory, number, optional=1)


def _store_exclusive(size: int, tags: Tags, status: View, source: View, address: Register) -> Ops:
    bits = size or source.bits
    yield StoreConditional(status.name, address, zero_extend(source.value, bits), tags, HERE, bits)
    yield Assign(status.name, apply("!", status.name))


def _update(bits: int, tags: tuple[Tags, Tags], target: View, address: Expr, value: Expr, test: Expr) -> Op:
    # A read whose result is thrown away neither acquires nor is ordered by DMB LD.
    read = _X | {"NoRet"} if target.name == ZERO else tags[0]
    return Update(_OLD, address, zero_extend(value, bits), test, read, read, tags[1], HERE, bits)


def _atomic(
    function: _Function, size: int, tags: tuple[Tags, Tags], source: View, target: View, address: Register
) -> Ops:
    bits = size or source.bits
    yield _update(bits, tags, target, address, function(_OLD, source.value, bits), 1)
    yield target.set(zero_extend(_OLD, bits))


def _without_result(lower: Callable[..., Ops]) -> Row:
    return form(lambda source, address: lower(source, View(ZERO, 64), address), register, base_only)


def _compare_and_swap(
    size: int, tags: tuple[Tags, Tags], compared: View, new: View, address: Register
) -> Ops:
    """The architecture leaves two things open, and one choice serves for both.

    A failure may write the old value back. After a success the result may come from the compared
    register, and then it depends on memory only by a pick.
    """
    bits = size or new.bits
    old, expected = zero_extend(_OLD, bits), zero_extend(compared.value, bits)
    equal = apply("==", old, expected)
    yield Choose("$variant", 0, 1)
    value = apply("select", equal, new.value, old)
    yield _update(bits, tags, compared, address, value, apply("||", equal, "$variant"))
    yield compared.set(swapped_out(equal, expected, old))


def swapped_out(equal: Expr, expected: Expr, old: Expr) -> Expr:
    """The result of a CAS. That of a failure depends on memory alone, and is not picked."""
    from_register = apply("untainted", apply("&&", equal, apply("!", "$variant")))
    return apply("select", from_register, apply("select", equal, expected, old), old)


def _barrier(name: str, option: Operand | None = None) -> Ops:
    domain = word(option) if option else "sy"
    if domain not in _DOMAINS:
        raise ParseError(0, "expected a barrier option, such as SY, LD, ST or ISH")
    yield Effect(frozenset({"F", f"{name}.{domain.upper()}"}), HERE)


_OPERATIONS: dict[str, _Function] = {
    "add": lambda old, value, _: apply("+", old, value),
    "eor": lambda old, value, _: apply("^", old, value),
    "set": lambda old, value, _: apply("|", old, value),
    "clr": lambda old, value, _: apply("&", old, invert(value)),
    **{
        sign + name: partial(extreme, signed=sign == "s", greatest=name == "max")
        for sign in "su"
        for name in ("min", "max")
    },
}

TABLE: dict[str, Row] = {
    "ldp": _pair(partial(_load, 0, False, PLAIN)),
    "ldnp": _pair(partial(_load, 0, False, PLAIN)),
    "ldpsw": _pair(partial(_load, 32, True, PLAIN), 32),
    "ldiapp": _pair(partial(_load, 0, False, _Q), ordered=True),
    "stp": _pair(partial(_store, 0, PLAIN)),
    "stnp": _pair(partial(_store, 0, PLAIN)),
    "stilp": _pair(partial(_store, 0, _L), ordered=True),
    # No reservation is for address 0, so this only ends the current one.
    "clrex": form(lambda *_: [StoreConditional(ZERO, 0, 0, _X, HERE)], number, optional=1),
    "prfm": form(lambda *_: (), word, memory),
    "dmb": form(partial(_barrier, "DMB"), lambda option: option, optional=1),
    "dsb": form(partial(_barrier, "DSB"), lambda option: option, optional=1),
    "isb": form(lambda *_: [Effect(frozenset({"F", "ISB"}), HERE)], word, optional=1),
}
for _suffix, _size in {"sb": 8, "sh": 16, "sw": 32}.items():
    for _stem, _tags in {"ldr": PLAIN, "ldur": PLAIN, "ldapur": _Q}.items():
        TABLE[_stem + _suffix] = _single(partial(_load, _size, True, _tags))
for _suffix, _size in {"": 0, "b": 8, "h": 16}.items():
    for _stem, _tags in {"ldr": PLAIN, "ldur": PLAIN, "ldar": _A, "ldapr": _Q, "ldapur": _Q}.items():
        TABLE[_stem + _suffix] = _single(partial(_load, _size, False, _tags))
    for _stem, _tags in {"str": PLAIN, "stur": PLAIN, "stlr": _L, "stlur": _L}.items():
        TABLE[_stem + _suffix] = _single(partial(_store, _size, _tags))
    for _stem, _tags in {"ldxr": _X, "ldaxr": _X | _A}.items():
        TABLE[_stem + _suffix] = form(partial(_load, _size, False, _tags), register, base_only)
    for _stem, _tags in {"stxr": _X, "stlxr": _X | _L}.items():
        TABLE[_stem + _suffix] = form(partial(_store_exclusive, _size, _tags), register, register, base_only)
    for _order in ("", "a", "l", "al"):
        _both = (_X | _A if "a" in _order else _X, _X | _L if "l" in _order else _X)
        _lowerings = {
            "cas": partial(_compare_and_swap, _size, _both),
            "swp": partial(_atomic, lambda _, value, __: value, _size, _both),
            **{
                f"ld{name}": partial(_atomic, function, _size, _both)
                for name, function in _OPERATIONS.items()
            },
        }
        for _stem, _lower in _lowerings.items():
            TABLE[_stem + _order + _suffix] = form(_lower, register, register, base_only)
            if _stem.startswith("ld") and "a" not in _order:
                TABLE[f"st{_stem[2:]}{_order}{_suffix}"] = _without_result(_lower)
TABLE["ldr"] = _load_or_literal()
