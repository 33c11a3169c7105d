"""Times `axiomatic run` on large kernel tests, one process for each, and counts those that end in time.

python benchmarks/listing.py --conf linux-kernel.cfg --threads 13 Dat3M/litmus/LKMM litmus
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from measure import heading, measure, need, row


class Listed(NamedTuple):
    seconds: float
    megabytes: float
    states: int
    executions: int


def threads_of(path: Path) -> int:
    return len(re.findall(r"(?m)^\s*(?:void\s+)?P\d+\s*\(", path.read_text(errors="replace")))


def listed(path: Path, conf: str, seconds: float) -> Listed | None:
    run = measure(["axiomatic", "run", "-j", "1", "--conf", conf, str(path)], seconds)
    states = re.search(r"(?m)^States (\d+)$", run.output)
    counts = re.search(r"\nPositive: (\d+) Negative: (\d+)", run.output)
    if not (states and counts and run.seconds <= seconds):
        return None
    return Listed(run.seconds, run.megabytes, int(states[1]), int(counts[1]) + int(counts[2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, help="tests, or folders to search for large ones")
    parser.add_argument("--conf", required=True, help="the kernel's linux-kernel.cfg")
    parser.add_argument("--threads", type=int, default=13, help="the fewest, for a test in a folder")
    parser.add_argument("--seconds", type=float, default=5, help="of CPU, for each test")
    options = parser.parse_args()
    need()
    folders = defaultdict(list)
    for given in options.inputs:
        large = (path for path in sorted(given.rglob("*.litmus")) if threads_of(path) >= options.threads)
        for path in large if given.is_dir() else [given]:
            folders[path.parent.name].append(path)
    heading("Folder", "Tests", "Listed", "Slowest", "Most memory", "Most states", "Most executions")
    missed = []
    for name, paths in folders.items():
        results = {path: listed(path, options.conf, options.seconds) for path in paths}
        missed += [path for path, result in results.items() if not result]
        done = list(filter(None, results.values()))
        seconds, megabytes, states, executions = map(max, zip(*done or [[0] * 4], strict=True))
        row(
            name,
            len(paths),
            len(done),
            f"{seconds:.1f} s",
            f"{megabytes:.0f} MB",
            f"{states:,}",
            f"{executions:.3g}",
        )
    print(*(f"\nNot listed: {path}" for path in missed))


if __name__ == "__main__":
    main()
