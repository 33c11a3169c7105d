"""Liveness under transition and memory fairness: is there a reachable state from which the goal is not?"""

from axiomatic.cat.model import Model
from axiomatic.explorers.queries import liveness
from axiomatic.explorers.results import Bounded, Proved, Trap
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.proofs.traces import accepted, reporting_faults
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.explanations import Liveness, Stuck


class Traps:
    """`size` limits the memories that are searched, and leaves out the arguments that need no such limit."""

    def __init__(
        self, program: Program, model: Model, visits: liveness.Visits | None, size: int | None
    ) -> None:
        self.program, self.model, self.visits, self.size = program, model, visits, size
        self.profile, self.portfolio = profile_of(model), Portfolio(program, model)
        self.machine = self.profile.machine or ""

    def answer(self) -> Conclusion:
        searches = [self._by_size()]
        if self.size is None and not self.profile.sequential:
            if not self.profile.causal:  # Store buffers.
                searches.append(self.portfolio.noting_obstacles(self._backward()))
            searches.append(self._by_robustness())
        for search in searches:
            self.portfolio.add(reporting_faults(self.program, self.model, search))
        return self.portfolio.finish()

    def _by_size(self) -> Task[Conclusion]:
        query, size = liveness.Liveness(self.program, self.machine, self.visits), 1
        while isinstance(found := (yield from query.within(size)), Bounded):
            self.portfolio.bound["size"] = size
            if size == self.size:
                raise UnsupportedError("the size bound cut the search")
            size += 1 + size // 2
            size = min(size, self.size or size)
            yield
        return self._conclude(found, by("forward"))

    def _backward(self) -> Task[Conclusion]:
        found = yield from liveness.Liveness(self.program, self.machine, self.visits).decide()
        return self._conclude(found, by("backward"))

    def _by_robustness(self) -> Task[Conclusion]:
        """A robust program has the plain configurations of SC, and the same ways between them."""
        from axiomatic.proofs.robustness.arguments import prove_robust

        robust = yield from prove_robust(self.program, self.model)
        found = yield from liveness.Liveness(self.program, "sc", self.visits).within(0)
        assert not isinstance(found, Bounded)
        return self._conclude(found, by("robust and live", robust))

    def _conclude(self, found: Trap | Proved, method: Method) -> Conclusion:
        program, model = self.program, self.model
        if isinstance(found, Proved):
            return Conclusion(program, model, "holds", method)
        threads = [(program.threads[thread], site) for thread, site in found.stuck]
        report = Liveness(
            "unified", stuck=[Stuck(thread.name, thread.sites[site]) for thread, site in threads]
        )
        witness = accepted(program, model, found.trace)
        return Conclusion(program, model, "fails", method, witness=witness, explanation=report, refutes=True)
