"""Times a large batch under -j 1 and -j 2, with the peak memory of its largest process.

    python benchmarks/batch.py [--files 100000] [--jobs 1 2]

The inputs are random x86 tests from a fixed seed, nearly all different, so that caches cannot hide growth.
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic

REGISTERS = ("EAX", "EBX", "ECX")
FILES_PER_FOLDER = 1000


def random_test(name: str, chance: random.Random) -> str:
    columns, conditions = [], []
    for thread in range(chance.randint(2, 4)):
        cells = []
        for register in REGISTERS[: chance.randint(2, 3)]:
            location, kind = chance.choice("wxyz"), chance.random()
            if kind < 0.45:
                cells.append(f"MOV [{location}],${chance.randint(1, 9)}")
            elif kind < 0.9:
                cells.append(f"MOV {register},[{location}]")
                conditions.append(f"{thread}:{register}=0")
            else:
                cells.append("MFENCE")
        columns.append([f"P{thread}", *cells, ""][: len(REGISTERS) + 1])
    table = "".join(f" {' | '.join(row)} ;\n" for row in zip(*columns, strict=True))
    condition = " /\\ ".join(conditions or ["x=1"])
    return f"X86 {name}\n{{ x=0; }}\n{table}exists ({condition})\n"


def write_inputs(top: Path, count: int) -> None:
    chance = random.Random(0)
    for number in range(count):
        folder = top / f"{number // FILES_PER_FOLDER:04}"
        folder.mkdir(exist_ok=True)
        (folder / f"t{number:07}.litmus").write_text(random_test(f"t{number}", chance))


def measure(top: Path, count: int, jobs: int) -> tuple[float, float, str]:
    """Seconds, megabytes, and a digest of the output. It fails unless each file has its result, in order."""
    with tempfile.TemporaryFile() as output:
        started = monotonic()
        batch = subprocess.Popen(["axiomatic", "run", "--json", "-j", str(jobs), top], stdout=output)
        _, status, usage = os.wait4(batch.pid, 0)  # Its peak is the largest in the whole tree of processes.
        seconds, digest, answered = monotonic() - started, hashlib.sha256(), 0
        output.seek(0)
        for number, line in enumerate(output):
            record = json.loads(line)
            answered += record["file"].endswith(f"t{number:07}.litmus") and "states" in record
            digest.update(line)
    if status or answered != count:
        sys.exit(
            f"-j {jobs}: {answered} of {count} files answered, status {os.waitstatus_to_exitcode(status)}"
        )
    return seconds, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)), digest.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        write_inputs(Path(top), given.files)
        runs = [measure(Path(top), given.files, jobs) for jobs in given.jobs]
    for jobs, (seconds, megabytes, _) in zip(given.jobs, runs, strict=True):
        print(
            f"-j {jobs}: {seconds:.1f} s, {runs[0][0] / seconds:.2f} times the first, peak {megabytes:.0f} MB"
        )
    if len({digest for *_, digest in runs}) > 1:
        sys.exit("the outputs differ")


if __name__ == "__main__":
    main()
