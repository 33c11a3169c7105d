"""C files that use the kernel's primitives, through our headers."""

import re

import pytest

import axiomatic
from helpers.kernel import HARDWARE, LINUX, litmus, model, needs_linux, random_thread
from helpers.kernel_files import program, verdict
from helpers.sampling import random_cases

pytest.importorskip("ziglang")

VALUES = """
    atomic_t n = ATOMIC_INIT(6); atomic64_t wide = ATOMIC64_INIT(1L << 40); u8 byte = 255; int old = 1;
    BUG_ON(atomic_fetch_or(1, &n) != 6 || atomic_fetch_andnot_acquire(2, &n) != 7 || atomic_read(&n) != 5);
    BUG_ON(atomic_try_cmpxchg(&n, &old, 9) || old != 5);
    old = 5; BUG_ON(!atomic_try_cmpxchg_release(&n, &old, 1));
    BUG_ON(atomic_add_unless(&n, 1, 1) || !atomic_dec_and_test(&n) || atomic_inc_not_zero(&n));
    BUG_ON(atomic64_add_return(1, &wide) != (1L << 40) + 1);
    BUG_ON(cmpxchg(&byte, 255, 200) != 255 || READ_ONCE(byte) != 200);
    BUG_ON(xchg(&p, &x) || smp_load_acquire(&p) != &x || WARN_ON_ONCE(unlikely(data_race(*p))));
    BUG_ON(!spin_trylock(&a) || spin_trylock(&a) || !spin_is_locked(&a));
"""


@pytest.mark.parametrize("name", [LINUX, "sc", "riscv"])
def test_the_values_of_the_primitives(name):
    assert verdict(name, last=VALUES) == "unreachable"
    assert verdict(name, last=f"{VALUES} WARN_ON(atomic_read(&n) == 0);") == "reachable"


@pytest.mark.parametrize("name", [LINUX, *HARDWARE])
def test_publishing_needs_an_acquire(name):
    sender = "WRITE_ONCE(x, 1); smp_store_release(&y, 1);"
    receiver = "smp_cond_load_{}(&y, VAL == 1); BUG_ON(!READ_ONCE(x));".format
    assert verdict(name, sender, receiver("acquire")) == "unreachable"
    assert verdict(name, sender, receiver("relaxed")) == ("unreachable" if name == "tso" else "reachable")


@pytest.mark.parametrize("name", [LINUX, "aarch64", "tso"])
def test_only_a_cmpxchg_that_succeeds_is_a_barrier_everywhere(name):
    other, last = "WRITE_ONCE(y, 1); smp_mb(); r1 = READ_ONCE(x);", "BUG_ON(!r0 && !r1);"
    mine = "WRITE_ONCE(x, 1); atomic_cmpxchg(&v, {}, 2); r0 = READ_ONCE(y);".format
    assert verdict(name, mine(0), other, last=last) == "unreachable"
    assert verdict(name, mine(1), other, last=last) == ("unreachable" if name == "tso" else "reachable")


@pytest.mark.parametrize("name", [LINUX, "aarch64"])
def test_a_relaxed_try_cmpxchg_orders_no_later_store(name):
    mine = "int old = 0; try_cmpxchg_relaxed(&x, &old, 2); WRITE_ONCE(y, 1); r0 = old;"
    assert verdict(name, mine, "if (READ_ONCE(y)) WRITE_ONCE(x, 1);", last="BUG_ON(r0);") == "reachable"


@pytest.mark.parametrize("name", [LINUX, *HARDWARE])
def test_a_lock_excludes(name):
    body = "spin_lock(&a); x++; spin_unlock(&a);"
    assert verdict(name, body, body, last="BUG_ON(x != 2);") == "unreachable"
    assert verdict(name, body, body, last="BUG_ON(x == 2);") == "reachable"


@needs_linux
@pytest.mark.parametrize(
    ("barrier", "expected"), [("", "reachable"), ("smp_mb__after_spinlock();", "unreachable")]
)
def test_the_barrier_after_a_lock(barrier, expected):
    mine = f"WRITE_ONCE(x, 1); spin_lock(&a); {barrier} r0 = READ_ONCE(y); spin_unlock(&a);"
    other = "WRITE_ONCE(y, 1); smp_mb(); r1 = READ_ONCE(x);"
    assert verdict("linux", mine, other, last="BUG_ON(!r0 && !r1);") == expected


@needs_linux
@pytest.mark.parametrize(
    "mine",
    [
        "WRITE_ONCE(x, 1); smp_mb__before_atomic(); spin_lock(&a);",
        "WRITE_ONCE(x, 1); spin_lock(&a); smp_mb__after_atomic();",
        "spin_lock(&a); xchg_relaxed(&x, 1); smp_mb__after_spinlock();",
    ],
)
def test_a_lock_and_an_atomic_update_do_not_share_their_barriers(mine):
    other = "WRITE_ONCE(y, 1); smp_mb(); r1 = READ_ONCE(x);"
    assert verdict("linux", f"{mine} r0 = READ_ONCE(y);", other, last="BUG_ON(!r0 && !r1);") == "reachable"


@needs_linux
def test_the_barrier_after_a_lock_excludes_load_buffering():
    mine = "r0 = READ_ONCE(x); spin_lock(&a); smp_mb__after_spinlock(); WRITE_ONCE(y, 1);"
    assert verdict("linux", mine, "if (READ_ONCE(y)) WRITE_ONCE(x, 1);", last="BUG_ON(r0);") == "unreachable"


@needs_linux
def test_two_critical_sections_are_ordered_for_a_thread_without_the_lock():
    mine = (
        "spin_lock(&a); WRITE_ONCE(x, 1); spin_unlock(&a); spin_lock(&b); WRITE_ONCE(y, 1); spin_unlock(&b);"
    )
    assert verdict("linux", mine, "if (smp_load_acquire(&y)) BUG_ON(!READ_ONCE(x));") == "unreachable"


@pytest.mark.parametrize("name", [LINUX, "aarch64"])
def test_a_retry_loop_is_proved(name):
    body = "int old = atomic_read(&v); do {} while (!atomic_try_cmpxchg(&v, &old, old + 1));"
    assert verdict(name, body, body, last="BUG_ON(atomic_read(&v) != 2);") == "unreachable"


@pytest.mark.parametrize("name", [LINUX, "aarch64"])
def test_a_lock_by_a_fully_ordered_exchange_is_proved(name):
    body = "while (xchg(&y, 1)); x++; smp_store_release(&y, 0);"
    assert verdict(name, body, body, last="BUG_ON(x != 2);") == "unreachable"


@needs_linux
@pytest.mark.parametrize(("check", "expected"), [("BUG()", "unreachable"), ("WARN_ON_ONCE(1)", "reachable")])
def test_a_branch_ends_after_a_warning(check, expected):
    mine = f"int r = READ_ONCE(x); r0 = r; if (r == 5) {check}; WRITE_ONCE(y, 1);"
    assert verdict("linux", mine, "if (READ_ONCE(y)) WRITE_ONCE(x, 1);", last="BUG_ON(r0);") == expected


@needs_linux
def test_data_race_excuses_an_access():
    assert verdict("linux", "WRITE_ONCE(x, 1);", "r0 = x;") == "undefined"
    assert verdict("linux", "WRITE_ONCE(x, 1);", "r0 = data_race(x);") == "unreachable"


@needs_linux
@pytest.mark.parametrize(
    ("wait", "expected"), [("synchronize_rcu();", "unreachable"), ("smp_mb();", "undefined")]
)
def test_freeing_needs_a_grace_period(wait, expected):
    reader = "rcu_read_lock(); int *q = rcu_dereference(p); if (q) r0 = *q; rcu_read_unlock();"
    updater = f"int *q = p; rcu_assign_pointer(p, NULL); {wait} free(q);"
    assert verdict("linux", reader, updater, first="p = calloc(1, sizeof *p);") == expected


def test_a_grace_period_is_refused_on_hardware():
    with pytest.raises(axiomatic.InputError, match=r"test.c:13:\d+: error: .* has no grace periods"):
        verdict("aarch64", "synchronize_rcu();")


@pytest.mark.parametrize("name", [LINUX, "power"])
@random_cases(6, decided=0.5)
def test_a_c_file_has_the_states_of_its_litmus_test(name, random):
    bodies = [random_thread(random, *cells) for cells in ("xy", "yx")]
    parts = "int *x, int *y, spinlock_t *l, spinlock_t *m", bodies, "locations [0:r0; 0:r1; 1:r0; 1:r1; x; y]"
    allowed, sequential = (set(axiomatic.run(litmus(m, *parts), model(m)).values) for m in (name, "sc"))
    threads = [
        "int *x = cells, *y = cells + 1; spinlock_t *l = &a, *m = &b;"
        + re.sub(r"(atomic_\w+\((?:4, )?)(?=[xy])", r"\1(atomic_t *)", body)
        + f"seen[{2 * n}] = r0; seen[{2 * n + 1}] = r1;"
        for n, body in enumerate(bodies)
    ]

    def among(states):
        test = " && ".join(
            f"{place} == {{}}" for place in [*(f"seen[{n}]" for n in range(4)), "*cells", "cells[1]"]
        )
        return " || ".join(test.format(*state) for state in sorted(states))

    weakest = min(allowed - sequential or allowed)
    assert verdict(name, *threads, last=f"BUG_ON({among([weakest])});") == "reachable", bodies
    others = verdict(name, *threads, last=f"BUG_ON(!({among(allowed)}));")
    assert others in ("unreachable", "bounded"), bodies
    return others == "unreachable"


AB = "spin_lock(&a); spin_lock(&b); spin_unlock(&b); spin_unlock(&a);"
BA = "spin_lock(&b); spin_lock(&a); spin_unlock(&a); spin_unlock(&b);"
UPDATE = "WRITE_ONCE(y, 1); synchronize_rcu(); WRITE_ONCE(x, 1);"


@pytest.mark.parametrize("name", [LINUX, "aarch64"])
def test_an_abba_deadlock(name):
    assert axiomatic.live(program(AB, AB), model(name), timeout=30).verdict == "holds"
    answer = axiomatic.live(program(AB, BA), model(name), timeout=30)
    assert answer.verdict == "fails"
    assert "t0#1 waits in spin_lock for b.held, which t1#1 holds" in str(answer.explanation)


@needs_linux
@pytest.mark.parametrize(
    ("inside", "updater", "expected"),
    [
        ("synchronize_rcu();", "", "fails"),
        ("smp_cond_load_acquire(&x, VAL);", UPDATE, "fails"),
        ("smp_cond_load_acquire(&y, VAL);", UPDATE, "holds"),
        ("if (READ_ONCE(x) && !READ_ONCE(y)) for (;;);", UPDATE, "holds"),
    ],
)
def test_a_reader_holds_up_a_grace_period(inside, updater, expected):
    reader = f"rcu_read_lock(); {inside} rcu_read_unlock();"
    answer = axiomatic.live(program(reader, updater), model("linux"), timeout=30)
    assert answer.verdict == expected
    assert ("waits in synchronize_rcu for t0#1 to leave" in str(answer.explanation)) == (expected == "fails")


def inside(body, domain="one"):
    return f"int i = srcu_read_lock(&{domain}); {body} srcu_read_unlock(&{domain}, i);"


@needs_linux
@pytest.mark.parametrize(
    ("wait", "expected"),
    [
        ("synchronize_srcu(&one);", "unreachable"),
        ("synchronize_srcu(&two);", "undefined"),
        ("synchronize_rcu();", "undefined"),
    ],
)
def test_freeing_needs_a_grace_period_of_the_readers_domain(wait, expected):
    reader = inside("int *q = srcu_dereference(p, &one); if (q) r0 = *q;")
    updater = f"int *q = p; rcu_assign_pointer(p, NULL); {wait} free(q);"
    assert verdict("linux", reader, updater, first="p = calloc(1, sizeof *p);") == expected


@needs_linux
@pytest.mark.parametrize(("order", "expected"), [("ij", "reachable"), ("ji", "unreachable")])
def test_sections_of_srcu_may_overlap(order, expected):
    reader = f"""int i = srcu_read_lock(&one); r0 = READ_ONCE(x); int j = srcu_read_lock(&one);
        srcu_read_unlock(&one, {order[0]}); r1 = READ_ONCE(y); srcu_read_unlock(&one, {order[1]});"""
    updater = "WRITE_ONCE(x, 1); synchronize_srcu(&one); WRITE_ONCE(y, 1);"
    assert verdict("linux", reader, updater, last="BUG_ON(!r0 && r1);") == expected


@needs_linux
def test_a_failure_inside_a_section_of_srcu():
    updater = "WRITE_ONCE(x, 1); synchronize_srcu(&one); WRITE_ONCE(y, 1);"
    assert verdict("linux", inside("BUG_ON(READ_ONCE(y) && !READ_ONCE(x));"), updater) == "unreachable"
    assert verdict("linux", inside("BUG_ON(READ_ONCE(y) && !READ_ONCE(x));", "two"), updater) == "reachable"


@needs_linux
def test_a_section_is_left_with_its_own_index():
    answer = axiomatic.check(program("srcu_read_unlock(&one, srcu_read_lock(&one) + 1);"), model("linux"))
    assert (answer.verdict, answer.violation) == ("undefined", "misuse")


@needs_linux
@pytest.mark.parametrize(("domain", "expected"), [("one", "fails"), ("two", "holds")])
def test_a_reader_holds_up_only_its_own_domain(domain, expected):
    threads = inside("smp_cond_load_acquire(&x, VAL);", domain), "synchronize_srcu(&one); WRITE_ONCE(x, 1);"
    answer = axiomatic.live(program(*threads), model("linux"), timeout=30)
    assert answer.verdict == expected
    assert ("waits in synchronize_srcu for t0#1 to leave" in str(answer.explanation)) == (expected == "fails")
