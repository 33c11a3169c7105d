"""Shares one search among processes, once it has gone on for a while.

A helper reports only on parts in which nothing happened. If it meets a finding, a limit or a failed
assumption, the leader searches that part itself. So findings and restarts all come about in one process.

A helper follows a part's path, searches for a moment, and returns the path that it has come to, so a lost
part can be handed out again. Sites, cells and addresses are made as they are met. Helpers therefore start
from the leader's state after its warm-up, by fork or by repeating those steps, and later objects get
addresses from their names. Each node on a path has a digest of its ways. If the leader finds one wrong, or
meets a new thread, it starts again, and goes alone for twice as long as it has run.

A wait that is already certain can start at once, with every thread as a culprit. Each helper merges only the
graphs that it has seen, and none on a path, so the counts of executions can differ. A search with promises is
not split, since what one part learns calls for promises in the others.
"""

from collections.abc import Callable, Generator, Hashable
from contextlib import closing
from copy import deepcopy
from dataclasses import fields
from functools import partial
from itertools import count
from math import inf
from time import monotonic
from typing import NamedTuple, TypeAlias
from zlib import crc32

from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.assumptions import Assumptions, RestartError
from axiomatic.engines.enumeration.exploration.scheduling import Scheduling
from axiomatic.engines.enumeration.findings import Finding, Progress
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.enumeration.sharing.ledger import Entry, Ledger
from axiomatic.engines.enumeration.sharing.parts import DivergenceError, Outcome, Part, Walk
from axiomatic.program.image import FIRST_DYNAMIC, Allocation
from axiomatic.program.program import Program
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.crews import Crew
from axiomatic.support.scheduler import Stream

# Makes the same search anew, with a test of whether a finding matters. It can be pickled.
Setting: TypeAlias = Callable[[Program, Model], tuple[Enumeration, Callable[[Finding], bool]]]
_MOST_LOSSES = 3  # Of one part.
_LATE = 2 * FIRST_DYNAMIC  # The objects that are made after the warm-up have numbers from this to its double.


class Budget(NamedTuple):
    seconds: float
    steps: float = inf


class Pace(NamedTuple):
    warm_up: Budget = Budget(2)
    usual: Budget = Budget(0.4)
    short: Budget = Budget(0.02)  # While a worker has nothing to do. A part is split only between walks.


class Briefing(NamedTuple):
    """What brings another process to the state that the leader had after its warm-up."""

    functions: tuple[int, ...]
    assumptions: Assumptions
    steps: int
    threads: list[tuple[int, ...]]
    objects: list[Allocation]

    def helper(self, setting: Setting, program: Program, model: Model) -> "Helper":
        return Helper(self, partial(setting, program, model))


class Helper:
    """Its result is None if the leader must look at the part. A fork can start with the leader's search."""

    def __init__(
        self,
        briefing: Briefing,
        setting: Callable[[], tuple[Enumeration, Callable[[Finding], bool]]],
        scheduling: Scheduling | None = None,
    ) -> None:
        self.briefing, self.setting, self.scheduling = briefing, setting, scheduling
        self.matters: Callable[[Finding], bool] | None = None

    def __call__(self, piece: tuple[Part, Budget]) -> Outcome | None:
        # Until the walk has ended well, the search is in no state to be used again.
        scheduling, self.scheduling = self.scheduling, None
        try:
            scheduling = scheduling or self._warmed_up()
            outcome = self._quietly(scheduling, *piece)
        except Exception:  # Whatever it is, the leader meets it too, and can say so properly.
            return None
        if not outcome or _has_changed(scheduling, self.briefing):
            return None
        self.scheduling = scheduling
        return outcome

    def _quietly(self, scheduling: Scheduling, part: Part, budget: Budget) -> Outcome | None:
        self.matters = self.matters or self.setting()[1]
        walk = Walk(scheduling, part).run(*budget)
        try:
            while not ((finding := next(walk)) and self.matters(finding)):
                pass
        except StopIteration as end:
            outcome: Outcome = end.value
            return outcome
        return None

    def _warmed_up(self) -> Scheduling:
        briefing, (search, self.matters) = self.briefing, self.setting()
        for number in briefing.functions:
            assert search.program.image
            search.program.image.function(number)
        search.assumptions, made = deepcopy(briefing.assumptions), []

        def warm_up(scheduling: Scheduling) -> Stream[Finding]:
            yield from Walk(scheduling, Part()).run(inf, briefing.steps)
            made.append(scheduling)

        search.drive = warm_up
        for _ in search.findings():  # The leader has seen them.
            pass
        if _objects(made[0]) != briefing.objects:
            raise DivergenceError
        _number_by_name(made[0].reporter.memory)
        return made[0]


class Splitting:
    """To be the `drive` of an enumeration that lists nothing."""

    def __init__(self, crew: Crew, setting: Setting, program: Program, model: Model, pace: Pace) -> None:
        self.crew, self.setting, self.program, self.model, self.pace = crew, setting, program, model, pace

    def __call__(self, scheduling: Scheduling) -> Stream[Finding]:
        ledger, started = Ledger(), monotonic()
        outcome = yield from Walk(scheduling, Part()).run(*self.pace.warm_up)
        ledger.record(ledger.ready.pop(), outcome)
        if ledger.finished:
            return
        memory, image = scheduling.reporter.memory, self.program.image
        briefing = Briefing(
            image.translated if image else (),
            deepcopy(memory.assumptions),
            outcome.steps,
            list(scheduling.reporter.names),
            _objects(scheduling),
        )
        _number_by_name(memory)
        leader = _Leader(scheduling, briefing, ledger, self.pace, outcome.progress.share)
        hand = Helper(briefing, partial(self.setting, self.program, self.model), scheduling)
        try:
            with closing(self.crew(hand, partial(briefing.helper, self.setting))) as workers:
                while not ledger.finished:
                    tick()
                    leader.plan(workers.size)
                    workers.feed(leader)
                    workers.collect(leader)
                    yield from leader.look()
        except DivergenceError:  # The next warm-up goes further, so it learns what they disagreed on.
            longer = Budget(2 * (monotonic() - started), 2 * self.pace.warm_up.steps)
            self.pace = self.pace._replace(warm_up=longer)
            raise RestartError from None


class _Leader:
    """The `Work` of support/crews.py. Each chunk is one part."""

    def __init__(
        self, scheduling: Scheduling, briefing: Briefing, ledger: Ledger, pace: Pace, share: float
    ) -> None:
        self.scheduling, self.briefing, self.ledger, self.pace = scheduling, briefing, ledger, pace
        self.progress = scheduling.progress
        self.progress.share = self.share = share
        self.running: dict[int, Entry] = {}
        self.eventful: list[Entry] = []
        self.numbers, self.budget, self.fatal = count(), pace.short, ""

    def plan(self, workers: int) -> None:
        """Keeps some parts in hand, so that a worker that finishes one need not wait for another's walk."""
        ledger, running = self.ledger, len(self.running)
        while len(ledger.ready) + running < 2 * workers and ledger.split():
            pass
        self.budget = self.pace.usual if len(ledger.ready) + running > workers else self.pace.short

    def take(self) -> list[tuple[int, tuple[Part, Budget]]]:
        if not self.ledger.ready:
            return []
        number = next(self.numbers)
        self.running[number] = entry = self.ledger.ready.pop()
        return [(number, (entry.part, self.budget))]

    def finish(
        self, chunk: list[tuple[int, object]], results: list[Outcome | None]
    ) -> list[tuple[int, object]]:
        for (number, _), outcome in zip(chunk, results, strict=False):
            entry = self.running.pop(number)
            if outcome:
                _add(self.progress, outcome.progress)
                self._record(entry, outcome)
            else:
                self.eventful.append(entry)
        return chunk[len(results) :]

    def give_back(self, pieces: list[tuple[int, object]]) -> None:
        self.ledger.ready += (self.running.pop(number) for number, _ in pieces)

    def lose(self, chunk: list[tuple[int, object]], cause: str) -> None:
        for number, _ in chunk:
            self.running[number].losses += 1
            if self.running[number].losses == _MOST_LOSSES:
                self.fatal = f"a part of the search was lost {_MOST_LOSSES} times: {cause}"
        self.give_back(chunk)

    def look(self) -> Generator[Finding | None, None, None]:
        """At the parts in which something happened. It takes longer than the helper, to get as far."""
        if self.fatal:
            raise LimitError(self.fatal)
        while self.eventful:
            entry, (seconds, steps) = self.eventful.pop(), self.pace.usual
            outcome = yield from Walk(self.scheduling, entry.part).run(3 * seconds, 3 * steps)
            if _has_changed(self.scheduling, self.briefing):
                raise DivergenceError
            self._record(entry, outcome)
        yield None

    def _record(self, entry: Entry, outcome: Outcome) -> None:
        entry.losses = 0
        self.ledger.record(entry, outcome)
        self.share += outcome.progress.share
        self.progress.share = min(max(self.share, 0), 0.99)


def _add(total: Progress, more: Progress) -> None:
    for name in (field.name for field in fields(more)):
        value = getattr(total, name) + getattr(more, name)
        setattr(total, name, bool(value) if isinstance(getattr(more, name), bool) else value)


def _has_changed(scheduling: Scheduling, briefing: Briefing) -> bool:
    """An assumption that a process has not yet relied on is given up without a restart."""
    reporter = scheduling.reporter
    return (reporter.memory.assumptions, reporter.names) != (briefing.assumptions, briefing.threads)


def _objects(scheduling: Scheduling) -> list[Allocation]:
    return [made.allocation for made in scheduling.reporter.memory.objects.values()]


def _number_by_name(memory: Memory) -> None:
    """From now on each process meets objects in an order of its own, which their addresses must not show."""

    def numbering(name: Hashable, made: Allocation) -> int:
        assert memory.program.image
        spans = [memory.program.image.sites[site] for site in (made.site, *made.calls) if site >= 0]
        known_by = name, made.size, made.template, made.thread, [(span.line, span.column) for span in spans]
        numbers = (_LATE + n % _LATE for n in count(crc32(repr(known_by).encode())))
        return next(number for number in numbers if number not in memory.objects)

    memory.numbering = numbering
