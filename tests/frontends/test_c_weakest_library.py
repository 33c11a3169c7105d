"""The library orders no more than a real one does, and waits where a real one does."""

import pytest

import axiomatic
from axiomatic.support.errors import SourceError
from helpers import kernel_files, threads
from helpers.kernel import HARDWARE, litmus, model, needs_linux

SHARED = "pthread_spinlock_t s[2]; pthread_once_t o; void init(void) {}"
DARTAGNAN = "void __LKMM_fence(int); int __LKMM_SPIN_LOCK(int *), __LKMM_SPIN_UNLOCK(int *);"


@pytest.mark.parametrize(
    ("first", "between"),
    [
        ("pthread_spin_lock(s + %d);", "pthread_spin_unlock(s + %d);"),
        ("(void)%d;", "(void)%d; pthread_once(&o, init);"),
    ],
)
def test_it_is_no_fence_under_tso(first, between):
    bodies = (
        f"{first % n} STORE({own}, 1, relaxed); {between % n} {result} = LOAD({other}, relaxed);"
        for n, (own, other, result) in enumerate(["xya", "yxb"])
    )
    program = threads.program(
        *bodies, shared=SHARED, before="pthread_once(&o, init);", after="assert(a || b);"
    )
    assert axiomatic.check(program, "tso").verdict == "reachable"


@pytest.mark.parametrize("name", HARDWARE)
def test_a_kernel_trylock_that_fails_orders_nothing(name):
    tries = "WRITE_ONCE(*{0}x, 1); if (!spin_trylock({0}a)) r0 = !READ_ONCE(*{0}y);".format
    holds = "WRITE_ONCE(*{0}y, 1); smp_mb(); spin_lock({0}a); r1 = !READ_ONCE(*{0}x);".format
    if name == "tso":  # Otherwise the attempt is an acquire at most, and message passing shows it.
        holds = "spin_lock({0}a); WRITE_ONCE(*{0}y, 1); smp_mb(); r1 = !READ_ONCE(*{0}x);".format
    bodies = f"int r0 = 0; {tries('')}", f"int r1; {holds('')}"
    test = litmus(name, "int *x, int *y, spinlock_t *a", bodies, r"exists (0:r0=1 /\ 1:r1=1)")
    assert axiomatic.check(test, name).verdict == "reachable"
    assert kernel_files.verdict(name, tries("&"), holds("&"), last="BUG_ON(r0 && r1);") == "reachable"


@needs_linux
@pytest.mark.parametrize(("reader", "verdict"), [("while (!READ_ONCE(x));", "fails"), ("", "holds")])
def test_dartagnans_grace_period_waits_for_readers(reader, verdict):
    bodies = f"__LKMM_fence(6); {reader} __LKMM_fence(7);", "__LKMM_fence(8); WRITE_ONCE(x, 1);"
    program = kernel_files.program(*(DARTAGNAN + body for body in bodies))
    assert axiomatic.live(program, model("linux")).verdict == verdict


@needs_linux
def test_dartagnans_locks_order_one_section_before_the_next():
    section = "__LKMM_SPIN_LOCK(cells + {0}); WRITE_ONCE({1}, 1); __LKMM_SPIN_UNLOCK(cells + {0});".format
    reader = "if (smp_load_acquire(&y)) BUG_ON(!READ_ONCE(x));"
    assert (
        kernel_files.verdict("linux", DARTAGNAN + section(0, "x") + section(1, "y"), reader) == "unreachable"
    )


@pytest.mark.parametrize("access", ["WRITE_ONCE(d, 1.5);", "x = READ_ONCE(d);", "xchg(&d, 1.5);"])
def test_a_marked_access_does_not_round_a_float(access):
    with pytest.raises(SourceError, match="integers and pointers"):
        kernel_files.verdict("sc", f"static double d; {access}")
