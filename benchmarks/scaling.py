"""Times `axiomatic check` against size, beside herd7 and GenMC, and plots it (with matplotlib).

python benchmarks/scaling.py --plot docs/images/scaling.svg

Each tool goes up the sizes until it passes the limit. Ratios are at the largest size that the peer finished.

herd7 has -speedcheck true. It has no spin loops, so its locks use a filter. GenMC has no Power model, so its
chain uses RA. With symmetry GenMC explores one execution of a lock, whereas we encode all its threads, at a
cubic cost.
"""

import argparse
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import families
from measure import heading, measure, need, row

import axiomatic.support.catalog


class Family(NamedTuple):
    sizes: list[int]
    model: str
    ours: Callable[[int], str]
    herd: Callable[[int], str] | None  # The same question as a litmus test.
    genmc: Callable[[int, bool], str]  # In C, with or without symmetry.
    verdict: str = "unreachable"


_THREADS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 32]
_LINE = [4, 8, 10, 12, 14, 16, 18, 20, 24, 32, 64]
FAMILIES = {
    "ring": Family(_LINE, "tso", families.ring, families.ring, families.ring_c),
    "chain": Family(_LINE, "power", families.chain, families.chain, families.chain_c),
    "history": Family(
        [12, 16, 18, 20, 24, 32, 36, 40, 44, 48, 64, 96, 128, 192],
        "ra",
        families.history,
        families.history,
        families.history_c,
        "reachable",
    ),
    "writers": Family(
        [*range(8, 19), 32, 64], "ra", families.writers, families.writers_litmus, families.writers_c
    ),
    "seqlock": Family(_THREADS, "ra", families.seqlock, families.seqlock_litmus, families.seqlock_c),
    "spinlock": Family(_THREADS, "ra", families.spinlock, families.spinlock_litmus, families.spinlock_c),
    "ticket": Family(_THREADS, "ra", families.ticket, families.ticket_litmus, families.ticket_c),
}
UNITS = {"history": "accesses", "writers": "accesses", "seqlock": "rounds + readers"}
TOOLS = ("axiomatic", "herd7", "GenMC", "GenMC with symmetry")


def job(tool: str, family: Family, size: int) -> tuple[list[str], str, str, str]:
    """The command, the input's name and text, and a pattern for the right answer."""
    reachable = family.verdict == "reachable"
    if tool == "axiomatic":
        text = family.ours(size)
        name = "test.ax" if text.startswith("shared") else "test.litmus"
        return ["axiomatic", "check", "--no-explain", "-m", family.model], name, text, f": {family.verdict}"
    if tool == "herd7":
        model = ["-model", axiomatic.support.catalog.path("ra", "models")] if family.model == "ra" else []
        command = ["herd7", "-speedcheck", "true", *model]
        return command, "test.litmus", family.herd(size), r"(?m)^Ok" if reachable else r"(?m)^No"
    symmetric = tool != "GenMC"
    # GenMC has no Power model. Its chain uses releases and acquires, which compile to lwsync.
    command = ["genmc", "--tso" if family.model == "tso" else "--ra", "--disable-estimation"]
    command += [] if symmetric else ["--disable-sr"]
    command += ["--disable-ipr"] if reachable else []  # It refuses unordered writes otherwise.
    return command, "test.c", family.genmc(size, symmetric), "Safety violation" if reachable else "No errors"


def series(tool: str, family: Family, limit: float) -> dict[int, float]:
    times = {}
    if tool == TOOLS[-1] and family.genmc(4, True) == family.genmc(4, False):
        return times
    for size in family.sizes:
        command, name, text, expected = job(tool, family, size)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_text(text)
            measured = measure([*command, name], limit, folder)
        if not measured.finished or "unknown" in measured.output:
            break
        if not re.search(expected, measured.output):
            raise SystemExit(
                f"{tool} at size {size} did not give the right answer:\n{measured.output[-500:]}"
            )
        times[size] = measured.seconds
    return times


def compare(name: str, tool: str, theirs: dict[int, float], ours: dict[int, float]) -> None:
    beyond = [size for size in ours if size not in theirs]
    next_size = f"{ours[beyond[0]]:.2f} s at {beyond[0]}" if beyond else ""
    # A peer that finishes every size is compared at the last two.
    for size in list(theirs)[-1 if beyond else -2 :]:
        ratio = theirs[size] / ours.get(size, float("inf"))
        shown = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}"
        row(
            name,
            tool,
            size,
            f"{theirs[size]:.2f} s",
            f"{ours.get(size, float('inf')):.2f} s",
            shown,
            next_size,
        )


def plot(results: dict[str, dict[str, dict[int, float]]], path: str) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, grid = pyplot.subplots(2, 4, figsize=(12, 6), sharey=True, layout="constrained")
    lines = {}
    for axes, (name, by_tool) in zip(grid.flat, results.items(), strict=False):
        for n, (tool, times) in enumerate(by_tool.items()):
            [lines[tool]] = axes.loglog(times.keys(), times.values(), f"C{n}{'os^v'[n]}-", markersize=4)
        sizes = FAMILIES[name].sizes
        axes.set(title=name, xlabel=UNITS.get(name, "threads"))
        axes.set_xticks(sizes[::2], map(str, sizes[::2]))
        axes.set_xticks([], minor=True)
    for axes in grid[:, 0]:
        axes.set_ylabel("seconds of CPU")
    grid.flat[-1].axis("off")
    grid.flat[-1].legend(lines.values(), lines.keys(), loc="center")
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--limit", type=float, default=30, help="seconds for each run")
    parser.add_argument("--plot", metavar="FILE")
    options = parser.parse_args()
    need("herd7", "genmc")
    heading("Family", "Peer", "Size", "Peer's time", "Ours", "Ratio", "Ours where the peer first gives up")
    results = {}
    for name in options.families:
        results[name] = {tool: series(tool, FAMILIES[name], options.limit) for tool in TOOLS}
        for tool in (tool for tool in TOOLS[1:] if results[name][tool]):
            compare(name, tool, results[name][tool], results[name]["axiomatic"])
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
