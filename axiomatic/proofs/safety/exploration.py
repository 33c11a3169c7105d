"""Safety by exploring an operational model: the model's own, or that of a relative."""

from collections.abc import Callable
from itertools import count

from axiomatic.explorers.queries.races import search_races
from axiomatic.explorers.queries.reachability import search_backward, search_forward
from axiomatic.explorers.results import Bounded, Proved, Reachable
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.proofs.traces import reachable
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task, first_answer
from axiomatic.targets.profiles import profile_of

_Found = Reachable | Proved | Bounded


def forward(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    return _own(portfolio, options, search_forward, by("forward"))


def backward(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    return _own(portfolio, options, search_backward, by("backward"))


def weaker(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    machine = profile_of(portfolio.model).weaker
    assert machine
    found = yield from explore(portfolio, machine)
    return conclude(portfolio, found, by("safe under weaker", machine), by("found under weaker", machine))


def stronger(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    """Without write-write races under SRA, the three causal models agree (Lahav and Boker 2022)."""
    machine = profile_of(portfolio.model).stronger
    assert machine
    found = yield from explore(portfolio, machine)
    if isinstance(found, Proved) and not isinstance((yield from search_races(portfolio.program)), Proved):
        raise UnsupportedError(f"safe under {machine}, but with a write-write race")
    safe = by("no write race", by("safe under", machine))
    return conclude(portfolio, found, safe, by("found under stronger", machine))


def explore(portfolio: Portfolio, machine: str) -> Task[_Found]:
    """In both directions at once."""
    program = portfolio.program
    return first_answer(
        search_forward(program, machine), portfolio.noting_obstacles(search_backward(program, machine))
    )


def conclude(portfolio: Portfolio, found: _Found, safe: Method, unsafe: Method) -> Conclusion:
    if isinstance(found, Reachable):
        return reachable(portfolio.program, portfolio.model, found, unsafe)
    assert isinstance(found, Proved)
    return Conclusion(portfolio.program, portfolio.model, "unreachable", safe)


def _own(
    portfolio: Portfolio, options: Options, search: Callable[..., Task[_Found]], method: Method
) -> Task[Conclusion]:
    """Only speculation can bound it."""
    program, model = portfolio.program, portfolio.model
    for limit in count(1) if options.speculation is None else [options.speculation]:
        task = search(program, profile_of(model).machine, speculation=limit)
        found = yield from portfolio.noting_obstacles(task)
        if not isinstance(found, Bounded):
            return conclude(portfolio, found, method, method)
        portfolio.bound["speculation"] = max(limit, portfolio.bound.get("speculation", 0))
        yield
    return Conclusion(program, model, "bounded", method, bound={"speculation": limit})
