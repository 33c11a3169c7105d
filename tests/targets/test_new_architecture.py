"""A new architecture takes a front end, a model and one record. This adds one to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import axiomatic
from axiomatic.support.files import shipped

FRONT_END = """
from axiomatic.frontends.assembly.instructions import HERE, PLAIN, InstructionSet, RegisterName, fence, form
from axiomatic.frontends.assembly.operands import number, word
from axiomatic.program.expressions import Address
from axiomatic.program.ops import Load, Store

_TABLE = {
    "get": form(lambda target, cell: [Load(target, Address(cell), PLAIN, HERE)], word, word),
    "put": form(lambda cell, value: [Store(Address(cell), value, PLAIN, HERE)], word, number),
    "wall": fence("WALL"),
    "drain": fence("DRAIN"),
}
_REGISTERS = {f"r{n}": RegisterName(f"r{n}", n) for n in range(4)}
TOY = InstructionSet("Toy", _REGISTERS, _TABLE.get, {}, repairs={"FULL": "wall", "drain": "drain"})
"""
MODEL = """"Anything may overtake a write"
include "cos.cat"
acyclic po-loc | rf | co | fr as coherence
acyclic [R]; po | fencerel(WALL) | [W]; fencerel(DRAIN); [W] | rfe | co | fr as order
"""
RECORD = """
TOY = Architecture(
    "Toy",
    Scheme(
        "the toy",
        fences("WALL", release="DRAIN", both="DRAIN", drain="DRAIN"),
        loads={},
        stores=by_order(release=Recipe(before=("DRAIN",)), SC=Recipe(before=("DRAIN",), after=("WALL",))),
        updates={},
        hardware=True,
    ),
    repairs={"drain": "REL", "wall": "SC"},
    native=("Toy",),
    model="toy",
    sets=frozenset({"WALL", "DRAIN"}),
    full_fences=frozenset({"WALL"}),
)
"""
SB = """Toy SB
{}
 P0        | P1        ;
 put x, 1  | put y, 1  ;
 get r0, y | get r0, x ;
exists (0:r0=0 /\\ 1:r0=0)
"""
MP = """Toy MP
{}
 P0       | P1        ;
 put x, 1 | get r0, y ;
 put y, 1 | get r1, x ;
exists (1:r0=1 /\\ 1:r1=0)
"""


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """Runs a command of the copy, and gives its JSON records."""
    home = tmp_path_factory.mktemp("toy")
    package = shutil.copytree(Path(axiomatic.__file__).parent, home / "axiomatic")
    for folder in ("grammar", "catalogs"):
        shutil.copytree(shipped(folder), package / folder, dirs_exist_ok=True)
    (package / "frontends/assembly/toy.py").write_text(FRONT_END)
    (package / "catalogs/models/toy.cat").write_text(MODEL)
    records = package / "targets/architectures.py"
    records.write_text(
        records.read_text().replace("\nARCHITECTURES = (", f"{RECORD}\nARCHITECTURES = (TOY, ")
    )
    (home / "sb.litmus").write_text(SB)
    (home / "mp.litmus").write_text(MP)

    def command(*arguments):
        line = [sys.executable, "-c", "from axiomatic.cli.main import main; main()", *arguments, "--json"]
        environment = os.environ | {"PYTHONPATH": str(home)}
        done = subprocess.run(line, cwd=home, env=environment, capture_output=True, text=True, check=False)
        assert done.stdout, done.stderr
        return [json.loads(record) for record in done.stdout.splitlines()]

    return command


def test_run(toy):
    records = toy("run", "sb.litmus", "mp.litmus") + toy("run", "sb.litmus", "-m", "sc")
    assert [(record["model"], record["observation"]) for record in records] == [
        ("toy", "Sometimes"),
        ("toy", "Sometimes"),
        ("sc", "Never"),
    ]


def test_c_is_compiled_for_it(toy):
    records = toy("run", "MP", "MP+rel-acq", "SB+fences", "-m", "toy")
    assert [record["observation"] for record in records] == ["Sometimes", "Never", "Never"]
    assert records[0]["compiled_for"] == "the toy"


def test_robust(toy):
    assert [record["verdict"] for record in toy("robust", "sb.litmus", "mp.litmus")] == ["not-robust"] * 2


@pytest.mark.parametrize(("test", "kinds"), [("sb", ["wall", "wall"]), ("mp", ["drain"])])
def test_fence(toy, test, kinds):
    [repair] = toy("fence", f"{test}.litmus", "-o", f"{test}-fenced.litmus")
    assert [fence["kind"] for fence in repair["fences"]] == kinds
    assert toy("robust", f"{test}-fenced.litmus")[0]["verdict"] == "robust"
    assert toy("run", f"{test}-fenced.litmus")[0]["observation"] == "Never"
