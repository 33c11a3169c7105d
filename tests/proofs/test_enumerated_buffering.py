"""Under the models that allow load buffering, the enumeration has the verdicts of the other engines."""

import os
from functools import cache

import pytest

import axiomatic
from axiomatic.support.clock import LimitError
from helpers import load_buffering, synchronising
from helpers.rings import Ring
from helpers.sampling import give_up, random_cases

LKMM = os.environ.get("LKMM", "")
HARDWARE = ["aarch64", "arm", "power", "riscv"]
MODELS = [*HARDWARE, pytest.param("kernel", marks=pytest.mark.skipif(not LKMM, reason="LKMM is not set"))]
_SECONDS = 2
pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


@cache
def model_of(name):
    return axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg") if name == "kernel" else name


def verdict(text, model, question=axiomatic.check, file="a.ax", **options):
    try:
        found = question(axiomatic.parse(text, file), model_of(model), timeout=_SECONDS, **options).verdict
    except axiomatic.ProgramError:
        return "error"
    except (LimitError, axiomatic.InputError):
        give_up()
    return give_up() if found in ("bounded", "unknown") else found


def agree(text, model, engine):
    ours = verdict(text, model, engine="enumerate", unroll=3, explain=False)
    assert ours == verdict(text, model, engine=engine, unroll=3, explain=False), text


def ring_for(random, model, **options):
    """Most ask for a state that the model has and RC11 has not, so one that is easy to miss."""
    ring = Ring(random, **options)
    while model == "kernel" and options.get("plain") and ("if" in ring.ax() or "cas" in ring.ax()):
        ring = Ring(random, **options)  # The enumeration leaves those to the other engines.
    program = axiomatic.parse(ring.ax(), "a.ax")
    try:
        weak, strong = (
            axiomatic.run(program, m, unroll=2, timeout=_SECONDS).states for m in (model_of(model), "rc11")
        )
    except LimitError:
        give_up()
    if (states := sorted(set(weak) - set(strong)) or weak[: random.random() < 0.3]) and random.random() < 0.9:
        ring.aim_at(random.choice(states))
    return ring


@pytest.mark.parametrize("model", MODELS)
@random_cases(20, decided=0.3)
def test_a_ring(model, random):
    agree(ring_for(random, model, plain=True).ax(), model, "table")


@pytest.mark.parametrize("model", HARDWARE)
@random_cases(15, decided=0.4)
def test_a_ring_with_loops(model, random):
    agree(ring_for(random, model, loops=True, plain=True).ax(), model, "sat")


@pytest.mark.parametrize("model", HARDWARE)
@random_cases(15, decided=0.2)
def test_threads_that_may_stop_short(model, random):
    claim = random.choice(("exists (P0.r == 1);", "exists (x == 1 && y == 1);", "exists (P0.r && P0.n);", ""))
    agree(load_buffering.text(load_buffering.bodies(random), claim), model, "sat")


@pytest.mark.parametrize("model", HARDWARE)
@random_cases(15, decided=0.4)
def test_threads_that_synchronise(model, random):
    text = synchronising.program_text(random, True, random.random() < 0.5, 6)
    atoms = [
        f"{t.name}.{r} == {random.choice('0112')}"
        for t in axiomatic.parse(text, "a.ax").threads
        for r in "ab"
    ]
    agree(f"{text}exists ({' && '.join(random.sample(atoms, 2))});", model, "sat")


@pytest.mark.parametrize("model", MODELS)
@random_cases(8, decided=0.4)
def test_a_ring_in_c(model, random):
    ring = ring_for(random, model, loops=model != "kernel" and random.random() < 0.3)
    theirs = verdict(ring.ax(), model, engine="sat", unroll=3, explain=False)
    assert verdict(ring.c(), model, file="a.c", explain=False) == theirs, ring.ax()


@pytest.mark.parametrize("model", HARDWARE)
@random_cases(8, decided=0.3)
def test_a_ring_hangs(model, random):
    text, options = Ring(random, loops=True).ax(), {"fairness": "memory", "unroll": 3}
    ours = verdict(text, model, axiomatic.live, engine="enumerate", **options)
    assert ours == verdict(text, model, axiomatic.live, engine="sat", **options), text


@pytest.mark.parametrize("model", MODELS)
@random_cases(12, decided=0.3)
def test_the_weaker_rules_lose_no_execution(model, random):
    text = Ring(random, plain=True).straight(model) + "exists (P0.a && P0.b && P1.a && P1.b && x && y);"
    program = axiomatic.parse(text, "a.ax")
    try:
        ours, theirs = (
            axiomatic.run(program, model_of(model), engine=engine, timeout=_SECONDS)
            for engine in ("enumerate", "table")
        )
    except (LimitError, axiomatic.InputError):
        give_up()
    assert ours == theirs, text
