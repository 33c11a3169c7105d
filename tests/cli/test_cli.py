"""run, check and models on the command line."""

import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from pysat.formula import CNF
from pysat.solvers import Minisat22

import axiomatic as package
from axiomatic.cli.main import cli

SB = """X86 SB
{}
 P0          | P1          ;
 MOV [x],$1  | MOV [y],$1  ;
 MOV EAX,[y] | MOV EAX,[x] ;
"""
BOTH_MISS = "(0:EAX=0 /\\ 1:EAX=0)"


@pytest.fixture
def axiomatic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for quantifier in ("exists", "~exists", "forall"):
        (tmp_path / f"{quantifier.replace('~', 'not-')}.litmus").write_text(f"{SB}{quantifier} {BOTH_MISS}\n")
    (tmp_path / "typo.litmus").write_text(f"{SB}exists (z=1)\n")
    (tmp_path / "loop.ax").write_text("shared x; thread T { while (any(0, 1)) x = x + 1; } forall (x >= 0);")
    return lambda line: CliRunner().invoke(cli, line.split(), catch_exceptions=False)


def untimed(text):
    return re.sub(r"(?m)^(Time|Hash).*\n", "", text)


def test_the_log(axiomatic):
    states = "0:EAX=0; 1:EAX=1;\n0:EAX=1; 1:EAX=0;\n0:EAX=1; 1:EAX=1;\n"
    assert untimed(axiomatic("run not-exists.litmus -m sc").stdout) == (
        f"Test SB Forbidden\nStates 3\n{states}Ok\nWitnesses\nPositive: 3 Negative: 0\n"
        f"Condition ~exists {BOTH_MISS}\nObservation SB Never 0 3\n\n"
    )


def test_counts_are_absent_when_not_counted(axiomatic):
    assert "Observation SB Sometimes\n" in axiomatic("run exists.litmus --no-count").stdout
    assert "positive" not in json.loads(axiomatic("run exists.litmus --no-count --json").stdout)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("check exists.litmus", 0),
        ("check not-exists.litmus", 1),
        ("check not-exists.litmus -m sc", 0),
        ("check forall.litmus", 1),
        ("check exists.litmus --expect unreachable", 1),
        ("check not-exists.litmus --expect reachable", 0),
        ("check loop.ax -m sc --unroll 3", 3),
        ("check loop.ax forall.litmus -m sc --unroll 3", 1),
        ("check forall.litmus typo.litmus", 2),
        ("run forall.litmus", 0),
        ("run loop.ax", 2),
        ("run exists.litmus -m power", 2),
        ("run exists.litmus -m nonsense", 2),
        ("run missing.litmus", 2),
    ],
)
def test_exit_status(axiomatic, line, status):
    assert axiomatic(line).exit_code == status


def test_a_bad_file_is_pointed_at_and_the_rest_still_runs(axiomatic):
    result = axiomatic("run typo.litmus exists.litmus --json")
    bad, good = map(json.loads, result.stdout.splitlines())
    assert bad["error"] == "typo.litmus:6:9: error: z is not a location of this test\nexists (z=1)\n        ^"
    assert (good["file"], good["model"], good["positive"]) == ("exists.litmus", "tso", 1)


def test_a_witness_says_where_each_read_read_from(axiomatic):
    assert "5  MOV EAX,[y]  reads y = 0 from the initial state" in axiomatic("check exists.litmus").stdout


@pytest.mark.parametrize(("model", "satisfiable"), [("tso", True), ("sc", False)])
def test_the_formula_is_satisfiable_if_the_target_is_reachable(axiomatic, model, satisfiable):
    axiomatic(f"check exists.litmus -m {model} --dimacs sb.cnf")
    with Minisat22() as solver:
        solver.append_formula(CNF(from_file="sb.cnf").clauses)
        assert solver.solve() == satisfiable


def test_every_built_in_axiom_has_a_name(axiomatic):
    models = [json.loads(line) for line in axiomatic("models --json").stdout.splitlines()]
    assert {"sc", "tso", "pso", "ra", "sra", "wra", "power", "rc11"} <= {m["model"] for m in models}
    assert not [name for model in models for name in model["axioms"] if "@" in name]


def test_a_plain_run_imports_nothing_heavy():
    script = """if True:
        import sys
        from axiomatic.cli.main import cli
        cli(["run", "SB"], standalone_mode=False)"""
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    loaded = subprocess.run(
        [sys.executable, "-c", report + script], capture_output=True, text=True
    ).stderr.split()
    assert "axiomatic.engines.table.search" in loaded
    assert not {"pysat", "networkx", "rich", "jinja2", "multiprocessing", "axiomatic.explorers"} & set(loaded)


def test_every_public_name_can_be_imported():
    assert all(getattr(package, name).__name__ == name for name in package.__all__)
