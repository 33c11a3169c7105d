"""A proof under RC11 carries over to hardware only if no load buffering is possible."""

from math import inf

import pytest

import axiomatic
from axiomatic.engines.enumeration.looseness import may_buffer
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.proofs.enumerated import search
from axiomatic.support.clock import LimitError
from helpers import threads
from helpers.sampling import give_up, random_cases

HARDWARE = ["aarch64", "power", "riscv"]
INHERITED = "enumeration under rc11, and no load buffering is possible"


def inherits(text, model="aarch64"):
    answer = axiomatic.check(axiomatic.parse(text, "a.ax"), model, method="rc11", explain=False, timeout=30)
    assert answer.verdict in ("unreachable", "unknown")
    return answer.verdict == "unreachable"


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ("r = x; y = 1;", False),
        ("r = x; z = 1; y = 1;", False),
        ("r = faa(x, 0); y = 1;", False),
        ("r = x; faa(y, 1, acquire);", False),
        ("r = x; store(z, 1, release); y = 1;", False),
        ("r = x; assume(r == 1); y = 1;", False),
        ("r = load(x, nonatomic); y = 1;", False),
        ("r = load(x, acquire); y = 1;", True),
        ("r = x; store(y, 1, release);", True),
        ("r = x; fence(acquire); y = 1;", True),
        ("r = x; x = 2; store(y, 1, release);", True),
        ("r = x; if (r) y = 1; else y = 2;", True),
        ("while (x) {} y = 1;", False),  # The branch does not show, since only one value is ever read.
    ],
)
def test_which_orders_suffice(first, expected):
    text = f"shared x, y, z; thread A {{ local r; {first} }} thread B {{ if (y == 1) x = 1; }}"
    assert inherits(f"{text} exists (A.r == 1);") == expected


@pytest.mark.parametrize("order", ["relaxed", "acq_rel"])
def test_a_read_can_decide_that_an_update_fails(order):
    first = f"local r = x; cas(z, r, 1, {order}); if (z == 0) y = 1;"
    text = f"shared x, y, z; thread A {{ {first} }} thread B {{ x = y; }} exists (A.r == 1);"
    assert not inherits(text)
    assert axiomatic.check(axiomatic.parse(text, "a.ax"), "aarch64").verdict == "reachable"


def test_a_branch_on_the_old_value_is_none_on_the_expected_one():
    first = """int r = LOAD(x, relaxed);
        if (__sync_val_compare_and_swap(&z, r, 1) == 0 && __atomic_load_n(&z, __ATOMIC_RELAXED) == 0)
            STORE(y, 1, relaxed);"""
    second = "int s = LOAD(y, relaxed); STORE(x, s, relaxed); assert(s == 0);"
    program = threads.program(first, second, "__atomic_store_n(&z, 5, __ATOMIC_RELAXED);", shared="int z;")
    assert axiomatic.check(program, "aarch64", timeout=None).verdict in ("bounded", "reachable")


@pytest.mark.parametrize(
    "first",
    ["r = x; x = 2;", "r = xchg(x, 2);", "r = xchg(x, 2, acq_rel);", "r = faa(x, 1);", "r = cas(x, 1, 2);"],
)
@pytest.mark.parametrize("order", ["relaxed", "acquire"])
def test_armv7_may_write_a_cell_before_it_has_read_it(first, order):
    text = f"""shared x, y; thread A {{ local r; {first} }} thread B {{ if (load(x, {order}) == 2) y = 1; }}
        thread C {{ if (y == 1) x = 1; }} exists (A.r == 1 && y == 1);"""
    is_safe = order == "acquire" or "faa" in first or "cas" in first
    for engine in ("table", "enumerate"):
        verdict = axiomatic.check(axiomatic.parse(text, "a.ax"), "arm", engine=engine).verdict
        assert verdict == ("unreachable" if is_safe else "reachable")
    assert inherits(text, "arm") == is_safe
    assert inherits(text, "aarch32")


@pytest.mark.parametrize(("model", "verdict"), [("arm", "reachable"), ("aarch32", "unreachable")])
def test_the_same_with_mixed_sizes(model, verdict):
    first = "a = __atomic_load_n((short *)&data, 0); __atomic_store_n(&data, 2, 0);"
    second = "if (__atomic_load_n(&data, 0) == 2) STORE(y, 1, relaxed);"
    third = "if (LOAD(y, relaxed)) __atomic_store_n(&data, 1, 0);"
    program = threads.program(first, second, third, after="assert(a != 1);")
    assert axiomatic.check(program, model).verdict == verdict


def test_a_wait_orders_what_follows_it():
    text = "shared x, y; thread A { while (!x) {} y = 1; } thread B { x = 1; while (!y) {} } forall (y == 1);"
    assert inherits(text)


RETREATING = """while (faa(lock, 1, acquire)) { faa(lock, -1, relaxed); while (lock) {} }
    store(n, load(n, nonatomic) + 1, nonatomic); faa(lock, -1, %s);"""


@pytest.mark.parametrize("model", HARDWARE)
def test_a_lock_whose_attempts_undo_themselves(model):
    text = f"shared lock, n; thread P(i in 1..3) {{ {RETREATING} }} forall (n == 3);"
    assert inherits(text % "release", model)
    assert not inherits(text % "relaxed", model)


@pytest.mark.parametrize(("unlock", "verdict"), [("release", "unreachable"), ("relaxed", "reachable")])
def test_the_same_in_c(unlock, verdict, monkeypatch):
    monkeypatch.setattr(search, "_RC11_DELAY", -inf)  # It goes first, and to its end, on any machine.
    add = "atomic_fetch_add_explicit(&x, {}, memory_order_{})".format
    body = f"""while ({add(1, "acquire")}) {{ {add(-1, "relaxed")}; while (LOAD(x, relaxed)); }}
        assert(!inside++); inside--; {add(-1, unlock)};"""
    answer = axiomatic.check(threads.program(body, body, body, shared="int inside;"), "aarch64", timeout=60)
    assert answer.verdict == verdict
    assert (answer.method == INHERITED) == (verdict == "unreachable")


def test_a_read_of_a_new_object_is_no_sign_of_a_branch():
    """Under RC11 it is an event only once the compare-and-swap has succeeded."""
    swap = "atomic_compare_exchange_strong_explicit(&x, &e, 2, memory_order_relaxed, memory_order_relaxed)"
    first = f"int e = 0, *new = malloc(4); *new = 1; {swap}; STORE(y, *new, relaxed); a = e;"
    bodies = first, "if (LOAD(y, relaxed)) STORE(x, 5, relaxed);", "STORE(x, 7, relaxed);"
    program = threads.program(*bodies, after="assert(a != 5);")
    under_rc11 = Enumeration(program, axiomatic.load_model("rc11"), "safety")
    assert not any(under_rc11.findings())
    assert may_buffer(under_rc11.firsts, assumptions_order=True)
    assert axiomatic.check(program, "aarch64").verdict == "reachable"


def _access(random, cell, register):
    order = random.choice
    read = f"load({cell}, {order(('relaxed', 'relaxed', 'acquire', 'seq_cst'))})"
    both = order(("relaxed", "acquire", "release", "acq_rel", "seq_cst"))
    value = order((1, 1, 2, "(a & 1) + 1"))
    write = f"store({cell}, {value}, {order(('relaxed', 'relaxed', 'release', 'seq_cst'))});"
    updates = f"xchg({cell}, 2, {both})", f"cas({cell}, {order((0, 1, 'a'))}, 2, {both})"
    return f"{register} = {order((read, read, read, *updates))};", write


def program_text(random):
    """Each thread reads a cell and writes the next, with something between that may order the two."""
    cells, text = "xyz"[: random.choice((2, 2, 3))], "shared x, y, z, d;\n"
    for n, cell in enumerate(cells):
        read, write = _access(random, cell, "a")[0], random.choice(_access(random, cells[n - 1], "c"))
        fence = f"fence({random.choice(('acquire', 'release', 'seq_cst'))});"
        plain = random.choice(("if (a == 1) b = load(d, nonatomic);", "if (a == 1) store(d, 1, nonatomic);"))
        others = _access(random, random.choice(cells), "b")
        between = random.choice(("", "", fence, plain, *others, "if (a)", "if (a != 2)", f"if (!a) {fence}"))
        before = random.choice(("", "", "", *_access(random, random.choice(cells), "b")))
        text += f"thread P{n} {{ local a, b, c; {before} {read} {between} {write} }}\n"
    return text, [f"P{n}.{r}" for n in range(len(cells)) for r in "abc"] + list(cells)


@pytest.mark.parametrize("model", HARDWARE)
@random_cases(25, decided=0.3)
def test_hardware_then_has_no_other_states(model, random):
    text, shown = program_text(random)
    program = axiomatic.parse(f"{text}exists ({' && '.join(f'{name} == 9' for name in shown)});", "a.ax")
    if axiomatic.check(program, model, method="rc11", explain=False).verdict != "unreachable":
        give_up()
    try:
        ours, theirs = (set(axiomatic.run(program, m, timeout=5).values) for m in (model, "rc11"))
    except LimitError:
        give_up()
    assert ours <= theirs, text
