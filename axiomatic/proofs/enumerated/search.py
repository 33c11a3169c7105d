"""One enumeration, and the search without a loop bound beside those at growing bounds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from axiomatic.cat.content import sees_dependencies
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_prefixes
from axiomatic.engines.enumeration.findings import Aim, Finding
from axiomatic.engines.enumeration.rules import finds_buffering
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.enumeration.sharing.splitting import Pace, Splitting
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Explored, Options, Verdict, bounds, unknown
from axiomatic.proofs.enumerated.inheritance import inherited
from axiomatic.proofs.methods import Kind, by
from axiomatic.support.clock import LimitError, OutOfTimeError, tick
from axiomatic.support.crews import crew_at_hand
from axiomatic.support.errors import SourceError, UnsupportedError
from axiomatic.support.progress import announce
from axiomatic.support.scheduler import Scheduler, Stream, Task
from axiomatic.targets.profiles import built_in, profile_of
from axiomatic.witnesses.runs.findings import Evidence

ENUMERATION = by("named", "enumeration")
_QUANTUM = 0.05  # Seconds.
_HEAD_START = 3.0  # Seconds for which the search without a bound goes alone. Most programs end.
_BOUNDED_SHARE = 0.1
_RC11_SHARE, _RC11_DELAY = 0.7, 0.5
_UNDER_SC: dict[Aim, Aim] = {"safety": "interleavings", "liveness": "livelocks"}


class Exploration:
    """An enumeration whose findings come with their evidence, and whose refusals are the user's errors."""

    def __init__(
        self, program: Program, model: Model, aim: Aim, bound: int | None, against: Model | None = None
    ) -> None:
        self.program, self.model, self.bound = program, model, bound
        try:
            self.search = Enumeration(program, model, aim, bound, against=against)
        except UnsupportedError as error:
            raise self._refusal(error) from None

    def evidence(self) -> Iterator[Evidence | None]:
        """None is a pause."""
        program, model, search = self.program, self.model, self.search
        try:
            for finding in search.findings():
                tick()
                yield None if finding is None else Evidence(program, model, finding, search.exact)
        except UnsupportedError as error:
            raise self._refusal(error) from None

    def announce(self) -> None:
        progress = self.search.progress
        announce(progress.complete + progress.blocked, progress.share)

    def explored(self, limit: LimitError | None = None) -> Explored:
        progress = self.search.progress
        return Explored(progress.complete, progress.blocked, limit, progress.share if limit else 0)

    def _refusal(self, error: UnsupportedError) -> SourceError:
        return SourceError(self.program.source.span(0), str(error))


def blind_spot(model: Model) -> Kind | None:
    """Why the model may allow executions of a C program that an enumeration misses."""
    if finds_buffering(model):
        return None
    if not facts_of(model).causal:
        return "no load buffering"
    if not allows_prefixes(model):
        return "no rejected prefixes"
    return "no dependencies" if sees_dependencies(model) else None


def refuse_engines(program: Program, options: Options) -> None:
    given = {
        f"--engine {options.engine}": options.engine in ("table", "sat"),
        "--method": options.method is not None,
        "--speculation": options.speculation is not None,
        "--crashes": options.crashes is not None,
        "--alternations": options.alternations is not None,
    }
    for option in (option for option, present in given.items() if present):
        message = f"{option} is not for C programs, whose executions are enumerated"
        raise SourceError(program.source.span(0), message)


class Question(NamedTuple):
    aim: Aim
    proved: Verdict  # If there is no counterexample.
    counterexample: Callable[[Evidence], Conclusion | None]
    against: Model | None = None


def _setting(
    question: Question, bound: int | None, program: Program, model: Model
) -> tuple[Enumeration, Callable[[Finding], bool]]:
    """For a process that helps with the search."""
    search = Enumeration(program, model, question.aim, bound)

    def matters(finding: Finding) -> bool:
        evidence = Evidence(program, model, finding, search.exact)
        return bool(question.counterexample(evidence)) or evidence.is_in_doubt() or evidence.is_torn()

    return search, matters


class Decision:
    def __init__(self, program: Program, model: Model, options: Options, question: Question) -> None:
        refuse_engines(program, options)
        self.program, self.model, self.options, self.question = program, model, options, question
        self._so_far: Conclusion | None = None  # For the deepest bound that was searched to its end.

    def answer(self) -> Conclusion:
        first = self._exploration(self.options.unroll)
        if (crew := crew_at_hand()) and first.search.aim in ("safety", "liveness"):
            setting = partial(_setting, self.question, first.bound)
            first.search.drive = Splitting(crew, setting, self.program, self.model, Pace())
        searches = Scheduler[Conclusion](_QUANTUM)
        searches.add_task(self._search_all(first))
        if self._may_inherit():
            searches.add(self._under_rc11(), _RC11_SHARE, _RC11_DELAY)
        if self.options.unroll is None:  # These find shallow bugs in a program that never ends.
            searches.add(self._deepen(), _BOUNDED_SHARE, _HEAD_START)
            if aim := _UNDER_SC.get(self.question.aim):
                searches.add(self._under_sc(aim), _BOUNDED_SHARE, _HEAD_START)
        limit: LimitError | None = None
        while searches:
            try:
                if answer := next(searches.turn(), None):
                    return answer
            except LimitError as error:
                limit = limit or error.with_traceback(None)  # The traceback would keep its graph alive.
                if isinstance(error, OutOfTimeError):
                    break
            first.announce()
        answer = self._so_far or unknown(self.program, self.model, limit)
        return answer._replace(explored=first.explored(limit))

    def _exploration(self, bound: int | None) -> Exploration:
        exploration = Exploration(self.program, self.model, self.question.aim, bound, self.question.against)
        if self._may_miss_races(exploration):  # The model must see every execution.
            return Exploration(self.program, self.model, "listing", bound)
        return exploration

    def _may_miss_races(self, exploration: Exploration) -> bool:
        return (
            self.question.aim == "safety"
            and bool(self.model.undefined)
            and not exploration.search.finds_races
        )

    def _search_all(self, exploration: Exploration) -> Task[Conclusion]:
        answer = yield from self._search(exploration)
        if answer.verdict == "bounded" and self._may_inherit() and not exploration.search.progress.sampled:
            self._so_far = answer  # The verdict must not depend on which search ends first.
            for proof in self._under_rc11():
                if proof:
                    return proof
                yield
        return answer

    def _may_inherit(self) -> bool:
        is_check = self.question.proved == "unreachable" and self.options.unroll is None
        return is_check and profile_of(self.model).implements_rc11

    def _under_rc11(self) -> Stream[Conclusion]:
        weaker = Decision(self.program, built_in("rc11"), self.options, self.question)
        try:
            exploration = weaker._exploration(None)
            proof = inherited((yield from weaker._search(exploration)), exploration.search, self.model)
        except OutOfTimeError:
            raise
        except (SourceError, LimitError):  # Neither need be true under the model itself.
            return
        yield proof

    def _deepen(self) -> Stream[Conclusion]:
        for bound in bounds(self.options):
            answer = yield from self._search(self._exploration(bound))
            if not answer.bound:
                yield answer
            self._so_far = answer
            yield None

    def _under_sc(self, aim: Aim) -> Stream[Conclusion]:
        for evidence in Exploration(self.program, self.model, aim, None).evidence():
            yield self.question.counterexample(evidence) if evidence else None

    def _search(self, exploration: Exploration) -> Task[Conclusion]:
        doubt: Kind | None = None
        for evidence in exploration.evidence():
            if evidence and (found := self.question.counterexample(evidence)):
                return found
            if evidence and not doubt:
                doubt = "untraced dependency" if evidence.is_in_doubt() else None
                doubt = "torn accesses" if evidence.is_torn() else doubt
            yield
        gap: Kind | None = self._gap(exploration) or doubt
        method = by("seeded", ENUMERATION) if exploration.search.progress.seeded else ENUMERATION
        method = by(gap, method) if gap else method
        answer = Conclusion(self.program, self.model, "bounded", method, explored=exploration.explored())
        if exploration.search.progress.cut:
            assert exploration.bound is not None
            return answer._replace(bound={"unroll": exploration.bound})
        return answer if gap else answer._replace(verdict=self.question.proved)

    def _gap(self, exploration: Exploration) -> Kind | None:
        """Why a search that has ended is no proof, whatever its bound."""
        progress = exploration.search.progress
        if progress.blocked and self._may_miss_races(exploration):
            return blind_spot(self.model) or "no blocked races"
        if progress.buffering:
            return "some load buffering"
        return blind_spot(self.model) or ("sampled" if progress.sampled else None)
