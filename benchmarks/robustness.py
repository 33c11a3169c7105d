"""Robustness of programs that loop for ever, by the monitor alone and by default.

    python benchmarks/robustness.py locks      each choice of sync, lwsync or nothing at three places
    python benchmarks/robustness.py counters   violations that lie behind a counter
    python benchmarks/robustness.py random     random loops of three threads, on three variables
    python benchmarks/robustness.py special    beside the searches that were made for TSO, PSO and RA

Times are CPU seconds within one process.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import product
from random import Random
from statistics import median
from time import process_time

import click
from measure import heading, row

import axiomatic

LOCKS = {
    "Peterson": """shared want[2], victim;
        thread P(i in 0..1) { while (true) {
          want[i] = 1; FIRST victim = i; SECOND
          await(want[1 - i] == 0 || victim != i); THIRD
          want[i] = 0;
        } }""",
    "Dekker": """shared want[2], turn;
        thread P(i in 0..1) { while (true) {
          want[i] = 1; FIRST
          while (want[1 - i] == 1) { SECOND
            if (turn != i) { want[i] = 0; THIRD await(turn == i); want[i] = 1; FIRST }
          }
          turn = 1 - i; THIRD want[i] = 0;
        } }""",
}
FENCES = ("", "fence(lwsync);", "fence(sync);")
COUNTERS = {
    "In a register of each thread": """shared v[2];
        thread P(i in 0..1) { local n, r; while (n < COUNT && any(0, 1)) n++;
          if (n == COUNT) { v[i] = 1; r = v[1 - i]; } }""",
    "Shared, before the cycle": """shared count, data, flag;
        thread W { while (count < COUNT) count = count + 1; data = 1; flag = 1; }
        thread R { local r; await(count == COUNT); r = flag; r = data; }""",
    "Shared, within the cycle": """shared count, x, y;
        thread A { local r; x = 1; while (faa(count, 1) < COUNT) {} r = y; }
        thread B { local r; y = 1; fence(); r = x; }""",
    "Before load buffering": """shared count, x, y;
        thread A { local r; while (count < COUNT) count = count + 1; r = x; y = 1; }
        thread B { local r; r = y; x = r; }""",
}


def timed(text: str, model: str, limit: float, method: str | None = None, **more: bool) -> tuple[str, float]:
    program, start = axiomatic.parse(text, "benchmark.ax"), process_time()
    answer = axiomatic.robust(program, model, method=method, timeout=limit, **more)
    str(answer.explanation)
    return answer.verdict, process_time() - start


def summary(results: Iterable[tuple[str, float]]) -> list[object]:
    verdicts, seconds = zip(*results, strict=True)
    counts = Counter(verdicts)
    undecided = len(verdicts) - counts["robust"] - counts["not-robust"]
    return [
        counts["robust"],
        counts["not-robust"],
        undecided,
        f"{median(seconds):.2f}",
        f"{max(seconds):.2f}",
    ]


def random_loops(random: Random, model: str) -> str:
    fences = ["fence();"] * 5 + ["fence(lwsync);"] * 2 * (model == "power") + [""]

    def access() -> str:
        cell = random.choice("xyz")
        return random.choice([f"r = {cell};", f"{cell} = r;", f"{cell} = {random.randrange(4)};"])

    def statement() -> str:
        guarded = f"if ({random.choice('xyz')} == {random.randrange(4)}) {{ {access()} {access()} }}"
        return f"{random.choice([access(), access(), guarded])} {random.choice(fences)}"

    bodies = (" ".join(statement() for _ in range(random.randint(2, 4))) for _ in range(3))
    threads = (f"thread T{n} {{ local r; while (true) {{ {body} }} }}\n" for n, body in enumerate(bodies))
    return "shared x, y, z;\n" + "".join(threads)


@click.command(help=__doc__)
@click.argument("table", type=click.Choice(["locks", "counters", "random", "special"]))
@click.option("--limit", default=20.0, help="Seconds for one program.")
@click.option("--count", default=100, help="Random programs.")
def main(table: str, limit: float, count: int) -> None:
    columns = "Robust", "Not robust", "Undecided", "Median, s", "Most, s"
    if table == "locks":
        heading("Lock", *columns)
        for name, text in LOCKS.items():
            fenced = (
                text.replace("FIRST", a).replace("SECOND", b).replace("THIRD", c)
                for a, b, c in product(FENCES, repeat=3)
            )
            row(name, *summary(timed(each, "power", limit, "monitor") for each in fenced))
    elif table == "counters":
        heading("Counter", "Verdict", "Monitor, s", "Default, s")
        for name, text in COUNTERS.items():
            text = text.replace("COUNT", "10000")
            alone, default = (timed(text, "power", limit, m, computation=True) for m in ("monitor", None))
            row(name, *{alone[0], default[0]}, f"{alone[1]:.1f}", f"{default[1]:.1f}")
    elif table == "random":
        heading("Model", *columns)
        for model in ("power", "aarch64", "riscv", "rc11"):
            row(model, *summary(timed(random_loops(Random(n), model), model, limit) for n in range(count)))
    else:
        heading("Model", "Its own search, s", "Monitor, s", "Ratio")
        texts = [
            axiomatic.load(name).source.text for name in ("bakery", "chase-lev", "mcs", "ticket", "treiber")
        ]
        for model in ("tso", "pso", "ra"):
            own, general = (sum(timed(t, model, limit, m)[1] for t in texts) for m in (None, "monitor"))
            row(model, f"{own:.2f}", f"{general:.2f}", f"{general / own:.1f}")


if __name__ == "__main__":
    main()
