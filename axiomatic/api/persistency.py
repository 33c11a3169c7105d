"""Persistent memory."""

from typing import TYPE_CHECKING

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Options
from axiomatic.support.clock import TimeLimit

if TYPE_CHECKING:
    from axiomatic.questions.crash import Memories


def crash(
    program: ProgramLike,
    model: ModelLike = "ex86",
    *,
    crashes: int = 1,
    alternations: int | None = None,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Memories":
    """Lists the persistent memories that a crash at any moment can leave.

    With more `crashes`, the later ones interrupt recovery. Raises LimitError if time runs out.
    """
    from axiomatic.questions import crash as states

    options = Options(engine, unroll, crashes=crashes, alternations=alternations)
    with TimeLimit(timeout):
        return states.crash(*resolve(program, model), options)
