"""Undefined behaviour is a target of every search."""

import json

import pytest

import axiomatic
from helpers.commands import invoke

PUBLISH = """shared box, full;
thread Sender { store(box, 7, nonatomic); store(full, 1, %s); }
thread Receiver { local got; if (load(full, %s)) got = load(box, nonatomic); }
exists (Receiver.got == 7);"""
RACY, SAFE = PUBLISH % ("relaxed", "relaxed"), PUBLISH % ("release", "acquire")


def ax(text):
    return axiomatic.parse(text, "test.ax")


@pytest.mark.parametrize("engine", ["table", "sat"])
def test_a_reached_question_hides_no_race(engine):
    answer = axiomatic.check(ax(RACY), "rc11", engine=engine)
    assert (answer.verdict, answer.violation, answer.refutes) == ("undefined", "race", True)
    assert [span.line for span in answer.conclusion.undefined.spans] == [2, 3]
    assert axiomatic.check(ax(SAFE), "rc11", engine=engine).verdict == "reachable"


def test_the_check_can_be_skipped():
    assert axiomatic.check(ax(RACY), axiomatic.load_model("rc11", skip=["data-race"])).verdict == "reachable"


def test_races_asks_a_model_that_defines_them():
    assert [axiomatic.races(ax(text), "rc11").verdict for text in (RACY, SAFE)] == ["racy", "race-free"]
    atomic = ax("shared x; thread P(i in 1..2) { while (true) x = i; }")
    assert [axiomatic.races(atomic, model).verdict for model in ("rc11", "sra")] == ["race-free", "racy"]


def test_fences_repair_a_race():
    repair = axiomatic.fence(ax(RACY.replace("== 7", "== 8")), "rc11", aim="safety", strengthen=False)
    assert [(fence.line, fence.kind) for fence in repair.fences] == [(2, "release"), (3, "acquire")]


def test_a_race_in_an_idle_iteration_counts():
    text = """shared box, full;
    thread Sender { store(box, 7, nonatomic); store(full, 1, release); }
    thread Receiver { while (!load(full, acquire)) { local peek = load(box, nonatomic); peek = 0; } }"""
    assert axiomatic.check(ax(text), "rc11").verdict == "undefined"


def test_a_proof_under_sc_hides_no_race():
    text = """shared d;
    thread Late { local n; while (any(0, 1)) { if (n < 40) n++; else store(d, 1, nonatomic); } }
    thread Early { local r = load(d, nonatomic); }"""
    assert axiomatic.check(ax(text), "rc11", method="robustness").verdict == "unknown"


def test_a_reached_question_hides_no_late_fault():
    text = "shared a[6]; thread P { local n; while (any(0, 1)) { a[n] = 1; n++; } } exists (a[0] == 0);"
    answer = axiomatic.check(ax(text), "tso")
    assert (answer.verdict, answer.violation) == ("undefined", "memory")


def test_the_command_fails_and_names_the_violation(tmp_path):
    (file := tmp_path / "zero.ax").write_text("shared x, y;\nthread P { y = 1 / x; }")
    result = invoke("check", file, "-m", "sc", "--json")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["violation"], record["lines"]) == (1, "arithmetic", [2])
    assert "Undefined behaviour: division by zero" in invoke("check", file, "-m", "sc").stdout
    assert invoke("check", file, "-m", "sc", "--expect", "undefined").exit_code == 0
    assert invoke("run", file, "-m", "sc").exit_code == 2
    compared = json.loads(invoke("compare", file, "-m", "sc", "-m", "tso", "--json").stdout)
    assert compared["verdicts"] == {"sc": "undefined", "tso": "undefined"}
