"""Starts with no order, and raises those that counterexamples call for. Then tries each step down.

So only the last candidate needs a whole proof. The steps down also cover the orders whose accesses are not
known, such as constants and the kernel's primitives. If the search from below ends without a proof, they
start from the source.
"""

from collections.abc import Sequence
from functools import partial

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, ProgramError, Verdict, unknown
from axiomatic.proofs.methods import by
from axiomatic.proofs.undefined import Undefined
from axiomatic.questions.check import check
from axiomatic.questions.fence.candidates import Candidate
from axiomatic.questions.fence.counterexamples import Offer
from axiomatic.questions.fence.judge import Decide, Judge, strength
from axiomatic.questions.fence.raising import raising
from axiomatic.questions.fence.search import cheapest, unchanged
from axiomatic.questions.weaken.descent import SHARE, Descent, orders_up_to
from axiomatic.questions.weaken.results import Weakening
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import SourceError


def weaken(program: Program, models: Sequence[Model], options: Options, live: bool) -> Weakening:
    _refuse_others(program)
    questions = [partial(_safe, model) for model in models] + [partial(_ends, m) for m in models if live]
    judge = Judge([partial(_despite_errors, question) for question in questions], options)
    try:
        reader = next((model for model in models if model.macros), models[0])
        source = unchanged(program, reader, fences=False, orders=True)
        fixed = source.fixed_orders()
        descent = _from_below(judge, models, source)
        if descent is None or descent.answer.verdict == "bounded":
            with TimeLimit(remaining() / 2 if descent else None):
                answer = Judge(questions, options).asked(program)
            if answer.witness or (answer.verdict == "unknown" and descent is None):
                return Weakening(answer._replace(program=program, refutes=bool(answer.witness)), models, live)
            if descent is None or strength(answer) > strength(descent.answer):
                descent = Descent(judge, models, source, answer)
    except LimitError as limit:
        return Weakening(unknown(program, models[0], limit), models, live)
    kept, candidate = descent.finish(), descent.candidate
    # Without a change, all that there is to claim is that none is possible.
    open_steps = (k.conclusion for k in kept if k.conclusion and not k.is_needed and not candidate.orders)
    answer = next(open_steps, descent.answer)
    proved: Verdict = "weakened" if candidate.orders else "minimal"
    verdict = answer.verdict if answer.verdict in UNDECIDED else proved
    answer = answer._replace(program=program, verdict=verdict, explanation=None)
    orders = [candidate.order_of(n) for n in range(len(descent.sites)) if n not in descent.unused]
    return Weakening(
        answer, models, live, candidate, kept, len(orders) - orders.count("RLX") + len(fixed), fixed
    )


def _refuse_others(program: Program) -> None:
    start = program.source.span(0)
    if program.language not in ("C", "ax"):
        raise SourceError(start, f"weaken is for C, C++ and .ax; {program.language} has no orders")
    if program.asks_about_crashes:
        raise SourceError(start, "weaken is not for programs that ask about crashes")


def _from_below(judge: Judge, models: Sequence[Model], source: Candidate) -> Descent | None:
    """At the traced sites: the fewest seq_cst, then the fewest others, then the fewest fences and acq_rel."""
    traced = {n: site for n, site in enumerate(source.editor.sites) if site.traced}
    unit = 2 * len(traced) + 1
    offered = [
        raising(source, n, order, unit * (unit if order == "SC" else 1) + (order == "ACQ_REL") + is_fence)
        for n, site in traced.items()
        for is_fence in ["fence" in site.roles]
        for order in orders_up_to(site, site.order, models)[1:]
    ]
    with TimeLimit(remaining() * SHARE):
        answer, candidate, bad = cheapest(
            source.having(dict.fromkeys(traced, "RLX")), Offer((), offered), judge
        )
    return None if bad or answer.verdict == "unknown" else Descent(judge, models, candidate, answer, traced)


def _safe(model: Model, program: Program, options: Options) -> Conclusion:
    return check(program, model, options)


def _ends(model: Model, program: Program, options: Options) -> Conclusion:
    from axiomatic.questions.live import live

    # Only memory fairness has an engine and a loop bound.
    return live(program, model, options, None, None if options == Options() else "memory", None)


def _despite_errors(decide: Decide, program: Program, options: Options) -> Conclusion:
    """Weaker orders may lead to something that is not modelled. That is a reason to keep the stronger."""
    try:
        return decide(program, options)
    except ProgramError as error:
        undefined = Undefined(error.fault.violation or "misuse", error.fault.message, (error.span,))
        answer = Conclusion(program, error.witness.model, "undefined", by("fault"), witness=error.witness)
        return answer._replace(undefined=undefined)
