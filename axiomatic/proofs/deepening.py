"""A search at growing loop bounds, which shares its time with arguments that hold for every bound.

The unrolling starts alone, at bound 0. Once it has passed bound 2 or taken a quarter of a second, it gets
half of the time and the others share the rest. One that cuts no loop stays alone for longer, and a program
without loops for the whole time; only the enumeration gets a share of that, if the program has branches,
updates or computed addresses. While merging skips most of an enumeration, that gets about half of all the
time.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Generic

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, ProgramError, bounds, unknown
from axiomatic.proofs.methods import by
from axiomatic.proofs.thin_air import S, with_thin_air
from axiomatic.support.clock import LimitError, OutOfTimeError, Turns, remaining, tick

if TYPE_CHECKING:
    from axiomatic.proofs.portfolio import Portfolio

# The unrolling goes alone for this many seconds, or up to this bound: most bugs are that shallow.
_HEAD_START, _SHALLOW = 0.25, 2
_PATIENCE = 20.0  # The most seconds for which an unrolling that cuts no loop goes alone.
_RIVAL_SHARE = 0.3  # Seconds for each of that unrolling's.


class _DecidedError(Exception):
    """Carries a proof's answer out of the bounded search that it interrupted."""


class Deepening(Generic[S]):
    """`proofs` is called only when they are needed, because the explorers take time to import.

    They wait while the unrolling cuts no loop, and so is sure to decide. Only a `rival` gets some time then.
    `looser` may give a program with fewer loops and more executions, whose proofs hold of this one too.
    """

    def __init__(
        self,
        program: Program,
        model: Model,
        options: Options,
        at_bound: Callable[[int, Program], S],
        proofs: "Callable[[], Portfolio] | None" = None,
        rival: "Callable[[], Portfolio] | None" = None,
        looser: Callable[[], Program | None] | None = None,
    ) -> None:
        self.program, self.model, self.options, self.at_bound = program, model, options, at_bound
        self.proofs = proofs if options.unroll is None and options.engine == "auto" else None
        self.rival = cache(rival) if rival and self.proofs else None
        self.looser = cache(looser) if looser and options.unroll is None and program.has_loops else None
        self._alone_until = 0.0
        self.decisive: S | None = None  # The search that gave the answer, if one did.
        self._so_far: Conclusion | None = None  # For the deepest bound that was searched to its end.

    @cached_property
    def portfolio(self) -> "Portfolio":
        assert self.proofs
        return self.proofs()

    def answer(self) -> Conclusion:
        try:
            answer = self._deepen()
        except _DecidedError as decided:
            answer = decided.args[0]
        except (LimitError, RecursionError) as limit:  # Terms are as deep as the unrolling.
            answer = self._so_far or unknown(self.program, self.model, limit)
            if isinstance(limit, OutOfTimeError):
                return self.portfolio.qualified(answer) if "portfolio" in vars(self) else answer
        if self.proofs and answer.verdict in UNDECIDED:
            answer = self.portfolio.finish(answer)
            if answer.verdict not in UNDECIDED:
                self.decisive = None
        return answer

    def _deepen(self) -> Conclusion:
        loops = self.proofs and self.program.has_loops
        self._alone_until = 0 if loops else inf
        with Turns(self._turn, _HEAD_START) as turns:
            for bound in bounds(self.options, first=0):
                if bound and (proof := self._proof_by_looser(bound)):
                    return proof
                answer, decisive = self._search(bound, self.program)
                if "unroll" not in (answer.bound or ()) or self.options.unroll is not None:
                    self.decisive = decisive
                    break
                self._so_far = answer
                del decisive  # Its solver is about as large as the next.
                if loops and bound == _SHALLOW:
                    turns.next_in(0)
                tick()
        return answer

    def _search(self, bound: int, program: Program) -> tuple[Conclusion, S | None]:
        search = self.at_bound(bound, program)
        if self._alone_until < inf:
            self._alone_until = monotonic() + min(_PATIENCE, remaining() / 3) if search.graph.cut == 0 else 0
        return with_thin_air(search, program, partial(self.at_bound, bound))

    def _proof_by_looser(self, bound: int) -> Conclusion | None:
        if not (self.looser and (program := self.looser())):
            return None
        try:
            answer, search = self._search(bound, program)
            if search and answer.verdict == search.proved:
                return answer._replace(program=self.program, method=by("last retries", answer.method))
            if "unroll" in (answer.bound or ()):
                return None
        except OutOfTimeError:
            raise
        except (LimitError, ProgramError):  # Neither need be true of the program itself.
            pass
        self.looser = None
        return None

    def _turn(self) -> float:
        alone = self._alone_until - monotonic()
        if alone > 0 and not (self.rival and self.rival().is_working):
            return alone
        portfolio = self.rival() if alone > 0 and self.rival else self.portfolio
        if answer := portfolio.turn(_RIVAL_SHARE if alone > 0 else 1):
            raise _DecidedError(answer)
        return portfolio.pause
