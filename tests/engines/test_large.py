"""What serves large graphs, against what serves small ones. Here every graph counts as large, or none."""

from itertools import pairwise, product

import pytest
from hypothesis import assume, given

import axiomatic
from axiomatic.engines import search
from axiomatic.engines.sat import encoding
from axiomatic.graphs import masks
from axiomatic.support.digraphs import reachable
from helpers import load_buffering, reference
from helpers.sampling import random_cases

ARRAY = """shared a[600], f;
    thread W { for (i in 0..599) store(a[i], 1, nonatomic); store(f, 1, ORDER); }
    thread R { if (load(f, acquire)) for (i in 0..599) CHECK(load(a[i], nonatomic) == 1); }"""


def as_large(patch, pairs_per_round=1):
    patch.setattr(search, "LONG_THREAD", 0)
    patch.setattr(encoding, "_PAIRS_PER_ROUND", pairs_per_round)
    patch.setattr(encoding, "_PAIRS_PER_CHOICE", 0)


def pairs(r):
    return {(x, y) for x, row in r.items() for y in range(row.bit_length()) if row >> y & 1}


@random_cases(60, decided=1)
def test_operators_on_masks(random, monkeypatch):
    monkeypatch.setattr(masks, "_BAND", 7)
    monkeypatch.setattr(masks, "_SPARSE", 2)
    size = random.randint(1, 24)

    def relation():
        density, forward = random.choice((0.05, 0.2, 0.9)), random.random() < 0.5
        rows = [
            sum(1 << y for y in range(x + 1 if forward else 0, size) if random.random() < density)
            for x in range(size)
        ]
        return {x: row for x, row in enumerate(rows) if row}

    r, s = relation(), relation()
    composed = masks.compose(r, s, [x // 9 for x in range(size)])
    assert pairs(composed) == {(x, z) for (x, y), (m, z) in product(pairs(r), pairs(s)) if y == m}
    back = masks.inverse(r)
    assert pairs(back) == {(y, x) for x, y in pairs(r)}
    closed = pairs(dict(enumerate(reachable([r.get(x, 0) for x in range(size)]))))
    assert pairs(masks.closure(r)) == closed
    assert masks.joined(masks.cycles(r)) == sum(1 << x for x, y in closed if x == y)
    paths = masks.Paths(r, back)
    for x, y in closed:
        path = paths.between(x, y)
        assert (path[0], path[-1]) == (x, y)
        assert all(r[a] >> b & 1 for a, b in pairwise(path))


@given(reference.programs, reference.models)
def test_reasons_agree_with_the_reference(threads, model):
    states, flags = reference.outcomes(threads, model)
    assume(len(states) < 200)
    program = axiomatic.parse(reference.program_text(threads), "random.ax")
    expected = {tuple(state[name] for name in program.shown) for state in states}
    with pytest.MonkeyPatch.context() as patch:
        as_large(patch)
        listed = axiomatic.run(program, axiomatic.parse_model(reference.model_text(model)), engine="sat")
    assert (set(listed.values), listed.flags, listed.positive + listed.negative) == (
        expected,
        flags,
        len(states),
    )


@random_cases(40, decided=0.5)
def test_the_built_in_models_give_the_same_verdicts(random):
    model = random.choice(("rc11", "rc11", "power", "aarch64", "riscv", "tso", "sra"))
    question = f"exists (P0.r == {random.choice('012')} && P1.r == {random.choice('01')});"
    text = load_buffering.text(load_buffering.bodies(random, plain=model == "rc11"), question)
    program = axiomatic.parse(text, "random.ax")
    small = axiomatic.check(program, model, engine="sat", unroll=2, explain=False)
    with pytest.MonkeyPatch.context() as patch:
        as_large(patch, random.choice((1, 1, 40)))
        large = axiomatic.check(program, model, engine="sat", unroll=2, explain=False)
    assert large.verdict == small.verdict, text
    return small.verdict != "bounded"


@pytest.mark.usefixtures("limits_in_processor_time")
@pytest.mark.parametrize(
    ("model", "order", "check", "verdict"),
    [
        ("power", "release", "assert", "unreachable"),
        ("aarch64", "relaxed", "assert", "reachable"),
        ("rc11", "release", "assert", "unreachable"),
        ("rc11", "relaxed", "assume", "undefined"),
    ],
)
def test_sat_takes_thousands_of_events(model, order, check, verdict):
    program = axiomatic.parse(ARRAY.replace("ORDER", order).replace("CHECK", check), "array.ax")
    assert axiomatic.check(program, model, engine="sat", explain=False, timeout=10).verdict == verdict
