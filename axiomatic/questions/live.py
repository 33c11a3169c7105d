"""Puts the question of liveness to the method that its fairness needs."""

from functools import partial
from typing import Literal, TypeAlias

from axiomatic.cat.model import Model
from axiomatic.explorers.queries.liveness import Visits
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, without_conditions
from axiomatic.proofs.liveness import traps
from axiomatic.proofs.liveness.retries import with_retries
from axiomatic.proofs.liveness.waits import has_waits, with_waits
from axiomatic.proofs.methods import by
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.errors import InputError, SourceError
from axiomatic.targets.compile import compile_for
from axiomatic.targets.kernel import with_lock_words
from axiomatic.targets.profiles import PROFILES, profile_of
from axiomatic.witnesses.explanations import Liveness

Fairness: TypeAlias = Literal["unified", "memory"]


@of_any_sizes()
def live(
    program: Program,
    model: Model,
    options: Options,
    visits: str | None,
    fairness: Fairness | None,
    size: int | None,
) -> Conclusion:
    """`holds` or `fails`. The program's conditions and assertions are ignored."""
    if model.unsplit and (fairness == "unified" or (visits, size) != (None, None)):
        raise SourceError(program.source.span(0), "unified fairness is not for mixed-size accesses")
    if fairness is None:
        usual = profile_of(model).unified_fairness or (visits, size) != (None, None)
        fairness = "unified" if usual and not program.image else "memory"
    if fairness == "unified" and program.image:
        raise SourceError(program.source.span(0), "a C program is checked under memory fairness, not unified")
    _refuse_conflicts(model, options, visits, fairness, size)
    answer = _decided(program, model, options, visits, fairness, size)
    report = answer.explanation if isinstance(answer.explanation, Liveness) else Liveness(fairness)
    method = by("fairness", answer.method, fairness)
    return answer._replace(method=method, explanation=report._replace(visits=visits))


def _decided(
    program: Program, model: Model, options: Options, visits: str | None, fairness: Fairness, size: int | None
) -> Conclusion:
    if program.image:
        from axiomatic.proofs.enumerated.verdicts import termination

        return termination(program, model, options)
    program = with_lock_words(without_conditions(program), model)
    program = compile_for(with_retries(program), model)
    _refuse_other_waits(program, model, options, fairness)
    if options.engine == "enumerate":
        from axiomatic.proofs.enumerated.plain import deepened
        from axiomatic.proofs.enumerated.targets import hangs

        return deepened(program, model, options, partial(hangs, program, model))
    if fairness == "memory":
        from axiomatic.proofs.deepening import Deepening
        from axiomatic.proofs.liveness.spins import Spinning

        at_bound = partial(Spinning, model, options.engine)
        if has_waits(program):
            return Deepening(with_waits(program), model, options, at_bound).answer()
        proofs = None if program.bytewise else partial(_proofs, program, model)
        return Deepening(program, model, options, at_bound, proofs).answer()
    return traps.Traps(program, model, None if visits is None else _label(program, visits), size).answer()


def _proofs(program: Program, model: Model) -> Portfolio:
    from axiomatic.proofs.enumerated.targets import hangs
    from axiomatic.proofs.liveness.sequential import by_fair_cycles
    from axiomatic.proofs.traces import reporting_faults

    portfolio = Portfolio(program, model)
    portfolio.add(hangs(program, model, None))
    portfolio.add(reporting_faults(program, model, by_fair_cycles(program, model)))
    return portfolio


def _refuse_conflicts(
    model: Model, options: Options, visits: str | None, fairness: str, size: int | None
) -> None:
    if fairness == "memory":
        if visits is not None or size is not None:
            raise InputError("error: memory fairness decides termination only, without --visits or --size")
    elif fairness != "unified":
        raise InputError(f"error: the fairness is unified or memory, not {fairness}")
    elif size is not None and not profile_of(model).unified_fairness:
        known = ", ".join(name for name, profile in PROFILES.items() if profile.unified_fairness)
        raise InputError(f"error: --size is for {known}, not for {model.name}")
    elif options.unroll is not None or options.engine != "auto":
        raise InputError("error: --unroll and --engine are for --fairness memory; the bound here is --size")
    elif size is not None and size < 1:
        raise InputError("error: --size must be at least 1")


def _refuse_other_waits(program: Program, model: Model, options: Options, fairness: str) -> None:
    """Only loops and assumptions are seen to block, so any other way to wait would pass for progress."""
    if program.language == "automata" and fairness == "memory":
        raise SourceError(program.source.span(0), "thread automata have no spin loops; use unified fairness")
    if has_waits(program) and (fairness != "memory" or "rcu-link" not in model.definitions):
        message = f"live needs the kernel's model for its locks and grace periods, and {model.name} is not it"
        raise SourceError(program.source.span(0), message)
    if has_waits(program) and options.engine == "enumerate":
        raise SourceError(program.source.span(0), "--engine enumerate has no kernel locks or grace periods")


def _label(program: Program, visits: str) -> Visits:
    known = {
        f"{thread.name}@{label}": Visits(n, label)
        for n, thread in enumerate(program.threads)
        for label in thread.code.labels
        if not label.startswith("$")
    }
    if visits not in known:
        offer = f"it has {', '.join(known)}" if known else "it has no labels"
        raise SourceError(program.source.span(0), f"the program has no THREAD@LABEL {visits}; {offer}")
    return known[visits]
