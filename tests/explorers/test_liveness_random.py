"""Liveness with no bound on size, against the search with one and against the axioms."""

import pytest

import axiomatic
from axiomatic.explorers.queries.fair_cycles import search_fair_cycles
from axiomatic.explorers.queries.liveness import Liveness, Visits
from axiomatic.explorers.queries.traps import search_traps
from axiomatic.explorers.results import Bounded, Lasso, Proved, Trap
from axiomatic.loading import model_named
from axiomatic.witnesses.replay import replay
from helpers.compiling import compiled
from helpers.sampling import random_cases
from helpers.searches import finish_within
from helpers.straight_programs import MODELS, outcomes, random_threads, telling_outcome, text_of
from helpers.waiting import waiting_program

pytestmark = pytest.mark.usefixtures("counted_time")


def exact(text: str, model: str, visits: Visits | None = None, forward: bool = True):
    program = compiled(text, model)
    found = finish_within(
        search_traps(Liveness(program, model, visits), "wra" if model == "ra" else None, forward), 1500
    )
    assert isinstance(found, Proved) or replay(program, model_named(model), found.trace), text
    return found


@pytest.mark.parametrize("model", MODELS)
@random_cases(20, decided=0.25)
def test_the_exact_search_agrees_with_the_bounded_one(model, random):
    forever = random.random() < 0.4
    if random.random() < 0.3:
        text, label = waiting_program(random, rich=True, forever=forever), "again"
    else:
        bodies = [body.replace("assume", "await") for body in random_threads(random, model, loops=True)]
        bodies[0] += random.choice(("", "\nawait(x != a);"))
        bodies[0] = f"while (true) {{\n{bodies[0]}\n}}" if forever else bodies[0]
        text, label = text_of(bodies), "here"
    visits = Visits(0, label) if forever else None
    bounded = finish_within(Liveness(compiled(text, model), model, visits).within(2), 20)
    if isinstance(bounded, Bounded):
        return False
    assert type(exact(text, model, visits, forward=model == "ra")) is type(bounded), text
    return True


def judged(bodies: list[str], state: str, again: bool) -> str:
    """A judge hangs on seeing the outcome or, with `again`, restarts the threads until it sees it."""
    atoms = [atom.strip().replace("=", " == ") for atom in state.split(";") if atom.strip()]
    threads = range(len(bodies))
    text = f"shared w, x, y, z, go[{len(bodies)}], said[{len(bodies)}];\n"
    for n, body in enumerate(bodies):
        own = " && ".join(atom.removeprefix(f"P{n}.") for atom in atoms if atom.startswith(f"P{n}."))
        code = f"local a = 0, b = 0;\n{body}\nfence(release); said[{n}] = 1 + ({own});"
        if again:
            code = f"while (true) {{ await(go[{n}]); if (go[{n}] == 2) return; go[{n}] = 0; {code} }}"
        text += f"thread P{n} {{ {code} }}\n"
    wait = " ".join(f"await(said[{n}]);" for n in threads)
    seen = " && ".join([*(f"said[{n}] == 2" for n in threads), *(atom for atom in atoms if "." not in atom)])
    if not again:
        return f"{text}thread Judge {{ {wait} if ({seen}) while (true) {{ w = 1; w = 0; }} }}"
    start = "x = 0; y = 0; z = 0; " + " ".join(
        f"said[{n}] = 0; fence(release); go[{n}] = 1;" for n in threads
    )
    stop = " ".join(f"go[{n}] = 2;" for n in threads)
    return f"{text}thread Judge {{ do {{ {start} {wait} }} while (!({seen})); {stop} }}"


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize(("stronger", "weaker"), [("sc", "sra"), ("sra", "wra")])
@random_cases(4, decided=0.25)
def test_an_outcome_opens_a_trap_or_a_way_out_exactly_if_the_axioms_allow_it(stronger, weaker, again, random):
    bodies, state = telling_outcome(random, stronger, weaker)
    if any("assume" in body for body in bodies) or (again and len(bodies) > 2):
        return False
    text = judged(bodies, state, again)
    for model in (stronger, weaker):
        allowed = state in outcomes(bodies, model).states
        assert isinstance(exact(text, model), Trap) == (allowed != again), text
    return True


@pytest.mark.parametrize("model", ["sc", "power"])
@random_cases(20, decided=0.3)
def test_fair_cycles_agree_with_the_axioms_on_a_robust_program(model, random):
    bodies = [body.replace("assume", "await") for body in random_threads(random, "sc", loops=True)]
    bodies[0] += random.choice(("", "\nawait(x != a);", "\nassume(x == a);"))
    text = text_of([body.replace(";\n", "; fence();\n") for body in bodies])
    expected = axiomatic.live(axiomatic.parse(text, "test.ax"), model, fairness="memory", unroll=1).verdict
    program = compiled(text, model)
    if isinstance(found := finish_within(search_fair_cycles(program), 5000), Lasso):
        assert replay(program, model_named(model), found.trace), text
    assert expected in ("bounded", "fails" if isinstance(found, Lasso) else "holds"), text
    return expected != "bounded"
