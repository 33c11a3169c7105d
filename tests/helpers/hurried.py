"""The command, splitting a search early and finely. It says how many parts its workers finished."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helpers import threads

SHORT, LONG = (2, 2, 3), (3, 3, 3)
EXECUTIONS = {SHORT: 210, LONG: 1680}  # The multinomial coefficients.


class Ended(NamedTuple):
    record: dict
    parts: int


def contention(folder, rounds, after=""):
    """Each order of the updates gives other values. LATE holds only of the one that is searched last."""
    bodies = [
        f"for (int i = 0; i < {count}; i++) {own} = 31u * {own} + ADD(x, relaxed);"
        for count, own in zip(rounds, ("a", "b", "data"), strict=True)
    ]
    last = sum(31 ** (rounds[1] - 1 - i) * (rounds[2] + i) for i in range(rounds[1]))
    first = sum(31 ** (rounds[2] - 1 - i) * i for i in range(rounds[2]))
    path = folder / "contention.c"
    path.write_text(
        threads.text(*bodies, shared=f"#define LATE (b == {last} && data == {first})", after=after)
    )
    return path


def start(*arguments):
    command = [sys.executable, "-m", "helpers.hurried", *arguments, "--json"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=pipe, stderr=pipe, text=True)


def ended(command):
    output, errors = command.communicate(timeout=200)
    return Ended(json.loads(output), errors.count("part\n"))


if __name__ == "__main__":
    from axiomatic.cli.main import main
    from axiomatic.engines.enumeration import search as engine
    from axiomatic.engines.enumeration.sharing import splitting
    from axiomatic.proofs.enumerated import search

    engine.Assumptions = partial(engine.Assumptions, merges=False)  # So that every execution is counted.
    budget, add = splitting.Budget(60, 60), splitting._add
    search.Pace = lambda: splitting.Pace(budget, budget._replace(steps=100), budget)
    splitting._add = lambda *given: print("part", file=sys.stderr, flush=True) or add(*given)
    main()
