"""Executions that the explorers found, in a form that needs no knowledge of how."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from axiomatic.program.expressions import Value
from axiomatic.program.ops import Effect, Load, Store, Update
from axiomatic.support.clock import tick

EventId: TypeAlias = tuple[int, int]  # A thread, and an index into its events.
Relation: TypeAlias = Literal["po", "rf", "co", "fr"]


class TraceEvent(NamedTuple):
    pc: int  # The index of `op` in its thread's code.
    op: Load | Store | Update | Effect
    address: Value | None = None  # None for an Effect.
    read: Value | None = None
    written: Value | None = None  # None for an Update that failed.
    source: EventId | None = None  # The write that it read from; None for the initial one.


class ThreadTrace(NamedTuple):
    """What one thread did."""

    events: tuple[TraceEvent, ...]
    choices: tuple[int, ...]  # The value of each Choose, in order.
    path: tuple[int, ...]  # The index of every operation executed, in order.
    stop: int  # The index of the next operation: the code's length if the thread has ended.


class Link(NamedTuple):
    source: EventId
    relation: Relation
    target: EventId


class Trace(NamedTuple):
    """An execution, possibly partial."""

    runs: tuple[ThreadTrace, ...]
    coherence: Mapping[Value, tuple[EventId, ...]] | None  # Without initial writes. None under WRA.

    def event(self, at: EventId) -> TraceEvent:
        return self.runs[at[0]].events[at[1]]

    def accesses(self) -> Iterator[tuple[EventId, TraceEvent]]:
        for thread, run in enumerate(self.runs):
            for index, event in enumerate(run.events):
                if event.address is not None:
                    yield (thread, index), event

    def links(self) -> Iterator[Link]:
        """The edges of po, rf, co and fr between accesses; of po, only the immediate ones."""
        for (before, _), (after, _) in pairwise(self.accesses()):
            if before[0] == after[0]:
                yield Link(before, "po", after)
        for at, event in self.accesses():
            assert event.address is not None
            if event.source is not None:
                yield Link(event.source, "rf", at)
            order = (self.coherence or {}).get(event.address, ())
            if event.written is not None and order:
                yield from (Link(at, "co", later) for later in order[order.index(at) + 1 :])
            if event.read is not None and order:
                first = 0 if event.source is None else order.index(event.source) + 1
                yield from (Link(at, "fr", later) for later in order[first:] if later != at)

    def cycle(self) -> tuple[Link, ...]:
        """A cycle in po | rf | co | fr with the fewest edges other than po; empty if the trace is SC."""
        out: dict[EventId, list[Link]] = {}
        for link in self.links():
            out.setdefault(link.source, []).append(link)
        inside = _between_cycles(out)
        out = {at: [link for link in out[at] if link.target in inside] for at in sorted(inside)}
        cycles = filter(None, (_shortest_cycle(out, start) for start in out))
        return min(cycles, key=lambda cycle: sum(link.relation != "po" for link in cycle), default=())


def _between_cycles(out: Mapping[EventId, list[Link]]) -> set[EventId]:
    """The events that can both reach a cycle and be reached from one."""
    kept = set(out)
    edges = [(link.source, link.target) for links in out.values() for link in links]
    for _ in range(2):
        edges = [(b, a) for a, b in edges if a in kept and b in kept]
        following: dict[EventId, list[EventId]] = {at: [] for at in kept}
        waiting = Counter(b for _, b in edges)
        for a, b in edges:
            following[a].append(b)
        free = [at for at in kept if not waiting[at]]
        for at in free:
            waiting.subtract(following[at])
            free += {b for b in following[at] if not waiting[b]}
        kept.difference_update(free)
    return kept


def _shortest_cycle(out: Mapping[EventId, list[Link]], start: EventId) -> tuple[Link, ...]:
    """The shortest cycle that leaves `start` by po, where a run of po edges counts as one, and is free."""
    paths: deque[tuple[Link, ...]] = deque((link,) for link in out[start] if link.relation == "po")
    seen = set()
    while paths:
        tick()
        path = paths.popleft()
        last = path[-1]
        if last.target == start:
            return path
        if last.target in seen:
            continue
        seen.add(last.target)
        for link in out.get(last.target, ()):
            if link.relation != "po":
                paths.append((*path, link))
            elif last.relation == "po":
                paths.appendleft((*path[:-1], last._replace(target=link.target)))
            else:
                paths.appendleft((*path, link))
    return ()
