"""128-bit integers, and atomic objects of 16 bytes."""

import pytest

import axiomatic
from helpers.real_c import flaw

PROGRAM = """
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
typedef struct { int *pointer; unsigned tag; } pair;
_Atomic pair top;
union { unsigned __int128 whole; long halves[2]; } both;
int data;
void bump(_Atomic pair *at) {
  pair old = *at;
  while (!atomic_compare_exchange_weak(at, &old, ((pair){&data, old.tag + 1})));
}
void *one(void *unused) { %s; return 0; }
void *two(void *unused) { %s; return 0; }
int main(void) {
  atomic_init(&top, ((pair){0, 5}));
  both.halves[1] = 3;
  pthread_t a, b;
  pthread_create(&a, 0, one, 0); pthread_create(&b, 0, two, 0);
  pthread_join(a, 0); pthread_join(b, 0);
  %s;
}
"""
SEND = "data = 1; atomic_store_explicit(&top, ((pair){&data, 6}), memory_order_%s)"
RECEIVE = "pair p = atomic_load_explicit(&top, memory_order_acquire); assert(p.tag == 5 || *p.pointer)"
LOSE = "pair p = top; p.tag++; top = p"
ADD = "__sync_fetch_and_add(&both.whole, 1ul << 63)"
NEW = "_Atomic pair *p = malloc(16); atomic_init(p, ((pair){0, 1})); bump(p)"


def program(one, two="", after=""):
    return axiomatic.parse(PROGRAM % (one, two, after), "test.c")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("bump(&top)", "bump(&top)", "pair p = top; assert(p.tag == 7 && p.pointer == &data)"), "none"),
        ((LOSE, LOSE, "pair p = top; assert(p.tag == 7)"), "assertion"),
        ((SEND % "release", RECEIVE), "none"),
        ((SEND % "relaxed", RECEIVE), "race"),
        ((ADD, ADD, "assert(both.halves[0] == 0 && both.halves[1] == 4)"), "none"),
        ((ADD, "data = both.halves[1]"), "race"),
        ((NEW + "; pair q = *p; assert(q.tag == 2)",), "none"),
    ],
)
def test_double_words_are_atomic(parts, expected):
    assert flaw(program(*parts)) == expected


@pytest.mark.parametrize(
    ("model", "order"), [("tso", "seq_cst"), ("power", "seq_cst"), ("aarch64", "relaxed")]
)
def test_hardware_does_not_tear_them(model, order):
    receive = f"pair p = atomic_load_explicit(&top, memory_order_{order}); assert(!p.pointer == (p.tag == 5))"
    assert axiomatic.check(program(SEND % order, receive), model).verdict == "unreachable"


@pytest.mark.parametrize(("model", "expected"), [("tso", "unreachable"), ("aarch64", "reachable")])
def test_halves_are_read_in_any_order(model, expected):
    send = "__atomic_store_n(&both.whole, (unsigned __int128)4 << 64 | 1, __ATOMIC_SEQ_CST)"
    half = "__atomic_load_n(&both.halves[{}], __ATOMIC_RELAXED)".format
    receive = f"if ({half(0)}) assert({half(1)} == 4)"
    assert axiomatic.check(program(send, receive), model).verdict == expected


def test_a_half_is_not_written_beside_other_threads():
    with pytest.raises(axiomatic.SourceError, match="smaller parts has no meaning under rc11"):
        axiomatic.check(program(ADD, "both.halves[0] = 1"))


def test_a_witness_shows_both_halves():
    send = "static struct { int first, second; } all[2]; top = (pair){&all[1].first, 6}"
    witness = axiomatic.check(program(send, "pair p = top; assert(!p.pointer)")).witness
    assert "{&all[1], 6}" in [event.written for event in witness.events]


def literal(value):
    return f"((U){value >> 64 & 2**64 - 1}ul << 64 | {value & 2**64 - 1}ul)"


@pytest.mark.parametrize(("a", "b"), [(2**127 + 2**64 + 5, 2**63 + 1), (2**64 - 1, 2**128 - 3), (7, 2**100)])
def test_arithmetic_is_pythons(a, b):
    s, t = (n - (n >> 127 << 128) for n in (a, b))
    quotient = abs(s) // abs(t) * (-1 if s * t < 0 else 1)
    results = {
        "a + b": a + b, "a - b": a - b, "a * b": a * b, "a / b": a // b, "a % b": a % b, "a ^ ~b": a ^ ~b,
        "a & b": a & b, "a << 70": a << 70, "a >> 3": a >> 3, "(S)a >> 65": s >> 65, "a < b": a < b,
        "a >= b": a >= b, "(S)a < (S)b": s < t, "(S)a / (S)b": quotient, "(S)a % (S)b": s - t * quotient,
        "(unsigned long)a + 0": a % 2**64, "(signed char)b": (b + 128) % 256 - 128, "!a": 0,
    }  # fmt: skip
    checks = "\n".join(f"assert((U)({text}) == {literal(int(value))});" for text, value in results.items())
    text = f"""#include <assert.h>
        typedef unsigned __int128 U; typedef __int128 S;
        void f(U a, U b) {{ {checks} }}
        int main(void) {{ f({literal(a)}, {literal(b)}); }}"""
    assert axiomatic.check(axiomatic.parse(text, "test.c")).verdict == "unreachable"
