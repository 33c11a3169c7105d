"""Times `axiomatic run` beside herd7 on folders of litmus tests, on one core, and times start-up.

python benchmarks/litmus.py tests/ppc tests/x86_64 --kernel tests/lkmm --conf linux-kernel.cfg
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
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    need("herd7")
    conf = str(options.conf)
    jobs = [(folder, [], []) for folder in options.folders]
    jobs += [(folder, [], ["-model", "rc11.cat"]) for folder in options.c11]
    jobs += [(f, ["--conf", conf], ["-I", str(Path(conf).parent), "-conf", conf]) for f in options.kernel]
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
            folder.name,
            len(files),
            f"{herd.seconds:.2f} s",
            f"{us.seconds:.2f} s",
            ratio,
            f"{us.megabytes:.0f} MB",
        )
        if not ours:
            smallest.append((folder.name, min(paths, key=lambda path: path.stat().st_size)))
    print()
    heading("One small test", "import click, lark", "axiomatic", "Ratio")
    for name, path in smallest:
        base, us = best_of(20, [sys.executable, "-c", "import click, lark"], ["axiomatic", "run", str(path)])
        row(
            name,
            f"{base.seconds * 1000:.0f} ms",
            f"{us.seconds * 1000:.0f} ms",
            f"{us.seconds / base.seconds:.2f}",
        )


if __name__ == "__main__":
    main()
