"""The instructions that only calculate."""

from axiomatic.frontends.llvm import arithmetic
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.types import leaves, number_width, operand_width
from axiomatic.program.expressions import apply
from axiomatic.program.ops import Fault

_BY_ZERO = Fault("arithmetic", "division by zero")
_OVERFLOW = Fault("arithmetic", "the least integer is divided by -1")
_TOO_LARGE = Fault("arithmetic", "a floating-point value does not fit in the integer that it is converted to")


def binary(code: Emitter, it: Instruction) -> None:
    bits = operand_width(it.type)
    a, b = map(code.value, it.operands)
    if it.opcode in arithmetic.SHIFTS:
        b = code.simple(b)
        fault = Fault("arithmetic", f"a shift of a {bits}-bit value by less than 0 or more than {bits - 1}")
        code.require(arithmetic.compare("ult", b, bits, bits), fault)
    elif it.opcode in arithmetic.DIVISIONS:
        b = code.simple(b)
        code.require(b, _BY_ZERO)
        if it.opcode[0] == "s" and (b == -1 or not isinstance(b, int)):
            a = code.simple(a)
            code.require(apply("||", apply("!=", b, -1), apply("!=", a, -1 << bits - 1)), _OVERFLOW)
    code.define(arithmetic.binary(it.opcode, a, b, bits))


def compare(code: Emitter, it: Instruction) -> None:
    bits = operand_width(it.operands[0].type)
    a, b = map(code.value, it.operands)
    if it.opcode == "icmp":
        code.define(arithmetic.compare(it.detail, a, b, bits))
    else:
        code.define(apply("f?", a, b, arithmetic.FLOAT_PREDICATES[it.detail], bits))


def cast(code: Emitter, it: Instruction) -> None:
    source, value = it.operands[0].type, code.value(it.operands[0])
    if it.opcode in ("fptosi", "fptoui"):
        value, widths = code.simple(value), (number_width(source), number_width(it.type))
        code.require(apply("float-fits", value, *widths, int(it.opcode == "fptosi")), _TOO_LARGE)
    code.define(arithmetic.cast(it.opcode, value, source, it.type))


def fneg(code: Emitter, it: Instruction) -> None:
    code.define(apply("^", code.value(it.operands[0]), -1 << number_width(it.type) - 1))


def freeze(code: Emitter, it: Instruction) -> None:
    code.define_parts(code.parts(it.operands[0]))


def select(code: Emitter, it: Instruction) -> None:
    number_width(it.operands[0].type)
    test = arithmetic.truth(code.value(it.operands[0]))
    pairs = zip(code.parts(it.operands[1]), code.parts(it.operands[2]), strict=False)
    code.define_parts([apply("select", test, yes, no) for yes, no in pairs])


def getelementptr(code: Emitter, it: Instruction) -> None:
    number_width(it.type)
    _, offset, scales, _ = it.detail
    base, *indices = map(code.value, it.operands)
    code.define(arithmetic.displace(base, offset, list(zip(indices, scales, strict=True))))


def member(code: Emitter, it: Instruction) -> None:
    """extractvalue and insertvalue."""
    whole = it.operands[0]
    parts, first = code.parts(whole), sum(offset < it.detail for offset, _ in leaves(whole.type))
    if it.opcode == "extractvalue":
        code.define_parts(parts[first : first + len(leaves(it.type))])
    else:
        new = code.parts(it.operands[1])
        code.define_parts([*parts[:first], *new, *parts[first + len(new) :]])
