"""Safety by going through all the execution graphs, of which there may be few once spins are dropped."""

from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.enumerated.targets import Targets
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.support.scheduler import Task


def enumerate(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    return (yield from Targets(portfolio.program, portfolio.model, None).answer())
