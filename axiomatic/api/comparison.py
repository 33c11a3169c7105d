"""Several models side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Options
from axiomatic.support.clock import TimeLimit
from axiomatic.support.errors import InputError

if TYPE_CHECKING:
    from axiomatic.questions.compare import Comparison


def compare(
    program: ProgramLike,
    models: Sequence[ModelLike],
    *,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Comparison":
    """Each model's verdict and final states. The models share the time."""
    from axiomatic.questions import compare as comparing

    if isinstance(models, str) or len(models) < 2:
        raise InputError("error: give a list of two or more models")
    with TimeLimit(timeout):
        program, _ = resolve(program, models[0])
        return comparing.compare(program, [resolve(program, m)[1] for m in models], Options(engine, unroll))
