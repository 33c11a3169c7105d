"""The library orders no more than a real one does, and waits where a real one does."""

import pytest

import axiomatic
from axiomatic.support.errors import SourceError
from helpers import kernel_files, threads
from helpers.kernel import model, needs_linux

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
