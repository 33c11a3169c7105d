"""Decides robustness by the monitor, or says what stands in the way."""

from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.program.ops import FORK, site_of
from axiomatic.proofs.answers import Conclusion, program_error
from axiomatic.proofs.methods import by
from axiomatic.proofs.robustness.monitor.buffering import Buffering, buffering, loosened
from axiomatic.proofs.robustness.monitor.executions import DivergedError, Execution
from axiomatic.proofs.robustness.monitor.runs import Runs
from axiomatic.proofs.robustness.monitor.search import Run, Search
from axiomatic.proofs.robustness.violations import Question, has_kernel_locks
from axiomatic.support.errors import ObstacleError, UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.lock import has_lock
from axiomatic.targets.profiles import built_in, profile_of

_METHOD = by("axioms monitored")
_ATTEMPTS = 16  # Runs that turn out to be no violation, before the search gives up.


def decide(question: Question) -> Task[Conclusion]:
    _refuse_the_unusual(question)
    program, model = question.program, question.model
    runs = Runs(program)
    found, doubt = yield from _search(question, Search(runs, model))
    buffered = None if found else (yield from buffering(question._replace(against=built_in("sc"))))
    if buffered and any(buffered.early):
        found, other_doubt = yield from _search(question, Search(runs, model, buffered.early))
        doubt = doubt or other_doubt
    if found:
        return found
    if doubt:
        raise doubt
    if buffered and not profile_of(model).orders_dependencies:
        raise ObstacleError(f"no axiom of {model.name} excludes load buffering here")
    if buffered and any(buffered.deciding):
        yield from _prove_loosened(question, buffered)
    return Conclusion(program, model, "robust", _METHOD)


def _refuse_the_unusual(question: Question) -> None:
    program, model = question.program, question.model
    if not facts_of(model).atomic:
        missing = "updates atomic" if facts_of(model).coherent else "each location coherent"
        raise ObstacleError(f"no axiom of {model.name} is known to make {missing}")
    if has_lock(program) or has_kernel_locks(program, model):
        raise UnsupportedError("the monitor does not model locks that are not made of accesses")
    if FORK in program.ops:
        raise UnsupportedError("the monitor does not model operands that run in no fixed order")


def _search(question: Question, search: Search) -> Task[tuple[Conclusion | None, UnsupportedError | None]]:
    """A violation, or else the reason why there may be one all the same."""
    doubts = []
    for run in search.findings():
        if run is None:
            yield
            continue
        try:
            return _confirmed(question, run, may_fold=not search.monitor.inexact), None
        except ObstacleError as doubt:
            doubts.append(doubt)
        if len(doubts) == _ATTEMPTS:
            break
    return None, doubts[0] if doubts else None


def _confirmed(question: Question, run: Run, may_fold: bool) -> Conclusion:
    program, model, against, _ = question
    try:
        execution = Execution(program, run, may_fold)
    except DivergedError:
        raise ObstacleError(f"under {model.name} a value may justify itself") from None
    if not (witness := execution.witness(model)):
        raise ObstacleError(f"the monitor cannot follow all of {_rejecting(execution, model)}")
    if run.fault:
        thread, place = run.fault
        assert place.fault and place.op
        raise program_error(program.threads[thread].sites[site_of(place.op) or 0], place.fault, witness)
    if question.needs_completion or all(map(witness.evaluator.holds, against.axioms)):
        raise ObstacleError(f"some executions are not those of sc, which {against.name} may allow")
    return question.refuted(question.rejection(witness), _METHOD)


def _rejecting(execution: Execution, model: Model) -> str:
    alone = (axiom for axiom in model.axioms if not execution.witness(model.with_axioms([axiom])))
    return next((f"the axiom {axiom.name}" for axiom in alone), f"the choices of {model.name}")


def _prove_loosened(question: Question, buffered: Buffering) -> Task[None]:
    """Only a proof counts, since that program has more executions."""
    looser = question._replace(program=loosened(question.program, buffered), against=built_in("sc"))
    threads = zip(question.program.threads, buffered.deciding, strict=True)
    line = min(thread.sites[site_of(op) or 0].line for thread, own in threads for op in own)
    obstacle = ObstacleError(f"a later write may overtake the read in line {line}, whose value is tested")
    again = yield from buffering(looser)
    if again and any(again.deciding):
        raise obstacle
    runs = Runs(looser.program)
    for early in [[], again.early] if again and any(again.early) else [[]]:
        for run in Search(runs, looser.model, early).findings():
            if run:
                raise obstacle
            yield
