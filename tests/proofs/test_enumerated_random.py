"""Each question has the same answer by enumeration as by the other engines."""

from contextlib import suppress

import pytest

import axiomatic
from axiomatic.support.clock import LimitError
from helpers import generator, synchronising
from helpers.sampling import give_up, random_cases

MODELS = ["rc11", "rc11", "sc", "tso", "pso", "ra", "sra", "wra", "random"]
_SECONDS = 0.7
pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


class Case:
    def __init__(self, random, model, quantifiers=("exists",)):
        self.unroll = random.choice((0, 1, 1, 2))
        self.model_text = synchronising.model_text(random) if model == "random" else ""
        self.model = axiomatic.parse_model(self.model_text) if self.model_text else model
        if random.random() < 0.4 and model != "random":
            text, threads = generator.ax_program(random)
        else:
            text = synchronising.program_text(random, model == "rc11", random.random() < 0.5, 6)
            threads = [thread.name for thread in axiomatic.parse(text, "a.ax").threads]
        for quantifier in quantifiers:
            atoms = [f"{name} == {random.choice('0112')}" for name in ("x", "y")]
            atoms += [f"{thread}.{r} == {random.choice('0112')}" for thread in threads for r in "ab"]
            if quantifier == "never":
                labels = [f"{thread}@here" for thread in threads]
                atoms = random.choice(([*atoms, *labels, *labels, f"!{labels[0]}"], labels, ["P@here > 1"]))
            condition = " && ".join(random.sample(atoms, min(len(atoms), random.randint(2, 3))))
            text += f"{quantifier} ({'!' * (quantifier == 'forall')}({condition}));\n"
        self.program = axiomatic.parse(text, "a.ax")
        self.text = f"{self.model_text}\n--unroll {self.unroll}\n{text}"

    def both(self, question, **options):
        """By enumeration, and then by the others. None stands for an error in the program."""
        answers = []
        for engine in ("enumerate", "auto"):
            answers.append(None)
            try:
                with suppress(axiomatic.ProgramError):
                    limits = {"engine": engine, "unroll": self.unroll, "timeout": _SECONDS}
                    answers[-1] = question(self.program, self.model, **limits, **options)
            except LimitError:
                give_up()
            except axiomatic.InputError as error:
                assert self.model_text, error
                give_up()
        return answers

    def verdicts(self, question, **options):
        verdicts = [answer.verdict if answer else "error" for answer in self.both(question, **options)]
        return give_up() if "unknown" in verdicts else verdicts


@pytest.mark.parametrize("model", MODELS)
@random_cases(12, decided=0.4)
def test_run(model, random):
    case = Case(random, model)
    ours, theirs = case.both(axiomatic.run)
    if case.model_text and ours and theirs:  # A prefix that fails an assertion may have no completion.
        ours, theirs = ours._replace(flags=[]), theirs._replace(flags=[], complete=ours.complete)
    assert ours == theirs, case.text


@pytest.mark.parametrize("model", MODELS[:-1])
@random_cases(15, decided=0.4)
def test_check(model, random):
    quantifiers = random.choices(
        ("exists", "forall", "~exists", "never", "never"), k=random.choice((1, 1, 2))
    )
    case = Case(random, model, quantifiers)
    ours, theirs = case.verdicts(axiomatic.check, explain=False)
    # Each engine knows of idle iterations that the other counts.
    assert ours == theirs or "bounded" in (ours, theirs), case.text
    return ours == theirs


@pytest.mark.parametrize("model", ["tso", "pso", "ra"])
@random_cases(6, decided=0.4)
def test_its_witnesses_lead_to_the_cheapest_fences(model, random):
    claim = random.choice(
        ("never (P@here && Q@here);", "never (P.a == 0 && Q@here);", "~exists (P.r && Q.r);")
    )
    text = "shared x, y, z;\n"
    for thread, mine, other in ("Pxy", "Qyx"):
        noise = [
            random.choice(("", "", "z = 1;", "r = z * 0;", "await(z < 2);", "faa(z, 0);")) for _ in range(3)
        ]
        body = f"{noise[0]} {mine} = 1; {noise[1]} a = {other}; {noise[2]} if (!a) {{ here: r = 1; }}"
        text += f"thread {thread} {{ local a = 1, r; {body} }}\n"
    program = axiomatic.parse(text + claim, "a.ax")
    ours, theirs = (axiomatic.fence(program, model, aim="safety", engine=e) for e in ("enumerate", "sat"))
    assert (ours.verdict, ours.cost) == (theirs.verdict, theirs.cost), text + claim
    return bool(ours.cost)


@pytest.mark.parametrize("model", MODELS[:-1])
@random_cases(8, decided=0.4)
def test_races(model, random):
    case = Case(random, model)
    ours, theirs = case.verdicts(axiomatic.races)
    assert ours == theirs or "bounded" in (ours, theirs), case.text
    return ours == theirs


@pytest.mark.parametrize("model", MODELS[:-1])
@random_cases(8, decided=0.4)
def test_live(model, random):
    case = Case(random, model)
    ours, theirs = case.verdicts(axiomatic.live, fairness="memory")
    assert ours == theirs or "bounded" in (ours, theirs), case.text
    return ours == theirs
