"""The concrete stepper against the symbolic unrolling, and the static analysis against the stepper."""

from functools import cache

import pytest

import axiomatic
from axiomatic.graphs.terms import Symbol
from axiomatic.graphs.unroll import Unrolling, unroll
from axiomatic.program import ops
from axiomatic.program.analysis import Analysis
from axiomatic.program.expressions import OPERATORS, Address
from axiomatic.program.known import Within, listed
from axiomatic.program.stepper import Stepper
from axiomatic.support.clock import LimitError
from helpers.compiling import compiled
from helpers.generator import ax_program, riscv_program
from helpers.sampling import give_up, random_cases


def arm_program(random):
    def instruction():
        r, s, t = (f"W{random.randrange(3)}" for _ in range(3))
        cell = random.choice(("[X8]", "[X9]"))
        return random.choice(
            [
                *(f"LDR {r},{cell}", f"STR {s},{cell}", f"CSEL {r},{s},{t},EQ", f"CMP {s},#1") * 2,
                *(f"CAS {r},{s},{cell}", f"LDADD {s},{r},{cell}", f"LDXR {r},{cell}", f"STXR W4,{s},{cell}"),
                *(f"EOR W3,{s},{s} ;\nLDR {r},[X8,W3,SXTW]", "B.EQ END", "DMB SY"),
            ]
        )

    rows = "".join(f"{instruction()} ;\n" for _ in range(12))
    return f"AArch64 random\n{{ 0:X8=x; 0:X9=y; }}\nP0 ;\n{rows}END: ;\n"


def c_program(random):
    def statement(depth):
        r, s = random.choices("ab", k=2)
        read, other = (f"atomic_load_explicit({v}, memory_order_relaxed)" for v in random.choices("xy", k=2))
        simple = [f"{r} = {read};", f"{r} = {read} + {other};", f"{r} = 1;", f"atomic_store(x, {s});"]
        if depth and random.random() < 0.5:
            return f"if ({s}) {{ {statement(depth - 1)} {statement(depth - 1)} }} else {statement(0)}"
        return random.choice([*simple, f"{r} = atomic_fetch_add(y, {s});"])

    body = "\n".join(statement(2) for _ in range(6))
    return f"C random\n{{}}\nP0(atomic_int *x, atomic_int *y) {{ int a = 0; int b = 0;\n{body}\n}}\n"


def reserving_program(random):
    """It starts with a store-conditional that can succeed, which is rare by chance."""
    return riscv_program(random).replace("P1 ;\n", "P1 ;\nlr.w x5,0(x8) | ;\nsc.w x5,x7,0(x8) | ;\n")


PROGRAMS = {
    "ax": lambda random: compiled(ax_program(random)[0], random.choice(("sc", "power", "rc11"))),
    "riscv": lambda random: axiomatic.parse(reserving_program(random), "test.litmus"),
    "arm": lambda random: axiomatic.parse(arm_program(random), "test.litmus"),
    "c": lambda random: axiomatic.parse(c_program(random), "test.litmus"),
}


def readable(address):
    return (Address("x"), Address("v", 1)) if address == Address("p") else (0, 1, 1, 2)


def valuation(random):
    """The values of terms, where reads and choices are random."""

    @cache
    def value(term):
        if not isinstance(term, Symbol):
            return term
        if term.operator == "read":
            return random.choice(readable(value(term.operands[0].address)))
        if term.operator == "choice":
            return random.randint(*term.operands)
        return OPERATORS[term.operator](*map(value, term.operands))

    return value


def symbolic_events(run, value):
    """The events that are executed, in the stepper's terms."""
    events = [event for event in run.events if value(event.guard)]
    for event in events:
        tags = {tag for tag, when in event.tags.items() if value(when)}
        incoming = {
            name: mask
            for name, sources in event.incoming.items()
            if (mask := sum(1 << n for n, source in enumerate(events) if value(sources.get(source, 0))))
        }
        written = value(event.value)
        if "R" in tags and "W" not in tags:  # An update that failed.
            written = None
        before = sum(1 << n for n, other in enumerate(events) if event.follows(other))
        yield tags, value(event.address), written, before, incoming


@pytest.mark.parametrize("language", PROGRAMS)
@random_cases(60, decided=0.3)
def test_the_stepper_agrees_with_the_unrolling(language, random):
    thread = PROGRAMS[language](random).threads[0]
    try:
        run = unroll(thread.code, thread.registers, 0, Unrolling())
    except LimitError:
        give_up()
    ending = [value for value in (valuation(random) for _ in range(8)) if value(run.done)]
    for value in ending:
        reads = iter([value(event.read) for event in run.events if event.read and value(event.guard)])
        choices = iter([value(choice.symbol) for choice in run.choices if value(choice.guard)])
        stepper, events = Stepper(thread), []
        while (op := stepper.op) is not None:
            given = 0
            if isinstance(op, ops.Load | ops.Update):
                given = next(reads)
            elif isinstance(op, ops.Choose):
                given = next(choices) if op.low < op.high else op.low
            elif isinstance(op, ops.StoreConditional) and stepper.may_store(op):
                given = next(choices)
            events += stepper.step(given)
        assert not stepper.blocked
        assert [event[1:] for event in events] == list(symbolic_events(run, value))
        assert all(value(run.registers[name]) == held for name, held in stepper.registers.items())
    return bool(ending)


def covers(known, value):
    if isinstance(known, Within):
        return isinstance(value, Address) and value.name == known.name
    return known is None or value in listed(known)


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("language", ["ax", "riscv", "arm"])
@random_cases(30, decided=1)
def test_the_analysis_covers_every_run(language, precise, random):
    thread = PROGRAMS[language](random).threads[0]
    analysis = Analysis(thread.code, [thread.registers], precise)
    for _ in range(5):
        stepper = Stepper(thread)
        for _ in range(300):
            op, pc, given = stepper.op, stepper.pc, 0
            if op is None:
                break
            if isinstance(op, ops.Load | ops.Update):
                given = random.choice(readable(stepper.address(op)))
            elif isinstance(op, ops.Choose):
                given = random.randint(op.low, op.high)
            elif isinstance(op, ops.StoreConditional) and stepper.may_store(op):
                given = random.randrange(2)
            for event in stepper.step(given):
                assert event.address is None or covers(analysis.addresses[pc], event.address)
                assert "W" not in event.tags or covers(analysis.written[pc], event.value)
            assert stepper.op is None or stepper.pc in analysis.successors[pc]
