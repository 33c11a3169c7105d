"""What an explorer found, as an execution that the axioms accept."""

from collections.abc import Mapping

from axiomatic.cat.model import Model
from axiomatic.explorers.results import FaultError, Reachable
from axiomatic.explorers.trace import Trace
from axiomatic.program.expressions import Value
from axiomatic.program.program import Program, Property
from axiomatic.proofs.answers import Conclusion, ProgramError, program_error
from axiomatic.proofs.methods import Method
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import R, Task
from axiomatic.witnesses.replay import replay
from axiomatic.witnesses.witness import Witness


def accepted(
    program: Program, model: Model, trace: Trace | None, observed: Mapping[str, Value] | None = None
) -> Witness:
    """Makes the argument give up if the axioms reject the trace, as they may one of a weaker model."""
    witness = replay(program, model, trace, observed) if trace else None
    if witness is None:
        raise UnsupportedError(f"the explorer found an execution that {model.name} does not allow")
    return witness


def reachable(program: Program, model: Model, found: Reachable, method: Method) -> Conclusion:
    witness, cause = accepted(program, model, found.trace, found.observed), found.cause
    # A trace without a coherence order is given one, which may change the final values.
    if isinstance(cause, Property) and witness.holds(witness.graph.condition(cause.condition)) == (
        cause.quantifier == "forall"
    ):
        raise UnsupportedError(f"the explorer found a state that {model.name} does not allow")
    refutes = not isinstance(cause, Property) or cause.quantifier != "exists"
    claim = cause if refutes and isinstance(cause, Property) else None
    return Conclusion(program, model, "reachable", method, witness=witness, refutes=refutes, claim=claim)


def error_at(program: Program, model: Model, fault: FaultError) -> ProgramError:
    return program_error(fault.span, fault.fault, accepted(program, model, fault.trace))


def reporting_faults(program: Program, model: Model, search: Task[R]) -> Task[R]:
    """The search, with a ProgramError for each fault that the model allows."""
    try:
        return (yield from search)
    except FaultError as fault:
        raise error_at(program, model, fault) from None
