"""Measures whole processes, for the benchmarks beside this file."""

import compileall
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from typing import NamedTuple

import axiomatic


class Measured(NamedTuple):
    seconds: float  # Of CPU, its children's included.
    megabytes: float
    output: str
    finished: bool


def need(*programs: str) -> None:
    """Stops unless the programs are on PATH. Also byte-compiles our package, as an ordinary install does."""
    if missing := [program for program in ("axiomatic", *programs) if not shutil.which(program)]:
        sys.exit(f"not on PATH: {', '.join(missing)}")
    compileall.compile_dir(axiomatic.__path__[0], quiet=1)


def measure(command: list[str], limit: float = 3600, cwd: str | None = None) -> Measured:
    """The limit is on CPU time, so that it means the same on a busy machine."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=cwd)
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (math.ceil(limit),) * 2)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Measured(seconds, usage.ru_maxrss / 1024, output.read(), not os.WIFSIGNALED(status))


def best_of(rounds: int, *commands: list[str]) -> list[Measured]:
    """The commands take turns, so that a busy spell on the machine falls on all of them."""
    runs = [[measure(command) for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*runs, strict=True)]


def row(*cells: object) -> None:
    """Prints a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")
