"""`robust`, `fence` and `compare` on C and C++ programs."""

import json
from itertools import combinations

import pytest

import axiomatic
from axiomatic.frontends.edits.outline import places_in
from axiomatic.questions.fence.candidates import Addition, editor_for
from axiomatic.questions.fence.compiled import CompiledCandidate
from axiomatic.questions.fence.kinds import kinds_for
from helpers import concurrent_c, kernel, threads
from helpers.commands import invoke
from helpers.sampling import give_up, random_cases

SB = "STORE(x, 1, relaxed); a = LOAD(y, relaxed);", "STORE(y, 1, relaxed); b = LOAD(x, relaxed);"
LB = "a = LOAD(y, relaxed); STORE(x, 1, relaxed);", "b = LOAD(x, relaxed); STORE(y, 1, relaxed);"
SENDS = "data = 1; STORE(x, 1, release);"


def each(body):
    return body.format("x", "y"), body.format("y", "x")


@pytest.mark.parametrize(
    ("bodies", "model", "against", "verdict"),
    [
        (SB, "tso", None, "not-robust"),
        (SB, "sc", None, "robust"),
        (SB, "rc11", "tso", "robust"),
        (LB, "rc11", None, "robust"),
        (LB, "aarch64", None, "not-robust"),
        (threads.message_passing(), "rc11", None, "robust"),
        (threads.message_passing("relaxed"), "rc11", None, "not-robust"),
        (threads.message_passing("relaxed"), "power", "tso", "not-robust"),
        ((SENDS, "while (!LOAD(x, acquire)) {} a = data;"), "rc11", "tso", "robust"),
        (each("STORE({0}, 1, release); while (!{1}) {{}}"), "rc11", None, "not-robust"),
        # The run ends at the assertion, but its reads count.
        (each("STORE({0}, 1, relaxed); assert({1});"), "rc11", None, "not-robust"),
    ],
)  # fmt: skip
def test_robust(bodies, model, against, verdict):
    assert axiomatic.robust(threads.program(*bodies), model, against=against).verdict == verdict


@pytest.mark.parametrize(("second", "verdict"), [("lock", "robust"), ("trylock", "not-robust")])
def test_a_lock_that_blocks_has_no_failed_attempts(second, verdict):
    body = "pthread_mutex_lock(&{0}); pthread_mutex_unlock(&{0}); pthread_mutex_{2}(&{1});"
    program = threads.program(body.format("m", "n", second), body.format("n", "m", second))
    assert axiomatic.robust(program).verdict == verdict


@pytest.mark.parametrize("model", ["rc11", "pso", "aarch64"])
@pytest.mark.parametrize(
    ("prepares", "uses"),
    [
        ("sem_init(&s, 0, 1);", "sem_wait(&s);"),
        ("lock = malloc(sizeof m); pthread_mutex_init(lock, 0); STORE(shown, lock, relaxed);",
         "pthread_mutex_t *seen = LOAD(shown, relaxed); if (seen) pthread_mutex_lock(seen);"),
    ],
)  # fmt: skip
def test_an_attempt_that_misses_the_initialisation_counts(prepares, uses, model):
    shared = "#include <semaphore.h>\nsem_t s; pthread_mutex_t *lock, *_Atomic shown;"
    bodies = f"{prepares} STORE(x, 1, relaxed);", f"if (LOAD(x, relaxed)) {{ {uses} }}"
    assert axiomatic.robust(threads.program(*bodies, shared=shared), model).verdict == "not-robust"


def test_what_a_futex_wait_reads_counts():
    shared = "#include <linux/futex.h>\n#include <sys/syscall.h>\n#include <unistd.h>"
    bodies = each("STORE({0}, 1, relaxed); syscall(SYS_futex, &{1}, FUTEX_WAIT, 1, 0);")
    assert axiomatic.robust(threads.program(*bodies, shared=shared), "tso").verdict == "not-robust"


def test_a_cycle_may_enter_by_an_idle_wake_up():
    loop = "for (;;) { pthread_cond_wait(&c, &m); if (LOAD(y, relaxed)) break; LOAD(x, relaxed); }"
    writes = "STORE(y, 1, relaxed); STORE(y, 0, relaxed); STORE(x, 1, release);"
    program = threads.program(f"pthread_mutex_lock(&m); {loop}", writes, shared="pthread_cond_t c;")
    assert axiomatic.robust(program, "rc11").verdict == "not-robust"


def test_an_error_in_a_robust_program_is_reported():
    with pytest.raises(axiomatic.ProgramError, match="null"):
        axiomatic.robust(threads.program("*(int *)_ = 1;"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "wra"}, "coherence order"), ({"against": "power"}, "--against"), ({"degree": 1}, "--degree")],
)
def test_what_robust_refuses(options, message):
    with pytest.raises(axiomatic.InputError, match=message):
        axiomatic.robust(threads.program(*SB), **options)


def random_threads(random):
    """Each as C and as .ax, whose robustness is the same."""

    def statement():
        cell, r = random.choice("xy"), random.choice("ab")
        load, store = (random.choice(("relaxed", "relaxed", o, "seq_cst")) for o in ("acquire", "release"))
        return random.choice(
            (
                *[(f"STORE({cell}, 1, {store});", f"store({cell}, 1, {store});")] * 3,
                *[(f"{r} = LOAD({cell}, {load});", f"{r} = load({cell}, {load});")] * 2,
                (f"while (!LOAD({cell}, {load})) {{}}", f"while (!load({cell}, {load})) {{}}"),
                (f"ADD({cell}, {load});", f"faa({cell}, 1, {load});"),
            )
        )

    bodies = [[statement() for _ in range(random.randint(2, 3))] for _ in range(2)]
    in_c = ["int a, b; " + " ".join(c for c, _ in body) for body in bodies]
    in_ax = (
        f"thread P{n} {{ local a, b; {' '.join(ax for _, ax in body)} }}\n" for n, body in enumerate(bodies)
    )
    return threads.program(*in_c), axiomatic.parse(
        "shared x, y;\n" + "".join(in_ax).replace("seq_cst", "sc"), "a.ax"
    )


@pytest.mark.parametrize("model", ["rc11", "tso", "ra", "power"])
@random_cases(8, decided=0.6)
def test_a_repair_costs_what_it_does_in_ax(model, random):
    in_c, in_ax = random_threads(random)
    ours, theirs = (axiomatic.fence(program, model, timeout=10) for program in (in_c, in_ax))
    if {ours.verdict, theirs.verdict} != {"repaired"}:
        assert "impossible" not in (ours.verdict, theirs.verdict), in_c.source.text
        give_up()
    assert ours.cost == theirs.cost, in_c.source.text
    assert axiomatic.robust(axiomatic.parse(ours.text, "t.c"), model).verdict == "robust"


@pytest.mark.usefixtures("limits_in_processor_time")
@pytest.mark.parametrize(
    ("model", "against"), [("rc11", None), ("aarch64", None), ("rc11", "tso"), ("power", "tso")]
)
@random_cases(10, decided=0.6)
def test_robust_agrees_with_the_litmus_test(model, against, random):
    texts = concurrent_c.with_its_litmus_test(random)
    programs = map(axiomatic.parse, texts, ("t.c", "t.litmus"))
    ours, theirs = (
        axiomatic.robust(program, model, against=against, timeout=5).verdict for program in programs
    )
    if {ours, theirs} & {"bounded", "unknown"}:
        give_up()
    assert ours == theirs, texts[0]


FREES = (
    "*cell = 1; STORE(x, 1, relaxed);",
    "if (LOAD(x, relaxed)) free(cell);",
)
PUBLISHES = (
    "int *mine = malloc(4); *mine = 1; STORE(cell, mine, relaxed);",
    "int *its = LOAD(cell, relaxed); if (its) a = *its;",
)


@pytest.mark.parametrize(
    ("bodies", "parts", "model", "kinds"),
    [
        (threads.message_passing("relaxed", "relaxed"), {}, "rc11", ["release", "acquire"]),
        (SB, {"after": "assert(a || b);"}, "rc11", ["seq_cst", "seq_cst"]),
        (SB, {"after": "assert(a || b);"}, "ra", ["fence", "fence"]),
        (LB, {"after": "assert(!a || !b);"}, "aarch64", ["dmb.ld", "dmb.ld"]),
        (FREES, {"shared": "int *cell;", "before": "cell = malloc(4);"}, "rc11", ["release", "acquire"]),
        (FREES, {"shared": "int *cell;", "before": "cell = malloc(4);"}, "pso", ["sfence"]),
        (FREES, {"shared": "int *cell;", "before": "cell = malloc(4);"}, "power", ["lwsync"]),
        (PUBLISHES, {"shared": "int *_Atomic cell;"}, "rc11", ["release", "acquire"]),
    ],
)
def test_no_cheaper_set_makes_it_safe(bodies, parts, model, kinds):
    program, model = threads.program(*bodies, **parts), axiomatic.load_model(model)
    repair = axiomatic.fence(program, model, aim="safety")
    assert (repair.verdict, [fence.kind for fence in repair.fences]) == ("repaired", kinds)
    assert axiomatic.check(axiomatic.parse(repair.text, "t.c"), model).verdict == "unreachable"
    editor, full = editor_for(program), kinds_for(program, model, {})[-1]
    slots = [slot for slot in editor.usable if slot.offset < program.source.text.index("int main")]
    for fewer in combinations(slots, len(kinds) - 1):
        candidate = CompiledCandidate(editor, model, [Addition(slot, full) for slot in fewer])
        assert axiomatic.check(candidate.program, model).verdict != "unreachable"


@pytest.mark.parametrize(
    "bodies", [("data++;", "data++;"), ("data = 1, STORE(x, 1, relaxed);", "if (x) a = data;")]
)
def test_impossible_fails_with_every_fence(bodies):
    program, model = threads.program(*bodies), axiomatic.load_model("rc11")
    assert axiomatic.fence(program, aim="safety").verdict == "impossible"
    editor, full = editor_for(program), kinds_for(program, model, {})[-1]
    fenced = CompiledCandidate(editor, model, [Addition(slot, full) for slot in editor.usable])
    assert axiomatic.check(axiomatic.parse(fenced.patches[0].text, "t.c")).violation == "race"


def test_the_witness_has_the_columns_of_the_source():
    program = threads.program("a = 1; data++;", "data++;")
    spans = axiomatic.fence(program, aim="safety").answer.undefined.spans
    assert [span.text[span.column - 5 :][:6] for span in spans] == ["data++"] * 2


@pytest.mark.parametrize(
    "marked",
    [
        "void f(void) { @a(); @if (b) @c(); else { @d(); @} @}",
        "void f(void) { @while (a) @; @do @b();@ while (c); @for (;;) @if (d) @return;@ @}",
        "void f(int n) { @switch (n) { @case 1: case 2: @a(); @[[fallthrough]]; default: @b(); @} @}",
        "void f(void) { @again: @a(); @EACH(x) { @b(); @} @LOCK(m) c(); @}",
        "int f(void) { @int a[] = {1, 2}; @struct s { int b; } c; @return ({ @d(); @1; }); @}",
        "struct s { int a; void f() { @g(\"{;\", '}'); /* { */ @} }; // {\n#define M { a; }\nint v[] = {1};",
        "namespace n { class C : B { int a; C() : a{1} { @go([&] { @b(); @}); @} }; }",
        "constexpr int f() { return 1; } void g() { @try { @a(); @} catch (...) { @b(); @} @}",
        "void f(void) {\n#if A\n@if (a) {\n#else\nif (b) {\n#endif\n@c(); @} @}",
        "void f(void) { ( } ; if",
    ],
)
def test_places(marked):
    text = shown = marked.replace("@", "")
    for place in reversed(places_in(text)):
        shown = f"{shown[: place.offset]}@{shown[place.offset :]}"
    assert shown == marked


@pytest.mark.parametrize(
    ("receiver", "shared", "edited"),
    [
        ("if (LOAD(x, relaxed)) a = data; else b = 1;", "", "relaxed)) { @ a = data; } else"),
        ("for (int n = 0; !n || !data;) n = LOAD(x, relaxed);", "", "{ n = LOAD(x, relaxed); @ }"),
        ("wait(), a = data;", "void wait(void) { while (!LOAD(x, relaxed)) if (b) return; }", "return; @ }"),
        # Braces would take in both of the macro's statements.
        ("if (LOAD(x, relaxed)) BOTH;", "#define BOTH a = data; b = 1", None),
    ],
)
def test_edits(receiver, shared, edited):
    repair = axiomatic.fence(threads.program(SENDS, receiver, shared=shared), aim="safety")
    if edited is None:
        assert repair.verdict == "impossible"
    else:
        assert edited.replace("@", "atomic_thread_fence(memory_order_acquire);") in repair.text


HEADER = "static inline void post(int *flag)\r\n{\r\n\t/* \xe9 */\r\n\t__atomic_store_n(flag, 1, 0);\r\n}\r\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "post.h").write_bytes(HEADER.encode("latin-1"))
    sender = "data = 1; post(&one); a = 1; post(&two);"
    receiver = "if (__atomic_load_n(&one, 2)) b = data; if (__atomic_load_n(&two, 2)) b = a;"
    text = threads.text(sender, receiver, shared="int one, two;")
    (tmp_path / "main.c").write_text(f'#include "post.h"\n{text}')
    return tmp_path


def test_a_fence_in_a_header_serves_every_call(project):
    before = (project / "main.c").read_bytes()
    record = json.loads(invoke("fence", "main.c", "--for", "safety", "--json", "--in-place").stdout)
    assert record["fences"] == [{"file": "post.h", "line": 4, "column": 2, "kind": "release"}]
    assert record["diff"].startswith("--- post.h\n")
    fenced = HEADER.replace("\t__atomic", "\t__atomic_thread_fence(__ATOMIC_RELEASE);\r\n\t__atomic")
    assert (project / "post.h").read_bytes() == fenced.encode("latin-1")
    assert (project / "main.c").read_bytes() == before
    assert axiomatic.check("main.c").verdict == "unreachable"


def test_one_output_cannot_hold_a_header_too(project):
    assert "changes go in post.h" in invoke("fence", "main.c", "--for", "safety", "-o", "new.c").stderr
    assert not (project / "new.c").exists()


def test_the_output_replaces_an_earlier_one_but_no_part_of_the_program(project):
    (project / "sb.c").write_text(threads.text(*SB))
    for _ in range(2):
        assert "repaired" in invoke("fence", "-m", "tso", "sb.c", "-o", "new.c").stdout
    assert axiomatic.robust("new.c", "tso").verdict == "robust"
    (project / "part.c").write_text(part := threads.text(*SB).replace("int main", "int other"))
    (project / "start.c").write_text("int other(void); int main(void) { return other(); }")
    assert "not be overwritten" in invoke("fence", "sb.c", "-o", "part.c").stderr
    assert "part.c:11: mfence" in invoke("fence", "-m", "tso", "start.c", "--link", "part.c").stdout
    assert (project / "part.c").read_text() == part


def test_a_place_that_the_compiler_refuses_is_left_out():
    text = "int main() { auto f = [](int n) { return n; }; static_assert(f(1)); return f(0); }"
    editor = editor_for(axiomatic.parse(text, "t.cpp"))
    assert [text[slot.offset :][:8] for slot in editor.usable] == ["auto f =", "static_a", "return f"]


def test_cpp():
    repair = axiomatic.fence(axiomatic.load("singleton.cpp", defines={"BUG": 1}), aim="safety")
    assert repair.verdict == "repaired"
    assert "std::atomic_thread_fence(std::memory_order_acquire);" in repair.diff


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        *((name, "repaired") for name in ("ms-queue", "refcount", "ring-buffer", "seqlock", "spinlock")),
        *((name, "impossible") for name in ("ticket-lock", "treiber")),
    ],
)
def test_the_catalogue(name, verdict):
    repair = axiomatic.fence(axiomatic.load(f"{name}.c", defines={"BUG": 1}), aim="safety")
    assert (repair.verdict, repair.cost) == (verdict, int(verdict == "repaired"))


def test_a_retry_that_stores_again_is_proved_with_a_fence():
    swap = "atomic_compare_exchange_weak_explicit(&x, &old, 1, memory_order_relaxed, memory_order_relaxed)"
    push = f"int old = 0; do STORE(y, 1, relaxed); while (!{swap});"
    program = threads.program(push, "if (LOAD(x, acquire)) { assert(y); y = 2; }")
    repair = axiomatic.fence(program, aim="safety", timeout=20)
    assert (repair.verdict, repair.cost) == ("repaired", 1)


@pytest.mark.parametrize(
    ("model", "kinds"),
    [pytest.param("linux", ["wmb", "rmb"], marks=kernel.needs_linux), ("aarch64", ["wmb", "rmb"])],
)
def test_kernel_code_gets_the_kernels_barriers(model, kinds):
    sender, receiver = "WRITE_ONCE(data, 1); WRITE_ONCE(a, 1);", "if (READ_ONCE(a)) assert(READ_ONCE(data));"
    program = threads.program(sender, receiver, shared="#include <asm/barrier.h>")
    for aim in ("safety", "robustness"):
        repair = axiomatic.fence(program, kernel.model(model), aim=aim)
        assert (repair.verdict, [fence.kind for fence in repair.fences]) == ("repaired", kinds)
        assert "smp_wmb(); WRITE_ONCE(a, 1);" in repair.text


def test_compare_says_what_fails():
    models = ("-m", "rc11", "-m", "tso", "-m", "pso", "-m", "aarch64")
    text = invoke("compare", "spinlock.c", "-D", "BUG", *models).stdout
    assert text.splitlines()[1].split()[1:] == ["undefined", "unreachable", "reachable", "reachable", "yes"]
    assert "under rc11: a data race on counter, at spinlock.c:" in text
    assert "under pso, aarch64: an assertion fails, at spinlock.c:" in text
    record = json.loads(invoke("compare", "spinlock.c", "-D", "BUG", "--json", *models).stdout)
    assert (record["failures"]["rc11"]["violation"], "tso" in record["failures"]) == ("race", False)


@pytest.mark.parametrize("command", ["robust", "fence", "compare"])
def test_a_batch_with_a_page(command, tmp_path):
    (tmp_path / "sb.c").write_text(threads.text(*SB, after="assert(a || b);"))
    (tmp_path / "racy.c").write_text(threads.text("data = 1, a = b;", "b = 1, x = data;"))
    (tmp_path / "bad.c").write_text("int main(void) { oops }")
    models = ("-m", "tso", "-m", "sc")[: 4 if command == "compare" else 2]
    result = invoke(command, tmp_path, *models, "--json", "--html", tmp_path / "page.html")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert ["error" in record for record in records] == [True, False, False]
    assert "internal error" not in result.output
    assert "viewBox" in (tmp_path / "page.html").read_text()
