"""compare, in each of its formats."""

import csv
import json
import shutil

import pytest

import axiomatic
from axiomatic.support import catalog
from helpers.commands import invoke


def compare(*arguments):
    return invoke("compare", "-j", 1, *arguments)


def test_states_can_differ_where_verdicts_agree():
    program = axiomatic.parse(
        """shared x, y;
        thread A { x = 1; local a = y; } thread B { y = 1; local b = x; }
        exists (A.a == 1 && B.b == 1);""",
        "sb.ax",
    )
    comparison = axiomatic.compare(program, ["sc", "tso", "ra"])
    assert set(comparison.verdicts.values()) == {"reachable"} and comparison.differs
    assert comparison.only == {"A.a=0; B.b=0;": ["tso", "ra"]}


def test_differences_leaves_out_agreement():
    arguments = ("SB", "MP", "-m", "sc", "-m", "tso", "--differences")
    [record] = map(json.loads, compare(*arguments, "--json").stdout.splitlines())
    assert (record["file"], record["verdicts"]) == ("SB", {"sc": "unreachable", "tso": "reachable"})
    assert "MP" not in compare(*arguments).stdout


def test_names_stay_text_in_csv_and_markdown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1.litmus", '+a|b,"c".litmus', "-*d*.litmus", "\t=e.litmus"]
    for name in names:
        shutil.copy(catalog.path("SB", "litmus"), name)
    shutil.copy(catalog.path("tso", "models"), "@tso.cat")
    rows = list(
        csv.reader(compare("-m", "sc", "-m", "@tso.cat", "--format", "csv", "--", *names).stdout.splitlines())
    )
    assert [row[0] for row in rows[1:]] == [f"'{name}" for name in names]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)
    table = compare("-m", "sc", "-m", "tso", "--format", "markdown", "--", *names).stdout
    assert "a\\|b" in table and "\\*d\\*" in table


def test_a_model_that_refuses_a_test_costs_only_its_cell(tmp_path):
    test = tmp_path / "one.litmus"
    test.write_text("X86 one\n{}\n P0 ;\n MOV [x],$1 ;\nexists (x=1)\n")
    result = compare(test, "-m", "tso", "-m", "aarch64")
    assert result.exit_code == 2 and "does not apply" in result.stderr
    assert result.stdout.splitlines()[1].split()[1:] == ["reachable", "error", "unknown"]


@pytest.mark.parametrize("models", [["-m", "sc"], ["-m", "sc", "-m", "sc"], ["-m", "sc", "-m", "nonesuch"]])
def test_two_known_models_are_needed(models):
    assert compare("SB", *models).exit_code == 2


CUT = {
    "the time limit was reached": """shared x; thread P(i in 0..7) { x = i; local r = x; local s = x; }
        exists (P0.r + P1.r + P2.r + P3.r + P4.r + P5.r + P6.r + P7.r + P0.s + P1.s + P2.s + P3.s > 0);""",
    "a loop was cut": """shared x, n; thread A { while (x == 0) n += 1; } thread B { x = 1; }
        exists (n == 0);""",
}


@pytest.mark.usefixtures("counted_time")
@pytest.mark.parametrize("cause", CUT)
def test_a_cut_listing_is_no_agreement(cause, tmp_path):
    (test := tmp_path / "t.ax").write_text(CUT[cause])
    arguments = (test, "-m", "sc", "-m", "tso", "--timeout", 3, "--differences")
    result = compare(*arguments)
    assert (result.exit_code, result.stdout.split()[-3:]) == (3, ["reachable", "reachable", "unknown"])
    record = json.loads(compare(*arguments, "--json", "--unroll", 1).stdout)
    assert (record["differs"], record["cut"]) == (None, {"sc": cause, "tso": cause})


def test_a_column_has_an_answer_like_that_of_check():
    weak = axiomatic.compare("SB", ["sc", "tso"], explain=True).columns[1].answer
    assert (weak.verdict, weak.method) == ("reachable", "table")
    assert weak.explanation.weakness.execution.to_dot() == weak.witness.to_dot()
