"""Merging equal graphs loses no final state, race or hang."""

import pytest

import axiomatic
from axiomatic.engines.enumeration.exploration import merging
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.loading import model_named
from axiomatic.support.clock import LimitError, TimeLimit
from helpers.sampling import give_up, random_cases

pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


@pytest.fixture
def merges(monkeypatch):
    """Merges wherever it can, and counts how often."""
    for name, value in {"_SMALL": 0, "_CREDIT": 10**9}.items():
        monkeypatch.setattr(merging, name, value)
    done, repeat = [], merging.Merging._repeat
    monkeypatch.setattr(merging.Merging, "_repeat", lambda *given: done.append(1) or repeat(*given))
    return done


def program(random, model):
    """Few values, so that different histories often end alike."""

    def order(*strong):
        return random.choice([*strong, *strong, "relaxed", *["seq_cst"] * uses_sc])

    def step():
        cell, other, value = *random.sample("xyz", 2), random.randint(0, 1)
        return random.choice(
            [
                f"store({cell}, {value}, {order('release')});",
                f"store({cell}, load({other}, {order('acquire')}), {order('release')});",
                f"if (load({cell}, {order('acquire')}) == {value}) store({other}, 1, {order('release')});",
                f"if (load({cell}, {order('acquire')})) store(seen, load({other}, relaxed) + 1, relaxed);",
                f"if (xchg({cell}, {value}, {order('acq_rel')})) faa(count, 1, relaxed);",
                f"faa(count, 1, relaxed); assume(load(count, {order('acquire')}) > {value}); faa({cell}, 1);",
                f"faa(count, 1, {order('release')}); if (load(count, relaxed) > 1) faa(count, -1, acquire);",
                f"cas({cell}, {value}, {1 - value}, {order('acq_rel')});",
                f"await(load({cell}, {order('acquire')}) == {value});",
                f"fence({random.choice(['acquire', 'release', *['seq_cst'] * uses_sc])});",
                f"if (load({cell}, acquire) == 1) store(seen, {read_data}, relaxed);",
            ]
        )

    def section(thread):
        taken, given = (random.choice([strong] * 7 + ["relaxed"]) for strong in ("acquire", "release"))
        inside = random.choice(
            [f"store(data, ({read_data} + 1) % 3{plain});", f"store(data, 1{plain});", step()]
        )
        enter = random.choice(
            [f"await(cas(lock, 0, {thread}, {taken}));", f"while (xchg(lock, 9, {taken})) {{}}"]
        )
        return f"{enter} {inside} store(lock, 0, {given});"

    uses_sc, plain = random.random() < 0.25, ", nonatomic" if model == "rc11" else ""
    read_data = f"load(data{plain})"
    threads = [
        " ".join(section(n) if random.random() < 0.55 else step() for _ in range(random.randint(1, 2)))
        for n in range(1, random.randint(4, 5))
    ]
    bodies = "".join(f"thread T{n} {{ {body} }}\n" for n, body in enumerate(threads))
    observed = " + ".join(random.sample(["x", "y", "z", "data", "seen", "count"], 3))
    return f"shared x, y, z, data, seen, count, lock;\n{bodies}exists ({observed} == 0);"


def outcomes(text, model, aim, merged):
    search, states = Enumeration(axiomatic.parse(text, "a.ax"), model_named(model), aim), set()
    search.assumptions.merges = merged
    search.watch = lambda state, ended: ended and states.add(state)
    try:
        with TimeLimit(1):
            kinds = {finding.kind for finding in search.findings() if finding}
    except LimitError:
        give_up()
    return states, kinds


@pytest.mark.parametrize("model", ["rc11", "rc11", "ra", "sra", "sc", "tso", "pso"])
@random_cases(15, decided=0.15)
def test_merging_changes_nothing(model, merges, random):
    text, aim = program(random, model), random.choice(["safety", "safety", "liveness"])
    merges.clear()
    assert outcomes(text, model, aim, merged=True) == outcomes(text, model, aim, merged=False), text
    return bool(merges)


def test_a_lock_with_unlike_threads_takes_far_fewer_executions_than_it_has():
    threads = "thread P(i in 1..8) { await(cas(owner, 0, i, acquire)); sum += i; store(owner, 0, release); }"
    search = Enumeration(
        axiomatic.parse(f"shared owner, sum;\n{threads}", "a.ax"), model_named("tso"), "safety"
    )
    assert not any(search.findings())
    assert 0 < search.progress.complete < 1000  # Of 8!.
