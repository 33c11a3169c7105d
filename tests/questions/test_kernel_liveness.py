"""`live` on kernel locks and grace periods."""

import pytest

import axiomatic
from helpers.kernel import litmus, model, needs_linux

AB = "spin_lock(a); spin_lock(b); spin_unlock(b); spin_unlock(a);"
BA = "spin_lock(b); spin_lock(a); spin_unlock(a); spin_unlock(b);"
ONE = "spin_lock(a); spin_unlock(a);"
AWAIT = "smp_cond_load_acquire(x, VAL);"
LOCKS = {
    "ABBA": ("fails", AB, BA),
    "one order": ("holds", AB, AB, ONE),
    "twice": ("fails", "spin_lock(a); spin_lock(a);"),
    "never unlocked": ("fails", "spin_lock(a);", ONE),
    "kept, but not wanted": ("holds", "spin_lock(b);", ONE),
    "backs off": ("holds", AB, "spin_lock(b); if (spin_trylock(a)) spin_unlock(a); spin_unlock(b);"),
    "tries until free": ("holds", ONE, "while (!spin_trylock(a)) cpu_relax(); spin_unlock(a);"),
    "tries for ever": (
        "fails",
        AB,
        "spin_lock(b); while (!spin_trylock(a)); spin_unlock(a); spin_unlock(b);",
    ),
    "waits until free": ("holds", ONE, "while (spin_is_locked(a));"),
    "is never free": ("fails", "spin_lock(a);", "while (spin_is_locked(a));"),
    "waits until held": ("holds", "spin_lock(a);", "while (!spin_is_locked(a));"),
    "misses the holder": ("fails", ONE, "while (!spin_is_locked(a));"),
    "waits under the lock": (
        "fails",
        f"spin_lock(a); {AWAIT} spin_unlock(a);",
        "spin_lock(a); WRITE_ONCE(*x, 1); spin_unlock(a);",
    ),
    "only if unordered": (
        "holds",
        "WRITE_ONCE(*x, 1); smp_store_release(y, 1);",
        "if (smp_load_acquire(y) && !READ_ONCE(*x)) { spin_lock(a); spin_lock(a); }",
    ),
}


def rcu(body):
    return f"rcu_read_lock(); {body} rcu_read_unlock();"


def srcu(body, domain="s"):
    return f"int i = srcu_read_lock({domain}); {body} srcu_read_unlock({domain}, i);"


UPDATE = "WRITE_ONCE(*y, 1); synchronize_rcu(); WRITE_ONCE(*x, 1);"
GRACE_PERIODS = {
    "inside": ("fails", rcu("synchronize_rcu();")),
    "after": ("holds", rcu("") + "synchronize_rcu();", rcu("")),
    "waits for what follows": ("fails", rcu(AWAIT), UPDATE),
    "waits for what precedes": ("holds", rcu("smp_cond_load_acquire(y, VAL);"), UPDATE),
    "waits outside": ("holds", rcu("") + AWAIT, UPDATE),
    "through a lock": ("fails", rcu(ONE), "spin_lock(a); synchronize_rcu(); spin_unlock(a);"),
    "never leaves": ("fails", "rcu_read_lock();", "synchronize_rcu();"),
    "cannot span it": ("holds", rcu("if (READ_ONCE(*x) && !READ_ONCE(*y)) while (1);"), UPDATE),
    "inside, sleeping": ("fails", srcu("synchronize_srcu(s);")),
    "another domain": ("holds", srcu("synchronize_srcu(t);")),
    "sleeps for what follows": ("fails", srcu(AWAIT), "synchronize_srcu(s); WRITE_ONCE(*x, 1);"),
    "sleeps in another domain": ("holds", srcu(AWAIT, "t"), "synchronize_srcu(s); WRITE_ONCE(*x, 1);"),
}


def live(bodies, name, **options):
    parameters = "spinlock_t *a, spinlock_t *b, int *x, int *y, struct srcu_struct *s, struct srcu_struct *t"
    return axiomatic.live(litmus(name, parameters, bodies), model(name), timeout=20, **options)


@needs_linux
@pytest.mark.parametrize("engine", ["table", "sat"])
@pytest.mark.parametrize("name", LOCKS | GRACE_PERIODS)
def test_under_the_kernels_model(name, engine):
    verdict, *bodies = (LOCKS | GRACE_PERIODS)[name]
    assert live(bodies, "linux", engine=engine).verdict == verdict


@pytest.mark.parametrize("machine", ["sc", "tso", "aarch64", "power"])
@pytest.mark.parametrize("name", LOCKS)
def test_locks_on_hardware(name, machine):
    verdict, *bodies = LOCKS[name]
    assert live(bodies, machine).verdict == verdict


@needs_linux
def test_the_report_says_who_waits_for_what():
    answer = live(GRACE_PERIODS["through a lock"][1:], "linux").explanation
    assert "P0 waits in spin_lock for a, which P1 holds," in str(answer)
    assert "P1 waits in synchronize_rcu for P0 to leave its read-side critical section," in str(answer)
    assert "This is a deadlock" in str(answer)
