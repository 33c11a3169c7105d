"""The questions, for Python programs. Each takes a program and a model, or what names them."""

import sys
from collections.abc import Mapping
from typing import TypeAlias

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.clock import TimeLimit
from axiomatic.engines.choose import Engine
from axiomatic.loading import PathOrName
from axiomatic.program.program import Program
from axiomatic.questions import check as checking
from axiomatic.questions import run as running
from axiomatic.questions.common import Answer, Options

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


def run(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    count: bool = True,
    engine: Engine = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> running.Outcomes:
    """Lists the final states and counts the executions. Raises LimitError if time runs out."""
    with TimeLimit(timeout):
        return running.run(*resolve(program, model), Options(engine, unroll), count)


def check(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    engine: Engine = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether the program's target is `reachable` or `unreachable`."""
    with TimeLimit(timeout):
        return checking.check(*resolve(program, model), Options(engine, unroll))
