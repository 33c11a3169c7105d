"""Which registers each operation may still need."""

from axiomatic.program.expressions import Register, registers_of
from axiomatic.program.ops import Code, Jump, Op, Update

_INPUTS = ("address", "value", "condition")


def _uses(op: Op) -> frozenset[Register]:
    used = {field: set(registers_of(getattr(op, field, None))) for field in _INPUTS}
    if isinstance(op, Update):  # An update's value and condition see the target that it has just read.
        return frozenset(used["address"] | (used["value"] | used["condition"]) - {op.target})
    return frozenset().union(*used.values())


def live_registers(code: Code, at_exit: frozenset[Register]) -> list[frozenset[Register]]:
    """The registers that may be read before they are written, from each index of `code.ops` and its end."""
    uses = [_uses(op) for op in code.ops]
    live = [*uses, at_exit]
    changed = True
    while changed:
        changed = False
        for index in reversed(range(len(code.ops))):
            op, after = code.ops[index], live[index + 1]
            if isinstance(op, Jump):
                taken = live[code.labels[op.label]]
                after = taken if op.condition == 1 else after | taken
            now = uses[index] | after - {getattr(op, "target", None)}
            if now != live[index]:
                live[index], changed = now, True
    return live
