"""Safety by going through all the execution graphs, of which there may be few once spins are dropped."""

from axiomatic.program.flow import may_end
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.enumerated.targets import Targets
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.profiles import profile_of


def enumerate(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    endless = not all(may_end(thread.code) for thread in portfolio.program.threads)
    if endless and profile_of(portfolio.model).machine and not options.method:
        raise UnsupportedError("a thread never ends, so the explorers have the better chance")
    return (yield from Targets(portfolio.program, portfolio.model, None).answer())
