"""A plain interpreter, with no engine: one thread alone, or several interleaved."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from axiomatic.program import ops
from axiomatic.program.expressions import Address, Value, evaluate
from axiomatic.program.program import Program, Thread, Variable


class Outcome(NamedTuple):
    registers: dict[str, Value]
    memory: dict[Value, Value]
    events: tuple[str, ...]  # Such as "R x ACQ": the kind, the location and the sorted tags.
    failure: str | None = None


class Moment(NamedTuple):
    """For each thread, the index of its next operation and its registers; and memory."""

    threads: tuple[tuple[int, frozenset], ...]
    memory: frozenset


class Behaviour(NamedTuple):
    moments: list[Moment]
    finals: list[Moment]
    failures: set[str]  # "assertion", or a fault. A thread goes on after the first, and ends at the second.
    complete: bool


_RESERVED = "$reservation"


def outcomes(thread: Thread, variables: Mapping[str, Variable]) -> list[Outcome]:
    """One outcome for each way to resolve the thread's choices that no assumption rules out."""
    return list(_run(thread.code, 0, Outcome(dict(thread.registers), _memory(variables), ())))


def interleavings(program: Program, most: int) -> Behaviour:
    """The states under sequential consistency, nearest first, until there are more than `most`."""
    threads = tuple((0, frozenset(thread.registers)) for thread in program.threads)
    moments = [Moment(threads, frozenset(_memory(program.variables).items()))]
    seen, failures = set(moments), set()
    for moment in moments:
        for n in range(len(threads)) if len(moments) <= most else ():
            for after in _turn(program, moment, n, failures):
                if after not in seen:
                    seen.add(after)
                    moments.append(after)
    ends = [len(thread.code.ops) for thread in program.threads]
    finals = [moment for moment in moments if [index for index, _ in moment.threads] == ends]
    return Behaviour(moments, finals, failures, len(moments) <= most)


def observe(program: Program, moment: Moment, name: str) -> Value:
    thread, of, *_, label, _ = program.observables[name]
    if thread is None:
        return dict(moment.memory)[of]
    index, registers = moment.threads[thread]
    if label:
        return int(index == program.threads[thread].code.labels[label] + 1)
    return evaluate(of, dict(registers))


def _memory(variables: Mapping[str, Variable]) -> dict[Value, Value]:
    return {Address(name, n): value for name, v in variables.items() for n, value in enumerate(v.initial)}


def _run(code: ops.Code, index: int, state: Outcome) -> Iterator[Outcome]:
    stack = [(index, state)]
    while stack:
        index, state = stack.pop()
        if index == len(code.ops) or state.failure:
            yield state
        else:
            stack += reversed(_step(code, index, state))


def _turn(program: Program, moment: Moment, n: int, failures: set[str]) -> Iterator[Moment]:
    """Thread `n` runs on to its next statement, access or assumption."""
    code, (index, registers) = program.threads[n].code, moment.threads[n]
    start = Outcome(dict(registers), dict(moment.memory), ())
    if index == len(code.ops):
        return
    accessed = evaluate(getattr(code.ops[index], "address", None), start.registers)
    if accessed is not None and accessed not in start.memory:
        failures.add("invalid address")
        return
    begins, stack = isinstance(code.ops[index], ops.Statement), [(index, start)]
    while stack:
        index, before = stack.pop()
        for following, state in _step(code, index, before):
            failures.update([state.failure] if state.failure else [])
            if state.failure not in (None, "assertion"):
                continue
            op = code.ops[following] if following < len(code.ops) else None
            if (
                op
                and following > index
                and not (hasattr(op, "tags") or isinstance(op, ops.Statement | ops.Assume))
            ):
                stack.append((following, state._replace(failure=None)))
                continue
            # A write ends the other threads' reservations of its cell.
            lost = (
                {(_RESERVED, accessed)} if any(e.startswith(("W ", "RW ")) for e in state.events) else set()
            )
            threads = [(i, held - lost) for i, held in moment.threads]
            threads[n] = following, frozenset(state.registers.items())
            after = Moment(tuple(threads), frozenset(state.memory.items()))
            # Until its first access, a thread is still at its statement.
            yield from _turn(program, after, n, failures) if begins and hasattr(op, "tags") else [after]


def _step(code: ops.Code, index: int, state: Outcome) -> list[tuple[int, Outcome]]:
    """The states after one operation, each with the index of the next."""
    op, registers, memory, events = (
        code.ops[index],
        dict(state.registers),
        dict(state.memory),
        [*state.events],
    )
    index += 1
    others = []

    def value(expression):
        return evaluate(expression, registers)

    def record(kind, address, tags):
        where = [] if address is None else [address.name if isinstance(address, Address) else str(address)]
        events.append(" ".join([*kind, *where, *sorted(tags)]))

    match op:
        case ops.Assign():
            registers[op.target] = value(op.value)
        case ops.Choose():
            choices = range(op.low, op.high + 1)
            return [(index, state._replace(registers={**registers, op.target: n})) for n in choices]
        case ops.Load():
            record(["R"], address := value(op.address), op.tags)
            registers |= {op.target: memory.get(address, 0)} | ({_RESERVED: address} if op.reserves else {})
        case ops.Store():
            record(["W"], value(op.address), op.tags)
            memory[value(op.address)] = value(op.value)
        case ops.StoreConditional():
            address = value(op.address)
            if registers.pop(_RESERVED, None) == address:
                others.append((index, state._replace(registers={**registers, op.target: 0})))
                record(["W"], address, op.tags)
                memory[address] = value(op.value)
            registers[op.target] = len(others)
        case ops.Update():
            address = value(op.address)
            registers[op.target] = memory[address]
            if value(op.condition):
                memory[address] = value(op.value)
                record(["RW" if op.write_tags is None else "R"], address, op.tags)
                if op.write_tags is not None:
                    record(["W"], address, op.write_tags)
            else:
                record(["R"], address, op.failure_tags)
        case ops.Effect():
            record([], value(op.address), op.tags)
            if op.target is not None:
                registers[op.target] = value(op.value)
        case ops.Jump() if value(op.condition):
            index = code.labels[op.label]
        case ops.Assume() if not value(op.condition):
            return []
        case ops.Assert() if not value(op.condition):
            return [(index, state._replace(failure=op.fault.message if op.fault else "assertion"))]
    return [(index, Outcome(registers, memory, tuple(events))), *others]
