"""Register and branch events, against the dependencies that the unrolling has without them."""

import pytest

import axiomatic
from axiomatic.cat.facts import facts_of
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.targets.compile import compile_for
from helpers.sampling import random_cases

DERIVED = """
include "cos.cat"
let last-writer = ([Wreg]; po-loc; [Rreg]) \\ (po-loc; [Wreg]; po-loc)
let into-register = [R]; iico_data; [Wreg]; (last-writer; iico_data; [Wreg])*; last-writer
let by-address = into-register; [ADDR]; iico_data; [M]
let by-data = into-register; [DATA]; iico_data; [W]
let by-branch = into-register; iico_data; [BCC]; po
"""
DIFFERENCES = "".join(
    f"flag ~empty ({a}) \\ ({b}) | ({b}) \\ ({a}) as {name}\n"
    for name, a, b in [
        ("registers", "last-writer", "rf-reg"),
        ("addresses", "by-address", "addr"),
        ("values", "by-data", "data \\ same-instance"),
        ("branches", "by-branch; [M]", "ctrl; [M]"),
    ]
)
ORDERS = """
acyclic ([M]; po-loc) | rf | co | fr as internal
let dob = by-address | by-data | by-branch; [W]
acyclic dob | [M]; fencerel(DMB.SY); [M] | rfe | coe | fre as external
"""
MODEL = axiomatic.parse_model("catdep" + DERIVED + ORDERS)
LINES = (
    "LDR W{a},[X{p}]",
    "LDR W{a},[X{p}]",
    "STR W{a},[X{p}]",
    "EOR W9,W{a},W{a}; LDR W{b},[X{p},W9,SXTW]",
    "ADD W{a},W{b},#1",
    "MOV W{a},#1",
    "CBZ W{a},L{n}; MOV W{b},W{a}; L{n}:",
    "CMP W{a},W{b}; B.NE L{n}; L{n}:",
    "CMP W{a},#0; CSEL W{a},W{b},W{a},EQ",
    "SWP W{a},W{b},[X{p}]",
    "LDADD W{a},W{b},[X{p}]",
    "LDXR W{a},[X{p}]; STXR W9,W{b},[X{p}]",
)
PASSING = """AArch64 MP
{ 0:X4=x; 0:X5=y; 1:X4=x; 1:X5=y; }
 P0          | P1                  ;
 MOV W0,#1   | LDR W0,[X5]         ;
 STR W0,[X4] | EOR W2,W0,W0        ;
 DMB SY      | LDR W1,[X4,W2,SXTW] ;
 STR W0,[X5] |                     ;
exists (1:X0=1 /\\ 1:X1=0)
"""


@random_cases(40, 0.9)
def test_the_dependencies_follow_from_the_register_events(random):
    lines = [
        random.choice(LINES).format(a=random.randrange(3), b=random.randrange(3), p=random.choice("45"), n=n)
        for n in range(6)
    ]
    program = axiomatic.parse("AArch64 t\n{ 0:X4=x; 0:X5=y; }\nP0;\n" + ";\n".join(lines) + ";\n")
    model = axiomatic.parse_model("catdep" + DERIVED + "acyclic po | rf | co | fr\n" + DIFFERENCES)
    found = axiomatic.run(program, model)
    assert found.flags == []
    return found.positive


@pytest.mark.parametrize("engine", ["table", "sat"])
def test_a_model_can_order_by_them(engine):
    assert axiomatic.check(axiomatic.parse(PASSING), MODEL, engine=engine).verdict == "unreachable"
    independent = axiomatic.parse(PASSING.replace("EOR W2,W0,W0", "MOV W2,#0   "))
    answer = axiomatic.check(independent, MODEL, engine=engine)
    assert answer.verdict == "reachable"
    assert {step.kind for step in answer.witness.events} == {"R", "W", "F"}


def test_only_a_model_that_asks_gets_them():
    def count(model):
        return len(Graph(compile_for(axiomatic.parse(PASSING), model), Unrolling()).events)

    assert count(axiomatic.load_model("aarch64")) == 7 < count(MODEL)


def test_without_catdep_program_order_has_none():
    text = "flag ~empty [R]; iico_data; rf-reg as flows\nflag ~empty Rreg | range(po) \\ (M | F | B) as seen"
    program = axiomatic.parse(PASSING)
    assert axiomatic.run(program, axiomatic.parse_model(text)).flags == ["flows"]
    assert axiomatic.run(program, axiomatic.parse_model("catdep\n" + text)).flags == ["flows", "seen"]


def test_coherence_is_proved_of_a_model_that_states_it_in_parts():
    parts = """catdep include "cos.cat"
        irreflexive po-loc; (rfi | coi) | [W]; po-loc; fri
        acyclic [R]; po-loc; [R]; fre | [M]; po-loc; [W] | rfe | coe | fre"""
    assert facts_of(axiomatic.parse_model(parts)).coherent
    assert not facts_of(axiomatic.parse_model(parts.replace("[R]; po-loc; [R]; fre |", ""))).coherent


def test_a_failed_cas_does_not_pick_its_result():
    test = """AArch64 LB
    { 0:X4=x; 0:X5=y; 0:X6=z; 0:X7=1; 1:X4=x; 1:X5=y; 1:X7=1; }
     P0                  | P1          ;
     LDR W0,[X4]         | LDR W0,[X5] ;
     ADD W2,W0,#1        | DMB SY      ;
     CASAL W2,WZR,[X6]   | STR W7,[X4] ;
     STR W7,[X5,W2,SXTW] |             ;
    exists (0:X0=1 /\\ 1:X0=1)"""
    assert axiomatic.check(axiomatic.parse(test)).verdict == "reachable"
