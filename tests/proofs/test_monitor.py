"""The monitor from the axioms, alone: against the unrolling, and on loops that no unrolling decides."""

import pytest

import axiomatic
from axiomatic.proofs.answers import ProgramError
from axiomatic.support.errors import InputError
from helpers import kernel, monitored
from helpers.sampling import give_up, random_cases

HARDWARE = ["power", "aarch64", "riscv"]
PETERSON = """shared want[2], victim;
thread P(i in 0..1) {{ while (true) {{
  want[i] = 1; {} victim = i; {} await(want[1 - i] == 0 || victim != i); {} want[i] = 0;
}} }}"""
# The unordered pair is in code that no value leads to.
BY_VALUES = """shared x, y;
thread A { local r; while (true) { x = 1; fence(); if (y == 2) { y = 0; r = x; x = 2; r = y; } fence(); } }
thread B { local r; while (true) { r = x; fence(); y = r; fence(); assert(r < 2); } }"""
STORE_BUFFERING = "shared x[2]; thread P(i in 0..1) { while (true) { x[i] = 1; local r = x[1 - i]; } }"
IDLE_BUFFERING = "shared x[2]; thread P(i in 0..1) { while (true) if (x[i] == 1) x[1 - i] = 1; }"
COHERENT = 'include "cos.cat" acyclic po-loc | rf | co | fr empty rmw & (fre; coe)'


def ax(text):
    return axiomatic.parse(text, "test.ax")


def monitor(text, model, **more):
    return axiomatic.robust(ax(text), model, method="monitor", **more)


def agrees(text, model):
    found = monitor(text, model)
    if found.verdict == "unknown":
        give_up()
    assert found.verdict == axiomatic.robust(ax(text), model, method="unroll").verdict, text


@pytest.mark.parametrize("model", [*HARDWARE, "rc11", "sra", "pso"])
@random_cases(8, decided=0.7)
def test_it_agrees_with_the_unrolling(model, random):
    agrees(monitored.text(monitored.bodies(random, model)), model)


@random_cases(20, decided=0.7)
def test_it_agrees_under_random_models(random):
    model = axiomatic.parse_model(monitored.model(random))
    agrees(monitored.text(monitored.bodies(random, "", length=3)), model)


@pytest.mark.parametrize("model", HARDWARE)
@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("r = FROM; TO = 1;", "not-robust"),
        ("r = FROM; z[i] = r; TO = 1;", "not-robust"),  # The early value goes on to another store.
        ("r = FROM; s = FROM; TO = 1;", "not-robust"),
        ("r = xchg(FROM, 2); TO = 1;", "not-robust"),  # The last write goes before the update's.
        ("r = FROM; assume(r); TO = 1;", "not-robust"),  # No prefix of this is an execution of SC.
        ("r = FROM; TO = r + 1;", "robust"),
        ("r = FROM; if (!r) TO = 1;", "robust"),
        ("r = FROM; z[r & 0] = 1; TO = 1;", "robust"),
    ],
)
def test_load_buffering(model, body, verdict):
    body = body.replace("FROM", "x[i]").replace("TO", "x[1 - i]").replace("z[r & 0]", "z[i + (r & 0)]")
    assert (
        monitor(f"shared x[2], z[2]; thread P(i in 0..1) {{ local r, s; {body} }}", model).verdict == verdict
    )


@pytest.mark.parametrize(("between", "verdict"), [("", "not-robust"), ("fence rw,w", "robust")])
def test_a_write_can_come_between_a_pair_and_what_it_read(between, verdict):
    program = axiomatic.parse(
        f"""RISCV LB
        {{ 0:x10=x; 0:x11=y; 0:x7=1; 1:x10=x; 1:x11=y; }}
        P0                | P1           ;
        lr.w x5,0(x10)    | lw x5,0(x11) ;
        sc.w x8,x7,0(x10) | addi x5,x5,2 ;
        {between}         | sw x5,0(x10) ;
        sw x7,0(x11)      |              ;
        exists (x=1)""",
        "test.litmus",
    )
    assert {axiomatic.robust(program, method=method).verdict for method in ("monitor", "unroll")} == {verdict}


@pytest.mark.parametrize(
    ("fences", "verdict"),
    [
        ("sync sync sync", "robust"),
        ("sync sync -", "robust"),
        ("lwsync sync sync", "not-robust"),
        ("sync - sync", "not-robust"),
    ],
)
def test_petersons_lock_for_ever(fences, verdict):
    placed = (f"fence({kind});" if kind != "-" else "" for kind in fences.split())
    assert monitor(PETERSON.format(*placed), "power").verdict == verdict


@pytest.mark.parametrize("model", [*HARDWARE, "rc11"])
def test_a_loop_that_is_robust_only_by_its_values(model):
    assert axiomatic.robust(ax(BY_VALUES), model, method="static").verdict == "unknown"
    assert axiomatic.robust(ax(BY_VALUES), model).verdict == "robust"
    assert axiomatic.fence(ax(BY_VALUES), model).cost == 0
    assert axiomatic.check(ax(BY_VALUES), model, method="robustness").verdict == "unreachable"


@pytest.mark.parametrize(
    "first",
    ["while (n < 2000) n = n + 1; x = 1;", "x = 1; while (faa(n, 1) < 2000) {}"],
    ids=["before the cycle", "within it"],
)
def test_a_long_witness_is_folded_and_has_a_normal_form(first):
    text = f"shared n, x, y; thread A {{ {first} local r = y; }} thread B {{ y = 1; fence(); local r = x; }}"
    violation = monitor(text, "power", computation=True).conclusion.explanation
    assert len(violation.witness.events) < 20 < 3900 < violation.witness.omission.events
    assert violation.computation.is_normal()
    assert [(x.location, y.location) for x, y in violation.reordered] == [("x", "y")]


@kernel.needs_linux
@pytest.mark.parametrize(
    ("enter", "leave", "wait"),
    [
        ("rcu_read_lock();", "rcu_read_unlock();", "synchronize_rcu();"),
        ("int i = srcu_read_lock(s);", "srcu_read_unlock(s, i);", "synchronize_srcu(s);"),
    ],
    ids=["rcu", "srcu"],
)
def test_a_violation_does_not_rest_on_cutting_a_read_side_section_short(enter, leave, wait):
    def verdict(wait):
        reader = f"{enter} WRITE_ONCE(*x, 1); int r = READ_ONCE(*y); {leave}"
        bodies = [reader, f"WRITE_ONCE(*y, 1); {wait} int r = READ_ONCE(*x);"]
        program = kernel.litmus("linux", "int *x, int *y, struct srcu_struct *s", bodies)
        return axiomatic.robust(program, kernel.model("linux"), method="monitor").verdict

    assert (verdict(wait), verdict("smp_mb();")) == ("unknown", "not-robust")


def test_a_fault_is_reported():
    with pytest.raises(ProgramError, match="division by zero"):
        monitor("shared x; thread A { while (true) x = 6 / (x + 1) - 7; }", "power")


def test_recursive_definitions_are_followed():
    model = f"{COHERENT} let rec near = po; far? and far = (rf | co | fr); (near | far)? irreflexive near"
    assert monitor(STORE_BUFFERING, axiomatic.parse_model(model)).verdict == "robust"


def test_load_buffering_that_sc_never_gets_to_is_excluded_under_any_model():
    text = "shared x[2], on; thread P(i in 0..1) { while (true) if (on) { local r = x[i]; x[1 - i] = 1; } }"
    model = axiomatic.parse_model(f"{COHERENT} acyclic [W]; po | rf | co | fr")
    assert monitor(text, model).verdict == "robust"
    assert monitor(text.replace("on;", "on = 1;"), model).verdict == "not-robust"


@pytest.mark.parametrize(
    ("axioms", "text", "reason"),
    [
        (
            f"{COHERENT} acyclic po | rf empty (po; fr) & (po; fr)^-1 as pairs",
            STORE_BUFFERING,
            "all of the axiom pairs",
        ),
        ('include "cos.cat" acyclic po | rf | co', STORE_BUFFERING, "each location coherent"),
        ('include "cos.cat" acyclic po-loc | rf | co | fr', STORE_BUFFERING, "updates atomic"),
        (f"{COHERENT} acyclic (po & (W * M)) | rf | co | fr", IDLE_BUFFERING, "excludes load buffering"),
    ],
)
def test_it_says_what_stands_in_the_way(axioms, text, reason):
    answer = monitor(text, axiomatic.parse_model(axioms))
    assert answer.verdict == "unknown" and reason in answer.method


def test_a_test_that_orders_nothing_is_named():
    text = "shared x[2], on;\nthread P(i in 0..1) { local r = x[i]; assume(r == 2); x[1 - i] = 1 + on; }"
    answer = monitor(text, "power")
    assert answer.verdict == "unknown" and "the read in line 2" in answer.method


@pytest.mark.parametrize("more", [{"unroll": 2}, {"engine": "sat"}, {"degree": 2}])
def test_a_bounded_search_is_not_the_monitor(more):
    with pytest.raises(InputError, match="mean bounded search"):
        monitor(STORE_BUFFERING, "power", **more)
