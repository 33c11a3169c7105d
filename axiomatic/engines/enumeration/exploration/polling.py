"""Loops that write, but undo it: as when a thread takes a lock, looks at a flag, and releases the lock.

A *round* takes a thread back to a state that it was in. It is *void* if its writes to each cell are adjacent
in co and restore the value before them, and no other thread reads those in between. Without a void round an
execution is still allowed, so a second in a row need not be explored. The first is, with all that can follow:
if a thread can then see into it, the search starts again without this shortcut at that place.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from axiomatic.engines.enumeration.assumptions import Place, RestartError
from axiomatic.engines.enumeration.graph import INITIAL, Action, Cell, Event
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.ways import Position
from axiomatic.program.ops import site_of


class Round(NamedTuple):
    place: Place
    first: Event
    inner: int  # The writes that it overwrites itself.
    writes: int


class Polling:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.events, self.polls = rules, rules.events, rules.assumptions.polls
        self.places = {place for place, void in self.polls.items() if void}
        self.rounds: list[Round] = []  # The void ones in the graph.
        self._deepest = 0

    def discover(self, threads: Mapping[int, Position]) -> None:
        """Looks, whenever the graph has grown by a good part, for a new place with two void rounds."""
        if len(self.events) <= self._deepest:
            return
        self._deepest = len(self.events) * 9 // 8
        for at in threads.values():
            history = list(at.last.back_to(0))
            visits = Counter(event.action.state for event in history)
            for event in history:
                action, last = event.action, event.previous
                starts_a_block = last.bit and last.kind.writes and _place(action) not in self.polls
                if (
                    starts_a_block
                    and visits.pop(action.state, 0) > 2
                    and len([*self._void(action, last)]) == 2
                ):
                    self.polls[_place(action)] = True
                    raise RestartError

    def enter(self, chain: list[Event], following: Action) -> list[Round]:
        """After a way has been added: the void rounds that it completes, the latest first."""
        for void in self.rounds:
            for event in chain:
                reads_inside = event.source and event.source.bit & void.inner
                if reads_inside or event.overtaken & void.writes:
                    self._give_up(void)
        return list(self._void(following, chain[-1])) if chain and _place(following) in self.places else []

    def watch(self, dropped: list[Event]) -> None:
        """A way that is dropped may have got further by looking into a round, and need yet more rounds."""
        for void in self.rounds:
            for end in dropped:
                last = end.previous if end.kind.is_update and not end.source else end
                reads = (event.source for event in last.previous.back_to(len(self.events)))
                if any(source and source.bit & void.inner for source in reads):
                    self._give_up(void)

    def _give_up(self, void: Round) -> None:
        self.polls[void.place] = False
        raise RestartError

    def _void(self, following: Action, last: Event) -> Iterator[Round]:
        """Up to two in a row."""
        for _ in range(2):
            written: dict[Cell, list[Event]] = {}
            reads = (
                False  # Without a read the thread never waits, so no other would run after its first round.
            )
            for event in last.back_to(0):
                reads |= bool(event.source)
                if event.kind.writes:
                    written.setdefault(event.cell, []).insert(0, event)
                if event.action.state is following.state and not (event.kind.is_update and not event.source):
                    break
            else:
                return
            inner = sum(write.bit for writes in written.values() for write in writes[:-1])
            thread = following.thread
            later = (
                other for other in self.events[event.bit.bit_length() :] if other.action.thread != thread
            )
            seen_into = any(other.source and other.source.bit & inner for other in later)
            if seen_into or not (reads and written) or not all(map(self._restores, written.values())):
                return
            yield Round(_place(following), event, inner, inner + sum(w[-1].bit for w in written.values()))
            last = event.previous

    def _restores(self, writes: list[Event]) -> bool:
        """Whether a read of the last of these could as well take the write before them, and learn no more."""
        order, last = writes[0].cell.writes, writes[-1]
        start = order.index(writes[0])
        before = order[start - 1]
        teaches_more = any(before.views[n] & ~last.views[n] & ~INITIAL for n in self.rules.read_views)
        return (
            order[start : start + len(writes)] == writes and before.value == last.value and not teaches_more
        )


def _place(action: Action) -> Place:
    return (site_of(action.op) if action.op else None), action.calls
