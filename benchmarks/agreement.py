"""Runs folders of litmus tests through `axiomatic run` and herd7, and lists where they differ.

    python benchmarks/agreement.py --conf linux/tools/memory-model/linux-kernel.cfg FOLDER...

Two results agree if their states, counts, flags and loop warnings are all equal.
herd7 is given -variant mixed for a test that it refuses for its sizes, and for a mixed-size one that it gets
wrong without. Its logs are kept in the cache, so a later run continues where an earlier one stopped.
Whatever the budget, it runs every test that we refuse.
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import axiomatic
from axiomatic.program.sizes import MixedSizeError
from axiomatic.questions.sizes import require_one_size

HERD_MODELS = {
    "AArch64": "aarch64.cat",
    "ARM": "arm.cat",
    "BPF": "bpf.cat",
    "C11": "rc11.cat",
    "PPC": "ppc.cat",
    "RISCV": "riscv.cat",
    "X86": "x86tso.cat",
    "X86_64": "x86tso-mixed.cat",
}
KERNEL = "kernel"
TESTS_PER_PROCESS = 25
Record = dict[str, Any]


class Test(NamedTuple):
    digest: str  # First, so that sorting shuffles, and a run that stops early has covered a fair sample.
    folder: str
    path: str
    kind: str
    name: str


def tests_in(folder: str) -> Iterator[Test]:
    for path in Path(folder).resolve().rglob("*.litmus"):
        text = path.read_text(errors="replace")
        header = re.search(r"^\s*(\w+)[ \t]+(\S+)", text, re.MULTILINE)
        kind, name = header.groups() if header else ("", "")
        if kind == "C":
            kind = "C11" if re.search(r"memory_order_|atomic_(load|store)\b", text) else KERNEL
        digest = hashlib.sha256(text.encode()).hexdigest()
        yield Test(digest, folder, str(path), kind, name.removesuffix(".litmus"))


def has_mixed_sizes(test: Test) -> bool:
    try:
        if test.kind not in ("C11", KERNEL):
            require_one_size(axiomatic.load(test.path))
    except MixedSizeError:
        return True
    return False


def by_kind(tests: Iterable[Test]) -> dict[str, list[Test]]:
    kinds = defaultdict(list)
    for test in {test.digest: test for test in sorted(tests)}.values():
        kinds[test.kind].append(test)
    return kinds


class Herd:
    """herd7's output for each test: a log, a complaint, or nothing if its time ran out."""

    def __init__(self, cache: Path, conf: Path | None, timeout: float) -> None:
        self.cache, self.conf, self.timeout = cache, conf, timeout
        self.logs: dict[str, str] = dict(map(json.loads, cache.open())) if cache.exists() else {}

    def catch_up(self, tests: list[Test], budget: float) -> None:
        """Runs the tests that the cache lacks, sharing `budget` seconds equally between their kinds."""
        waiting = by_kind(test for test in tests if test.digest not in self.logs)
        spent, deadline = dict.fromkeys(waiting, 0.0), monotonic() + budget
        while (started := monotonic()) < deadline and any(waiting.values()):
            kind = min(filter(waiting.get, waiting), key=spent.__getitem__)
            # A log has only the test's name, so the names in one process must differ.
            chunk = {test.name: test for test in waiting[kind][:TESTS_PER_PROCESS]}
            self._run(list(chunk.values()))
            waiting[kind] = [test for test in waiting[kind] if test.digest not in self.logs]
            spent[kind] += monotonic() - started

    def retry_in_pieces(self, tests: Iterable[Test]) -> None:
        """herd7 does not notice every test that needs the variant."""
        for test in filter(has_mixed_sizes, tests):
            self._run([test], "-variant", "mixed")

    def _run(self, tests: list[Test], *variant: str) -> None:
        if self.conf and tests[0].kind == KERNEL:
            model = ["-I", str(self.conf.parent), "-conf", str(self.conf)]
        else:
            model = ["-model", HERD_MODELS[tests[0].kind]]
        command = ["herd7", "-timeout", str(self.timeout), *model, *variant]
        done = subprocess.run([*command, *(t.path for t in tests)], capture_output=True, errors="replace")
        if done.returncode and len(tests) > 1:
            for test in tests:
                self._run([test], *variant)
            return
        logs = {m[1]: m[0] for m in re.finditer(r"^Test (\S+) .*?^Time ", done.stdout, re.M | re.S)}
        mixed = []
        with self.cache.open("a") as cache:
            for test in tests:
                complaints = "\n".join(line for line in done.stderr.splitlines() if test.path in line)
                if "mixed-size test" in complaints and not variant:
                    mixed.append(test)
                    continue
                self.logs[test.digest] = logs.get(test.name) or complaints
                print(json.dumps([test.digest, self.logs[test.digest]]), file=cache)
        if mixed:
            self._run(mixed, "-variant", "mixed")


def our_records(tests: list[Test], conf: Path | None, options: list[str]) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for kind, group in by_kind(tests).items():
        with tempfile.NamedTemporaryFile("w") as index:
            print(*(test.path for test in group), sep="\n", file=index, flush=True)
            model = ["--conf", str(conf)] if kind == KERNEL else []
            command = ["axiomatic", "run", "--json", *model, *options, f"@{index.name}"]
            lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
        records |= {test.digest: json.loads(line) for test, line in zip(group, lines, strict=True)}
    return records


def herd_record(log: str) -> Record:
    lines = log.splitlines()
    count = int(lines[1].split()[1])
    _, _, observation, positive, negative = lines[-2].split()
    return {
        "states": lines[2 : 2 + count],
        "observation": observation,
        "positive": int(positive),
        "negative": int(negative),
        "flags": sorted(line.split()[1] for line in lines if line.startswith("Flag ")),
        "loop": lines[2 + count].startswith("Loop"),
    }


def comparable(record: Record) -> Record:
    """Without the order of the states, and without the numbers of symbols such as S7, which are arbitrary."""
    states = {frozenset(re.sub(r"=S\d+;", "=S;", state).split()) for state in record["states"]}
    return record | {"states": states}


def judge(ours: Record, log: str | None) -> tuple[str, str]:
    """A test's column in the table, and a remark if it deserves a look."""
    answered = log is not None and log.startswith("Test ")
    if "error" in ours:
        reason = ours["error"].partition("error: ")[2].partition("\n")[0]
        return "both refuse" if log and not answered else "we refuse", reason
    if "states" not in ours:
        return "we time out", ours["method"]
    if log is None:
        return "herd7 not run", ""
    if not answered:
        return "herd7 refuses" if log else "herd7 times out", ""
    mine, theirs = comparable(ours), comparable(herd_record(log))
    different = [key for key in theirs if mine[key] != theirs[key]]
    return "differ" if different else "agree", ", ".join(different)


def report(tests: list[Test], ours: dict[str, Record], logs: dict[str, str]) -> bool:
    """Prints the remarks, then a Markdown table. Returns whether any results differ."""
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for test in sorted(tests, key=lambda test: test.path):
        column, remark = judge(ours[test.digest], logs.get(test.digest))
        rows[f"{test.folder} {test.kind}"][column] += 1
        if remark:
            print(f"{column}: {test.path}: {remark}")
    rows["All"] = total = sum(rows.values(), Counter())
    columns = sorted(total)
    print("", "Folder", "tests", *columns, "", sep=" | ")
    print(" |" + " --- |" * (len(columns) + 2))
    for name, row in rows.items():
        print("", name, row.total(), *(row[column] for column in columns), "", sep=" | ")
    return "differ" in total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--conf", type=Path, help="the kernel's .cfg; without it, kernel tests are left out")
    parser.add_argument("--cache", type=Path, default=Path("herd7-logs.jsonl"), help="one for each --conf")
    parser.add_argument("--herd-timeout", type=float, default=2, help="CPU seconds for each test")
    parser.add_argument("--budget", type=float, default=float("inf"), help="seconds for herd7 in all")
    parser.add_argument("--herd-only", action="store_true", help="only fill the cache")
    parser.add_argument("--covered", action="store_true", help="leave out the tests that herd7 has not run")
    parser.add_argument("--options", default="--timeout 10", help="for axiomatic run")
    given = parser.parse_args()
    if not shutil.which("herd7"):
        parser.error("herd7 is not on PATH")
    kinds = [*HERD_MODELS, *([KERNEL] if given.conf else [])]
    tests = [test for folder in given.folders for test in tests_in(folder) if test.kind in kinds]
    herd = Herd(given.cache, given.conf, given.herd_timeout)
    herd.catch_up(tests, given.budget)
    if given.covered:
        tests = [test for test in tests if test.digest in herd.logs]
    if not given.herd_only:
        ours = our_records(tests, given.conf, given.options.split())
        herd.catch_up([test for test in tests if "error" in ours[test.digest]], float("inf"))
        herd.retry_in_pieces(
            t for t in tests if judge(ours[t.digest], herd.logs.get(t.digest))[0] == "differ"
        )
        sys.exit(report(tests, ours, herd.logs))


if __name__ == "__main__":
    main()
