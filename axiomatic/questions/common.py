"""What every question takes and gives."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from axiomatic.cat.model import Model
from axiomatic.engines.choose import Engine
from axiomatic.engines.execution import Execution, Step
from axiomatic.engines.search import Search
from axiomatic.errors import SourceError
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.program.program import Program

if TYPE_CHECKING:
    from axiomatic.questions.bounded import Unrolled

UNDECIDED = ("bounded", "unknown")


class Options(NamedTuple):
    engine: Engine = "auto"
    unroll: int | None = None  # None deepens until there is an answer.


class Explanation(Protocol):
    """Why a verdict is what it is."""

    @property
    def cycle(self) -> Sequence[tuple[Step, str, Step]]:
        """The edges of the witness that a picture should stress, each with its relation."""

    def lines(self) -> list[str]: ...

    def record(self) -> dict[str, Any]: ...


class Answer(NamedTuple):
    """A verdict. `bounded`: nothing was found within `bound`. `unknown`: a limit came first."""

    program: Program
    model: Model
    verdict: str
    method: str  # The argument that decided or, for `unknown`, the limit.
    bound: Mapping[str, int] | None = None
    witness: Execution | None = None
    explanation: Explanation | None = None
    refutes: bool = False  # The verdict contradicts something that the program claims.
    unrolled: "Unrolled | None" = None  # The search that decided, which an explanation can go on with.


class ProgramError(SourceError):
    """An error, such as a null dereference, in an execution that the model allows."""

    witness: Execution


def bounds(options: Options) -> Iterator[int]:
    """The loop bounds to try, growing so that all the earlier ones cost little beside the last."""
    if options.unroll is not None:
        yield options.unroll
        return
    bound = 1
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


def error_in(witness: Execution) -> ProgramError:
    fault = next(fault for fault in witness.graph.faults if witness.holds(fault.guard))
    error = ProgramError(fault.span, f"{fault.message}, in an execution that {witness.model.name} allows")
    error.witness = witness
    return error


def witness_for(search: Search, target: Term) -> Execution | None:
    """An execution that reaches a target which treats equal threads alike."""
    found = search.find(target, symmetric=True)
    return Execution(found, search.model) if found else None
