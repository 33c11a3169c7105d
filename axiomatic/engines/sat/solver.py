"""The one module that knows PySAT."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

from pysat.solvers import Cadical195 as Backend  # Chosen by benchmarks/solvers.py.
from pysat.solvers import MainThread

from axiomatic.support.clock import tick

_SLICE = 0.2  # Seconds between looks at the clock.


@contextmanager
def _python_keeps_signals() -> Iterator[None]:
    """In what it takes for the main thread, PySAT handles Ctrl-C by a longjmp out of the solver.

    That leaves the signal blocked for good, and the heap in any state. Python's handler can wait for a slice.
    """
    check = MainThread.check
    if not check():
        yield
        return
    try:
        MainThread.check = lambda: False
        yield
    finally:
        MainThread.check = check


class _Slices:
    """CaDiCaL cannot be interrupted, so solvers run on conflict budgets that are fitted to the clock."""

    def __init__(self, solver: Any) -> None:
        self._allow, self._attempt = solver.conf_budget, solver.solve_limited
        self._budget = 500

    def solve(self, assumptions: Sequence[int] = (), **_: object) -> bool:
        while True:
            tick()
            started = monotonic()
            self._allow(self._budget)
            with _python_keeps_signals():
                answer: bool | None = self._attempt(assumptions)
            if answer is not None:
                return answer
            scale = min(2.0, _SLICE / max(monotonic() - started, 1e-3))
            self._budget = max(200, int(self._budget * scale))


class Solver:
    def __init__(self) -> None:
        self._solver = Backend()
        self.add = self._solver.add_clause
        self.prefer = self._solver.set_phases
        self.solve = _Slices(self._solver).solve

    def true_literals(self) -> set[int]:
        return set(self._solver.get_model() or ())

    def __del__(self) -> None:
        self._solver.delete()


def cheapest(clauses: Iterable[Sequence[int]], costs: Mapping[int, int]) -> set[int] | None:
    """The true variables of a solution in which they cost least, or None if there is no solution."""
    from pysat.examples.rc2 import RC2
    from pysat.formula import WCNF

    problem = WCNF()
    for clause in clauses:
        if not clause:
            return None
        problem.append(list(clause))
    for variable, cost in costs.items():
        problem.append([-variable], weight=cost)
    tick()
    with _python_keeps_signals(), RC2(problem, adapt=True, exhaust=True, minz=True) as maxsat:
        # RC2 has no time limit of its own. Its releases differ in which of the two they call.
        maxsat.oracle.solve = maxsat.oracle.solve_limited = _Slices(maxsat.oracle).solve
        solution = maxsat.compute()
    return None if solution is None else {literal for literal in solution if literal in costs}
