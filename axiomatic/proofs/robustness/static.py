"""The static cycle test: a program is robust if its model rejects every cycle that its code could form.

Under coherence a shortest cycle is critical (Shasha and Snir 1988). It has one segment of program order in
each of some threads, between accesses to different locations. Each two segments meet at a location of their
own, through at most one write of yet another thread.

Whole cycles are judged, so IRIW with lwsync survives. The test knows constants but no other values, and does
not look for faults.
"""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from axiomatic.program.known import is_exact, may_alias
from axiomatic.program.symmetry import equal_threads
from axiomatic.proofs.robustness.segments import Segment, Segments
from axiomatic.proofs.robustness.shapes import Handover, is_rejected
from axiomatic.proofs.robustness.violations import Question
from axiomatic.support.clock import tick
from axiomatic.support.scheduler import Task

_LINKS: dict[tuple[str, str], list[Handover]] = {
    ("W", "R"): [("rf",), ("co", "rf")],
    ("W", "W"): [("co",)],
    ("R", "W"): [("fr",)],
    ("R", "R"): [("fr", "rf")],
}
SHOWN = 5  # The most cycles to report.


class Leg(NamedTuple):
    thread: int
    segment: Segment
    link: Handover  # To the next leg.


class StaticTest:
    def __init__(self, question: Question) -> None:
        self.program, self.model = question.program, question.model
        self.survivors: list[list[Leg]] = []
        # For each thread, the last earlier one that is equal to it.
        self.twins: list[int | None] = [None] * len(self.program.threads)
        for group in equal_threads(self.program):
            for earlier, later in pairwise(group):
                self.twins[later] = earlier
        self.threads: list[Segments] = []

    def search(self) -> Task[bool]:
        """Whether the model rejects every cycle. If not, `survivors` has some that it may allow."""
        for thread, twin in zip(self.program.threads, self.twins, strict=True):
            self.threads.append(Segments(thread) if twin is None else self.threads[twin])
            yield
        seen = set()
        # Short cycles first: they are few, and say the most.
        for length in range(2, len(self.threads) + 1):
            for count, cycle in enumerate(self._cycles(length)):
                if cycle and self._survives(cycle):
                    sites = frozenset((leg.segment.entry.site, leg.segment.exit.site) for leg in cycle)
                    self.survivors += [cycle] if sites not in seen else []
                    seen.add(sites)
                if len(self.survivors) == SHOWN:
                    break
                if count % 32 == 0:
                    yield
            if self.survivors:
                return False
        return True

    def _segments(self, thread: int) -> list[Segment]:
        return self.threads[thread].all

    def _survives(self, cycle: list[Leg]) -> bool:
        links = [leg.link for leg in cycle]
        if is_rejected(self.model, tuple((leg.segment.order, leg.link) for leg in cycle)):
            return False
        # A read of a constant may take only some of the branches after it.
        ways = [
            self.threads[thread].reading(value, segment)
            if before.link == ("rf",) and (value := before.segment.exit.written) is not None
            else [segment]
            for before, (thread, segment, _) in pairwise([cycle[-1], *cycle])
        ]
        shapes = (
            tuple(zip((segment.order for segment in way), links, strict=True)) for way in product(*ways)
        )
        return not all(is_rejected(self.model, shape) for shape in shapes)

    def _cycles(self, length: int) -> Iterator[list[Leg]]:
        """The cycles through so many threads, each from its first. An empty list is a chance to pause."""
        for first in (n for n, twin in enumerate(self.twins) if twin is None):
            for segment in self._segments(first):
                yield from self._extend([], Leg(first, segment, ()), length)

    def _extend(self, legs: list[Leg], last: Leg, length: int) -> Iterator[list[Leg]]:
        tick()
        yield []
        path = [*legs, last]
        used = {leg.thread for leg in path}
        if len(path) == length:
            for link in self._links(last.segment, path[0].segment, used):
                cycle = [*legs, last._replace(link=link)]
                if all(self._has_writer(leg.segment, used) for leg in cycle if len(leg.link) > 1):
                    yield cycle
            return
        met = [leg.segment.entry.address for leg in path] + [leg.segment.exit.address for leg in legs]
        if is_exact(last.segment.exit.address) and last.segment.exit.address in met:
            return
        for thread in range(path[0].thread + 1, len(self.threads)):
            # Equal threads are taken in order.
            if thread not in used and self.twins[thread] in (None, *used):
                for segment in self._segments(thread):
                    for link in self._links(last.segment, segment, used | {thread}):
                        yield from self._extend(
                            [*legs, last._replace(link=link)], Leg(thread, segment, ()), length
                        )

    def _links(self, before: Segment, after: Segment, used: set[int]) -> Iterator[Handover]:
        if may_alias(before.exit.address, after.entry.address):
            for (leaving, entering), links in _LINKS.items():
                if leaving in before.order.exit.tags and entering in after.order.entry:
                    yield from (link for link in links if len(link) == 1 or self._has_writer(before, used))

    def _has_writer(self, segment: Segment, used: set[int]) -> bool:
        others = (thread for n, thread in enumerate(self.threads) if n not in used)
        return any(may_alias(segment.exit.address, address) for other in others for address in other.written)
