"""Times `separate` and `generate`, and has herd7, on PATH, judge what `generate` writes.

python benchmarks/synthesis.py [pairs | axioms | suites]
"""

import argparse
import json
import re
from tempfile import TemporaryDirectory
from time import process_time

from measure import heading, measure, need, row

import axiomatic
from axiomatic.targets.profiles import PROFILES

PAIRS = ("tso sc", "pso tso", "ra sra", "wra ra", "sra tso", "power aarch64", "riscv rc11")
LANGUAGES = {
    "tso": "X86_64",
    "power": "PPC",
    "aarch64": "AArch64",
    "riscv": "RISCV",
    "arm": "ARM",
    "aarch32": "AArch32",
    "bpf": "BPF",
}


def pairs() -> None:
    heading("Allows", "Forbids", "Accesses", "Test", "Seconds")
    for first, second in map(str.split, PAIRS):
        run = measure(["axiomatic", "separate", "-m", first, "-m", second, "--json"])
        record = json.loads(run.output)
        row(first, second, record["accesses"], record["test"].split()[1], f"{run.seconds:.1f}")


def axioms() -> None:
    heading("Model", "Without", "Verdict", "Accesses", "Seconds")
    for name in PROFILES:
        whole = axiomatic.load_model(name)
        language = "X86_64" if name == "sc" else LANGUAGES.get(name)  # In C, an update is one event.
        for axiom in dict.fromkeys(axiom.name for axiom in whole.axioms):
            started = process_time()
            less = whole.without(frozenset({axiom}))
            found = axiomatic.separate(less, whole, language=language, timeout=None)
            row(name, axiom, found.verdict, found.accesses, f"{process_time() - started:.1f}")


def suites() -> None:
    need("herd7")
    heading("Model", "Tests of up to four accesses", "Seconds", "Never, says herd7")
    for model, language in LANGUAGES.items():
        with TemporaryDirectory() as folder:
            run = measure(
                ["axiomatic", "generate", "-m", model, "--language", language, "-o", folder, "--json"]
            )
            files = json.loads(run.output)["files"]
            options = ["-model", "aarch32.cat"] if model == "aarch32" else []
            never = re.findall(r"(?m)^Observation \S+ Never", measure(["herd7", *options, *files]).output)
            row(model, len(files), f"{run.seconds:.1f}", len(never))


def main() -> None:
    parts = {"pairs": pairs, "axioms": axioms, "suites": suites}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    need()
    for part in [parts[chosen]] if chosen else parts.values():
        part()


if __name__ == "__main__":
    main()
