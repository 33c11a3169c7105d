"""Adds an explanation to the answer of `check`, within a share of the time."""

from collections.abc import Callable
from functools import partial
from time import monotonic

from axiomatic.cat.model import Axiom, Model
from axiomatic.engines.search import Engine, Evaluated
from axiomatic.graphs.algebra import Bit
from axiomatic.graphs.unroll import loops_of
from axiomatic.program.ops import Assert
from axiomatic.program.program import Program, Property
from axiomatic.proofs.answers import Answer, Options, complete
from axiomatic.proofs.bounded import Unrolled
from axiomatic.questions.check import check
from axiomatic.reports.explanations import NO_EXECUTION
from axiomatic.support.clock import OutOfTimeError, TimeLimit, grace, remaining
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.account import Account
from axiomatic.witnesses.breaches import breach
from axiomatic.witnesses.exclusions import exclusion
from axiomatic.witnesses.weakness import sc_cycle
from axiomatic.witnesses.witness import Witness

_LEAST_SHARE = 1.0  # Seconds that explaining may take even if checking took less.
_GRACE = 0.5  # Seconds past the time limit, which a `bounded` verdict has usually used up.
_SMALL_BOUND = 1


def check_and_explain(program: Program, model: Model, options: Options) -> Answer:
    """Explaining gets as much time again as checking took."""
    started = monotonic()
    answer = check(program, model, options)._replace(program=program)  # As written, not as compiled.
    return explained(answer, max(_LEAST_SHARE, monotonic() - started))


def explained(answer: Answer, seconds: float) -> Answer:
    """`answer.program` must not be compiled yet."""
    if answer.verdict == "unknown" or answer.explanation:
        return answer
    work = (
        partial(_why_allowed, answer, answer.witness) if answer.witness else partial(_why_forbidden, answer)
    )
    return explained_by(answer, work, seconds)


def explained_by(answer: Answer, work: Callable[[Account], None], seconds: float = _LEAST_SHARE) -> Answer:
    """Keeps whatever `work` has found when it ends, however it ends."""
    account = Account()
    # Printing a witness evaluates relations, and so must be left some time.
    spare = remaining() / 2 if answer.witness else max(remaining() * 0.8, _GRACE)
    try:
        with grace(spare), TimeLimit(min(seconds, spare)):
            work(account)
    except Exception as error:  # Not even a bug in explaining may cost the verdict.
        cause = "its share of the time ran out" if isinstance(error, OutOfTimeError) else repr(error)
        account.interrupted = True
        account.notes.append(f"The explanation is not complete: {cause}. The verdict stands.")
    return answer._replace(explanation=account, unrolled=None)


def _why_allowed(answer: Answer, witness: Witness, account: Account) -> None:
    for name, raised in answer.model.flags:
        if name not in account.flags and witness.evaluator.holds(raised):
            account.flags[name] = breach(raised, witness)
    if answer.violation == "race":
        return
    account.weakness = sc_cycle(witness)
    if not account.weakness:
        account.notes.append("This needs no weak behaviour: po | rf | co | fr has no cycle.")
    if answer.unrolled and answer.unrolled.model is answer.model:
        _other_flags(account, answer.unrolled.search)


def _why_forbidden(answer: Answer, account: Account) -> None:
    program, model, unrolled = answer.program, answer.model, answer.unrolled
    asserts = any(isinstance(op, Assert) and not op.fault for t in program.threads for op in t.code.ops)
    if not (asserts or program.properties):
        account.notes.append("The program has no condition and no assertion, so there is nothing to reach.")
        if any(loops_of(thread.code) for thread in program.threads):
            return
    deep = answer.verdict == "bounded" and unrolled and unrolled.bound > 2 * _SMALL_BOUND
    checked = bool(unrolled and unrolled.model is model and not deep)
    if not (unrolled and checked):
        unrolled = Unrolled(compile_for(program, model), model, _SMALL_BOUND)
    graph, search = unrolled.graph, unrolled.search
    whole = graph.cut == 0 or (checked and (answer.verdict, answer.method) == ("unreachable", search.name))
    if not whole:
        times = "once" if unrolled.bound == 1 else f"{unrolled.bound} times"
        account.notes.append(f"This explains the executions that repeat no loop more than {times}.")
    ended = complete(graph)
    if whole and ended != 0 and not search.find(ended, symmetric=True):
        account.exclusions.append(exclusion(NO_EXECUTION, graph, model, ended))
        return
    for target in unrolled.targets():
        # A verdict from elsewhere, say one with bounded speculation, need not hold for this unrolling.
        if (target.condition or asserts) and (checked or not target.witness()):
            account.exclusions.append(
                exclusion(_named(target.condition), target.search.graph, model, target.term)
            )
    _other_flags(account, search)


def _named(condition: Property | None) -> str:
    if condition is None:
        return "a failing assertion"
    return f"not ({condition.text})" if condition.quantifier == "forall" else f"({condition.text})"


def _other_flags(account: Account, search: Engine) -> None:
    for name, raised in search.model.flags:
        if name not in account.flags and (
            found := search.find(complete(search.graph), partial(_holds, raised))
        ):
            account.flags[name] = breach(raised, Witness(found, search.model))


def _holds(check: Axiom, evaluator: Evaluated) -> Bit:
    return evaluator.holds(check)
