"""The branch by which clang writes back `expected` after a compare-exchange that has failed.

It is no part of the source, and a compiler keeps it only if other threads can see `expected`. On hardware it
would order all later stores.
"""

from axiomatic.frontends.llvm.accesses import tags
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.reader import Operand
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import Assign, Jump, Label, Load, Request, Store


def without_write_back(code: Emitter, branch: Instruction, succeeded: Expr) -> Expr:
    """The test of a branch. That of a write-back is 1 wherever a selection has done its work."""
    exchange, arm = _exchange_of(code, branch.operands[0]), code.body.blocks[branch.labels[1]]
    if (
        not exchange
        or [it.opcode for it in arm] != ["store", "br"]
        or list(arm[1].labels) != [branch.labels[0]]
    ):
        return succeeded
    (found, pointer), converts, past = arm[0].operands, code.fresh(), code.fresh()
    if _exchange_of(code, found) is not exchange or arm[0].detail != "NA" or found.type.bits < 8:
        return succeeded
    old, succeeded = code.parts(Operand(exchange.type, exchange.target))[0], code.simple(succeeded)
    variable = (
        pointer.value if isinstance(pointer.value, str) and pointer.value in code.locals.mutable else None
    )
    if pointer.value in code.locals.promoted and not variable:
        return succeeded
    address, bits = 0 if variable else code.value(pointer), found.type.bits
    code.ops += [
        Request("converts", converts, (address,), code.site),
        Jump(apply("!", converts), past, code.site),
    ]
    if variable:
        code.ops.append(Assign(variable, apply("select", succeeded, variable, old)))
    else:
        code.ops.append(Load(kept := code.fresh(), address, tags("NA"), code.site, bits, lenient=True))
        code.ops.append(Store(address, apply("select", succeeded, kept, old), tags("NA"), code.site, bits))
    code.ops.append(Label(past))
    return apply("select", converts, 1, succeeded)


def _exchange_of(code: Emitter, operand: Operand) -> Instruction | None:
    """The cmpxchg of whose result this is a part."""
    definitions = code.locals.definitions
    part = definitions.get(operand.value) if isinstance(operand.value, str) else None
    whole = part.operands[0].value if part and part.opcode == "extractvalue" else None
    origin = definitions.get(whole) if isinstance(whole, str) else None
    return origin if origin and origin.opcode == "cmpxchg" else None
