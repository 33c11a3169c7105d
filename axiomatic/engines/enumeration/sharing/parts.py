"""A part of a search as plain data, and the walk that goes through one.

The search is a tree of graphs. A part is a path into it, from which the walk goes on depth first.
Whether a node has a last child, in which its thread waits, depends on the culprits that are met below its
first. So a path carries them.
"""

from collections.abc import Generator
from dataclasses import replace
from math import inf
from time import monotonic
from typing import NamedTuple

from axiomatic.engines.enumeration.exploration.scheduling import Scheduling
from axiomatic.engines.enumeration.exploration.turns import Steps
from axiomatic.engines.enumeration.findings import Finding, Progress
from axiomatic.engines.enumeration.ways import Ways
from axiomatic.support.scheduler import SLICE

_REPLAYS = 10  # A walk lasts at least this many times as long as following its path took.


class DivergenceError(Exception):
    """Two processes do not see the same tree."""


class Level(NamedTuple):
    """A node on a path."""

    child: int = 0  # The one that the path goes through. At its end: the next to search, if there is one.
    known: int = 0  # The children that it surely has.
    culprits: int = 0  # The threads that have been met as such below its first child.
    digest: int = 0  # Of its ways.


class Part(NamedTuple):
    """What follows a path, up to the child `stop` of the node at depth `floor`."""

    path: tuple[Level, ...] = (Level(),)
    floor: int = 0
    stop: float = inf


class Outcome(NamedTuple):
    path: tuple[Level, ...]  # Where the walk ended. Down to the floor, if it has finished the part.
    finished: bool
    steps: int
    progress: Progress  # What it has added.


class _Node:
    __slots__ = ("base", "culprits", "entry", "found", "steps", "taken", "watcher")

    def __init__(self, steps: Steps, entry: tuple[int, int], base: int) -> None:
        self.steps, self.entry, self.base = steps, entry, base
        self.taken = self.culprits = 0
        self.watcher = 0  # The last event that its first child added.
        self.found: Ways

    def digest(self) -> int:
        """It has nothing of the numbers that sites and objects get in the order of their discovery."""
        ways = [
            (place, choices, *(event.source.bit.bit_length() if event.source else -1 for event in chain))
            for chain, place, _, choices, _ in (self.found.ways if self.entry[0] else ())
        ]
        return hash((self.entry, self.base, *ways))


class Walk:
    """It leaves the graph empty, and what the search has learnt intact, so that another walk can follow."""

    def __init__(self, scheduling: Scheduling, part: Part) -> None:
        self.scheduling, self.part, self.events = scheduling, part, scheduling.events
        self.stack = [_Node(scheduling.root(), (0, 0), len(self.events))]

    def run(self, seconds: float, most: float) -> Generator[Finding | None, None, Outcome]:
        """For at least one step. It stops after about this time, or at the `most` steps."""
        scheduling, stack, events, (_, floor, stop) = self.scheduling, self.stack, self.events, self.part
        progress, found, started = scheduling.progress, scheduling.reporter.found, monotonic()
        complete, blocked = progress.complete, progress.blocked
        yield from self._follow()
        deadline = monotonic() + max(seconds, _REPLAYS * (monotonic() - started))
        steps, bottom, first = 0, stack[floor], None
        while True:
            node = stack[-1]
            if node.taken == 1 and scheduling.culprits.wronged & node.watcher:
                node.culprits |= scheduling.culprits.of(node.watcher)
            following = None if node is bottom and node.taken >= stop else next(node.steps, None)
            if following is None:
                if node is bottom:
                    break
                stack.pop()
                continue
            if not node.taken:
                self._opened(node)
            node.taken += 1
            if steps >= most:
                break
            stack.append(_Node(scheduling.below(*following), following, len(events)))
            steps += 1
            if found or steps % SLICE == 1:
                yield from scheduling.pause()
                first = progress.share if first is None else first
                most = steps if monotonic() > deadline else most
        share, path = 0 if first is None else progress.share - first, self._unwind()
        scheduling.reporter.refuse_stale()
        yield from scheduling.pause()
        added = replace(
            progress, complete=progress.complete - complete, blocked=progress.blocked - blocked, share=share
        )
        return Outcome(path, following is None, steps, added)

    def _follow(self) -> Generator[Finding | None, None, None]:
        scheduling, path = self.scheduling, self.part.path
        for depth, level in enumerate(path, 1):
            node, goes_on = self.stack[-1], depth < len(path)
            for _ in range(level.child + goes_on):
                if (following := next(node.steps, None)) is None:
                    raise DivergenceError
                if not node.taken:
                    self._opened(node)
                    if node.digest() != level.digest:
                        raise DivergenceError
                    node.culprits = level.culprits
                    scheduling.culprits.recall(node.watcher, level.culprits)
                node.taken += 1
            if goes_on:
                assert following
                # Only a part of what is below will be searched, so the graph can stand for no other.
                merging, scheduling.merging = scheduling.merging, None
                self.stack.append(_Node(scheduling.below(*following), following, len(self.events)))
                scheduling.merging = merging
            if not depth % SLICE:
                yield from scheduling.pause()

    def _opened(self, node: _Node) -> None:
        if node.entry[0]:
            node.found = self.scheduling.block.found
        if len(self.events) > node.base:
            node.watcher = self.events[-1].bit

    def _unwind(self) -> tuple[Level, ...]:
        """Passes over all the children that are left, and counts them."""
        scheduling, levels = self.scheduling, []
        scheduling.reporter.failures += 1  # So no graph on the stack is taken as searched.
        for node in reversed(self.stack):
            if node.taken == 1 and scheduling.culprits.wronged & node.watcher:
                node.culprits |= scheduling.culprits.of(node.watcher)
            known = node.taken + sum(1 for _ in node.steps)
            levels.append(Level(node.taken - 1, known, node.culprits, node.digest() if node.taken else 0))
        scheduling.waited = False
        return tuple(reversed(levels))
