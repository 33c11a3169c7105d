"""Times the SAT engine with each of PySAT's solvers that can run on a budget.

python benchmarks/solvers.py

Four of them are within a tenth of each other in total. We use CaDiCaL 1.9.5, which is the fastest or tied on
three of the five programs.
"""

from time import process_time

import families
from measure import heading, row
from pysat import solvers

import axiomatic
from axiomatic.engines.sat import solver

SOLVERS = ("Cadical195", "Cadical153", "Glucose42", "MapleChrono", "Minisat22")
LIMIT = 15
FIBONACCI = """shared i = 1, j = 1;
thread A { for (k in 1..6) i = i + j; } thread B { for (k in 1..6) j = j + i; }
forall (i <= 377 && j <= 377);"""
SUM = """shared held, total;
thread T(i in 1..7) { await(cas(held, 0, 1)); total = total + i; held = 0; }
forall (total == 28);"""
JOBS = {
    "history of 384, sc": (axiomatic.parse(families.history(384)), "sc"),
    "history of 384, ra": (axiomatic.parse(families.history(384, seed=2)), "ra"),
    "7 unlike threads and a lock, tso": (axiomatic.parse(SUM, "sum.ax"), "tso"),
    "racing Fibonacci, tso": (axiomatic.parse(FIBONACCI, "fibonacci.ax"), "tso"),
    "Treiber's stack, power": (axiomatic.load("treiber"), "power"),
}


def main() -> None:
    heading("Seconds of CPU", *SOLVERS)
    for name, (program, model) in JOBS.items():
        cells = []
        for backend in SOLVERS:
            solver.Backend = getattr(solvers, backend)
            started = process_time()
            verdict = axiomatic.check(program, model, engine="sat", unroll=3, timeout=LIMIT).verdict
            cells.append(f"over {LIMIT}" if verdict == "unknown" else f"{process_time() - started:.1f}")
        row(name, *cells)


if __name__ == "__main__":
    main()
