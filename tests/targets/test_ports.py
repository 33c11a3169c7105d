"""Linux's mappings to hardware, by themselves and against the kernel's own model."""

from pathlib import Path

import pytest

import axiomatic
from helpers.kernel import HARDWARE, LKMM, litmus, model, needs_linux, random_thread
from helpers.sampling import random_cases


def _check_inclusion(read):
    """Gives whether the kernel's model allows a state that SC does not, or None if it raises a flag."""
    allowed = axiomatic.run(read("linux"), model("linux"))
    if allowed.flags:
        return None
    sequential = set(axiomatic.run(read("sc"), "sc").states)
    for name in HARDWARE:
        assert sequential <= set(axiomatic.run(read(name), name).states) <= set(allowed.states), name
    return sequential != set(allowed.states)


@needs_linux
@random_cases(60, decided=0.15)
def test_no_hardware_allows_more_than_the_model_on_random_cycles(random):
    cells = "xyz"[: random.choice([2, 2, 3])]
    bodies = [random_thread(random, cell, cells[n - 1]) for n, cell in enumerate(cells)]
    shown = "; ".join([*cells, *(f"{n}:r{r}" for n in range(len(cells)) for r in (0, 1))])
    parameters = "int *x, int *y, int *z, spinlock_t *l, spinlock_t *m"
    return bool(_check_inclusion(lambda name: litmus(name, parameters, bodies, f"locations [{shown}]")))


@needs_linux
def test_no_hardware_allows_more_than_the_model_on_the_kernels_tests():
    tests = sorted(Path(LKMM, "litmus-tests").glob("*.litmus"))
    weak = [
        _check_inclusion(lambda name, test=test: axiomatic.load(test, model=model(name))) for test in tests
    ]
    assert weak.count(True) >= 10


SB = "WRITE_ONCE(*{0}, 1); {2} int r = READ_ONCE(*{1});"


@pytest.mark.parametrize(
    ("between", "ordered"),
    [
        ("smp_mb();", "tso aarch64 power riscv"),
        ("smp_wmb(); smp_rmb();", ""),
        ("smp_mb__after_atomic();", "aarch64 power riscv"),
        ("smp_mb__after_unlock_lock();", "power"),
        ("atomic_inc(&own);", "tso"),
        ("xchg(&own, 1);", "tso aarch64 power riscv"),
        ("cmpxchg(&own, 0, 1);", "tso aarch64 power riscv"),
        ("cmpxchg(&own, 5, 1);", "tso power"),
        ("smp_store_release(&own, 1); smp_load_acquire(&own);", "aarch64"),
        ("spin_lock(&own);", "tso riscv"),
    ],
)
def test_what_orders_a_write_before_a_read(between, ordered):
    bodies = [f"int own; {SB.format(*cells, between)}" for cells in ("xy", "yx")]
    for name in HARDWARE:
        program = litmus(name, "int *x, int *y", bodies, "exists (0:r=0 /\\ 1:r=0)")
        assert (axiomatic.check(program, name).verdict == "unreachable") == (name in ordered.split()), name


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("power", "synchronize_rcu();", "3:14: .*power has no grace periods"),
        ("tso", "srcu_read_lock(x);", "'srcu_read_lock' is a Linux kernel primitive"),
        ("rc11", "smp_mb();", "3:14: .*which rc11 does not know"),
        ("pso", "spin_lock(x);", "which pso does not know"),
    ],
)
def test_refusals(name, call, message):
    with pytest.raises(axiomatic.InputError, match=message):
        axiomatic.check(litmus(name, "int *x", [call]), name)


@pytest.mark.parametrize(("wait", "verdict"), [("acquire", "unreachable"), ("relaxed", "reachable")])
def test_our_definitions_take_a_newer_models_spelling(wait, verdict):
    newer = axiomatic.parse_model(
        """"upper case"
        enum Accesses = 'ONCE || 'ACQUIRE || 'RELEASE || 'MB
        include "cos.cat"
        acyclic po-loc | rf | co | fr
        acyclic [ACQUIRE | MB]; po | po; [RELEASE | MB] | rfe | co | fr""",
        variants=["lkmmv2"],
    )
    bodies = ["WRITE_ONCE(*x, 1); xchg(y, 1);", f"smp_cond_load_{wait}(y, VAL); BUG_ON(!READ_ONCE(*x));"]
    assert axiomatic.check(litmus("sc", "int *x, int *y", bodies), newer).verdict == verdict
