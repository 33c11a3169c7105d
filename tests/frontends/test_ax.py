import pytest

from axiomatic.frontends import ax
from axiomatic.program import ops
from axiomatic.program.expressions import Address, evaluate, registers_of
from axiomatic.program.program import Observable, Program
from axiomatic.support.errors import InputError, Source, SourceError
from helpers.sequential import Outcome, outcomes


def parse(text: str, **defines: int) -> Program:
    return ax.parse(Source("test.ax", text), defines)


def run_all(body: str, declarations: str = "") -> list[Outcome]:
    program = parse(f"shared x, y = 5, a[3] = {{7, 8}}; {declarations} thread T {{ {body} }}")
    return outcomes(program.threads[0], program.variables)


def run(body: str, declarations: str = "") -> Outcome:
    (outcome,) = run_all(body, declarations)
    return outcome


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("r = 1 + 2 * 3 - 4 - 1;", 2),
        ("r = 1 << 2 + 1 | 1 & 3 ^ 2;", 11),
        ("r = -7 / 2 * 10 + -7 % 2;", -31),
        ("r = 0x10 + 010 + 0b11 + true;", 28),
        ("r = 2147483647; r += 1;", 2**31),
        ("r = 0x7fffffffffffffff; r++;", -(2**63)),
        ("r = 3 > 2 > 1;", 0),
        ("r = x ? 1 : y ? a[1] : 3;", 8),
        ("local n = 1; r = n + n++ * 10 + ++n * 100;", 311),
        ("local n = 1; a[n] = n++; r = a[1];", 1),
        ("r = y++ * 10 + y;", 56),
        ("r = (x = 3, x + a[2]);", 3),
        ("for (n in 1..y) { if (n == 2) continue; if (n == 5) break; r += n; }", 8),
        ("for (n in 1..y) { y = 0; r++; }", 5),
        ("do { r++; if (r < 3) continue; r += 10; } while (r < 5);", 13),
        ("local b[4] = {1, 2}; for (n in 2..3) b[n] = b[n - 1] + b[n - 2]; r = b[3];", 5),
        ("local b[3] = y; r = b[0] + b[2];", 10),
        ("local n : 0..7 = 9; r = n;", 1),
        ("local n : -2..3 = -3; r = n * 10; n += 2; r += n;", 29),
        ("local n : 1..3 = y + 1; r = n;", 3),
        ("local p = &a[0]; p[2] = 4; r = *(p + 1) + a[2];", 12),
        ("r = cas(y, 5, 6) * 100 + cas(y, 5, 7) * 10 + y;", 106),
        ("r = faa(y, 2) * 100 + xchg(y, 1) * 10 + y;", 571),
        ("r = 1; return; r = 2;", 1),
    ],
)
def test_values(body: str, result: int) -> None:
    assert run(f"local r; {body}").registers["r"] == result


def test_shared_range_wraps_stores_and_updates() -> None:
    outcome = run("faa(n, 3); local r = n; n = -1;", "shared n : 0..3 = 6;")
    assert (outcome.registers["r"], outcome.memory[Address("n")]) == (1, 3)


def test_functions() -> None:
    functions = """
        fn swap(&p, &q) { local t = p; p = q; q = t; }
        fn sum(&array, length) { local total; for (n in 0..length - 1) total += array[n]; return total; }
        fn first(value, &variable) { variable = 0; if (value) return value; }
    """
    body = """
        local n = 1;
        swap(n, a[n]);
        local s = sum(a, 3) + sum(a, 1);
        local f = n + first(n, n) + first(0, n);
    """
    registers = run(body, functions).registers
    assert (registers["s"], registers["f"], registers["n"]) == (15, 16, 0)


@pytest.mark.parametrize(
    ("body", "events"),
    [
        ("x = y + a[0] + y;", ["R y", "R a", "R y", "W x"]),
        ("await(x && y || a[1] || y);", ["R x", "R a"]),
        ("x += y;", ["R x", "R y", "W x"]),
        ("store(x, load(y, acquire), release);", ["R y ACQ", "W x REL"]),
        ("cas(x, 0, 1, acq_rel); cas(x, 0, 1, acq_rel);", ["RW x ACQ_REL RMW", "R x ACQ"]),
        ("fence(); fence(DMB.ld);", ["F FULL", "F dmb.ld"]),
        ("ntstore(x, 1); flush(x); flushopt(a[1]);", ["W x NT", "x FLUSH", "a FLUSHOPT"]),
    ],
)
def test_events(body: str, events: list[str]) -> None:
    assert list(run(body).events) == events


@pytest.mark.parametrize("bounds", ["3, 5", "y - 2, y"])
def test_any_gives_each_value_once(bounds: str) -> None:
    assert sorted(outcome.registers["r"] for outcome in run_all(f"local r = any({bounds});")) == [3, 4, 5]


@pytest.mark.parametrize(
    ("body", "failure"),
    [
        ("y = 1 / x;", "division by zero"),
        ("y = x && 1 % x;", None),
        ("a[y - 2] = 1;", "index out of range"),
        ("local b[2]; y = b[x - 1];", "index out of range"),
        ("*x = 1;", "null dereference"),
        ("y = any(y, x);", "any() of an empty range"),
        ("assert(x == 1);", "assertion"),
    ],
)
def test_faults(body: str, failure: str | None) -> None:
    assert run(body).failure == failure


def test_a_constant_condition_leaves_nothing() -> None:
    text = "const F = 0; shared x; thread A { if (F) fence(lwsync); x = F && x; } thread B { fence(); }"
    assert [type(op) for op in parse(text).threads[0].code.ops] == [ops.Statement, ops.Store]
    assert any(isinstance(op, ops.Effect) for op in parse(text, F=1).threads[0].code.ops)


def test_dependencies_are_not_simplified_away() -> None:
    *_, store = parse("shared x; thread T { local r = x; x = (r ^ r) * 0; }").threads[0].code.ops
    assert set(registers_of(store.value)) == {"r"}


def test_equal_threads_share_their_code() -> None:
    a, b, c = parse("shared x; thread P(i in 1..3) { x = i == 3; }").threads
    assert (a.name, c.name) == ("P1", "P3")
    assert a.code is b.code is not c.code


def test_statements_are_positioned_at_their_first_character() -> None:
    (thread,) = parse("shared x;\nthread T {\n  cs: (x)++;\n  while (x) { ++x; }\n}").threads
    spans = [thread.sites[op.site] for op in thread.code.ops if isinstance(op, ops.Statement)]
    assert [(span.line, span.column) for span in spans] == [(3, 7), (4, 3), (4, 15), (4, 20)]
    assert isinstance(thread.code.ops[thread.code.labels["cs"] + 1], ops.Statement)


def test_properties() -> None:
    program = parse("""
        shared v[2], unseen;
        thread P(i in 0..2) { local r, s; if (i < 2) cs: r = 1; }
        never (P@cs > 1);
        exists (v[1] == 2 /* why not */ && P1.r);
    """)
    never, exists = program.properties
    assert program.shown == ("P1.r", "v[1]")
    assert program.observables["v[1]"] == Observable(None, Address("v", 1))
    assert program.observables["P1@cs"].label == "cs"
    assert exists.text == "v[1] == 2 && P1.r"
    assert [evaluate(never.condition, {"P0@cs": 1, "P1@cs": other}) for other in (0, 1)] == [0, 1]


def test_without_a_final_property_everything_is_shown() -> None:
    program = parse("shared y, x[2]; fn f() { local hidden; } thread T { local r = y + 1; f(); }")
    assert program.shown == ("T.r", "x[0]", "x[1]", "y")


def test_a_long_condition_is_not_deep() -> None:
    program = parse(f"shared x; thread T {{}} exists ({' && '.join(['x == 0'] * 2000)});")
    assert evaluate(program.properties[0].condition, {}) == 1


def test_defining_an_unknown_const_is_an_error() -> None:
    with pytest.raises(InputError, match="did you mean 'FENCES'"):
        parse("const FENCES = 0; thread T {}", FENCE=1)


DOUBLING = "fn f0() {}" + "".join(f"fn f{n + 1}() {{ f{n}(); f{n}(); }}" for n in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shared turn; thread T { »trun = 1; }", "'trun' is not declared; did you mean 'turn'"),
        ("thread T { for (i in 0..1) for (»i in 0..1) {} }", "already counts an enclosing loop"),
        ("thread T { if (0) »x = 1; }", "not declared"),
        ("shared x; thread T { x = 1 »x = 2; }", "unexpected 'x'"),
        ("shared x; thread T { x = 1 »}", "unexpected '}'; is a ';' missing before it"),
        ("shared x; thread T { break »}", "unexpected '}'; expected ';'"),
        ("shared x; thread T { local »x; }", "already declared"),
        ("thread T { local r; local »r[2]; }", "another size"),
        ("const N = 1; thread T { »N = 2; }", "'N' is not a variable"),
        ("shared a[2]; thread T { await(»a); }", "needs an index"),
        ("shared x; shared a[»x]; thread T {}", "constant"),
        ("shared a[»1000000000]; thread T {}", "elements"),
        ("shared a[1] = {1, »2}; thread T {}", "too many"),
        ("shared n : »3..1; thread T {}", "empty"),
        ("const N = »1 / 0; thread T {}", "division by zero"),
        ("thread T { local r = »99999999999999999999; }", "64 bits"),
        ("thread T { local r = »fence(); }", "no value"),
        ("thread T { local r; faa(»r, 1); }", "shared variable"),
        ("shared x; thread T { »cas(x, 1); }", "3 or 4 arguments"),
        ("shared x; thread T { load(x, »release); }", "must be one of"),
        ("thread T { »break; }", "not inside a loop"),
        ("fn f() { »break; } thread T { while (1) f(); }", "not inside a loop"),
        ("fn f() { »f(); } thread T { f(); }", "calls itself"),
        ("fn f(&v) {} thread T { f(»1); }", "needs a variable"),
        ("fn f() { »r = 1; } thread T { local r; f(); }", "not declared"),
        ("thread T { a: ; »a: ; }", "twice"),
        ("thread T {} thread »T {}", "already a thread"),
        ("thread »P(i in 0..999999999999) {}", "at most"),
        ("shared x;»", "no thread"),
        ("thread T { local r; } exists (»r);", "write T.r"),
        ("thread T { local r; } exists (»T.s);", "no local 's'"),
        ("thread T { cs: ; } exists (»T@cs);", "use never"),
        ("shared x; thread T {} exists (»x = 1);", "did you mean '=='"),
        ("shared a[2]; thread T {} exists (»a[2]);", "out of range"),
    ],
)
def test_errors(text: str, message: str) -> None:
    with pytest.raises(SourceError, match=message) as error:
        parse(text.replace("»", ""))
    assert error.value.span.column == text.index("»") + 1


@pytest.mark.parametrize(
    "text",
    [
        "thread T { local r = " + "!" * 5000 + "1; }",
        "thread T " + "{" * 5000 + "}" * 5000,
        "shared x; thread T { x = " + "cas(x, 0, " * 500 + "1" + ")" * 500 + "; }",
        DOUBLING + "thread T { f30(); }",
    ],
    ids=["operators", "blocks", "calls", "inlining"],
)
def test_limits(text: str) -> None:
    with pytest.raises(SourceError, match="more than"):
        parse(text)
