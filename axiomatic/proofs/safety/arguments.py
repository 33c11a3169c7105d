"""Which arguments apply to a model, and what each concludes."""

from collections.abc import Callable, Iterator
from itertools import count

from axiomatic.cat.model import Model
from axiomatic.explorers.queries.races import search_races
from axiomatic.explorers.queries.reachability import search_backward, search_forward
from axiomatic.explorers.results import (
    Bounded,
    FaultError,
    Proved,
    Reachable,
    UnsupportedError,
)
from axiomatic.explorers.search import Task, first_answer
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.portfolio import Argument, Findings, Portfolio
from axiomatic.proofs.traces import reachable, reporting_faults
from axiomatic.proofs.undefined import possible_checks
from axiomatic.support.errors import InputError

_Found = Reachable | Proved | Bounded
_Explorer = Callable[..., Task[_Found]]

_BACKWARD = ("sc", "tso", "pso", "sra", "wra", "speculative")
_FORWARD = (*_BACKWARD, "ra")
_WEAKER = {"tso": "pso", "sra": "wra", "ra": "wra"}
_STRONGER = {"ra": "sra", "wra": "sra"}
_SIDELINE = 0.3  # The share of an argument that is a short cut where another is sure to decide.


def portfolio(program: Program, model: Model, options: Options) -> Portfolio:
    """`program` must be compiled for `model` already."""
    arguments = _Arguments(program, model, options.speculation)
    offered = list(arguments.offered())
    chosen = [
        Argument(reporting_faults(program, model, search), share)
        for method, search, share in offered
        if options.method in (None, method)
    ]
    if options.method and not chosen:
        known = ", ".join(["unroll", *(method for method, _, _ in offered)])
        raise InputError(f"error: the method {options.method} does not apply to {model.name}; it has {known}")
    return Portfolio(chosen, arguments.findings)


class _Arguments:
    def __init__(self, program: Program, model: Model, speculation: int | None) -> None:
        self.program, self.model, self.speculation = program, model, speculation
        self.name = model.builtin or ""  # Explorers know nothing of a model that the user wrote or changed.
        self.findings = Findings()

    def offered(self) -> Iterator[tuple[str, Task[Conclusion], float]]:
        """Each one's name for --method, its search and its share of the time."""
        name = self.name
        aside = _SIDELINE if name in _BACKWARD else 1
        if name in _FORWARD:
            yield "forward", self._own(search_forward, "state space"), 2
        if name in _BACKWARD:
            yield "backward", self._own(search_backward, "backward search"), _SIDELINE if name == "sc" else 2
        if name != "sc":
            yield "robustness", self._by_robustness(), 1
        if name in _WEAKER:
            yield "weaker", self._by_weaker(_WEAKER[name]), aside
        if name in _STRONGER:
            yield "stronger", self._by_stronger(_STRONGER[name]), aside

    def _own(self, explorer: _Explorer, method: str) -> Task[Conclusion]:
        """The model's own explorer. Only speculation can bound it."""
        for limit in count(1) if self.speculation is None else [self.speculation]:
            found = yield from self.findings.noting_values(
                explorer(self.program, self.name, speculation=limit)
            )
            if not isinstance(found, Bounded):
                return self._conclude(found, method, method)
            bound = self.findings.bound
            bound["speculation"] = max(limit, bound.get("speculation", 0))
            yield
        return Conclusion(self.program, self.model, "bounded", method, bound={"speculation": limit})

    def _by_robustness(self) -> Task[Conclusion]:
        """A robust program has only the executions of SC, and every built-in model allows all of those."""
        from axiomatic.proofs.safety.robustness import prove_robust

        try:
            found = yield from first_answer(*self._searches("sc"))
            if isinstance(found, Proved):
                if possible_checks(self.program, self.model):
                    raise UnsupportedError("an execution of SC can have a data race too")
                robust = yield from prove_robust(self.program, self.model)
                return self._conclude(found, f"{robust}, and safe under sc", "")
        except FaultError:
            if self.name:
                raise
        if not self.name:  # A replay has no dependencies, by which such a model might reject it.
            raise UnsupportedError("the program is not safe under sc")
        return self._conclude(found, "", "reachable under sc")

    def _by_weaker(self, weaker: str) -> Task[Conclusion]:
        found = yield from first_answer(*self._searches(weaker))
        return self._conclude(found, f"safe under the weaker {weaker}", f"found under {weaker}, and allowed")

    def _by_stronger(self, stronger: str) -> Task[Conclusion]:
        """Without write-write races under SRA, the three causal models agree (Lahav and Boker 2022)."""
        found = yield from first_answer(*self._searches(stronger))
        if isinstance(found, Proved) and not isinstance((yield from search_races(self.program)), Proved):
            raise UnsupportedError(f"safe under {stronger}, but with a write-write race")
        safe = f"safe under {stronger}, and no write-write race"
        return self._conclude(found, safe, f"reachable under the stronger {stronger}")

    def _searches(self, name: str) -> list[Task[_Found]]:
        return [
            search_forward(self.program, name),
            self.findings.noting_values(search_backward(self.program, name)),
        ]

    def _conclude(self, found: _Found, safe: str, unsafe: str) -> Conclusion:
        if isinstance(found, Reachable):
            return reachable(self.program, self.model, found, unsafe)
        assert isinstance(found, Proved)
        return Conclusion(self.program, self.model, "unreachable", safe)
