"""The table of arguments. A new one takes a function in a file beside this one, and a row."""

from collections.abc import Callable, Container
from functools import cached_property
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
    "enumerate": Argument("enumeration", lambda p: not p.speculates),
    "rc11": Argument("enumeration", lambda p: p.implements_rc11, lambda _: 2),
}
METHODS = ("unroll", *ARGUMENTS)
_RIVALS = ("rc11", "enumerate")


class Arguments:
    """They join one portfolio as they are needed, and keep their work. `program` is `source`, compiled."""

    def __init__(self, source: Program, program: Program, model: Model, options: Options) -> None:
        self.source, self.program, self.model, self.options = source, program, model, options
        self._started: set[str] = set()

    def rivals(self) -> "Portfolio":
        """An enumeration may beat SAT where what is read decides what happens, since it follows one value."""
        branches = any(isinstance(op, Jump | Update) for op in self.program.ops) or may_fault(self.program)
        return self._with(_RIVALS if branches else ())

    def all(self) -> "Portfolio":
        return self._with(ARGUMENTS)

    @cached_property
    def _portfolio(self) -> "Portfolio":
        from axiomatic.proofs.portfolio import Portfolio

        portfolio = Portfolio(self.program, self.model)
        portfolio.source = self.source
        return portfolio

    def _with(self, names: Container[str]) -> "Portfolio":
        from axiomatic.proofs.traces import reporting_faults

        model, method, portfolio = self.model, self.options.method, self._portfolio
        profile = profile_of(model)
        offered = {name: argument for name, argument in ARGUMENTS.items() if argument.applies(profile)}
        if self.program.bytewise:  # They all keep one value for each variable.
            offered = {}
        if method not in (None, *offered):
            known = ", ".join(["unroll", *offered])
            raise InputError(f"error: the method {method} does not apply to {model.name}; it has {known}")
        for name, argument in offered.items():
            if method in (None, name) and name in names and name not in self._started:
                self._started.add(name)
                start = getattr(import_module(f".{argument.module}", __package__), name)
                task = reporting_faults(self.program, model, start(portfolio, self.options))
                portfolio.add(task, argument.share(profile))
        return portfolio
