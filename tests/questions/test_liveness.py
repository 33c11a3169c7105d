"""`live`, under both kinds of fairness."""

import json

import pytest
from click.testing import CliRunner

import axiomatic
from axiomatic.cli.main import cli

SLEEP = """shared asleep, work, bell;
thread Worker {
  asleep = 1; FENCE
  if (work == 0)
    await(bell == 1);
}
thread Boss { work = 1; FENCE if (asleep == 1) bell = 1; }
"""
BLINK = """shared light, seen;
thread Lamp { while (seen == 0) { light = 1; light = 0; } }
thread Watcher { await(light == 1); seen = 1; }
"""


def live(text: str, model: str, **options) -> axiomatic.Answer:
    return axiomatic.live(axiomatic.parse(text, "test.ax"), model, **options)


@pytest.mark.parametrize(
    ("model", "fairness"),
    [(model, fairness) for model in ("tso", "pso", "sra", "ra", "wra") for fairness in ("unified", "memory")]
    + [(model, "memory") for model in ("power", "aarch64", "riscv", "rc11")],
)
def test_a_lost_wakeup_names_the_stuck_thread(model, fairness):
    answer = live(SLEEP.replace("FENCE", ""), model, fairness=fairness)
    assert (answer.verdict, answer.refutes) == ("fails", True)
    stuck = [{"thread": "Worker", "line": 5}]
    assert answer.explanation.record() == {"fairness": fairness, "goal": "termination", "stuck": stuck}
    fenced = live(SLEEP.replace("FENCE", "fence();"), model, fairness=fairness)
    assert (fenced.verdict, fenced.explanation.record()["fairness"]) == ("holds", fairness)


@pytest.mark.parametrize("model", ["sc", "tso", "pso", "sra", "ra", "wra"])
def test_transition_fairness_assumes_more_than_memory_fairness(model):
    assert live(BLINK, model).verdict == "holds"
    assert live(BLINK, model, fairness="memory", unroll=3).verdict == "bounded"


def test_a_size_that_cut_the_search_is_no_proof():
    answer = live(BLINK, "tso", size=2)
    assert (answer.verdict, answer.bound) == ("bounded", {"size": 2})


@pytest.mark.parametrize("fairness", ["unified", "memory"])
def test_a_failed_assumption_blocks_for_ever(fairness):
    assert live("shared x; thread P { assume(x == 1); }", "sc", fairness=fairness).verdict == "fails"


def test_a_store_conditional_does_not_fail_for_ever():
    text = """RISCV increment
    { 0:x5=x; }
     P0               ;
     L: lr.w x6,0(x5) ;
     sc.w x7,x6,0(x5) ;
     bne x7,x0,L      ;
    exists (x=0)"""
    assert axiomatic.live(axiomatic.parse(text), fairness="memory", unroll=2).verdict != "fails"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("while (true) { await(x == 0); top: x = 1; }", "holds"),
        ("while (true) { await(x == 0); top: x = any(1, 2); }", "fails"),
        ("x = 1; top: {}", "fails"),
        ("top: await(x == 5);", "fails"),
    ],
)
def test_visits(body, verdict):
    text = f"shared x; thread P {{ {body} }} thread Q {{ while (true) if (x == 1) x = 0; }}"
    assert live(text, "tso", visits="P@top").verdict == verdict


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("power", {"fairness": "unified", "size": 2}, "--size is for sc"),
        ("tso", {"visits": "Lamp@on"}, "no labels"),
        ("tso", {"unroll": 2}, "--size"),
        ("tso", {"fairness": "memory", "size": 2}, "termination only"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(axiomatic.InputError, match=message):
        live(BLINK, model, **options)


def test_the_commands(tmp_path):
    path = tmp_path / "sleep.ax"
    path.write_text(SLEEP.replace("FENCE", ""))
    stuck = CliRunner().invoke(cli, ["live", str(path), "-m", "tso"])
    assert stuck.exit_code == 1
    assert "Worker is stuck at line 5" in stuck.output
    assert "transition and memory fairness" in stuck.output
    races = CliRunner().invoke(cli, ["races", str(path), "--json"])
    assert races.exit_code == 0
    assert {"model": "sra", "verdict": "race-free"}.items() <= json.loads(races.stdout).items()


def automata(*threads: str) -> axiomatic.Program:
    """Each thread is its transitions, separated by semicolons. It starts in q0."""
    bodies = ("".join(f"transition {step}\n" for step in thread.split(";")) for thread in threads)
    text = "".join(f"thread t{n}\ninitial q0\n{body}end\n" for n, body in enumerate(bodies))
    return axiomatic.parse(text, "test.txt")


@pytest.mark.parametrize("model", ["sc", "tso"])
@pytest.mark.parametrize(
    ("threads", "visits", "verdict"),
    [
        (["q0 q1 check == r 1; q0 q2 noop"], None, "holds"),
        (["q0 q1 local r 1; q0 q2 noop; q1 q2 check == r 0"], None, "fails"),
        (["q0 q1 check == r 1; q0 q0 write 1 0"], "t0@q0", "holds"),
        (["q0 q0 check == r 1; q0 q0 check == r 2"], "t0@q0", "fails"),
        (["q0 q0 unlock"], "t0@q0", "fails"),
        (["q0 q0 read r 0", "q0 q1 lock; q1 q1 read r 0"], "t0@q0", "fails"),
        (["q0 q0 read r 0", "q0 q1 lock; q1 q0 unlock"], "t0@q0", "holds"),
    ],
)
def test_an_automaton_takes_exactly_its_enabled_transitions(threads, visits, verdict, model):
    assert axiomatic.live(automata(*threads), model, visits=visits).verdict == verdict


NOISE = "thread Noise { while (done == 0) { hum = 1; hum = 2; } } thread Deaf { await(done); await(hum); }"


@pytest.mark.parametrize("model", ["sra", "ra", "wra"])
@pytest.mark.parametrize(("end", "verdict"), [("done = 1;", "holds"), ("if (hum == 3) done = 1;", "fails")])
def test_no_size_is_needed_under_release_acquire(model, end, verdict):
    """Store buffering keeps the program from being robust, and the noise from having a largest memory."""
    text = f"""shared x, y, hum = 1, done; {NOISE}
    thread P {{ x = 1; local r = y; await(hum == 2); {end} }} thread Q {{ y = 1; local r = x; }}"""
    assert live(text, model, size=2).verdict == "bounded"
    assert live(text, model).verdict == verdict


@pytest.mark.parametrize("size", [None, 2])
@pytest.mark.parametrize("loser", [1, 2])
def test_the_witness_says_which_of_two_racing_writes_stays(loser, size):
    text = f"shared x; thread P(i in 1..2) {{ x = i; }} thread Q {{ await(x == {loser}); }}"
    assert live(text, "wra", size=size).explanation.record()["staying"] == {"x": 3 - loser}
    for model in ("ra", "sra"):
        order = {(a.written, b.written) for a, b in live(text, model, size=size).witness.relation("co")}
        assert (loser, 3 - loser) in order


@pytest.mark.parametrize("model", ["power", "aarch64", "riscv", "rc11", "speculative-tso", "ex86"])
def test_a_robust_program_has_the_liveness_of_sc(model):
    assert live(BLINK.replace("; ", "; fence(); "), model, fairness="unified").verdict == "holds"
    assert live(SLEEP.replace("FENCE", ""), model, fairness="unified").verdict == "unknown"
    text = "shared x; thread P { while (true) { await(x == 0); top: x = any(1, N); } }"
    text += "thread Q { while (true) cas(x, 1, 0, release); }"
    assert live(text.replace("N", "1"), model, visits="P@top").verdict == "holds"
    assert live(text.replace("N", "2"), model, visits="P@top").verdict == "fails"


@pytest.mark.parametrize("model", ["sc", "tso", "ra", "wra", "power", "rc11"])
def test_loops_that_write_under_memory_fairness(model):
    answer = live(BLINK, model, fairness="memory")
    assert answer.verdict == "fails"
    assert [one["repeated"] for one in answer.explanation.record()["stuck"]] == [3, 1]
    steady = BLINK.replace("light = 0;", "").replace("; ", "; fence(); ")
    assert live(steady, model, fairness="memory").verdict == "holds"


@pytest.mark.parametrize(
    ("axiom", "verdict"),
    [
        ("empty rmw & (fre; coe)", "holds"),
        ("let rec hb = po | rf | hb; rfe  irreflexive hb; fr?", "holds"),
        ("empty rfe", "unknown"),
        ("acyclic po | rf^-1", "unknown"),
        ("irreflexive rf; rf^-1", "unknown"),
    ],
)
def test_a_way_out_counts_only_if_a_model_of_yours_allows_it(axiom, verdict, tmp_path):
    path = tmp_path / "mine.cat"
    path.write_text(f'include "cos.cat" acyclic po | rf | co | fr empty rmw & (fre; coe) {axiom}')
    assert live(BLINK, str(path), fairness="unified").verdict == verdict
