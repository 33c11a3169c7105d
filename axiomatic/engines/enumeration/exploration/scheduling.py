"""Builds each execution graph without a po | rf cycle once, in the order of po | rf.

The scheduled thread takes each way through its next block that the present writes allow. Or it *waits*, and
later takes only the ways that read a newer write. Waiting is tried only if it can lead somewhere new: if
after its first way a *culprit*, knowing nothing of that block, wrote a cell that the block could read.

So every graph has one order of construction, and undoing is popping a stack. No graph is missed: take the
first such write in any execution. It can also follow the way that reads only last writes, so the search below
that way meets it, or meets an update whose source that way took. A thread does not wait if all its culprits
are waiting for it.
"""

from collections.abc import Hashable

from axiomatic.engines.enumeration.actions import HALT
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.hangs import find_hangs
from axiomatic.engines.enumeration.exploration.merging import Merging
from axiomatic.engines.enumeration.exploration.turns import Steps, Turns, lowest
from axiomatic.engines.enumeration.findings import Finding, Progress
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.ways import Position, Ways
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_ENUMERATED_EVENTS
from axiomatic.support.scheduler import SLICE, Stream


class Scheduling(Turns):
    """The search, depth first: whose turn it is, and what a graph comes to when it is nobody's."""

    def __init__(
        self, block: Block, reporter: Reporter, followers: dict[int, int], progress: Progress
    ) -> None:
        super().__init__(block, reporter, followers)
        self.progress = progress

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
        if self.merging:
            self.merging.review()
        self.progress.cut |= self.block.cut
        self.progress.share = self._share()
        self.progress.leaps = bool(self.merging and self.merging.pays)
        yield from (*self.reporter.found, None)
        self.reporter.found.clear()

    def _share(self) -> float:
        """How much is done, if each way, and each thread that could go first, leads to as much work."""
        done, part = 0.0, 1.0
        for fork in self.forks:
            part /= fork.parts
            done, part = done + fork.done * part, part * fork.current
        return done

    def _schedule(self, ready: int, current: int) -> Steps:
        # A thread goes on for as long as it can, so that those who wait for it are seldom woken.
        thread = current if ready >> current & 1 else lowest(ready >> current << current or ready)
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
                self.culprits.blame(culprit, watchers)
            return
        merging.open.append(since)
        yield from self._take(thread, self._ways(thread), ready)
        while merging.open and merging.open[-1] >= since:  # A split search may have left some unfinished.
            merging.open.pop()
        if self.reporter.failures == failures:
            merging.keep(key, since, saved)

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
