"""C compiled for a model, against assembly that is written by each mapping."""

import random
from functools import cache

import pytest

import axiomatic
from axiomatic.support.errors import InputError
from helpers.commands import invoke
from helpers.mappings import RISCV, X86, AArch64, C, Power, litmus, states

# The mappings in assembly, and those of them that --mapping can name.
TARGETS = {
    "aarch64": (AArch64, ("llsc", "lse", "rcpc", "split"), ("llsc", "lse", "rcpc")),
    "riscv": (RISCV, ("amo", "lrsc"), ("amo", "lrsc")),
    "power": (Power, ("isync", "lwsync", "sunk"), ("isync", "lwsync")),
    "tso": (X86, ("mfence", "xchg"), ()),
}
PLAIN = [
    "W.x.1.rel R.y.acq | W.y.1.rel R.x.acq",
    "W.x.1.sc R.y.sc | W.y.1.sc R.x.sc",
    "W.x.1.rlx F.rel R.y.rlx | W.y.1.rlx F.rel R.x.rlx",
    "W.x.1.rlx F.sc R.y.rlx | W.y.1.rlx F.sc R.x.rlx",
    "W.x.1.rlx W.y.1.rel | R.y.acq R.x.rlx",
    "W.x.1.rlx F.rel W.y.1.rlx | R.y.rlx F.acq R.x.rlx",
    "W.x.1.rlx swap.y.1.rel | add.y.0.acq R.x.rlx",
    "cas.x.0.sc.sc R.y.rlx | cas.y.0.sc.sc R.x.rlx",
    "swap.x.1.ar R.y.rlx | swap.y.1.ar R.x.rlx",
    "add.x.1.sc R.y.sc | add.y.1.sc R.x.sc",
    "R.x.rlx cas.y.r.rlx.rlx | R.y.rlx W.x.r.rlx",
    "W.y.1.rlx R.x.rlx cas.y.r.rlx.rlx | R.y.acq W.x.1.rlx",
    "cas.x.1.rlx.rlx W.y.1.rlx | R.y.acq W.x.1.rlx",
    "W.x.1.rlx cas.z.1.rel.rlx W.y.1.rlx | R.y.acq R.x.rlx",
    "W.x.1.rlx W.y.1.rel | cas.y.0.acq.acq R.x.rlx",
    "W.x.1.sc | W.y.1.sc | R.x.sc R.y.sc | R.y.sc R.x.sc",
]
load_model = cache(axiomatic.load_model)


def random_shape(seed):
    """A cycle of two threads, each with an access to both locations, and perhaps something between."""
    choose = random.Random(seed).choice

    def access(cell, value):
        order = choose(["rlx", "rlx", "acq", "rel", "ar", "sc"])
        failure = choose(["rlx", {"rel": "rlx", "ar": "acq"}.get(order, order)])
        plain = [
            f"R.{cell}.{choose(['rlx', 'acq', 'sc'])}",
            f"W.{cell}.{value}.{choose(['rlx', 'rel', 'sc'])}",
        ]
        update = f"{choose(['swap', 'add'])}.{cell}.{value}.{order}"
        return choose([*plain, *plain, update, f"cas.{cell}.{choose(['0', value])}.{order}.{failure}"])

    def thread(first, second):
        words = [
            access(first, "1"),
            choose(["", "", f"F.{choose(['acq', 'rel', 'ar', 'sc'])}", access("z", "1")]),
        ]
        return " ".join([*words, access(second, "1" if words[0][0] == "W" else choose("1r"))])

    return f"{thread('x', 'y')} | {thread('y', 'x')}"


@pytest.mark.parametrize("shape", PLAIN + [random_shape(seed) for seed in range(40)])
@pytest.mark.parametrize("model", TARGETS)
def test_the_default_covers_each_mapping_and_a_name_gives_one(model, shape):
    language, mappings, named = TARGETS[model]
    default = states(shape, C(None), model)
    written = {mapping: states(shape, language(mapping), model) for mapping in mappings}
    assert all(written.values())
    allowed = set().union(*written.values())
    assert default == allowed if shape in PLAIN else default >= allowed
    for mapping in named:
        compiled = states(shape, C(None), load_model(model, mapping=mapping))
        # In assembly the branch after stwcx. also depends on the value stored, which we do not rely on.
        assert compiled >= written[mapping] if model == "power" else compiled == written[mapping]
        assert compiled <= default


@pytest.mark.parametrize("shape", PLAIN + [random_shape(seed) for seed in range(40)])
@pytest.mark.parametrize("model", ["aarch64", "riscv", "power", "pso", "speculative", "ra"])
def test_compiled_code_keeps_the_promises_of_c(model, shape):
    rc11 = load_model("rc11", skip=("no-thin-air",))
    assert states(shape, C(None), model) <= states(shape, C(None), rc11)


@pytest.mark.parametrize("shape", PLAIN)
def test_the_default_covers_annotated_loads_and_stores(shape):
    assert states(shape, C(None), load_model("riscv", mapping="zalasr")) <= states(shape, C(None), "riscv")


@pytest.mark.parametrize("model", TARGETS)
def test_covering_mappings_adds_no_executions(model):
    text, _ = litmus("add.x.1.rlx cas.y.0.rel.rlx | swap.x.1.acq cas.y.0.sc.rlx", C(None))
    outcomes, sequential = (axiomatic.run(axiomatic.parse(text), name) for name in (model, "rc11"))
    assert outcomes.positive + outcomes.negative == len(outcomes.states) <= len(sequential.states) + 1


@pytest.mark.parametrize("model", ["power", "riscv", "aarch64"])
def test_a_lock_is_safe_and_live_though_a_failure_skips_its_fence(model):
    program = axiomatic.parse(
        """shared lock, count;
        thread T(i in 0..1) { while (!cas(lock, 0, 1, acq_rel)) {} count += 1; store(lock, 0, release); }
        forall (count == 2);""",
        "lock.ax",
    )
    assert axiomatic.check(program, model).verdict == "unreachable"
    assert axiomatic.live(program, model, fairness="memory").verdict == "holds"


@pytest.mark.parametrize(
    ("shape", "weak"),
    [("W.x.1.rlx R.y.sc | W.y.1.rlx R.x.sc", True), ("W.x.1.sc R.y.sc | W.y.1.sc R.x.sc", False)],
)
def test_seq_cst_is_no_fence_for_other_accesses_under_a_causal_model(shape, weak):
    assert (("1", "1", "0", "0", "0") in states(shape, C(None), "ra")) == weak


def test_the_option_names_a_mapping_and_the_output_says_so(tmp_path):
    text, _ = litmus(PLAIN[0], C(None))
    (test := tmp_path / "sb.litmus").write_text(text.replace("x=0", "0:r0=0 /\\ 1:r0=0"))
    assert (
        ": reachable under aarch64 (table)\n  Compiled for AArch64, by any"
        in invoke("check", test, "-m", "aarch64").stdout
    )
    named = ["-m", "aarch64", "--mapping", "lse"]
    assert (
        '"compiled_for": "AArch64", "mapping": "lse", "verdict": "unreachable"'
        in invoke("check", test, *named, "--json").stdout
    )
    log = invoke("run", test, *named)
    assert "Compiled for AArch64, by the mapping lse" in log.stderr and "Compiled" not in log.stdout
    assert "ompiled" not in invoke("check", test, "-m", "rc11", "--json").stdout
    assert (
        '{"rc11": "reachable", "aarch64": "unreachable"}'
        in invoke("compare", test, "-m", "rc11", *named, "--json").stdout
    )


@pytest.mark.parametrize(
    ("model", "complaint"), [("aarch64", "it has llsc, lse, rcpc"), ("tso", "only Power")]
)
def test_an_unknown_mapping_is_refused(model, complaint):
    with pytest.raises(InputError, match=complaint):
        axiomatic.load_model(model, mapping="amo")
