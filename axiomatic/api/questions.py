"""The questions, with their defaults. Each imports its machinery when it is first asked."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict, Unpack

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.engines.choose import EngineName
from axiomatic.loading import PathOrName
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.support.clock import TimeLimit
from axiomatic.support.errors import InputError
from axiomatic.support.limits import allow_recursion
from axiomatic.targets.compile import with_warnings

if TYPE_CHECKING:
    from axiomatic.api.answers import Answer, Execution
    from axiomatic.questions.crash import Memories
    from axiomatic.questions.fence.results import Repair
    from axiomatic.questions.run import Outcomes

ProgramLike: TypeAlias = Program | PathOrName
ModelLike: TypeAlias = Model | PathOrName | None
DEFAULT_ENGINE, DEFAULT_TIMEOUT = Options().engine, 60.0
RACES_MODEL = "sra"


class Limits(TypedDict, total=False):
    """The keywords that every question takes."""

    engine: EngineName
    unroll: int | None
    timeout: float | None


def resolve(program: ProgramLike, model: ModelLike, usual: str | None = None) -> tuple[Program, Model]:
    allow_recursion()
    name = None
    if not (model is None or isinstance(model, Model)):
        name, model = model, loading.model_named(model)
    if not isinstance(program, Program):
        program = loading.load(program, model=model)
    if model is None or (name and program.variants):
        name = name or loading.default_model(program, usual)
        model = loading.model_named(name, program.variants)
    return with_warnings(program, model), model


@contextmanager
def posed(
    program: ProgramLike,
    model: ModelLike,
    engine: EngineName = DEFAULT_ENGINE,
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    usual: str | None = None,
) -> Iterator[tuple[Program, Model, Options]]:
    """The time limit covers reading the program, and all that is done with it."""
    with TimeLimit(timeout):
        yield *resolve(program, model, usual), Options(engine, unroll)


def require_aim(aim: str, against: ModelLike) -> None:
    if aim == "safety" and against:
        raise InputError("error: --against is for robustness, not for safety")


def _answer(conclusion: Conclusion) -> "Answer":
    from axiomatic.api.answers import Answer

    return Answer(conclusion)


def run(
    program: ProgramLike, model: ModelLike = None, *, count: bool = True, **limits: Unpack[Limits]
) -> "Outcomes":
    """Lists the final states and counts the executions. Raises LimitError if time runs out."""
    from axiomatic.questions.run import run

    with posed(program, model, **limits) as question:
        return run(*question, count)


def executions(
    program: ProgramLike, model: ModelLike = None, *, limit: int | None = None, **limits: Unpack[Limits]
) -> "list[Execution]":
    """The complete executions that the model allows, or the first `limit` of them."""
    from axiomatic.api.answers import Execution
    from axiomatic.questions.run import executions

    with posed(program, model, **limits) as question:
        return [Execution(witness) for witness in islice(executions(*question), limit)]


def check(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    explain: bool = True,
    unfold: bool = False,
    method: str | None = None,
    speculation: int | None = None,
    crashes: int | None = None,
    alternations: int | None = None,
    **limits: Unpack[Limits],
) -> "Answer":
    """Decides whether the program's target is `reachable` or `unreachable`, and says why.

    With `unfold`, the text of the explanation also spells out a model's helper relations.
    """
    from axiomatic.questions.check import check
    from axiomatic.questions.explain import check_and_explain
    from axiomatic.witnesses.explanations import Account

    decide = check_and_explain if explain else check
    with posed(program, model, **limits) as (program, model, options):
        options = options._replace(
            method=method, speculation=speculation, crashes=crashes, alternations=alternations
        )
        answer = decide(program, model, options)
        if isinstance(answer.explanation, Account):
            answer.explanation.unfolded = unfold
        return _answer(answer)


def robust(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    against: ModelLike = None,
    degree: int | None = None,
    computation: bool = False,
    method: str | None = None,
    **limits: Unpack[Limits],
) -> "Answer":
    """Decides whether every execution is also one of SC, or of `against`: `robust` or `not-robust`.

    For Power, `computation` adds the machine's steps to the explanation, and `degree` restricts the search to
    violations that have a computation of at most that degree.
    """
    from axiomatic.questions.robust import robust

    with posed(program, model, **limits) as (program, model, options):
        other = resolve(program, against)[1] if against else None
        return _answer(robust(program, model, options._replace(method=method), other, degree, computation))


def fence(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    aim: Literal["robustness", "safety"] = "robustness",
    against: ModelLike = None,
    costs: Mapping[str, int] | None = None,
    strengthen: bool = True,
    crashes: int | None = None,
    alternations: int | None = None,
    **limits: Unpack[Limits],
) -> "Repair":
    """Finds a cheapest set of fences that makes the program robust or, for safety, its target unreachable.

    With `strengthen`, a stronger memory order may stand in for a fence.
    """
    from axiomatic.questions.fence.search import fence

    require_aim(aim, against)
    with posed(program, model, **limits) as (program, model, options):
        other = resolve(program, against)[1] if against else None
        options = options._replace(crashes=crashes, alternations=alternations)
        return fence(program, model, options, aim, costs, other, strengthen)


def races(program: ProgramLike, model: ModelLike = None, **limits: Unpack[Limits]) -> "Answer":
    """Decides whether two writes to one location can be unordered by hb: `racy` or `race-free`.

    A model that defines a race is asked instead. The default is sra or, for a C program, rc11.
    """
    from axiomatic.questions.races import races

    with posed(program, model, usual=RACES_MODEL, **limits) as question:
        return _answer(races(*question))


def live(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    visits: str | None = None,
    fairness: Literal["unified", "memory"] | None = None,
    size: int | None = None,
    **limits: Unpack[Limits],
) -> "Answer":
    """Decides whether every fair run ends or, with `visits` such as "P0@cs", passes that label for ever.

    The verdict is `holds` or `fails`. `size` is for unified fairness; `engine` and `unroll` are for memory's.
    The fairness is by default unified with `visits` or under sc, tso, pso, sra, ra and wra, and else memory.
    """
    from axiomatic.questions.live import live

    with posed(program, model, **limits) as question:
        return _answer(live(*question, visits, fairness, size))


def crash(
    program: ProgramLike,
    model: ModelLike = "ex86",
    *,
    crashes: int = 1,
    alternations: int | None = None,
    **limits: Unpack[Limits],
) -> "Memories":
    """Lists the persistent memories that a crash at any moment can leave.

    With more `crashes`, the later ones interrupt recovery. Raises LimitError if time runs out.
    """
    from axiomatic.questions.crash import crash

    with posed(program, model, **limits) as (program, model, options):
        return crash(program, model, options._replace(crashes=crashes, alternations=alternations))
