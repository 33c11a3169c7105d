"""Robustness and repair: beside Trencher, on locks that loop for ever, and on the catalogue.

python benchmarks/fences.py trencher FOLDER    a folder of thread automata; needs `trencher` on PATH
python benchmarks/fences.py locks
python benchmarks/fences.py catalogue

The numbers of fences agree with Trencher's but for locked-flag.txt, where its reduction misses the violation.
It gives no answer for the bakery lock, whose tickets have no bound.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from measure import Measured, best_of, heading, measure, need, row

import axiomatic
from axiomatic.support import catalog

AXIOMATIC = ["-j", "1", "--json"]
MODELS = ("tso", "ra", "power")
LOCKS = {
    "ticket": """
        shared next : 0..N - 1, serving : 0..N - 1, data;
        thread P(i in 1..N) {
          while (true) {
            local mine = faa(next, 1);
            await(serving == mine);
            data = !data;
            serving = mine + 1;
          }
        }""",
    "spin": """
        shared lock, data;
        thread P(i in 1..N) {
          while (true) {
            await(cas(lock, 0, 1));
            data = !data;
            lock = 0;
          }
        }""",
}


def records(run: Measured) -> list[dict]:
    return [json.loads(line) for line in run.output.splitlines() if line.startswith("{")]


def beside_trencher(folder: Path) -> None:
    """The batch is of the files that need fences and on which Trencher finishes."""
    need("trencher")
    heading("File", "Trencher's fences", "Ours", "Trencher's time")
    batch = []
    for path in map(str, sorted(folder.glob("*.txt"))):
        theirs = measure(["trencher", "-f", path], limit=5)
        [ours] = records(measure(["axiomatic", "fence", *AXIOMATIC, "--timeout", "10", path]))
        count = re.search(r"(\d+) total", theirs.output) if theirs.finished else None
        if ours.get("count") != 0 or not count:
            found = ours["count"] if ours.get("verdict") == "repaired" else ours.get("verdict", "error")
            row(Path(path).name, count[1] if count else "no answer", found, f"{theirs.seconds:.2f} s")
            batch += [path] if count else []
    ours, *theirs = best_of(
        3, ["axiomatic", "fence", *AXIOMATIC, *batch], *(["trencher", "-f", p] for p in batch)
    )
    total = sum(run.seconds for run in theirs)
    ratio = ours.seconds / total
    print(f"\n{len(batch)} files: {ours.seconds:.2f} s against {total:.2f} s, a ratio of {ratio:.2f}")


def locks() -> None:
    heading("Lock", "Threads", "Verdict under ra", "Time", "Memory")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in LOCKS.items():
            for threads in (4, 6):
                path = Path(folder, f"{name}.ax")
                path.write_text(f"const N = {threads};{text}")
                run = measure(["axiomatic", "robust", *AXIOMATIC, "-m", "ra", str(path)])
                row(
                    name,
                    threads,
                    records(run)[0]["verdict"],
                    f"{run.seconds:.2f} s",
                    f"{run.megabytes:.0f} MB",
                )


def catalogue() -> None:
    heading("Program", *MODELS)
    for name in catalog.names("programs"):
        if not axiomatic.load(name).asks_about_crashes:
            row(name, *(_cell(name, model) for model in MODELS))


def _cell(name: str, model: str) -> str:
    """With no fence needed, `fence` has done just what `robust` does."""
    run = measure(["axiomatic", "fence", *AXIOMATIC, "-m", model, name])
    [record] = records(run)
    fences = ", ".join(sorted(fence["kind"] for fence in record.get("fences", ())))
    found = (fences or "robust") if record["verdict"] == "repaired" else record["verdict"]
    return f"{found} ({run.seconds:.1f} s)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("trencher").add_argument("folder", type=Path)
    parts.add_parser("locks")
    parts.add_parser("catalogue")
    arguments = parser.parse_args()
    need()
    if arguments.part == "trencher":
        beside_trencher(arguments.folder)
    else:
        {"locks": locks, "catalogue": catalogue}[arguments.part]()
