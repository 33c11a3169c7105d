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
    explain: bool = True,
    engine: Engine = "auto",
    unroll: int | None = None,
    method: str | None = None,
    speculation: int | None = None,
    crashes: int | None = None,
    alternations: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether the program's target is `reachable` or `unreachable`, and says why."""
    from axiomatic.questions.explanations.explain import check_and_explain

    decide = check_and_explain if explain else checking.check
    with TimeLimit(timeout):
        return decide(
            *resolve(program, model), Options(engine, unroll, method, speculation, crashes, alternations)
        )
