"""The questions, with their defaults. Each imports its machinery when it is first asked."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypeAlias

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
    from axiomatic.questions.compare import Comparison
    from axiomatic.questions.crash import Memories
    from axiomatic.questions.fence.results import Repair
    from axiomatic.questions.run import Outcomes

ProgramLike: TypeAlias = Program | PathOrName
ModelLike: TypeAlias = Model | PathOrName | None
DEFAULT_TIMEOUT = 60.0


def resolve(program: ProgramLike, model: ModelLike) -> tuple[Program, Model]:
    allow_recursion()
    if not (model is None or isinstance(model, Model)):
        model = loading.model_named(model)
    if not isinstance(program, Program):
        program = loading.load(program, model=model)
    model = model or loading.model_named(loading.default_model(program))
    return with_warnings(program, model), model


def require_aim(aim: str, against: ModelLike) -> None:
    if aim == "safety" and against:
        raise InputError("error: --against is for robustness, not for safety")


def require_different(models: Sequence[Model]) -> None:
    """Results go by the models' names."""
    if len({model.name for model in models}) < max(2, len(models)):
        raise InputError("error: give two or more different models")


def _answer(conclusion: Conclusion) -> "Answer":
    from axiomatic.api.answers import Answer

    return Answer(conclusion)


def run(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    count: bool = True,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Outcomes":
    """Lists the final states and counts the executions. Raises LimitError if time runs out."""
    from axiomatic.questions.run import run

    with TimeLimit(timeout):
        return run(*resolve(program, model), Options(engine, unroll), count)


def executions(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    limit: int | None = None,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "list[Execution]":
    """The complete executions that the model allows, or the first `limit` of them."""
    from axiomatic.api.answers import Execution
    from axiomatic.questions.executions import executions

    with TimeLimit(timeout):
        found = executions(*resolve(program, model), Options(engine, unroll))
        return [Execution(witness) for witness in islice(found, limit)]


def check(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    explain: bool = True,
    engine: EngineName = "auto",
    unroll: int | None = None,
    method: str | None = None,
    speculation: int | None = None,
    crashes: int | None = None,
    alternations: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Answer":
    """Decides whether the program's target is `reachable` or `unreachable`, and says why."""
    from axiomatic.questions.check import check
    from axiomatic.questions.explain import check_and_explain

    decide = check_and_explain if explain else check
    options = Options(engine, unroll, method, speculation, crashes, alternations)
    with TimeLimit(timeout):
        return _answer(decide(*resolve(program, model), options))


def compare(
    program: ProgramLike,
    models: Sequence[ModelLike],
    *,
    explain: bool = False,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Comparison":
    """Each model's verdict and final states. The models share the time."""
    from axiomatic.questions.compare import compare

    if isinstance(models, str) or not models:
        raise InputError("error: give a list of two or more models")
    with TimeLimit(timeout):
        program, _ = resolve(program, models[0])
        resolved = [resolve(program, model)[1] for model in models]
        require_different(resolved)
        return compare(program, resolved, Options(engine, unroll), explain)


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
) -> "Answer":
    """Decides whether every execution is also one of SC, or of `against`: `robust` or `not-robust`.

    For Power, `computation` adds the machine's steps to the explanation, and `degree` restricts the search to
    violations that have a computation of at most that degree.
    """
    from axiomatic.questions.robust import robust

    with TimeLimit(timeout):
        program, model = resolve(program, model)
        other = resolve(program, against)[1] if against else None
        return _answer(robust(program, model, Options(engine, unroll), other, degree, computation))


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
    from axiomatic.questions.fence.search import fence

    require_aim(aim, against)
    options = Options(engine, unroll, crashes=crashes, alternations=alternations)
    with TimeLimit(timeout):
        program, model = resolve(program, model)
        other = resolve(program, against)[1] if against else None
        return fence(program, model, options, aim, costs, other)


def races(
    program: ProgramLike,
    model: ModelLike = "sra",
    *,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Answer":
    """Decides whether two writes to one location can be unordered by hb: `racy` or `race-free`."""
    from axiomatic.questions.races import races

    with TimeLimit(timeout):
        return _answer(races(*resolve(program, model), Options(engine, unroll)))


def live(
    program: ProgramLike,
    model: ModelLike = None,
    *,
    visits: str | None = None,
    fairness: Literal["unified", "memory"] = "unified",
    size: int | None = None,
    engine: EngineName = "auto",
    unroll: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Answer":
    """Decides whether every fair run ends or, with `visits` such as "P0@cs", passes that label for ever.

    The verdict is `holds` or `fails`. `size` is for unified fairness; `engine` and `unroll` are for memory's.
    """
    from axiomatic.questions.live import live

    with TimeLimit(timeout):
        return _answer(live(*resolve(program, model), Options(engine, unroll), visits, fairness, size))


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
    from axiomatic.questions.crash import crash

    options = Options(engine, unroll, crashes=crashes, alternations=alternations)
    with TimeLimit(timeout):
        return crash(*resolve(program, model), options)
