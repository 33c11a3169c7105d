"""Both engines against the plain reference, on random programs and random models."""

import pytest
from hypothesis import assume, given

import axiomatic
from axiomatic.engines.table import search as table
from helpers import reference


@given(reference.programs, reference.models)
def test_engines_agree_with_the_reference(threads, model):
    states, flags = reference.outcomes(threads, model)
    assume(len(states) < 400)  # The SAT engine lists executions one at a time.
    positive = sum(sum(state.values()) % 3 == 1 for state in states)
    program = axiomatic.parse(reference.program_text(threads), "random.ax")
    compiled = axiomatic.parse_model(reference.model_text(model))
    expected = {tuple(state[name] for name in program.shown) for state in states}
    for engine in ("table", "sat"):
        counted = axiomatic.run(program, compiled, engine=engine)
        assert (set(counted.values), counted.flags) == (expected, flags)
        assert (counted.positive, counted.negative) == (positive, len(states) - positive)
        listed = axiomatic.run(program, compiled, engine=engine, count=False)
        assert listed == counted._replace(positive=None, negative=None)
        answer = axiomatic.check(program, compiled, engine=engine)
        # Where a value may come out of thin air, not all can be tried.
        missed = "bounded" if "guesses" in (answer.bound or ()) else "unreachable"
        assert answer.verdict == ("reachable" if positive else missed)


@pytest.mark.parametrize("name", ["IRIW+fences", "2+2W+reads", "six-threads"])
@pytest.mark.parametrize("model", ["wra", "power"])
def test_a_table_in_blocks_gives_the_same_outcomes(name, model, monkeypatch):
    program = axiomatic.load(name)
    whole = axiomatic.run(program, model, engine="table")
    monkeypatch.setattr(table, "BLOCK", 7 if name != "six-threads" else 30_000)
    assert axiomatic.run(program, model, engine="table") == whole
