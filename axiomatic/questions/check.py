"""Can the target be reached?"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from axiomatic.cat.model import Model
from axiomatic.program.analysis import may_fault
from axiomatic.program.ops import Assert, streams
from axiomatic.program.program import Program
from axiomatic.proofs.answers import (
    UNDECIDED,
    Conclusion,
    Options,
    ProgramError,
    only_claims,
    program_error,
    refuse_image,
    with_claims,
)
from axiomatic.proofs.deepening import Deepening
from axiomatic.proofs.methods import by
from axiomatic.proofs.reachability import Reachability
from axiomatic.proofs.safety.arguments import Arguments
from axiomatic.proofs.undefined import Undefined, possible_checks
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.errors import InputError, SourceError
from axiomatic.targets.compile import compile_for
from axiomatic.targets.profiles import built_in, profile_of

if TYPE_CHECKING:
    from axiomatic.proofs.portfolio import Portfolio


def only_unrolls(program: Program, options: Options) -> bool:
    """Whether the whole program is unrolled before any other search begins."""
    others = options.method or options.speculation is not None or options.engine == "enumerate"
    return not (others or program.has_loops or program.asks_about_crashes)


@of_any_sizes(only_unrolls)
def check(program: Program, model: Model, options: Options) -> Conclusion:
    """Deepens the unrolling, with the proofs for loops beside it, until one decides or a limit comes."""
    return Check(model, options).answer(program)


class Check:
    def __init__(self, model: Model, options: Options) -> None:
        _refuse_conflicts(model, options)
        self.model, self.options = model, options
        self.decisive: Reachability | None = None  # The search that answered. Explaining goes on with it.

    def answer(self, program: Program) -> Conclusion:
        if program.image:
            from axiomatic.proofs.enumerated.verdicts import safety

            return safety(program, self.model, self.options)
        try:
            answer = self._check(program._replace(properties=program.property_faults + program.properties))
            if answer.witness and answer.claim and answer.claim.fault:
                error = program_error(*answer.claim.fault, answer.witness)
                error.explanation = answer.explanation
                raise error
            return answer
        except ProgramError as error:
            violation, message = error.fault
            if violation is None:
                raise
            self.decisive = None
            answer = Conclusion(
                program, self.model, "undefined", by("fault"), witness=error.witness, refutes=True
            )
            undefined = Undefined(violation, message, (error.span,))
            return answer._replace(undefined=undefined, explanation=error.explanation)

    def _check(self, program: Program) -> Conclusion:
        model, simpler = self.model, profile_of(self.model).without_crashes
        if model.unsplit and program.asks_about_crashes:
            raise SourceError(program.source.span(0), "crashes are not for mixed-size accesses")
        if program.asks_about_crashes or (simpler and any(streams(t.code) for t in program.threads)):
            from axiomatic.proofs.persistency.safety import check_persistent

            return check_persistent(program, model, self.options)
        if simpler:  # It has more proofs.
            answer = check(program._replace(property_faults=()), built_in(simpler), self.options)
            return answer._replace(model=model)
        answer, self.decisive = self._decide(program, compile_for(program, model))
        if answer.verdict != "reachable" or answer.refutes:
            return answer
        tried_claims_first = self.decisive and self.decisive.graph.cut == 0
        claims = only_claims(answer.program)
        if tried_claims_first or not _may_go_wrong(claims, model):
            return answer
        broken, search = self._decide(only_claims(program), claims)
        if broken.witness:
            self.decisive = search
        return with_claims(answer, broken)

    def _decide(self, source: Program, program: Program) -> tuple[Conclusion, Reachability | None]:
        model, options = self.model, self.options
        arguments = Arguments(source, program, model, options)
        proofs, rival = arguments.all, arguments.rivals

        def at_bound(bound: int, program: Program) -> Reachability:
            return Reachability(program, model, bound, options.engine)

        def looser() -> Program | None:
            from axiomatic.proofs.last_retries import with_last_retries

            return with_last_retries(program, model)

        def unrolled(proofs: "Callable[[], Portfolio] | None") -> tuple[Conclusion, Reachability | None]:
            deepening = Deepening(program, model, options, at_bound, proofs, rival, looser)
            return deepening.answer(), deepening.decisive

        if options.engine == "enumerate":
            from axiomatic.proofs.enumerated.plain import deepened
            from axiomatic.proofs.enumerated.targets import Targets

            return deepened(
                program, model, options, lambda bound: Targets(program, model, bound).answer()
            ), None
        if options.method == "unroll":
            return unrolled(None)
        if options.method is None and options.speculation is None:
            return unrolled(proofs)
        portfolio = proofs()
        answer = portfolio.finish()
        if options.method or answer.verdict != "unknown" or not portfolio.obstacle:
            return answer, None
        # There is no finite set of guesses. What the axioms say holds for any number of pending reads.
        answer, search = unrolled(None)
        return portfolio.qualified(answer) if answer.verdict in UNDECIDED else answer, search


def _may_go_wrong(program: Program, model: Model) -> bool:
    asserts = any(isinstance(op, Assert) for op in program.ops)
    return bool(program.properties or asserts or may_fault(program) or possible_checks(program, model))


def _refuse_conflicts(model: Model, options: Options) -> None:
    if options.speculation is not None and not profile_of(model).speculates:
        raise InputError(f"error: --speculation is for speculative and speculative-tso, not for {model.name}")
    unrolls = options.unroll is not None or options.engine != "auto"
    if unrolls and options.method not in (None, "unroll"):
        raise InputError(f"error: --unroll and --engine mean bounded search, not --method {options.method}")
    if options.speculation is not None and (unrolls or options.method == "unroll"):
        raise InputError("error: a search of the unrolled program cannot bound --speculation")


@of_any_sizes(lambda *_: True)
def formula(program: Program, model: Model, bound: int) -> str:
    """In DIMACS form, the question whether the last of the program's targets is reached within `bound`."""
    from axiomatic.engines.sat.search import Sat

    refuse_image(program, "--dimacs")
    *_, target = Reachability(compile_for(program, model), model, bound, "sat").targets()
    assert isinstance(target.search, Sat)
    return target.search.dimacs(target.term)
