"""The weakest memory orders, under one model or several."""

from typing import Unpack

from axiomatic.api.answers import Answer
from axiomatic.api.questions import Limits, ModelLike, ProgramLike, posed, resolve
from axiomatic.questions.weaken import results, search


class Kept(results.Kept):
    @property
    def answer(self) -> Answer | None:
        return Answer(self.conclusion) if self.conclusion else None


def weaken(
    program: ProgramLike,
    model: ModelLike | list[ModelLike] | tuple[ModelLike, ...] = None,
    *,
    live: bool = False,
    **limits: Unpack[Limits],
) -> results.Weakening:
    """Lowers orders and drops fences while the program stays safe under each model and, with `live`, ends."""
    first, *others = (model or [None]) if isinstance(model, list | tuple) else [model]
    with posed(program, first, **limits) as (program, reader, options):
        models = [reader, *(resolve(program, other)[1] for other in others)]
        found = search.weaken(program, models, options, live)
    found.kept = [Kept(*kept) for kept in found.kept]
    return found
