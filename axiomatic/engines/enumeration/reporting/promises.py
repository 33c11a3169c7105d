"""Findings in a graph with promises. Each is reported once for every way in which writes can keep them."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import or_
from typing import Literal

from axiomatic.engines.enumeration.findings import PROMISED, Finding, Run
from axiomatic.engines.enumeration.graph import PREFIX, Action, Event
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.sections import may_wait_for_a_reader, with_exits
from axiomatic.program.ops import Assert, Fault


class Promising(Reporter):
    """A failure that rests on a promise waits until no thread can go on, and then comes with all events.

    One that may need readers to leave their sections comes again then, with each choice of those that have.
    """

    has_promises = False
    is_settled = False
    deferred = False  # Such a failure has been met.

    def rests_on_a_promise(self, *events: Event) -> bool:
        prefixes = (event.views[PREFIX] for event in events) if self.has_promises else ()
        known = self.memory.rules.events
        return any(e.bit & prefix and e.source and not e.source.bit for prefix in prefixes for e in known)

    def failure(
        self,
        kind: Literal["assertion", "fault", "race", "cycle"],
        action: Action,
        last: Event,
        about: tuple[Event, ...] = (),
        fault: Fault | None = None,
        overtakes: bool = False,
    ) -> None:
        if not self.rests_on_a_promise(last, *about):
            if not self.is_settled:
                super().failure(kind, action, last, about, fault, overtakes)
            others = self._longer_prefixes(action.thread, last, *about)
        elif self.is_settled:
            others = [-1]
        else:
            others = []
            self.deferred = True
            # Only a branch or an address keeps the thread's later writes from being the ones that are needed.
            self.misses |= (
                kind == "race" or overtakes or (isinstance(action.op, Assert) and action.op.condition != 0)
            )
        for also in others:
            self.also = also
            super().failure(kind, action, last, about, fault, overtakes)
        self.also = 0

    def _longer_prefixes(self, thread: int, *ends: Event) -> list[int]:
        rules, prefix = self.memory.rules, reduce(or_, (event.views[PREFIX] for event in ends))
        if not (rules.has_sections and may_wait_for_a_reader(rules.events, prefix, thread)):
            return []
        self.deferred = True
        return with_exits(rules.events, prefix, thread) if self.is_settled else []


def kept(finding: Finding) -> Iterator[Finding]:
    run = finding.run
    reads = [n for n, event in enumerate(run.events) if event.source == PROMISED]
    for writes in product(*(_keepers(run, read) for read in reads)):
        events = list(run.events)
        for read, write in zip(reads, writes, strict=True):
            events[read] = events[read]._replace(source=write)
        yield finding._replace(run=run._replace(events=tuple(events)))


def _keepers(run: Run, read: int) -> list[int]:
    event = run.events[read]
    assert event.address is not None
    writes = run.coherence[event.address]
    if (own := read if event.written is not None else read + 1) in writes and (
        own == read or run.events[own].completes
    ):
        writes = writes[: writes.index(own)][-1:]
    return [n for n in writes if run.events[n].written == event.read and run.events[n].thread != event.thread]
