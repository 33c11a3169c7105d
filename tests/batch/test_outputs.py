"""No file is lost to an output, and what is reported as written was written."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from axiomatic.cli.herd7 import herd7
from axiomatic.support import catalog
from helpers.commands import invoke
from helpers.unruly import TEST

SB = TEST.format(name="SB")
SOURCES = {
    "a.litmus": TEST.format(name="other"),
    "A.AX": "thread T {}",
    "a.txt": "thread t\ninitial q\nend\n",
    "a.cat": "acyclic po",
    "a.bell": "",
    "a.cfg": "model a.cat",
    "a.c": "int x;",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("b.litmus").write_text(SB)


@pytest.mark.parametrize("option", ["--html", "--junit", "--resume", "--dimacs"])
@pytest.mark.parametrize("victim", SOURCES)
def test_a_report_replaces_no_source(option, victim):
    Path(victim).write_text(SOURCES[victim])
    Path("link").symlink_to(victim)
    for name in (victim, "link"):
        result = invoke("check", option, name, "b.litmus")
        assert (result.exit_code, result.stdout, Path(victim).read_text()) == (2, "", SOURCES[victim])
        assert "will not be overwritten" in result.stderr


def test_a_report_replaces_an_earlier_one():
    Path("report.txt").write_text("old")
    assert invoke("check", "b.litmus", "--junit", "report.txt").exit_code == 0
    assert "<testsuite" in Path("report.txt").read_text()


def test_a_repair_replaces_a_program_only_on_purpose():
    for name, text in SOURCES.items():
        Path(name).write_text(text)
    assert invoke("fence", "-o", "a.litmus", "b.litmus").exit_code == 2
    assert invoke("fence", "b.litmus", "-o", "a.cat").exit_code == 2
    assert invoke("fence", "b.litmus", "-o", "./b.litmus").exit_code == 2
    assert {name: Path(name).read_text() for name in SOURCES} == SOURCES
    assert invoke("fence", "b.litmus", "-o", "a.litmus").exit_code == 0
    assert invoke("fence", "-o", "a.litmus", "b.litmus").exit_code == 0
    assert "MFENCE" in Path("a.litmus").read_text()


def test_numbered_pictures_replace_no_source():
    Path("a.cat").write_text("acyclic po")
    Path("out-2.dot").symlink_to("a.cat")
    assert invoke("graph", "b.litmus", "--all", "-o", "out.dot").exit_code == 2
    assert Path("a.cat").read_text() == "acyclic po"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_outputs_do_not_replace_one_another(link):
    Path("one").touch()
    link("one", "two")
    assert "same file" in invoke("check", "b.litmus", "--html", "one", "--resume", "two").stderr
    assert "same file" in invoke("check", "b.litmus", "--html", "new", "--junit", "./new").stderr
    assert "takes one input" in invoke("check", ".", "--dimacs", "out.cnf").stderr


def test_tests_of_one_name_get_their_own_pictures():
    tests = ["x/t.litmus", "y/t.litmus", "y/t-2.litmus"]
    for n, test in enumerate(map(Path, tests)):
        test.parent.mkdir(exist_ok=True)
        test.write_text(TEST.format(name=f"name{n}"))
    assert herd7(["-show", "prop", "-o", ".", *tests]) == 0
    for n, picture in enumerate(["t.dot", "t-2.dot", "t-2-2.dot"]):
        assert f"name{n}" in Path(picture).read_text()


def test_in_place_keeps_the_mode_and_the_link():
    Path("b.litmus").chmod(0o750)
    Path("link.litmus").symlink_to("b.litmus")
    assert invoke("fence", "link.litmus", "--in-place").exit_code == 0
    assert Path("link.litmus").is_symlink() and "MFENCE" in Path("b.litmus").read_text()
    assert Path("b.litmus").stat().st_mode & 0o777 == 0o750
    assert sorted(os.listdir()) == ["b.litmus", "link.litmus"]


def test_a_read_only_file_stays_and_is_tried_again():
    arguments = "fence", "b.litmus", "--in-place", "--resume", "done"
    Path("b.litmus").chmod(0o444)
    assert "read-only" in invoke(*arguments).stderr
    assert Path("b.litmus").read_text() == SB
    Path("b.litmus").chmod(0o644)
    assert invoke(*arguments).exit_code == 0
    assert "MFENCE" in Path("b.litmus").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "fence --in-place",
        "fence -o out",
        "check --dimacs out",
        "check --html out",
        "compare -m sc -m tso --html out",
    ],
)
def test_resuming_writes_again(line):
    written, contents = Path("out" if line.endswith("out") else "b.litmus"), []
    for _ in range(2):
        Path("out").unlink(missing_ok=True)
        Path("b.litmus").write_text(SB)
        assert invoke(*line.split(), "b.litmus", "--resume", "done").exit_code == 0
        contents.append(written.read_text())
    assert contents[0] == contents[1] != SB


def test_a_journal_of_the_first_release_opens():
    entry = {"key": "0" * 32, "file": "b.litmus", "outcome": "reachable", "status": 0, "seconds": 0.1}
    Path("done").write_text(json.dumps(entry | {"text": "", "messages": "", "entry": None}) + "\n")
    assert invoke("check", "b.litmus", "--resume", "done").exit_code == 0
    assert Path("done").read_text().count("\n") == 2


def shell(line, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | variables
    return subprocess.run(line, shell=True, capture_output=True, text=True, env=environment)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("axiomatic check b.litmus >&-", 0),
        ("axiomatic robust b.litmus b.litmus --resume done <&- >&- 2>&-", 1),
        ("axiomatic graph b.litmus -o out.svg 2>&-", 0),
        ("axiomatic-herd7 <&- >&-", 0),
        ("axiomatic --version >/dev/full", 2),
        ("axiomatic check b.litmus >/dev/full", 2),
        ("axiomatic check missing.litmus 2>/dev/full", 2),
        ("axiomatic check b.litmus --html /dev/full", 2),
        ("axiomatic-herd7 b.litmus >/dev/full", 2),
    ],
)
def test_a_closed_or_full_stream_gives_no_traceback(line, status):
    if "/dev/full" in line and not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    done = shell(line)
    assert done.returncode == status
    assert len(done.stderr.splitlines()) <= 1 and "internal error" not in done.stderr


def test_a_damaged_cache_is_made_again(tmp_path):
    Path("mine.cat").write_text(Path(catalog.path("tso", "models")).read_text())
    line, home = "axiomatic check b.litmus -m mine.cat", str(tmp_path / "cache")
    first = shell(line, XDG_CACHE_HOME=home)
    entries = list(Path(home, "axiomatic").iterdir())
    for entry in entries:  # Each still loads as a pickle.
        entry.write_bytes(entry.read_bytes().replace(b"acyclic", b"acyclix").replace(b"exists", b"exisds"))
    again = shell(line, XDG_CACHE_HOME=home)
    assert (again.returncode, again.stdout, again.stderr) == (0, first.stdout, "")
    assert entries and not any(b"acyclix" in entry.read_bytes() for entry in entries)


def test_the_cache_is_never_in_the_working_folder():
    assert shell("axiomatic check b.litmus", XDG_CACHE_HOME="cache", HOME="home").returncode == 0
    assert os.listdir() == ["b.litmus"]


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1"])
def test_a_report_on_standard_output_is_added_to_a_log(output):
    Path("log").write_text("earlier\n")
    assert shell(f"axiomatic check b.litmus --junit {output} >>log").returncode == 0
    log = Path("log").read_text()
    assert log.startswith("earlier\nb.litmus: reachable") and log.endswith("</testsuites>\n")
