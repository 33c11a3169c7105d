"""The explorers against each other and against the axioms, on random programs."""

from collections.abc import Iterator
from itertools import combinations, islice

import networkx
import pytest

import axiomatic
from axiomatic.explorers.memory import put
from axiomatic.explorers.queries.liveness import Liveness
from axiomatic.explorers.queries.races import Races
from axiomatic.explorers.queries.reachability import Target, search_backward, search_forward
from axiomatic.explorers.queries.robustness import search_robustness
from axiomatic.explorers.results import Bounded, NotSequential, Proved, Race, Reachable, Trap
from axiomatic.explorers.system import Transition
from axiomatic.explorers.trace import Trace
from axiomatic.program.ops import Update
from helpers.compiling import compiled
from helpers.sampling import give_up, random_cases
from helpers.searches import finish_within
from helpers.straight_programs import (
    MODELS,
    outcomes,
    random_program,
    random_threads,
    telling_outcome,
    text_of,
)
from helpers.traces import cycle, links


def happens_before(trace: Trace) -> networkx.DiGraph:
    edges = [(a, b) for a, relation, b in links(trace) if relation in ("po", "rf")]
    graph = networkx.DiGraph(edges)
    graph.add_nodes_from(at for at, _ in trace.accesses())
    return networkx.transitive_closure(graph)


def assert_consistent(trace: Trace, model: str) -> None:
    """The models' axioms, written out once more."""
    events = dict(trace.accesses())
    for event in events.values():
        if event.read is not None:
            source = events[event.source] if event.source else event._replace(written=0)
            assert (source.address, source.written) == (event.address, event.read)
    updates = [(e.address, e.source) for e in events.values() if None not in (e.read, e.written)]
    assert len(updates) == len(set(updates))

    def acyclic(*relations) -> bool:
        return networkx.is_directed_acyclic_graph(networkx.DiGraph([e for r in relations for e in r]))

    def ordered(a, b) -> bool:
        first, second = events[a], events[b]
        between = {tag for event in trace.runs[a[0]].events[a[1] : b[1]] for tag in event.op.tags}
        locked = isinstance(second.op, Update)
        if "MFENCE" in between or isinstance(first.op, Update):
            return True
        if model == "speculative":
            return locked
        writes = locked or second.written is not None
        held = model == "tso" or "SFENCE" in between or first.address == second.address
        return first.written is None or (writes and held)

    rf, co, fr = ([(a, b) for a, kind, b in links(trace) if kind == name] for name in ("rf", "co", "fr"))
    po = [(a, b) for a, b in combinations(events, 2) if a[0] == b[0]]
    if model == "sc":
        assert acyclic(po, rf, co, fr)
    elif model in ("tso", "pso", "speculative"):
        assert acyclic([(a, b) for a, b in po if events[a].address == events[b].address], rf, co, fr)
        assert acyclic([e for e in po if ordered(*e)], [(a, b) for a, b in rf if a[0] != b[0]], co, fr)
    else:
        hb = happens_before(trace)
        assert acyclic(po, rf, co if model == "sra" else ())
        assert not any(hb.has_edge(b, a) for a, b in co + fr)
        assert not set(co) & {(b, a) for a, b in fr}
        for at, event in events.items():
            for other in hb.predecessors(at) if event.read is not None else ():
                if events[other].address == event.address and events[other].written is not None:
                    assert event.source and not hb.has_edge(event.source, other)


def all_traces(text: str, model: str) -> Iterator[Trace]:
    """Every execution of a loop-free program, partial ones included."""
    target = Target(compiled(text, model), model)
    memory, seen = target.memory(), set()
    stack = [(memory.initial(), [])]
    while stack:
        state, steps = stack.pop()
        trace = target.system.trace(steps, memory.explain(steps))
        key = (state, tuple(run.events for run in trace.runs), frozenset(trace.coherence.items()))
        if key not in seen:
            seen.add(key)
            yield trace
            for thread, node in enumerate(state[0]):
                for value, note, *rest in memory.options(state, thread):
                    nodes = put(state[0], thread, node.edge(value).target)
                    stack.append(((nodes, *rest), [*steps, Transition(thread, node, value, note)]))
                for value, note, *rest in memory.silent(state, thread):
                    stack.append(((state[0], *rest), [*steps, Transition(thread, None, value, note)]))


def few_traces(text: str, model: str) -> list[Trace]:
    traces = list(islice(all_traces(text, model), 2000))
    return traces if len(traces) < 2000 else give_up()


def assert_agree(model: str, *answers) -> bool:
    """Gives whether some answer is definite."""
    assert len({type(found) for found in answers} - {Bounded}) <= 1
    for found in answers:
        if isinstance(found, Reachable | Trap | Race | NotSequential):
            assert_consistent(found.trace, model)
    return not all(isinstance(found, Bounded) for found in answers)


@pytest.mark.parametrize("model", MODELS)
@random_cases(15, decided=0.5)
def test_forward_agrees_with_the_axioms(model, random):
    text = random_program(random, model, loops=False, final=True)
    found = finish_within(search_forward(compiled(text, model), model))
    expected = axiomatic.check(axiomatic.parse(text, "test.ax"), model).verdict
    assert isinstance(found, Reachable) == (expected == "reachable"), text
    assert_agree(model, found)


@pytest.mark.parametrize(
    ("stronger", "weaker"), [("sc", "tso"), ("tso", "pso"), ("sc", "sra"), ("sra", "wra")]
)
@random_cases(4, decided=0.5)
def test_explorers_agree_with_the_axioms_where_models_differ(stronger, weaker, random):
    bodies, state = telling_outcome(random, stronger, weaker)
    text = text_of(bodies, f"exists ({state.replace('=', '==').replace(';', ' &&')} 1);")
    for model in MODELS:
        program, allowed = compiled(text, model), state in outcomes(bodies, model).states
        for method in [search_forward] if model == "ra" else [search_forward, search_backward]:
            found = finish_within(method(program, model))
            assert isinstance(found, Reachable if allowed else Proved), text
            assert_agree(model, found)


@pytest.mark.parametrize("model", ["tso", "pso", "ra"])
@random_cases(15, decided=0.3)
def test_a_barely_robust_program_has_as_many_executions_as_under_sc(model, random):
    threads = random_threads(random, "sc", loops=False, length=5) + random_threads(random, "sc", loops=False)
    lines = [[line for line in body.split("\n") if "assume" not in line] for body in threads[:3]]
    while True:
        bodies = ["\n".join(body) for body in lines]
        found = finish_within(search_robustness(compiled(text_of(bodies), model), model))
        if isinstance(found, Proved):
            break
        assert cycle(found.trace)
        assert_consistent(found.trace, model)
        (thread, _), _, _ = random.choice(cycle(found.trace))
        body = lines[thread]
        fence = random.choice(("fence();", "fence(sfence);" if model == "pso" else "fence();"))
        body.insert(random.randint(0, len(body)), fence)
        if sum(map(len, lines)) >= 22:
            give_up()
    # RA's fences are updates, whose orders count as executions.
    fence = "faa(w, 0);" if model == "ra" else ""
    unfenced = [body.replace("fence();", fence).replace("fence(sfence);", "") for body in bodies]
    weak, strong = outcomes(bodies, model), outcomes(unfenced, "sc")
    assert weak.positive + weak.negative == strong.positive + strong.negative


@pytest.mark.parametrize("model", MODELS)
@random_cases(15, decided=0.5)
def test_reductions_keep_the_verdict(model, random):
    loops = random.random() < 0.5
    program = compiled(random_program(random, model, loops), model)
    reduced, full = (
        finish_within(search_forward(program, model, bound=2, reduce=on)) for on in (True, False)
    )
    assert isinstance(reduced, Reachable) or not isinstance(full, Reachable)
    return assert_agree(model, reduced, full)


@pytest.mark.parametrize("model", ["sc", "tso", "pso", "sra", "wra", "speculative"])
@random_cases(15, decided=0.5)
def test_backward_agrees_with_forward(model, random):
    loops = random.random() < 0.5
    text = random_program(random, model, loops)
    if model == "speculative":
        text = text.replace("= a;", "= a & 1;").replace("= b;", "= b & 1;")
        if "never" in text:  # The explorers leave it to the axioms.
            give_up()
    program = compiled(text, model)
    forward = finish_within(search_forward(program, model, bound=3))
    backward = finish_within(search_backward(program, model))
    assert_agree(model, forward, backward)
    assert isinstance(backward, Reachable) or not isinstance(forward, Reachable)


@pytest.mark.parametrize("model", ["tso", "pso", "ra"])
@random_cases(15, decided=0.5)
def test_robustness_agrees_with_enumeration(model, random):
    text = text_of(random_threads(random, model, loops=False))
    found = finish_within(search_robustness(compiled(text, model), model))
    if isinstance(found, NotSequential):
        assert cycle(found.trace)
        assert_consistent(found.trace, model)
    else:
        assert not any(cycle(trace) for trace in few_traces(text, model)), text


@pytest.mark.parametrize("model", ["tso", "pso", "ra"])
@random_cases(15, decided=0.5)
def test_reductions_keep_robustness(model, random):
    program = compiled(text_of(random_threads(random, model, loops=True)), model)
    assert_agree(
        model, *(finish_within(search_robustness(program, model, reduce=on)) for on in (True, False))
    )


def races_of(trace: Trace) -> set:
    hb = happens_before(trace)
    writes = [(at, event.address) for at, event in trace.accesses() if event.written is not None]
    pairs = ((a, b) for (a, x), (b, y) in combinations(writes, 2) if x == y)
    return {frozenset((a, b)) for a, b in pairs if not hb.has_edge(a, b) and not hb.has_edge(b, a)}


@random_cases(15, decided=0.5)
def test_races_agree_with_enumeration(random):
    bodies = random_threads(random, "sra", loops=False)
    bodies[1] = f"assume({random.choice('xyz')} == {random.randint(0, 2)});\n{bodies[1]}"
    text = text_of(bodies)
    query = Races(compiled(text, "sra"))
    answers = finish_within(query.forward()), finish_within(query.backward())
    assert_agree("sra", *answers)
    if isinstance(answers[0], Proved):
        assert not any(map(races_of, few_traces(text, "sra")))
    else:
        assert all(races_of(race.trace) for race in answers)


@pytest.mark.parametrize("model", ["sra", "ra", "wra"])
@random_cases(15, decided=0.5)
def test_causal_traps_are_reached_by_consistent_executions(model, random):
    bodies = [body.replace("assume", "await") for body in random_threads(random, model, loops=True)]
    bodies[0] += "\nawait(x != a);"
    query = Liveness(compiled(text_of(bodies), model), model)
    return assert_agree(model, finish_within(query.within(1)), finish_within(query.within(2)))
