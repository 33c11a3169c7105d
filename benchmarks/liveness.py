"""`live` on random threads that keep writing while they wait, beside its search by growing size alone.

    python benchmarks/liveness.py

The programs have two or three threads, three cells and three values. Both run in this process.
"""

import statistics
import sys
import time
from pathlib import Path
from random import Random

import click
from measure import heading, row

import axiomatic
from axiomatic.support import clock

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers.waiting import waiting_program

DEFINITE = ("holds", "fails")


def timed(text: str, model: str, limit: float, size: int | None) -> tuple[str, float]:
    start = time.process_time()
    verdict = axiomatic.live(axiomatic.parse(text, "random.ax"), model, size=size, timeout=limit).verdict
    return verdict, time.process_time() - start


@click.command(help=__doc__)
@click.option("--programs", default=100)
@click.option("--seed", default=0, help="That of the first program.")
@click.option("--limit", default=1.0, help="Seconds of CPU for one run.")
@click.option("--models", default="tso,pso,sra,ra,wra")
def main(programs: int, seed: int, limit: float, models: str) -> None:
    clock.monotonic = time.process_time  # So that the limit means the same on a busy machine.
    texts = [waiting_program(Random(seed + n)) for n in range(programs)]
    heading("Model", "Decided", "Median, s", "Slowest, s", "Decided by size alone", "Verdicts that differ")
    for model in models.split(","):
        verdicts, seconds = zip(*(timed(text, model, limit, None) for text in texts), strict=True)
        by_size = [timed(text, model, limit, sys.maxsize)[0] for text in texts]
        differ = sum({a, b} == set(DEFINITE) for a, b in zip(verdicts, by_size, strict=True))
        decided = (sum(verdict in DEFINITE for verdict in column) for column in (verdicts, by_size))
        times = f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}"
        row(f"`{model}`", next(decided), *times, next(decided), differ)


if __name__ == "__main__":
    main()
