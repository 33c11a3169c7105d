"""Retry loops without their earlier retries, against the loops themselves."""

import pytest

import axiomatic
from axiomatic.loading import model_named
from axiomatic.proofs.last_retries import with_last_retries
from helpers.sampling import random_cases

INCREMENT = "local v = x; while (!cas(x, v, v + 1)) v = x;"
_RETRIES = (
    "v = x; while (!cas(x, v, v + 1)) v = x;",
    "while (!cas(x, v, v + 2, release)) { v = load(x, acquire); r = y; }",
    "while (v < 2 && !cas(x, v, v + 1)) v = x;",
    "while (1) { n = x; if (n == v) break; v = n; }",
    "while (1) { if (cas(x, v, 3)) break; r = v; v = x; }",  # It remembers two reads.
    "while (!cas(x, v, 3)) { v = x; n = n + 1; }",  # It counts.
    "while (!cas(x, v, 3)) { v = x; y = v; }",  # It writes.
)
_OTHERS = ("x = 1; x = 2; x = 0;", "r = y; x = r + 1; y = 1; x = 2;", "y = 1; faa(x, 1, release); faa(x, 1);")


def looser(text, model="power"):
    model = model_named(model) if isinstance(model, str) else model
    return with_last_retries(axiomatic.parse(text, "test.ax"), model)


@random_cases(40, decided=0.3)
def test_no_outcome_is_lost(random):
    model = random.choice(("sc", "rc11", "power", "aarch64"))
    text = f"""shared x, y;
        thread A {{ local r, v, n; {random.choice(_RETRIES)} {random.choice(("", "y = 2;", "r = r + y;"))} }}
        thread B {{ local r; {random.choice(_OTHERS)} }}
        exists (x == 0 && y == 0 && A.r == 0 && A.v == 0 && A.n == 0 && B.r == 0);"""
    if (program := looser(text, model)) is None:
        return False
    assert not program.has_loops
    listed = axiomatic.run(axiomatic.parse(text, "test.ax"), model, unroll=4, count=False)
    assert set(listed.values) <= set(axiomatic.run(program, model, count=False).values), text
    return True


@pytest.mark.parametrize("body", [*_RETRIES[4:], "while (!cas(x, v, 3)) { v = x; assert(v != 2); }"])
def test_a_retry_that_does_more_than_look_stays(body):
    assert looser(f"shared x, y; thread A {{ local r, v, n; {body} }}") is None


def test_what_sees_between_retries_keeps_them():
    text = f"shared x; thread A {{ {INCREMENT} }}"
    assert looser(text)
    assert looser(text + " never (A.v == 1);") is None


def test_a_model_that_needs_a_dependency_keeps_them():
    model = axiomatic.parse_model("empty ([R]; po; [W]) \\ (ctrl | rmw)")
    assert (
        with_last_retries(axiomatic.parse(f"shared x; thread A {{ {INCREMENT} }}", "test.ax"), model) is None
    )


@pytest.mark.parametrize(("total", "verdict"), [(4, "unreachable"), (3, "reachable")])
def test_a_proof_needs_no_bound_on_the_retries(total, verdict):
    text = f"shared x; thread A(i in 1..4) {{ {INCREMENT} }} forall (x == {total});"
    answer = axiomatic.check(axiomatic.parse(text, "test.ax"), "power", method="unroll", explain=False)
    assert answer.verdict == verdict
    assert ("earlier retries" in answer.method) == (verdict == "unreachable")


def test_a_retry_without_a_reason_is_no_bug():
    text = "shared x, y; thread A { local r = 1; while (!cas(x, 0, 1)) r = y; assert(r == 1); }"
    assert looser(text)
    assert (
        axiomatic.check(axiomatic.parse(text, "test.ax"), "power", method="unroll").verdict == "unreachable"
    )


def test_a_race_in_an_early_retry_is_found():
    text = """shared x, y;
        thread A { local v; while (!cas(x, 2, 3, acquire)) v = load(y, nonatomic); }
        thread B { store(y, 1, nonatomic); store(x, 2, release); }"""
    assert axiomatic.check(looser(text, "rc11"), "rc11").verdict == "undefined"


def test_a_bug_that_needs_no_retry_is_found_without_one():
    text = "shared x; thread A { while (!cas(x, 0, 1)) x = 2; assert(0); }"
    answer = axiomatic.check(axiomatic.parse(text, "test.ax"), "power", method="unroll", explain=False)
    assert [how.bound for how in answer.conclusion.witness.graph.hows] == [0]


def test_a_reservation_from_before_the_loop_opens_another_way_round():
    rows = ("lr.w x8,0(x5)", "L0:", "lw x9,0(x6)", "beq x9,x0,L2", "sc.w x10,x7,0(x5)", "bne x10,x0,L1")
    after = ("addi x11,x0,1", "j L0", "L2:", "lw x12,0(x5)", "j L0", "L1:")
    code = "".join(f"{row} ;\n" for row in (*rows, *after))
    text = f"RISCV again\n{{ 0:x5=x; 0:x6=y; 0:x7=1; y=1; }}\nP0 ;\n{code}exists (0:x11=1)"
    assert with_last_retries(axiomatic.parse(text, "test.litmus"), model_named("riscv")) is None
