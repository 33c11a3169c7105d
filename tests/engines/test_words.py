"""Terms with too many values to list."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiomatic
from axiomatic.engines.sat import bounds, words
from axiomatic.program.expressions import OPERATORS

integers = st.one_of(st.integers(-70, 70), st.integers(-(2**63), 2**63 - 1))


@given(st.sampled_from(sorted(words.OPERATIONS)), integers, integers)
def test_each_circuit_computes_its_operator(operator, a, b):
    if operator in ("signed", "unsigned"):
        b = (8, 16, 32, 64)[b % 4]
    result = words.OPERATIONS[operator](words.constant(a), words.constant(b))
    assert result == words.constant(OPERATORS[operator](a, b))


def test_a_large_choice_is_solved_for():
    text = "shared x; thread A { x = 3 * any(5, 1000000) + 1; } thread B { assert(x != WANTED); }"
    answers = {
        wanted: axiomatic.check(axiomatic.parse(text.replace("WANTED", str(wanted)), "a.ax"), "power").verdict
        for wanted in (13, 16, 3000001, 3000002, 3000004)
    }
    assert [wanted for wanted, verdict in answers.items() if verdict == "reachable"] == [16, 3000001]


@pytest.mark.parametrize("model", ["sc", "power"])
def test_words_give_the_same_states_as_value_sets(model, monkeypatch):
    program = axiomatic.parse(
        """shared i = 1, j = 2;
        thread A { i = i + j; if (i > 3) j = i * 2 % 5; }
        thread B { local r = j; j = (r > 2 ? r : 7) - i; }""",
        "a.ax",
    )
    listed = axiomatic.run(program, model, engine="table")
    monkeypatch.setattr(bounds, "FEW_VALUES", 2)
    assert axiomatic.run(program, model, engine="sat") == listed
    assert axiomatic.run(program, model, engine="sat", count=False).values == listed.values
