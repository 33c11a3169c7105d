"""The instructions that touch memory."""

from functools import cache

from axiomatic.frontends.llvm.arithmetic import add, as_unsigned, low_bits, modified, wrap
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.types import UnmodelledError, leaves, number_width, operand_width, round_up
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import (
    MAY_SUCCEED,
    WRONG_GUESS,
    Assign,
    Assume,
    Choose,
    Effect,
    Fault,
    Load,
    Request,
    Store,
    Tags,
    Update,
)
from axiomatic.program.orders import ORDER_NAMES


@cache
def tags(order: str, *others: str) -> Tags:
    return frozenset({"NA"} if order == "NA" else {"A", order, *others})


def _tags_of(code: Emitter, it: Instruction) -> Tags:
    return code.markings[-1] if code.markings and it.detail == "NA" else tags(it.detail)


def alloca(code: Emitter, it: Instruction) -> None:
    if it.target in code.locals.zeroed:
        code.ops.append(Assign(it.target, 0))
    elif it.target not in code.locals.promoted:
        size: Expr = it.detail.size
        for count in it.operands:
            size = apply("*", as_unsigned(code.value(count), number_width(count.type)), size)
        code.ops.append(Request("stack", code.result(), (size,), code.site))


def load(code: Emitter, it: Instruction) -> None:
    _require_access(code, it, "%atomic-temp", "load")
    pointer = it.operands[0]
    if isinstance(pointer.value, str) and pointer.value in code.locals.promoted:
        code.define(code.read_variable(pointer.value))
        return
    layout, address, lenient = leaves(it.type), code.value(pointer), code.locals.is_lenient(it)
    marks = _tags_of(code, it)
    atomic = "NA" not in marks
    if len(layout) > 1:
        address = code.simple(address)
    for register, (offset, bits) in zip(
        code.registers(it.target or code.fresh(), it.type), layout, strict=True
    ):
        at, stored = add(address, offset), round_up(bits, 8)
        code.ops.append(Load(register, at, marks, code.site, stored, False, lenient, indivisible=atomic))
        if bits != stored:
            code.ops.append(Assign(register, wrap(register, bits)))


def store(code: Emitter, it: Instruction) -> None:
    _require_access(code, it, "%.atomictmp", "store")
    source, pointer = it.operands
    if isinstance(pointer.value, str) and pointer.value in code.locals.promoted:
        code.write_variable(pointer.value, source)
        return
    layout, address, marks = leaves(source.type), code.value(pointer), _tags_of(code, it)
    atomic = "NA" not in marks
    if len(layout) > 1:
        address = code.simple(address)
    for value, (offset, bits) in zip(code.parts(source), layout, strict=False):
        at, stored = add(address, offset), round_up(bits, 8)
        code.ops.append(Store(at, low_bits(value, stored), marks, code.site, stored, indivisible=atomic))


def _require_access(code: Emitter, it: Instruction, temporary: str, what: str) -> None:
    """Clang leaves out an access whose constant order it cannot have, but keeps its temporary."""
    name = str(it.operands[-1].value)
    if name.startswith(temporary) and all(user.opcode == what for user in code.locals.users[name]):
        code.require(0, _invalid(what))


def require_order(code: Emitter, switch: Instruction, order: Expr) -> None:
    """For an order that is known only at run time, clang takes one that the access cannot have as relaxed."""
    if switch.labels[0].startswith("%monotonic") and "_fail" not in switch.labels[0]:
        cases = [case.value for case in switch.operands[1:]]
        for missing in (n for n in range(1, len(ORDER_NAMES)) if n not in cases):
            code.require(apply("!=", order, missing), _invalid("load" if 1 in cases else "store"))


def _invalid(access: str) -> Fault:
    return Fault("misuse", f"an atomic {access} has a memory order that no {access} can have")


def fence(code: Emitter, it: Instruction) -> None:
    if it.detail:
        code.ops.append(Effect(frozenset({"F", it.detail}), code.site))


def atomicrmw(code: Emitter, it: Instruction) -> None:
    (operation, order), bits = it.detail, operand_width(it.type)
    address, operand = map(code.value, it.operands)
    old = code.result()
    new = modified(operation, old, operand, bits)
    if new is None:
        raise UnmodelledError(f"atomicrmw {operation} is not modelled")
    success, failure = tags(order, "RMW"), tags(order)
    code.ops.append(Update(old, address, low_bits(new, bits), 1, success, failure, None, code.site, bits))


def cmpxchg(code: Emitter, it: Instruction) -> None:
    (weak, order, failure), bits = it.detail, operand_width(it.operands[1].type)
    address, expected, new = map(code.value, it.operands)
    old = code.fresh()
    when = equal = apply("==", old, code.simple(expected))
    if weak:
        code.ops.append(Choose(MAY_SUCCEED, 0, 1))
        when = apply("&&", MAY_SUCCEED, equal)
    success = tags(order, "RMW")
    code.ops.append(
        Update(old, address, low_bits(new, bits), when, success, tags(failure), None, code.site, bits)
    )
    if weak:  # Otherwise a real failure would be counted twice, once for each choice.
        code.ops.append(Assume(apply("||", MAY_SUCCEED, equal), WRONG_GUESS))
    code.define_parts([old, when])
