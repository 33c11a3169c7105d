"""Programs on which `robust`, `live`, `crash` or an explorer could give a wrong or a weak verdict."""

import os
from pathlib import Path

import pytest

import axiomatic

LKMM = os.environ.get("LKMM", "")
EX86 = Path(__file__).parents[2] / "catalogs/models/ex86.cat"


def ax(text):
    return axiomatic.parse(text, "test.ax")


def c(*bodies, start=0):
    threads = "\n".join(f"P{n}(atomic_int* x) {{ {body} }}" for n, body in enumerate(bodies))
    return axiomatic.parse(f"C test\n{{ x = {start}; }}\n{threads}\nexists (x=1)", "test.litmus")


@pytest.mark.parametrize(("expected", "verdict"), [(0, "robust"), (1, "not-robust")])
@pytest.mark.parametrize("engine", ["table", "sat"])
def test_a_cas_reads_without_its_fence_only_if_it_fails(expected, verdict, engine):
    program = ax(f"""shared x, y;
        thread A {{ x = 1; store(y, 1, release); }}
        thread B {{ local r = y; local s = cas(x, {expected}, 2, release); }}""")
    assert axiomatic.robust(program, "power", engine=engine).verdict == verdict


@pytest.mark.parametrize(("order", "verdict"), [("release", "robust"), ("relaxed", "not-robust")])
def test_the_static_test_knows_that_a_cas_writes_only_after_its_fence(order, verdict):
    program = ax(f"""shared data, flag;
        thread W {{ while (true) {{ data = 1; local s = cas(flag, 0, 1, {order}); fence(); }} }}
        thread R {{ while (true) {{ local a = load(flag, acquire); local b = load(data, acquire); }} }}""")
    assert axiomatic.robust(program, "power", timeout=30).verdict == verdict


@pytest.mark.parametrize("wait", ["await", "assume"])
def test_a_lock_by_cas_is_robust_as_release_acquire(wait):
    program = ax(f"""shared lock, count;
        thread P(i in 0..1) {{ while (true) {{
          {wait}(cas(lock, 0, 1, acq_rel));
          count = !count;
          local old = xchg(lock, 0, acq_rel);
        }} }}""")
    assert axiomatic.robust(program, "power", method="monitor").verdict == "robust"
    answer = axiomatic.robust(program, "power", method="static")
    assert answer.verdict == "robust"
    assert "release/acquire" in answer.method


@pytest.mark.parametrize(("order", "verdict"), [("acquire", "robust"), ("relaxed", "not-robust")])
def test_only_an_assumption_about_an_acquire_holds_back_later_writes(order, verdict):
    program = ax(f"""shared v[2];
        thread P(i in 0..1) {{ while (true) {{ assume(load(v[i], {order}) == 1); v[1 - i] = 1; }} }}""")
    assert axiomatic.robust(program, "power", timeout=30).verdict == verdict


@pytest.mark.parametrize("method", ["forward", "backward", "unroll"])
def test_a_thread_is_seen_at_a_choice_that_nothing_uses(method):
    program = ax("shared x; thread P { x = 1; local t = any(0, 1); b: x = 2; } never (x == 1 && !P@b);")
    assert axiomatic.check(program, "sc", method=method).verdict == "reachable"


@pytest.mark.parametrize("method", ["forward", "backward", "unroll"])
def test_a_failed_assertion_goes_before_the_fault_that_it_guards(method):
    program = ax("shared x, y; thread A { local p = 0; local r = x; assert(p != 0); y = *p; }")
    assert axiomatic.check(program, "speculative", method=method).verdict == "reachable"


WEAK = "atomic_compare_exchange_weak_explicit(x, &e, 1, memory_order_release, memory_order_relaxed)"
FAIRNESS = [("sc", "unified"), ("tso", "unified"), ("ra", "unified"), ("rc11", "memory"), ("power", "memory")]


@pytest.mark.parametrize(("model", "fairness"), FAIRNESS)
@pytest.mark.parametrize(
    ("body", "start", "verdict"),
    [
        (f"int e = 0; int r = {WEAK};", 5, "holds"),
        (f"int e = 0; while (!{WEAK}) {{ e = 0; }}", 0, "holds"),
        (f"int e = 0; while (!{WEAK}) {{ e = 0; }}", 5, "fails"),
        (f"int e = 0; if (!{WEAK}) {{ while (1) {{ }} }}", 0, "fails"),
    ],
)
def test_a_weak_cas_neither_blocks_nor_fails_for_ever(body, start, verdict, model, fairness):
    assert axiomatic.live(c(body, start=start), model, fairness=fairness, timeout=30).verdict == verdict


@pytest.mark.parametrize(("model", "fairness"), FAIRNESS)
@pytest.mark.parametrize(("body", "verdict"), [("lock(x); unlock(x);", "holds"), ("lock(x);", "fails")])
def test_a_thread_waits_for_a_lock_only_while_it_is_held(body, verdict, model, fairness):
    assert axiomatic.live(c(body, body), model, fairness=fairness, timeout=30).verdict == verdict


@pytest.mark.parametrize("fairness", ["unified", "memory"])
def test_a_failed_assumption_about_a_cas_does_block(fairness):
    program = ax("shared x; thread P(i in 0..1) { assume(cas(x, 0, 1)); x = 0; }")
    assert axiomatic.live(program, "sc", fairness=fairness).verdict == "fails"


@pytest.mark.skipif(not LKMM, reason="LKMM is not set")
def test_the_kernels_cmpxchg_does_not_block_and_fails_only_on_another_value():
    model = axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg")
    text = """C test
        { }
        P0(int* x, int* y) { WRITE_ONCE(*x, 1); smp_store_release(y, 1); }
        P1(int* x, int* y) { int r = READ_ONCE(*y); int s = cmpxchg(x, 0, 2); }
        exists (x=1)"""
    program = axiomatic.parse(text, "test.litmus", model=model)
    assert axiomatic.live(program, model, fairness="memory").verdict == "holds"
    assert axiomatic.robust(program, model).verdict == "robust"


def test_a_race_does_not_end_the_list_of_memories(tmp_path):
    model = tmp_path / "racy.cat"
    model.write_text(EX86.read_text() + r"undefined_unless empty [W \ IW]; (loc & ext); [W \ IW] as race")
    program = ax("shared x; thread A { x = 1; } thread B { x = 2; }")
    assert axiomatic.crash(program, str(model)).states == ["x=0;", "x=1;", "x=2;"]


@pytest.mark.parametrize("fairness", ["unified", "memory"])
def test_a_kernel_lock_does_not_pass_for_progress(fairness):
    assert axiomatic.live(c("__lock(x);", "__lock(x);"), "sc", fairness=fairness).verdict == "fails"


def test_equal_code_with_other_pointers_leaves_every_memory():
    code = ["mfence"] * 7 + ["movq $1,(%rax)", "movq (%rbx),%rcx", "addq $1,%rcx", "movq %rcx,(%rdx)"]
    rows = "".join(f"{line} | {line} ;\n" for line in code)  # Too long for the table to be chosen.
    start = "0:rax=x; 0:rbx=y; 0:rdx=a; 1:rax=y; 1:rbx=x; 1:rdx=b;"
    program = axiomatic.parse(f"X86_64 test\n{{ {start} }}\nP0 | P1 ;\n{rows}exists (x=1)", "test.litmus")
    states = axiomatic.crash(program).states
    assert len(states) == 36
    assert states == axiomatic.crash(program, engine="table").states


def test_a_pointer_that_is_rebuilt_from_a_number_may_point_anywhere():
    program = ax("""shared a, b, pa = &a, pb = &b;
        thread T { local r, q, p; r = pa; q = pb; p = &a + -r + q; *p = 1; }
        thread U { local s; s = b; }
        exists (U.s == 1);""")
    assert axiomatic.check(program, "sc", method="forward").verdict == "reachable"


def test_endless_new_memories_do_not_starve_the_first_run():
    program = ax("""shared boots, x, y;
        volatile n;
        thread T { while (n < 200) n++; x = 1; y = 1; }
        recover { boots++; assert(!(y == 1 && x == 0)); }""")
    assert axiomatic.check(program, "ex86").verdict == "reachable"


def test_a_pointer_into_a_large_array_costs_only_the_cells_that_it_meets():
    program = ax("""shared a[10000], f;
        thread T { local p; p = &a[0]; while (f == 0) { *p = 1; p = &a[1]; } }
        thread U { f = 1; }
        exists (a[2] == 1);""")
    assert axiomatic.check(program, "tso", method="backward").verdict == "unreachable"
