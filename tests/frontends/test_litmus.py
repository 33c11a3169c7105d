"""The sections of a litmus test, and its errors."""

import pickle
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axiomatic.frontends.litmus import parse
from axiomatic.program.expressions import Address, evaluate
from axiomatic.program.ops import Statement
from axiomatic.program.program import Observable, Variable
from axiomatic.support.errors import Source, SourceError

TABLE = """
 P0           | P1               ;
 li r1,1      | lwz r10,0(r2)    ;
              | cmpwi r10,0      ;
 stw r1,0(r2) | beq out          ;
              | out: lwz r3,0(r4);
"""
STATE = "0:r2=x; 1:r2=x; 1:r4=y;"


def text(state=STATE, table=TABLE, ending="exists (1:r10=1 /\\ y=0)", header="PPC demo"):
    return f"{header}\n{{ {state} }}{table}{ending}\n"


def read(**parts):
    return parse(Source("demo.litmus", text(**parts)))


def meaning(program):
    threads = [(thread.code, thread.registers) for thread in program.threads]
    return program.name, threads, program.variables, program.observables, program.properties


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace("  ", "\t").rstrip(),
        lambda t: "(* a { comment *)\n\n" + t,
        lambda t: t.replace("demo", 'demo.litmus "a {title}"\nCycle=Rfe {Fre} (*\n(* é (* { *) *)'),
        lambda t: t.replace("demo", "demo\n(* never closed"),
        lambda t: t.replace("}", "(* } *) };").replace("0:r2", "P0 : R2"),
        lambda t: t.replace("li r1,1", "li r1,1 (* | ; exists *)").replace("out ", "out /* ; */"),
        lambda t: t.replace(";\n", "; // a | b\n\n | ;\n"),
        lambda t: t.replace("exists", "final") + "; with default: ~exists;\n<< (* >>\n<< show 0 >>",
        lambda t: t.replace("y=0", "[y] == 0x0") + ";",
    ],
)
def test_layout_does_not_matter(change):
    assert meaning(parse(Source("other", change(text())))) == meaning(read())


def test_initial_state():
    state = "uint8_t b=-1; int64_t t[3]={1,y}; int *p=&x; atomic_t n=ATOMIC_INIT(2); [y]=7; %a=b; 0:r5=0x10"
    program = read(state=state, table="\nP0|P1;\nnop|lbz r1,0(%a);\n", ending="")
    assert program.variables == {
        "b": Variable((255,), 1),
        "t": Variable((1, Address("y"), 0), 8, array=True),
        "p": Variable((Address("x"),), 8),
        "n": Variable((2,), 4),
        "x": Variable((0,), 4),
        "y": Variable((7,), 4),
    }
    assert [thread.registers for thread in program.threads] == [(("r5", 16),), (("%a", Address("b")),)]


def test_state_lines_have_herds_order():
    ending = "locations [t[1]; y; 1:r10; 1:R3; x; 0:r1;] filter 1:r2=x exists true"
    program = read(state=STATE + "uint64_t t[2];", ending=ending)
    assert program.shown == ("0:r1", "1:r3", "1:r10", "[x]", "[y]", "t[1]")
    assert program.observables["t[1]"] == Observable(None, Address("t", 8), 64, False)
    assert program.observables.keys() == {*program.shown, "1:r2"}
    assert evaluate(program.filter, {"1:r2": Address("x")}) and not evaluate(program.filter, {})


@pytest.mark.parametrize(
    ("ending", "quantifier", "spelt", "holds"),
    [
        ("", "forall", "true", True),
        ("~ exists ((x=1))", "~exists", "[x]=1", True),
        ("forall x=2 /\\ y=0 \\/ x=1", "forall", "[x]=2 /\\ [y]=0 \\/ [x]=1", True),
        ("exists x=2 /\\ (y=0 \\/ x=1)", "exists", "[x]=2 /\\ ([y]=0 \\/ [x]=1)", False),
        ("exists x=2 /\\ y=1 => false", "exists", "[x]=2 /\\ ([y]=1 => false)", False),
        ("exists ~x=1 \\/ y!=0", "exists", "not ([x]=1) \\/ not ([y]=0)", False),
        ("exists 0:r1=0xffffffff", "exists", "0:r1=4294967295", True),
        ("exists 1:r3=[x]", "exists", "1:r3=[x]", True),
    ],
)
def test_conditions(ending, quantifier, spelt, holds):
    (claim,) = read(ending=ending).properties
    assert (claim.quantifier, claim.text) == (quantifier, spelt)
    assert bool(evaluate(claim.condition, {"[x]": 1, "0:r1": -1, "1:r3": 1})) is holds


def test_a_long_condition_stays_shallow():
    (claim,) = read(ending="exists " + " \\/ ".join(f"x={n}" for n in range(3000))).properties
    assert [evaluate(claim.condition, {"[x]": n}) for n in (2999, 3000)] == [1, 0]


def test_a_whole_array():
    program = read(state=STATE + "int t[2];", ending="exists t={1,2}")
    assert program.shown == ("t[0]", "t[1]")
    assert [evaluate(program.properties[0].condition, {"t[0]": 1, "t[1]": n}) for n in (2, 1)] == [1, 0]


def test_unused_names_warn():
    program = read(ending="locations [z; 7:r1;]\nexists 0:r9=0")
    assert program.warnings == (
        "demo.litmus:8:12: warning: z is not a location of this test; it reads 0",
        "demo.litmus:8:15: warning: there is no thread P7; it reads 0",
        "demo.litmus:9:8: warning: P0 does not use r9; it reads 0",
    )
    assert program.initial(Address("z")) == 0
    assert read().warnings == ()


def test_equal_columns_share_their_code():
    first, second = read(table="\nP0|P1;\nsync|;\nnop |sync;\n| nop;\n", ending="").threads
    assert first.code is second.code


def test_sites_point_at_instructions_after_pickling():
    thread = pickle.loads(pickle.dumps(read())).threads[1]
    spans = [thread.sites[op.site] for op in thread.code.ops if isinstance(op, Statement)]
    assert [(span.line, span.column) for span in spans] == [(4, 17), (5, 17), (6, 17), (7, 22)]


def test_c_functions_end_at_the_condition():
    body = "\nP0(int *x) { int filter = (*x); } // exists\n(* forall *)\n"
    program = read(header="C demo", state="int t[2]; 0:r=3", table=body, ending="exists 0:r=3 /\\ t[1]=0")
    assert program.observables == {
        "0:r": Observable(0, "r", 32),
        "t[1]": Observable(None, Address("t", 1), 32),
    }
    with pytest.raises(SourceError, match="P0 has no variable r1"):
        read(header="C demo", state="", table=body, ending="exists 0:r1=0")


@pytest.mark.parametrize(
    ("old", "new", "culprit", "message"),
    [
        ("PPC", "MIPS", "MIPS", "architecture MIPS is not supported"),
        ("}", "", "{", "never closed"),
        ("y=0", "z=0", "z=0", "z is not a location"),
        ("y=0", "y=z", "z)", "z is not a location"),
        ("y=0", "y[1]=0", "y[1]", "no element 1"),
        ("y=0", "1:r32=0", "1:r32", "r32 is not a general-purpose register of PPC"),
        ("y=0", "2:r1=0", "2:r1", "no thread P2"),
        ("y=0", "y=0x", "0x", "not a number"),
        ("y=0", "y=" + "9" * 20, "99", "64 bits"),
        ("y=0", "~" * 200 + "y=0", "exists", "nested more than 128"),
        ("y=0", "Fault(P0)", "Fault", "faults are not supported"),
        ("y=0)", "y=0) (* x", "(* x", "never closed"),
        ("1:r4=y;", "1:r4=y; 2:r1=1", "2:r1", "no thread P2"),
        ("1:r4=y;", "y=1; y=2", "y=2", "another initial value"),
        ("1:r4=y;", "int y[99999]", "int y[", "elements"),
        ("1:r4=y;", "int y[1]={1,2}", "y[", "room for 1"),
        ("1:r4=y;", "y=x:green", "=x:green", "memory tags"),
        ("1:r4=y;", "[PTE(y)]=(valid:0)", "PTE", "translation tables"),
        ("P1", "P2", "P2", "expected the heading P1"),
        ("li r1,1      |", "li r1,1", "li r1", "expected 2 columns"),
        ("li r1,1", "lj r1,1", "lj", "unknown PPC instruction lj"),
        ("li r1,1", "li r1", "li r1", "takes 2 operands, not 1"),
        ("li r1,1", "li r1,r2", "r2 ", "expected a number"),
        ("li r1,1", "li r1,1)", ") ", "unexpected"),
        ("beq out", "beq off", "off", "no label off"),
        ("cmpwi r10,0", "out:", "out: lwz", "already has a label out"),
    ],
)
def test_errors_point_at_their_cause(old, new, culprit, message):
    with pytest.raises(SourceError, match=message) as caught:
        parse(Source("demo.litmus", text().replace(old, new)))
    span = caught.value.span
    assert span.text[span.column - 1 :].startswith(culprit)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(0, len(text())), st.integers(0, 9), st.text('(){}[]*/\\|;:,=%&~-+ \n"xP01r', max_size=4))
def test_damage_gives_only_positioned_errors(at, length, inserted):
    damaged = text()[:at] + inserted + text()[at + length :]
    with suppress(SourceError):
        assert parse(Source("demo.litmus", damaged)).threads
