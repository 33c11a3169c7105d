"""The loads, stores and barriers of 32-bit Arm."""

from collections.abc import Callable, Sequence
from functools import partial

from axiomatic.frontends.assembly.arm_operands import (
    BITS,
    PC,
    Memory,
    memory,
    next_register,
    offset,
    register,
    register_list,
)
from axiomatic.frontends.assembly.instructions import END, HERE, PLAIN, Ops, Row, form, store
from axiomatic.frontends.assembly.operands import AddressOf, Operand, word
from axiomatic.frontends.assembly.values import depending_on, extend, plus, zero_extend
from axiomatic.program.expressions import Address, Expr, Register, apply
from axiomatic.program.ops import FORK, JOIN, NEXT, Assign, Effect, Jump, Load, StoreConditional, Tags
from axiomatic.support.parsing import ParseError

# As in herd7, an access that acquires or releases is in X too.
_X, _A, _L = frozenset({"X"}), frozenset({"X", "A"}), frozenset({"X", "L"})
_ADDRESS, _MONITOR = "$address", "$monitor"
_OPTIONS = {"st", "ld", *(area + kind for area in ("ish", "osh", "nsh") for kind in ("", "ld", "st"))}

_Access = Callable[[Register, Expr], Ops]


def _load(
    bits: int, signed: bool, tags: Tags, target: Register, address: Expr, reserves: bool = False
) -> Ops:
    yield Load(target, address, tags, HERE, bits, reserves)
    yield Assign(target, extend(target, bits, signed or bits == BITS))


_LOAD_WORD, _STORE_WORD = partial(_load, BITS, True, PLAIN), partial(store, BITS, PLAIN)


def _indexed(access: Callable[[Expr], Ops], where: Memory, after: Expr | None) -> Ops:
    """The address is computed within the instruction, so that a condition on it picks the address."""
    if after is not None and (where.offset != 0 or where.writes_back):
        raise ParseError(where.at, "a post-indexed address has no other offset")
    yield Assign(_ADDRESS, plus(where.base, where.offset))
    if after is not None or where.writes_back:
        yield Assign("$next", plus(_ADDRESS, after or 0))
    yield from access(_ADDRESS)
    if after is not None or where.writes_back:
        yield Assign(where.base, "$next")


def _single(access: _Access) -> Row:
    def lower(name: Register, where: Memory, after: Expr | None = None) -> Ops:
        return _indexed(partial(access, name), where, after)

    return form(lower, register, memory, offset, optional=1)


def _load_or_literal() -> Row:
    """LDR, which also has the form LDR R0,=x."""
    post_indexed, plain = _single(_LOAD_WORD)

    def lower(target: Register, operand: Operand) -> Ops:
        if isinstance(operand, AddressOf):
            return [Assign(target, Address(operand.name))]
        return plain.lower(target, memory(operand))

    return (post_indexed, *form(lower, register, lambda operand: operand))


def _words(access: _Access, names: Sequence[Register], address: Expr) -> Ops:
    """Consecutive words, which po does not order."""
    for index, name in enumerate(names):
        last = index == len(names) - 1
        yield from () if last else (FORK,)
        yield from access(name, plus(address, 4 * index))
        yield from () if last else (NEXT,)
    yield from (JOIN for _ in names[1:])


def _pair(access: _Access) -> Row:
    def lower(first: Register, second: Register, where: Memory, after: Expr | None = None) -> Ops:
        return _indexed(partial(_words, access, (first, second)), where, after)

    short = form(lambda first, where: lower(first, next_register(first), where), register, memory)
    return short + form(lower, register, register, memory, offset, optional=1)


def _multiple(access: _Access, rising: bool, before: bool) -> Row:
    def lower(base: Register, names: list[Register]) -> Ops:
        if PC in names:
            raise ParseError(0, "PC: code addresses are not supported")
        start = 4 * before if rising else -4 * (len(names) - 1 + before)
        return _indexed(partial(_words, access, names), Memory(base, start, False, 0), None)

    return form(lower, register, register_list)


def _load_exclusive(bits: int, tags: Tags, target: Register, address: Expr) -> Ops:
    yield Assign(_MONITOR, address)
    yield from _load(bits, False, tags, target, address, reserves=True)


def _store_exclusive(bits: int, tags: Tags, status: Register, value: Register, where: Memory) -> Ops:
    def access(address: Expr) -> Ops:
        yield StoreConditional("$stored", address, zero_extend(value, bits), tags, HERE, bits)
        # As in herd7, the outcome depends on the operands and on the address that was reserved.
        yield Assign(status, depending_on(apply("!", "$stored"), value, address, _MONITOR))
        yield Assign(_MONITOR, 0)

    return _indexed(access, where, None)


def _barrier(name: str, option: Operand | None = None) -> Ops:
    domain = word(option) if option else "sy"
    if domain != "sy" and domain not in _OPTIONS:
        raise ParseError(0, "expected a barrier option, such as SY, ST or ISH")
    yield Effect(frozenset({"F", name if domain == "sy" else f"{name}.{domain.upper()}"}), HERE)


TABLE: dict[str, Row] = {
    "ldrsb": _single(partial(_load, 8, True, PLAIN)),
    "ldrsh": _single(partial(_load, 16, True, PLAIN)),
    "ldrd": _pair(_LOAD_WORD),
    "strd": _pair(_STORE_WORD),
    # As in herd7, there is no stack: compiled tests save registers that nothing observes.
    "push": form(lambda _: (), register_list),
    "pop": form(lambda names: [Jump(1, END, HERE)] if PC in names else [], register_list),
    # No reservation is for address 0, so this only ends the current one.
    "clrex": form(lambda: [StoreConditional("$stored", 0, 0, _X, HERE)]),
    **dict.fromkeys(("pld", "pldw"), form(lambda _: (), memory)),
    "dmb": form(partial(_barrier, "DMB"), lambda option: option, optional=1),
    "dsb": form(partial(_barrier, "DSB"), lambda option: option, optional=1),
    "isb": form(lambda *_: [Effect(frozenset({"F", "ISB"}), HERE)], word, optional=1),
}
for _suffix, _mode in {"": "ia", "ia": "ia", "ib": "ib", "da": "da", "db": "db"}.items():
    for _stem, _access in {"ldm": _LOAD_WORD, "stm": _STORE_WORD}.items():
        TABLE[_stem + _suffix] = _multiple(_access, rising=_mode[0] == "i", before=_mode[1] == "b")
for _suffix, _bits in {"": BITS, "b": 8, "h": 16}.items():
    for _stem, _tags in {"ldr": PLAIN, "lda": _A}.items():
        TABLE[_stem + _suffix] = _single(partial(_load, _bits, False, _tags))
    for _stem, _tags in {"str": PLAIN, "stl": _L}.items():
        TABLE[_stem + _suffix] = _single(partial(store, _bits, _tags))
    for _stem, _tags in {"ldrex": _X, "ldaex": _A}.items():
        TABLE[_stem + _suffix] = _single(partial(_load_exclusive, _bits, _tags))[1:]
    for _stem, _tags in {"strex": _X, "stlex": _L}.items():
        TABLE[_stem + _suffix] = form(partial(_store_exclusive, _bits, _tags), register, register, memory)
TABLE["ldr"] = _load_or_literal()
