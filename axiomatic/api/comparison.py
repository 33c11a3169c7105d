"""Several models side by side."""

from collections.abc import Sequence
from typing import Unpack

from axiomatic.api.answers import Answer
from axiomatic.api.questions import Limits, ModelLike, ProgramLike, posed, resolve
from axiomatic.cat.model import Model
from axiomatic.questions import compare as comparing
from axiomatic.support.errors import InputError


class Column(comparing.Column):
    @property
    def answer(self) -> Answer | None:
        return Answer(self.conclusion) if self.conclusion else None


def require_different(models: Sequence[Model]) -> None:
    """Results go by the models' names."""
    if len({model.name for model in models}) < max(2, len(models)):
        raise InputError("error: give two or more different models")


def compare(
    program: ProgramLike, models: Sequence[ModelLike], *, explain: bool = False, **limits: Unpack[Limits]
) -> comparing.Comparison[Column]:
    """Each model's verdict and final states. The models share the time.

    `differs` is None if that is unknown. With `explain`, each column's `answer` has its explanation.

    >>> compare("2+2W", ["sra", "ra"]).only
    {'[x]=1; [y]=1;': ['ra']}
    """
    if isinstance(models, str) or not models:
        raise InputError("error: give a list of two or more models")
    with posed(program, models[0], **limits) as (program, _, options):
        resolved = [resolve(program, model)[1] for model in models]
        require_different(resolved)
        columns = comparing.columns(program, resolved, options, explain)
    return comparing.Comparison(program, [Column(*column) for column in columns])
