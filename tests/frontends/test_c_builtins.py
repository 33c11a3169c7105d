"""GCC's builtins, 128-bit integers and klitmus's block in C litmus tests."""

import pytest

import axiomatic
from axiomatic.support.errors import InputError

RELAXED = "__ATOMIC_RELAXED"


def states(parameters, body, shown, initial=""):
    text = f"C t\n{{ {initial} }}\nP0({parameters}) {{ {body} }}\nlocations [{shown}]"
    return axiomatic.run(axiomatic.parse(text), "rc11").states


@pytest.mark.parametrize(
    ("type", "call", "result", "stored"),
    [
        ("int", "atomic_fetch_max(x, -1)", 6, 6),
        ("unsigned", "atomic_fetch_max(x, -1)", 6, 4294967295),
        ("int", "atomic_fetch_min_explicit(x, -1, memory_order_relaxed)", 6, -1),
        ("char", "__atomic_max_fetch(x, 263, $)", 7, 7),
        ("int", "__atomic_fetch_nand(x, 3, $)", 6, -3),
        ("int", "__atomic_sub_fetch(x, 2, $)", 4, 4),
        ("int", "__atomic_exchange_n(x, 2, $)", 6, 2),
        ("int", "__atomic_load_n(x, $)", 6, 6),
        ("int", "(__atomic_load(x, &v, $), v)", 6, 6),
        ("int", "(__atomic_store(x, &v, $), v)", 1, 1),
        ("int", "(__atomic_exchange(x, &v, &v, $), v)", 6, 1),
        ("int", "__atomic_compare_exchange_n(x, &v, 9, false, $, $) + v", 6, 6),
        ("int", "__atomic_compare_exchange(x, &six, &v, 0, $, $)", 1, 1),
        ("char", "__atomic_test_and_set(x, $)", 1, 1),
        ("__int128", "atomic_fetch_sub(x, 7)", 6, -1),
        ("__uint128_t", "atomic_fetch_sub(x, 7)", 6, (1 << 128) - 1),
        ("__uint128_t", "(*x = -1, *x > 5)", 1, (1 << 128) - 1),
        ("unsigned __int128", "(*x = -1, *x > 5)", 1, (1 << 128) - 1),
        ("__int128 unsigned", "atomic_fetch_max(x, -1)", 6, (1 << 128) - 1),
        ("signed __int128", "atomic_fetch_max(x, -1)", 6, 6),
        ("int", "(unsigned __int128)-1 > *x", 1, 6),
        ("int", "(__int128_t)-1 > *x", 0, 6),
    ],
)
def test_values(type, call, result, stored):
    call, _, later = call.replace("$", RELAXED).partition(" + ")
    body = f"int v = 1, six = 6; int r = {call}; r += {later or 0};"
    assert states(f"{type} *x", body, "0:r; x", "x=6") == [f"0:r={result}; [x]={stored};"]


def test_a_weak_exchange_may_fail():
    body = f"int v = 0; __atomic_compare_exchange_n(x, &v, 1, 1, {RELAXED}, {RELAXED});"
    assert states("int *x", body, "x") == ["[x]=0;", "[x]=1;"]


@pytest.mark.parametrize(("fence", "observation"), [("thread", "Never"), ("signal", "Sometimes")])
def test_orders(fence, observation):
    text = f"""C mp
    {{}}
    {{
    #include <linux/atomic.h>  /* for klitmus */
    #include "local.h"
    }}
    P0(int *x, int *y) {{ __atomic_store_n(x, 1, {RELAXED}); __atomic_store_n(y, 1, __ATOMIC_RELEASE); }}
    P1(int *x, int *y) {{
        int a = __atomic_load_n(y, {RELAXED});
        __atomic_{fence}_fence(__ATOMIC_ACQUIRE);
        int b = __atomic_load_n(x, {RELAXED});
    }}
    exists (1:a=1 /\\ 1:b=0)"""
    assert axiomatic.run(axiomatic.parse(text), "rc11").observation == observation


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{} {\n#include <a.h>\n#define N 2\n} P0(int *x) {}", ":4:1: error: .* only #include lines"),
        ("{} { int y; } P0(int *x) {}", ":2:6: error: .* only #include lines"),
        ("{} P0(int *x) { __atomic_load_n(x, __ATOMIC_RELEASE); }", "not a valid order"),
        ("{} P0(int *x) { __atomic_load_n(x); }", "2 arguments"),
        ("{ __int128 x = 0x10000000000000000; } P0(__int128 *x) {}", "fit in 64 bits"),
        ("{} P0(__int128 *x) {} exists (x=0x8000000000000000)", "fit in 64 bits"),
        ("{ x=1; } P0(__int128 *x) { *x = *x << 70; }", "128-bit"),
        ("{ x=0x7fffffffffffffff; } P0(__int128 *x) { atomic_fetch_add(x, 1); }", "128-bit"),
        ("{} P0(__int128 *x, unsigned long *y) { *x = *y; }", "128-bit"),
        ("{ x=0x7fffffffffffffff; } P0(__int128 *x) { r0 = 1; *x = *x + r0; }", "128-bit"),
        ("{ y=1; x=0xffffffffffffffff; } P0(__int128 *x) {}", ":2:8: error: .*128-bit"),
        ("{ 0:a=0x8000000000000000; } P0(int *x) { __int128 a; *x = a > 0; }", ":2:3: error: .*128-bit"),
    ],
)
def test_refusals(text, complaint):
    with pytest.raises(InputError, match=complaint):
        axiomatic.run(axiomatic.parse(f"C t\n{text}"), "rc11")
