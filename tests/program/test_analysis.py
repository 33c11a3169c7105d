"""How much the static analysis knows, and which threads are equal."""

import pytest

from axiomatic.program.analysis import Analysis, may_fault, memory_contents
from axiomatic.program.expressions import Address
from axiomatic.program.known import Within, listed
from axiomatic.program.symmetry import equal_threads
from helpers.compiling import compiled


def stores(text, precise):
    [thread] = compiled(text, "sc").threads
    analysis = Analysis(thread.code, [thread.registers], precise)
    return [(analysis.addresses[pc], value) for pc, value in sorted(analysis.written.items())]


def test_constants_decide_addresses_and_branches():
    text = "shared a[4], x; thread P { local i = 2; a[i] = i + 1; if (i == 3) x = 1; }"
    assert stores(text, precise=False) == [(Address("a", 2), 3)]


def test_only_the_precise_analysis_counts_through_a_loop():
    text = "shared a[8], x; thread P { for (i in 0..2) a[2 * i] = x; }"
    assert stores(text, precise=False) == [(Within("a"), None)]
    assert stores(text, precise=True) == [({Address("a", n) for n in (0, 2, 4)}, None)]


def test_a_counter_without_a_bound_does_not_hide_one_with_a_bound():
    text = "shared x, y; thread P { local n = 0; while (x) { for (i in 1..2) y = i; n++; x = n; } }"
    assert stores(text, precise=True) == [(Address("y"), {1, 2}), (Address("x"), None)]


@pytest.mark.parametrize(
    ("first", "expected"),
    [("y = x;", set()), ("y = x & 2;", {0, 2}), ("y = x == 1;", {0, 1}), ("if (x) y = 5;", {0, 5})],
)
def test_memory_holds_the_values_that_justify_themselves(first, expected):
    program = compiled(f"shared x, y; thread P {{ {first} }} thread Q {{ x = y; }}", "sc")
    assert set(listed(memory_contents(program)(Address("x")))) == expected


@pytest.mark.parametrize(
    ("body", "expected"), [("a[1] = x;", False), ("a[x] = 1;", True), ("x = 1 / x;", True)]
)
def test_what_may_fault(body, expected):
    assert may_fault(compiled(f"shared x, a[2]; thread P {{ {body} }}", "sc")) == expected


def test_conditions_and_traits_tell_threads_apart():
    text = "shared x; thread P(i in 0..3) { local r = faa(x, 1); } exists (P0.r + P2.r == 1);"
    program = compiled(text, "sc")
    assert equal_threads(program) == [[0, 1, 2, 3]]
    assert equal_threads(program, [program.properties[0].condition]) == [[0, 2], [1, 3]]
    assert equal_threads(program, traits="aabc") == [[0, 1]]
