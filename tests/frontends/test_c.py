import pickle

import pytest

from axiomatic.frontends.c import macros
from axiomatic.frontends.c.threads import CThreads, parse_threads
from axiomatic.program import ops
from axiomatic.program.expressions import Address
from axiomatic.support.errors import Source, SourceError
from helpers.sequential import Outcome, outcomes

DEFINITIONS = """
// A small API in the manner of the kernel's.
get(P) __load{once}(*P)
put(P,V) { __store{once}(*P,V); }
put_fenced(P,V) { put(P,V); __fence{after-put}; }
swap_if(P,A,B) __cmpxchg{mb}(P,A,B)
swap_out(P,V) __xchg{release}(P,V)
bump(P) { __atomic_op(P,+,1); }
clear(P,M) __atomic_fetch_op{acquire}(P,&~,M)
drop(P) __atomic_op_return{mb}(P,-,1) == 0
try(L) __trylock(L)
enter(S) __srcu{srcu-lock}(S)
forever(X) forever(X)
"""


def load(lkmmv2: bool = False) -> macros.Macros:
    return macros.load(Source("small.def", DEFINITIONS), lkmmv2)


def parse(text: str, definitions: macros.Macros | None = None) -> CThreads:
    return parse_threads(Source("test.litmus", text), 0, definitions, frozenset(), {})


def run_all(body: str, definitions: macros.Macros | None = None) -> list[Outcome]:
    found = parse(f"P0(atomic_int *x, int *y, unsigned char *c) {{ {body} }}", definitions)
    return outcomes(found.threads[0], found.variables)


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("int r = INT_MAX; r++;", -(2**31)),
        ("long r = 2147483647L + 1;", 2**31),
        ("unsigned r = -1;", 2**32 - 1),
        ("int r = -1 < 1u;", 0),
        ("int r = -1L < 1u;", 1),
        ("uint64_t a = -1; int r = a >> 60;", 15),
        ("size_t a = -2; int r = a / 2 > 5;", 1),
        ("int r = (signed char)200 + (u8)-1;", 199),
        ("bool r = 256;", 1),
        ("short r = 1; r <<= 15;", -(2**15)),
        ("*c = 300; int r = *c;", 44),
        ("atomic_fetch_sub(c, 1); int r = *c;", 255),
        ("int r = 0; for (int i = 0, j = 9; i < j; i++, j--) { if (i == 1) continue; r += j; }", 27),
        ("int r = 0; for (;;) if (++r == 3) break;", 3),
        ("int r = 0; do r += 2; while (r < 5);", 6),
        ("int r = 0; if (*y) r = 1; else r = 2;", 2),
        ("int r = 0; switch (*y + 2) { case 1: r = 5; case 2: r++; case 3: r++; break; default: r = 9; }", 2),
        ("int r = 0; switch (7) { default: r = 9; break; case 1: r = 5; }", 9),
        ("int r = 0; again: if (++r < 4) goto again;", 4),
        ("int r = 1; goto in; if (0) { in: r = 2; }", 2),
        ("int r = 1; if (r) return; r = 2;", 1),
        ("int a[] = {3, 4, 5}, r = 0; for (int i = 0; i < 3; i++) r += a[i];", 12),
        ("int a[2] = {1}; int *p = a; p[1] = 6; int r = a[0] + a[1];", 7),
        ("int r = 1, *p = &r; (*p)++;", 2),
        ("*y = 4; x = y; int r = *x;", 4),
        ("r = 3; u8 = r; r += u8;", 6),
        ("int r = 1; (* a (* nested *) } *) /* { */ r++; // }\n", 2),
        ("int r = 7; atomic_compare_exchange_strong(x, &r, 1);", 0),
        ("int r = atomic_flag_test_and_set(x) * 10; r += atomic_flag_test_and_set(x);", 1),
    ],
)
def test_values(body: str, result: int) -> None:
    (outcome,) = run_all(body)
    assert outcome.registers["r"] == result


CAS = "atomic_compare_exchange_{}_explicit(x, y, 1, memory_order_acq_rel, memory_order_acquire);"
SUCCESS, FAILURE = ("R y NA", "RW x A ACQ_REL RMW"), ("R y NA", "R x A ACQ", "W y NA")


@pytest.mark.parametrize(
    ("body", "alternatives"),
    [
        ("*x = *y;", [("R y NA", "W x NA")]),
        ("atomic_store_explicit(x, atomic_load(y), memory_order_release);", [("R y A SC", "W x A REL")]),
        ("atomic_fetch_or_explicit(x, 1, memory_order_relaxed);", [("RW x A RLX RMW",)]),
        (
            "atomic_thread_fence(memory_order_acquire); atomic_signal_fence(memory_order_acquire);",
            [("ACQ F",)],
        ),
        (CAS.format("strong"), [SUCCESS]),
        (CAS.format("weak"), [FAILURE, SUCCESS]),
        ("*y = 2;" + CAS.format("weak"), [("W y NA", *FAILURE)]),
    ],
)
def test_c11_events(body: str, alternatives: list[tuple[str, ...]]) -> None:
    assert [outcome.events for outcome in run_all(body)] == alternatives


READ, WRITE, MB = "R x 'once RMW", "W x 'once RMW", "'mb F"


@pytest.mark.parametrize(
    ("body", "lkmmv2", "alternatives"),
    [
        ("put_fenced(x, get(y));", False, [("R y 'once", "W x 'once", "'after-put F")]),
        ("swap_if(x, 0, 1);", False, [(MB, READ, WRITE, MB)]),
        ("swap_if(x, 1, 2);", False, [(READ,)]),
        ("swap_if(x, 0, 1);", True, [("R x 'mb RMW", "W x 'mb RMW")]),
        ("swap_if(x, 1, 2);", True, [("R x 'mb RMW",)]),
        ("swap_out(x, 1);", False, [(READ, "W x 'release RMW")]),
        ("bump(x);", False, [("R x 'noreturn RMW", WRITE)]),
        ("atomic_add_unless(x, 1, 0); atomic_add_unless(x, 1, 5);", False, [(READ, MB, READ, WRITE, MB)]),
        ("try(x);", False, [("x LF",), ("x LKR", "x LKW")]),
        ("enter(x);", False, [("x 'srcu-lock SRCU",)]),
    ],
)
def test_kernel_events(body: str, lkmmv2: bool, alternatives: list[tuple[str, ...]]) -> None:
    assert [outcome.events for outcome in run_all(body, load(lkmmv2))] == alternatives


def test_kernel_values() -> None:
    (outcome,) = run_all(
        "put(x, 7); int a = clear(x, 6); int b = drop(x);", pickle.loads(pickle.dumps(load()))
    )
    assert (outcome.registers["a"], outcome.registers["b"], outcome.memory[Address("x")]) == (7, 1, 0)


def test_every_srcu_section_has_its_own_value() -> None:
    found = parse("".join(f"P{n}(int *s) {{ a = enter(s); b = enter(s); }}" for n in range(2)), load())
    ends = [outcomes(thread, found.variables)[0].registers for thread in found.threads]
    assert len({end[name] for end in ends for name in "ab"}) == 4


def test_operands_with_events_are_unsequenced() -> None:
    (thread,) = parse("P0(int *x, int *y) { int r = *x + *y + 1; }").threads
    shape = [op if isinstance(op, ops.Mark) else type(op) for op in thread.code.ops]
    assert shape == [ops.Statement, ops.FORK, ops.Load, ops.NEXT, ops.Load, ops.JOIN, ops.Assign]


def test_control_covers_only_the_arms() -> None:
    code = parse("P0(int *x) { if (*x) *x = 1; else *x = 2; *x = 3; }").threads[0].code
    end = code.labels[next(op.scope for op in code.ops if isinstance(op, ops.Jump))]
    assert [op.value for op in code.ops[end:] if isinstance(op, ops.Store)] == [3]


def test_equal_functions_share_code_but_not_locals_or_positions() -> None:
    found = parse("".join(f"void P{n}(int **p) {{ int r; *p = &r; }}\n" for n in (1, 0)))
    first, second = found.threads
    assert first.code is second.code
    assert (first.sites[0].line, second.sites[0].line) == (2, 1)
    assert set(found.variables) == {"p", "P0.r", "P1.r"}
    assert [function.locals for _, function in found.functions] == [{"r"}, {"r"}]


def test_a_macro_is_one_statement() -> None:
    (thread,) = parse("P0(int *x) {\n  put_fenced(x, 1);\n}", load()).threads
    assert [type(op) for op in thread.code.ops] == [ops.Statement, ops.Store, ops.Effect]
    assert {thread.sites[op.site][1:3] for op in thread.code.ops} == {(2, 3)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P0(int *x) { int r; r = »srcu_read_lock(x); }", "use --conf"),
        ("P0(int *x) { »atomic_lod(x); }", "did you mean 'atomic_load'"),
        ("P0(int *x) { »atomic_load_explicit(x); }", "takes 2 arguments"),
        ("P0(int *x) { atomic_load_explicit(x, »memory_order_aquire); }", "memory_order_acquire"),
        ("P0(int *x) { atomic_load(»&x); }", "needs no '&'"),
        ("P0(int *flag) { *flag = 1; *»falg = 1; }", "'falg' is not declared; did you mean 'flag'"),
        ("P0(int *x) { int r = __load{once}(»x); }", "such as \\*x"),
        ("P0(int *x) { *x = 1; *x = 2 »r; *x = 3; }", "unexpected 'r'"),
        ("P0(int *x) { *x = 1; *x = 2» }", "unexpected end"),
        ("P0(int *x) { *x = 1; goto »out; }", "no label"),
        ("P0(int *x) { »case 1: ; }", "not inside a switch"),
        ("P0(int »x) {}", "write \\*x"),
        ("P0(int *x) »{ if (1) { }", "never closed"),
        ("P0(int *x) { »/* }", "never closed"),
        ("P0() {} P0»() {}", "twice"),
        ("»P1() {}", "no function P0"),
        ("P0() {} »int main() {}", "expected a function"),
    ],
)
def test_errors(text: str, message: str) -> None:
    with pytest.raises(SourceError, match=message) as error:
        parse(text.replace("»", ""))
    assert error.value.span.column == text.index("»") + 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("GET(x)", "small.def does not define it; did you mean 'get'"),
        ("put(x)", "takes 2 arguments"),
        ("r = put(x, 1)", "no value"),
        ("forever(x)", "nested more than"),
    ],
)
def test_macro_errors(call: str, message: str) -> None:
    with pytest.raises(SourceError, match=message):
        run_all(f"{call};", load())


def test_an_error_in_a_def_file_points_into_it() -> None:
    with pytest.raises(SourceError, match=r"bad\.def:2:6"):
        macros.load(Source("bad.def", "f() 1\ng(X) )\n"))
