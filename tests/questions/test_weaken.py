"""`weaken` and the orders of `fence`, on each way to spell an order."""

import json
import re
import subprocess

import pytest

import axiomatic
from helpers import threads
from helpers.commands import invoke

PUBLISH, RECEIVE = "data = 1; %s;", "if (%s) a = data;"
STORE, LOAD = "atomic_store_explicit(&x, 1, %s)", "atomic_load_explicit(&x, %s)"
SC, RELEASE, ACQUIRE, RELAXED = (f"memory_order_{o}" for o in ("seq_cst", "release", "acquire", "relaxed"))
MP = threads.text(PUBLISH % (STORE % SC), RECEIVE % (LOAD % SC))
WEAK_MP = threads.text(PUBLISH % (STORE % RELEASE), RECEIVE % (LOAD % ACQUIRE))


def weakened(text, name="t.c", model=None, **options):
    return axiomatic.weaken(axiomatic.parse(text, name), model, **options)


def both(marked):
    """The texts before and after, from one that has «before→after» for each edit."""
    return (re.sub(r"«(.*?)→(.*?)»", side, marked, flags=re.S) for side in (r"\1", r"\2"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_every_spelling_of_c():
    before, after = both(
        threads.text(
            "data = 1; «→atomic_store_explicit(&»p_box->flag[1]« = →, »1«→, memory_order_release)»;\n"
            "more = 1; PUBLISH(&x); atomic_signal_fence(memory_order_seq_cst);\n"
            "«  atomic_thread_fence(memory_order_seq_cst);\n→»"
            f"«→atomic_fetch_add_explicit(&»y«++→, 1, {RELAXED})»; put(&y, «{SC}→{RELAXED}»);\n"
            f"«→atomic_store_explicit(&»y« = →, atomic_load_explicit(&»p_box->hits"
            f"«→, {RELAXED}), {RELAXED})»;\n"
            "take(); b++; __atomic_store_n((int *)&lock, 0, __ATOMIC_«SEQ_CST→RELEASE»);",
            f"if («→atomic_load_explicit(&»p_box->flag[1]«→, {ACQUIRE})») a = data;\n"
            "if (atomic_load_explicit(&x, LOADING)) a = more;\n"
            f"if (a) atomic_thread_fence(«{SC}→{RELAXED}»); /* memory_order_seq_cst */\n"
            f"take(); b++; atomic_store«→_explicit»(&lock, 0«→, {RELEASE}»);",
            shared="struct { atomic_int flag[2], hits; } box, *p_box = &box; atomic_int lock; int more;\n"
            f"#define PUBLISH(p) atomic_store«→_explicit»(p, 1«→, {RELEASE}»)\n"
            f"static const memory_order LOADING = «{SC}→{ACQUIRE}», UNUSED = {SC};\n"
            f"void uncalled(void) {{ {STORE % SC}; }}\n"
            f"void put(atomic_int *to, memory_order o) "
            f"{{ if (o != {ACQUIRE}) atomic_store_explicit(to, 1, o); }}\n"
            "void take(void) { int e = 0; while (!atomic_compare_exchange_strong«→_explicit»"
            f"(&lock, &e, 1«→, {ACQUIRE}, {RELAXED}»)) e = 0; }}",
        )
    )
    found = weakened(before)
    assert (found.verdict, found.text, found.remaining, found.is_minimal) == ("weakened", after, 7, True)


def test_every_spelling_of_cpp():
    before, after = both(
        "#include <atomic>\n#include <pthread.h>\n"
        "std::atomic<int> x, y, lock; int data, seen, count; struct { void clear() {} } other;\n"
        "void take() { int e = 0; while (!lock.compare_exchange_weak(e, 1,"
        " std::memory_order::«seq_cst→acquire»)) e = 0; }\n"
        f"void *p(void *) {{ data = 1; x« = →.store(»1«→, std::{RELEASE})»;"
        f" y«++→.fetch_add(1, std::{RELAXED})»;\n"
        f"  «std::atomic_thread_fence(std::{SC}); →»other.clear();\n"
        f"  take(); count++; lock.store(0«→, std::{RELEASE}»); return 0; }}\n"
        "int plain; int main() { pthread_t t; pthread_create(&t, 0, p, 0);\n"
        f"  std::atomic_ref<int>(plain).store(1, std::«{SC}→{RELAXED}»);\n"
        f"  if (x«→.load(std::{ACQUIRE})») seen = data;\n"
        f"  take(); count++; std::atomic_store«→_explicit»(&lock, 0«→, std::{RELEASE}»);"
        " pthread_join(t, 0); }\n"
    )
    assert weakened(before, "t.cpp", timeout=None).text == after


@pytest.mark.parametrize(
    ("model", "marked"),
    [
        (
            "rc11",
            "store(d, 1«, sc→, relaxed»); «fence(); →»store(f, 1, «sc→release»);"
            " @ a = load(f, acquire); b = d;",
        ),
        ("power", "d = 1; fence(lwsync); f = 1; @ a = f; fence(«sync→lwsync»); b = d;« fence(eieio);→»"),
        ("tso", "d = 1; if (d) fence(«→relaxed»); f = 1; @ a = f; b = (fence(«→relaxed»), d);"),
    ],
)
def test_ax(model, marked):
    frame = "shared d, f;\nthread P {\n%s\n}\nthread Q { local a, b;\n%s\n}\nexists (Q.a == 1 && Q.b == 0);\n"
    before, after = (frame % tuple(text.split(" @ ")) for text in both(marked))
    assert weakened(before, "t.ax", model).text == after


def test_the_kernels_primitives():
    before, after = both(
        "#include <linux/atomic.h>\n#include <assert.h>\n#include <pthread.h>\nint d, f, n;\n"
        "void *p(void *_) { «smp_store_release(&→WRITE_ONCE(»d, 1); smp_«mb→wmb»();"
        " WRITE_ONCE(f, 1); return 0; }\n"
        "int main(void) { pthread_t t; pthread_create(&t, 0, p, 0); «smp_mb(); →»xchg«→_relaxed»(&n, 1);\n"
        "  if (smp_load_acquire(&f)) assert(«smp_load_acquire(&→READ_ONCE(»d)); pthread_join(t, 0); }\n"
    )
    assert weakened(before, model="aarch64").text == after


def test_a_shared_token_is_one_choice_that_suits_every_access():
    text = threads.text(PUBLISH % (STORE % "MO"), RECEIVE % (LOAD % "MO"), shared=f"#define MO {SC}")
    found = weakened(text)
    assert (found.verdict, found.remaining, [kept.weaker for kept in found.kept]) == (
        "minimal",
        1,
        ["relaxed"],
    )


def test_a_failure_gets_no_more_order_than_the_success():
    cas = "int e = 0; if (!atomic_compare_exchange_strong(&x, &e, 0)) a = data;"
    found = weakened(threads.text(PUBLISH % (STORE % RELEASE), cas))
    assert [change.after for change in found.changes] == ["acquire", "acquire"]
    assert [kept.answer and kept.answer.verdict for kept in found.kept[1:]] == [None, "undefined"]


def test_it_holds_under_every_model():
    assert [weakened(MP, model=models).remaining for models in (["tso"], ["tso", "rc11"])] == [0, 2]


def test_termination_is_kept_on_request():
    first = f"atomic_store_explicit(&y, 1, {RELAXED}); {STORE % SC};"
    second = f"if ({LOAD % SC} && !atomic_load_explicit(&y, {RELAXED})) for (;;);"
    text = threads.text(first, second)
    assert weakened(text).remaining == 0
    found = weakened(text, live=True)
    assert [kept.answer.verdict for kept in found.kept] == ["fails", "fails"]


def test_a_program_that_is_not_safe_keeps_its_verdict(folder):
    (folder / "t.c").write_text(text := MP.replace(STORE % SC, STORE % RELAXED))
    result = invoke("weaken", "t.c", "--in-place", "--json")
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (1, "undefined")
    assert (folder / "t.c").read_text() == text


def test_a_bounded_result_says_so_and_replaces_nothing(folder):
    (folder / "t.c").write_text(text := MP.replace("data = 1;", "for (int i = 0; i < 9; i++) data = i;"))
    result = invoke("weaken", "t.c", "--in-place", "--unroll", "2")
    assert result.exit_code == 3 and "proved only within the bound" in result.stdout
    assert (folder / "t.c").read_text() == text


def test_the_record(folder):
    (folder / "t.c").write_text(MP)
    record = json.loads(invoke("weaken", "t.c", "--json", "--witnesses", "-o", "new.c").stdout)
    assert record["changes"][0] == {
        "file": "t.c",
        "line": 11,
        "column": 59,
        "from": "seq_cst",
        "to": "release",
    }
    assert (record["remaining"], record["minimal"], record["models"]) == (2, True, ["rc11"])
    assert all(kept["witness"]["events"] and "data race on data" in kept["cause"] for kept in record["kept"])
    assert (folder / "new.c").read_text() == WEAK_MP
    assert json.loads(invoke("weaken", "new.c", "--json").stdout)["verdict"] == "minimal"


def test_git_applies_the_diff_to_files_as_they_are_saved(folder):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", " // caf\xe9\r\n").encode("latin-1").rstrip()

    (folder / "my src").mkdir()
    (folder / "my src/t.c").write_text('#include "all.h"\n')
    (folder / "my src/all.h").write_bytes(saved(MP))
    output = invoke("weaken", folder / "my src/t.c").stdout_bytes
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=output, check=True)
    assert (folder / "my src/all.h").read_bytes() == saved(WEAK_MP)


def test_assembly_is_refused(folder):
    (folder / "t.litmus").write_text("X86 t\n{}\n P0 ;\n MOV [x],$1 ;\nexists (x=0)\n")
    result = invoke("weaken", "t.litmus")
    assert result.exit_code == 2 and result.stderr.startswith("t.litmus:1:1: error: weaken is for C")


def test_fence_mixes_orders_and_fences_by_their_costs():
    program = axiomatic.parse(MP.replace(SC, RELAXED), "t.c")
    assert axiomatic.fence(program, aim="safety").text == WEAK_MP
    mixed = axiomatic.fence(program, aim="safety", costs={"to-acquire": 3})
    assert ([c.after for c in mixed.changes], [f.kind for f in mixed.fences]) == (["release"], ["acquire"])
    assert not axiomatic.fence(program, aim="safety", strengthen=False).changes


@pytest.mark.parametrize(
    "code",
    [
        "for (x = 3; --x;) a++;",
        "a = NEXT;",
        "x -= 0.5;",
        "double half = 0.5; x -= half;",
        "flag++;",
        "a = (int)++x;",
        "a = ({ x += 2; });",
        "__sync_fetch_and_add(&a, 1);",
    ],
)
def test_what_a_call_would_not_compute_is_left_and_counted(code):
    text = threads.text(code, shared="atomic_bool flag; atomic_int all[2];\n#define NEXT all[0] + 1")
    found = weakened(text)
    assert found.text == text and found.remaining == len(found.fixed) > 0 and not found.is_minimal


@pytest.mark.parametrize("use", [STORE % "ORDER", "put(ORDER)"])
def test_a_constant_gets_only_an_order_that_its_access_can_have(use):
    shared = f"static const memory_order ORDER = {SC}; void put(memory_order o) {{ {STORE % 'o'}; }}"
    text = threads.text(PUBLISH % use, RECEIVE % (LOAD % ACQUIRE), shared=shared)
    assert [change.after for change in weakened(text).changes] == ["release"]
    assert axiomatic.check(axiomatic.parse(text.replace(SC, ACQUIRE), "t.c")).violation == "misuse"


def test_an_unused_function_can_rule_an_order_out():
    shared = f"#define MO {SC}\nstatic inline int unused(void) {{ return {LOAD % 'MO'}; }}"
    found = weakened(threads.text(PUBLISH % (STORE % "MO"), RECEIVE % (LOAD % ACQUIRE), shared=shared))
    assert (found.verdict, [kept.order for kept in found.kept]) == ("minimal", ["seq_cst", "acquire"])


def test_the_kernel_has_its_own_atomic_fetch_add():
    text = "C t\n{}\nP0(atomic_t *x) { int r = atomic_fetch_add%s(1, x); }\nexists (0:r=1)\n"
    assert weakened(text % "", "t.litmus", "aarch64").text == text % "_relaxed"


def test_one_of_several_harnesses_does_not_weaken_their_header(folder):
    (folder / "all.h").write_text(MP)
    for name in "ab":
        (folder / f"{name}.c").write_text('#include "all.h"\n')
    result = invoke("weaken", "a.c", "b.c", "--in-place", "-j", 1)
    assert (result.exit_code, (folder / "all.h").read_text()) == (2, MP) and "only alone" in result.stderr
