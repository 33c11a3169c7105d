"""What every question takes and gives."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from axiomatic.cat.model import Model
from axiomatic.engines.choose import EngineName
from axiomatic.engines.search import Engine, Goal
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.program.expressions import registers_of
from axiomatic.program.ops import Fault, Violation
from axiomatic.program.program import Program, Property
from axiomatic.proofs.grace_periods import waiting_for_readers
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.undefined import Undefined
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import SourceError, Span
from axiomatic.witnesses.witness import Witness

if TYPE_CHECKING:
    from axiomatic.witnesses.explanations import Explanation

Verdict: TypeAlias = Literal[
    "reachable", "unreachable", "undefined",
    "robust", "not-robust",
    "repaired", "impossible",
    "weakened", "minimal",
    "racy", "race-free",
    "holds", "fails",
    "consistent", "inconsistent",
    "bounded", "unknown",
]  # fmt: skip
UNDECIDED: tuple[Verdict, ...] = ("bounded", "unknown")


class Options(NamedTuple):
    engine: EngineName = "auto"
    unroll: int | None = None  # None deepens until there is an answer.
    method: str | None = None  # The one argument that `check` or `robust` may use.
    speculation: int | None = None  # How many reads a thread may have pending, under `speculative`.
    crashes: int | None = None  # None allows any number.
    alternations: int | None = None  # Of one thread, between ordinary and non-temporal stores.


class Explored(NamedTuple):
    """The executions that an enumeration has seen."""

    complete: int
    blocked: int  # Some thread waits, or is cut at the loop bound.
    limit: LimitError | None = None  # What kept it from its end.
    share: float = 0  # Then a guess at how much it has done, up to 1. 0 is no guess.


class Conclusion(NamedTuple):
    """A verdict. `bounded`: nothing was found within `bound`. `unknown`: a limit came first."""

    program: Program
    model: Model
    verdict: Verdict
    method: Method  # The argument that decided or, for `unknown`, the limit.
    bound: Mapping[str, int] | None = None
    witness: Witness | None = None
    explanation: "Explanation | None" = None
    refutes: bool = False  # The verdict contradicts something that the program claims.
    settled: bool = True  # False if an `exists` was reached, but the claims beside it were not decided.
    undefined: Undefined | None = None  # What is wrong with the witness, if that is the verdict.
    claim: Property | None = None  # The one that the witness breaks.
    explored: Explored | None = None

    @property
    def violation(self) -> Violation | None:
        return self.undefined.violation if self.undefined else None


class ProgramError(SourceError):
    """An error, such as a null dereference, in an execution that the model allows."""

    fault: Fault
    witness: Witness
    explanation: "Explanation | None" = None  # What came before the witness, such as crashes.


def unknown(program: Program, model: Model, limit: Exception | None) -> Conclusion:
    return Conclusion(program, model, "unknown", by("limit", str(limit or "")))


def refuse_image(program: Program, what: str) -> None:
    """For what works on threads' code, of which a C program has next to none outside its image."""
    if program.image:
        message = f"{what} is not for C programs"
        raise SourceError(program.source.span(0), message)


def only_claims(program: Program) -> Program:
    """Without its questions, which an execution can answer but not refute."""
    claims = tuple(claim for claim in program.properties if claim.quantifier != "exists")
    return program._replace(properties=claims, recovery=program.recovery and only_claims(program.recovery))


def only_named(program: Program) -> Program:
    """An .ax program shows every variable by default, and each would need a final write."""
    if program.language != "ax":
        return program
    named = {name for claim in program.properties for name in registers_of(claim.condition)}
    return program._replace(observables={n: o for n, o in program.observables.items() if n in named})


def with_claims(reached: Conclusion, claims: Conclusion) -> Conclusion:
    """An `exists` that is soon reached must not hide a claim that fails later, or undefined behaviour."""
    if claims.verdict in UNDECIDED:
        method = by("claims open", reached.method, claims.verdict, claims.method)
        return reached._replace(method=method, bound=claims.bound, settled=False)
    return claims if claims.witness else reached


def bounds(options: Options, first: int = 1) -> Iterator[int]:
    """The loop bounds to try, growing so that all the earlier ones cost little beside the last."""
    if options.unroll is not None:
        yield options.unroll
        return
    bound = first
    while True:
        yield bound
        bound += 1 + bound // 3


def complete(graph: Graph) -> Term:
    """Where every thread has ended, and the program's filter keeps the execution."""
    return graph.terms.apply("&&", graph.done, graph.condition(graph.program.filter))


def faulty(graph: Graph) -> Term:
    """Where the program makes an error, apart from the finished executions that its filter drops."""
    terms = graph.terms
    if not graph.faults:
        return 0
    dropped = terms.apply("&&", graph.done, terms.apply("!", graph.condition(graph.program.filter)))
    return terms.apply("&&", graph.faults_occur, terms.apply("!", dropped))


def error_in(witness: Witness) -> ProgramError:
    possible = next(possible for possible in witness.graph.faults if witness.holds(possible.guard))
    return program_error(possible.span, possible.fault, witness)


def program_error(span: Span, fault: Fault, witness: Witness) -> ProgramError:
    beyond_us = witness.program.image and not fault.violation  # The model has little to do with that.
    where = "" if beyond_us else f", in an execution that {witness.model.name} allows"
    error = ProgramError(span, fault.message + where)
    error.witness, error.fault = witness, fault
    return error


def refuse_faults(search: Engine) -> None:
    if search.graph.faults and (witness := witness_for(search, faulty(search.graph))):
        raise error_in(witness)


def without_conditions(program: Program) -> Program:
    return program._replace(observables={}, shown=(), properties=(), filter=1, property_faults=())


def witness_for(search: Engine, target: Term, goal: Goal | None = None) -> Witness | None:
    """An execution that reaches a target which treats equal threads alike."""
    found = search.find(target, waiting_for_readers(search, goal), symmetric=True)
    return Witness(found, search.model) if found else None
