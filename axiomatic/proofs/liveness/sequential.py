"""What the liveness of SC says about other models.

A robust program has no other executions than those of SC, so it can have no other way to hang. It has all of
them if the model allows them.

Under unified fairness a trap of SC carries over if the program is robust and the axioms accept the way into
it. Under memory fairness a hang of SC needs only that the model allows all of SC. Store-conditionals and,
under memory fairness, weak compare-exchanges are not covered.
"""

from axiomatic.cat.model import Model
from axiomatic.cat.sequential import allows_sc
from axiomatic.explorers.queries.fair_cycles import search_fair_cycles
from axiomatic.explorers.results import Proved
from axiomatic.program.ops import Update
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.traces import accepted
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.explanations import Liveness, Stuck


def as_under_sc(program: Program, model: Model) -> Task[Method]:
    """Gives up unless the program has no other executions than those of SC."""
    from axiomatic.proofs.robustness.arguments import prove_robust

    if profile_of(model).sequential:
        return by("forward")
    return by("robust and live", (yield from prove_robust(program, model)))


def need_all_of_sc(program: Program, model: Model) -> None:
    whole_updates = any(isinstance(op, Update) and op.write_tags is None for op in program.ops)
    if not (profile_of(model).includes_sc or allows_sc(model, whole_updates)):
        raise UnsupportedError(f"{model.name} is not known to allow all that sc does")


def by_fair_cycles(program: Program, model: Model) -> Task[Conclusion]:
    """Termination under memory fairness, which under SC asks only that every thread keep running."""
    found = yield from search_fair_cycles(program)
    if isinstance(found, Proved):
        return Conclusion(program, model, "holds", (yield from as_under_sc(program, model)))
    need_all_of_sc(program, model)  # The witness shows only one round.
    stuck = [
        Stuck(program.threads[n].name, program.threads[n].sites[site], repeated=found.repeated.get(n, 0))
        for n, site in found.stuck
    ]
    method = by("forward" if profile_of(model).sequential else "hangs under sc")
    answer = Conclusion(program, model, "fails", method, witness=accepted(program, model, found.trace))
    return answer._replace(explanation=Liveness("memory", stuck=stuck), refutes=True)
