"""Decides robustness by the monitor, or says what stands in the way."""

from axiomatic.cat.content import sees_registers
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.graphs.kernel import may_wait_for_open_section
from axiomatic.program.ops import FORK, site_of
from axiomatic.program.program import Program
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
from axiomatic.targets.profiles import profile_of

_METHOD = by("axioms monitored")
_ATTEMPTS = 32  # Runs that turn out to be no violation, before the search gives up.


def decide(question: Question) -> Task[Conclusion]:
    _refuse_the_unusual(question)
    program, model = question.program, question.model
    hunt, runs = _Hunt(question), Runs(program)
    if found := (yield from hunt.through(Search(runs, model), program)):
        return found
    if buffered := (yield from buffering(question, [runner.reached for runner in runs.runners])):
        if any(buffered.early) and (
            found := (yield from hunt.through(Search(runs, model, buffered.early), program))
        ):
            return found
        if any(buffered.deciding) and (found := (yield from _with_free_tests(hunt, buffered))):
            return found
        if not profile_of(model).orders_dependencies:
            hunt.doubts.append(f"no axiom of {model.name} excludes load buffering here")
    if hunt.doubts:
        raise ObstacleError(hunt.doubts[0])
    return Conclusion(program, model, "robust", _METHOD)


def _refuse_the_unusual(question: Question) -> None:
    program, model = question.program, question.model
    if not facts_of(model).atomic:
        missing = "updates atomic" if facts_of(model).coherent else "each location coherent"
        raise ObstacleError(f"no axiom of {model.name} is known to make {missing}")
    if has_lock(program) or has_kernel_locks(program, model):
        raise UnsupportedError("the monitor does not model locks that are not made of accesses")
    if sees_registers(model):
        raise UnsupportedError("the monitor has no register events")
    if program.bytewise:
        raise UnsupportedError("the monitor does not model mixed-size accesses")
    if FORK in program.ops:
        raise UnsupportedError("the monitor does not model operands that run in no fixed order")


class _Hunt:
    """Puts what searches find before the axioms. `doubts` says why finding nothing would be no proof."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.doubts: list[str] = []

    def through(self, search: Search, program: Program, doubt: str | None = None) -> Task[Conclusion | None]:
        """The runs must be of `program` too. If one is not, that is for the reason `doubt`."""
        attempts = 0
        for run in search.findings():
            if run:
                try:
                    return self._confirmed(run, program, may_fold=not search.monitor.inexact)
                except DivergedError:
                    self.doubts.append(
                        doubt or f"under {self.question.model.name} a value may justify itself"
                    )
                except ObstacleError as obstacle:
                    self.doubts.append(doubt or str(obstacle))
                if (attempts := attempts + 1) == _ATTEMPTS:
                    break
            yield
        return None

    def _confirmed(self, run: Run, program: Program, may_fold: bool) -> Conclusion:
        question, execution = self.question, Execution(program, run, may_fold)
        _, model, against, _ = question
        if may_wait_for_open_section([own.events for own in execution.graph.runs]):
            raise ObstacleError("the monitor does not model grace periods")
        if not (witness := execution.witness(model)):
            raise ObstacleError(f"the monitor cannot follow all of {_rejecting(execution, model)}")
        if run.fault:
            thread, place = run.fault
            if run.program is not program:  # The true values may not lead there.
                raise DivergedError
            assert place.fault and place.op
            raise program_error(program.threads[thread].sites[site_of(place.op) or 0], place.fault, witness)
        if question.needs_completion or all(map(witness.evaluator.holds, against.axioms)):
            raise ObstacleError(f"{against.name} may allow the executions that sc does not")
        return question.refuted(question.rejection(witness), _METHOD)


def _rejecting(execution: Execution, model: Model) -> str:
    alone = (axiom for axiom in model.axioms if not execution.witness(model.with_axioms([axiom])))
    return next((f"the axiom {axiom.name}" for axiom in alone), f"the choices of {model.name}")


def _with_free_tests(hunt: _Hunt, buffered: Buffering) -> Task[Conclusion | None]:
    program, model, _, _ = hunt.question
    threads = zip(program.threads, buffered.deciding, strict=True)
    line = min(thread.sites[site_of(op) or 0].line for thread, own in threads for op in own)
    doubt = f"a later write may overtake the read in line {line}, whose value is tested"
    loose, strict = loosened(program, buffered)
    everywhere = [range(len(thread.code.ops)) for thread in loose.threads]
    again, runs = (yield from buffering(hunt.question._replace(program=loose), everywhere)), Runs(loose)
    if again and any(again.deciding):
        hunt.doubts.append(doubt)
    if (
        again
        and any(again.early)
        and (found := (yield from hunt.through(Search(runs, model, again.early), strict, doubt)))
    ):
        return found
    return None if hunt.doubts else (yield from hunt.through(Search(runs, model), strict, doubt))
