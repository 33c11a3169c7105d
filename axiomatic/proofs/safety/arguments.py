"""The table of arguments. A new one takes a function in a file beside this one, and a row."""

from collections.abc import Callable, Container
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from axiomatic.cat.model import Model
from axiomatic.program.analysis import may_fault
from axiomatic.program.ops import Jump, Update
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options
from axiomatic.support.errors import InputError
from axiomatic.targets.profiles import Profile, profile_of

if TYPE_CHECKING:
    from axiomatic.proofs.portfolio import Portfolio


class Argument(NamedTuple):
    """The function of its name in `module` takes a portfolio and the options, and is a task.

    The module is imported only when needed. `share` weighs its time against the others'.
    """

    module: str
    applies: Callable[[Profile], object]
    share: Callable[[Profile], float] = lambda _: 1


_SIDELINE = 0.3  # The share of an argument that is a short cut where another is sure to decide.


def _short_cut(profile: Profile) -> float:
    return _SIDELINE if profile.has_backward_search else 1


# By their names for --method.
ARGUMENTS = {
    "forward": Argument("exploration", lambda p: p.machine, lambda _: 2),
    "backward": Argument(
        "exploration", lambda p: p.has_backward_search, lambda p: _SIDELINE if p.sequential else 2
    ),
    "robustness": Argument("robustness", lambda p: not p.sequential),
    "weaker": Argument("exploration", lambda p: p.weaker, _short_cut),
    "stronger": Argument("exploration", lambda p: p.stronger, _short_cut),
    "enumerate": Argument("enumeration", lambda p: p.machine != "speculative"),
}
METHODS = ("unroll", *ARGUMENTS)


def rival_for(program: Program, model: Model, options: Options) -> "Portfolio":
    """The enumeration may beat SAT where what is read decides what happens, since it follows one value."""
    branches = any(isinstance(op, Jump | Update) for op in program.ops) or may_fault(program)
    return portfolio_for(program, model, options, ["enumerate"] if branches else [])


def portfolio_for(
    program: Program, model: Model, options: Options, only: Container[str] = ARGUMENTS
) -> "Portfolio":
    """`program` must be compiled for `model` already."""
    from axiomatic.proofs.portfolio import Portfolio
    from axiomatic.proofs.traces import reporting_faults

    profile, portfolio = profile_of(model), Portfolio(program, model)
    offered = {name: argument for name, argument in ARGUMENTS.items() if argument.applies(profile)}
    if options.method not in (None, *offered):
        known = ", ".join(["unroll", *offered])
        raise InputError(f"error: the method {options.method} does not apply to {model.name}; it has {known}")
    for name, argument in offered.items():
        if options.method in (None, name) and name in only:
            task = getattr(import_module(f".{argument.module}", __package__), name)(portfolio, options)
            portfolio.add(reporting_faults(program, model, task), argument.share(profile))
    return portfolio
