"""`separate` and `generate`, against `check` on the printed tests, and then used on our own models."""

import json
import shutil
import subprocess
from itertools import pairwise, product

import pytest

import axiomatic
from axiomatic.cat import nodes
from axiomatic.cat.model import Axiom
from axiomatic.engines.sat.gates import Formula
from axiomatic.frontends.printing.names import named
from axiomatic.frontends.printing.tests import Access
from axiomatic.frontends.printing.tests import Test as Straight
from axiomatic.proofs import answers
from axiomatic.questions.synthesis.executions import Execution, Judgement, Unobserved
from axiomatic.questions.synthesis.unknown import any_test, lengths
from axiomatic.questions.synthesis.vocabulary import LANGUAGES, parsed, vocabulary
from axiomatic.support import files
from axiomatic.support.errors import InputError
from axiomatic.targets.profiles import PROFILES
from helpers.commands import invoke
from helpers.sampling import random_cases

NATIVE = {"tso": "x86_64", "power": "ppc", "aarch64": "aarch64", "riscv": "riscv", "arm": "arm", "bpf": "bpf"}
BY_MEMORY_ORDER = """"Total store order, by one order of all accesses"
include "cos.cat"
let kept = [R]; po; [M] | [W]; po; [W] | [X]; po; [M] | [M]; po; [X] | [M]; po; [MFENCE]; po; [M]
let seen = kept | rfe | fr | co
irreflexive seen+ as order
irreflexive (rf | co | fr); rf?; po-loc | rf; po as own-writes
empty rmw & (fr; co) as atomicity
"""


def allows(model, language, test):
    verdict = axiomatic.check(parsed(language.printed(test, "t"), model), model, explain=False).verdict
    return {"reachable": True, "unreachable": False}[verdict]


def outcomes(threads):
    """Each write has a value of its own. Every read is named, and the end of what is written twice."""
    flat = [access for thread in threads for access in thread]
    written = {
        x: [a.written for a in flat if a.location == x and a.written] for x in {a.location for a in flat}
    }
    raced = sorted(x for x, values in written.items() if len(values) > 1)
    for reads in product(*([0, *written[a.location]] if a.form.reads else [None] for a in flat)):
        values = iter(reads)
        named_threads = tuple(tuple(a._replace(read=next(values)) for a in thread) for thread in threads)
        for finals in product(*(written[x] for x in raced)):
            yield Straight(named_threads, tuple(zip(raced, finals, strict=True)))


def random_test(random, language, shape):
    threads, places, value = [], {}, 0
    for length in shape:
        threads.append([])
        for n in range(length):
            form, value = random.choice(language.accesses[: random.choice((6, None))]), value + 1
            place = places.setdefault((len(threads) + n + (random.random() < 0.2)) % len(shape), len(places))
            fence = (
                random.choice(language.fences) if n and language.fences and random.random() < 0.6 else None
            )
            reads = [m for m, earlier in enumerate(threads[-1]) if earlier.form.reads]
            kinds = [name for name in language.dependencies if name != "data" or form.writes]
            edges = {name: tuple(m for m in reads if random.random() < 0.3) for name in kinds}
            threads[-1].append(Access(form, place, value * form.writes, None, fence, **edges))
    return threads


@pytest.mark.parametrize(
    ("model", "language"),
    [*NATIVE.items(), ("tso", "x86"), ("power", "kernel")]
    + [("aarch32", "aarch32")]
    + [(model, "c") for model in ("rc11", "c11", "pso", "ra", "wra", "power", "aarch64", "riscv")],
)
def test_the_formula_agrees_with_check(model, language):
    model = axiomatic.load_model(model)
    language, [compilation] = vocabulary(LANGUAGES[language], [model])
    solvers, seen = {}, set()

    @random_cases(12, decided=1)
    def each(random):
        shape = random.choice(((2, 2), (3, 2)))
        if shape not in solvers:
            unknown = any_test(formula := Formula(), language, shape)
            formula.require(Judgement(Execution(unknown, compilation, Unobserved(formula))).allows(model))
            solvers[shape] = formula, unknown
        formula, unknown = solvers[shape]
        tests = list(outcomes(random_test(random, language, shape)))
        for test in random.sample(tests, min(6, len(tests))):
            allowed = formula.solve([formula.literal(bit) for bit in unknown.facts(test) if bit != -1])
            assert allowed == allows(model, language, test), language.printed(test, "t")
            seen.add(allowed)

    each()
    assert seen == {True, False}


def every_test(language, shape):
    def accesses(n, first):
        for form, place in product(language.accesses, range(n + 1)):
            for fence in [None] if first else [None, *language.fences]:
                yield Access(form, place, (n + 1) * form.writes, None, fence)

    starts = [sum(shape[:n]) for n in range(len(shape) + 1)]
    for flat in product(*(list(accesses(n, n in starts)) for n in range(sum(shape)))):
        if all(a.location <= 1 + max((b.location for b in flat[:n]), default=-1) for n, a in enumerate(flat)):
            yield from outcomes([flat[start:end] for start, end in pairwise(starts)])


def with_access(test, t, n, access):
    """The outcome forgets a write that is gone, and the thread its dependencies on a read that is."""
    old, form = test.threads[t][n], access.form
    gone = (old.location, old.written) if old.written and not (form and form.writes) else None
    access = access._replace(
        written=0 if gone else old.written, read=old.read if form and form.reads else None
    )
    threads = [
        [access if (u, m) == (t, n) else a for m, a in enumerate(th)] for u, th in enumerate(test.threads)
    ]
    threads = tuple(
        tuple(a._replace(read=None) if (a.location, a.read) == gone else a for a in th) for th in threads
    )
    return Straight(threads, tuple(final for final in test.finals if final != gone))


def weakenings(test, language):
    for t, thread in enumerate(test.threads):
        for n, access in enumerate(thread):
            for form in [None, *access.form.steps_down(language.accesses)]:
                yield with_access(test, t, n, access._replace(form=form))
            for fence in (access.fence.steps_down(language.fences) or [None]) if access.fence else ():
                yield with_access(test, t, n, access._replace(fence=fence))


def by_brute_force(model, language, most):
    """For a language without dependencies."""
    tests = (
        test for size in range(most) for shape in lengths(size + 1) for test in every_test(language, shape)
    )
    forbidden = [test for test in {named(test)[1] for test in tests} if not allows(model, language, test)]
    return [
        t for t in forbidden if all(allows(model, language, weaker) for weaker in weakenings(t, language))
    ]


def test_generate_equals_brute_force():
    model, language = axiomatic.load_model("tso"), LANGUAGES["x86_64"]
    language = language._replace(fences=language.fences[-1:])  # The lighter ones order nothing more.
    expected = sorted(
        language.printed(test, "t").partition("\n")[2] for test in by_brute_force(model, language, 3)
    )
    suite = axiomatic.generate(model, accesses=3, language="x86_64")
    assert sorted(text.partition("\n")[2] for text in suite.tests.values()) == expected
    assert {"CoRR", "CoWW", "CoRW1", "CoRW2", "CoWR", "CoWR0"} <= suite.tests.keys()


@pytest.mark.parametrize(
    ("first", "second", "size"),
    [
        ("tso", "sc", 4),
        ("pso", "tso", 4),
        ("ra", "sra", 4),
        ("wra", "ra", 2),
        ("sra", "tso", 4),
        ("power", "aarch64", 4),
        ("riscv", "rc11", 4),
    ],
)
def test_the_smallest_separation(first, second, size):
    found = axiomatic.separate(first, second, timeout=None)
    assert (found.verdict, found.accesses) == ("separated", size)
    assert [answer.verdict for answer in found.answers] == ["reachable", "unreachable"]
    assert found.answers[1].explanation.forbidden


def test_two_formulations_are_equal():
    other = axiomatic.parse_model(BY_MEMORY_ORDER)
    for pair in ((other, "tso"), ("tso", other)):
        assert axiomatic.separate(*pair, accesses=5, language="x86_64", timeout=None)[:2] == ("bounded", 5)


def test_every_choice_of_the_forbidding_model_counts():
    order = "with mo from linearisations(M, ([M]; po; [M] | rf | co | fr))"
    chosen = axiomatic.parse_model(f'"SC"\ninclude "cos.cat"\n{order}\nempty rmw & (fre; coe)\n')
    assert axiomatic.separate("sc", chosen, accesses=3, language="x86", timeout=None).verdict == "bounded"
    assert axiomatic.separate("tso", chosen, language="x86", timeout=None).accesses == 4


COHERENT = '"Coherent"\ninclude "cos.cat"\nacyclic (po & %s) | rf | co | fr\n'


@pytest.mark.parametrize(("relation", "size"), [("scl", 2), ("same-low-order-bits", 4)])
def test_every_relation_between_locations_has_its_edges(relation, size):
    weaker = axiomatic.parse_model(COHERENT % ("0" if size == 2 else "loc"))
    found = axiomatic.separate(weaker, axiomatic.parse_model(COHERENT % relation), accesses=4, timeout=None)
    assert found[:2] == ("separated", size)


@pytest.mark.parametrize(
    ("name", "language", "old", "new"),
    [
        ("pso", "x86", "SFENCE", "MFENCE"),
        ("aarch64", "aarch64", "| [W]; fencerel(dsb.st); [R]", ""),
        ("riscv", "riscv", "Fence.w.r | ", ""),
        ("riscv", "riscv", "(AMO | X) & (Acq", "AMO & (Acq"),
    ],
)
def test_an_edit_to_a_rarer_fence_or_order_is_found(name, language, old, new):
    text = files.read(files.shipped("catalogs", "models", f"{name}.cat")).text
    assert old in text
    edited = axiomatic.parse_model(text.replace(old, new))
    found = axiomatic.separate(edited, name, accesses=4, language=language, timeout=None)
    assert found[:2] == ("separated", 4)


@pytest.mark.parametrize(("name", "language"), [("tso", "x86"), ("aarch64", "aarch64"), ("c11", "c")])
def test_only_an_exclusive_pair_can_read_its_own_write(name, language):
    model = axiomatic.load_model(name).with_axioms([])
    suite = axiomatic.generate(model, accesses=1, language=language).tests
    assert list(suite) == ["U"] and "XR" not in suite["U"]


@pytest.mark.parametrize("name", ["riscv", "rc11", "c11"])
def test_shared_axioms_change_no_answer(name, monkeypatch):
    whole = axiomatic.load_model(name)

    def sizes():
        less = (whole.without(frozenset({axiom.name})) for axiom in whole.axioms)
        return [axiomatic.separate(model, whole, accesses=3, timeout=None)[:2] for model in less]

    found = sizes()
    monkeypatch.setattr("axiomatic.questions.synthesis.separate._own_axioms", lambda model, _: model.axioms)
    assert found == sizes() and {verdict for verdict, _ in found} == {"separated", "bounded"}


def test_a_test_that_check_leaves_open_ends_the_search(monkeypatch):
    def undecided(program, model, _):
        return answers.unknown(program, model, None)

    monkeypatch.setattr("axiomatic.questions.synthesis.generate.check", undecided)
    monkeypatch.setattr("axiomatic.questions.synthesis.separate.check_and_explain", undecided)
    suite, found = axiomatic.generate("sc", accesses=2), axiomatic.separate("wra", "ra", accesses=3)
    assert (suite.accesses, found.accesses) == (0, 1)
    assert "could not decide" in str(suite.limit) and "could not decide" in str(found.limit)


def test_a_language_that_a_model_cannot_judge_is_named():
    with pytest.raises(InputError, match=r"^error: rc11 cannot judge kernel tests"):
        axiomatic.separate("sc", "rc11", language="kernel")


@pytest.mark.skipif(not shutil.which("herd7"), reason="herd7 is not on PATH")
@pytest.mark.parametrize("language", [language for language in LANGUAGES if language != "kernel"])
def test_herd7_reads_every_form(language, tmp_path):
    language = LANGUAGES[language]
    store = next(form for form in language.accesses if form.writes)
    threads = [(Access(form, 0, int(form.writes)),) for form in language.accesses]
    threads += [(Access(store, 0, 1), Access(store, 1, 1, fence=fence)) for fence in language.fences]
    for n, thread in enumerate(threads):
        (tmp_path / f"{n}.litmus").write_text(language.printed(Straight((thread,)), f"t{n}"))
    (tmp_path / "any.cat").write_text('"Anything"')
    command = ["herd7", "-model", tmp_path / "any.cat", *tmp_path.glob("*.litmus")]
    assert subprocess.run(command, capture_output=True, text=True).stdout.count("Observation") == len(threads)


WEAKER = {(name, profile.weaker) for name, profile in PROFILES.items() if profile.weaker}
WEAKER |= {(profile.stronger, name) for name, profile in PROFILES.items() if profile.stronger}


@pytest.mark.parametrize(("stronger", "weaker"), sorted(WEAKER))
def test_what_the_profiles_call_weaker_is(stronger, weaker):
    assert axiomatic.separate(stronger, weaker, accesses=5, timeout=None)[:2] == ("bounded", 5)


MAPPINGS = [
    (name, mapping)
    for name, profile in PROFILES.items()
    if profile.architecture.scheme.hardware and name != "ex86"
    for mapping in (None, *profile.architecture.mappings)
]


@pytest.mark.parametrize(("name", "mapping"), MAPPINGS)
def test_each_mapping_is_sound_but_for_load_buffering(name, mapping):
    model = axiomatic.load_model(name, mapping=mapping)
    causal = Axiom("causal", "acyclic", nodes.union(nodes.PO, nodes.RF), False, model.axioms[0].span)
    found = axiomatic.separate(model.with_axioms([*model.axioms, causal]), "rc11", accesses=4, timeout=None)
    assert found[:2] == ("bounded", 4), found.test


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke("separate", "-m", "tso", "--skip-check", "atomicity", "--json", "-o", "t.litmus")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["verdict"], record["accesses"]) == (0, "separated", 2)
    assert (tmp_path / "t.litmus").read_text() == record["test"]
    assert invoke("separate", "-m", "sc", "-m", "tso", "--accesses", 3).exit_code == 3
    assert invoke("separate", "-m", "sc", "-m", "tso", "--accesses", 3, "--expect", "bounded").exit_code == 0
    assert "does not apply" in invoke("separate", "-m", "sc", "-m", "power", "--language", "x86").stderr

    paths = json.loads(invoke("generate", "-m", "sc", "--accesses", 2, "-o", "new/suite", "--json").stdout)[
        "files"
    ]
    assert invoke("check", "new/suite", "-m", "sc", "--expect", "unreachable").exit_code == 0
    (tmp_path / "sc.cfg").write_text("model sc.cat\n")
    assert invoke("generate", "-m", "sc.cfg", "--accesses", 2, "-o", "new/suite").exit_code == 0
    (tmp_path / paths[0]).write_text("mine")
    assert invoke("generate", "-m", "sc", "--accesses", 2, "-o", "new/suite").exit_code == 2
    assert (tmp_path / paths[0]).read_text() == "mine"
