"""Which cells each operation may access, when indices are computed from constants and loop counters."""

from collections.abc import Mapping

from axiomatic.explorers.threads import Process
from axiomatic.program import flow
from axiomatic.program.expressions import Address, Expr, Register, Value, evaluate, registers_of
from axiomatic.program.ops import Assign, Choose, Jump
from axiomatic.support.clock import tick

_MAX_STATES = 20_000
_MAX_CHOICE = 32


def exact_footprints(process: Process, initial: Mapping[Register, Value]) -> list[int]:
    """Runs the thread with every load unknown, which shows when it keeps to its own part of an array."""
    code = process.code
    addresses: list[Expr | None] = [getattr(op, "address", None) for op in code.ops]
    if all(address is None or isinstance(address, Address) for address in addresses):
        return process.footprints
    live = [sorted(names) for names in flow.live_registers(code, frozenset(), frozenset(), False)]
    masks = [0] * len(code.ops)
    # A register that is left out is unknown.
    pending, seen = [(0, {name: initial.get(name, 0) for name in live[0]})], set[object]()
    while pending:
        pc, registers = pending.pop()
        registers = {name: registers[name] for name in live[pc] if name in registers}
        if pc == len(code.ops) or (pc, *registers.items()) in seen:
            continue
        tick()
        seen.add((pc, *registers.items()))
        if len(seen) > _MAX_STATES:
            return process.footprints
        op, following = code.ops[pc], flow.successors(code, pc)
        if (address := addresses[pc]) is not None:
            known = _known(address, registers)
            masks[pc] |= process.footprints[pc] if known is None else process.cells.mask(known)
        if isinstance(op, Jump) and (taken := _known(op.condition, registers)) is not None:
            following = (code.labels[op.label] if taken != 0 else pc + 1,)
        if isinstance(op, Assign) and (value := _known(op.value, registers)) is not None:
            registers[op.target] = value
        elif target := flow.target_of(op):
            registers.pop(target, None)
        picks: list[dict[Register, Value]] = [{}]
        if isinstance(op, Choose) and op.high - op.low < _MAX_CHOICE:
            picks = [{op.target: pick} for pick in range(op.low, op.high + 1)]
        pending += [(to, registers | pick) for to in following for pick in picks]
    return masks


def _known(expression: Expr, registers: Mapping[Register, Value]) -> Value | None:
    return evaluate(expression, registers) if all(r in registers for r in registers_of(expression)) else None
