import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from axiomatic.batch import backlog
from axiomatic.batch import pool as workers
from axiomatic.batch.jobs import Job, Result
from axiomatic.batch.scheduling import results
from axiomatic.cli.main import cli
from axiomatic.support import files
from helpers import unruly
from helpers.unruly import write_tests

AXIOMATIC = str(Path(sys.executable).with_name("axiomatic"))
SC = 'include "cos.cat"\nacyclic po | rf | co | fr as sc\n'


def axiomatic(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def start(folder, names, processes, timeout=60):
    write_tests(folder, names)
    command = [sys.executable, unruly.__file__, str(folder), str(processes), str(timeout)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def finish(batch):
    output, messages = batch.communicate(timeout=30)
    return [json.loads(line) for line in output.splitlines()], messages


@pytest.mark.parametrize("processes", [1, 3])
def test_a_death_or_a_bug_costs_one_file(tmp_path, processes):
    names = [f"t{n}" for n in range(200)]
    names[0], names[90], names[91], names[150], names[160] = "crash", "crash", "crash", "bug", "greedy"
    names[151] = "garbled"
    batch = start(tmp_path, names, processes)
    records, messages = finish(batch)
    assert [Path(record["file"]).stem for record in records] == [f"{n:04}" for n in range(200)]
    assert [n for n, record in enumerate(records) if record.get("verdict") == "unknown"] == [0, 90, 91, 160]
    assert "internal error: KeyError" in records[150]["error"]
    assert "internal error: TypeError" in records[151]["error"]
    assert sum("name" in record for record in records) == 194
    assert "Traceback" not in messages
    assert messages.endswith("194 fine, 4 unknown, 2 error\n")
    assert batch.returncode == 2


def test_neighbouring_slow_files_run_side_by_side(tmp_path):
    records, _ = finish(start(tmp_path, ["fast"] * 300 + ["slow"] * 3 + ["fast"] * 100, 3))
    assert len(records) == 403
    assert len({record["process"] for record in records[300:303]}) == 3


def test_results_keep_their_files_however_chunks_are_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_OVERDUE", 0.0004)  # About one file, so the alarm falls everywhere.
    paths = list(map(str, write_tests(tmp_path, ["fast"] * 1500)))
    job = Job("unruly", unruly.ask, {})
    found = results(job, iter(paths), 2, scheduler=None, waiting=lambda: None)
    assert [(r.file, r.outcome) for r in found] == [(path, "fine") for path in paths]


def test_a_worker_that_ignores_its_time_limit_is_killed(tmp_path):
    batch = start(tmp_path, ["stuck", "fast"], 1, timeout=1)
    (stuck, fast), _ = finish(batch)
    assert (stuck["method"], fast["name"], batch.returncode) == ("the time limit was reached", "fast", 3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_is_finished_and_leaves_no_process(tmp_path, number):
    batch = start(tmp_path, ["first", "stuck", "behind", "stuck", "never"], 2)
    assert os.read(batch.stdout.fileno(), 1) == b"{"
    time.sleep(0.7)
    os.killpg(batch.pid, number)
    assert batch.wait(timeout=10) == 128 + number
    output, messages = batch.communicate()
    assert [json.loads(line)["name"] for line in ("{" + output).splitlines()] == ["first", "behind"]
    assert messages.endswith("2 fine\nInterrupted.\n")
    with pytest.raises(ProcessLookupError):
        os.killpg(batch.pid, 0)


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    batch = start(tmp_path, ["first", "stuck", "stuck"], 2)
    batch.stdout.readline()
    batch.kill()
    assert batch.communicate(timeout=5) == ("", "")  # The pipes close only when the workers have gone.


def test_a_closed_pipe_ends_the_batch_quietly(tmp_path):
    batch = start(tmp_path, ["fast"] * 1500, 2)
    batch.stdout.readline()
    batch.stdout.close()
    assert (batch.wait(timeout=10), batch.stderr.read()) == (141, "")


def test_a_terminal_gets_a_progress_bar(tmp_path):
    write_tests(tmp_path, ["fast", "slow", "slow"])
    screen, terminal = pty.openpty()
    command = [sys.executable, unruly.__file__, str(tmp_path), "1", "60"]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while part := os.read(screen, 4096):
            shown += part
    os.close(screen)
    assert b"2/3" in shown and shown.endswith(b"3 fine\r\n")
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 3


def test_results_behind_a_slow_file_are_bounded(monkeypatch):
    monkeypatch.setattr(backlog, "_WINDOW", 50)
    job = Job("unruly", unruly.ask, {})
    waiting = backlog.Backlog(job, map(str, range(10**9)), 1)
    slow = waiting.take()
    while chunk := waiting.take():
        waiting.finish(chunk, [Result(name) for _, name in chunk])
    assert not list(waiting.ready())
    waiting.finish(slow, [Result("0")])
    assert [result.outcome for result in waiting.ready()] == [str(n) for n in range(50)]
    assert waiting.take()


def test_resume_checks_again_only_what_changed(tmp_path):
    tests, journal, included = tmp_path / "tests", tmp_path / "done.jsonl", tmp_path / "axioms.cat"
    paths = write_tests(tests, ["a", "b", "c"])
    included.write_text(SC)
    (model := tmp_path / "mine.cat").write_text('"Mine"\ninclude "axioms.cat"\n')

    def newly_checked(*options):
        before = journal.read_text().count("\n") if journal.exists() else 0
        arguments = ["check", tests, "-m", model, "--expect", "reachable", *options]
        resumed, plain = axiomatic(*arguments, "--resume", journal), axiomatic(*arguments)
        assert (resumed.stdout, resumed.exit_code) == (plain.stdout, plain.exit_code)
        return [Path(json.loads(line)["file"]) for line in journal.read_text().splitlines()[before:]]

    assert newly_checked() == paths
    assert newly_checked("-j", 2) == []
    journal.write_text(journal.read_text()[:-30])
    assert newly_checked() == paths[2:]
    paths[1].write_text(paths[1].read_text().replace("EAX=0", "EAX=1"))
    assert newly_checked() == [paths[1]]
    assert newly_checked("--json") == paths
    included.write_text(SC + "acyclic po\n")
    assert newly_checked() == paths


@pytest.mark.parametrize("option", ["--junit", "--resume"])
@pytest.mark.parametrize("victim", ["tests/0001.litmus", "link", "mine.cat", "list", "tests/@more"])
def test_an_input_is_never_overwritten(tmp_path, monkeypatch, option, victim):
    monkeypatch.chdir(tmp_path)
    write_tests(Path("tests"), ["a", "b"])
    Path("link").symlink_to("tests/0000.litmus")
    Path("mine.cat").write_text(SC)
    Path("list").write_text("tests\ntests/@more\n")
    Path("tests/@more").write_text("0000.litmus\n")
    before = Path(victim).read_text()
    result = axiomatic("run", "@list", "-m", "mine.cat", option, victim)
    assert (result.exit_code, result.stdout, Path(victim).read_text()) == (2, "", before)
    assert "this is an input" in result.stderr


def test_resume_leaves_a_foreign_file_alone(tmp_path):
    (notes := tmp_path / "notes").write_text('{"file": "x"}\nunfinished')
    assert axiomatic("run", "SB", "--resume", notes).exit_code == 2
    assert notes.read_text() == '{"file": "x"}\nunfinished'


def test_junit_has_a_case_for_each_file_and_keeps_text_as_text(tmp_path):
    first, second, third = write_tests(tmp_path / "tests", ["a", "b", "c"])
    first.rename(first.with_name('0<&">é\x01.litmus'))
    second.write_text(second.read_text().replace("EAX=0", "EAX=7"))
    third.write_text("]]></error>\x00")
    result = axiomatic("check", first.parent, "--expect", "reachable", "--junit", tmp_path / "out.xml")
    (suite,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert {case.get("name"): [detail.tag for detail in case] for case in suite} == {
        '0<&">é\ufffd.litmus': [],
        second.name: ["failure"],
        third.name: ["error"],
    }
    assert result.stderr.endswith("; 1 failed\n")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.writing(str(path)) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_plain_batch_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", AXIOMATIC, "run", "SB", "MP"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "lark" in imported
    assert not imported & {"rich", "dask", "distributed", "concurrent", "multiprocessing", "xml", "networkx"}
