"""Safety by going through all the execution graphs, of which there may be few once spins are dropped."""

from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.enumerated.targets import Targets
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task


def enumerate(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    targets = Targets(portfolio.program, portfolio.model, None)
    if not (options.method or targets.search.exact):
        raise UnsupportedError(f"the enumeration follows only some of the axioms of {portfolio.model.name}")
    return (yield from targets.answer())
