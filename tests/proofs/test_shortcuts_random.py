"""Every shortcut against the same question without it.

The oracle is `run` at a deep bound. It drops no spin, uses no symmetry and proves nothing, so what it finds
is there. The last test undoes one precaution at a time, and the others must notice.
"""

from contextlib import suppress
from functools import cache
from random import Random

import pytest

import axiomatic
from axiomatic.explorers.queries import reachability
from axiomatic.graphs.unroll import Spins, Unrolling
from axiomatic.proofs import moments, truncation
from axiomatic.proofs import reachability as bounded
from axiomatic.proofs.robustness import refinement
from axiomatic.proofs.safety import robustness as by_robustness
from axiomatic.proofs.safety.arguments import METHODS
from axiomatic.questions import check
from axiomatic.targets.profiles import PROFILES
from helpers import load_buffering
from helpers.sampling import random_cases

DEEP = 4
SECONDS = 0.2
BUFFERING = ["power", "aarch64", "riscv", "speculative", "power without no-thin-air"]
pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


@cache
def model_named(name):
    model, _, skipped = name.partition(" without ")
    return axiomatic.load_model(model, skip=skipped.split())


def parse(bodies, question=""):
    return axiomatic.parse(load_buffering.text(bodies, question), "random.ax")


def ask(program, model, **options):
    return axiomatic.check(program, model_named(model), explain=False, timeout=SECONDS, **options)


def listed(program, model, unroll=DEEP):
    return axiomatic.run(program, model_named(model), unroll=unroll, count=False)


def agrees(answer, outcomes):
    """Whether the answer is definite. It must then not deny what was listed."""
    text = answer.program.source.text
    wrong = {"assertion-fails", "*undef*"}.intersection(outcomes.flags)
    if answer.verdict == "unreachable":
        assert not wrong and outcomes.observation == "Never", text
    if answer.verdict == "reachable" and answer.conclusion.settled:
        assert answer.refutes or not wrong, text
    return answer.verdict not in ("bounded", "unknown")


def unrolling(model, random):
    program = parse(
        load_buffering.bodies(random, plain=model == "rc11"), f"exists (P0.r == {random.choice('112')});"
    )
    outcomes = listed(program, model)
    return any([agrees(ask(program, model, unroll=bound), outcomes) for bound in (1, 2, 3)])  # noqa: C419


def listing(model, random):
    program = parse(load_buffering.bodies(random), "exists (P0.r == 1 && P1.r == 1);")
    shallow = listed(program, model, 1)
    if shallow.complete:
        assert shallow.values == listed(program, model).values, program.source.text
    return shallow.complete


def moment(model, random):
    """A claim about one thread at a label is an assertion there."""
    bodies = [body.replace("assert", "assume") for body in load_buffering.bodies(random)]
    claimed = parse(bodies, "never (P0@here && P0.r == 1);")
    asserted = parse([bodies[0].replace("here: {}", "assert(r != 1);"), *bodies[1:]])
    verdicts = [ask(program, model, unroll=3).verdict for program in (claimed, asserted)]
    assert set(verdicts) != {"reachable", "unreachable"}, claimed.source.text
    return {"reachable", "unreachable"}.issuperset(verdicts)


def proofs(model, random):
    other = load_buffering.late_race if model == "rc11" else load_buffering.bodies
    make, depth = random.choice([(load_buffering.guarded, 1), (other, DEEP)])
    program = parse(make(random), f"exists (P0.r == {random.choice('012')});")
    outcomes, decided = listed(program, model, depth), False
    for method in (None, *METHODS[1:]):
        with suppress(axiomatic.InputError):  # It does not apply to this model.
            decided |= agrees(ask(program, model, method=method), outcomes)
    return decided


def robustness(model, random):
    program = parse(random.choice([load_buffering.guarded, load_buffering.bodies])(random))
    verdict = axiomatic.robust(program, model_named(model), timeout=SECONDS).verdict
    if verdict == "robust":
        assert not axiomatic.robust(program, model_named(model), unroll=3).witness, program.source.text
    return verdict in ("robust", "not-robust")


def races(model, random):
    program = parse(load_buffering.bodies(random, plain=True), "exists (P0.r == 2);")
    verdict = axiomatic.races(program, model, timeout=SECONDS).verdict
    assert verdict != "race-free" or "*undef*" not in listed(program, model).flags, program.source.text
    return verdict in ("racy", "race-free")


def liveness(model, random):
    bodies = load_buffering.bodies(random)
    program = parse([f"{bodies[0]} if (r) await(go == 2);", *bodies[1:]])
    answers = [axiomatic.live(program, model_named(model), fairness="memory", unroll=n) for n in (1, DEEP)]
    assert [answer.verdict for answer in answers] != ["holds", "fails"], program.source.text
    return answers[0].verdict in ("holds", "fails")


@pytest.mark.parametrize(
    ("question", "model"),
    [
        *((unrolling, model) for model in (*BUFFERING, "rc11", "tso")),
        *((listing, model) for model in ("power", "riscv")),
        *((moment, model) for model in ("power", "aarch64", "speculative", "ra")),
        *((proofs, model) for model in ("power", "speculative", "rc11", "tso", "ra", "wra")),
        *((robustness, model) for model in ("power", "aarch64", "riscv", "rc11", "pso", "ra")),
        *((liveness, model) for model in ("power", "speculative", "tso")),
        (races, "rc11"),
    ],
)
@random_cases(10, decided=0.2)
def test_a_shortcut_changes_no_verdict(question, model, random):
    return question(model, random)


@pytest.mark.parametrize("model", ["power", "sra", "wra", "rc11"])
@random_cases(8, decided=0.7)
def test_symmetry_changes_no_verdict(model, random):
    first, second, *_ = load_buffering.bodies(random, plain=model == "rc11")
    question = random.choice(("exists (P0.r == 1);", "forall (x + y != 1);", "never (P1.r + P2.r == 2);"))
    # An assignment that changes nothing makes two threads unequal.
    programs = [parse([first, second, f"{start} {second}"], question) for start in ("", "t[0] = 0;")]
    verdicts = [
        axiomatic.check(program, model, engine="sat", unroll=3, explain=False) for program in programs
    ]
    assert verdicts[0].refutes == verdicts[1].refutes and bool(verdicts[0].witness) == bool(
        verdicts[1].witness
    )
    return verdicts[0].verdict != "bounded"


def _unchanged(program):
    return program


def _no_checks(*_):
    return []


def _dropping_spins(program, model, bound, undefined):
    return Unrolling(bound, Spins.DROP)


def _stopping(init):
    return lambda self, program, watches: init(self, program, [w._replace(goes_on=False) for w in watches])


FAULTS = {
    "races are no target": (unrolling, "rc11", bounded, "possible_checks", _no_checks),
    "races ignores the model": (races, "rc11", bounded, "possible_checks", _no_checks),
    "an exists hides a race": (proofs, "rc11", check, "possible_checks", _no_checks),
    "safe under sc hides a race": (proofs, "rc11", by_robustness, "possible_checks", _no_checks),
    "every spin is dropped": (unrolling, "aarch64", bounded, "unrolling_for", _dropping_spins),
    "assumptions order": (unrolling, "power", truncation, "without_assumptions", _unchanged),
    "a failed update orders": (unrolling, "aarch64", truncation, "with_failing_updates", _unchanged),
    "any model orders branches": (
        unrolling, "power without no-thin-air", truncation, "profile_of", lambda _: PROFILES["power"]
    ),
    "a listing trusts its bound": (listing, "speculative", truncation, "may_pass_bound", lambda _: False),
    "no write is early": (
        moment, "power", moments, "with_early_writes", lambda graph, _, c: moments.prefixes(graph, c, True)
    ),
    "assumptions acquire": (robustness, "power", refinement, "without_assumptions", _unchanged),
    "an assertion stops a thread": (
        proofs, "speculative", reachability.System, "__init__", _stopping(reachability.System.__init__)
    ),
}  # fmt: skip


@pytest.mark.parametrize("fault", FAULTS)
def test_the_generator_finds_a_fault(fault, monkeypatch):
    question, model, *patch = FAULTS[fault]
    monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        for seed in range(300):
            question(model, Random(seed))
