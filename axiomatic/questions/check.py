"""Can the target be reached?"""

from functools import partial
from typing import TYPE_CHECKING

from axiomatic.cat.model import Model
from axiomatic.loading import model_named
from axiomatic.program.analysis import may_fault
from axiomatic.program.ops import Assert, streams
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, ProgramError, program_error
from axiomatic.proofs.bounded import Unrolled
from axiomatic.proofs.deepening import Deepening
from axiomatic.proofs.thin_air import with_thin_air
from axiomatic.proofs.undefined import Undefined, possible_checks
from axiomatic.support.errors import InputError
from axiomatic.targets.compile import compile_for

if TYPE_CHECKING:
    from axiomatic.proofs.portfolio import Portfolio

METHODS = ("unroll", "forward", "backward", "robustness", "weaker", "stronger")


def check(program: Program, model: Model, options: Options) -> Conclusion:
    """Deepens the unrolling, with the proofs for loops beside it, until one decides or a limit comes."""
    _refuse_conflicts(model, options)
    try:
        answer = _check(
            program._replace(properties=program.property_faults + program.properties), model, options
        )
        if answer.witness and answer.claim and answer.claim.fault:
            error = program_error(*answer.claim.fault, answer.witness)
            error.explanation = answer.explanation
            raise error
        return answer
    except ProgramError as error:
        violation, message = error.fault
        if violation is None:
            raise
        answer = Conclusion(program, model, "undefined", "a fault", witness=error.witness, refutes=True)
        undefined = Undefined(violation, message, (error.span,))
        return answer._replace(undefined=undefined, explanation=error.explanation)


def _check(program: Program, model: Model, options: Options) -> Conclusion:
    if program.asks_about_crashes or (
        model.builtin == "ex86" and any(streams(t.code) for t in program.threads)
    ):
        from axiomatic.proofs.persistency.safety import check_persistent

        return check_persistent(program, model, options)
    if model.builtin == "ex86":  # What is left of it is TSO, which has more proofs.
        return check(program._replace(property_faults=()), model_named("tso"), options)._replace(model=model)
    compiled = compile_for(program, model)
    answer = _decide(compiled, model, options)
    if answer.verdict == "reachable" and not answer.refutes:
        return _with_claims(answer, options)
    return answer


def _refuse_conflicts(model: Model, options: Options) -> None:
    if options.speculation is not None and model.builtin != "speculative":
        raise InputError(f"error: --speculation is for the model speculative, not for {model.name}")
    unrolls = options.unroll is not None or options.engine != "auto"
    if unrolls and options.method not in (None, "unroll"):
        raise InputError(f"error: --unroll and --engine mean bounded search, not --method {options.method}")
    if options.speculation is not None and (unrolls or options.method == "unroll"):
        raise InputError("error: a search of the unrolled program cannot bound --speculation")


def _decide(program: Program, model: Model, options: Options) -> Conclusion:
    proofs = partial(_proofs, program, model, options)
    at_bound = with_thin_air(lambda part, bound: Unrolled(part, model, bound, options.engine), program, model)
    if options.method is None and options.speculation is None:
        return Deepening(program, model, options, at_bound, proofs).answer()
    if options.method != "unroll":
        portfolio = proofs()
        answer = portfolio.finish(Conclusion(program, model, "unknown", ""))
        if options.method or answer.verdict != "unknown" or not portfolio.findings.obstacle:
            return answer
        # There is no finite set of guesses. What the axioms say holds for any number of pending reads.
        answer = Deepening(program, model, options, at_bound).answer()
        return portfolio.qualified(answer) if answer.verdict in UNDECIDED else answer
    return Deepening(program, model, options, at_bound).answer()


def _proofs(program: Program, model: Model, options: Options) -> "Portfolio":
    from axiomatic.proofs.safety.arguments import portfolio

    return portfolio(program, model, options)


def _with_claims(reached: Conclusion, options: Options) -> Conclusion:
    """An `exists` that is soon reached must not hide a claim that fails later, or undefined behaviour."""
    if reached.unrolled and reached.unrolled.graph.cut == 0:  # It has tried the claims first.
        return reached
    program = reached.program
    claims = tuple(claim for claim in program.properties if claim.quantifier != "exists")
    operations = (op for thread in program.threads for op in thread.code.ops)
    asserts = any(isinstance(op, Assert) for op in operations)
    if not (claims or asserts or may_fault(program) or possible_checks(program, reached.model)):
        return reached
    answer = _decide(program._replace(properties=claims), reached.model, options)
    if answer.verdict in UNDECIDED:
        method = f"{reached.method}; the claims are {answer.verdict}: {answer.method}"
        return reached._replace(method=method, bound=answer.bound, settled=False)
    return answer if answer.witness else reached


def formula(program: Program, model: Model, bound: int) -> str:
    """In DIMACS form, the question whether the last of the program's targets is reached within `bound`."""
    from axiomatic.engines.sat.search import Sat

    *_, target = Unrolled(compile_for(program, model), model, bound, "sat").targets()
    assert isinstance(target.search, Sat)
    return target.search.dimacs(target.term)
