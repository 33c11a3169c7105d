"""What the API accepts as a program and as a model."""

from collections.abc import Mapping
from typing import TypeAlias

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.loading import PathOrName
from axiomatic.program.program import Program
from axiomatic.support.limits import allow_recursion
from axiomatic.targets.compile import with_warnings

ProgramLike: TypeAlias = Program | PathOrName
ModelLike: TypeAlias = Model | PathOrName | None
DEFAULT_TIMEOUT = 60.0


def resolve(
    program: ProgramLike, model: ModelLike, defines: Mapping[str, int] | None = None
) -> tuple[Program, Model]:
    allow_recursion()
    if not (model is None or isinstance(model, Model)):
        model = loading.model_named(model)
    if not isinstance(program, Program):
        program = loading.load(program, defines=defines, model=model)
    model = model or loading.model_named(loading.default_model(program))
    return with_warnings(program, model), model
