"""LLVM text as users give it, and what C becomes on its way through."""

import pickle
import re
from random import Random

import pytest

import axiomatic
from axiomatic.frontends.llvm import link
from axiomatic.frontends.llvm.build import compile_file
from axiomatic.program import ops
from axiomatic.program.expressions import signed
from axiomatic.program.image import object_number
from axiomatic.support.errors import Source, SourceError
from helpers.commands import invoke
from helpers.real_c import flaw

ASSERT = "declare void @__axiomatic_assert(i1)\n"


def linked(*texts, library=()):
    modules = [Source(f"m{n}.ll", text) for n, text in enumerate(texts)]
    return link(modules[0], modules, [Source("library.ll", text) for text in library], ())


def main(body, rest=""):
    lines = "\n".join(line.strip() for line in body.split(" / "))
    return f"{rest}\ndefine i32 @main() {{\n{lines}\nret i32 0\n}}\n{ASSERT}"


def claim(kind, value, expected):
    return f"%same = icmp eq {kind} {value}, {expected} / call void @__axiomatic_assert(i1 %same)"


def from_c(body, rest="", name="test.c"):
    return axiomatic.parse(f"#include <assert.h>\n#include <stdlib.h>\n{rest}\nint main() {{ {body} }}", name)


def main_ops(program):
    calls = (op for op in program.threads[0].code.ops if isinstance(op, ops.Call))
    functions = (program.image.function(object_number(call.callee)) for call in calls)
    return next(function.code.ops for function in functions if function.name == "main")


def translate_all(program):
    image = program.image
    for number in range(200):
        allocation = image.allocation(number)
        if allocation and allocation.storage == "function":
            image.function(number)
    for site in range(len(image.sites)):
        assert image.sites[site].line > 0
        image.expression(site), image.function_name(site), image.is_library(site)


def _toward_zero(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def _clamp(value, low, high):
    return max(low, min(value, high))


# From the signed operands, the unsigned ones and the width.
BINARY = {
    "add": lambda a, b, u, v, n: a + b,
    "sub": lambda a, b, u, v, n: a - b,
    "mul": lambda a, b, u, v, n: a * b,
    "xor": lambda a, b, u, v, n: u ^ v,
    "udiv": lambda a, b, u, v, n: u // v if v else None,
    "urem": lambda a, b, u, v, n: u % v if v else None,
    "sdiv": lambda a, b, u, v, n: _toward_zero(a, b) if b not in (0, -1) else None,
    "srem": lambda a, b, u, v, n: a - b * _toward_zero(a, b) if b not in (0, -1) else None,
    "shl": lambda a, b, u, v, n: u << v if v < n else None,
    "lshr": lambda a, b, u, v, n: u >> v if v < n else None,
    "ashr": lambda a, b, u, v, n: a >> v if v < n else None,
    "@llvm.smax": lambda a, b, u, v, n: max(a, b),
    "@llvm.umin": lambda a, b, u, v, n: min(u, v),
    "@llvm.uadd.sat": lambda a, b, u, v, n: min(u + v, 2**n - 1),
    "@llvm.usub.sat": lambda a, b, u, v, n: max(u - v, 0),
    "@llvm.sadd.sat": lambda a, b, u, v, n: _clamp(a + b, -(2 ** (n - 1)), 2 ** (n - 1) - 1),
    "@llvm.ssub.sat": lambda a, b, u, v, n: _clamp(a - b, -(2 ** (n - 1)), 2 ** (n - 1) - 1),
    "@llvm.ucmp": lambda a, b, u, v, n: (u > v) - (u < v),
    "atomicrmw nand": lambda a, b, u, v, n: ~(a & b),
    "atomicrmw min": lambda a, b, u, v, n: min(a, b),
    "atomicrmw umax": lambda a, b, u, v, n: max(u, v),
    "atomicrmw uinc_wrap": lambda a, b, u, v, n: 0 if u >= v else u + 1,
    "atomicrmw udec_wrap": lambda a, b, u, v, n: v if u == 0 or u > v else u - 1,
    "atomicrmw usub_cond": lambda a, b, u, v, n: u - v if u >= v else u,
    "atomicrmw usub_sat": lambda a, b, u, v, n: max(u - v, 0),
}


@pytest.mark.parametrize("name", BINARY)
def test_integers_of_every_width_have_their_exact_meaning(name):
    text, calls = "", []
    for n in (8, 64) if name.startswith("atomicrmw") else (3, 17, 32, 64):
        kind = f"i{n}"
        if name.startswith("@"):
            text += f"declare {kind} {name}.{kind}({kind}, {kind})\n"
            work = f"%r = call {kind} {name}.{kind}({kind} %a, {kind} %b)"
        elif name.startswith("atomicrmw"):
            work = f"%p = alloca {kind}\nstore {kind} %a, ptr %p\n{name} ptr %p, {kind} %b monotonic\n"
            work += f"%r = load {kind}, ptr %p"
        else:
            work = f"%r = {name} {kind} %a, %b"
        check = claim(kind, "%r", "%e").replace(" / ", "\n")
        text += f"define void @f{n}({kind} %a, {kind} %b, {kind} %e) {{\n{work}\n{check}\nret void\n}}\n"
        edges = [signed(value, n) for value in (0, 1, 2, -1, -3, 2 ** (n - 1), 2 ** (n - 1) - 1)]
        for a, b in ((a, b) for a in edges for b in edges):
            if (result := BINARY[name](a, b, a % 2**n, b % 2**n, n)) is not None:
                calls.append(f"call void @f{n}({kind} {a}, {kind} {b}, {kind} {signed(result, n)})")
    assert len(calls) > 50
    assert axiomatic.check(axiomatic.parse(main(" / ".join(calls), text), "t.ll")).verdict == "unreachable"


SWAP = """br label %loop / loop:
    %a = phi i32 [ 1, %0 ], [ %b, %loop ] / %b = phi i32 [ 2, %0 ], [ %a, %loop ]
    %i = phi i32 [ 0, %0 ], [ %j, %loop ] / %j = add i32 %i, 1 / %old = mul i32 %i, 10
    %go = icmp slt i32 %j, 4 / br i1 %go, label %loop, label %end / end:
    %r = add i32 %a, %old"""
RESULTS = {
    "phis are assigned at once, and only on their edge": (SWAP, "", 32),
    "a value outlives a store to its variable": (
        "%x = alloca i32 / store i32 1, ptr %x / %a = load i32, ptr %x / %b = add i32 %a, 1 / "
        "store i32 5, ptr %x / %c = load i32, ptr %x / %r = mul i32 %b, %c",
        "",
        10,
    ),
    "aggregates": (
        "%a = insertvalue {i8, [2 x i32]} {i8 1, [2 x i32] [i32 -2, i32 3]}, i32 9, 1, 1 / "
        "%b = extractvalue {i8, [2 x i32]} %a, 1 / %c = extractvalue [2 x i32] %b, 0 / "
        "%d = extractvalue [2 x i32] %b, 1 / %r = mul i32 %c, %d",
        "",
        -18,
    ),
    "true is -1 with a sign": ("%a = icmp slt i1 true, false / %r = sext i1 %a to i32", "", -1),
    "an alias into a packed struct": (
        "%r = load i32, ptr @part",
        "@g = global <{i8, i32}> <{i8 1, i32 7}>\n@part = alias i32, getelementptr (i8, ptr @g, i64 1)",
        7,
    ),
    "a bare thread-local": (
        "store i32 4, ptr getelementptr ([2 x i32], ptr @t, i64 0, i64 1) / "
        "%p = getelementptr i32, ptr @t, i32 1 / %r = load i32, ptr %p",
        "@t = thread_local global [2 x i32] zeroinitializer",
        4,
    ),
    "a missing weak symbol is null": ("%r = ptrtoint ptr @w to i32", "declare extern_weak void @w()", 0),
    "a long chain": (
        " / ".join(["%v0 = load i32, ptr @g", *(f"%v{n + 1} = xor i32 %v{n}, {n}" for n in range(2001))])
        + " / %r = add i32 %v2001, 0",
        "@g = global i32 0",
        2000,
    ),
}


@pytest.mark.parametrize("case", RESULTS)
@pytest.mark.parametrize("error", [0, 1])
def test_results(case, error):
    body, rest, expected = RESULTS[case]
    program = axiomatic.parse(main(f"{body} / {claim('i32', '%r', expected + error)}", rest), "t.ll")
    assert axiomatic.check(program).verdict == ("reachable" if error else "unreachable")


def returning(value, linkage=""):
    return f"define {linkage} i32 @f() {{\nret i32 {value}\n}}\n"


@pytest.mark.parametrize(
    ("own", "others", "library", "expected"),
    [
        ("declare i32 @f()", [], returning(1), 1),
        ("declare i32 @f()", [returning(2, "weak")], returning(1), 2),
        (returning(3, "linkonce_odr"), [returning(2), returning(4, "weak")], "", 2),
        (returning(5, "internal"), [returning(2)], "", 5),
    ],
)
def test_which_definition_wins(own, others, library, expected):
    program = linked(main("%r = call i32 @f()", own), *others, library=[library])
    call = next(op for op in main_ops(program) if isinstance(op, ops.Call))
    assert program.image.function(object_number(call.callee)).code.ops[-1].values == (expected,)


@pytest.mark.parametrize(
    ("texts", "place", "message"),
    [
        ([returning(1)], "m0.ll:1:1", "no function 'main'"),
        ([main(""), main("")], "m1.ll:2:1", "'main' is already defined at m0.ll:2:1"),
        (["int main() {}"], "m0.ll:1:1", "expected a function"),
        (["define i32 @main() {\n  ret i32 0\n"], "m0.ll:1:1", "'}'"),
        (['target datalayout = "E-m:e"\n'], "m0.ll:1:1", "little-endian"),
        ([main("%a = frob i32 1")], "m0.ll:3:6", "expected an instruction"),
        ([main("%a = add i32 1 2")], "m0.ll:3:16", "expected ','"),
        ([main("%a = add i32 %b, 2")], "m0.ll:3:1", "'%b' is not defined"),
        ([main("%a = load %T, ptr null")], "m0.ll:3:11", "'%T' is not defined"),
        ([main("store i32 1, ptr @g")], "m0.ll:3:18", "'@g' is not declared"),
        ([main("br label %away")], "m0.ll:3:1", "'%away' is not defined"),
        ([main("fence sometimes")], "m0.ll:3:7", "memory order"),
        ([main("store i8 1, ptr @a", "@a = alias i8, ptr @a")], "m0.ll:1:", "defined by itself"),
    ],
)
def test_malformed_text_has_a_positioned_error(texts, place, message):
    with pytest.raises(SourceError, match=re.escape(message)) as caught:
        translate_all(linked(*texts))
    assert str(caught.value.span).startswith(place)


VARIED = """
struct node { struct node *next; int bits : 3; union { float f; char c[4]; }; } nodes[2] = {{nodes + 1}};
_Thread_local long own; const char *text = "text";
struct pair { void *p; long n; } make(int n) { return (struct pair){__builtin_alloca(n), n && own}; }
int main(int n) {
    struct node *at = nodes, *none = 0;
    switch (n) { case 1: at->bits = __builtin_popcount(n); break; default: at[n].f /= 2; }
    while (!__atomic_compare_exchange_n(&at->next, &none, at, 1, 5, 2)) __asm__("pause");
    return __atomic_fetch_add(&own, make(n).n, 0) / n;
}
"""


def test_damaged_text_never_gives_a_traceback():
    text, random, refused = compile_file(Source("v.c", VARIED), ()).module.text, Random(1), 0
    tokens = list(re.finditer(r"[%@!]?[\w.]+|\S", text))
    code = [token for token in tokens if token.start() < text.index("\n!llvm")]
    for _ in range(400):
        old = random.choice(code if random.random() < 0.8 else tokens)
        new = random.choice(["", "-1", "void", "i128", *(random.choice(code)[0] for _ in range(4))])
        try:
            translate_all(linked(text[: old.start()] + new + text[old.end() :]))
        except SourceError:
            refused += 1
    assert 100 < refused < 400


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return 1 / zero;", "arithmetic"),
        ("return (-2147483647 - 1) % (zero - 1);", "arithmetic"),
        ("return 1 << (zero + 32);", "arithmetic"),
        ("return 1e10 + zero;", "arithmetic"),
        ("assert(2147483647 + (zero + 1) < 0);", "none"),
        ("__builtin_unreachable();", "misuse"),
        ("__builtin_trap();", "assertion"),
        ("int x; if (zero) x = 1; return x;", "memory"),
        ("int x; if (!zero) x = 1; return x;", "none"),
        ("struct { int a, b; } s; s.b = 1; return s.a;", "memory"),
        ("struct { int a : 1, b : 4; } s; s.b = 1; assert(s.b == 1);", "none"),
        ("struct padded s; s.c = s.i = 1; assert(same(s).i == 1);", "none"),
        ("struct padded s; s.c = s.i = 1; _Atomic struct padded a = s; s = a; assert(s.i);", "none"),
        ("_Atomic int a; return a;", "memory"),
        ("int a[zero + 2]; a[2] = 1;", "memory"),
        ("no_result();", "none"),
        ("assert(started == 12);", "none"),
        ('__asm__ volatile("" ::: "memory"); __asm__("rep; nop"); __builtin_ia32_pause();', "none"),
        ('if (zero) { __asm__("mfence"); unknown(); __int128 x = zero; x *= x; }', "none"),
        (
            "double d = zero; assert(1 / d > 1e308 && __builtin_isnan(d / d) && __builtin_isnormal(d + 1));",
            "none",
        ),
        ("float f = zero - 2.5f; assert(__builtin_fabsf(f) == -f && __builtin_floorf(f) == -3);", "none"),
    ],
)
def test_what_c_means(body, expected):
    rest = """int zero, started; void unknown(void); void *no_result(void) {}
        struct padded { char c; int i; } same(struct padded s) { return s; }
        __attribute__((constructor(300))) void second(void) { started = started * 10 + 2; }
        __attribute__((constructor(200))) void first(void) { started = 1; }"""
    assert flaw(from_c(body, rest)) == expected


@pytest.mark.parametrize("ending", ["return 0;", "exit(0);"])
def test_destructors_run_last(ending):
    rest = """int n; void handler(void) { n = n * 10 + 1; }
        __attribute__((destructor(200))) void last(void) { assert(n != 12); }
        __attribute__((destructor(300))) void earlier(void) { n = n * 10 + 2; }"""
    assert flaw(from_c(f"atexit(handler); {ending}", rest)) == "assertion"
    assert flaw(from_c(f"n = 1; {ending}", rest)) == "assertion"
    assert flaw(from_c(ending, rest)) == "none"


def test_main_has_one_argument():
    text = "#include <assert.h>\nint main(int n, char **v) { assert(n == 1 && v[0][0] && !v[1]); }"
    assert flaw(axiomatic.parse(text, "t.c")) == "none"


def test_virtual_calls_and_static_objects():
    rest = """struct A { virtual int f() { return 1; } long a; }; struct B { virtual int g() = 0; };
        struct C : A, B { int n; C(int n) : n(n) {} int g() override { return n; } } c(7);"""
    assert flaw(from_c("B *b = &c; assert(b->g() == 7 && c.f() == 1);", rest, "t.cpp")) == "none"


@pytest.mark.parametrize(
    ("name", "rest", "body", "message"),
    [
        ("t.c", "", '__asm__("mfence");', "mfence"),
        ("t.c", "__int128 x; double y;", "y = x;", "128-bit"),
        ("t.c", "long double x;", "x += 1;", "long double"),
        ("t.c", "int __attribute__((vector_size(16))) v;", "v += v;", "vector"),
        ("t.c", "extern int far;", "return far;", "variable 'far'"),
        ("t.c", "void far(void);", "far();", "function 'far'"),
        ("t.c", "void far(void);", "void (*f)(void) = far; f();", "function 'far'"),
        ("t.cpp", "namespace n { struct S { void far(); }; }", "n::S().far();", "n::S::far"),
    ],
)
def test_what_is_not_modelled_is_refused_where_it_is_reached(name, rest, body, message):
    with pytest.raises(SourceError, match=message) as caught:
        axiomatic.check(from_c(body, rest, name))
    assert caught.value.span[:2] == (name, 4)


def test_locals_take_no_memory_and_only_a_loop_jumps_back():
    body = "int n = 0; goto b; a: x = x; return n; b: for (int i = 0; i < 3; i++) n += i * 2; goto a;"
    code = ops.Code(main_ops(from_c(body, "volatile int x;")))
    kinds = [type(op) for op in code.ops if not isinstance(op, ops.Assign | ops.Label | ops.Jump)]
    assert kinds == [ops.Load, ops.Store, ops.Return]
    assert sum(isinstance(op, ops.Jump) and code.labels[op.label] < pc for pc, op in enumerate(code.ops)) == 1
    assert len(code.ops) <= 12


def test_orders_become_tags():
    body = (
        "int e = __atomic_load_n(&x, 2); __atomic_signal_fence(5); __atomic_thread_fence(3);"
        "__atomic_compare_exchange_n(&x, &e, 1, 1, 4, 0);"
    )
    code = main_ops(from_c(body, "int x;"))
    events = [op for op in code if isinstance(op, ops.WITH_EVENTS)]
    assert [op.tags for op in events] == [{"A", "ACQ"}, {"F", "REL"}, {"A", "ACQ_REL", "RMW"}]
    assert events[-1].failure_tags == {"A", "RLX"}
    assert ops.Choose(ops.MAY_SUCCEED, 0, 1) in code


TYPES = """
typedef struct node { struct node *_Atomic next; int slots[4]; union { int n; char c; }; } node;
struct { long id; node inner; unsigned a : 2, b : 3; } all[3];
int counter, grid[2][3], i, *p; node *q; void *v;
node *find(int); int sem_post(void *);
"""


@pytest.mark.parametrize(
    "lvalue",
    [
        "counter", "*p", "p[i]", "p[2]", "q->next", "q->next->slots[i]", "q->slots[(i + 1) % 4]", "q->c",
        "q->n", "all[i].inner.slots[1]", "all[2].id", "all[1].b", "grid[i][2]", "q[i].n",
        "*all[0].inner.next->slots",
    ],
)  # fmt: skip
def test_an_access_is_named_as_the_source_writes_it(lvalue):
    program = from_c(f"{lvalue} = 0;", TYPES)
    store = [op for op in main_ops(program) if isinstance(op, ops.Store)][-1]
    expected = f"{lvalue[1:]}[0]" if lvalue.endswith("slots") else lvalue
    assert program.image.expression(store.site) == expected


def test_a_call_is_named_by_its_first_pointer_and_a_cast_by_its_member():
    program = from_c("((node *)v)->slots[1] = 0; sem_post(&q->slots[i]);", TYPES)
    sites = [op.site for op in main_ops(program) if isinstance(op, ops.Store | ops.Call)]
    assert list(map(program.image.expression, sites)) == ["v->slots[1]", "q->slots[i]"]


GET = "void *get(int n) { void *r = malloc(n); return r; }"
SHARED = "#include <array>\n#include <memory>\nstruct S { S() {} long n; std::array<int, 2> a; };"


@pytest.mark.parametrize(
    ("name", "rest", "body", "place"),
    [
        ("t.c", "", "node local; return local.slots[2];", "local.slots[2]"),
        ("t.c", "", "q = malloc(sizeof *q); return q->slots[1];", "node#1.slots[1]"),
        ("t.c", GET, "q = get(64); return q[1].n;", "node#1[1].n"),
        ("t.c", "", "struct row { int n; long at[]; } *r = malloc(32); return r->at[2];", "row#1.at[2]"),
        ("t.cpp", "struct B { int b; }; struct D : B { int d; };", "return (new D)->b;", "D#1.b"),
        ("t.cpp", SHARED, "auto s = std::make_shared<S>(); return s->a[1];", "S#1.a[1]"),
    ],
)  # fmt: skip
def test_an_object_is_named_by_its_variable_or_its_type(tmp_path, name, rest, body, place):
    path = tmp_path / name
    path.write_text(f"#include <stdlib.h>\n{TYPES * (name == 't.c')}{rest}\nint main() {{ {body} }}")
    assert place in invoke("check", str(path)).output


def test_a_column_counts_characters_and_a_program_can_be_pickled():
    program = pickle.loads(pickle.dumps(from_c("/* é */ x = 1;", "int x;")))
    span = program.image.sites[next(op.site for op in main_ops(program) if isinstance(op, ops.Store))]
    assert (span.file, span.line, span.text[span.column - 1 :]) == ("test.c", 4, "= 1; }")
