"""Order that a read owes to the value that it took, under a model in which a branch ends.

After `if (!r) smp_mb();` a store follows the read of `r`, but with another value it would not. The same goes
for a compare-and-swap that succeeds, and for a store to `v[r]` that the thread reads back from `v[0]`. Such a
read *wavers*, and a later write of its thread is only *firmly* after it by a branch on it, by the write's own
order, or by a fence that is not itself under a branch.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile

from axiomatic.engines.enumeration.actions import FENCE
from axiomatic.engines.enumeration.graph import (
    INITIAL,
    PREFIX,
    THREAD,
    Action,
    Cell,
    Event,
    Wavering,
    among,
    event_of,
)
from axiomatic.engines.enumeration.reporting.provenance import is_second_half
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.program import ops

MARKED = frozenset({"M", "'once"})  # An access with no order of its own, which any model looks at.


class Waverings:
    """`held` gives the events that precede every write from an action on."""

    def __init__(self, rules: Rules, held: Callable[[Action, Event], int]) -> None:
        self.rules, self.events, self.held = rules, rules.events, held
        self.cells: set[Cell] = set()  # Those with a read that some write has not followed firmly.

    def loose(self, write: Event) -> int:
        """The wavering reads that a new write does not follow firmly."""
        block = [write]
        while (before := block[-1].previous).bit and not before.kind.writes:
            block.append(before)
        reads = dict(before.wavering.reads) if before.bit else {}
        settled = before.wavering.settled if before.bit else 0
        op = write.action.op
        compares = isinstance(op, ops.Update) and op.condition != 1
        # Its events, with the fences that only a success has.
        own = list(takewhile(partial(_is_part, write), block)) if compares else []
        for event in reversed(block):
            reads.update(self._decisive(event))
            may_fence = event not in own
            for read in [read for read in reads if self._holds(event, read, may_fence)]:
                settled |= reads.pop(read)
        loose, firm = 0, settled
        for read, deciding in reads.items():
            if self._follows(write, read):
                firm |= deciding
            else:
                loose |= deciding
        if own:
            failure = self._failure(write if write.source else write.previous, own[-1].previous)
            deciding = self._deciding(write) & ~self.held(own[-1].action, own[-1].previous)
            reads[failure] = deciding = deciding | failure.bit
            firm |= deciding
        write.wavering = Wavering(reads, settled, loose, firm)
        self.cells.update(read.cell for read in among(self.events, loose))
        return loose

    def racing(self, write: Event) -> int:
        """The wavering reads of its cell that precede it in po | rf, but by way of no firm write."""
        if write.cell not in self.cells:
            return 0
        views, loose, firm = write.views, 0, 0
        present = (1 << len(self.events)) - 1  # The read of an update that overtakes is not.
        for read in among(self.events, views[PREFIX] & views[self.rules.reads] & present):
            if (source := read.source) and source.bit > INITIAL and not source.bit & read.views[THREAD]:
                loose |= source.wavering.loose
                firm |= source.wavering.firm if read.bit & views[self.rules.order] else 0
        return loose & ~firm & write.cell.accesses & ~views[THREAD]

    def _decisive(self, event: Event) -> Iterator[tuple[Event, int]]:
        """The reads branched on just before it, or that aimed its source, and what decides each."""
        decided = () if is_second_half(event) else event.action.decided
        reads = {read for cell, sure in decided for read in self._reads(cell, event)[: 1 if sure else None]}
        if event.source and event.source.bit & event.views[THREAD]:
            reads |= self._aiming(event.source) - self._aiming(event)
        for read in reads:
            if deciding := self._deciding(read) & ~self.held(event.action, event.previous):
                yield read, deciding

    def _aiming(self, event: Event) -> set[Event]:
        """The reads that its address surely comes from."""
        dependencies = (d for d in event.kind.dependencies if d.relation == "addr" and d.sure)
        return {self._reads(d.cell, event)[0] for d in dependencies}

    def _deciding(self, event: Event) -> int:
        views = event.views
        return (event.bit | views[self.rules.order]) & views[self.rules.reads] & views[THREAD]

    def _failure(self, read: Event, last: Event) -> Event:
        """What the read of a compare-and-swap would be if it failed."""
        kind = read.action.kinds[-1]
        views = kind.views(read.bit, last, read.source, read.cell, self.events)
        return Event(read.bit, views, kind, read.action, last, read.source, None, 0)

    def _reads(self, cell: Cell, event: Event) -> list[Event]:
        """Its thread's, before the event's action, and newest first."""
        last = event.previous.previous if is_second_half(event) else event.previous
        return [read for read in among(self.events, cell.accesses & last.views[THREAD]) if read.source]

    def _is_branched_on(self, read: Event, event: Event, onward: bool) -> bool:
        return any(
            d.cell is read.cell
            and d.sure
            and d.onward == onward
            and self._reads(d.cell, event)[0].bit == read.bit
            for d in event.action.controls
        )

    def _holds(self, event: Event, read: Event, may_fence: bool) -> bool:
        """Whether all writes from this event on follow the read, whatever its value."""
        action = event.action
        if self._is_branched_on(read, event, onward=True):
            return True
        if not (may_fence and action.what == FENCE and all(d.onward for d in action.controls)):
            return False
        fence = event_of(self.events, self.rules.kind(event.kind.tags), action, read, None, None)
        self.events.append(fence)
        store = event_of(self.events, self.rules.kind(MARKED | {"W"}), action, fence, None, 0)
        self.events.pop()
        return bool(read.bit & store.views[self.rules.order])

    def _follows(self, write: Event, read: Event) -> bool:
        if self._is_branched_on(read, write, onward=False):
            return True
        alone = event_of(self.events, self.rules.kind(write.kind.tags - {"R"}), write.action, read, None, 0)
        return bool(read.bit & alone.views[self.rules.order])


def _is_part(write: Event, event: Event) -> bool:
    """Whether the event is of this update, or one of the fences that it was compiled to."""
    op, update = event.action.op, write.action.op
    assert op and update
    is_its_fence = event.action.what == FENCE and ops.site_of(op) == ops.site_of(update)
    return is_its_fence or event is write or (event is write.previous and is_second_half(write))
