"""Weakens locks and queues whose orders were all raised to seq_cst, beside a search by GenMC 0.11 on PATH.

That search takes one order at a time, and keeps the weakest that GenMC accepts.

python benchmarks/weaken.py SUITE    a folder with an expected.jsonl of C programs
"""

import argparse
import json
import os
import re
import shlex
import shutil
from contextlib import chdir
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from measure import heading, measure, need, row

import axiomatic
from axiomatic.questions.fence.search import unchanged

PROGRAMS = (
    r"data-structures/(linuxrwlocks|mcs_spinlock|mutex|spinlock|ttaslock|twalock|mpmc-queue|hw-queue)/"
    r"|locks/(ttas|ticketlock|mutex|linuxrwlock|seqlock|clh_mutex|ticket_awnsb_mutex)\.c"
    r"|lfds/(ms|treiber|chase-lev)\.c"
)


class Case:
    def __init__(self, case: dict, seconds: float) -> None:
        self.file, self.arguments, self.seconds = case["file"], case["args"][1:], seconds
        self.flags = [flag + value for flag, value in pairwise(self.arguments) if flag in ("-D", "-I")]

    def read(self):
        """The candidate for the files as they are now."""
        program = axiomatic.load(self.file, cflags=self.flags)
        return unchanged(program, axiomatic.load_model("rc11"), fences=False, orders=True)

    def genmc(self, *options: str) -> tuple[bool | None, float]:
        """Whether it accepts the files, or None if it does not finish or cannot compile them."""
        command = ["genmc", "-rc11", "-disable-estimation", *options, "--", *map(shlex.quote, self.flags)]
        run = measure([*command, self.file], self.seconds)
        if "-disable-ipr to disable" in run.output:  # It refuses unordered writes unless it is told this.
            return self.genmc(*options, "-disable-ipr")
        judged = run.finished and not re.search(r"errors? generated", run.output)
        return ("No errors were detected" in run.output if judged else None), run.seconds

    def one_at_a_time(self, raised) -> float:
        orders, total = {}, 0.0
        for n, site in enumerate(raised.editor.sites):
            for order in site.choices[:-1]:
                save(raised.having(orders | {n: order}))
                accepted, seconds = self.genmc()
                total += seconds
                if accepted:
                    orders[n] = order
                    break
        save(raised)
        return total


def save(candidate) -> None:
    for patch in candidate.patches:
        Path(patch.source.file).write_text(patch.text)


def counts(candidate) -> tuple[int, int]:
    orders = [site.order for site in candidate.editor.sites]
    return orders.count("SC"), len(orders) - orders.count("RLX")


def compare(case: Case) -> tuple[float, float] | None:
    authors = case.read()
    save(authors.having(dict.fromkeys(range(len(authors.editor.sites)), "SC")))
    raised, theirs = case.read(), None
    if case.genmc()[0]:
        theirs = case.one_at_a_time(raised)
    command = ["axiomatic", "weaken", *case.arguments, "-j", "1", "--timeout", "3600", "--json", "--in-place"]
    ours = measure([*command, case.file], 10 * case.seconds)
    is_weakened = ours.finished and json.loads(ours.output).get("verdict") == "weakened"
    name = Path(re.sub(r"/variants/.*", "", case.file)).name
    row(
        name,
        len(raised.editor.sites),
        "{} / {}".format(*counts(authors)),
        "{} / {}".format(*counts(case.read())) if is_weakened else "undecided",
        {True: "yes", False: "no", None: "undecided"}[case.genmc("-disable-instruction-caching")[0]],
        f"{theirs:.1f}" if theirs else "undecided",
        f"{ours.seconds:.1f}",
        f"{theirs / ours.seconds:.1f}" if theirs else "",
    )
    save(authors)
    return (theirs, ours.seconds) if theirs else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seconds", type=float, default=20, help="of CPU, for each run of GenMC")
    parser.add_argument("--only", default=PROGRAMS, help="a pattern for the files")
    options = parser.parse_args()
    need("genmc")
    cases = {}  # The first for each file: the size that its authors chose.
    for case in map(json.loads, (options.suite / "expected.jsonl").read_text().splitlines()):
        if re.search(options.only, case["file"]) and case["expect"].get("verdict") == "unreachable":
            cases.setdefault(case["file"], Case(case, options.seconds))
    heading("Program", "Orders", "Authors'", "Ours", "GenMC accepts", "GenMC's seconds", "Ours", "Ratio")
    with TemporaryDirectory() as folder:
        for part in {Path(os.path.normpath(options.suite.name + "/" + file)).parts[0] for file in cases}:
            shutil.copytree(options.suite.parent / part, Path(folder, part), copy_function=shutil.copyfile)
        for path in (Path(folder, options.suite.name), *Path(folder).glob("**")):
            path.mkdir(exist_ok=True)
            path.chmod(0o700)
        with chdir(Path(folder, options.suite.name)):
            times = list(filter(None, map(compare, cases.values())))
    theirs, ours = map(sum, zip(*times, strict=True))
    print("\nThe counts are of seq_cst orders, and of all that are not relaxed.")
    mean = geometric_mean(a / b for a, b in times)
    print(f"In all, the ratio is {theirs / ours:.1f}; by geometric mean it is {mean:.1f}.")


if __name__ == "__main__":
    main()
