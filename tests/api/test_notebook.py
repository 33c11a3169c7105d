"""Executions as networkx graphs, and graphs built by hand."""

import networkx as nx
import pytest

import axiomatic
from helpers.confirmation import confirm


def test_an_execution_converts_to_networkx():
    witness = axiomatic.check("SB", "tso").witness
    graph = witness.to_networkx()
    cycle = nx.find_cycle(graph)
    assert sorted(relation for _, _, relation in cycle) == ["fr", "fr", "po", "po"]
    assert {graph.nodes[x]["thread"] for x, _, _ in cycle} == {"P0", "P1"}
    assert nx.is_directed_acyclic_graph(witness.to_networkx(["ppo", "rfe", "co", "fr"]))
    assert witness._repr_svg_().startswith("<svg") and witness.to_dot().startswith("digraph")


@pytest.mark.parametrize("model", ["tso", "wra", "power"])
@pytest.mark.parametrize("engine", ["table", "sat"])
def test_executions_are_those_that_run_counts(model, engine):
    outcomes = axiomatic.run("2+2W+reads", model)
    assert (
        len(axiomatic.executions("2+2W+reads", model, engine=engine)) == outcomes.positive + outcomes.negative
    )


def sketch_of(execution, with_co):
    sketch, handles = axiomatic.Sketch(), {}
    for step in execution.events:
        if step.thread and step.kind == "W":
            handles[step] = sketch.write(step.thread, step.location, step.written)
        elif step.thread:
            handles[step] = sketch.read(step.thread, step.location)
    for write, read in execution.relation("rf"):
        sketch.rf(handles.get(write), handles[read])
    for first, second in execution.relation("co") if with_co else ():
        if first.thread:
            sketch.co(handles[first], handles[second])
    return sketch


@pytest.mark.parametrize("name", ["SB", "MP", "2+2W", "CoRR"])
@pytest.mark.parametrize(
    ("model", "engine"), [("sc", "table"), ("tso", "sat"), ("sra", "table"), ("ra", "sat")]
)
def test_a_sketch_is_consistent_exactly_if_the_model_has_that_execution(name, model, engine):
    def key(execution):
        return tuple(tuple((x.id, y.id) for x, y in execution.relation(r)) for r in ("rf", "co"))

    allowed = set(map(key, axiomatic.executions(name, model)))
    for candidate in axiomatic.executions(name, axiomatic.parse_model('"any"\ninclude "cos.cat"')):
        answer = sketch_of(candidate, with_co=True).check(model, engine=engine)
        assert answer.verdict == ("consistent" if key(candidate) in allowed else "inconsistent")
        if answer.verdict == "inconsistent":
            confirm(answer.conclusion.explanation.forbidden[0])


def test_an_unknown_co_is_found():
    sketch = axiomatic.Sketch()
    first, second = sketch.write("A", "x", 1), sketch.write("B", "x", 2)
    sketch.read("C", "x", 2), sketch.update("C", "x", 1, 3)
    order = [(x.written, y.written) for x, y in sketch.check("tso").witness.relation("co")]
    assert (2, 1) in order and (1, 3) in order
    sketch.co(first, second)
    assert sketch.check("tso").verdict == "inconsistent"


@pytest.mark.parametrize("kind", ["addr", "data", "ctrl"])
def test_dependencies_order(kind):
    sketch = axiomatic.Sketch()
    pairs = [(sketch.read(t, a, 1), sketch.write(t, b, 1)) for t, a, b in ("Axy", "Byx")]
    assert sketch.check("power").verdict == "consistent"
    for read, write in pairs:
        sketch.depend(kind, read, write)
    [breach] = sketch.check("power").conclusion.explanation.forbidden
    assert {name for _, name, _ in breach.edges} == {kind, "rfe"}


def test_an_ill_formed_sketch_is_refused():
    sketch = axiomatic.Sketch()
    write, read, other = sketch.write("A", "x", 1), sketch.read("B", "x", 2), sketch.read("B", "y")
    for mistake in (
        lambda: sketch.rf(write, read),
        lambda: sketch.rf(write, other),
        lambda: sketch.co(write, read),
        lambda: sketch.depend("addr", other, read),
        lambda: sketch.co(axiomatic.Sketch().write("A", "x", 1)),
        lambda: sketch.write("A", "x", 1, order="strong"),
        lambda: sketch.write("A", "x", "one"),
    ):
        with pytest.raises(axiomatic.InputError):
            mistake()


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="unrol"):
        axiomatic.races("SB", unrol=1)
