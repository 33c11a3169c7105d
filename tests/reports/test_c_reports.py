"""What a user reads and sees of a C program."""

import json
import re

import pytest

import axiomatic
from helpers.commands import invoke
from helpers.threads import message_passing, program, text

HEADER = """struct node { int value; };
static struct node *_Atomic top;
static void drop(void) { free(top); }
static int peek(struct node *node) { return node->value; }
"""
LOCKS = (
    "pthread_mutex_lock(&{0}); pthread_mutex_lock(&{1});"
    "pthread_mutex_unlock(&{1}); pthread_mutex_unlock(&{0});"
)


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ask(command, *bodies, **parts):
        (tmp_path / "t.c").write_text(text(*bodies, **parts))
        return invoke(*command.split(), "t.c")

    return ask


@pytest.fixture
def freeing(ask, tmp_path):
    (tmp_path / "node.h").write_text(HEADER)
    parts = {"shared": '#include "node.h"', "before": "top = calloc(1, sizeof *top);", "after": "peek(top);"}
    return lambda command: ask(command, "drop();", **parts)


def test_a_race_shows_both_accesses_and_what_is_too_weak(ask):
    result = ask("check", *message_passing(store="relaxed"))
    assert result.exit_code == 1
    assert "t.c:12  reads x = 1, acquire, from p#1 at t.c:11\n" in result.stdout
    assert result.stdout.endswith(
        "  Nothing orders the write by p#1 at t.c:11 and the read by q#1 at t.c:12.\n"
        "  This path comes closest:\n"
        "    p#1 at t.c:11 writes x (relaxed),\n"
        "      which q#1 at t.c:12 reads (acquire)\n"
        "  That would order them if the write by p#1 at t.c:11 were release.\n"
    )


def test_an_update_that_releases_is_told_to_acquire_too(ask):
    result = ask("check", "data = 1; ADD(x, release);", "if (ADD(x, release)) a = data;")
    assert "if the update by q#1 at t.c:12 were acq_rel." in result.stdout


def test_a_use_after_free_shows_the_objects_life_and_the_calls(freeing):
    lines = [" ".join(line.split()) for line in freeing("check").stdout.splitlines()]
    call = lines.index("t.c:12 calls peek")
    assert lines[call + 1].startswith("node.h:4 reads node->value (node#1.value)")
    assert lines[-3:] == [
        "node#1 is allocated by main at t.c:12.",
        "node#1 is freed by p#1 at node.h:3.",
        "node#1.value is read by main at node.h:4.",
    ]


def test_json_has_files_and_stacks(freeing):
    record = json.loads(freeing("check --json").stdout)
    events = record["witness"]["events"]
    assert [event["id"] for event in events] == list(range(len(events)))
    culprits = [events[n] for n in record["explanation"]["events"]]
    assert [(e["kind"], e["file"], e["line"]) for e in culprits] == [
        ("allocate", "t.c", 12), ("free", "node.h", 3), ("R", "node.h", 4),
    ]  # fmt: skip
    assert [frame["function"] for frame in record["witness"]["failure"]["stack"]] == ["main", "peek"]
    assert "catalogs" not in json.dumps(record)


def test_the_page_has_the_headers_that_the_witness_is_in(freeing, tmp_path):
    freeing("check --html page.html")
    [entry] = json.loads(
        re.search(r'id="details">(.*?)</script>', (tmp_path / "page.html").read_text(), re.S)[1]
    )
    _, header = entry["sources"]
    assert (header["file"], header["text"]) == ("node.h", HEADER)
    assert f"line-3 file-{header['number']}" in entry["blocks"][1]["picture"].replace("&#45;", "-")


def test_a_deadlock_says_who_holds_what(ask):
    output = ask("live", LOCKS.format("m", "n"), LOCKS.format("n", "m")).stdout
    assert "This is a deadlock" in output
    assert "p#1 waits in pthread_mutex_lock for n, which q#1 holds, at t.c:11" in output
    assert "main waits in pthread_join for p#1 at t.c:13" in output


def test_a_livelock_says_which_steps_repeat(ask):
    output = ask("live", LOCKS.format("m", "n").join(("while (!x) {", "}"))).stdout
    assert "This is a livelock" in output
    assert "calls pthread_mutex_unlock on m, for ever" in output
    assert "p#1 goes round a loop through t.c:" in output
    assert output.count("never returns") == output.count("waits in") == 1  # Of main's join.


def test_a_loop_that_tries_a_lock_is_no_deadlock(ask):
    output = ask("live", "pthread_mutex_lock(&m); while (pthread_mutex_trylock(&m));").stdout
    assert "calls pthread_mutex_trylock on m, for ever" in output
    assert "deadlock" not in output


def test_a_proof_says_how_much_was_explored(ask):
    assert "  Explored 2 complete executions" in ask("check", *message_passing()).stdout
    assert json.loads(ask("check --json", *message_passing()).stdout)["explored"]["complete"] == 2
    assert "No execution reaches the program's end" in ask("check", "while (!x);").stdout


def test_an_open_answer_says_what_to_try(ask):
    result = ask("check --unroll 2", "for (;;) x++;")
    assert result.exit_code == 3 and "Try a larger --unroll" in result.stdout
    assert "For a proof, try a model such as" in ask("check -m speculative", "x = 1;").stdout
    many = [f"for (int i = 0; i < 8; i++) x = x + {n};" for n in range(4)]
    assert "Try a longer --timeout" in ask("check --timeout 2", *many).stdout


def test_pictures_fold_the_set_up_and_stress_the_race(ask):
    dot = axiomatic.draw(axiomatic.check(program("data = b;", "data = 2;", before="b = 1;"))).dot
    assert "rel-race" in dot and "R b=1" in dot and "W b=1" not in dot
    assert ask("graph --all", *message_passing()).stdout.count("digraph") == 2


def test_cpp_is_told_in_its_own_words(tmp_path):
    path = tmp_path / "t.cpp"
    path.write_text(
        "#include <thread>\nint data;\nint main() { std::thread t([] { data = 1; }); data = 2; t.join(); }"
    )
    output = invoke("check", path).stdout
    assert "calls std::thread::thread on lambda#1" in output and "__" not in output.replace(str(path), "")


@pytest.mark.parametrize(
    "command",
    [
        *(
            "robust --degree 1",
            "fence --engine sat",
            "crash",
            "live --fairness unified",
            "run --engine table",
        ),
        *("check --engine sat", "check --method forward", "check --dimacs t.cnf", "check --expect-comments"),
    ],
)
def test_what_is_not_for_c_is_refused(ask, command):
    result = ask(command, "x = 1;")
    assert result.exit_code == 2 and re.match(r"t\.c:1:1: error: .*C program", result.stderr)


def test_compare(ask):
    result = ask("compare -m sc -m rc11 --json", *message_passing(store="relaxed"))
    assert json.loads(result.stdout)["verdicts"] == {"sc": "unreachable", "rc11": "undefined"}
