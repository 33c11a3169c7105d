"""Reachability."""

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.clock import TimeLimit
from axiomatic.engines.choose import Engine
from axiomatic.questions import check as checking
from axiomatic.questions.common import Answer, Options


def check(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    engine: Engine = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether the program's target is `reachable` or `unreachable`."""
    with TimeLimit(timeout):
        return checking.check(*resolve(program, model), Options(engine, unroll))
