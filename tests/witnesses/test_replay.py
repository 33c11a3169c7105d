"""From an explorer's trace to a witness."""

from axiomatic.explorers.queries.reachability import search_forward
from axiomatic.loading import model_named
from axiomatic.witnesses.replay import replay
from helpers.compiling import compiled
from helpers.searches import finish

PROGRAM = """shared i = 1, a[2] = {0, 7}, x, y;
thread P { local r = i; local s = a[r]; x = s; if (r) y = 1; }
exists (y == 1);"""


def explored():
    program = compiled(PROGRAM, "sc")
    return program, finish(search_forward(program, "sc")).trace


def test_a_witness_keeps_its_dependencies():
    program, trace = explored()
    witness = replay(program, model_named("sc"), trace)
    edges = {
        name: {(source.location, target.location) for source, target in witness.primitive(name)}
        for name in ("addr", "data", "ctrl")
    }
    assert edges == {"addr": {("i", "a[1]")}, "data": {("a[1]", "x")}, "ctrl": {("i", "y")}}


def test_a_trace_that_the_code_does_not_follow_is_rejected():
    program, trace = explored()
    [run] = trace.runs
    *earlier, last = run.events
    for wrong in (run._replace(path=run.path[1:]), run._replace(events=(*earlier, last._replace(written=2)))):
        assert replay(program, model_named("sc"), trace._replace(runs=(wrong,))) is None
