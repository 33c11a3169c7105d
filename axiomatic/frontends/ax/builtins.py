"""The built-in functions of .ax. Each is a row of BUILTINS."""

from collections.abc import Callable

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.emitter import negate
from axiomatic.frontends.structured.expressions import check_arity
from axiomatic.frontends.structured.places import Cell
from axiomatic.frontends.structured.statements import Statements
from axiomatic.frontends.structured.syntax import Call
from axiomatic.frontends.structured.types import BOOL, LONG, Type, Typed, convert
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import BODY, Assign, Choose, Effect, Fault, Label, Tags, Update
from axiomatic.program.orders import ATOMIC_ORDERS, NOT_FOR_READS, NOT_FOR_WRITES, ORDERS
from axiomatic.support.errors import suggest
from axiomatic.support.parsing import ParseError

_ORDERS = ATOMIC_ORDERS | {"sc": "SC"} | ORDERS
_READ_PART = {"REL": "RLX", "ACQ_REL": "ACQ"}  # What is left of an order when a cas fails.


def _access(
    code: Statements, call: Call, operands: int, *refused: str
) -> tuple[Cell, list[Typed], frozenset[str]]:
    """The arguments of an access: a shared variable, `operands` values, and perhaps an order."""
    check_arity(call, operands + 1, operands + 2)
    cell, values = _cell(code, call), []
    if operands:
        middle = len(code.ops)
        values = code.values(call.arguments[1 : operands + 1])
        cell = code.kept(cell, middle)
    if len(call.arguments) == operands + 1:
        return cell, values, frozenset()
    order = call.arguments[-1]
    name = order.name if isinstance(order, syntax.Name) else ""
    allowed = [known for known, tag in _ORDERS.items() if tag not in refused]
    if name not in allowed:
        hint = suggest(name, allowed) if name not in _ORDERS else ""
        raise ParseError(order.at, f"the order of {call.name} must be one of {', '.join(allowed)}{hint}")
    return cell, values, frozenset({_ORDERS[name]})


def _cell(code: Statements, call: Call) -> Cell:
    cell = code.evaluate(call.arguments[0])
    if not isinstance(cell, Cell):
        raise ParseError(call.arguments[0].at, f"{call.name} needs a shared variable or array element here")
    return cell


def _load(code: Statements, call: Call) -> Typed:
    cell, _, tags = _access(code, call, 0, *NOT_FOR_READS)
    return code.read(cell, call.at, tags)


def _store(code: Statements, call: Call) -> None:
    cell, (value,), tags = _access(code, call, 1, *NOT_FOR_WRITES)
    code.write(cell, value, call.at, tags)


def _ntstore(code: Statements, call: Call) -> None:
    check_arity(call, 2)
    cell, (value,), _ = _access(code, call, 1)
    code.write(cell, value, call.at, frozenset({"NT"}))


def _update(code: Statements, call: Call) -> Typed:
    cell, values, tags = _access(code, call, 2 if call.name == "cas" else 1, "NA")
    old, new = code.fresh(), values[-1]
    condition: Expr = apply("==", old, values[0].expr) if call.name == "cas" else 1
    if call.name == "faa":
        new = Typed(apply("+", old, new.expr), LONG)
    failure: Tags = frozenset(_READ_PART.get(tag, tag) for tag in tags)
    site = code.site(call.at)
    code.emit(Update(old, cell.expr, convert(new, cell.type), condition, tags | {"RMW"}, failure, None, site))
    return Typed(condition, BOOL) if call.name == "cas" else Typed(old, cell.type)


def _fence(code: Statements, call: Call) -> None:
    check_arity(call, 0, 1)
    kind = "FULL"
    for node in call.arguments:
        words = []
        while isinstance(node, syntax.Member) and node.operator == ".":
            words.append(node.name)
            node = node.owner
        if not isinstance(node, syntax.Name):
            raise ParseError(node.at, "expected a kind of fence, such as lwsync or dmb.ld")
        kind = ".".join([node.name, *reversed(words)]).lower()
    code.emit(Effect(frozenset({"F", kind}), code.site(call.at)))


def _flush(code: Statements, call: Call) -> None:
    check_arity(call, 1)
    cell = _cell(code, call)
    code.emit(Effect(frozenset({call.name.upper()}), code.site(call.at), cell.expr))


def _any(code: Statements, call: Call) -> Typed:
    check_arity(call, 2)
    low, high = (value.expr for value in code.values(call.arguments))
    code.require(apply("<=", low, high), call.at, Fault("arithmetic", "any() of an empty range"))
    result = code.fresh()
    if isinstance(low, int) and isinstance(high, int):
        code.emit(Choose(result, low, max(low, high)))
        return Typed(result, Type(low, max(low, high)))
    # Choose takes constants, so count up from `low` and stop anywhere.
    more, head, end = code.fresh(), code.fresh("loop"), code.fresh("end")
    code.emit(Assign(result, low), Label(head))
    code.jump(apply("<=", high, result), end, call.at)
    code.emit(Choose(more, 0, 1))
    code.jump(negate(more), end, call.at)
    code.emit(BODY, Assign(result, apply("+", result, 1)))
    code.jump(1, head, call.at)
    code.emit(Label(end))
    return Typed(result, LONG)


BUILTINS: dict[str, Callable[[Statements, Call], Typed | None]] = {
    "load": _load,
    "store": _store,
    "ntstore": _ntstore,
    "cas": _update,
    "faa": _update,
    "xchg": _update,
    "fence": _fence,
    "flush": _flush,
    "flushopt": _flush,
    "any": _any,
    "assert": Statements.claim,
    "assume": Statements.claim,
}
