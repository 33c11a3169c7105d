"""Executions, and pictures of answers."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Answer, Options
from axiomatic.questions import executions as listing
from axiomatic.support.clock import TimeLimit
from axiomatic.witnesses.witness import Witness

if TYPE_CHECKING:
    from axiomatic.reports.drawing.picture import Picture


def draw(answer: Answer, show: Sequence[str] = ()) -> "Picture | None":
    """The witness or else the most telling forbidden candidate, with its cycle in bold, if there is one."""
    from axiomatic.reports.pictures import pictures

    return next(pictures(answer, show), None)


def executions(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    limit: int | None = None,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> list[Witness]:
    """The complete executions that the model allows, or the first `limit` of them."""
    with TimeLimit(timeout):
        return list(islice(listing.executions(*resolve(program, model), Options(engine, unroll)), limit))
