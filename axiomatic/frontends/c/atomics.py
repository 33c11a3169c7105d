"""C11's stdatomic.h, with herd7's events. Each function is a row of a table."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.emitter import negate
from axiomatic.frontends.structured.expressions import check_arity
from axiomatic.frontends.structured.places import Cell, Place
from axiomatic.frontends.structured.statements import Statements
from axiomatic.frontends.structured.syntax import Call
from axiomatic.frontends.structured.types import BOOL, INT, Typed, calculate, convert
from axiomatic.program.expressions import Expr, Register, apply
from axiomatic.program.ops import MAY_SUCCEED, WRONG_GUESS, Assume, Choose, Effect, Tags, Update
from axiomatic.program.orders import ATOMIC_ORDERS, NOT_FOR_READS, NOT_FOR_WRITES
from axiomatic.support.errors import suggest
from axiomatic.support.parsing import ParseError

_ORDERS = {f"memory_order_{name}": tag for name, tag in ATOMIC_ORDERS.items()}
_ORDERS |= {f"__ATOMIC_{name.upper()}": tag for name, tag in ATOMIC_ORDERS.items()}
_FETCH = {"add": "+", "sub": "-", "or": "|", "xor": "^", "and": "&", "max": "max", "min": "min"}
_GCC_FETCH = _FETCH | {"nand": "nand"}


def pointee_and_values(
    code: Statements, arguments: tuple[syntax.Expression, ...]
) -> tuple[Cell, list[Typed]]:
    """The location that the first argument points to, and the values of the others."""
    address, *values = code.values(arguments)
    return code.dereference(address, arguments[0].at), values


def modified(old: Typed, operator: str, operand: Typed) -> Expr:
    """What a fetch-and-modify writes. It wraps around, even in a signed type."""
    if operator == "nand":
        return convert(calculate("^", calculate("&", old, operand, INT), Typed(-1, INT), INT), old.type)
    if operator in ("max", "min"):
        other = Typed(convert(operand, old.type), old.type)
        replaces = calculate("<" if operator == "max" else ">", old, other, INT)
        return apply("?:", replaces.expr, other.expr, old.expr)
    return convert(calculate(operator, old, operand, INT), old.type)


def compound_assignment(code: Statements, cell: Cell, node: syntax.Assignment, start: int) -> Typed:
    """On an atomic type, `*p += v` is one sequentially consistent update."""
    cell, value = code.with_operand(cell, start, node.value)
    target, old = code.receive(cell)
    new = convert(code.operate(node.operator, old, value, node.at), cell.type)
    _update(code, node, target, cell, new, frozenset({"A", "SC"}))
    code.require_exact(node.operator, old, value, node.at)
    return old if node.postfix else Typed(new, cell.type)


def _order(node: syntax.Expression, refused: tuple[str, ...] = ()) -> str:
    name = node.name if isinstance(node, syntax.Name) else ""
    if name not in _ORDERS:
        hint = suggest(name, _ORDERS) or ", such as memory_order_relaxed"
        raise ParseError(node.at, f"expected a memory order{hint}")
    if _ORDERS[name] in refused:
        access = "a store" if refused is NOT_FOR_WRITES else "a load or a failed compare-exchange"
        raise ParseError(node.at, f"{name} is not a valid order for {access}")
    return _ORDERS[name]


def _update(
    code: Statements,
    call: syntax.Expression,
    old: Register,
    cell: Cell,
    new: Expr,
    *orders: Tags,
    when: Expr = 1,
) -> None:
    code.emit(Update(old, cell.expr, new, when, orders[0] | {"RMW"}, orders[-1], None, code.site(call.at)))


def _load(code: Statements, call: Call, order: Tags) -> Typed:
    cell, _ = pointee_and_values(code, call.arguments)
    return code.read(cell, call.at, order)


def _store(code: Statements, call: Call, order: Tags | None = None) -> None:
    """With no value it clears a flag or frees a mutex; with no order it is atomic_init."""
    cell, values = pointee_and_values(code, call.arguments)
    code.write(cell, values[0] if values else Typed(0, INT), call.at, order)


def _exchange(
    code: Statements, call: Call, order: Tags, operator: str | None = None, gives_new: bool = False
) -> Typed:
    cell, (value,) = pointee_and_values(code, call.arguments)
    target, old = code.receive(cell)
    new = convert(value, cell.type) if operator is None else modified(old, operator, value)
    _update(code, call, target, cell, new, order)
    code.require_exact(operator or "", old, value, call.at)
    return Typed(new, cell.type) if gives_new else old


def _test_and_set(code: Statements, call: Call, order: Tags) -> Typed:
    cell, _ = pointee_and_values(code, call.arguments)
    old = code.fresh()
    _update(code, call, old, cell, 1, order)
    return Typed(apply("!=", old, 0), BOOL)


def _compare_exchange(code: Statements, call: Call, success: Tags, failure: Tags) -> Typed:
    target, pointer, desired = call.arguments
    expected: Place
    if isinstance(pointer, syntax.Unary) and pointer.operator == "&":
        # No other thread learns this address, so a local can stay in its register.
        expected = code.place(pointer.operand)
        cell, (new,) = pointee_and_values(code, (target, desired))
    else:
        cell, (address, new) = pointee_and_values(code, (target, pointer, desired))
        expected = code.dereference(address, pointer.at)
    if "word" not in (expected.type.kind, cell.type.kind) and expected.type.bits != cell.type.bits:
        problem = f"has {expected.type.bits} bits, and the location has {cell.type.bits}"
        raise ParseError(pointer.at, f"the expected value {problem}")
    register, old = code.receive(cell)
    equal = apply("==", old.expr, convert(code.read(expected, call.at), cell.type))
    when = equal
    if call.name.endswith("weak"):
        code.emit(Choose(MAY_SUCCEED, 0, 1))
        when = apply("&&", MAY_SUCCEED, equal)
    _update(code, call, register, cell, convert(new, cell.type), success, failure, when=when)
    if when is not equal:
        # Otherwise a real failure would be counted twice, once for each choice.
        code.emit(Assume(apply("||", MAY_SUCCEED, equal), WRONG_GUESS))
    result = code.save(when)
    # A local has that value already after a success. A branch would order what follows, as no compiler must.
    with code.only_if(negate(result) if isinstance(expected, Cell) else 1, call.at):
        code.write(expected, old, call.at)
    return Typed(result, BOOL)


def _compare_exchange_n(code: Statements, call: Call, success: Tags, failure: Tags) -> Typed:
    *arguments, weak = call.arguments
    name = "weak" if code.constant(weak) else "strong"
    return _compare_exchange(code, Call(name, tuple(arguments), call.at), success, failure)


def _pointed(pointer: syntax.Expression) -> syntax.Expression:
    """`*&r` is `r`, which spares a local its place in memory."""
    if isinstance(pointer, syntax.Unary) and pointer.operator == "&":
        return pointer.operand
    return syntax.Unary("*", pointer, pointer.at)


def _compare_exchange_pointed(code: Statements, call: Call, success: Tags, failure: Tags) -> Typed:
    target, expected, desired, weak = call.arguments
    direct = Call(call.name, (target, expected, _pointed(desired), weak), call.at)
    return _compare_exchange_n(code, direct, success, failure)


def _through_pointers(
    access: Callable[..., Typed | None], values: int, code: Statements, call: Call, order: Tags
) -> None:
    """GCC's generic forms take pointers to so many `values`, and then to the place for any result."""
    target, *places = call.arguments[0], *map(_pointed, call.arguments[1:])
    if result := access(code, Call(call.name, (target, *places[:values]), call.at), order):
        result = Typed(code.save(result.expr), result.type)
        code.write(code.place(places[-1]), result, call.at)


def _fence(code: Statements, call: Call) -> None:
    order = _order(call.arguments[0])
    if call.name.endswith("thread_fence"):  # A signal fence binds only the compiler.
        code.emit(Effect(frozenset({"F", order}), code.site(call.at)))


def _lock(code: Statements, call: Call) -> None:
    cell, _ = pointee_and_values(code, call.arguments)
    old = code.fresh()
    free = apply("==", old, 0)
    _update(code, call, old, cell, 1, frozenset({"A", "ACQ"}), frozenset({"A", "RLX"}), when=free)
    code.emit(Assume(free, code.site(call.at)))


def _identity(code: Statements, call: Call) -> Typed:
    return code.value(call.arguments[0])


def _is_lock_free(code: Statements, call: Call) -> Typed:
    code.perform(call.arguments[0])
    return Typed(1, BOOL)


class _Form(NamedTuple):
    lower: Callable[..., Typed | None]
    operands: int
    orders: int = 0  # With any, there is also an _explicit form that takes them as further arguments.
    refused: tuple[str, ...] = ()  # For the last of them.


_FORMS = {
    "atomic_load": _Form(_load, 1, 1, NOT_FOR_READS),
    "atomic_store": _Form(_store, 2, 1, NOT_FOR_WRITES),
    "atomic_exchange": _Form(_exchange, 2, 1),
    **{f"atomic_fetch_{name}": _Form(partial(_exchange, operator=op), 2, 1) for name, op in _FETCH.items()},
    "atomic_compare_exchange_strong": _Form(_compare_exchange, 3, 2, NOT_FOR_READS),
    "atomic_compare_exchange_weak": _Form(_compare_exchange, 3, 2, NOT_FOR_READS),
    "atomic_flag_test_and_set": _Form(_test_and_set, 1, 1),
    "atomic_flag_clear": _Form(_store, 1, 1, NOT_FOR_WRITES),
    "atomic_init": _Form(_store, 2),
    "atomic_thread_fence": _Form(_fence, 1),
    "atomic_signal_fence": _Form(_fence, 1),
    "atomic_is_lock_free": _Form(_is_lock_free, 1),
    "kill_dependency": _Form(_identity, 1),
    "ATOMIC_VAR_INIT": _Form(_identity, 1),
    "mtx_lock": _Form(_lock, 1),
    "mtx_unlock": _Form(partial(_store, order=frozenset({"A", "REL"})), 1),
    "assert": _Form(Statements.claim, 1),
    "assume": _Form(Statements.claim, 1),
}
_SHORT_NAMES = {  # herd7's own.
    "SCAS": "atomic_compare_exchange_strong",
    "WCAS": "atomic_compare_exchange_weak",
    "lock": "mtx_lock",
    "unlock": "mtx_unlock",
}
_GCC_FORMS = {  # These always take their orders.
    "__atomic_load_n": _FORMS["atomic_load"],
    "__atomic_store_n": _FORMS["atomic_store"],
    "__atomic_exchange_n": _FORMS["atomic_exchange"],
    "__atomic_compare_exchange_n": _Form(_compare_exchange_n, 4, 2, NOT_FOR_READS),
    "__atomic_load": _Form(partial(_through_pointers, _load, 0), 2, 1, NOT_FOR_READS),
    "__atomic_store": _Form(partial(_through_pointers, _store, 1), 2, 1, NOT_FOR_WRITES),
    "__atomic_exchange": _Form(partial(_through_pointers, _exchange, 1), 3, 1),
    "__atomic_compare_exchange": _Form(_compare_exchange_pointed, 4, 2, NOT_FOR_READS),
    "__atomic_test_and_set": _FORMS["atomic_flag_test_and_set"],
    "__atomic_clear": _FORMS["atomic_flag_clear"],
    "__atomic_thread_fence": _Form(_fence, 1),
    "__atomic_signal_fence": _Form(_fence, 1),
    **{
        spelling: _Form(partial(_exchange, operator=operator, gives_new=spelling.endswith("fetch")), 2, 1)
        for name, operator in _GCC_FETCH.items()
        for spelling in (f"__atomic_fetch_{name}", f"__atomic_{name}_fetch")
    },
}
FUNCTIONS = {
    **{name: name for name in _FORMS | _GCC_FORMS},
    **{f"{name}_explicit": name for name, form in _FORMS.items() if form.orders},
    **_SHORT_NAMES,
}


def lower(code: Statements, call: Call) -> Typed | None:
    name = FUNCTIONS[call.name]
    form = _FORMS.get(name) or _GCC_FORMS[name]
    explicit = call.name.endswith("_explicit") or (name in _GCC_FORMS and form.orders > 0)
    check_arity(call, form.operands + form.orders if explicit else form.operands)
    orders = ["SC"] * form.orders
    if explicit:
        *others, last = call.arguments[form.operands :]
        orders = [*map(_order, others), _order(last, form.refused)]
    tags = [frozenset({"A", order}) for order in orders]
    return form.lower(code, Call(name, call.arguments[: form.operands], call.at), *tags)
