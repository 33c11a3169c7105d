"""Times `axiomatic run` beside herd7 on folders of litmus tests, on one core, and times start-up.

python benchmarks/litmus.py tests/ppc tests/x86_64 --kernel tests/lkmm --conf linux-kernel.cfg \\
    --mixed tests/mixed --under herd/libdir/aarch64.cat tests/aarch64
"""

import argparse
import sys
from pathlib import Path

from measure import best_of, heading, need, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--c11", nargs="*", type=Path, default=[], help="folders of C11 tests")
    parser.add_argument("--kernel", nargs="*", type=Path, default=[], help="folders of kernel tests")
    parser.add_argument("--conf", type=Path, help="the kernel's linux-kernel.cfg")
    parser.add_argument("--mixed", nargs="*", type=Path, default=[], help="folders of mixed-size tests")
    parser.add_argument(
        "--under",
        nargs=2,
        action="append",
        default=[],
        metavar=("MODEL", "FOLDER"),
        help="a .cat file for both",
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    need("herd7")
    conf = str(options.conf)
    jobs = [(folder, [], []) for folder in options.folders]
    jobs += [(folder, [], ["-model", "rc11.cat"]) for folder in options.c11]
    jobs += [(f, ["--conf", conf], ["-I", str(Path(conf).parent), "-conf", conf]) for f in options.kernel]
    jobs += [(folder, [], ["-variant", "mixed"]) for folder in options.mixed]
    jobs += [(Path(folder), ["-m", model], ["-model", model]) for model, folder in options.under]
    heading("Tests", "Files", "herd7", "axiomatic", "Ratio", "Our memory")
    smallest = []
    for folder, ours, theirs in jobs:
        paths = sorted(folder.glob("*.litmus"))
        files = list(map(str, paths))
        us, herd = best_of(
            options.rounds, ["axiomatic", "run", "-j", "1", *ours, *files], ["herd7", *theirs, *files]
        )
        ratio = f"{herd.seconds / us.seconds:.1f}"
        row(
            f"{folder.name} under {Path(ours[1]).name}" if "-m" in ours else folder.name,
            len(files),
            f"{herd.seconds:.2f} s",
            f"{us.seconds:.2f} s",
            ratio,
            f"{us.megabytes:.0f} MB",
        )
        if not ours:
            smallest.append((folder.name, str(min(paths, key=lambda path: path.stat().st_size)), theirs))
    print()
    heading("One small test", "herd7", "import click, lark", "axiomatic", "Ours over herd7's")
    libraries = [sys.executable, "-c", "import click, lark"]
    for name, file, theirs in smallest:
        times = herd, _, us = best_of(20, ["herd7", *theirs, file], libraries, ["axiomatic", "run", file])
        row(name, *(f"{each.seconds * 1000:.0f} ms" for each in times), f"{us.seconds / herd.seconds:.1f}")


if __name__ == "__main__":
    main()
