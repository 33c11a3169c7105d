"""Runs one thread alone, to test a front end without any engine."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from axiomatic.program import ops
from axiomatic.program.expressions import Address, Value, evaluate
from axiomatic.program.program import Thread, Variable


class Outcome(NamedTuple):
    registers: dict[str, Value]
    memory: dict[Value, Value]
    events: tuple[str, ...]  # Such as "R x ACQ": the kind, the location and the sorted tags.
    failure: str | None = None


def outcomes(thread: Thread, variables: Mapping[str, Variable]) -> list[Outcome]:
    """One outcome for each way to resolve the thread's choices that no assumption rules out."""
    memory: dict[Value, Value] = {
        Address(name, index): value
        for name, variable in variables.items()
        for index, value in enumerate(variable.initial)
    }
    return list(_run(thread.code, 0, dict(thread.registers), memory, []))


def _run(
    code: ops.Code, index: int, registers: dict[str, Value], memory: dict[Value, Value], events: list[str]
) -> Iterator[Outcome]:
    def value(expression):
        return evaluate(expression, registers)

    def record(kind, address, tags):
        where = [] if address is None else [address.name if isinstance(address, Address) else str(address)]
        events.append(" ".join([*kind, *where, *sorted(tags)]))

    while index < len(code.ops):
        op = code.ops[index]
        index += 1
        match op:
            case ops.Assign():
                registers[op.target] = value(op.value)
            case ops.Choose():
                for choice in range(op.low, op.high + 1):
                    yield from _run(code, index, {**registers, op.target: choice}, dict(memory), list(events))
                return
            case ops.Load():
                record(["R"], value(op.address), op.tags)
                registers[op.target] = memory.get(value(op.address), 0)
            case ops.Store():
                record(["W"], value(op.address), op.tags)
                memory[value(op.address)] = value(op.value)
            case ops.Update():
                address = value(op.address)
                registers[op.target] = memory[address]
                if not value(op.condition):
                    record(["R"], address, op.failure_tags)
                    continue
                memory[address] = value(op.value)
                record(["RW" if op.write_tags is None else "R"], address, op.tags)
                if op.write_tags is not None:
                    record(["W"], address, op.write_tags)
            case ops.Effect():
                record([], value(op.address), op.tags)
                if op.target is not None:
                    registers[op.target] = value(op.value)
            case ops.Jump() if value(op.condition):
                index = code.labels[op.label]
            case ops.Assume() if not value(op.condition):
                return
            case ops.Assert() if not value(op.condition):
                yield Outcome(registers, memory, tuple(events), op.fault or "assertion")
                return
    yield Outcome(registers, memory, tuple(events))
