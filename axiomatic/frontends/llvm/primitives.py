"""The functions over which our library and headers are written. Each is a row of PRIMITIVES."""

from typing import get_args

from axiomatic.frontends.llvm.accesses import tags
from axiomatic.frontends.llvm.arithmetic import modified, truth, wrap
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.intrinsics import Lowering
from axiomatic.frontends.llvm.types import UnmodelledError
from axiomatic.frontends.llvm.variables import string_at
from axiomatic.graphs.kernel import LOCK_READ
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import (
    MAY_SUCCEED,
    WRONG_GUESS,
    Assume,
    Choose,
    Effect,
    Fault,
    Load,
    Request,
    Service,
    Store,
    Tags,
    Update,
    Violation,
)

PREFIX = "__axiomatic_"
_OPERANDS: dict[Service, int] = {
    "stack": 1, "heap": 2, "free": 1, "size": 1, "copy": 3, "fill": 3, "thread-local": 1,
    "spawn": 3, "joining": 1, "joined": 1, "waiting": 1, "trying": 1, "passes": 1,
    "protect": 2, "retire": 1, "converts": 1, "arriving": 1, "leaving": 3,
}  # fmt: skip


def _string(code: Emitter, address: Expr) -> str:
    text = string_at(code.body.symbols, address)
    if text is None:
        raise UnmodelledError("this call needs a string literal")
    return text


def _tags(code: Emitter, annotation: Expr, *sets: str) -> Tags:
    """The text is an annotation, and then perhaps the names of sets, as in "release UL"."""
    text, *others = _string(code, annotation).split(" ")
    return frozenset({f"'{text}", *others, *sets} if text else sets)


def _unmark(code: Emitter) -> None:
    del code.markings[-1:]


def _bits(size: Expr) -> int:
    if not isinstance(size, int) or size not in (1, 2, 4, 8):
        raise UnmodelledError("only integers and pointers of 1, 2, 4 or 8 bytes are modelled here")
    return 8 * size


def _request(service: Service) -> Lowering:
    def lower(code: Emitter, *operands: Expr) -> Expr | None:
        target = code.fresh() if code.instruction.target else None
        code.ops.append(Request(service, target, operands, code.site))
        return target

    return lower


def _choose(code: Emitter, low: Expr, high: Expr) -> Expr:
    if not (isinstance(low, int) and isinstance(high, int) and low <= high):
        raise UnmodelledError("a choice needs a constant range")
    target = code.fresh()
    code.ops.append(Choose(target, low, high))
    return target


def _may_succeed(code: Emitter) -> Expr:
    code.ops.append(Choose(MAY_SUCCEED, 0, 1))
    return code.simple(apply("!=", MAY_SUCCEED, 0))  # The next choice takes the same register.


def _require(code: Emitter, condition: Expr, kind: Expr, message: Expr) -> None:
    violation = next((name for name in get_args(Violation) if name == _string(code, kind)), None)
    if violation is None:
        raise UnmodelledError(f"'{_string(code, kind)}' is no kind of undefined behaviour")
    code.require(condition, Fault(violation, _string(code, message)))


def _load(code: Emitter, address: Expr, size: Expr, annotation: Expr) -> Expr:
    target = code.fresh()
    code.ops.append(Load(target, address, _tags(code, annotation), code.site, _bits(size), indivisible=True))
    return target


def _peek(code: Emitter, address: Expr) -> Expr:
    target = code.fresh()
    code.ops.append(Load(target, address, tags("NA"), code.site, 64, lenient=True))
    return target


def _store(code: Emitter, address: Expr, size: Expr, value: Expr, annotation: Expr) -> None:
    code.ops.append(Store(address, value, _tags(code, annotation), code.site, _bits(size), indivisible=True))


def _update(
    code: Emitter, address: Expr, size: Expr, how: Expr, value: Expr, expected: Expr, *annotations: Expr
) -> Expr:
    old, bits, operation = code.fresh(), _bits(size), _string(code, how)
    new = modified("xchg" if operation == "cas" else operation, old, wrap(value, bits), bits)
    if new is None:
        raise UnmodelledError(f"'{operation}' is no atomic operation")
    when = apply("==", old, wrap(expected, bits)) if operation == "cas" else 1
    # To the kernel's model, taking a lock is no RMW, so smp_mb__after_atomic does not order it.
    sets = () if LOCK_READ in _tags(code, annotations[0]) else ("RMW",)
    read, write, failure = (_tags(code, annotation, *sets) for annotation in annotations)
    code.ops.append(Update(old, address, new, when, read, failure, write, code.site, bits))
    return old


def _section(code: Emitter, annotation: Expr, domain: Expr, index: Expr) -> Expr:
    """Given -1 for an index, it gives one."""
    target = code.fresh() if index == -1 else None
    code.ops.append(Effect(_tags(code, annotation, "F"), code.site, domain, index, target))
    return target or 0


# The lowering, and the number of arguments.
PRIMITIVES: dict[str, tuple[Lowering, int]] = {
    **{name.replace("-", "_"): (_request(name), _OPERANDS.get(name, 0)) for name in get_args(Service)},
    "assert": (lambda code, condition: code.require(condition, None), 1),
    "assume": (lambda code, condition: code.ops.append(Assume(truth(condition), code.site)), 1),
    "guessed": (lambda code, right: code.ops.append(Assume(truth(right), WRONG_GUESS)), 1),
    "select": (lambda code, test, yes, no: apply("select", truth(test), yes, no), 3),
    "choose": (_choose, 2),
    "may_succeed": (_may_succeed, 0),
    "require": (_require, 3),
    "refuse": (lambda code, message: code.require(0, Fault(None, _string(code, message))), 1),
    "load": (_load, 3),
    "peek": (_peek, 1),
    "store": (_store, 4),
    "fence": (lambda code, annotation: code.ops.append(Effect(_tags(code, annotation, "F"), code.site)), 1),
    "section": (_section, 3),
    "update": (_update, 8),
    "mark": (lambda code, annotation: code.markings.append(_tags(code, annotation)), 1),
    "unmark": (_unmark, 0),
    "order": (lambda code, site, order: code.orders.get(site, order), 2),
}
