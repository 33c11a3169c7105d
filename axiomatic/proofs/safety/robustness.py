"""Safety by robustness: a robust program has only the executions of SC."""

from axiomatic.explorers.results import FaultError, Proved, Reachable
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.methods import by
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.proofs.safety.exploration import explore
from axiomatic.proofs.traces import reachable
from axiomatic.proofs.undefined import possible_checks
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.profiles import profile_of


def robustness(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    program, model = portfolio.program, portfolio.model
    includes_sc = profile_of(model).includes_sc  # Or else what goes wrong under SC says nothing.
    try:
        found = yield from explore(portfolio, "sc")
        if isinstance(found, Proved):
            from axiomatic.proofs.robustness.arguments import prove_robust

            if possible_checks(program, model):
                raise UnsupportedError("an execution of SC can have a data race too")
            method = by("robust and safe", (yield from prove_robust(program, model)))
            return Conclusion(program, model, "unreachable", method)
        if includes_sc and isinstance(found, Reachable):
            return reachable(program, model, found, by("found under sc"))
    except FaultError:
        if includes_sc:
            raise
    raise UnsupportedError("the program is not safe under sc")
