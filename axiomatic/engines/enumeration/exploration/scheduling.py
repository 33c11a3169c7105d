"""Builds each execution graph without a po | rf cycle once, in the order of po | rf.

The scheduled thread takes each way through its next block that the present writes allow. Or it *waits*, and
later takes only the ways that read a newer write. Waiting is tried only if it can lead somewhere new: if
after its first way a *culprit*, knowing nothing of that block, wrote a cell that the block could read.
docs/enumeration.md has the argument.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import TypeAlias

from axiomatic.engines.enumeration.actions import END, FENCE, HALT, SPAWN
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.hangs import find_hangs
from axiomatic.engines.enumeration.exploration.merging import Merging
from axiomatic.engines.enumeration.exploration.polling import Polling
from axiomatic.engines.enumeration.findings import Finding, Progress
from axiomatic.engines.enumeration.graph import PREFIX, Action, Event, extend, retract
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.ways import Position, Ways
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_ENUMERATED_EVENTS
from axiomatic.support.scheduler import SLICE, Stream

# For each graph to go on from: the set of the threads that are ready, and the one to begin with.
Steps: TypeAlias = Iterator[tuple[int, int]]
_ANYONE = -1


class Scheduling:
    def __init__(
        self, block: Block, reporter: Reporter, followers: dict[int, int], progress: Progress
    ) -> None:
        self.block, self.reporter, self.progress = block, reporter, progress
        self.events, self.threads, self.safety = block.events, reporter.threads, block.safety
        self.followers = followers  # Each starts once its twin has done something that shows.
        self.conflicts = 0  # The watchers that some write has not known of,
        self.culpable: dict[int, int] = defaultdict(int)  # and the same for each thread's writes.
        self.branches: list[list[int]] = []  # For each block with a choice: the work done, in all, and now.
        self.waited = False
        self.revived = False  # The graph has a way that is taken again, so it has been counted.
        self.unknown = 0  # The watchers after which the search was cut short.
        policy = block.policy
        polls = policy.drops_detours and policy.drops_writes and policy.drops_reads and not policy.seeks_hangs
        self.polling = Polling(block.rules) if polls else None
        rules = block.rules
        merges = rules.assumptions.merges and rules.exact and rules.atomic and block.drops_detours
        self.merging = (
            Merging(block, self.threads, followers) if merges and not rules.assumptions.polls else None
        )

    def findings(self) -> Stream[Finding]:
        stack = [self.root()]
        steps, found = 0, self.reporter.found
        while stack:
            following = next(stack[-1], None)
            if following is None:
                stack.pop()
                continue
            stack.append(self._schedule(*following) if following[0] else self._settle())
            steps += 1
            if found or not steps % SLICE:
                yield from self.pause()
        self.reporter.refuse_stale()
        self.progress.cut |= self.block.cut
        yield from (*found, *self.reporter.listed)

    def root(self) -> Steps:
        return iter([(sum(1 << n for n in self.threads if n not in self.followers.values()), 0)])

    def below(self, ready: int, current: int) -> Steps:
        return self._schedule(ready, current) if ready else self._settle()

    def pause(self) -> Stream[Finding]:
        tick()
        if len(self.events) > MAX_ENUMERATED_EVENTS:
            self.reporter.refuse_stale()
            raise LimitError(f"an execution has more than {MAX_ENUMERATED_EVENTS:,} events")
        if self.polling:
            self.polling.discover(self.threads)
        self.progress.cut |= self.block.cut
        self.progress.share = self._share()
        self.progress.leaps = bool(self.merging and self.merging.pays)
        yield from (*self.reporter.found, None)
        self.reporter.found.clear()

    def _share(self) -> float:
        """How much is done, if each way, and each thread that could go first, leads to as much work."""
        done, part = 0.0, 1.0
        for taken, ways, current in self.branches:
            part /= ways
            done, part = done + taken * part, part * current
        return done

    def _schedule(self, ready: int, current: int) -> Steps:
        # A thread goes on for as long as it can, so that those who wait for it are seldom woken.
        rest = ready >> current << current or ready
        thread = (rest & -rest).bit_length() - 1
        # Just after a thread has begun to wait, the graph is one that could not be merged.
        may_merge = self.threads[thread].action.branches and not self.waited
        self.waited = False
        if self.merging and may_merge and (key := self.merging.key(ready)):
            return self._unless_merged(self.merging, key, thread, ready)
        return self._take(thread, self._ways(thread), ready)

    def _unless_merged(self, merging: Merging, key: Hashable, thread: int, ready: int) -> Steps:
        self.block.now += 1
        since, saved, failures = self.block.now, merging.saved, self.reporter.failures
        if (conflicts := merging.merged(key)) is not None:
            for culprit, watchers in conflicts:
                self.conflicts |= watchers
                self.culpable[culprit] |= watchers
            return
        merging.open.append(since)
        yield from self._take(thread, self._ways(thread), ready)
        while merging.open and merging.open[-1] >= since:  # A split search may have left some unfinished.
            merging.open.pop()
        if self.reporter.failures == failures:
            merging.keep(key, since, saved)

    def _ways(self, thread: int) -> Ways:
        at = self.threads[thread]
        found = self.block.find(at)
        if found.contested:
            self.conflicts |= found.contested
            self.culpable[thread] |= found.contested
        if self.polling and self.polling.rounds:
            self.polling.watch(found.dropped)
        if len(found.ways) > 1:
            at.action.branches = True
        return found

    def _take(self, thread: int, found: Ways, ready: int) -> Steps:
        events, threads, footprint, dropped = self.events, self.threads, found.footprint, found.dropped
        at, base = threads[thread], len(events)
        culprits = _ANYONE if found.must_wait else 0
        watches, others = footprint and not culprits, max(ready.bit_count() - 1, 1)
        if (
            branch := [0, len(found.ways) + others * bool(culprits or at.action.has_waited), 1]
            if footprint
            else None
        ):
            self.branches.append(branch)
        for chain, place, following, choices, _ in reversed(found.ways):
            last, woken = chain[-1] if chain else at.last, ready
            extend(events, chain, place)
            bit = last.bit
            if place:
                cell = last.cell
                woken |= cell.waiters
                if self.merging:
                    self.merging.wrote(thread, last)
                if unknown := cell.watchers & ~last.views[PREFIX]:
                    self.conflicts |= unknown
                    self.culpable[thread] |= unknown
            haunted, revived = self.safety.haunted, self.revived
            self.revived = revived or last in found.revived
            if dropped and chain:
                # A fence that follows every ghost may order them, though it does not order the block's write.
                host = chain[0] if chain[0].action.what == FENCE and found.looping == len(dropped) else last
                self.safety.haunted |= host.bit
                host.dropped = dropped, base
            if watches:
                self.conflicts &= ~bit
                self.unknown &= ~bit
                for cell in footprint:
                    cell.watchers |= bit
            threads[thread] = Position(following, last, (at.choices, choices) if choices else at.choices)
            if self.polling and self.polling.places:
                yield from self._poll(self.polling, thread, chain, woken)
            elif following.what >= SPAWN or thread in self.followers:
                yield from self._go_on(thread, following, chain, woken)
            else:
                yield woken, thread
            if watches:
                watches = False
                for cell in footprint:
                    cell.watchers ^= bit
                if self.conflicts & bit:
                    culprits = _ANYONE if self.unknown & bit else self._culprits(bit, thread, ready)
            self.safety.haunted, self.revived = haunted, revived
            retract(events, chain, place)
            if branch:
                branch[0] += 1
        if culprits:
            me, at.action.has_waited = 1 << thread, True
            at.action.branches |= bool(found.ways)
            if branch:
                branch[1:] = branch[0] + others, others
            threads[thread] = Position(at.action, at.last, at.choices, base, culprits, found)
            cells = [cell for cell in footprint if not cell.waiters & me]
            for cell in cells:
                cell.waiters |= me
            first = culprits & ready & ~me if culprits != _ANYONE else 0
            self.waited = ready != me
            yield ready & ~me, (first & -first).bit_length() - 1 if first else thread
            for cell in cells:
                cell.waiters ^= me
        threads[thread] = at
        if branch:
            self.branches.pop()

    def _culprits(self, watcher: int, thread: int, ready: int) -> int:
        """The threads that may be the first to give this one a new way; none, if they all wait for it."""
        culprits = 0
        for other, watchers in self.culpable.items():
            if watchers & watcher:
                culprits |= 1 << other
                self.culpable[other] ^= watcher
        awaited = needed = culprits & ~(1 << thread)
        while needed:
            other = needed.bit_length() - 1
            at = self.threads.get(other)
            if (
                at is None
                or ready >> other & 1
                or at.culprits == _ANYONE
                or not (at.culprits or at.has_ended)
            ):
                return culprits
            needed = needed ^ 1 << other | at.culprits & ~awaited & ~(1 << thread)
            awaited |= at.culprits
        return 0

    def _poll(self, polling: Polling, thread: int, chain: list[Event], ready: int) -> Steps:
        following = self.threads[thread].action
        rounds = polling.enter(chain, following)
        if len(rounds) == 2:  # Nobody knows what would have followed, so every block since then must wait.
            self.conflicts |= -rounds[0].first.bit
            self.unknown |= -rounds[0].first.bit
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

    def _settle(self) -> Steps:
        """No thread is ready. Those that have put off their end now come to it."""
        self.reporter.refuse_stale()
        self.block.settle()
        waiting = {n: at for n, at in self.threads.items() if not at.has_ended}
        for at in waiting.values():
            # Freeing wakes nobody, but may pull an object from under a way that was dropped or put off.
            if any(event.cell.is_life and not event.value for event in self.events[at.since :]):
                self.block.find(at)
        for thread, at in waiting.items():
            if at.found and at.found.ending:
                return self._end(thread, at.found)
        self.reporter.show(ended=not waiting)
        halted = waiting and any(at.action.what == HALT for at in self.threads.values())
        if not waiting or (halted and not any(map(self._could_go_on, waiting.values()))):
            if not self.revived:
                self.progress.complete += 1
                self.reporter.complete()
            return iter(())
        self.progress.blocked += 1
        if halted or not self.block.policy.seeks_hangs:
            return iter(())
        if all(not at.found or at.found.may_hang for at in waiting.values()):
            for twin in self.followers:
                if self.threads[twin].last.bit:
                    return self._release(twin)
            find_hangs(self.block, self.reporter, list(waiting))
        return iter(())

    def _could_go_on(self, at: Position) -> bool:
        return bool(self.block.find(Position(at.action, at.last, at.choices)).ways)

    def _release(self, twin: int) -> Steps:
        """A thread spins after writing only its own objects. Its follower must get as far, to spin too."""
        follower = self.followers.pop(twin)
        yield 1 << follower, follower
        self.followers[twin] = follower

    def _end(self, thread: int, found: Ways) -> Steps:
        """One way without reads stands for all those that only read and end. It may be none of them."""
        ways, guesses = self.block.ending(self.threads[thread], found), self.reporter.guesses
        self.reporter.guesses |= 1 << len(self.events)
        for ready, current in self._take(thread, ways, 0):
            if not self.threads[thread].has_ended:
                self.reporter.guesses = guesses
            yield ready, current
        self.reporter.guesses = guesses
