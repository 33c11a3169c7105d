"""Write-write races."""

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Answer, Options
from axiomatic.support.clock import TimeLimit


def races(
    program: ProgramLike,
    model: ModelLike = "sra",
    *,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether two writes to one location can be unordered by hb: `racy` or `race-free`."""
    from axiomatic.questions import races as racing

    with TimeLimit(timeout):
        return racing.races(*resolve(program, model), Options(engine, unroll))
