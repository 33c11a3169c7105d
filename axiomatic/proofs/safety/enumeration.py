"""Safety by going through all the execution graphs, of which there may be few once spins are dropped."""

from axiomatic.program.flow import may_end
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.proofs.enumerated.inheritance import inherited
from axiomatic.proofs.enumerated.targets import Targets
from axiomatic.proofs.portfolio import Portfolio
from axiomatic.support.errors import SourceError, UnsupportedError
from axiomatic.support.scheduler import Task
from axiomatic.targets.compile import compile_for
from axiomatic.targets.profiles import built_in, profile_of


def enumerate(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    if _is_endless(portfolio) and profile_of(portfolio.model).machine and not options.method:
        raise UnsupportedError("a thread never ends, so the explorers have the better chance")
    return (yield from _answer(portfolio, Targets(portfolio.program, portfolio.model, None)))


def rc11(portfolio: Portfolio, options: Options) -> Task[Conclusion]:
    source, weaker = portfolio.source, built_in("rc11")
    if not source or source.language not in ("ax", "C"):
        raise UnsupportedError("the program is not in C or .ax")
    if any(claim.quantifier == "never" for claim in source.properties):
        raise UnsupportedError("`never` can see a thread's later writes")
    try:
        targets = Targets(compile_for(source, weaker), weaker, None)
        answer = yield from _answer(portfolio, targets)
    except SourceError:
        raise UnsupportedError("the program has no meaning under rc11") from None
    if not (proof := inherited(answer, targets.search, portfolio.model)):
        raise UnsupportedError("the program is not safe under rc11, or may have load buffering")
    return proof._replace(program=portfolio.program)


def _is_endless(portfolio: Portfolio) -> bool:
    return not all(may_end(thread.code) for thread in portfolio.program.threads)


def _answer(portfolio: Portfolio, targets: Targets) -> Task[Conclusion]:
    """Where merging skips most of the search, the other engines face as many orders of the same steps."""
    return portfolio.favouring(targets.answer(), lambda: targets.search.progress.leaps)
