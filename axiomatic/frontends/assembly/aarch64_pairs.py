"""AArch64's exclusive and atomic pairs. Each is one single-copy atomic access, of 64 or 128 bits."""

from collections.abc import Callable
from functools import partial

from axiomatic.frontends.assembly.aarch64_memory import swapped_out
from axiomatic.frontends.assembly.aarch64_operands import ZERO, View, base_only, register
from axiomatic.frontends.assembly.instructions import HERE, Ops, Row, form
from axiomatic.frontends.assembly.values import halves, invert, joined
from axiomatic.program.expressions import Expr, Register, apply
from axiomatic.program.ops import Assign, Choose, Load, Op, StoreConditional, Tags, Update
from axiomatic.support.parsing import ParseError

_OLD, _UPPER = "$old", "$upper"
_X = frozenset({"X"})


def _width(*views: View) -> int:
    if len({view.bits for view in views}) > 1:
        raise ParseError(0, "the registers of a pair must be all W or all X")
    return views[0].bits


def _load(tags: Tags, first: View, second: View, address: Register) -> Ops:
    bits = _width(first, second)
    yield Load(_OLD, address, tags, HERE, 2 * bits, True, upper_target=_UPPER if bits == 64 else None)
    yield from map(View.set, (first, second), halves(_OLD, _UPPER, bits))


def _store(tags: Tags, status: View, first: View, second: View, address: Register) -> Ops:
    bits = _width(first, second)
    lower, upper = joined(first.value, second.value, bits)
    yield StoreConditional(status.name, address, lower, tags, HERE, 2 * bits, upper_value=upper)
    yield Assign(status.name, apply("!", status.name))


def _update(bits: int, tags: tuple[Tags, Tags], address: Register, new: list[Expr], test: Expr) -> Op:
    lower, upper = joined(new[0], new[1], bits)
    update = Update(_OLD, address, lower, test, tags[0], tags[0], tags[1], HERE, 2 * bits)
    return update if upper is None else update._replace(upper_target=_UPPER, upper_value=upper)


def _compare_and_swap(
    tags: tuple[Tags, Tags], first: View, second: View, third: View, fourth: View, address: Register
) -> Ops:
    """It leaves open what CAS does."""
    bits = _width(first, second, third, fourth)
    old, expected = halves(_OLD, _UPPER, bits), (first.value, second.value)
    equal = apply("&&", *(apply("==", a, b) for a, b in zip(old, expected, strict=True)))
    yield Choose("$variant", 0, 1)
    new = [apply("select", equal, view.value, kept) for view, kept in zip((third, fourth), old, strict=True)]
    yield _update(bits, tags, address, new, apply("||", equal, "$variant"))
    yield Assign("$equal", equal)
    for view, read in zip((first, second), old, strict=True):
        yield view.set(swapped_out("$equal", view.value, read))


def _atomic(
    function: Callable[[Expr, Expr], Expr],
    tags: tuple[Tags, Tags],
    first: View,
    second: View,
    address: Register,
) -> Ops:
    if _width(first, second) != 64 or ZERO in (first.name, second.name):
        raise ParseError(0, "expected two X registers")
    yield _update(64, tags, address, [function(_OLD, first.value), function(_UPPER, second.value)], 1)
    yield from (first.set(_OLD), second.set(_UPPER))


_OPERATIONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "swpp": lambda _, value: value,
    "ldsetp": lambda old, value: apply("|", old, value),
    "ldclrp": lambda old, value: apply("&", old, invert(value)),
}

TABLE: dict[str, Row] = {
    "ldxp": form(partial(_load, _X), register, register, base_only),
    "ldaxp": form(partial(_load, _X | {"A"}), register, register, base_only),
    "stxp": form(partial(_store, _X), register, register, register, base_only),
    "stlxp": form(partial(_store, _X | {"L"}), register, register, register, base_only),
}
for _order in ("", "a", "l", "al"):
    _both = (_X | {"A"} if "a" in _order else _X, _X | {"L"} if "l" in _order else _X)
    TABLE[f"casp{_order}"] = form(partial(_compare_and_swap, _both), *[register] * 4, base_only)
    for _stem, _function in _OPERATIONS.items():
        TABLE[_stem + _order] = form(partial(_atomic, _function, _both), register, register, base_only)
