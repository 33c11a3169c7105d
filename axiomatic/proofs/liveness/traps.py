"""Liveness under transition and memory fairness: is there a reachable state from which the goal is not?

The forward search finds the bottom SCCs of the configurations up to a growing size. A larger size can open
both traps and ways out, so it is exact only if the size blocked no step, or none in the trap. The backward
search is exact for finite data. Under ra it finds runs under ra and excludes them under wra, which agree if
no two writes race.
"""

from axiomatic.cat.model import Model
from axiomatic.explorers.queries import liveness
from axiomatic.explorers.queries.traps import search_traps
from axiomatic.explorers.results import Bounded, Proved, Trap
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.liveness.retries import with_new_guesses
from axiomatic.proofs.liveness.sequential import as_under_sc, need_all_of_sc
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
        self.compiled, self.program = program, with_new_guesses(program)
        self.model, self.visits, self.size = model, visits, size
        self.profile, self.portfolio = profile_of(model), Portfolio(self.program, model)

    def answer(self) -> Conclusion:
        searches = [(self._by_size(), 1)] if self.profile.unified_fairness else []
        if self.size is None and not self.profile.sequential:
            if self.profile.unified_fairness:
                searches.append((self.portfolio.noting_obstacles(self._exactly()), 2))  # It goes both ways.
            searches.append((self._by_robustness(), 1))
        for search, share in searches:
            self.portfolio.add(reporting_faults(self.program, self.model, search), share)
        return self.portfolio.finish()

    def _question(self, machine: str | None) -> liveness.Liveness:
        assert machine
        return liveness.Liveness(self.program, machine, self.visits)

    def _by_size(self) -> Task[Conclusion]:
        question, size = self._question(self.profile.machine), 1
        while isinstance(found := (yield from question.within(size)), Bounded):
            self.portfolio.bound["size"] = size
            if size == self.size:
                raise UnsupportedError("the size bound cut the search")
            size += 1 + size // 2
            size = min(size, self.size or size)
            yield
        return self._conclude(found, by("forward"))

    def _exactly(self) -> Task[Conclusion]:
        weaker = None if self.profile.has_backward_search else self.profile.weaker
        found = yield from search_traps(self._question(self.profile.machine), weaker)
        return self._conclude(found, by("backward under weaker", weaker) if weaker else by("backward"))

    def _by_robustness(self) -> Task[Conclusion]:
        """A robust program has the plain configurations of SC, and the same ways between them."""
        try:
            method = yield from as_under_sc(self.compiled, self.model)
        except UnsupportedError as error:
            if self.profile.unified_fairness:
                raise
            raise UnsupportedError(f"this needs a proof of robustness, but {error}") from None
        found = yield from self._question("sc").within(0)
        assert not isinstance(found, Bounded)
        if isinstance(found, Proved):
            need_all_of_sc(self.program, self.model)
        return self._conclude(found, method)

    def _conclude(self, found: Trap | Proved, method: Method) -> Conclusion:
        program, model = self.program, self.model
        if isinstance(found, Proved):
            return Conclusion(program, model, "holds", method)
        stuck = [Stuck(program.threads[n].name, program.threads[n].sites[site]) for n, site in found.stuck]
        # Where there is a coherence order, the witness shows which writes stay.
        staying = {} if model.ordered else found.contested
        shown = {cell: v if isinstance(v, int) else program.spell_pointer(v) for cell, v in staying.items()}
        answer = Conclusion(program, model, "fails", method, witness=accepted(program, model, found.trace))
        return answer._replace(explanation=Liveness("unified", None, stuck, shown or None), refutes=True)
