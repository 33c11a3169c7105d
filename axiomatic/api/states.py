"""Final states."""

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Options
from axiomatic.questions import run as running
from axiomatic.support.clock import TimeLimit


def run(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    count: bool = True,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> running.Outcomes:
    """Lists the final states and counts the executions. Raises LimitError if time runs out."""
    with TimeLimit(timeout):
        return running.run(*resolve(program, model), Options(engine, unroll), count)
