"""Can two writes to one location be unordered by happens-before, which is (po | rf)+?"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.engines.captions import place
from axiomatic.engines.choose import Engine, search_for
from axiomatic.engines.execution import Execution, Link, Step
from axiomatic.engines.search import Evaluated
from axiomatic.explorers.races import Races
from axiomatic.explorers.results import Bounded, Proved, Race
from axiomatic.explorers.search import Search
from axiomatic.graphs.algebra import TRUE, Bit, some
from axiomatic.graphs.graph import Graph
from axiomatic.mappings.compile import compile_for
from axiomatic.mappings.lock import with_lock
from axiomatic.program.program import Program
from axiomatic.questions.bounded import without_spins
from axiomatic.questions.common import Answer, Options, may_pass_bound, refuse_faults, without_conditions
from axiomatic.questions.deepening import Deepening
from axiomatic.questions.portfolio import Argument, Findings, Portfolio
from axiomatic.questions.proofs.thin_air import with_thin_air
from axiomatic.questions.proofs.witnesses import accepted, reporting_faults

# Up to their first race these have the same executions, so the search under SRA decides for all.
_CAUSAL = ("sra", "ra", "wra")

_WRITES = nodes.primitive("W", is_set=True)
_OWN_WRITES = nodes.difference(_WRITES, nodes.primitive("IW", is_set=True))
_HB = nodes.plus(nodes.union(nodes.PO, nodes.RF))
_CONFLICTS = nodes.intersection(nodes.sequence(_OWN_WRITES, nodes.LOC, _OWN_WRITES), nodes.EXT)
_RACES = nodes.difference(_CONFLICTS, nodes.union(_HB, nodes.inverse(_HB)))


class Racing(NamedTuple):
    """The two writes of a witness that race."""

    first: Step
    second: Step

    @property
    def cycle(self) -> Sequence[Link]:
        return [(self.first, "race", self.second)]

    def lines(self) -> list[str]:
        writes = " and at ".join(map(place, (self.first, self.second)))
        return [f"The writes to {self.first.location} at {writes} race: neither happens before the other."]

    def record(self) -> dict[str, Any]:
        return {"location": self.first.location, "race": [self.first.id, self.second.id]}


def races(program: Program, model: Model, options: Options) -> Answer:
    """`racy` or `race-free`. The program's conditions and assertions are ignored."""
    program, model = compile_for(without_conditions(program), model), with_lock(program, model)
    at_bound = with_thin_air(partial(_Unrolled, model, options.engine), program, model)
    proofs = partial(_proofs, program, model) if model.builtin in _CAUSAL else None
    return Deepening(program, model, options, at_bound, proofs).answer()._replace(unrolled=None)


def _racy(program: Program, witness: Execution, method: str) -> Answer:
    racing = Racing(*witness.edges(witness.evaluator.value(_RACES))[0])
    return Answer(program, witness.model, "racy", method, witness=witness, explanation=racing)


def _has_race(evaluator: Evaluated) -> Bit:
    executed = evaluator.base.executed
    return some(
        bit & executed.get(x, TRUE) & executed.get(y, TRUE)
        for x, row in evaluator.value(_RACES).items()
        for y, bit in row.items()
    )


class _Unrolled:
    """Leaving out an idle iteration only takes away happens-before, so it hides no race."""

    def __init__(self, model: Model, engine: Engine, program: Program, bound: int) -> None:
        self.bound, self.graph = bound, Graph(program, without_spins(model, bound))
        self.search = search_for(self.graph, model, engine)

    def answer(self) -> Answer:
        search, program = self.search, self.graph.program
        refuse_faults(search)
        if found := search.find(1, _has_race, symmetric=True):
            return _racy(program, Execution(found, search.model), search.name)
        if may_pass_bound(search):
            return Answer(program, search.model, "bounded", search.name, {"unroll": self.bound})
        return Answer(program, search.model, "race-free", search.name)


def _proofs(program: Program, model: Model) -> Portfolio:
    findings = Findings()

    def explore(backward: bool) -> Search[Answer]:
        query = Races(program)
        if not query.is_contended():
            return Answer(program, model, "race-free", "no store meets another thread's write")
        method = "backward search" if backward else "state space"
        found: Race | Proved | Bounded = yield from query.backward() if backward else query.forward()
        if isinstance(found, Race):
            return _racy(program, accepted(program, model, found.trace), method)
        return Answer(program, model, "race-free", method)

    searches = (reporting_faults(program, model, explore(backward)) for backward in (False, True))
    return Portfolio((Argument(findings.noting_values(search)) for search in searches), findings)
