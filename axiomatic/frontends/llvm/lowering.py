"""From a function's blocks to its operations."""

from collections.abc import Callable, Mapping
from itertools import takewhile

from axiomatic.frontends.llvm import accesses, arithmetic, calculations
from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.calls import call
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.intrinsics import REST
from axiomatic.frontends.llvm.jumps import tidy
from axiomatic.frontends.llvm.reader import POISON, THREAD_LOCAL
from axiomatic.frontends.llvm.sites import SiteTable
from axiomatic.frontends.llvm.types import UnmodelledError, number_width
from axiomatic.frontends.llvm.write_backs import without_write_back
from axiomatic.program.expressions import Expr, Register, apply, registers_of
from axiomatic.program.image import Function
from axiomatic.program.ops import UNREACHABLE, Assign, Code, Fault, Jump, Label, Request, Return

_FOLDED = Fault("arithmetic", "a constant expression divides by zero, shifts too far or overflows")


def lower(body: Body, sites: SiteTable, name: str, orders: Mapping[int, int]) -> Function:
    code, parameters = Emitter(body, sites, orders), []
    try:
        parameters = _enter(code)
    except UnmodelledError as error:
        code.require(0, Fault(None, str(error)))
    else:
        for label, block in body.blocks.items():
            _lower_block(code, label, block)
    return Function(name, tuple(parameters), Code(tidy(code.ops)), REST if body.is_variadic else None)


def _enter(code: Emitter) -> list[Register]:
    parameters = []
    for name, of, copied in code.body.parameters:
        registers = code.registers(name, of)
        if copied:
            registers = [code.fresh()]
            code.begin(Instruction("parameter", code.body.head.start, code.body.head.end, name))
            code.ops.append(Request("stack", name, (copied.size,), code.site))
            code.ops.append(Request("copy", None, (name, registers[0], copied.size), code.site))
        parameters += registers
    code.begin(code.body.head)
    for address in sorted(code.body.thread_locals):
        code.ops.append(Request("thread-local", f"{THREAD_LOCAL}{address}", (address,), code.site))
    return parameters


def _lower_block(code: Emitter, label: str, block: list[Instruction]) -> None:
    code.ops.append(Label(label))
    for it in block:
        code.begin(it)
        try:
            if it.opcode not in ("phi", "select") and any(value is POISON for _, value in it.operands):
                code.require(0, _FOLDED)
            if it.opcode in _LOWERINGS:
                _LOWERINGS[it.opcode](code, it)
            if it.labels:
                _branch(code, it, label)
        except UnmodelledError as error:
            code.require(0, Fault(None, str(error)))
            code.define(0)  # For the instructions after it, which never run.


def _branch(code: Emitter, it: Instruction, origin: str) -> None:
    cases: list[tuple[Expr, str]] = []
    otherwise = it.labels[0]
    if it.opcode == "switch":
        number_width(it.operands[0].type)
        value = code.simple(code.value(it.operands[0]))
        tests = (apply("==", value, case.value) for case in it.operands[1:])
        cases = list(zip(tests, it.labels[1:], strict=True))
        accesses.require_order(code, it, value)
    elif it.opcode == "br" and it.operands:
        cases, otherwise = [(code.value(it.operands[0]), it.labels[0])], it.labels[1]
    code.settle()
    if it.opcode == "br" and cases:
        cases = [(without_write_back(code, it, cases[0][0]), it.labels[0])]
    for test, label in cases:
        if code.body.blocks[label][0].opcode == "phi":
            past = code.fresh()
            code.ops.append(Jump(arithmetic.negate(test), past, code.site))
            _take_edge(code, origin, label)
            code.ops.append(Label(past))
        else:
            code.ops.append(Jump(test, label, code.site))
    _take_edge(code, origin, otherwise)


def _take_edge(code: Emitter, origin: str, label: str) -> None:
    """The phis of a block are assigned all at once."""
    moves: list[tuple[Register, Expr]] = []
    for phi in takewhile(lambda it: it.opcode == "phi", code.body.blocks[label]):
        if origin not in phi.detail:
            raise code.body.module.error(phi.start, f"this has no value for the block '{origin}'")
        operand = phi.operands[phi.detail.index(origin)]
        if operand.value is POISON:
            code.require(0, _FOLDED)
        moves += zip(code.registers(phi.target, phi.type), code.parts(operand), strict=True)
    assigned: set[Register] = set()
    last = []
    for target, value in moves:
        if not assigned.isdisjoint(registers_of(value)):
            code.ops.append(Assign(saved := code.fresh(), value))
            value = saved
        last.append(Assign(target, value))
        assigned.add(target)
    code.ops += [*last, Jump(1, label, code.site)]


def _return(code: Emitter, it: Instruction) -> None:
    code.ops.append(Return(tuple(part for value in it.operands for part in code.parts(value)), code.site))


def _phi(code: Emitter, it: Instruction) -> None:
    code.registers(it.target, it.type)


_LOWERINGS: dict[str, Callable[[Emitter, Instruction], None]] = {
    **dict.fromkeys(arithmetic.BINARY, calculations.binary),
    **dict.fromkeys(arithmetic.CASTS, calculations.cast),
    "icmp": calculations.compare,
    "fcmp": calculations.compare,
    "fneg": calculations.fneg,
    "freeze": calculations.freeze,
    "select": calculations.select,
    "getelementptr": calculations.getelementptr,
    "extractvalue": calculations.member,
    "insertvalue": calculations.member,
    "alloca": accesses.alloca,
    "load": accesses.load,
    "store": accesses.store,
    "fence": accesses.fence,
    "cmpxchg": accesses.cmpxchg,
    "atomicrmw": accesses.atomicrmw,
    "call": call,
    "invoke": call,
    "phi": _phi,
    "ret": _return,
    "unreachable": lambda code, it: code.require(0, UNREACHABLE),
    "refuse": lambda code, it: code.require(0, Fault(None, it.detail)),
}
