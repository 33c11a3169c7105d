"""The arguments for robustness, and repairs, against each other on random programs."""

from itertools import combinations
from random import Random

import pytest

import axiomatic
from axiomatic.api.questions import resolve
from axiomatic.frontends.edits.editor import Slot
from axiomatic.program.ops import Statement
from axiomatic.proofs.answers import Options
from axiomatic.proofs.robustness import arguments as proofs
from axiomatic.proofs.robustness.static import StaticTest
from axiomatic.proofs.robustness.violations import Violations
from axiomatic.questions import robust as decide
from axiomatic.questions.fence.candidates import Addition, Candidate, editor_for
from axiomatic.questions.fence.kinds import kinds_for
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import UnsupportedError
from helpers.sampling import give_up, random_cases

FENCES = {
    "pso": ["fence(sfence);"],
    "power": ["fence(lwsync);"] * 3 + ["if (r) {} fence(isync);"],
    "aarch64": ["fence(dmb.ld);", "fence(dmb.st);"],
    "riscv": ["fence(r.rw);", "fence(w.w);", "fence(tso);"],
    "rc11": ["fence(acq_rel);"],
}


def access(random: Random, cell: str) -> str:
    plain = [f"{cell} = 1;", f"{cell} = 2;", f"r = {cell};"] * 4
    ordered = [f"store({cell}, 1, release);", f"r = load({cell}, acquire);"] * 2
    dependent = [f"{cell} = r % 2 + 1;", f"if (r) {cell} = 1;", f"r = a[r & 0] + {cell};"]
    return random.choice([*plain, *ordered, *dependent, f"r = cas({cell}, 0, 1);", f"r = xchg({cell}, 2);"])


def program(
    random: Random, model: str, loops: bool, fences: float = 0.5, length: int = 3
) -> axiomatic.Program:
    """Each thread goes from one cell to the next, so that most programs have cycles to break."""
    cells, threads = "xyz"[: random.choice([2, 2, 3])], []
    for n in range(len(cells) + (random.random() < 0.2)):
        own = [
            cells[n % len(cells)],
            *random.choices(cells, k=random.randint(0, length - 2)),
            cells[(n + 1) % len(cells)],
        ]
        body = []
        for cell in own:
            spins = [
                f"await({cell} == 1);",
                f"await(!{cell} || load({own[0]}, acquire));",
                f"await(cas({cell}, 0, 1));",
            ]
            body.append(random.choice(spins) if loops and random.random() < 0.25 else access(random, cell))
            if random.random() < fences:
                body.append(
                    random.choice(["fence();", "fence();", "if (r) fence();", *FENCES.get(model, ())])
                )
        text = " ".join(body)
        threads.append(f"while (any(0, 1)) {{ {text} }}" if loops and random.random() < 0.25 else text)
    declared = (f"thread P{n} {{ local r; {text} }}\n" for n, text in enumerate(threads))
    return axiomatic.parse("shared x, y, z, a[1];\n" + "".join(declared), "random.ax")


def question(source: axiomatic.Program, model: str, engine: str = "sat"):
    return decide.question_for(*resolve(source, model), resolve(source, "sc")[1], Options(engine))


def verdict_of(proof, pauses: int = 100) -> str | None:
    try:
        for _ in range(pauses):
            next(proof)
    except StopIteration as stop:
        return stop.value.verdict
    except (UnsupportedError, LimitError):
        pass
    return None


@pytest.mark.parametrize("model", ["tso", "pso", "ra", "sra", "wra"])
@random_cases(12, decided=0.25)
def test_explorers_agree_with_sat(model, random):
    loops = random.random() < 0.5
    asked = question(program(random, model, loops), model)
    explored, violation = verdict_of(proofs.by_exploration(asked)), Violations(asked, 1).first()
    if explored and (violation or not loops):
        assert explored == ("not-robust" if violation else "robust")
    assert explored or loops or model in ("sra", "wra")
    return bool(explored)


@pytest.mark.parametrize("model", ["tso", "pso", "ra"])
@random_cases(10, decided=0.5)
def test_the_monitor_agrees_with_the_explorers_on_loops(model, random):
    asked = question(program(random, model, loops=True), model)
    general, special = verdict_of(proofs.by_monitor(asked)), verdict_of(proofs.by_exploration(asked))
    assert general == special or None in (general, special)
    return bool(general and special)


@pytest.mark.parametrize("model", ["tso", "pso"])
@random_cases(6, decided=1)
def test_the_global_lock_means_the_same_to_both(random, model):
    threads = []
    for n in range(random.choice([2, 2, 3])):
        steps = [random.choice([f"write {n + 1} {c}", f"read r {c}"]) for c in random.choices("01", k=3)]
        steps.insert(random.randrange(4), random.choice(["noop", "noop", "check r", "check ! r"]))
        if random.random() < 0.6:
            start, end = sorted(random.choices(range(5), k=2))
            steps = [*steps[:start], "lock", *steps[start:end], "unlock", *steps[end:]]
        lines = (f"transition q{at} q{at + 1} {step}\n" for at, step in enumerate(steps))
        threads.append(f"thread t{n}\ninitial q0\n{''.join(lines)}end\n")
    asked = question(axiomatic.parse("".join(threads), "random.txt"), model)
    assert verdict_of(proofs.by_exploration(asked)) == (
        "not-robust" if Violations(asked, 0).first() else "robust"
    )


@pytest.mark.parametrize("model", ["power", "aarch64", "riscv", "rc11", "pso"])
@random_cases(12, decided=0.25)
def test_a_static_proof_leaves_no_violation(model, random):
    loops = random.random() < 0.5
    asked = question(program(random, model, loops, fences=0.85), model)
    if not verdict_of(proofs.by_static_cycles(asked, StaticTest(asked))):
        give_up()
    assert not Violations(asked, 1).first()


@random_cases(12, decided=0.25)
def test_more_spinning_finds_no_more(random):
    source = program(random, "power", loops=True, fences=0.8, length=2)
    if "while" in source.source.text:
        give_up()
    asked = question(source, "power")
    verdict = axiomatic.robust(source, "power").verdict
    assert verdict == ("not-robust" if Violations(asked, 4).first() else "robust")


@pytest.mark.parametrize("model", ["tso", "power", "wra"])
@random_cases(12, decided=0.25)
def test_tables_of_whole_runs_agree_with_sat_on_partial_ones(model, random):
    source = program(random, model, loops=False)
    copy = axiomatic.parse_model(f'include "{model}.cat"\nempty rf & rf^-1')  # No profile is known of it.
    verdict = axiomatic.robust(source, model).verdict
    assert verdict == axiomatic.robust(source, copy, engine="sat").verdict
    return verdict in ("robust", "not-robust")


@random_cases(12, decided=0.25)
def test_a_power_violation_has_a_computation(random):
    source = program(random, "power", loops=False)
    answer = axiomatic.robust(source, "power", computation=True)
    if answer.verdict == "not-robust":
        assert answer.conclusion.explanation.computation.degree <= len(source.threads) + 3
    return answer.verdict == "not-robust"


def is_robust(source: axiomatic.Program, model: str, additions) -> bool:
    fenced = Candidate(editor_for(source), resolve(source, model)[1], additions).program
    return axiomatic.robust(fenced, model).verdict == "robust"


@pytest.mark.parametrize("model", ["tso", "pso", "ra", "power"])
@random_cases(12, decided=0.25)
def test_every_fence_of_a_repair_is_needed(model, random):
    loops = random.random() < 0.5
    source = program(random, model, loops and model != "power", fences=0.2)
    repair = axiomatic.fence(source, model)
    assert repair.verdict == "repaired"
    assert axiomatic.robust(axiomatic.parse(repair.text, "repaired.ax"), model).verdict == "robust"
    additions = repair.candidate.additions
    assert not any(is_robust(source, model, additions - {addition}) for addition in additions)


@pytest.mark.parametrize("model", ["pso", "ra", "wra", "power", "aarch64", "rc11"])
@random_cases(6, decided=0.3)
def test_no_cheaper_placement_is_robust(model, random):
    source = program(random, model, loops=False, fences=0.3, length=2)
    repair, text = axiomatic.fence(source, model), source.source.text
    if (model, repair.verdict) == ("wra", "impossible"):  # No fence orders two racing writes there.
        give_up()
    if repair.cost > 4 or any(slot.inner for slot, _ in repair.candidate.additions):
        give_up()
    spans = (t.sites[op.site] for t in source.threads for op in t.code.ops if isinstance(op, Statement))
    slots = [
        Slot(text.index(span.text) + span.column - 1)
        for span in spans
        if "local" not in span.text[span.column - 1 :]
    ]
    additions = [Addition(slot, kind) for slot in slots for kind in kinds_for(*resolve(source, model), {})]
    sets = (chosen for size in range(repair.cost) for chosen in combinations(additions, size))
    cheaper = [
        chosen
        for chosen in sets
        if sum(kind.cost for _, kind in chosen) == repair.cost - 1 - (model.endswith("ra"))
    ]
    assert not any(
        is_robust(source, model, chosen) for chosen in random.sample(cheaper, min(len(cheaper), 25))
    )
