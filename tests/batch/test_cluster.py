"""A real scheduler and three workers on loopback, in another folder, where no relative path holds."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import hurried
from helpers.unruly import write_tests

distributed = pytest.importorskip("distributed")
BIN = Path(sys.executable).parent
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def dask(*arguments):
        command = [BIN / "dask", *arguments, *LOCAL, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0")
        for _ in range(3):
            dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        deadline = time.monotonic() + 60
        while not (folder / "scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert (folder / "scheduler.json").exists()
        with distributed.Client(scheduler_file=str(folder / "scheduler.json")) as client:
            client.wait_for_workers(3, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def start(folder, *arguments):
    command = [BIN / "axiomatic", "run", "--json", *arguments]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)


def write_model(folder, axiom):
    (folder / "models").mkdir(exist_ok=True)
    (folder / "models" / "mine.cfg").write_text("model mine.cat\n")
    (folder / "models" / "mine.cat").write_text('"Mine"\ninclude "cos.cat"\ninclude "axioms.cat"\n')
    (folder / "models" / "axioms.cat").write_text(f"acyclic {axiom} | rf | co | fr\n")


def test_workers_see_each_version_of_a_model(cluster, tmp_path):
    write_tests(tmp_path / "tests", ["sb"] * 8)
    for axiom, observation in (("po", "Never"), ("po-loc", "Sometimes")):
        write_model(tmp_path, axiom)
        output, _ = start(
            tmp_path, "tests", "--conf", "models/mine.cfg", "--scheduler", cluster[0]
        ).communicate()
        assert [json.loads(line)["observation"] for line in output.splitlines()] == [observation] * 8


def test_workers_get_headers_and_linked_files(cluster, tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "n.h").write_text('#include "../sum.h"\nextern int n;')
    (tmp_path / "sum.h").write_text("#define SUM (n + 1)")
    (tmp_path / "n.c").write_text("int n = 1;")
    (tmp_path / "a.c").write_text("#include <n.h>\nint main(void) { return 1 / SUM; }")
    (tmp_path / "b.c").write_text("#include <n.h>\n#error no good")
    (tmp_path / "c.c").write_text('#include "absent.h"')
    arguments = ["a.c", "b.c", "c.c", "-I", "include", "--link", "n.c"]
    remote, _ = start(tmp_path, *arguments, "--scheduler", cluster[0]).communicate()
    assert remote == start(tmp_path, *arguments).communicate()[0]
    assert json.loads(remote.splitlines()[0])["positive"] == 1


def test_workers_find_the_failure_in_one_program(cluster, tmp_path):
    rounds = (4, 4, 4)  # A shorter search can fail before three parts are in.
    path = hurried.contention(tmp_path, rounds, "assert(!LATE);")
    record, parts = hurried.ended(hurried.start("check", path, "--scheduler", cluster[0]))
    assert record["verdict"] == "reachable"
    assert record["witness"]
    assert parts > 2


def test_one_program_keeps_its_verdict_and_counts_when_a_worker_is_killed(cluster, tmp_path):
    address, workers = cluster
    path = hurried.contention(tmp_path, hurried.LONG)
    remote = hurried.start("check", path, "--scheduler", address)
    assert [remote.stderr.readline() for _ in range(10)] == ["part\n"] * 10
    workers[1].kill()
    record, parts = hurried.ended(remote)
    assert record["verdict"] == "unreachable"
    assert record["explored"]["complete"] == hurried.EXECUTIONS[hurried.LONG]
    assert parts > 0


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    address, workers = cluster
    write_tests(tmp_path / "tests", [f"t{n}" for n in range(1500)])[700].write_text("X86 broken\n{")
    write_model(tmp_path, "po")
    arguments = ["tests", "absent.litmus", "SB", "--conf", "models/mine.cfg"]
    remote = start(tmp_path, *arguments, "--scheduler", address)
    lines = [remote.stdout.readline() for _ in range(20)]
    workers[0].kill()
    assert remote.poll() is None
    local = start(tmp_path, *arguments)
    assert [*lines, *remote.stdout] == list(local.stdout)
    assert remote.wait() == local.wait() == 2
