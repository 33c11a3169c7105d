"""`check` and `races` on programs with loops."""

import subprocess
import sys

import pytest

import axiomatic
from axiomatic.support import files

# Not robust, and its buffer grows without bound.
STREAM = """
shared data, ready, other;
thread Writer { while (true) { data = 1; ready = 1; local r = other; } }
thread Reader { other = 1; if (ready == 1) assert(data == 1); }
"""
FENCED = """
shared want[2];
thread P(i in 0..1) {
  while (true) { want[i] = 1; fence(); if (want[1 - i] == 0) { fence(); cs: fence(); } want[i] = 0; fence(); }
}
never (P0@cs && P1@cs);
"""
DEEP = """
shared x, y;
thread P { local n = 0; while (any(0, 1)) { n = (n + 1) % 101; x = 1; } if (n == 100) BODY }
thread Q { y = 1; }
"""
COUNTER = "shared count; thread P { while (true) count = count + 1; } never (count == -1);"


def parse(text: str) -> axiomatic.Program:
    return axiomatic.parse(text, "test.ax")


def check(text: str, model, **options) -> axiomatic.Answer:
    return axiomatic.check(parse(text), model, explain=False, **options)


@pytest.mark.parametrize(
    ("model", "method", "verdict", "named"),
    [
        ("tso", "backward", "unreachable", "backward search"),
        ("pso", "backward", "reachable", "backward search"),
        ("sra", "backward", "unreachable", "backward search"),
        ("wra", "backward", "unreachable", "backward search"),
        ("sc", "forward", "unreachable", "state space"),
        ("ra", "weaker", "unreachable", "safe under the weaker wra"),
        ("ra", "stronger", "unreachable", "safe under sra, and no write-write race"),
        ("tso", "weaker", "unknown", "the explorer found an execution that tso does not allow"),
        ("tso", "robustness", "unknown", "the program is not robust"),
    ],
)
def test_each_argument_names_itself(model, method, verdict, named):
    answer = check(STREAM, model, method=method)
    assert (answer.verdict, answer.method) == (verdict, named)
    assert bool(answer.witness and answer.witness.failed_assertions) == (verdict == "reachable")


@pytest.mark.parametrize("model", ["sc", "tso", "sra", "ra", "wra"])
def test_the_default_decides_what_no_unrolling_can(model):
    assert check(STREAM, model).verdict == "unreachable"
    assert check(STREAM, model, unroll=2).bound == {"unroll": 2}


@pytest.mark.parametrize("model", ["power", "aarch64", "riscv"])
def test_a_robust_program_is_as_safe_as_under_sc(model):
    answer = check(FENCED, model)
    assert (answer.verdict, answer.method) == (
        "unreachable",
        "robust by static cycle test, and safe under sc",
    )


def test_fences_bound_the_pending_reads():
    text = FENCED.replace("} want[i] = 0;", "} fence(); want[i] = 0;")
    assert check(text, "speculative", speculation=1).verdict == "unreachable"


@pytest.mark.parametrize("method", ["unroll", "forward", "backward"])
def test_an_update_and_the_assignment_of_its_result_are_one_step(method):
    text = "shared x; thread P { local won = cas(x, 0, 1); } never (x == 1 && P.won == 0);"
    assert check(text, "tso", method=method).verdict == "unreachable"


def test_a_race_keeps_sra_from_speaking_for_wra():
    text = """shared x; thread P(i in 1..2) { x = i; local r = x; } exists (P1.r == 2 && P2.r == 1);"""
    assert check(text, "wra", method="stronger").verdict == "unknown"
    assert check(text, "wra").verdict == "reachable"


def test_explorers_do_not_speak_for_a_changed_model(tmp_path):
    copy = tmp_path / "tso.cat"
    copy.write_text(files.read(files.shipped("catalogs", "models", "pso.cat")).text + "empty rf & rf^-1")
    for model in (axiomatic.load_model(copy), axiomatic.load_model("tso", skip=["store-order"])):
        assert check(STREAM, model).verdict == "reachable"
        with pytest.raises(axiomatic.InputError, match="does not apply"):
            check(STREAM, model, method="backward")


@pytest.mark.parametrize("model", ["tso", "ra", "power"])
def test_a_reachable_question_does_not_hide_a_failing_claim(model):
    answer = check(DEEP.replace("BODY", "assert(y == 0);") + "exists (y == 1);", model)
    assert answer.refutes
    assert answer.witness.failed_assertions


def test_a_reachable_question_says_whether_the_claims_are_settled():
    text = DEEP.replace("BODY", "assert(y <= 1);") + "exists (y == 1);"
    proved, bounded = check(text, "tso"), check(text, "tso", unroll=2)
    assert (proved.verdict, proved.refutes, proved.conclusion.settled) == ("reachable", False, True)
    assert (bounded.verdict, bounded.conclusion.settled, bounded.bound) == ("reachable", False, {"unroll": 2})


def test_a_deep_fault_is_undefined_with_a_witness():
    answer = check(DEEP.replace("BODY", "x = 1 / y;"), "tso")
    assert (answer.verdict, answer.violation) == ("undefined", "arithmetic")
    assert sum(step.kind == "W" and step.thread == "P" for step in answer.witness.events) >= 100


@pytest.mark.usefixtures("counted_time")
def test_infinite_values_name_their_variable():
    answer = check(COUNTER, "tso", timeout=1.5)
    assert answer.verdict == "bounded"
    assert "count may take unboundedly many values" in answer.method


@pytest.mark.parametrize(
    "options",
    [{"speculation": 1}, {"method": "backward", "unroll": 1}, {"method": "stronger"}, {"method": "guess"}],
)
def test_options_that_conflict_are_refused(options):
    with pytest.raises(axiomatic.InputError):
        check(STREAM, "tso", **options)


def test_a_complete_unrolling_imports_no_explorer():
    script = (
        "import axiomatic, sys; assert axiomatic.check('ticket', 'tso').verdict == 'unreachable';"
        "assert 'axiomatic.explorers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def load_buffering(first: str, second: str, condition: str) -> str:
    return f"""shared x, y;
    thread P {{ local a = x; {first} }}
    thread Q {{ local b = y; {second} }}
    exists ({condition});"""


def test_speculation_bounds_the_pending_reads():
    text = load_buffering("y = 1;", "x = 1;", "P.a == 1 && Q.b == 1")
    assert check(text, "speculative", speculation=0).bound == {"speculation": 0}
    assert check(text, "speculative", speculation=1).verdict == "reachable"
    assert check(
        text.replace("; y", "; fence(); y").replace("; x", "; fence(); x"), "speculative"
    ).verdict == ("unreachable")


def test_a_counted_loop_leaves_finitely_many_guesses():
    text = load_buffering("for (n in 1..3) y = n;", "x = b;", "P.a == 3")
    answer = check(text, "speculative", speculation=1, method="backward")
    assert (answer.verdict, answer.witness.state) == ("reachable", {"P.a": 3})


@pytest.mark.usefixtures("limits_in_processor_time")
@pytest.mark.parametrize(
    ("first", "second", "condition", "verdict"),
    [
        ("y = a;", "x = b;", "P.a == 42", "reachable"),
        ("y = a & 3;", "x = b;", "P.a == 2", "reachable"),
        ("y = a & 3;", "x = b;", "P.a == 4", "unreachable"),
        ("y = a;", "x = b;", "P.a * P.a == 1369", "bounded"),
        ("fence(); y = a;", "fence(); x = b;", "P.a == 42", "unreachable"),
        # The loop runs only if its last iteration does.
        ("if (a) { while (a < 5) a = a + 1; y = 1; }", "if (b) x = 1;", "P.a == 5", "reachable"),
    ],
)
def test_values_come_out_of_thin_air(first, second, condition, verdict):
    assert check(load_buffering(first, second, condition), "speculative", timeout=5).verdict == verdict


@pytest.mark.parametrize("model", ["sra", "ra", "wra"])
def test_races(model):
    assert axiomatic.races(parse(STREAM), model).verdict == "race-free"
    answer = axiomatic.races(parse(DEEP.replace("BODY", "y = 2;")), model)
    first, second = answer.conclusion.explanation
    assert (answer.verdict, answer.refutes) == ("racy", False)
    assert {(step.thread, step.location) for step in (first, second)} == {("P", "y"), ("Q", "y")}


def test_a_bound_is_no_proof_of_race_freedom():
    assert axiomatic.races(parse(DEEP.replace("BODY", "y = 2;")), unroll=3).verdict == "bounded"
    assert axiomatic.races("ticket", unroll=3).verdict == "race-free"


@pytest.mark.parametrize("method", ["unroll", "forward", "backward"])
@pytest.mark.parametrize(
    ("body", "condition", "verdict"),
    [
        ("local b; x = 1; b = 2; here: x = 0;", "x == 1 && !A@here", "reachable"),
        ("x = 1; here: x = 0;", "x == 1 && !A@here", "unreachable"),
        ("here: {} there: x = 1;", "A@here && !A@there", "reachable"),
        ("here: {} there: x = 1;", "A@here && A@there", "unreachable"),
        ("here: x = 1;", "x == 0 && !A@here", "unreachable"),
    ],
)
def test_a_thread_is_at_a_label_just_while_that_statement_is_next(body, condition, verdict, method):
    program = axiomatic.parse(f"shared x; thread A {{ {body} }} never ({condition});", "labels.ax")
    assert axiomatic.check(program, "sc" if method != "backward" else "sra", method=method).verdict == verdict


@pytest.mark.parametrize("method", ["unroll", "forward", "backward"])
def test_guesses_cover_what_only_a_pointer_reaches(method):
    text = """shared x = 7, p = &x, y, z;
    thread A { local a = z; local q = p; local r = *q; y = (r == 7) * 42 * (a != 0); }
    thread B { local b = y; z = b != 0; }
    exists (B.b == 42);"""
    assert check(text, "speculative", method=method).verdict == "reachable"


@pytest.mark.parametrize(
    ("stored", "racy", "hangs"),
    [("a", "racy", "fails"), ("(a != 0) * 42", "racy", "fails"), ("(a != 0) * 41", "race-free", "holds")],
)
def test_races_and_hangs_come_out_of_thin_air(stored, racy, hangs):
    program = parse(f"""shared x, y, z;
    thread A {{ local a = x; y = {stored}; if (a == 42) z = 1; while (a == 42) {{}} }}
    thread B {{ local b = y; x = b; }}
    thread C {{ z = 2; }}""")
    assert axiomatic.races(program, "speculative").verdict == racy
    assert axiomatic.live(program, "speculative", fairness="memory").verdict == hangs
