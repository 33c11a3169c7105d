"""Times one hard program under -j 1 and -j 2, by the wall clock. The machine should be idle.

    python benchmarks/parallel.py [--jobs 1 2] -- check treiber.c -D NTHREADS=5

What follows -- is the command. Choose one that takes over 20 s, since the first 2 s are not shared.
"""

import argparse
import json
import sys
from time import monotonic

from measure import heading, measure, need, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2])
    parser.add_argument("command", nargs="+")
    given = parser.parse_args()
    need()
    heading("-j", "Verdict", "Executions", "Seconds", "Of CPU", "Speed-up", "Largest process, MB")
    times, verdicts = [], set()
    for jobs in given.jobs:
        started = monotonic()
        run = measure(["axiomatic", *given.command, "--json", "--timeout", "3600", "-j", str(jobs)])
        times.append(monotonic() - started)
        record = next((json.loads(line) for line in run.output.splitlines() if line.startswith("{")), {})
        if record.get("verdict", "unknown") == "unknown":
            sys.exit(f"-j {jobs} gave no verdict:\n{run.output}")
        verdicts.add(record["verdict"])
        figures = f"{times[-1]:.1f}", f"{run.seconds:.1f}", f"{times[0] / times[-1]:.2f}"
        executions = record.get("explored", {}).get("complete", 0)
        row(jobs, record["verdict"], f"{executions:,}", *figures, f"{run.megabytes:.0f}")
    if len(verdicts) > 1:
        sys.exit("the verdicts differ")


if __name__ == "__main__":
    main()
