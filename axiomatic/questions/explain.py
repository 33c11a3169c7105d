"""Adds an explanation to the answer of `check`, within a share of the time."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from time import monotonic

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.engines.search import Engine
from axiomatic.program.ops import Assert
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, complete
from axiomatic.proofs.reachability import Reachability
from axiomatic.questions.check import Check, only_unrolls
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.clock import TimeLimit, grace, remaining
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.breaches import breach
from axiomatic.witnesses.exclusions import exclusion
from axiomatic.witnesses.explanations import Account
from axiomatic.witnesses.protections import protections
from axiomatic.witnesses.weakness import sc_cycle
from axiomatic.witnesses.witness import Witness

_LEAST_SHARE = 1.0  # Seconds that explaining may take even if checking took less.
_GRACE = 0.5  # Seconds past the time limit, which a `bounded` verdict has usually used up.
_SMALL_BOUND = 1
_SPECIMEN_EVENTS = 1500  # In all that are tried. In the first, each thread may keep to its own data.


@of_any_sizes(only_unrolls)
def check_and_explain(program: Program, model: Model, options: Options) -> Conclusion:
    """Explaining gets as much time again as checking took."""
    started, checking = monotonic(), Check(model, options)
    answer = checking.answer(program)._replace(program=program)  # As written, not as compiled.
    if answer.verdict == "unknown" or answer.explanation:
        return answer
    if program.image:  # Its proof is the enumeration, and its faults come explained.
        if answer.verdict == "unreachable":
            return _with_protections(answer)
        fails = answer.witness and answer.verdict == "reachable"
        return explained_by(answer, partial(_how_weak, answer)) if fails else answer
    why = partial(_why_allowed, answer.witness) if answer.witness else _why_forbidden
    work = partial(why, answer, checking.decisive)
    return explained_by(answer, work, max(_LEAST_SHARE, monotonic() - started))


def explained_by(
    answer: Conclusion, work: Callable[[Account], None], seconds: float = _LEAST_SHARE
) -> Conclusion:
    """Keeps whatever `work` has found when it ends, however it ends."""
    account = Account()
    # Printing a witness evaluates relations, and so must be left some time.
    spare = remaining() / 2 if answer.witness else max(remaining() * 0.8, _GRACE)
    try:
        with grace(spare), TimeLimit(min(seconds, spare)):
            work(account)
    except Exception as error:  # Not even a bug in explaining may cost the verdict.
        account.interruption = error.with_traceback(None)  # Its frames would keep the solvers alive.
    return answer._replace(explanation=account)


def _why_allowed(
    witness: Witness, answer: Conclusion, unrolled: Reachability | None, account: Account
) -> None:
    for name, raised in answer.model.flags:
        if name not in account.flags and witness.evaluator.holds(raised):
            account.flags[name] = breach(raised, witness)
    if answer.violation == "race":
        return
    account.weakness = sc_cycle(witness)
    account.sequential = account.weakness is None
    if unrolled:
        _other_flags(account, unrolled.search)


def _how_weak(answer: Conclusion, account: Account) -> None:
    from axiomatic.witnesses.runs.projection import Projection

    assert isinstance(answer.witness, Projection)
    account.weakness = sc_cycle(answer.witness)
    account.sequential = account.weakness is None and not answer.witness.selection.omitted


def _with_protections(answer: Conclusion) -> Conclusion:
    """For a C program, by C's rules. So the model must see C's orders."""
    from axiomatic.proofs.enumerated.search import Exploration
    from axiomatic.witnesses.runs.protections import protections_in

    def work(account: Account) -> None:
        events = 0
        for found in Exploration(answer.program, answer.model, "specimen", None).evidence():
            if found and found.finding.kind == "complete":
                account.protections = protections_in(found.names)
                events += len(found.run.events)
            if account.protections or events > _SPECIMEN_EVENTS:
                return

    model, explored = answer.model, answer.explored
    if not (model.undefined and "ACQ" in sets_used(model) and explored and explored.complete):
        return answer
    explained = explained_by(answer, work)
    assert isinstance(explained.explanation, Account)
    return explained if explained.explanation.protections else answer


def _why_forbidden(answer: Conclusion, unrolled: Reachability | None, account: Account) -> None:
    program, model = answer.program, answer.model
    asserts = any(isinstance(op, Assert) and not op.fault for op in program.ops)
    if not (asserts or program.properties):
        account.without_target = True
        if program.has_loops:
            return
    deep = answer.verdict == "bounded" and unrolled and unrolled.bound > 2 * _SMALL_BOUND
    checked = bool(unrolled and not deep)
    if not (unrolled and checked):
        unrolled = Reachability(compile_for(program, model), model, _SMALL_BOUND)
    graph, search = unrolled.graph, unrolled.search
    whole = graph.cut == 0 or (checked and answer.verdict == "unreachable")
    if not whole:
        account.bound = unrolled.bound
    ended = complete(graph)
    if whole and ended != 0 and not search.find(ended, symmetric=True):
        account.exclusions.append(exclusion("end", graph, model, ended))
        return
    for target in unrolled.targets():
        if target.condition and target.condition.fault:
            continue  # The program does not state this claim.
        # A verdict from elsewhere, say one with bounded speculation, need not hold for this unrolling.
        if (target.condition or asserts) and (checked or not target.witness()):
            account.exclusions.append(
                exclusion(target.condition or "assertion", target.search.graph, model, target.term)
            )
    _other_flags(account, search)
    if not any(raised.axiom in model.undefined for raised in account.flags.values()):
        account.protections = protections(search, ended)


def _other_flags(account: Account, search: Engine) -> None:
    for name, raised in search.model.flags:
        goal = methodcaller("holds", raised)
        if name not in account.flags and (found := search.find(complete(search.graph), goal)):
            account.flags[name] = breach(raised, Witness(found, search.model))
