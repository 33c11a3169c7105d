"""Liveness."""

from typing import Literal

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Answer, Options
from axiomatic.support.clock import TimeLimit


def live(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    visits: str | None = None,
    fairness: Literal["unified", "memory"] = "unified",
    size: int | None = None,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether every fair run ends or, with `visits` such as "P0@cs", passes that label for ever.

    The verdict is `holds` or `fails`. `size` is for unified fairness; `engine` and `unroll` are for memory's.
    """
    from axiomatic.questions import live as decide

    with TimeLimit(timeout):
        return decide.live(*resolve(program, model), Options(engine, unroll), visits, fairness, size)
