"""The one module that knows PySAT."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import monotonic

import pysolvers
from pysat.solvers import Cadical195 as Backend  # Chosen by benchmarks/solvers.py.

from axiomatic.clock import tick

_SLICE = 0.2  # Seconds between looks at the clock.


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except pysolvers.error:  # How PySAT reports Ctrl-C.
        raise KeyboardInterrupt from None


class Solver:
    def __init__(self) -> None:
        self._solver = Backend()
        self.add = self._solver.add_clause
        self._budget = 500

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        """CaDiCaL cannot be interrupted, so it runs on conflict budgets that are fitted to the clock."""
        while True:
            tick()
            started = monotonic()
            self._solver.conf_budget(self._budget)
            with _interruptible():
                answer: bool | None = self._solver.solve_limited(assumptions)
            if answer is not None:
                return answer
            scale = min(2.0, _SLICE / max(monotonic() - started, 1e-3))
            self._budget = max(200, int(self._budget * scale))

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
    with _interruptible(), RC2(problem, adapt=True, exhaust=True, minz=True) as maxsat:
        solution = maxsat.compute()
    return None if solution is None else {literal for literal in solution if literal in costs}
