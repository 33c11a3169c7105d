"""Other people's models: herd7's names, Dartagnan's dialect, and the stand-ins for herd7's files."""

import pytest

import axiomatic
from axiomatic.targets.stand_ins import STAND_INS, to_skip_from

EXCLUSIVES = """RISCV exclusives
{ 0:x5=x; 0:x6=y; }
 P0                     ;
 lr.w x7,0(x5)          ;
 sc.w x8,x7,0(x5)       ;
 amoadd.w x9,x7,0(x6)   ;
filter 0:x8=0
"""
LOCKED_SB = """X86 locked
{ 0:EBX=1; 1:EBX=1; }
 P0           | P1           ;
 XCHG [x],EBX | XCHG [y],EBX ;
 MOV EAX,[y]  | MOV EAX,[x]  ;
exists (0:EAX=0 /\\ 1:EAX=0)
"""
COMPARES = """C compares
{}
P0(atomic_int *x, atomic_int *y) {
  int seen = atomic_load_explicit(x, memory_order_relaxed);
  atomic_compare_exchange_strong_explicit(y, &seen, 2, memory_order_acq_rel, memory_order_relaxed);
}
"""


def flags(test, text):
    return axiomatic.run(axiomatic.parse(test), axiomatic.parse_model(text)).flags


def observation(test, model, **options):
    program = axiomatic.parse(test) if "\n" in test else axiomatic.load(test)
    return axiomatic.run(program, axiomatic.load_model(model, **options)).observation


def test_what_no_test_here_has_is_empty():
    model = "flag ~empty T | TLBI | FAULT | PTE | DC.CVAU | Instr as system\nflag ~empty EXEC & WB as plain"
    assert flags(EXCLUSIVES, model) == ["plain"]


@pytest.mark.parametrize(
    ("variant", "feature"), [("vmsa", "translation tables"), ("memtag", "memory tags"), ("ifetch", "fetch")]
)
def test_a_variant_for_system_code_is_refused_by_name(variant, feature):
    with pytest.raises(axiomatic.SourceError, match=feature):
        observation(EXCLUSIVES, "riscv", variants=[variant])


@pytest.mark.parametrize("variant", ["NoRMW", "splittedrmw", "lrscdiffok", "cutoff", "oota"])
def test_a_variant_that_changes_events_is_not_ignored(variant):
    with pytest.raises(axiomatic.SourceError, match=f"the variant {variant}: .* not supported"):
        observation(EXCLUSIVES, "riscv", variants=[variant])


def test_a_model_that_names_ex_has_no_exclusives_in_x():
    old = "flag ~empty X & domain(rmw) as reserving\nflag ~empty X & R & W as amo\n"
    assert flags(EXCLUSIVES, old) == ["amo", "reserving"]
    new = old + "flag ~empty [EX]; rmw; [EX] as pair\nflag ~empty EX & R & W as never"
    assert flags(EXCLUSIVES, new) == ["amo", "pair"]


def test_dartagnans_names_need_no_include():
    text = """Total store order "with C in a comment"
        (* Its comments do not nest: f(*p). *)
        let fenced = po; [mfence]; po
        let kept = po & (R * M | W * W | A * M | M * A)
        acyclic po-loc | rf | co | fr
        irreflexive (kept | fenced | rfe | co | fr)^+
        show kept as ppo, fenced as mfence"""
    model = axiomatic.parse_model(text)
    assert axiomatic.run(axiomatic.parse(LOCKED_SB), model).observation == "Never"
    assert axiomatic.run(axiomatic.parse(LOCKED_SB.replace("XCHG", "MOV")), model).observation == "Sometimes"


def test_an_update_of_c_is_a_read_and_a_write_only_in_dartagnans_dialect():
    checks = """acyclic po | rf | co | fr | [SC]
        flag ~empty [R & ACQ & RMW]; rmw; [W & REL & RMW] as halves
        flag ~empty R & W & ACQ_REL as whole"""
    assert flags(COMPARES, checks) == ["halves"]
    assert flags(COMPARES, 'include "cos.cat"\n' + checks) == ["whole"]


@pytest.mark.parametrize("initial", ["{}", "{ y = 5; }"], ids=["succeeds", "fails"])
def test_casdep_leads_to_the_read_of_a_compare_exchange(initial):
    model = "acyclic co | [SC]\nflag ~empty [R \\ RMW]; casdep; [R] as casdep\nflag ~empty addr as addr"
    assert flags(COMPARES.replace("{}", initial), model) == ["casdep"]


def test_c11_allows_load_buffering_and_orders_by_consume():
    assert observation("LB", None, conf="cpp11.cfg") == observation("LB", "c11") == "Sometimes"
    passing = """C consume
    { int *p = &old; }
    P0(int *fresh, atomic_int **p) { *fresh = 1; atomic_store_explicit(p, fresh, memory_order_release); }
    P1(atomic_int **p) { int *q = atomic_load_explicit(p, memory_order_ORDER); int r = *q; }
    exists (1:q=fresh /\\ 1:r=0)"""
    found = {
        o: axiomatic.run(axiomatic.parse(passing.replace("ORDER", o)), "c11") for o in ("consume", "relaxed")
    }
    assert (found["consume"].observation, found["consume"].flags) == ("Never", [])
    assert (found["relaxed"].observation, found["relaxed"].flags) == ("Sometimes", ["*undef*"])


@pytest.mark.parametrize("test", ["MP", "LB", "SB", "IRIW"])
def test_ztso_is_total_store_order(test):
    assert observation(test, "riscv-tso.cat") == observation(test, "tso")


@pytest.mark.parametrize("file", [name for name, row in STAND_INS.items() if row.checks])
def test_the_checks_as_herd7_divides_them_allow_what_the_built_in_model_does(file):
    built_in = axiomatic.load_model(file)
    divided = to_skip_from(built_in, file, frozenset())
    assert divided.axioms != built_in.axioms
    for test in map(axiomatic.load, ("MP", "LB", "SB", "CoRR")):
        assert axiomatic.run(test, divided).states == axiomatic.run(test, built_in).states


@pytest.mark.parametrize(
    ("test", "model", "check", "expected"),
    [
        ("MP", "sc.cat", "sc", "Sometimes"),
        ("MP", "x86tso.cat", "tso", "Sometimes"),
        ("CoRR", "ppc.cat", "scperlocation", "Sometimes"),
        ("CoRR", "riscv.cat", "Coherence", "Never"),
        # Arm's file orders two reads of a location in `external`, and our own in `internal`.
        ("CoRR", "aarch64.cat", "external", "Sometimes"),
        ("CoRR", "aarch64", "external", "Never"),
    ],
)
def test_a_stand_in_skips_as_herd7_does(test, model, check, expected):
    assert observation(test, model) == "Never"
    assert observation(test, model, skip=[check]) == expected
