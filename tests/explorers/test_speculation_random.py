"""Speculation with stores in order: its two machines against each other, TSO and the axioms."""

from random import Random

import pytest

import axiomatic
from axiomatic.explorers.queries.reachability import search_backward, search_forward
from axiomatic.explorers.results import Reachable
from axiomatic.loading import model_named
from axiomatic.witnesses.replay import replay
from helpers.compiling import compiled
from helpers.sampling import random_cases
from helpers.searches import finish_within
from helpers.straight_programs import outcomes, random_program, text_of

MODEL = "speculative-tso"


def reaches(text: str, limit: int, search, **bound) -> bool:
    program = compiled(text, MODEL)
    found = finish_within(search(program, MODEL, speculation=limit, **bound), 400)
    assert not isinstance(found, Reachable) or replay(program, model_named(MODEL), found.trace), text
    return isinstance(found, Reachable)


def threads(random: Random) -> list[str]:
    """Each has two loads, so that two pending ones are all there can be."""
    bodies = []
    for n in range(2):
        lines = [f"{cell} = {n + 1};" for cell in random.choice(("xy", "xy", "xyz", "xyx", "x", "y"))]
        lines += [
            f"{r} = {cell};" for r, cell in zip("ab", random.choice(("xy", "xy", "xz", "yy")), strict=True)
        ]
        lines += random.choices(("", "fence();", f"cas({random.choice('xyz')}, 1, 2);"), (4, 1, 1))
        bodies.append(" ".join(random.sample(lines, len(lines))))
    return bodies


@random_cases(10, decided=0.7)
def test_the_machines_span_the_way_from_tso_to_the_axioms(random):
    while True:
        bodies = threads(random)
        tso, ours, freer = (set(outcomes(bodies, model).states) for model in ("tso", MODEL, "speculative"))
        assert tso <= ours <= freer
        if differences := [states for states in (ours - tso, freer - ours) if states]:
            break
    state = random.choice(sorted(random.choice(differences)))
    text = text_of(bodies, f"exists ({state.replace('=', '==').replace(';', ' &&')} 1);")
    forward = [reaches(text, limit, search_forward) for limit in range(3)]
    assert forward == [reaches(text, limit, search_backward) for limit in range(3)], text
    assert (forward[0], forward[2]) == (False, state in ours), text


@random_cases(15, decided=0.5)
def test_backward_agrees_with_forward_on_loops(random):
    text = random_program(random, "tso", loops=True, final=True)
    text, limit = text.replace("= a;", "= a & 1;").replace("= b;", "= b & 1;"), random.randrange(2)
    backward = reaches(text, limit, search_backward)  # It has the forward machine follow what it finds.
    assert backward or not reaches(text, limit, search_forward, bound=2), text


@pytest.mark.parametrize("method", ["forward", "backward"])
@pytest.mark.parametrize(
    ("threads", "needed"),
    [
        (("a = x; y = 1;", "a = y; fence(); x = 1;"), 1),
        (("a = x; b = z; y = 1; a &= b;", "a = y; fence(); x = 1; z = 1;"), 2),
        (("x = 1; y = 1; a = 1;", "a = y; b = x; a &= !b;"), 1),
        (("x = 1; y = 1; a = 1;", "a = y; fence(); b = x; a &= !b;"), None),
    ],
)
def test_how_many_loads_must_be_pending(threads, needed, method):
    program = axiomatic.parse(text_of(threads, "exists (P0.a == 1 && P1.a == 1);"), "test.ax")
    verdicts = [axiomatic.check(program, MODEL, method=method, speculation=k).verdict for k in range(3)]
    assert verdicts == (
        ["bounded"] * needed + ["reachable"] * (3 - needed) if needed else ["bounded", *["unreachable"] * 2]
    )
