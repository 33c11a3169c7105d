"""One thread's turn: it takes each of its ways, and then it may wait.

A generator of `Steps` changes the graph, yields while the search goes on below, and undoes its change.
"""

from collections.abc import Iterator
from typing import TypeAlias

from axiomatic.engines.enumeration.actions import END, FENCE, HALT, SPAWN
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.culprits import ANYONE, Culprits
from axiomatic.engines.enumeration.exploration.merging import Merging
from axiomatic.engines.enumeration.exploration.polling import Polling
from axiomatic.engines.enumeration.graph import PREFIX, Action, Event, extend, retract
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.ways import Position, Ways

# For each graph to go on from: the set of the threads that are ready, and the one to begin with.
Steps: TypeAlias = Iterator[tuple[int, int]]


class Fork:
    """A turn with a choice, for guessing how much of the search is done. Each way counts as one part."""

    __slots__ = ("current", "done", "parts")

    def __init__(self, parts: int) -> None:
        self.parts, self.done, self.current = parts, 0, 1


class Turns:
    def __init__(self, block: Block, reporter: Reporter, followers: dict[int, int]) -> None:
        self.block, self.reporter = block, reporter
        self.events, self.threads, self.safety = block.events, reporter.threads, block.safety
        self.followers = followers  # Each starts once its twin has done something that shows.
        self.culprits = Culprits(self.threads)
        self.forks: list[Fork] = []
        self.waited = False  # The last turn has ended in waiting.
        self.revived = False  # The graph has a way that is taken again, so it has been counted.
        policy, rules = block.policy, block.rules
        polls = policy.drops_detours and policy.drops_writes and policy.drops_reads and not policy.seeks_hangs
        self.polling = Polling(rules) if polls else None
        merges = rules.assumptions.merges and rules.exact and rules.atomic and block.drops_detours
        self.merging = (
            Merging(block, self.threads, followers) if merges and not rules.assumptions.polls else None
        )

    def _ways(self, thread: int) -> Ways:
        at = self.threads[thread]
        found = self.block.find(at)
        if found.contested:
            self.culprits.blame(thread, found.contested)
        if self.polling and self.polling.rounds:
            self.polling.watch(found.dropped)
        if len(found.ways) > 1:
            at.action.branches = True
        return found

    def _take(self, thread: int, found: Ways, ready: int) -> Steps:
        events, threads, footprint = self.events, self.threads, found.footprint
        at, haunted, revived = threads[thread], self.safety.haunted, self.revived
        awaited = ANYONE if found.must_wait else 0
        watches, fork = bool(footprint) and not awaited, None
        if footprint:
            expects_to_wait = bool(awaited or at.action.has_waited)
            self.forks.append(fork := Fork(len(found.ways) + expects_to_wait * _others(ready)))
        for chain, place, following, choices, _ in reversed(found.ways):
            last = chain[-1] if chain else at.last
            if found.dropped and chain:
                self._haunt(chain, found)
            extend(events, chain, place)
            woken = ready | self._announce(thread, last) if place else ready
            self.revived = revived or last in found.revived
            if watches:
                self.culprits.watch(last.bit, footprint)
            threads[thread] = Position(following, last, (at.choices, choices) if choices else at.choices)
            if self.polling and self.polling.places:
                yield from self._poll(self.polling, thread, chain, woken)
            elif following.what >= SPAWN or thread in self.followers:
                yield from self._go_on(thread, following, chain, woken)
            else:
                yield woken, thread
            if watches:  # Only the first way does.
                watches, awaited = False, self.culprits.release(last.bit, footprint, thread, ready)
            self.safety.haunted, self.revived = haunted, revived
            retract(events, chain, place)
            if fork:
                fork.done += 1
        if awaited:
            if fork:
                fork.parts, fork.current = fork.done + _others(ready), _others(ready)
            threads[thread] = Position(at.action, at.last, at.choices, len(events), awaited, found)
            yield from self._wait(thread, found, ready)
        threads[thread] = at
        if fork:
            self.forks.pop()

    def _haunt(self, chain: list[Event], found: Ways) -> None:
        """Leaves the ghosts of the dropped ways with an event of the way that is about to be added."""
        # A fence that follows every ghost may order them, though it does not order the block's write.
        by_a_fence = chain[0].action.what == FENCE and found.looping == len(found.dropped)
        host = chain[0] if by_a_fence else chain[-1]
        self.safety.haunted |= host.bit
        host.dropped = found.dropped, len(self.events)

    def _announce(self, thread: int, write: Event) -> int:
        """Gives the threads that the write wakes."""
        cell = write.cell
        if self.merging and self.block.records:
            self.merging.wrote(thread, write)
        if unknown := cell.watchers & ~write.views[PREFIX]:
            self.culprits.blame(thread, unknown)
        return cell.waiters

    def _wait(self, thread: int, found: Ways, ready: int) -> Steps:
        """The others go on, and a culprit first. A write to a cell that the block could read wakes it."""
        at, me = self.threads[thread], 1 << thread
        at.action.has_waited = True
        at.action.branches |= bool(found.ways)
        cells = [cell for cell in found.footprint if not cell.waiters & me]
        for cell in cells:
            cell.waiters |= me
        first = at.culprits & ready & ~me if at.culprits != ANYONE else 0
        self.waited = ready != me
        yield ready & ~me, lowest(first) if first else thread
        for cell in cells:
            cell.waiters ^= me

    def _poll(self, polling: Polling, thread: int, chain: list[Event], ready: int) -> Steps:
        """After a block that may complete a void round."""
        following = self.threads[thread].action
        rounds = polling.enter(chain, following)
        if len(rounds) == 2:  # Nobody knows what would have followed, so every block since then must wait.
            self.culprits.blame_anyone(-rounds[0].first.bit)
        else:
            polling.rounds += rounds
            yield from self._go_on(thread, following, chain, ready)
            del polling.rounds[len(polling.rounds) - len(rounds) :]

    def _go_on(self, thread: int, following: Action, chain: list[Event], ready: int) -> Steps:
        """After a block that may start or end a thread."""
        at, follower = self.threads[thread], None
        if thread in self.followers and (following.what >= SPAWN or self._shows(thread, chain)):
            follower = self.followers.pop(thread)
            ready |= 1 << follower
        if following.what == SPAWN:
            child, twin, nothing = following.child, following.twin, self.reporter.memory.nothing
            self.threads[thread] = Position(following.after(), at.last, at.choices)
            self.threads[child.thread] = Position(child, nothing)
            if twin is not None and self.threads[twin].last is nothing:
                self.followers[twin] = child.thread
                yield ready, thread
                del self.followers[twin]
            else:
                yield ready | 1 << child.thread, thread
            del self.threads[child.thread]
        else:
            yield ready & ~(1 << thread) if following.what in (END, HALT) else ready, thread
        if follower is not None:
            self.followers[thread] = follower

    def _shows(self, thread: int, chain: list[Event]) -> bool:
        """Whether a thread has now chosen something, or touched an object that is not its own."""
        owners = (event.cell.allocation for event in chain if "M" in event.kind.tags)
        name = self.reporter.names[thread]
        return bool(self.threads[thread].choices) or any(
            not owner or owner.thread != name for owner in owners
        )


def lowest(threads: int) -> int:
    return (threads & -threads).bit_length() - 1


def _others(ready: int) -> int:
    """Waiting counts as one part for each thread that could go first."""
    return max(ready.bit_count() - 1, 1)
