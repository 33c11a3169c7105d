"""One C program on several processes."""

import os
import signal
import time

import psutil
import pytest

from helpers.hurried import EXECUTIONS, LONG, SHORT, contention, ended, start


def workers_of(command):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and command.poll() is None:
        parent = psutil.Process(command.pid)
        with_name = [child for child in parent.children() if _is_fork(child, parent)]
        if len(with_name) == 2:
            return with_name
        time.sleep(0.01)
    pytest.fail("no workers started")


def _is_fork(child, parent):
    try:
        return child.cmdline() == parent.cmdline() and sum(child.cpu_times()[:2]) > 0.02
    except psutil.Error:
        return False


@pytest.mark.parametrize(
    ("question", "after", "verdict"),
    [
        ("check", "", "unreachable"),
        ("check", "assert(!LATE);", "reachable"),
        ("check", "if (LATE) *(int *)0 = 1;", "undefined"),
        ("live", "while (LATE && LOAD(x, relaxed));", "fails"),
    ],
)
def test_the_verdict_is_that_of_one_process(tmp_path, question, after, verdict):
    rounds = LONG if after else SHORT  # A short search can fail before three parts are in.
    path = contention(tmp_path, rounds, after)
    alone, shared = (ended(start(question, path, "-j", jobs)) for jobs in "12")
    assert alone.record["verdict"] == shared.record["verdict"] == verdict
    assert after or shared.record["explored"]["complete"] == EXECUTIONS[SHORT]
    assert bool(shared.record.get("witness")) == bool(after)
    assert (alone.parts, shared.parts > 2) == (0, True)


def test_a_killed_worker_loses_no_execution(tmp_path):
    path = contention(tmp_path, LONG)
    command = start("check", path, "-j", "2")
    workers_of(command)[0].kill()
    assert ended(command).record["explored"]["complete"] == EXECUTIONS[LONG]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_the_command(tmp_path, number):
    command = start("check", contention(tmp_path, (9, 9, 9)), "-j", "2")
    workers = workers_of(command)
    os.kill(command.pid, number)
    command.communicate(timeout=30)  # The workers hold its pipes too.
    assert command.returncode == (130 if number == signal.SIGINT else -number)
    assert all(w.status() == psutil.STATUS_ZOMBIE for w in psutil.wait_procs(workers, timeout=2)[1])


def test_the_time_limit_holds_and_counts_the_work_of_all(tmp_path):
    record, parts = ended(start("check", contention(tmp_path, (9, 9, 9)), "-j", "2", "--timeout", "5"))
    assert record["verdict"] in ("unknown", "bounded")
    assert record["explored"]["complete"] > parts > 2
