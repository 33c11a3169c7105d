"""Write-write races."""

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.clock import TimeLimit
from axiomatic.engines.choose import Engine
from axiomatic.questions.common import Answer, Options


def races(
    program: ProgramLike,
    model: ModelLike = "sra",
    *,
    engine: Engine = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether two writes to one location can be unordered by hb: `racy` or `race-free`."""
    from axiomatic.questions import races as racing

    with TimeLimit(timeout):
        return racing.races(*resolve(program, model), Options(engine, unroll))
