"""Turns what a search meets into findings, each with a copy of the graph."""

from collections.abc import Mapping
from itertools import repeat
from typing import Literal

from axiomatic.engines.enumeration.actions import END, HALT
from axiomatic.engines.enumeration.assumptions import RestartError
from axiomatic.engines.enumeration.findings import (
    PROMISED,
    Aim,
    Dependencies,
    Finding,
    Occurrence,
    Run,
    ThreadRun,
)
from axiomatic.engines.enumeration.graph import PREFIX, Action, Event
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.engines.enumeration.reporting.passing import passed_before
from axiomatic.engines.enumeration.reporting.provenance import dependencies_of, is_second_half
from axiomatic.engines.enumeration.threads.plain import Watch, states
from axiomatic.engines.enumeration.ways import Position, Spin, in_order
from axiomatic.program.ops import Fault, site_of

_ALL = -1


class Reporter:
    """With `reported`, each failure is reported once for the sites that it concerns."""

    def __init__(self, memory: Memory, aim: Aim, reported: set[object] | None) -> None:
        self.memory, self.aim, self.reported = memory, aim, reported
        self.threads: dict[int, Position] = {}  # Those that exist.
        self.names: list[tuple[int, ...]] = []
        self.choices: tuple[int, ...] = ()  # Those of the way that is being followed.
        self.guesses = 0  # The events that stand for ways which may not be possible.
        self.also = 0  # The events that a failure is shown with, besides its prefix.
        self.misses = False  # Some load buffering may have been left out.
        self.watch: Watch | None = None
        self.failures = 0  # With those that were not worth reporting again.
        self.found: list[Finding] = []
        self.listed: list[Finding] = []

    def rests_on_a_promise(self, *events: Event) -> bool:
        return False

    def refuse_stale(self) -> None:
        if self.memory.stale:
            raise RestartError

    def show(self, ended: bool) -> None:
        """No thread can go on."""
        if (watch := self.watch) and any(watch(state, ended) for state in states(self.memory, self.threads)):
            self.found.append(Finding("complete", self._run(self.threads, _ALL)[0]))

    def complete(self) -> None:
        if self.aim in ("listing", "specimen"):
            (self.listed if self.aim == "listing" else self.found).append(
                Finding("complete", self._run(self.threads, _ALL)[0])
            )

    def hang(self, spins: Mapping[int, Spin]) -> None:
        threads = dict(self.threads)
        for n, spin in spins.items():
            at = threads[n]
            threads[n] = Position(spin.following, [at.last, *spin.events][-1], (at.choices, spin.choices))
        cycles = {n: spin.cycle for n, spin in spins.items()}
        self.found.append(Finding("hang", self._run(threads, _ALL, cycles=cycles)[0]))

    def failure(
        self,
        kind: Literal["assertion", "fault", "race", "cycle"],
        action: Action,
        last: Event,
        about: tuple[Event, ...] = (),
        fault: Fault | None = None,
        overtakes: bool = False,
    ) -> None:
        """A thread has gone wrong at an action, after its `last` event."""
        self.refuse_stale()
        self.failures += 1
        key = kind, _site(action), *(_site(event.action) for event in about)
        is_error = fault and (fault.violation is None or not self.memory.program.image)
        if (self.aim == "liveness" and not is_error) or key in (self.reported or ()):
            return
        thread, prefix = action.thread, last.views[PREFIX] | self.also
        for event in about:
            prefix |= event.views[PREFIX]
        if self.memory.has_pieces:
            prefix = self._with_whole_accesses(prefix)
        at = Position(action, last, (self.threads[thread].choices, self.choices))
        run, index = self._run(
            self.threads | {thread: at}, prefix, None if kind in ("race", "cycle") else thread
        )
        events = tuple(index[event] for event in about)
        self.found.append(Finding(kind, run, list(self.threads).index(thread), events, fault, overtakes))
        if self.reported is not None and not any(event.piece for event in run.events):
            self.reported.add(key)

    def _with_whole_accesses(self, prefix: int) -> int:
        """With the later steps of each access that it has a step of, as far as they have been taken."""
        while True:
            before = prefix
            for event in self.memory.rules.events[1:]:
                piece = event.action.piece
                if piece and (not piece.first or is_second_half(event)) and event.previous.bit & prefix:
                    prefix |= event.views[PREFIX]
            if prefix == before:
                return prefix

    def _run(
        self,
        threads: Mapping[int, Position],
        kept: int,
        failed: int | None = None,
        cycles: Mapping[int, int] = {},
    ) -> tuple[Run, dict[Event, int]]:
        """With the events in the set `kept`, and the index of each."""
        self.failures += 1
        if kept & self.guesses:
            self.memory.assumptions.idle_endings = False
            raise RestartError
        index = {e: n for n, e in enumerate(e for e in self.memory.rules.events[1:] if e.bit & kept)}
        numbers = {thread: n for n, thread in enumerate(threads)}
        cells = {event.cell: None for event in index if "M" in event.kind.tags}

        def occurrence(event: Event, dependencies: Dependencies | None) -> Occurrence:
            cell, source = event.cell, event.source
            return Occurrence(
                numbers[event.action.thread],
                event.kind.tags,
                _site(event.action),
                event.action.calls,
                cell.address if cell in cells else None,
                cell.size,
                source.value if source else None,
                event.value,
                (index.get(source) if source.bit else PROMISED) if source else None,
                is_second_half(event),
                dependencies,
                passed_before(event, self.memory.passed) if self.memory.has_places else (),
                event.action.section,
                event.action.piece,
            )

        def thread_run(thread: int, at: Position) -> ThreadRun:
            action, last = at.action, at.last
            while last.bit & ~kept:
                action, last = last.action, last.previous
            ended = action.what in (END, HALT)
            return ThreadRun(
                self.names[thread],
                in_order(at.choices),
                "failed"
                if thread == failed
                else "spins"
                if thread in cycles
                else "ended"
                if ended
                else "running",
                _site(action),
                action.calls,
                action.value or {} if ended else {},
                cycles.get(thread, 0),
            )

        run = Run(
            tuple(thread_run(*item) for item in threads.items()),
            tuple(
                map(occurrence, index, dependencies_of(index) if self.memory.rules.tracks else repeat(None))
            ),
            {cell.address: tuple(index[write] for write in cell.writes if write in index) for cell in cells},
            {cell.address: cell.initial for cell in cells},
            {number: found.allocation for number, found in self.memory.objects.items()},
        )
        return run, index


def _site(action: Action) -> int:
    site = site_of(action.op) if action.op else None
    return -1 if site is None else site
