"""`robust`: its verdicts, its proofs and its explanations."""

import json

import pytest
from click.testing import CliRunner

import axiomatic
import axiomatic.support.catalog
from axiomatic.cli.main import cli
from axiomatic.witnesses.power.machine import Instructions, Machine, Move

CHANNEL = """shared data, flag;
thread Writer { while (true) { data = 1; FENCE flag = 1; FENCE } }
thread Reader { while (true) { local a = flag; FENCE local b = data; FENCE } }"""
LATE = """shared v[2];
thread P(i in 0..1) {
  local n = 0;
  while (any(0, 1)) n = (n + 1) % 13;
  if (n == 12) { v[i] = 1; local seen = v[1 - i]; }
}"""
# Each thread's turn comes only after the other's, which no cycle through the code shows.
ALTERNATING = """shared turn, data;
thread P(i in 0..1) {
  while (true) { await(load(turn, acquire) == i); data = !data; store(turn, 1 - i, release); }
}"""


def ax(text):
    return axiomatic.parse(text, "test.ax")


@pytest.mark.parametrize(
    ("test", "weak"),
    [
        ("SB", "tso pso sra ra wra power aarch64 riscv rc11"),
        ("MP", "pso power aarch64 riscv rc11"),
        ("2+2W", "pso ra power aarch64 riscv rc11"),
        ("WW", "wra"),
        ("SB+fences", ""),
    ],
)
def test_the_classic_tests(test, weak):
    for model in ["sc", "tso", "pso", "sra", "ra", "wra", "power", "aarch64", "riscv", "rc11"]:
        assert axiomatic.robust(test, model).verdict == (
            "not-robust" if model in weak.split() else "robust"
        ), model


@pytest.mark.parametrize(
    ("test", "model", "against", "verdict"),
    [
        ("SB", "power", "tso", "robust"),
        ("MP", "power", "tso", "not-robust"),
        ("MP+rel-acq", "power", "tso", "robust"),
        ("2+2W", "ra", "sra", "not-robust"),
        ("WW", "wra", "ra", "not-robust"),
        ("SB", "wra", "tso", "robust"),
        ("LB", "aarch64", "rc11", "not-robust"),
    ],
)
def test_against_another_model(test, model, against, verdict):
    assert axiomatic.robust(test, model, against=against).verdict == verdict


def test_only_the_unfenced_pair_is_reordered():
    program = ax(
        "shared x, y;\nthread A { x = 1; fence(); local r = y; }\nthread B {\ny = 1;\nlocal r = x; }"
    )
    explanation = axiomatic.robust(program, "tso").conclusion.explanation
    assert sorted(relation for _, relation, _ in explanation.cycle) == ["fr", "fr", "po", "po"]
    assert [(x.span.line, y.span.line) for x, y in explanation.reordered] == [(4, 5)]


def test_a_partial_execution_is_a_violation():
    program = ax("shared x, y; thread A { x = 1; assume(y); } thread B { y = 1; await(x); }")
    assert {axiomatic.robust(program, m, unroll=0).verdict for m in ("tso", "power")} == {"not-robust"}


def test_a_model_may_allow_only_partial_executions():
    program = ax("shared x, y; thread A { x = 1; local r = y; fence(); } thread B { y = 1; local r = x; }")
    no_fence = axiomatic.parse_model('"none"\ninclude "cos.cat"\nempty F')
    assert axiomatic.robust(program, no_fence).verdict == "not-robust"


@pytest.mark.parametrize(
    ("model", "fence"), [("power", "lwsync"), ("aarch64", "dmb.sy"), ("riscv", "tso"), ("rc11", "acq_rel")]
)
def test_the_static_test_proves_an_endless_channel(model, fence):
    answer = axiomatic.robust(ax(CHANNEL.replace("FENCE", f"fence({fence});")), model)
    assert (answer.verdict, answer.method) == ("robust", "static cycle test")
    assert axiomatic.robust(ax(CHANNEL.replace("FENCE", "")), model).verdict == "not-robust"


def test_the_static_test_judges_whole_cycles():
    iriw = """shared v[2]; thread W(i in 0..1) { while (true) v[i] = 1; }
        thread R(i in 0..1) { while (true) { local r = v[i]; fence(KIND); r = v[1 - i]; fence(KIND); } }"""
    assert axiomatic.robust(ax(iriw.replace("KIND", "lwsync")), "power").verdict == "not-robust"
    assert axiomatic.robust(ax(iriw.replace("KIND", "sync")), "power").method == "static cycle test"


def test_a_fence_on_one_path_proves_nothing():
    program = ax(CHANNEL.replace("FENCE", "if (any(0, 1)) fence();"))
    assert axiomatic.robust(program, "power").verdict == "not-robust"


def test_power_is_proved_through_release_acquire():
    answer = axiomatic.robust(ax(ALTERNATING), "power", method="static")
    assert answer.verdict == "robust" and "release/acquire" in answer.method


def test_what_the_static_test_leaves_open_is_named():
    answer = axiomatic.robust(ax(LATE.replace("n == 12", "n == 13")), "riscv", method="static")
    assert answer.verdict == "unknown"
    assert "P0 line 5 -po-> line 5 -fr-> P1" in str(answer.explanation)


@pytest.mark.parametrize("model", ["tso", "ra", "power"])
def test_a_deep_violation_is_not_missed(model):
    shallow = axiomatic.robust(ax(LATE), model, unroll=3)
    assert (shallow.verdict, shallow.bound) == ("bounded", {"unroll": 3})
    assert axiomatic.robust(ax(LATE), model).verdict == "not-robust"


def test_a_loop_that_spins_and_counts_is_not_cut_short():
    text = """PPC spin
    { 0:r2=x; 0:r4=y; 0:r6=z; 1:r2=x; 1:r4=y; }
     P0           | P1           ;
     L: lwz r1,0(r6) | li r1,1   ;
     cmpwi r1,0   | stw r1,0(r4) ;
     bne L        | lwz r3,0(r2) ;
     addi r5,r5,1 |              ;
     cmpwi r5,6   |              ;
     bne L        |              ;
     stw r5,0(r2) |              ;
     lwz r3,0(r4) |              ;
    exists (x=0)"""
    assert axiomatic.robust(axiomatic.parse(text)).verdict == "not-robust"


@pytest.mark.parametrize(
    "loop",
    [
        "while (n < 9) { while (!z) n += 2; n++; }",
        "while (n < 20) { if (n < 6) n++; else if (z) break; }",
    ],
)
def test_a_trip_count_that_is_constant_only_without_spins_proves_nothing(loop):
    program = ax(f"""shared x, y, z = 1;
        thread A {{ local n = 0; {loop} x = 1; local r = y; }}
        thread B {{ y = 1; local r = x; }}""")
    assert {axiomatic.robust(program, "power", unroll=k).verdict for k in (1, 2, 3)} == {"bounded"}
    assert axiomatic.robust(program, "power").verdict == "not-robust"


def test_a_spin_within_a_counted_loop_is_still_dropped():
    program = ax("shared x; thread A { for (n in 0..5) await(x); } thread B { x = 1; }")
    assert "only spin" in axiomatic.robust(program, "power", unroll=3).method


@pytest.mark.parametrize(
    ("unordered", "verdict"),
    [("domain([W]; po; [R]; po; [R]; po; [R]; po; [R]; po)", "not-robust"), ("IW", "robust")],
)
def test_spins_stay_if_they_can_weaken_the_model(unordered, verdict):
    model = axiomatic.parse_model(f""""busy"
        include "cos.cat"
        acyclic po-loc | rf | co | fr
        empty rmw & (fre; coe)
        acyclic po | rf
        acyclic ([M \\ {unordered}]; po) | rf | co | fr""")
    program = ax("""shared x, y, z; thread A { x = 1; await(z); local r = y; }
        thread B { y = 1; local r = x; } thread C { z = 1; }""")
    assert axiomatic.robust(program, model, engine="sat").verdict == verdict


def test_the_degree_bounds_the_search():
    assert axiomatic.robust("LB", "power", degree=2).conclusion.explanation.computation.degree == 2
    answer = axiomatic.robust("LB", "power", degree=1)
    assert (answer.verdict, answer.bound) == ("bounded", {"degree": 1})
    assert axiomatic.robust("LB+fences", "power", degree=1).verdict == "robust"


def test_the_machine_refuses_a_load_before_its_store_arrives():
    answer = axiomatic.robust("MP", "power", computation=True)
    moves, code = (
        [move for part in answer.conclusion.explanation.computation.parts for move in part],
        Instructions(answer.conclusion.witness),
    )
    assert Machine(code).accepts(moves)
    assert not Machine(code).accepts([move for move in moves if move.stage != "propagate"])
    # Nor can the reader miss the data once that has arrived too.
    data = next(n for n, move in enumerate(moves) if (move.stage, move.step.location) == ("commit", "x"))
    assert not Machine(code).accepts(
        [*moves[: data + 1], Move("propagate", moves[data].step, "P1"), *moves[data + 1 :]]
    )


def test_locked_sections_exclude_each_other():
    steps = ("a b lock", "b c read r 0", "c d write + r 1 0", "d e unlock")
    body = "initial a\n" + "".join(f"transition {step}\n" for step in steps) + "end\n"
    states = axiomatic.run(axiomatic.parse(f"thread s\n{body}thread t\n{body}", "test.txt")).states
    assert len(states) == 2 and all("[0]=2" in state for state in states)


def test_a_fault_is_an_error():
    with pytest.raises(axiomatic.InputError, match="division by zero"):
        axiomatic.robust(ax("shared x; thread T { local r = 1 / x; }"), "power")


@pytest.mark.parametrize(
    ("line", "status", "output"),
    [
        ("robust SB -m tso", 1, "Reordered: a (P0 line 7) and b (P0 line 8)"),
        ("robust MP -m tso", 0, "robust under tso"),
        ("robust SB -m tso --expect not-robust", 0, "not-robust"),
        ("robust LB -m power --computation", 1, "A computation of degree 2"),
        ("robust LB -m power --degree 1", 3, "bounded"),
        ("robust LB -m tso --degree 1", 2, "are for Power"),
        ("robust LB -m tso --against nothing", 2, "cannot find the model nothing"),
    ],
)
def test_the_command(line, status, output):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status and output in result.output


def test_the_record_refers_to_the_witness():
    record = json.loads(CliRunner().invoke(cli, ["robust", "SB", "-m", "tso", "--json"]).stdout)
    kinds = {event["id"]: event["kind"] for event in record["witness"]["events"]}
    assert [[kinds[x], kinds[y]] for x, y in record["explanation"]["reordered"]] == [["W", "R"]] * 2


def test_a_value_that_justifies_itself_is_a_violation_under_speculation():
    text = "shared x, y; thread A { local r = x; y = r & 1; } thread B { local r = y; x = r; }"
    program = axiomatic.parse(text, "circular.ax")
    assert axiomatic.robust(program, "speculative").verdict == "not-robust"
    assert axiomatic.robust(program, "power").verdict == "robust"


@pytest.mark.parametrize("model", axiomatic.support.catalog.names("models"))
def test_store_buffering_can_be_repaired_under_every_model(model):
    repair = axiomatic.fence("SB", model, strengthen=False)
    assert (repair.verdict, len(repair.fences)) == ("repaired", 0 if model == "sc" else 2)
