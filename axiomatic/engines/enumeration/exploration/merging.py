"""Skips a graph if the search below it would repeat one that has been made.

A search depends only on the threads' actions and on what it asks of the graph. Those questions are recorded
as it goes, and a later graph that gives the same answers is *merged* with the first. A lock's history is
seldom asked for, so n threads that take it give about 2^n graphs and not n!.

The record has the cells that each thread used, and how far back in co it could see. A graph is described by
the values of those writes, and by which of the views that later events inherit hide each write, or order each
access that could race. An old write counts by what its readers would do next, and is left out if they would
only spin again. A merged graph tells the blocks above it of the writes that its search would have made.

This needs rules that are the whole model. A cycle through co or fr can cross any part of the graph, so the
search must have met none that reached into it, or have seen no old write but inert ones. After a long trial
in vain, merging rests.
"""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.summaries import Description, Glance, Shape, Skimmers, shape_of
from axiomatic.engines.enumeration.graph import INITIAL, PREFIX, Event, Use
from axiomatic.engines.enumeration.ways import Position, Ways
from axiomatic.program.expressions import evaluate

_SMALL = 12  # Steps, in which a search costs less than describing its graph.
_PARTS_A_STEP, _PARTS_A_GLANCE = 2, 100  # How many a step is worth, when described and when glanced at.
_RATE = 16  # Descriptions that save nothing may take one part in this many of the time,
_CREDIT = 4_000  # after this many steps' worth.
_LEVERAGE = 4  # It pays if it has saved so many steps for each that was taken.
_FIRST_TRIAL, _REST = 40_000, 4  # Steps, and how many times as long as a trial a rest is.
_MOST_SHAPES, _MOST_KEPT, _MOST_WRITES = 48, 400_000, 1_000


class _Below(NamedTuple):
    """What the blocks above a graph must know of the search below it."""

    steps: int
    uses: tuple[Use, ...]
    readers: tuple[Use, ...]  # Those that could read a write of the graph.
    writes: tuple[tuple[Use, tuple[int, ...]], ...]  # With the readable writes that all of its own follow.


class Merging:
    def __init__(self, block: Block, threads: Mapping[int, Position], followers: Mapping[int, int]) -> None:
        self.block, self.rules, self.threads, self.followers = block, block.rules, threads, followers
        self._known: dict[Hashable, dict[Shape, dict[Hashable, dict[Hashable, _Below]]]] = {}
        self._kept, block.records = 0, True
        self.open: list[int] = []  # When each search began that is yet to be kept.
        self._skimming = cache(partial(Skimmers, self.rules))
        memory = block.reporter.memory
        cells = (
            memory.variable(evaluate(o.of, {}))
            for o in memory.program.observables.values()
            if o.thread is None
        )
        self._observed = [cell for cell in cells if cell]
        self.saved = _CREDIT  # Steps, less what descriptions have cost.
        self._trial = self._next_review = _FIRST_TRIAL
        self._woken = 0  # The notes are whole from this time on.

    @property
    def pays(self) -> bool:
        """Whether it has saved many times the steps that were taken."""
        return self.saved - _CREDIT > _LEVERAGE * self.block.now

    def review(self) -> None:
        """Even its notes cost time. So after a long trial in vain it rests, and then tries for longer."""
        block = self.block
        if block.now < self._next_review:
            return
        if not block.records:
            block.records, self._woken, self._trial = True, block.now, 2 * self._trial
        elif self.saved < _CREDIT:
            block.records = False
        self._next_review = block.now + self._trial * (1 if block.records else _REST)

    def wrote(self, thread: int, write: Event) -> None:
        use, prefix = write.cell.uses[thread], write.views[PREFIX]
        use.time = now = self.block.now
        if len(use.writes) > _MOST_WRITES + len(self.open):
            use.shorten(self.open)
        use.writes.append((now, prefix))

    def key(self, ready: int) -> Hashable | None:
        """What is cheap to compare. None if too much time has gone into describing graphs in vain."""
        if not self.block.records or self.saved + self.block.now // _RATE < 0:
            return None
        return tuple(self.followers.items()), *(
            at.action if ready >> thread & 1 or not at.found else self._asleep(at, at.found)
            for thread, at in self.threads.items()
        )

    def _asleep(self, at: Position, found: Ways) -> Hashable:
        freed = any(event.cell.is_life and not event.value for event in self.rules.events[at.since :])
        return at.action, at.culprits, frozenset(found.footprint), found.ending, found.may_hang, freed

    def merged(self, key: Hashable) -> list[tuple[int, int]] | None:
        """If the graph is merged: the watchers that each thread would have been the culprit of."""
        glance = Glance(self.threads, self.rules)
        for shape, by_values in self._known.get(key, {}).items():
            self.saved -= len(shape.parts) // _PARTS_A_GLANCE + 1
            if described := by_values.get(glance.at(shape)):
                self.saved -= len(shape.parts) // _PARTS_A_STEP + 2
                description = Description(shape, self.threads, self.block.safety)
                if below := described.get(description.key):
                    self.saved += below.steps
                    return list(self._repeat(shape, below, description))
        return None

    def _repeat(self, shape: Shape, below: _Below, description: Description) -> Iterator[tuple[int, int]]:
        """Leaves the traces that the search would have."""
        now = self.block.now
        for use in below.uses:
            use.time = now
        for thread in shape.picky:
            self.threads[thread].passed_over = now
        for use, known in below.writes:
            prefix = self._prefix(use.thread)
            for index in known:
                prefix |= description.writes[index].views[PREFIX]
            use.writes.append((now, prefix))
            if not use.cell.commutes and (unknown := use.cell.watchers & ~prefix):
                yield use.thread, unknown
        for use in below.readers:
            use.read(now, INITIAL)
        for part, deepest in zip(shape.parts, description.deepest, strict=True):
            for action in part.relied:
                part.cell.writes[-1].rely(action, now)
            if part.skimmers:
                cell = part.cell
                cell.writes[deepest].exposed = now
                for action in part.skimmers.actions:
                    cell.uses[action.thread].stale[action] = now
                if not cell.commutes:
                    yield from self._contested(cell.writes[deepest:], part.skimmers)

    def _contested(self, writes: list[Event], skimmers: Skimmers) -> Iterator[tuple[int, int]]:
        """For each thread, the updates whose source it might have taken."""
        updates: dict[int, int] = {}
        for source, update in pairwise(writes):
            for thread in skimmers.takers(source.value) if update.kind.is_update else ():
                updates[thread] = updates.get(thread, 0) | update.bit
        return ((thread, bits & ~self._prefix(thread)) for thread, bits in updates.items())

    def _prefix(self, thread: int) -> int:
        return self.threads[thread].last.views[PREFIX] if thread in self.threads else 0

    def keep(self, key: Hashable, since: int, saved: int) -> None:
        """The search below the graph has ended. It began at a time, and with a credit."""
        steps, shapes = self.block.now - since + max(self.saved - saved, 0), self._known.get(key)
        if steps < _SMALL or self.block.vouched >= since or self._kept > _MOST_KEPT:
            return
        if not self.block.records or since <= self._woken:
            return
        if shapes is None:
            shapes = self._known[key] = {}
            self._kept += 1
            if not self.pays:  # Then most keys never come again.
                return
        uses = [use for use in self.rules.uses if use.time >= since]
        self.saved -= 2 * len(uses) // _PARTS_A_STEP + 4
        shape = shape_of(uses, since, self.threads, self._observed, self.rules, self._skimming)
        # A dropped store depends on where the last one came from, and a cycle on all that it crosses.
        crossed = self.block.rejections.has_read(since, 1 << len(self.rules.events))
        if any(part.cell.repeated or (crossed and part.depth > 1) for part in shape.parts):
            return
        if shape not in shapes and len(shapes) == _MOST_SHAPES:
            del shapes[next(iter(shapes))]
        description = Description(shape, self.threads, self.block.safety)
        writes = tuple(
            (use, tuple(n for n, write in enumerate(description.writes) if write.bit & prefix))
            for use in uses
            if use.has_written(since)
            for prefix in [use.common_prefix(since)]
        )
        readers = tuple(use for use in uses if use.has_read(since, 1 << len(self.rules.events)))
        described = shapes.setdefault(shape, {}).setdefault(Glance(self.threads, self.rules).at(shape), {})
        described[description.key] = _Below(steps, tuple(uses), readers, writes)
        self._kept += 1
