"""A C test has the meaning that C gives it, or an error that says where it has none."""

import pytest

import axiomatic
from axiomatic.frontends.litmus.reader import parse
from axiomatic.program.expressions import OPERATORS, evaluate
from axiomatic.support.errors import Source, SourceError
from helpers.sequential import interleavings, observe


def read(text):
    return parse(Source("test.litmus", f"C test\n{text}"))


def seen(program, moment, name):
    observable = program.observables[name]
    narrow = OPERATORS["signed" if observable.signed else "unsigned"]
    return narrow(observe(program, moment, name), observable.bits)


def holds(text):
    program = read(text)
    behaviour = interleavings(program, 10_000)
    assert behaviour.finals and not behaviour.failures
    states = ({name: seen(program, end, name) for name in program.observables} for end in behaviour.finals)
    return all(evaluate(program.properties[0].condition, state) for state in states)


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("int r = 1; { int r = 2; r++; }", 1),
        ("int r = 1; { int r = 2; { int r = 3; } *x = r; } r += *x;", 3),
        ("int r = 1; { r = 5; int r = 2; }", 5),
        ("int r = 7; for (int r = 0; r < 2; r++) ;", 7),
        ("int r = 0; for (int i = 0; i < 2; i++) for (int i = 0; i < 3; i++) r++;", 6),
        ("int r = 0; for (int i = 0; i < 2; i++) { int i = 9; r += i; }", 18),
        ("int r = 300; { char r = 1; } r++;", 301),
        ("{ int x = 4; x++; } *x = 2; int r = *x;", 2),
        ("int r = 1, *p = &r; { int r = 2, *q = &r; *q += *p; *p += r; }", 4),
        ("{ char a = 1, *p = &a; } long a = 300, *q = &a; int r = *q;", 300),
        ("int a[2] = {1, 2}; { int a[3] = {0}; a[1] = 5; } int r = a[1];", 2),
        ("if (*x) { int r = 1; } else { int r = 2; }", 2),
        ("int r = 1; int r = r + 1;", 2),
        ("int r; if (*x) r = 1;", 0),
        ("int last, r = 0; for (int i = 0; i < 2; i++) { if (i) r = last; last = 4; }", 4),
        ("r0 = 3; value = r0; r = value;", 3),
        ("int r1 = 5; int r4 = (r1 != r4); int r = r4;", 1),
        ("uint_fast16_t a = 65535; a++; long r = a;", 65536),
        ("uint_fast8_t a = 255; a++; long r = a;", 0),
        ("atomic_int_fast32_t a = INT_MAX; a++; long r = a;", 2**31),
        ("r0 = (1L << 32) + 5; long r = (int)r0;", 5),
        ("if (!*x) { long r = 1L << 32; } else { int r = 0; }", 2**32),
        ("int a, b, r = (a = b = 2, a++ && a) + 1;", 2),
        ("char16_t a = -1; int r = a;", 65535),
        ("int a = INT_MIN, b = -1; long r = a / b;", -(2**31)),
        ("int r = 0; switch (*x) { case 1L << 32: r = 1; }", 1),
        ("u8 a[2] = {0}; 1[a] = 257; int r = a[1];", 1),
        ("int a[4] = {0}, *p = a + 3; int r = (p - a) + 1;", 4),
        ("*x = -1; long r = *(unsigned *)x;", 2**32 - 1),
        ("*(unsigned *)x = -1; long r = atomic_fetch_add(x, 1);", -1),
        ("*x = -1; unsigned e = -1; int r = atomic_compare_exchange_strong(x, &e, 0);", 1),
    ],
)
def test_values(body, result):
    text = f"{{}} P0(int *x) {{ {body} }} forall (0:r={{}})"
    assert holds(text.replace("r={}", f"r={result}"))
    assert not holds(text.replace("r={}", f"r={result + 1}"))


@pytest.mark.parametrize(
    "text",
    [
        "{} P0() { long r = 1L << 32; } forall (0:r!=0)",
        "{} P0(long *x) { *x = 1L << 32; } forall (x!=0)",
        "{ x=300; } P0(u8 *x) { int r = *x; } forall (0:r=44)",
        "{ x=-1; } P0(unsigned *x) { int r = *x == UINT_MAX; } forall (0:r=1)",
        "{ uint_fast16_t x=65536; } P0(uint_fast16_t *x) { } forall (x!=0)",
        "{ u8 a[2]; } P0() { a[1] = 257; int r = a[1]; } forall (0:r=1)",
        "{ 0:n=4; } P0() { int r = n; } forall (0:r=4)",
        "{ 0:n=4; } P0() { int n, *p = &n; int r = *p; } forall (0:r=4)",
        "{ 0:n=300; } P0() { u8 n; int r = n; } forall (0:r=44)",
        "{ int x; } P0(intptr_t *x) { *x = 1; } forall (x=1)",
        "{} P0(int *x) { *(char **)x = (char *)1; } forall (x=1)",
        "{} P0(int *x) { *x = -1; } P1(unsigned *x) { long r = *x; } forall (1:r!=-1)",
        "{} P0(atomic_int *x) { (*x)++; } P1(_Atomic int *x) { x[0] += 2; } forall (x=3)",
        "{ x=5; } P0(atomic_int *x) { int a = (*x)++, b = *x *= 2; } forall (0:a=5 /\\ 0:b=12)",
    ],
)
def test_types_reach_the_initial_state_and_the_condition(text):
    assert holds(text)


def test_a_condition_on_a_hidden_variable_is_warned_of():
    (warning,) = read("{} P0() { int r = 1; { int r = 2; } } exists (0:r=2)").warnings
    assert "several variables r" in warning


@pytest.mark.parametrize(
    ("body", "dependent"),
    [
        ("if (!r) return; STORE", True),
        ("if (!r) goto out; STORE out: ;", True),
        ("if (!r) goto out; out: STORE", False),
        ("do { if (!r) break; STORE } while (0);", True),
        ("do { if (!r) break; } while (0); STORE", False),
        ("for (int i = 0; i < 1; i++) { if (!r) continue; STORE }", True),
        ("for (int i = 0; i < 2; i++) { if (i) STORE if (!r) continue; }", False),
        ("switch (r) { case 0: return; } STORE", True),
        ("switch (r) { case 0: break; } STORE", False),
    ],
)
def test_what_a_jump_may_skip_depends_on_its_branch(tmp_path, body, dependent):
    load, store = (
        "atomic_load_explicit({}, memory_order_relaxed)",
        "atomic_store_explicit({}, memory_order_relaxed);",
    )
    path = tmp_path / "lb.litmus"
    path.write_text(f"""C lb
        {{}}
        P0(int *x, int *y) {{ int r = {load.format("x")}; {body.replace("STORE", store.format("y, 1"))} }}
        P1(int *x, int *y) {{ int r = {load.format("y")}; {store.format("x, r")} }}
        exists (0:r=1)""")
    model = tmp_path / "dependencies.cat"
    model.write_text("acyclic rf | data | ctrl")
    assert axiomatic.check(path, model=model).verdict == ("unreachable" if dependent else "reachable")


@pytest.mark.parametrize("shift", ["1 << (*x + 32)", "1L >> (*x - 1)", "(char)1 << 40"])
def test_a_shift_count_is_checked(shift):
    assert interleavings(read(f"{{}} P0(int *x) {{ int r = {shift}; }}"), 100).failures == {
        "shift count out of range"
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{} P0(int *x) { *x = »LOCKED; }", "not declared"),
        ("{} P0(int *x) { if (»r1) *x = 1; }", "not declared"),
        ("{} P0(int *x) { *x = »r; int r = 1; }", "not declared"),
        ("{} P0(int *x) { »barrier; }", "not declared"),
        ("{} P0(int *x) { *x = »sizeof *x; }", "not declared"),
        ("{} P0(int *x) { int count = 0; while (*x) »cuont++; }", "did you mean 'count'"),
        ("{} P0(int *x) { int value = 0; »valeu = *x; }", "did you mean 'value'"),
        ("{} P0(int *x) { atomic_store(»&flag, 1); }", "not declared"),
        ("{} P0(int *x) { »y = 1; } P1(int *y) {}", "not a parameter of P0"),
        ("{} P0(int *x) { { int r = 1; } *x = »r; }", "outside the block"),
        ("{} P0(int *x) { for (int i = 0; i < 2; i++) ; *x = »i; }", "outside the block"),
        ("{} P0(int *x) { int r; *x = »r; r = 1; }", "before it has a value"),
        ("{} P0(int *x) { int r1 = 1; { int r1 = »r1 + 1; } }", "before it has a value"),
        ("{} P0(int *x) { int a[2]; *x = »a[*x]; }", "before it has a value"),
        ("{} P0(int *x) { int »x = 1; }", "already a parameter"),
        ("{} P0(int *x) { int r = 1; char »r = 2; }", "another type"),
        ("{} P0(int *x) { int i = 0; *x = i++ + »i; }", "no defined order"),
        ("{} P0(int *x) { int i = 0; x[i] = (»i = 1); }", "no defined order"),
        ("{} P0(int *x) { int i = 0; i = »i++; }", "no defined order"),
        ("{} P0(int *x) { »x = 1; }", "is a pointer"),
        ("{} P0(int *x) { int a[2] = {0}; *x = *(int *)(»&a + 1); }", "needs no '&'"),
        ("{} P0(int *x) { long e = 0; atomic_compare_exchange_weak(x, »&e, 1); }", "has 64 bits"),
        ("{} P0(int *x) { int a[2] = »1; }", "in braces"),
        ("{} P0(int *x) { »my_t r = 1; }", "not supported"),
        ("{} P0(int *x) { static »int r; }", "unexpected"),
        ("{} P0(int *x) { »*(u8 *)x = 0; }", "mixed-size"),
        ("{} P0(int *x) { int r = atomic_exchange(»(long *)x, 1); }", "mixed-size"),
        ("{} P0(int *x) { void *v = x; short *p = v; int r = »p[0]; }", "mixed-size"),
        ("{} P0(int *x, int **p) { *p = x; } P1(u8 **p) { »**p = 0; }", "mixed-size"),
        ("{} P0() { int r = 256; »*(char *)&r = 1; }", "mixed-size"),
        ("{} P0(int *x) {} P1(short *»x) {}", "mixed-size"),
        ("{ int x=256; } P0(u8 *»x) {}", "mixed-size"),
        ("{} P0(u8 *x) { »*(void **)x = 0; }", "too small"),
        ("{ int a[8]; } P0(int *a) { *(int *)»((char *)a + 4) = 1; }", "elements' type"),
        ("{ int a[8]; } P0(int *a) { *(int *)»((long)a + 4) = 1; }", "elements' type"),
        ("{} P0(int *x) { atomic_store_explicit(x, 1, »memory_order_consume); }", "for a store"),
        ("{} P0(int *x) { atomic_flag_clear_explicit(x, »memory_order_acq_rel); }", "for a store"),
        ("{} P0(int *x) { atomic_load_explicit(x, »memory_order_release); }", "for a load"),
        (
            "{} P0(int *x) { atomic_compare_exchange_weak_explicit(x, x, 1, memory_order_acq_rel, "
            "»memory_order_acq_rel); }",
            "failed compare-exchange",
        ),
        ("»#define int long\n{} P0(int *x) {}", "no preprocessor"),
        ("{} P0(int *x) { »// then \\\n *x = 1; }", "backslash"),
    ],
)
def test_errors(text, message):
    with pytest.raises(SourceError, match=message) as error:
        read(text.replace("»", ""))
    assert (error.value.span.line, error.value.span.column) == (2, text.index("»") + 1)
