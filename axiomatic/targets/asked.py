"""Tags and events that compiled code gets only if a model asks for them, so that other models pay nothing."""

from collections.abc import Callable, Iterator
from functools import lru_cache, reduce

from axiomatic.cat.content import primitives_of, runs_in_turn, sees_registers
from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, registers_of
from axiomatic.program.orders import ATOMIC_ORDERS
from axiomatic.targets.architectures import ASSEMBLIES, X86
from axiomatic.targets.families import architecture_of
from axiomatic.targets.profiles import twin_of

# The order of each half of an update, where it is not that of the whole.
_READ_ORDERS, _WRITE_ORDERS = {"REL": "RLX", "ACQ_REL": "ACQ"}, {"ACQ": "RLX", "CON": "RLX", "ACQ_REL": "REL"}


@lru_cache(maxsize=4096)
def as_asked(code: ops.Code, language: str, models: tuple[Model, ...]) -> ops.Code:
    for rewrite in _rewrites(language, models):
        code = ops.Code(map(rewrite, code.ops))
    if language not in ASSEMBLIES and any(map(runs_in_turn, models)):
        code = ops.Code(op for op in code.ops if op not in (ops.FORK, ops.NEXT, ops.JOIN))
    if any(map(sees_registers, models)):
        return ops.Code([ops.BY_STATEMENT if language in ASSEMBLIES else ops.BY_OPERATION, *code.ops])
    return code


def _rewrites(language: str, models: tuple[Model, ...]) -> Iterator[Callable[[ops.Op], ops.Op]]:
    if any("EX" in primitives_of(model.whole) for model in models):
        yield _exclusive
    # A model with the content of a built-in one means the same in either dialect.
    for model in (model for model in models if model.dartagnans and not twin_of(model)):
        yield _in_halves
        if "pick-addr" in primitives_of(model.whole):
            yield _picked_by_expected
        if language in X86.native or architecture_of(model).native == X86.native:
            yield _locked_as_atomic


def _tagged(op: ops.Op, tag: str) -> ops.Op:
    assert isinstance(op, ops.WITH_EVENTS)
    if isinstance(op, ops.Update):
        op = op._replace(
            failure_tags=op.failure_tags | {tag}, write_tags=op.write_tags and op.write_tags | {tag}
        )
    return op._replace(tags=op.tags | {tag})


def _exclusive(op: ops.Op) -> ops.Op:
    pairs = op.reserves if isinstance(op, ops.Load) else isinstance(op, ops.Update) and op.exclusive
    return _tagged(op, "EX") if pairs or isinstance(op, ops.StoreConditional) else op


def _locked_as_atomic(op: ops.Op) -> ops.Op:
    return _tagged(op, "A") if "X" in ops.tags_of(op) else op


def _in_halves(op: ops.Op) -> ops.Op:
    if not isinstance(op, ops.Update) or op.write_tags is not None or "AMO" in op.tags:
        return op
    read, write = (frozenset(half.get(tag, tag) for tag in op.tags) for half in (_READ_ORDERS, _WRITE_ORDERS))
    return op._replace(tags=read, failure_tags=op.failure_tags | {"RMW"}, write_tags=write)


def _picked_by_expected(op: ops.Op) -> ops.Op:
    if not isinstance(op, ops.Update) or op.tags.isdisjoint(ATOMIC_ORDERS.values()):
        return op
    expected: list[Expr] = [register for register in registers_of(op.condition) if register != op.target]
    if not expected:
        return op
    test = reduce(lambda a, b: Apply("|", (a, b)), expected)
    return op._replace(address=Apply("select", (test, op.address, op.address)))
