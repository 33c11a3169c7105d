"""From an enumeration's run of a program without an image to a witness."""

import pytest

import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.loading import model_named
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.runs.rerun import rerun


def findings(program, model, aim):
    return list(filter(None, Enumeration(program, model_named(model), aim).findings()))


def witness(program, model, finding):
    return rerun(compile_for(program, model_named(model)), model_named(model), finding.run)


def shape(execution):
    return [[(x[1:6], y[1:6]) for x, y in execution.relation(name)] for name in ("po", "rf", "co")]


UPDATES = """shared x, y;
thread P { faa(x, 1); fence(); local r = cas(y, 0, 2); }
thread Q { local s = any(0, 1); y = s; faa(x, 2); }
exists (x == 3 && y == 2);"""


@pytest.mark.parametrize("model", ["sc", "tso", "ra", "rc11"])
@pytest.mark.parametrize("name", ["SB", "MP", "2+2W", "updates"])
def test_the_runs_give_the_executions_of_the_table(name, model):
    program = axiomatic.parse(UPDATES, "updates.ax") if name == "updates" else axiomatic.load(name)
    runs = [finding for finding in findings(program, model, "listing") if finding.kind == "complete"]
    ours = [witness(program, model, finding) for finding in runs]
    theirs = axiomatic.executions(program, model, engine="table")
    assert len(theirs) > 2
    assert sorted(repr((shape(w), w.state)) for w in ours) == sorted(
        repr((shape(e), e.state)) for e in theirs
    )


def test_a_failure_keeps_its_dependencies():
    text = """shared i = 1, a[2] = {0, 7}, x;
    thread P { local r = i; x = a[r]; assert(r == 0); x = 5; }"""
    program = axiomatic.parse(text, "fails.ax")
    [finding] = findings(program, "sc", "safety")
    found = witness(program, "sc", finding)
    assert [span.line for span in found.failed_assertions] == [2]
    assert [(x.location, y.location) for x, y in found.primitive("addr")] == [("i", "a[1]")]


def test_a_stronger_model_rejects_a_weak_run():
    program = axiomatic.load("SB")
    judged = [witness(program, "sc", finding) for finding in findings(program, "tso", "listing")]
    assert (len(judged), judged.count(None)) == (4, 1)
