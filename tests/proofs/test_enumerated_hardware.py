"""C programs under the models that have dependencies and load buffering."""

import os
from functools import partial

import pytest

import axiomatic

LKMM = os.environ.get("LKMM", "")
HARDWARE = ["aarch64", "power", "riscv"]
needs_kernel = pytest.mark.skipif(not LKMM, reason="LKMM is not set")
HEAD = """#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define STORE(x, v) __atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define ACQUIRE(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define RELEASE(x, v) __atomic_store_n(&(x), v, __ATOMIC_RELEASE)
void __LKMM_fence(int);
#define RCU_LOCK __LKMM_fence(6)
#define RCU_UNLOCK __LKMM_fence(7)
#define SYNCHRONIZE __LKMM_fence(8)
int x, y, a, b, data, *pointer;
int same(int value) { return value; }
int get(int *from) { return __atomic_load_n(from, __ATOMIC_SEQ_CST); }
void put(int *to, int value) { *to = value; }
"""


def check(model, first, second, claim="1", set_up="", question=axiomatic.check):
    text = f"""{HEAD}
    void *one(void *_) {{ {first} return 0; }}
    void *two(void *_) {{ {second} return 0; }}
    int main(void) {{
      pthread_t s, t; {set_up}
      pthread_create(&s, 0, one, 0); pthread_create(&t, 0, two, 0);
      pthread_join(s, 0); pthread_join(t, 0);
      assert({claim});
    }}"""
    chosen = axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg") if model == "kernel" else model
    return question(axiomatic.parse(text, "a.c"), chosen, timeout=60)


def buffering(model, between):
    return check(model, f"int r = LOAD(x); {between} a = r;", "STORE(x, b = LOAD(y));", "!(a && b)")


@pytest.mark.parametrize("model", HARDWARE)
@pytest.mark.parametrize(
    ("between", "verdict"),
    [
        ("STORE(y, 1);", "reachable"),
        ("int s = r; s = 1; STORE(y, s);", "reachable"),
        ("RELEASE(y, 1);", "unreachable"),
        ("if (r) data = 1; STORE(y, 1);", "unreachable"),
        ("STORE(y, same(r) - r + 1);", "unreachable"),
        ("int s[2]; put(&s[1], r); STORE(y, s[1] * 0 + s[1] + 1);", "unreachable"),
        ("int s[2]; put(&s[1], r); put(&s[1], 1); STORE(y, s[1]);", "reachable"),
        ("int s[2]; s[r] = 1; STORE(y, 1);", "unreachable"),
        ("int s[2] = {0}, t = s[r]; STORE(y, 1);", "unreachable"),
        ("STORE(y, r ? 1 : 2);", "unreachable"),
    ],
)
def test_load_buffering(model, between, verdict):
    assert buffering(model, between).verdict == verdict


@needs_kernel
@pytest.mark.parametrize(
    ("between", "verdict"),
    [
        ("if (r) data = 1; STORE(y, 1);", "reachable"),
        ("if (r) STORE(y, 1); else STORE(y, 2);", "unreachable"),
        ("while (r == 5) r = LOAD(x); STORE(y, 1);", "unreachable"),
        ("while (r == 5 && !LOAD(data)) r = LOAD(x); STORE(y, 1);", "unreachable"),
        ("for (;;) { if (r != 5) break; r = get(&x); } STORE(y, 1);", "unreachable"),
        ("if (r == 5) abort(); STORE(y, 1);", "unreachable"),
        ("if (r) for (int i = 0; i < 2; i++) STORE(data, i); STORE(y, 1);", "reachable"),
        ("if (r) assert(!data); STORE(y, 1);", "reachable"),
        ("if (!r) assert(!data); STORE(y, 1);", "reachable"),
        ("if (!r) while (LOAD(data)); STORE(y, 1);", "reachable"),
        ("for (int i = 0; i < r; i++) data = 1; STORE(y, 1);", "reachable"),
        ("for (int i = 0; i < 2 && !LOAD(data); i++) if (r) break; STORE(y, 1);", "reachable"),
        ("do { if (r) continue; data = 0; } while (LOAD(data)); STORE(y, 1);", "reachable"),
        ("for (int i = 0; i++ < 2;) { if (r) continue; data = 0; } STORE(y, 1);", "reachable"),
        ("int (*f[])(int) = {same, abs}; f[r](0); STORE(y, 1);", "reachable"),
        ("for (int i = 0; same(i) < r; i++); STORE(y, 1);", "reachable"),
        ("if (r > 5) __builtin_unreachable(); STORE(y, 1);", "reachable"),
        (
            "switch (r) { case 0: data = 0; case 1: break; default: __builtin_unreachable(); } STORE(y, 1);",
            "reachable",
        ),
    ],
)
def test_a_branch_ends_under_the_kernels_model(between, verdict):
    assert buffering("kernel", between).verdict == verdict


@pytest.mark.parametrize("model", ["aarch64", "riscv"])
@pytest.mark.parametrize(
    ("expected", "stored", "verdict"),
    [
        ("e", "1", "reachable"),
        ("*p", "1", "reachable"),
        ("e", "e + 1", "unreachable"),
        ("b", "1", "unreachable"),
    ],
)
def test_writing_back_what_was_expected_takes_no_branch_unless_it_is_shared(model, expected, stored, verdict):
    exchange = f"__atomic_compare_exchange_n(&x, &{expected}, 2, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)"
    first = f"int e = 0, f = 0, *p = &f, r = !{exchange}; STORE(y, {stored}); a = r;"
    assert check(model, first, "if (LOAD(y)) STORE(x, 1);", "!a").verdict == verdict


COMPARE = "__atomic_compare_exchange_n(&%s, &(int){0}, 2, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)"
FENCE = "__atomic_thread_fence(__ATOMIC_SEQ_CST);"


@needs_kernel
@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        (f"int r = LOAD(x); if (!r) {FENCE} STORE(y, 1);", "reachable"),
        (f"int r = LOAD(x); if (!r) {{ STORE(b, 1); {FENCE} }} STORE(y, 1);", "reachable"),
        ("static int v[2]; int r = LOAD(x); STORE(v[r], 2); STORE(y, LOAD(v[0]) + 1);", "reachable"),
        ("static int v[2]; int r = LOAD(x); STORE(v[r], 2); STORE(y, LOAD(v[r]) + 1);", "unreachable"),
        ("int v[2] = {0}, r = LOAD(x); v[r] = r; STORE(y, v[0] + 1);", "reachable"),
        ("int r = LOAD(x), v = 1; if (!r) v = r + 1; STORE(y, v);", "reachable"),
        (f"int r = !{COMPARE % 'x'}; STORE(y, 1);", "reachable"),
        (f"int r = LOAD(x); STORE(b, r); {COMPARE % 'b'}; STORE(y, 1);", "reachable"),
        ("while (!LOAD(data)) if (LOAD(x)) STORE(a, 1); STORE(y, 1); int r = a;", "reachable"),
        (f"int r = LOAD(x); if (!r) b = 1; {FENCE} STORE(y, 1);", "unreachable"),
        ("int r = LOAD(x); if (!r) b = 1; RELEASE(y, 1);", "unreachable"),
        ("int r = ACQUIRE(x); if (!r) b = 1; STORE(y, 1);", "unreachable"),
        (f"int r = !{COMPARE % 'x'}; if (!r) STORE(y, 1);", "unreachable"),
    ],
)
def test_order_that_one_value_gives_does_not_hide_another(first, verdict):
    second = "STORE(data, 1); if (LOAD(y)) STORE(x, 1);"
    assert check("kernel", f"{first} a = r;", second, "!a").verdict == verdict


@pytest.mark.parametrize("model", HARDWARE)
def test_a_failure_can_rest_on_a_later_write(model):
    answer = check(model, "int r = LOAD(x); STORE(y, 1); assert(!r);", "if (LOAD(y)) STORE(x, 1);")
    assert answer.verdict == "reachable"
    assert answer.witness.relation("ctrl")


@pytest.mark.parametrize("model", HARDWARE)
def test_harmless_load_buffering_is_proved_so(model):
    assert (
        check(model, "a = LOAD(x); STORE(y, 1);", "b = LOAD(y); STORE(x, 1);", "a + b < 3").verdict
        == "unreachable"
    )


@pytest.mark.parametrize("model", HARDWARE)
@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("*p = 2;", "unreachable"),
        ("*p = 2; assert(*p == 2);", "unreachable"),
        ("assert(p[1] == 0);", "unreachable"),
        ("*p = 2; a = 1;", "reachable"),
        ("a = p[1] + 1;", "reachable"),
        ("free(p);", "bounded"),
    ],
)
def test_a_promised_pointer_follows_its_allocation(model, use, verdict):
    first = f"int *p = LOAD(pointer); STORE(y, 1); if (p) {{ {use} }}"
    second = "if (LOAD(y)) { int *q = calloc(2, 4); *q = 1; RELEASE(pointer, q); }"
    assert check(model, first, second, "!a").verdict == verdict


def test_run_says_that_it_leaves_load_buffering_out():
    found = check("aarch64", "a = LOAD(x); STORE(y, 1);", "b = LOAD(y); STORE(x, 1);", question=axiomatic.run)
    assert not found.complete


@pytest.mark.parametrize("model", HARDWARE)
@pytest.mark.parametrize(("read", "verdict"), [("*p", "unreachable"), ("data", "reachable")])
def test_an_address_orders_a_read_and_a_branch_does_not(model, read, verdict):
    reader = f"int *p = LOAD(pointer); if (p) assert({read});"
    assert check(model, "data = 1; RELEASE(pointer, &data);", reader).verdict == verdict


def test_a_dependency_that_is_not_traced_leaves_no_proof():
    reader = "int *p = LOAD(pointer); LOAD(pointer); if (p) assert(*p);"
    answer = check("aarch64", "data = 1; RELEASE(pointer, &data);", reader)
    assert answer.verdict == "bounded" and "could not be traced" in answer.method


@pytest.mark.parametrize("model", HARDWARE)
@pytest.mark.parametrize(("unlock", "verdict"), [("RELEASE", "unreachable"), ("STORE", "reachable")])
def test_a_test_and_set_lock(model, unlock, verdict):
    body = f"while (__atomic_exchange_n(&x, 1, __ATOMIC_ACQUIRE)); data++; {unlock}(x, 0);"
    assert check(model, body, body, "data == 2").verdict == verdict


@pytest.mark.parametrize(
    ("model", "verdict"), [("aarch64", "bounded"), ("power", "bounded"), ("riscv", "unreachable")]
)
def test_an_exchange_that_can_be_read_early_is_no_spin(model, verdict):
    body = "while (__atomic_exchange_n(&x, 1, __ATOMIC_RELAXED)); RELEASE(x, 0);"
    assert check(model, body, body, question=partial(axiomatic.check, unroll=3)).verdict == verdict


@pytest.mark.parametrize("model", HARDWARE)
@pytest.mark.parametrize("access", ["a = *pointer;", "*pointer = 1;"])
@pytest.mark.parametrize(("signal", "verdict"), [("RELEASE", "unreachable"), ("STORE", "undefined")])
def test_an_access_must_be_ordered_before_a_free(model, access, signal, verdict):
    freeing = "if (ACQUIRE(x)) free(pointer);"
    assert (
        check(model, f"{access} {signal}(x, 1);", freeing, set_up="pointer = calloc(1, 4);").verdict
        == verdict
    )


@needs_kernel
@pytest.mark.parametrize(("signal", "verdict"), [("RELEASE", "unreachable"), ("STORE", "undefined")])
def test_the_kernels_data_race(signal, verdict):
    assert check("kernel", f"data = 1; {signal}(x, 1);", "if (ACQUIRE(x)) a = data;").verdict == verdict


@needs_kernel
@pytest.mark.parametrize(("wait", "verdict"), [("SYNCHRONIZE;", "unreachable"), ("", "undefined")])
def test_a_grace_period_protects_a_reader(wait, verdict):
    reader = "RCU_LOCK; int *p = LOAD(pointer); if (p) assert(*p == 0); RCU_UNLOCK;"
    writer = f"int *old = LOAD(pointer); STORE(pointer, 0); {wait} free(old);"
    assert check("kernel", reader, writer, set_up="pointer = calloc(1, 4);").verdict == verdict


@pytest.mark.parametrize("model", ["rc11", "aarch64"])
def test_a_local_may_be_updated_in_parts(model):
    body = """union { _Atomic long whole; _Atomic int half[2]; } u;
      u.whole = 1; u.half[1]++; u.half[1] += 2; assert(u.whole == (3L << 32 | 1));"""
    assert check(model, body, "").verdict == "unreachable"
    assert check(model, body.replace("+= 2", "+= 1"), "").verdict == "reachable"


def test_an_order_is_kept_across_a_call():
    first, second = "__atomic_store_n(&x, 1, 5); a = get(&y);", "__atomic_store_n(&y, 1, 5); b = get(&x);"
    assert check("ra", first, second, "a || b").verdict == "unreachable"
