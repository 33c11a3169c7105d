"""Is there a race? Unless the model defines one, it is two writes to a cell that (po | rf)+ misses."""

from functools import partial

from axiomatic.cat.compiler import library
from axiomatic.cat.model import Model
from axiomatic.engines.choose import EngineName
from axiomatic.engines.search import Evaluated
from axiomatic.explorers.queries.races import Races
from axiomatic.explorers.results import Bounded, Proved, Race
from axiomatic.explorers.search import Task
from axiomatic.graphs.algebra import TRUE, Bit, some
from axiomatic.program.analysis import may_fault
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, refuse_faults, without_conditions, witness_for
from axiomatic.proofs.bounded import Unrolled
from axiomatic.proofs.deepening import Deepening
from axiomatic.proofs.portfolio import Argument, Findings, Portfolio
from axiomatic.proofs.thin_air import with_thin_air
from axiomatic.proofs.traces import accepted, reporting_faults
from axiomatic.proofs.truncation import may_pass_bound
from axiomatic.proofs.undefined import possible_checks, racing
from axiomatic.targets.compile import compile_for
from axiomatic.targets.lock import with_lock
from axiomatic.witnesses.explanations import Racing
from axiomatic.witnesses.witness import Witness

# Up to their first race these have the same executions, so the search under SRA decides for all.
_CAUSAL = ("sra", "ra", "wra")

_RACES = library("write-races.cat", {}).definitions["race"]


def races(program: Program, model: Model, options: Options) -> Conclusion:
    """`racy` or `race-free`. The program's conditions and assertions are ignored."""
    bare = without_conditions(program)._replace(crash_claims=(), recovery=None)
    program, model = compile_for(bare, model), with_lock(program, model)
    if model.undefined and not (possible_checks(program, model) or may_fault(program)):
        return Conclusion(program, model, "race-free", "no access is of a kind that can race")
    at_bound = with_thin_air(partial(_Unrolled, model, options.engine), program, model)
    proofs = partial(_proofs, program, model) if model.builtin in _CAUSAL else None
    return Deepening(program, model, options, at_bound, proofs).answer()._replace(unrolled=None)


def _racy(program: Program, witness: Witness, method: str) -> Conclusion:
    pair = (
        racing(witness)[1] if witness.model.undefined else witness.edges(witness.evaluator.value(_RACES))[0]
    )
    explanation = Racing(*pair) if len(pair) == 2 else None
    return Conclusion(program, witness.model, "racy", method, witness=witness, explanation=explanation)


def _has_race(evaluator: Evaluated) -> Bit:
    executed = evaluator.base.executed
    return some(
        bit & executed.get(x, TRUE) & executed.get(y, TRUE)
        for x, row in evaluator.value(_RACES).items()
        for y, bit in row.items()
    )


class _Unrolled:
    """Leaving out an idle iteration only takes away happens-before, so it hides no race of two writes."""

    def __init__(self, model: Model, engine: EngineName, program: Program, bound: int) -> None:
        self.unrolled = Unrolled(program, model, bound, engine)
        self.graph = self.unrolled.graph

    def answer(self) -> Conclusion:
        search, program = self.unrolled.search, self.graph.program
        refuse_faults(self.unrolled.deadlocking if self.graph.faults else search)
        if witness := self.unrolled.race() if search.model.undefined else witness_for(search, 1, _has_race):
            return _racy(program, witness, search.name)
        if may_pass_bound(search):
            return Conclusion(program, search.model, "bounded", search.name, {"unroll": self.unrolled.bound})
        return Conclusion(program, search.model, "race-free", search.name)


def _proofs(program: Program, model: Model) -> Portfolio:
    findings = Findings()

    def explore(backward: bool) -> Task[Conclusion]:
        query = Races(program)
        if not query.is_contended():
            return Conclusion(program, model, "race-free", "no store meets another thread's write")
        method = "backward search" if backward else "state space"
        found: Race | Proved | Bounded = yield from query.backward() if backward else query.forward()
        if isinstance(found, Race):
            return _racy(program, accepted(program, model, found.trace), method)
        return Conclusion(program, model, "race-free", method)

    searches = (reporting_faults(program, model, explore(backward)) for backward in (False, True))
    return Portfolio((Argument(findings.noting_values(search)) for search in searches), findings)
