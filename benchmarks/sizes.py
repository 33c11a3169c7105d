"""Times `check` on message passing over an array, as the array grows.

python benchmarks/sizes.py
"""

import tempfile
from pathlib import Path

import families
from measure import heading, measure, need, row

from axiomatic.support.limits import MAX_EVENTS

SIZES = (100, 1_000, 4_000, 10_000)
JOBS = (("rc11", "auto"), ("rc11", "sat"), ("aarch64", "sat"), ("power", "sat"))
LIMIT = 60


def cell(path: Path, model: str, engine: str) -> str:
    options = ["-m", model, "--engine", engine, "--no-explain", "--timeout", "3600"]
    run = measure(["axiomatic", "check", *options, str(path)], LIMIT)
    return f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" if "unreachable" in run.output else "undecided"


def main() -> None:
    need()
    heading("Elements", *(f"{model}, {engine}" for model, engine in JOBS))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "array.ax")
        for size in SIZES:
            path.write_text(families.array(size))
            # A thread that is too long to unroll leaves only the enumeration.
            row(
                f"{size:,}",
                *(cell(path, *job) if size < MAX_EVENTS or job[1] == "auto" else "" for job in JOBS),
            )


if __name__ == "__main__":
    main()
