"""The solvers keep to the clock, and leave Ctrl-C to Python."""

import subprocess
import sys
from itertools import combinations

import pytest

from axiomatic.engines.sat.solver import Solver, cheapest
from axiomatic.support.clock import OutOfTimeError, TimeLimit

HOLES = 14  # No solver refutes the pigeonhole formula of this size in a test's lifetime.
PIGEONS = [[pigeon * HOLES + hole + 1 for hole in range(HOLES)] for pigeon in range(HOLES + 1)]
CLAUSES = PIGEONS + [[-a, -b] for hole in zip(*PIGEONS, strict=True) for a, b in combinations(hole, 2)]


def sat():
    solver = Solver()
    for clause in CLAUSES:
        solver.add(clause)
    solver.solve()


def maxsat():
    cheapest(CLAUSES, {1: 1})


@pytest.mark.parametrize("solve", [sat, maxsat])
def test_the_time_limit_ends_a_search(solve):
    with pytest.raises(OutOfTimeError), TimeLimit(0.3):
        solve()


def test_every_interrupt_arrives():
    assert subprocess.run([sys.executable, __file__], timeout=60).returncode == 0


if __name__ == "__main__":
    import os
    import signal

    signal.signal(signal.SIGINT, signal.default_int_handler)
    for search in (sat, maxsat, sat):
        with pytest.raises(KeyboardInterrupt):
            sender = subprocess.Popen(f"sleep 0.3; kill -INT {os.getpid()}", shell=True)
            search()
        sender.wait()
