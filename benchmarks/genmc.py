"""Checks C files beside GenMC 0.11, which must be on PATH: whole processes, by their CPU time.

python benchmarks/genmc.py SUITE    a folder with an expected.jsonl, whose cases with a `genmc` key are run

We run `check -j 1`. GenMC has its reductions on, but for those that the program does not suit, and does not
estimate its search. Executions include blocked ones.
"""

import argparse
import json
import re
import shlex
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

from measure import heading, measure, need, row

EVERYWHERE = ("VSYNC_", "DEFAULT_SMR", "SMR_", "VMEM_", "_GNU")  # Settings that tell no two cases apart.


def compare(folder: Path, case: dict, seconds: float) -> tuple[float, bool, bool]:
    """GenMC's time over ours, and whether each decided."""
    flags = [flag + value for flag, value in pairwise(case["args"]) if flag in ("-D", "-I")]
    # GenMC hands the compiler's flags to a shell. Its estimate of the search is a search of its own.
    peer = ["genmc", *case["genmc"], "-disable-estimation", "--", *map(shlex.quote, flags), case["file"]]
    own = ["axiomatic", *case["args"], "-j", "1", "--timeout", "3600", "--json", case["file"]]
    theirs, ours = (measure(command, seconds, str(folder)) for command in (peer, own))
    record = json.loads(ours.output) if ours.finished else {}
    decided = record.get("verdict") == case["expect"]["verdict"]
    accepted = "No errors were detected" in theirs.output
    counts = re.findall(r"executions (?:explored|seen): (\d+)", theirs.output)
    settings = [flag[2:] for flag in flags if flag.startswith("-D") and not flag[2:].startswith(EVERYWHERE)]
    path = Path(case["file"])
    row(
        " ".join([f"{path.parent.name}/{path.name}".removeprefix("variants/"), *settings[:1]]),
        f"{sum(map(int, counts)):,}" if accepted else "",
        f"{theirs.seconds:.2f}" if accepted else "undecided",
        f"{record['explored']['complete'] + record['explored']['blocked']:,}" if decided else "",
        f"{ours.seconds:.2f}" if decided else "undecided",
        f"{theirs.seconds / ours.seconds:.1f}" if accepted or decided else "",
    )
    return theirs.seconds / ours.seconds, accepted, decided


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU, for each tool and case")
    options = parser.parse_args()
    need("genmc")
    cases = map(json.loads, (options.suite / "expected.jsonl").read_text().splitlines())
    heading("Program", "GenMC's executions", "Seconds", "Our executions", "Seconds", "Ratio")
    results = [compare(options.suite, case, options.seconds) for case in cases if "genmc" in case]
    ratios, accepted, decided = zip(*results, strict=True)
    print(f"\nOf {len(results)}, GenMC decided {sum(accepted)} and we {sum(decided)}.")
    print(f"The geometric mean of the ratios is {geometric_mean(ratios):.2f}, with the limit for a time-out.")


if __name__ == "__main__":
    main()
