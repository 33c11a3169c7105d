"""Proofs and fences for locks that loop for ever, beside Memorax.

    python benchmarks/proofs.py MEMORAX/doc/examples

Our side runs the programs in locks/. Memorax finds one fence set, in its register-free form.

Our locks are thread templates, so one fence serves both threads, where Memorax places each thread's. Its
compare-and-swap is a full fence under PSO and ours is SPARC's, so our CLH lock has a store fence.
"""

import json
import os
import re
from pathlib import Path

import click
from measure import Measured, heading, measure, need, row

LOCKS = Path(__file__).with_name("locks")
RMM = {"bakery": "bakery.bound2", "lamport-fast": "lamport_fast"}
ABSTRACTIONS = {"tso": "sb", "pso": "hsb"}
CASES = [
    *(("check", "clh", model) for model in ABSTRACTIONS),
    *(
        ("fence", lock, model)
        for model in ABSTRACTIONS
        for lock in ("peterson", "dekker", "dijkstra", "bakery", "lamport-fast")
    ),
]


def ours(question: str, lock: str, model: str, limit: int) -> tuple[Measured, str]:
    aim = ["--for", "safety"] if question == "fence" else []
    run = measure(["axiomatic", question, str(LOCKS / f"{lock}.ax"), "-m", model, "--json", *aim], limit)
    record = json.loads(run.output.splitlines()[0]) if run.finished else {}
    return run, f"{record['count']} fences" if "count" in record else record.get("verdict", "")


def memorax(question: str, rmm: str, model: str, limit: int) -> tuple[Measured, str]:
    command = ["reach"] if question == "check" else ["fencins", "--max-solutions", "1"]
    run = measure(["memorax", *command, "-a", ABSTRACTIONS[model], "--rff", rmm], limit)
    if found := re.search(r"Reachable: *(Yes|No)", run.output):
        return run, "reachable" if found[1] == "Yes" else "unreachable"
    found = re.search(r"#0: {(.*)}", run.output)
    return run, f"{len(found[1].split(','))} fences" if found else ""


@click.command(help=__doc__)
@click.argument("examples", type=click.Path(exists=True, file_okay=False))
@click.option("--limit", default=30, help="Seconds of CPU for one run.")
@click.option("--only", default="", metavar="REGEX", help="Matched against, say, 'fence bakery tso'.")
def main(examples: str, limit: int, only: str) -> None:
    need("memorax")
    heading("Question", "Answer", "axiomatic, s", "Memorax's answer", "Memorax, s", "Ratio")
    for question, lock, model in (case for case in CASES if re.search(only, " ".join(case))):
        mine, answer = ours(question, lock, model, limit)
        theirs, other = memorax(question, os.path.join(examples, f"{RMM.get(lock, lock)}.rmm"), model, limit)
        over, under = ("", "") if theirs.finished else ("over ", "under ")
        times = f"{mine.seconds:.2f}", other, f"{over}{theirs.seconds:.2f}"
        row(f"{question} {lock}, {model}", answer, *times, f"{under}{mine.seconds / theirs.seconds:.3f}")


if __name__ == "__main__":
    main()
