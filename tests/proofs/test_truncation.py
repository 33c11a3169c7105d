"""Under load buffering, a thread's later writes can feed its earlier reads."""

import os

import pytest

import axiomatic
from axiomatic.cat.removal import allows_fewer_spins, allows_prefixes
from axiomatic.proofs.undefined import possible_checks
from axiomatic.support import catalog

BUFFERING = ["power", "aarch64", "riscv", "arm", "aarch32", "speculative"]
LKMM = os.environ.get("LKMM")
kernel = pytest.mark.skipif(not LKMM, reason="LKMM does not name the kernel's tools/memory-model")


def echoed(body, question=""):
    """The second thread copies `out` back to `in`."""
    text = f"shared in, out, open; thread A {{ local r, n; {body} }} thread B {{ open = 1; in = out & 1; }}"
    return axiomatic.parse(text + question, "test.ax")


def verdict(program, model, **options):
    return axiomatic.check(program, model, explain=False, timeout=20, **options).verdict


@pytest.mark.parametrize("model", BUFFERING)
@pytest.mark.parametrize(
    ("body", "question", "expected"),
    [
        ("while (!open) assert(!in); FENCE out = 1;", "", "reachable"),
        ("while (!open) { r = 1 / (1 - in); r = 0; } FENCE out = 1;", "", "undefined"),
        (
            "r = in; assume(r); while (n < 4 && any(0,1)) n++; FENCE out = n / 4;",
            "exists (A.r);",
            "reachable",
        ),
        ("r = in; FENCE mark: r = 0; out = 1;", "never (A@mark && A.r);", "reachable"),
        ("r = in; open = r + 1; open = 0; FENCE out = 1;", "never (open == 2);", "reachable"),
    ],
)
def test_a_later_write_is_not_lost(body, question, expected, model):
    assert verdict(echoed(body.replace("FENCE", ""), question), model) == expected
    # A fence leaves only the copy to reorder, and hardware keeps its dependency.
    fenced = verdict(echoed(body.replace("FENCE", "fence();"), question), model)
    assert fenced == (expected if model == "speculative" else "unreachable")


@pytest.mark.parametrize("model", BUFFERING)
@pytest.mark.parametrize(("unlock", "expected"), [("fence();", "unreachable"), ("{}", "reachable")])
def test_a_write_beyond_a_fence_is_not_early(unlock, expected, model):
    text = f"""shared hint, lock = 1;
    thread A {{ local t = hint; cs: {unlock} lock = 0; }}
    thread B {{ local r = lock; hint = 1; fence(); await(lock == 0); fence(); cs: {{}} }}
    never (A@cs && B@cs);"""
    assert verdict(axiomatic.parse(text, "test.ax"), model) == expected


@pytest.mark.parametrize("method", ["forward", "backward"])
def test_an_explorer_goes_on_after_a_failed_assertion(method):
    assert verdict(echoed("assert(!in); out = 1;"), "speculative", method=method) == "reachable"


def test_a_bound_is_complete_only_if_the_model_orders_branches():
    program = echoed("r = in; while (n < 3 * r) n++; if (n == 3) out = 1;", "exists (A.r);")
    careless = axiomatic.load_model("power", skip=["no-thin-air"])
    assert [verdict(program, model, unroll=1) for model in ("power", careless)] == ["unreachable", "bounded"]
    assert [axiomatic.run(program, model, unroll=1).complete for model in ("power", careless)] == [
        True,
        False,
    ]


def test_any_model_that_allows_a_value_cycle_guesses():
    text = "shared x, y; thread A { y = x & 3; } thread B { x = y & 3; } exists (x == 2);"
    models = [axiomatic.load_model("power", skip=[name]) for name in ("no-thin-air", "atomicity")]
    assert [verdict(axiomatic.parse(text, "test.ax"), m) for m in models] == ["reachable", "unreachable"]


def test_which_built_in_models_allow_fewer_spins_and_prefixes():
    models = [axiomatic.load_model(name) for name in catalog.names("models")]
    assert [model.name for model in models if not allows_fewer_spins(model)] == ["c11"]  # It picks orders.
    others = ["bpf", "c11", "speculative-tso"]
    assert {model.name for model in models if not allows_prefixes(model)} == {*BUFFERING, *others}


@pytest.mark.parametrize(
    ("axiom", "prefixes", "spins"),
    [
        ("empty (W \\ IW) \\ domain(rf)", False, False),
        ("empty ([W]; po; [W]) \\ (po; [R]; po)", True, False),
        ("empty ([R]; po; [R]) \\ (po; [W]; po)", True, True),
        ("empty R \\ domain(po; [W])", False, True),
        ("~empty rfe", False, False),
    ],
)
def test_what_a_model_allows_is_read_from_its_axioms(axiom, prefixes, spins):
    model = axiomatic.parse_model(f'include "cos.cat" acyclic po | rf {axiom}')
    assert (allows_prefixes(model), allows_fewer_spins(model)) == (prefixes, spins)


def kernel_verdict(text, **options):
    model = axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg")
    return verdict(axiomatic.parse(text, model=model), model, **options)


@kernel
def test_a_thread_that_halts_in_a_read_side_section_holds_up_the_grace_period():
    text = """C halted
    { int live = 1; }
    P0(int *live, int *data, int *go) {
        rcu_read_lock();
        if (READ_ONCE(*live)) { int r = *data; }
        while (!READ_ONCE(*go)) {}
        rcu_read_unlock();
    }
    P1(int *live, int *data, int *go) { WRITE_ONCE(*go, 1); WRITE_ONCE(*live, 0); WAIT; *data = 1; }
    exists (live=1)"""
    assert kernel_verdict(text.replace("WAIT", "synchronize_rcu()")) == "unreachable"
    assert kernel_verdict(text.replace("WAIT", "smp_mb()")) == "undefined"


@kernel
def test_an_assertion_on_the_way_to_a_deadlock_fails():
    text = """C abba
    {}
    P0(spinlock_t *a, spinlock_t *b, int *x) {
        spin_lock(a); WRITE_ONCE(*x, 1); spin_lock(b); WRITE_ONCE(*x, 0); spin_unlock(b); spin_unlock(a);
    }
    P1(spinlock_t *a, spinlock_t *b, int *x) {
        spin_lock(b); int r = READ_ONCE(*x); assert(r == 0); spin_lock(a); spin_unlock(a); spin_unlock(b);
    }"""
    assert kernel_verdict(text) == "reachable"


KERNEL_COUNTER = """C counter
{}
P0(atomic_t *x) { int v = atomic_read(x); int old;
  for (;;) { old = atomic_cmpxchg_relaxed(x, v, v + 1); if (old == v) break; v = old; } }
P1(atomic_t *x) { OTHER }
forall (x=3)"""


@kernel
@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("atomic_inc(x); atomic_inc(x);", "unreachable"),
        ("atomic_inc(x); atomic_set(x, atomic_read(x) + 1);", "reachable"),
    ],
)
def test_a_retry_loop_is_decided_under_the_kernels_model(other, expected):
    assert kernel_verdict(KERNEL_COUNTER.replace("OTHER", other), method="unroll") == expected


@kernel
@pytest.mark.parametrize(("other", "may_race"), [("atomic_inc(x);", False), ("int r = *x;", True)])
def test_the_read_of_an_update_is_marked(other, may_race):
    model = axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg")
    program = axiomatic.parse(KERNEL_COUNTER.replace("OTHER", other), model=model)
    assert bool(possible_checks(program, model)) == may_race
