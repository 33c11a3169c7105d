"""A model is what its axioms say, and no fence is lost on it in silence."""

import json
from pathlib import Path

import pytest

import axiomatic
from axiomatic.support import catalog
from axiomatic.support.errors import SourceError
from axiomatic.targets.profiles import PROFILES, Profile, profile_of
from helpers.commands import invoke
from helpers.mappings import C, litmus, states

MP = "W.x.1.rlx W.y.1.rel | R.y.acq R.x.rlx"
SB = "W.x.1.rlx F.sc R.y.rlx | W.y.1.rlx F.sc R.x.rlx"
UNFENCED_SB = "W.x.1.rel R.y.acq | W.y.1.rel R.x.acq"
COHERENCE = 'include "cos.cat"\nacyclic po-loc | rf | co | fr\n'
HARMLESS = "\nempty rf & rf^-1 as harmless\n"


def text_of(name):
    return Path(catalog.path(name, "models")).read_text()


def test_every_built_in_model_has_a_profile():
    assert sorted(PROFILES) == catalog.names("models")


# No two `with … from` count as the same, so c11 has no copies.
@pytest.mark.parametrize("name", sorted(PROFILES.keys() - {"c11"}))
def test_a_copy_is_the_built_in_model_and_an_edited_one_is_only_compiled_like_it(name):
    untitled = '"Mine"\n' + text_of(name).partition("\n")[2].replace("Cut", "Prefix").replace(
        " as ", " as my-"
    )
    assert profile_of(axiomatic.parse_model(untitled + "flag ~empty SYNC | REL as odd")) is PROFILES[name]
    edited = axiomatic.parse_model(text_of(name) + HARMLESS)
    assert profile_of(edited) == Profile(PROFILES[name].architecture)
    for shape in (MP, SB, UNFENCED_SB):
        assert states(shape, C(None), edited) == states(shape, C(None), name)


def test_the_order_of_checks_and_of_alternatives_is_no_part_of_the_content():
    model = axiomatic.parse_model(
        """include "cos.cat"
        empty (fre; coe) & rmw
        acyclic fr | co | rf | po"""
    )
    assert profile_of(model) is PROFILES["sc"]


@pytest.mark.parametrize("check", ["undefined_unless empty rfe", "flag ~empty rfe as data-race"])
def test_undefined_behaviour_is_part_of_the_content(check):
    assert profile_of(axiomatic.parse_model(text_of("tso") + check)) == Profile(PROFILES["tso"].architecture)


def test_skipping_a_check_changes_the_model_but_not_how_it_is_compiled_for():
    assert profile_of(axiomatic.load_model("sra", skip=["strong-write-coherence"])) is PROFILES["ra"]
    for name, check in [("pso", "store-order"), ("ra", "read-coherence"), ("speculative", "atomicity")]:
        model = axiomatic.load_model(name, skip=[check])
        assert profile_of(model) == Profile(PROFILES[name].architecture)


@pytest.mark.parametrize("title", ["RA", "PPC", "X86", '"None"'])
@pytest.mark.parametrize("more", ["", "acyclic fencerel(SYNC) | rf"])
def test_a_model_that_names_the_orders_sees_them(title, more):
    axiom = "irreflexive (po | [REL]; rf; [ACQ])+; fr"
    model = axiomatic.parse_model(f"{title}\n{COHERENCE}{axiom}\n{more}")
    assert states(MP, C(None), model) == states(MP, C(None), "sc")


def test_a_flag_does_not_tie_a_model_to_an_architecture():
    model = axiomatic.parse_model(f"{COHERENCE}flag ~empty DMB.OSH as outer\nacyclic po | rf | co | fr")
    test = axiomatic.parse("PPC a\n{ 0:r2=x; }\nP0 ;\nsync ;\nlwz r1,0(r2) ;\nexists (0:r1=0)")
    outcomes = axiomatic.run(test, model)
    assert (outcomes.observation, outcomes.program.warnings) == ("Always", ())


@pytest.mark.parametrize(
    ("model", "statement"),
    [
        (COHERENCE, "fence();"),
        (COHERENCE, "store(x, 1, release);"),
        (COHERENCE + "acyclic [REL]; rf; [ACQ] | po", "store(x, 1, seq_cst);"),
        (text_of("power").replace("(lwsync | eieio)", "lwsync"), "fence(eieio);"),
        (text_of("aarch64").replace("A | Q", "A"), "load(x, acquire);"),
    ],
)
def test_an_ax_program_is_refused_what_no_axiom_can_see(model, statement):
    program = axiomatic.parse(f"shared x;\nthread A {{ {statement} }}\nexists (x == 0);", "a.ax")
    with pytest.raises(SourceError, match=r"a\.ax:2:12: error: no axiom of model\.cat can see"):
        axiomatic.check(program, axiomatic.parse_model(model))


def test_a_litmus_test_gets_the_answer_of_herd7_and_a_warning(tmp_path):
    (model := tmp_path / "weak.cat").write_text(COHERENCE)
    (test := tmp_path / "sb.litmus").write_text(litmus(SB, C(None))[0])
    result = invoke("run", test, "-m", model)
    assert "States 4" in result.stdout
    assert "sb.litmus:3:" in result.stderr and "can see this fence (seq_cst)" in result.stderr
    assert "can see this fence" in invoke("compare", test, "-m", "sc", "-m", model).stderr
    assert "warning" not in invoke("run", test, "-m", "sc").stderr


def test_a_repair_uses_no_fence_that_the_model_cannot_see():
    program = axiomatic.parse(
        "shared x, y; thread A { x = 1; local r = y; } thread B { y = 1; local r = x; }", "sb.ax"
    )
    assert axiomatic.fence(program, axiomatic.parse_model(COHERENCE)).verdict == "impossible"
    for name in ("ra", "pso", "speculative"):
        assert len(axiomatic.fence(program, axiomatic.parse_model(text_of(name) + HARMLESS)).fences) == 2


def test_a_stand_in_for_a_file_of_herd7_has_its_checks_and_its_own():
    def record(model, check):
        return json.loads(invoke("run", "LB", "-m", model, "--skip-check", check, "--json").stdout)

    assert "it has Dr, SC, atomicity" in invoke("run", "LB", "-m", "rc11.cat", "--skip-check", "it").stderr
    assert record("rc11.cat", "coherence1")["observation"] == record("rc11", "SC")["observation"] == "Never"
    assert record("rc11", "atomicity")["observation"] == "Never"
    assert record("rc11.cat", "no-thin-air")["observation"] == "Sometimes"


@pytest.fixture(params=[str.lower, str.upper], ids=["old", "new"])
def kernel(request, tmp_path):
    """A sketch of the kernel's model, with its annotations as older and as newer kernels spell them."""
    once, acquire, release, mb = map(request.param, ("once", "acquire", "release", "mb"))
    (bell := tmp_path / "k.bell").write_text(
        f"\"Tags\"\nenum Tags = '{once} || '{acquire} || '{release} || '{mb} || 'rmb || 'wmb\n"
        + "".join(f"let My-{tag.lower()} = tag2events('{tag})\n" for tag in (acquire, release, mb))
    )
    (model := tmp_path / "k.cat").write_text(
        f"""{COHERENCE}let light = [R]; fencerel(Rmb); [R] | [W]; fencerel(Wmb); [W]
        acyclic fencerel(My-mb) | light | [My-acquire]; po | po; [My-release] | rfe | co | fr"""
    )
    return axiomatic.load_model(model, bell=bell)


@pytest.mark.parametrize(
    ("shape", "sequential"),
    [
        (MP, True),
        (SB, True),
        (UNFENCED_SB, False),
        ("W.x.1.sc R.y.sc | W.y.1.sc R.x.sc", True),
        ("W.x.1.sc R.y.rlx | W.y.1.rlx R.x.sc", False),
    ],
)
def test_c_is_compiled_for_a_kernel_model(kernel, shape, sequential):
    assert (states(shape, C(None), kernel) == states(shape, C(None), "sc")) == sequential


@pytest.mark.parametrize("order", ["acquire", "release", "acq_rel", "consume"])
def test_a_kernel_model_has_no_light_fence_of_c(kernel, order):
    program = axiomatic.parse(f"shared x;\nthread A {{ fence({order}); }}\nexists (x == 0);", "a.ax")
    with pytest.raises(
        SourceError, match=rf"a\.ax:2:12: .* has no fence {order}; it has seq_cst, mb, rmb, wmb"
    ):
        axiomatic.check(program, kernel)


def test_fence_repairs_under_a_kernel_model(kernel):
    program = axiomatic.parse(
        "shared x, y; thread A { x = 1; y = 1; } thread B { local r = y; local s = x; }", "mp.ax"
    )
    assert sorted(fence.kind for fence in axiomatic.fence(program, kernel).fences) == ["rmb", "wmb"]
    assert [fence.kind for fence in axiomatic.fence("SB", kernel).fences] == ["mb", "mb"]
