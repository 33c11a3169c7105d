"""Persistent memory."""

from typing import TYPE_CHECKING

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.clock import TimeLimit
from axiomatic.engines.choose import Engine
from axiomatic.questions.common import Options

if TYPE_CHECKING:
    from axiomatic.questions.persistency.states import Memories


def crash(
    program: ProgramLike,
    model: ModelLike = "ex86",
    *,
    crashes: int = 1,
    alternations: int | None = None,
    engine: Engine = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Memories":
    """Lists the persistent memories that a crash at any moment can leave.

    With more `crashes`, the later ones interrupt recovery. Raises LimitError if time runs out.
    """
    from axiomatic.questions.persistency import states

    options = Options(engine, unroll, crashes=crashes, alternations=alternations)
    with TimeLimit(timeout):
        return states.crash(*resolve(program, model), options)
