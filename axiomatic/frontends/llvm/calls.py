"""Calls: of functions, of intrinsics, of our primitives and of inline assembly."""

import re

from axiomatic.frontends.llvm.accesses import tags
from axiomatic.frontends.llvm.arithmetic import add, wrap
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.intrinsics import Lowering, intrinsic
from axiomatic.frontends.llvm.primitives import PREFIX, PRIMITIVES
from axiomatic.frontends.llvm.symbols import undefined
from axiomatic.frontends.llvm.types import Type, UnmodelledError, number_width, width
from axiomatic.program.expressions import Expr
from axiomatic.program.ops import Call, Load

_IDLE = re.compile(r"(?:[\s;]|pause\b|rep[\s;]+nop\b|yield\b|nop\b|#[^\n]*)*", re.IGNORECASE)


def call(code: Emitter, it: Instruction) -> None:
    if it.detail.assembly is not None:
        _assembly(code, it)
        return
    callee = code.value(it.operands[-1])
    symbol = code.body.symbols.around(callee)
    if symbol is None or symbol.is_defined:
        arguments = _arguments(code, it)
        targets = code.registers(it.target, it.type) if it.target else ()
        code.ops.append(Call(tuple(targets), callee, tuple(arguments), code.site))
    elif symbol.name.startswith("llvm."):
        if result := _built_in(code, symbol.name, *intrinsic(symbol.name)):
            code.define(result[0])
    elif symbol.name.startswith(PREFIX) and (row := PRIMITIVES.get(symbol.name.removeprefix(PREFIX))):
        result = _built_in(code, symbol.name, *row)
        if it.target:
            code.define(wrap(result[0], width(it.type)) if result else 0)
    else:
        raise UnmodelledError(undefined(symbol))


def _built_in(code: Emitter, name: str, lower: Lowering, count: int) -> list[Expr]:
    arguments = [code.value(operand) for operand in code.instruction.operands[:-1]]
    if len(arguments) < count:
        raise UnmodelledError(f"'{name}' needs {count} arguments")
    result = lower(code, *arguments[:count])
    return [] if result is None else [result]


def _assembly(code: Emitter, it: Instruction) -> None:
    """A compiler barrier or a pause does nothing. One that hides a value from the optimiser passes it on."""
    operands = [code.value(operand) for operand in it.operands[:-1]]
    passes_on = it.detail.constraints.split(",~")[0] in ("=r,0", "=X,0", "=imr,0") and len(operands) == 1
    if not _IDLE.fullmatch(it.detail.assembly) or (it.type.kind != "void" and not passes_on):
        text = " ".join(it.detail.assembly.split())
        raise UnmodelledError(f'inline assembly is not modelled, other than a barrier or a pause: "{text}"')
    if passes_on:
        code.define(operands[0])


def _arguments(code: Emitter, it: Instruction) -> list[Expr]:
    arguments: list[Expr] = []
    for index, (operand, attributes) in enumerate(zip(it.operands, it.detail.attributes, strict=False)):
        copied = attributes.get("byval")
        is_further = it.detail.fixed is not None and index >= it.detail.fixed
        if is_further and operand.type.bits > 64:
            number_width(operand.type)  # Each takes one word.
        if copied and is_further:
            arguments += _words(code, code.simple(code.value(operand)), copied)
        else:
            arguments += code.parts(operand)
    return arguments


def _words(code: Emitter, address: Expr, of: Type) -> list[Expr]:
    """A struct among the further arguments is passed as its bytes."""
    words: list[Expr] = []
    for offset in range(0, of.size, 8):
        word, bits = code.fresh(), 8 * min(8, of.size - offset)
        code.ops.append(Load(word, add(address, offset), tags("NA"), code.site, bits, lenient=True))
        words.append(word)
    return words
