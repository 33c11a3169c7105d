"""Reachability."""

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Answer, Options
from axiomatic.questions import check as checking
from axiomatic.support.clock import TimeLimit


def check(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    explain: bool = True,
    engine: EngineName = "auto",
    unroll: int | None = None,
    method: str | None = None,
    speculation: int | None = None,
    crashes: int | None = None,
    alternations: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether the program's target is `reachable` or `unreachable`, and says why."""
    from axiomatic.questions.explain import check_and_explain

    decide = check_and_explain if explain else checking.check
    with TimeLimit(timeout):
        return decide(
            *resolve(program, model), Options(engine, unroll, method, speculation, crashes, alternations)
        )
