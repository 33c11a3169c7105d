"""Programs on which a shortcut, or a partial execution, is apt to give a wrong definite verdict."""

import os

import pytest

import axiomatic
from helpers.commands import invoke

LKMM = os.environ.get("LKMM", "")


def ax(text):
    return axiomatic.parse(text, "test.ax")


def test_an_idle_iteration_races_with_what_follows_the_loop():
    program = axiomatic.parse("""C spin
    {}
    P0(atomic_int *f, atomic_int *d, int *x) {
        while (!atomic_load_explicit(f, memory_order_relaxed)) { if (*x) {} }
        atomic_store_explicit(d, 1, memory_order_relaxed);
    }
    P1(atomic_int *f, atomic_int *d, int *x) {
        atomic_store_explicit(f, 1, memory_order_relaxed);
        if (atomic_load_explicit(d, memory_order_relaxed)) *x = 1;
    }
    exists (x=2)""")
    assert axiomatic.check(program, "rc11").verdict == "undefined"
    assert axiomatic.races(program, "rc11").verdict == "racy"


@pytest.mark.parametrize("model", ["aarch64", "riscv"])
def test_a_failed_update_does_not_order_the_way_to_the_bound(model):
    program = ax("""shared x, y, z, w;
    thread A {
        local r = x; cas(z, r, 1);
        if (z == 0) { local n = 0; while (w == 0) { n = n + 1; if (n == 3) { y = 1; break; } } }
    }
    thread B { local s = y; x = s; assert(s == 0); }""")
    assert axiomatic.check(program, model, unroll=1).verdict == "bounded"
    assert axiomatic.check(program, model).verdict == "reachable"


@pytest.mark.parametrize("engine", ["table", "sat", "enumerate"])
@pytest.mark.parametrize(("expected", "verdict"), [(9, "reachable"), (0, "unreachable")])
def test_no_data_dependency_ends_at_an_update_that_fails(expected, verdict, engine):
    text = f"""RISCV MP
    {{ 0:x10=x; 0:x11=y; 0:x5=1; 1:x10=x; 1:x11=y; 1:x7={expected}; }}
    P0           | P1                   ;
    sw x5,0(x10) | lw x5,0(x11)         ;
    fence w,w    | amocas.w x7,x5,(x10) ;
    sw x5,0(x11) |                      ;
    exists (1:x5=1 /\\ 1:x7=0)"""
    assert axiomatic.check(axiomatic.parse(text), engine=engine).verdict == verdict


def test_data_race_names_any_undefined_behaviour(tmp_path):
    (path := tmp_path / "odd.cat").write_text('include "cos.cat"\nundefined_unless empty rfe as Dr')
    program = ax("shared x; thread A { x = 1; } thread B { local r = x; }")
    assert axiomatic.check(program, axiomatic.load_model(path)).verdict == "undefined"
    assert axiomatic.check(program, axiomatic.load_model(path, skip=["data-race"])).verdict == "unreachable"
    with pytest.raises(axiomatic.InputError, match="no check named data-race"):
        axiomatic.load_model("sc", skip=["data-race"])


def test_compare_keeps_the_verdict_of_a_fault():
    program = ax("""shared x, y, a[2];
    thread A { x = 2; y = 1; }
    thread B { local r = y; local s = x; if (r) a[s - 2] = 1; }
    exists (B.r == 1);""")
    comparison = axiomatic.compare(program, ["sc", "power"])
    assert comparison.verdicts == {"sc": "reachable", "power": "undefined"}
    assert comparison.differs


INDEXED = "shared x, a[2]; thread A { x = 2; } thread B { local r = x; }\n"


@pytest.mark.parametrize(
    ("model", "method"), [("sc", "forward"), ("tso", "backward"), ("ex86", None), ("power", None)]
)
@pytest.mark.parametrize(
    ("claim", "verdict", "violation"),
    [
        ("exists (a[B.r] == 0)", "undefined", "memory"),
        ("forall (4 / B.r < 9)", "undefined", "arithmetic"),
        ("never (4 % x == 9)", "undefined", "arithmetic"),
        ("forall (4 % x == 0)", "unreachable", None),
        ("exists (B.r < 2 && a[B.r] == 0)", "reachable", None),
        ("forall (B.r == 0 || 4 / B.r == 2)", "unreachable", None),
        ("never (B.r ? 4 / B.r == 1 : a[B.r])", "unreachable", None),
        ("exists (false && a[B.r])", "unreachable", None),
    ],
)
def test_an_error_in_a_property_is_undefined(claim, verdict, violation, model, method):
    answer = axiomatic.check(ax(f"{INDEXED}{claim};"), model, method=method)
    assert (answer.verdict, answer.violation) == (verdict, violation)


def test_run_refuses_an_error_in_a_property(tmp_path):
    (path := tmp_path / "test.ax").write_text(f"{INDEXED}exists (a[B.r] == 0);")
    result = invoke("run", path, "-m", "sc")
    assert result.exit_code == 2
    assert "test.ax:2:" in result.output and "index out of range" in result.output


@pytest.mark.skipif(not LKMM, reason="LKMM is not set")
@pytest.mark.parametrize("engine", ["table", "sat"])
@pytest.mark.parametrize(
    ("enter", "leave", "wait"),
    [
        ("rcu_read_lock();", "rcu_read_unlock();", "synchronize_rcu();"),
        ("int i = srcu_read_lock(s);", "srcu_read_unlock(s, i);", "synchronize_srcu(s);"),
    ],
    ids=["rcu", "srcu"],
)
@pytest.mark.parametrize(
    ("reader", "updater", "other", "verdict"),
    [
        ("if (READ_ONCE(*x)) r = *d;", "*d = 1; WAIT WRITE_ONCE(*x, 1);", "WRITE_ONCE(*z, 1);", "race-free"),
        (
            "WRITE_ONCE(*x, 1);",
            "if (READ_ONCE(*x)) { WAIT r = READ_ONCE(*x); smp_mb(); r = *d; }",
            "*d = 1; smp_store_release(z, 1);",
            "race-free",
        ),
        ("WRITE_ONCE(*x, 1);", "if (READ_ONCE(*x)) { r = *d; WAIT }", "*d = 1;", "racy"),
        ("", "WAIT r = *d;", "*d = 1;", "racy"),
    ],
    ids=["after", "held-up", "deadlock", "not-held-up"],
)
def test_a_reader_that_spins_is_still_in_its_section(
    reader, updater, other, verdict, enter, leave, wait, engine
):
    model = axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg")
    shared = "int *x, int *z, int *d, struct srcu_struct *s"
    text = f"""C spin
    {{}}
    P0({shared}) {{ int r; {enter} {reader} while (!smp_load_acquire(z)) {{}} {leave} }}
    P1({shared}) {{ int r; {updater.replace("WAIT", wait)} }}
    P2({shared}) {{ {other} }}
    exists (x=2)"""
    assert axiomatic.races(axiomatic.parse(text, model=model), model, engine=engine).verdict == verdict


@pytest.mark.parametrize(("claim", "verdict"), [("a[x]", "undefined"), ("x < 2 && a[x]", "unreachable")])
def test_an_error_in_a_crash_claim_is_undefined(claim, verdict):
    program = ax(f"shared x, a[2]; thread A {{ x = 2; }} never crashed ({claim});")
    assert axiomatic.check(program, "ex86").verdict == verdict
