"""No two methods contradict each other or the axioms."""

from contextlib import suppress
from random import Random

import pytest

import axiomatic
from axiomatic.proofs.safety.arguments import METHODS
from helpers.sampling import random_cases
from helpers.straight_programs import MODELS, random_program, random_threads, text_of

SECONDS = 0.15  # For one method. Running out of them can only make a test weaker.
pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


def decided(*answers: axiomatic.Answer) -> set[str]:
    return {answer.verdict for answer in answers} - {"bounded", "unknown"}


def check(program: axiomatic.Program, model: str, **options) -> axiomatic.Answer:
    return axiomatic.check(program, model, explain=False, **{"timeout": SECONDS, **options})


@pytest.mark.parametrize("model", [*MODELS, "speculative", "power", "rc11"])
@random_cases(8, decided=0.35)
def test_the_methods_of_check_agree(model, random):
    text = random_program(random, model, loops=random.random() < 0.5)
    program = axiomatic.parse(text, "test.ax")
    answers = [check(program, model, unroll=2, timeout=2), check(program, model)]
    for method in METHODS[1:]:
        with suppress(axiomatic.InputError):  # It does not apply to this model.
            answers.append(check(program, model, method=method))
    assert len(decided(*answers)) <= 1, text
    # A model's own explorers find nothing that its axioms reject.
    assert not any("does not allow" in answer.method for answer in answers[: 4 if model in MODELS else 2]), (
        text
    )
    return sum(bool(decided(answer)) for answer in answers) > 1


def circular_program(random: Random) -> str:
    """Each thread may write what it computes from the other's write."""
    functions = ("a & 1", "a & 3", "1 - (a & 1)", "a == 2 ? 2 : 0", "(a + 1) & 3", "1")
    bodies = []
    for source, sink in ("xy", "yx"):
        between = random.choice(("", "", "fence();", "if (a != 0)", f"b = {sink};", "if (b == 0) b = z;"))
        bodies.append(f"a = {source};\n{between} {sink} = {random.choice(functions)};")
    return text_of(bodies, f"exists (P0.a == {random.randint(0, 3)} && P1.a == {random.randint(0, 3)});")


@random_cases(15, decided=1)
def test_the_axioms_guess_the_values_that_speculation_does(random):
    text = circular_program(random)
    program = axiomatic.parse(text, "test.ax")
    operational = check(program, "speculative", speculation=2, method="forward", timeout=None)
    for engine in ("table", "sat"):
        assert check(program, "speculative", engine=engine, timeout=None).verdict == operational.verdict, text
    return decided(operational)


@pytest.mark.parametrize("model", ["sra", "ra", "wra"])
@random_cases(5, decided=0.5)
def test_the_explorers_and_the_axioms_agree_on_races(model, random):
    bodies = random_threads(random, model, loops=True)
    bodies[1] = f"await({random.choice('xyz')} == {random.randint(0, 2)});\n{bodies[1]}"
    # The axioms cannot finish with the second program, which has the same races.
    plain, endless = (text_of([*bodies, *more]) for more in ([], ["while (true) w = 1;"]))
    answers = [axiomatic.races(axiomatic.parse(plain, "test.ax"), model, unroll=2, engine="sat", timeout=2)]
    answers.append(axiomatic.races(axiomatic.parse(endless, "test.ax"), model, timeout=1))
    assert len(decided(*answers)) <= 1, plain
    return all(map(decided, answers))


@pytest.mark.parametrize("model", MODELS)
@random_cases(5, decided=0.4)
def test_the_methods_and_fairnesses_of_live_agree(model, random):
    loops = random.random() < 0.5
    text = text_of([body.replace("assume", "await") for body in random_threads(random, model, loops)])
    program = axiomatic.parse(text, "test.ax")
    unified = decided(*(axiomatic.live(program, model, size=size, timeout=2 * SECONDS) for size in (None, 2)))
    weaker = decided(axiomatic.live(program, model, fairness="memory", unroll=2, timeout=2))
    assert len(unified) <= 1, text
    assert (unified, weaker) != ({"fails"}, {"holds"}), text
    # With nothing but spin loops, a run that is fair to memory hangs only in a trap.
    if not loops and model != "wra":
        assert len(unified | weaker) <= 1, text
    return unified and weaker
