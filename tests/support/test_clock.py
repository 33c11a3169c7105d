"""--timeout is kept to. Time here is the count of lines run, so no result depends on the machine."""

import sys

import pytest

import axiomatic
from axiomatic.batch.jobs import Job
from axiomatic.cli.verdicts import answered
from axiomatic.support import clock
from axiomatic.witnesses.rejection import Rejection
from helpers.commands import invoke

LINES_A_SECOND = 500_000
ARRAY = """shared a[4000], k; thread A { while (1) k = (k + 1) % 4000; }
    thread P(i in 0..9) { a[k] = 1; assert(a[k] < 2); }"""
RING = """shared x[300]; thread P(i in 0..299) { x[i] = 1; local r = x[(i + 1) % 300]; }
    exists (P0.r == 0 && P1.r == 0);"""
STATES = "shared x; thread P(i in 0..6) { x = i; local r = x; local s = x; } exists (P0.r == P1.s);"
CASES = {
    "check -m power": ARRAY,
    "live -m ra": ARRAY,
    "crash": RING,
    "robust -m power": RING,
    "check -m tso --html out": RING,
    "graph -m pso --all": STATES,
    "run -m ra": STATES,
}


@pytest.mark.parametrize("line", CASES)
def test_the_clock_is_looked_at_often(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.ax").write_text(CASES[line])
    invoke(*line.split(), "SB", "--timeout", 1)  # Loads the modules.
    lines, looks = 0, []

    def count(*_):
        nonlocal lines
        lines += 1
        return count

    def now():
        looks.append(lines / LINES_A_SECOND)
        return looks[-1]

    monkeypatch.setattr(clock, "monotonic", now)
    previous = sys.gettrace()
    sys.settrace(count)
    try:
        result = invoke(*line.split(), "t.ax", "--timeout", 6)
    finally:
        sys.settrace(previous)
    assert result.exit_code in (0, 1, 3)
    assert max(map(float.__sub__, looks[1:], looks)) < 2 and looks[-1] - looks[0] < 10


def test_an_explanation_that_outlasts_the_limit_does_not_cost_the_verdict(monkeypatch):
    def endless(_):
        while True:
            clock.tick()

    monkeypatch.setattr(Rejection, "breach", property(endless))
    answer = axiomatic.robust("SB", "tso").conclusion
    with clock.TimeLimit(0):
        result = answered(Job("robust", None, {}), answer)
    assert (result.outcome, result.status) == ("not-robust", 1)
    assert "P0:" in result.text
    assert "before the explanation" in result.messages
