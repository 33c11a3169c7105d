"""Robustness, and repair by fences."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from axiomatic.api.arguments import DEFAULT_TIMEOUT, ModelLike, ProgramLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.proofs.answers import Answer, Options
from axiomatic.support.clock import TimeLimit

if TYPE_CHECKING:
    from axiomatic.questions.fence.results import Repair


def robust(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    against: ModelLike = None,
    degree: int | None = None,
    computation: bool = False,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Answer:
    """Decides whether every execution is also one of SC, or of `against`: `robust` or `not-robust`.

    For Power, `computation` adds the machine's steps to the explanation, and `degree` restricts the search to
    violations that have a computation of at most that degree.
    """
    from axiomatic.questions import robust as decide

    with TimeLimit(timeout):
        program, model = resolve(program, model)
        other = resolve(program, against)[1] if against else None
        return decide.robust(program, model, Options(engine, unroll), other, degree, computation)


def fence(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    aim: Literal["robustness", "safety"] = "robustness",
    against: ModelLike = None,
    costs: Mapping[str, int] | None = None,
    engine: EngineName = "auto",
    unroll: int | None = None,
    crashes: int | None = None,
    alternations: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Repair":
    """Finds a cheapest set of fences that makes the program robust or, for safety, its target unreachable."""
    from axiomatic.questions.fence import search

    with TimeLimit(timeout):
        program, model = resolve(program, model)
        other = resolve(program, against)[1] if against else None
        options = Options(engine, unroll, crashes=crashes, alternations=alternations)
        return search.fence(program, model, options, aim, costs, other)
