"""Crashes, recovery and their repair, on programs whose behaviour is known."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from click.testing import CliRunner

import axiomatic
from axiomatic.cli.main import cli
from axiomatic.reports.verdicts import answer_text
from axiomatic.support.files import shipped
from axiomatic.witnesses.history import History

ENGINES = ("auto", "table", "sat")
COSTS = {"commit-flag": 1, "undo-log": 2, "redo-log": 1, "append-log": 1, "persistent-queue": 1}


def ax(text: str) -> axiomatic.Program:
    return axiomatic.parse(text, "test.ax")


def litmus(header: str, rows: str, condition: str) -> axiomatic.Program:
    return axiomatic.parse(f"X86 test\n{header}\n{{ }}\n{rows}\nexists ({condition})\n")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("layout", "code", "ordered"),
    [
        ("", "x = 1;", False),
        ("", "x = 1; fence();", False),
        ("", "x = 1; flush(x);", True),
        ("", "x = 1; flush(z);", False),
        ("", "x = 1; flushopt(x);", False),
        ("", "x = 1; flushopt(x); fence(sfence);", True),
        ("", "x = 1; flushopt(x); cas(z, 5, 6);", True),
        ("", "ntstore(x, 1);", False),
        ("", "ntstore(x, 1); fence(sfence);", True),
        ("", "xchg(x, 1);", False),
        ("cacheline {x, y}", "x = 1;", True),
        ("cacheline {x, z}", "x = 1; flush(z);", True),
        ("cacheline {x, z}", "x = 1; flushopt(z); fence(sfence);", True),
    ],
)
def test_what_makes_x_persist_before_y(layout: str, code: str, ordered: bool, engine: str) -> None:
    program = ax(f"shared x, y, z; {layout} thread T {{ {code} y = 1; }} never crashed (y && !x);")
    assert ("x=0; y=1; z=0;" not in axiomatic.crash(program, engine=engine).states) == ordered
    assert axiomatic.check(program, engine=engine).verdict == ("unreachable" if ordered else "reachable")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_flushopt_overtakes_a_flush_of_another_line(engine: str) -> None:
    program = ax("""shared w, x, y, z;
        thread A { y = 1; flush(y); flushopt(x); fence(sfence); z = 1; }
        thread B { x = 1; fence(); if (y == 0) w = 1; }
        recover { assert(!(z && w && !x)); }""")
    assert axiomatic.check(program, engine=engine).verdict == "reachable"


def test_run_counts_no_crashes() -> None:
    under_ex86, under_tso = (axiomatic.run("SB", model) for model in ("ex86", "tso"))
    assert (under_ex86.positive, under_ex86.negative) == (under_tso.positive, under_tso.negative) == (1, 3)


def test_volatile_variables_start_again() -> None:
    program = ax("shared x; volatile v = 3; thread T { v = 1; flush(v); x = 1; } recover { assert(v == 3); }")
    assert axiomatic.crash(program).states == ["x=0;", "x=1;"]
    assert axiomatic.check(program).verdict == "unreachable"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_second_crash(engine: str) -> None:
    program = axiomatic.load("undo-log-broken", defines={"THREADS": 1, "TRANSACTIONS": 1, "LOCKED": 0})
    once = axiomatic.check(program, crashes=1, engine=engine)
    assert (once.verdict, once.bound) == ("bounded", {"crashes": 1})
    answer = axiomatic.check(program, engine=engine)
    assert answer.refutes and isinstance(answer.conclusion.explanation, History)
    _, second = answer.conclusion.explanation.crashes
    assert second.state["armed[0]"] == 0 and second.writes("lost")
    assert "Recovery from crash 2:" in answer_text(answer.conclusion)
    assert all(word in axiomatic.draw(answer).dot for word in ("crash 2", "lost", "persists"))


@pytest.mark.usefixtures("counted_time")
def test_recovery_that_counts_the_crashes() -> None:
    text = "shared n; thread T {} recover { n++; assert(n != %d); }"
    assert axiomatic.crash(ax(text % 0), crashes=3).states == ["n=0;", "n=1;", "n=2;"]
    assert axiomatic.check(ax(text % 4), crashes=3).verdict == "bounded"
    assert axiomatic.check(ax(text % 4), crashes=4).verdict == "reachable"
    endless = axiomatic.check(ax(text % 0), timeout=0.5)
    assert endless.verdict == "bounded" and endless.bound and endless.bound["crashes"] > 0


def test_a_question_does_not_hide_a_claim() -> None:
    answer = axiomatic.check(ax("shared x, y; thread T { x = 1; y = 1; } exists (x); never crashed (y > x);"))
    assert answer.refutes


def test_an_error_in_recovery_comes_with_its_crash() -> None:
    text = "shared n, at, a[2]; thread T { at = 5; at = 1; n = 1; } recover { if (n) a[at] = 1; }"
    answer = axiomatic.check(ax(text))
    assert (answer.verdict, answer.violation) == ("undefined", "memory")
    assert "at=5; n=1;" in answer.explanation.lines()[0]
    assert axiomatic.fence(ax(text), aim="safety").cost == 1


FLOOD = """shared data, flag, noise;
thread Writer { while (true) { %s flag = 1; local heard = noise; } }
thread Reader { noise = 1; if (flag) assert(data); }
never crashed (flag && !data);"""


@pytest.mark.parametrize("publish", ["data = 1; flushopt(data);", "ntstore(data, 1);"])
def test_unbounded_buffers_are_decided(publish: str) -> None:
    assert axiomatic.check(ax(FLOOD % publish)).verdict == "reachable"
    answer = axiomatic.check(ax(FLOOD % f"{publish} fence(sfence);"))
    assert (answer.verdict, answer.method) == ("unreachable", "backward search")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_alternation_bound(engine: str) -> None:
    text = "shared a, b; thread T { a = 1; ntstore(a, 2); b = 1; } never crashed (b == %d);"

    def verdict(value: int, alternations: int) -> str:
        return axiomatic.check(ax(text % value), alternations=alternations, engine=engine).verdict

    assert [verdict(1, 1), verdict(1, 2)] == ["bounded", "reachable"]
    assert [verdict(2, 1), verdict(2, 2)] == ["bounded", "unreachable"]


def test_a_phase_may_be_any_length() -> None:
    program = ax("""shared a, b, c;
        thread W { while (true) { while (any(0, 1)) { a = 1; b = 1; } ntstore(c, 1); } }
        thread R { if (b) assert(a); }""")
    answer = axiomatic.check(program, alternations=2)
    assert (answer.verdict, answer.bound) == ("bounded", {"alternations": 2})


def test_litmus_headers() -> None:
    rows = "P0 ;\nMOV [x],$1 ;\nMOV [z],$1 ;\nMOV [y],$1 ;"
    claim = "NeverCrashed=y=1 /\\ x=0"
    assert axiomatic.check(litmus(claim, rows, "y=2")).refutes
    assert axiomatic.check(litmus(f"{claim}\nCacheLine=x, y", rows, "y=2")).verdict == "unreachable"
    assert axiomatic.crash(litmus("Volatile=z y", rows, "y=2")).states == ["x=0;", "x=1;"]


def test_a_litmus_test_with_recovery() -> None:
    rows = "P0 | P1 ;\nMOV [x],$1 | MOV EAX,[y] ;\nMOV [y],$1 | MOV EBX,[x] ;"
    program = litmus("Recover=P1", rows, "1:EAX=1 /\\ 1:EBX=0")
    assert axiomatic.check(program).verdict == "reachable"
    assert "CLFLUSH [x]" in axiomatic.fence(program, aim="safety").diff
    with pytest.raises(axiomatic.InputError, match="use check"):
        axiomatic.run(program)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recover {} recover {}", "already a recover block"),
        ("cacheline {x, a} cacheline {a[1]}", "already in a cache line"),
        ("cacheline {x, v}", "only in persistent memory"),
        ("cacheline {a[2]}", "valid constant index"),
        ("cacheline {a[x]}", "valid constant index"),
        ("never crashed (T.r);", "no locals"),
    ],
)
def test_refused_declarations(text: str, message: str) -> None:
    with pytest.raises(axiomatic.SourceError, match=message):
        ax(f"shared x, a[2]; volatile v; thread T {{ local r; }} {text}")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("CacheLine=x, q", "q is not a location"),
        ("NeverCrashed=0:EAX=1", "EAX is not a location"),
        ("Recover=P0", "last of two or more"),
    ],
)
def test_refused_headers(header: str, message: str) -> None:
    with pytest.raises(axiomatic.SourceError, match=message):
        litmus(header, "P0 ;\nMOV [x],$1 ;", "x=1")


@pytest.mark.parametrize("command", [["check"], ["crash"], ["fence", "--for", "safety"]])
def test_other_models_know_no_crashes(command: list[str]) -> None:
    result = CliRunner().invoke(cli, [*command, "commit-flag", "-m", "tso", "--json"])
    assert result.exit_code == 2 and "survives a crash" in json.loads(result.stdout)["error"]


def test_a_cut_loop_is_reported(tmp_path: Path) -> None:
    path = tmp_path / "count.ax"
    path.write_text("shared n : 0..7; thread T { while (any(0, 1)) n++; }")
    whole, cut = (
        CliRunner().invoke(cli, ["crash", str(path), "--json", *o]) for o in ([], ["--unroll", "2"])
    )
    assert (whole.exit_code, len(json.loads(whole.stdout)["states"])) == (0, 8)
    assert (cut.exit_code, json.loads(cut.stdout)["bound"]) == (3, {"unroll": 2})


def test_the_axioms_are_the_model_file(tmp_path: Path) -> None:
    """A user's variant, in which a flushopt needs no fence."""
    path = tmp_path / "eager.cat"
    text = Path(shipped("catalogs", "models", "ex86.cat")).read_text()
    path.write_text(text.replace("let WB =", "let FLUSH = FLUSH | FLUSHOPT\nlet WB ="))
    assert axiomatic.check("commit-flag-broken", path).verdict == "unreachable"


@pytest.mark.parametrize(("name", "cost"), COSTS.items())
def test_the_catalogue_is_repaired(name: str, cost: int) -> None:
    repair = axiomatic.fence(f"{name}-broken", aim="safety")
    assert (repair.verdict, repair.cost) == ("repaired", cost)
    assert repair.text and axiomatic.check(ax(repair.text)).verdict == "unreachable"


def test_costs_choose_between_flush_and_flushopt() -> None:
    program = ax(
        """shared a[3], ok; thread T { for (i in 0..2) a[i] = 1; ok = 1; }
        never crashed (ok && !(a[0] && a[2]));"""
    )
    assert "{ a[i] = 1; flush(a[i]); }" in axiomatic.fence(program, aim="safety").diff
    dear = axiomatic.fence(program, aim="safety", costs={"flush": 5})
    assert sorted(fence.kind for fence in dear.fences) == ["flushopt", "sfence"]


def test_needless_flushes_can_all_go_together() -> None:
    program = ax(
        "shared x, y;\nthread T { x = 1;\nflush(x);\nflush(x);\ny = 1;\nflush(y); } never crashed (y > x);"
    )
    repair = axiomatic.fence(program, aim="safety")
    assert (repair.cost, [span.line for span, _ in repair.needless]) == (0, [3, 6])


def test_no_flush_makes_two_stores_atomic() -> None:
    program = ax("shared x, y; thread T { x = 1; y = 1; } never crashed (x != y);")
    assert axiomatic.fence(program, aim="safety").verdict == "impossible"


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        (["x = 1;", "y = 1;", "z = 1;"], []),
        (["ntstore(x, 1);", "ntstore(y, 1);", "z = 1;"], []),
        (["ntstore(x, 1);", "y = 1;", "z = 1;"], []),
        (["x = 1;", "y = 1;"], ["assume(y);", "z = 1;"]),
    ],
)
def test_no_cheaper_repair_exists(writer: list[str], reader: list[str]) -> None:
    def program(additions: tuple[tuple[str, str], ...]) -> axiomatic.Program:
        a, b = (
            "".join(s + "".join(new for at, new in additions if at == s) for s in t) for t in (writer, reader)
        )
        return ax(f"shared x, y, z; thread A {{{a}}} thread B {{{b}}} never crashed (z && !(x && y));")

    light = ["fence(sfence);", *(f"{flush}({x});" for flush in ("flush", "flushopt") for x in "xyz")]
    options = [(statement, new) for statement in writer + reader for new in light]
    repair = axiomatic.fence(program(()), aim="safety")
    assert repair.verdict == "repaired"
    for cheaper in combinations(options, repair.cost - 1):
        assert axiomatic.check(program(cheaper)).verdict == "reachable"
