"""The enumeration finds a violation of robustness where the other engines do."""

import re

import pytest

import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.proofs.answers import Options
from axiomatic.questions.robust import question_for
from axiomatic.support.clock import LimitError, TimeLimit
from axiomatic.witnesses.runs.rerun import rerun
from helpers import synchronising
from helpers.sampling import give_up, random_cases

pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


def enumerated(program, model, against="sc", shortcuts=True, bound=None):
    """The verdict. A violation is confirmed by both models."""
    program, model, against, _ = question_for(
        program, *map(axiomatic.load_model, (model, against)), Options()
    )
    search = Enumeration(program, model, "robustness", bound, compiled=True, against=against)
    if not shortcuts:
        search.policy = search.policy._replace(drops_reads=False, drops_writes=False)
        search.assumptions.symmetric = False
    verdict = "robust"
    try:
        with TimeLimit(0.5):
            for finding in filter(None, search.findings()):
                if finding.kind == "cycle":
                    witness = rerun(program, model, finding.run)
                    if witness and not all(map(witness.evaluator.holds, against.axioms)):
                        return "not-robust"
                    assert not search.exact
                if finding.kind == "fault":
                    give_up()
    except LimitError:
        give_up()
    return "bounded" if search.progress.cut or search.progress.buffering else verdict


def nearly_robust(random, model, loops):
    """With fences on some lines, so that a cycle is seldom there twice."""
    text, share = (
        synchronising.program_text(random, model in ("rc11", "aarch64", "power"), loops, 8),
        random.choice((0, 0.3, 0.6)),
    )
    return re.sub(
        r"(?<=[;}])\n(?!thread|$)", lambda _: " fence();\n" if random.random() < share else "\n", text
    )


def by_other_engines(program, model, against=None):
    try:
        verdict = axiomatic.robust(program, model, against=against, timeout=1).verdict
    except axiomatic.ProgramError:
        give_up()
    return verdict if verdict in ("robust", "not-robust") else give_up()


@pytest.mark.parametrize("model", ["rc11", "tso", "pso", "ra", "sra", "aarch64", "power"])
@random_cases(10, decided=0.5)
def test_against_sc(model, random):
    text = nearly_robust(random, model, random.random() < 0.8)
    program = axiomatic.parse(text, "a.ax")
    if (verdict := enumerated(program, model)) == "bounded":
        give_up()
    assert verdict == by_other_engines(program, model), text


@pytest.mark.parametrize(
    ("model", "against"), [("rc11", "tso"), ("rc11", "ra"), ("pso", "tso"), ("ra", "sra")]
)
@random_cases(6, decided=0.5)
def test_against_another_model(model, against, random):
    text = synchronising.program_text(random, model == "rc11", False, 8)
    program = axiomatic.parse(text, "a.ax")
    assert enumerated(program, model, against) == by_other_engines(program, model, against), text


@pytest.mark.parametrize("model", ["rc11", "tso"])
@random_cases(15, decided=0.3)
def test_what_is_dropped_hides_no_violation(model, random):
    text = nearly_robust(random, model, True)
    program = axiomatic.parse(text, "a.ax")
    program = synchronising.with_weak_updates(program) if random.random() < 0.3 else program
    if enumerated(program, model) == "robust":
        assert enumerated(program, model, shortcuts=False, bound=3) != "not-robust", text


@pytest.mark.parametrize(
    "threads",
    [
        # The cycle leaves by two spins, which both go on to succeed.
        ["x = 1; while (!y) {}", "y = 1; while (!x) {}"],
        # It enters by a read that only a failed iteration has.
        ["y = 1; x = 1;", "local a; while (!z) { a = x; } a = y;", "z = 1;"],
        # It enters in one iteration, and leaves in the next.
        ["y = 1; x = 1;", "local a; do { a = y; a = x; } while (!z);"],
        # It leaves by an update that changes nothing.
        ["x = 1; while (!xchg(y, 0)) {}", "local a; y = 1; a = x;"],
    ],
)
def test_a_cycle_through_a_spin(threads):
    text = "shared x, y, z;\n" + "".join(f"thread P{n} {{ {code} }}\n" for n, code in enumerate(threads))
    program = axiomatic.parse(text, "a.ax")
    assert enumerated(program, "pso") == by_other_engines(program, "pso") == "not-robust"
