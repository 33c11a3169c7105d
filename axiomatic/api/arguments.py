"""What the API accepts as a program and as a model."""

import sys
from collections.abc import Mapping
from typing import TypeAlias

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.loading import PathOrName
from axiomatic.program.program import Program

ProgramLike: TypeAlias = Program | PathOrName
ModelLike: TypeAlias = Model | PathOrName | None
DEFAULT_TIMEOUT = 60.0
_RECURSION = 10_000  # Terms are as deep as the unrolled code is long.


def resolve(
    program: ProgramLike, model: ModelLike, defines: Mapping[str, int] | None = None
) -> tuple[Program, Model]:
    if sys.getrecursionlimit() < _RECURSION:
        sys.setrecursionlimit(_RECURSION)
    if not (model is None or isinstance(model, Model)):
        model = loading.model_named(model)
    if not isinstance(program, Program):
        program = loading.load(program, defines=defines, model=model)
    return program, model or loading.model_named(loading.default_model(program))
