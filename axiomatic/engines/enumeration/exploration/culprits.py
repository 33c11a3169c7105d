"""Who gives a thread a reason to wait.

While the search is below a block's first way, the block *watches* the cells that it could read. It is known
by the bit of its last event. A thread that writes such a cell with no path from that event is its *culprit*.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from axiomatic.engines.enumeration.graph import Cell
from axiomatic.engines.enumeration.ways import Position

ANYONE = -1  # As a set of threads.


class Culprits:
    def __init__(self, threads: Mapping[int, Position]) -> None:
        self.threads = threads
        self.wronged = 0  # The watchers that have a culprit.
        self._unknown = 0  # Those of them for which it may be any thread.
        self._by_thread: dict[int, int] = defaultdict(int)  # The watchers that each is the culprit of.

    def watch(self, watcher: int, cells: Iterable[Cell]) -> None:
        self.wronged &= ~watcher
        self._unknown &= ~watcher
        for cell in cells:
            cell.watchers |= watcher

    def blame(self, thread: int, watchers: int) -> None:
        self.wronged |= watchers
        self._by_thread[thread] |= watchers

    def blame_anyone(self, watchers: int) -> None:
        self.wronged |= watchers
        self._unknown |= watchers

    def of(self, watcher: int) -> int:
        if self._unknown & watcher:
            return ANYONE
        return sum(1 << thread for thread, watchers in self._by_thread.items() if watchers & watcher)

    def recall(self, watcher: int, culprits: int) -> None:
        """Gives a watcher just these, which another process has met."""
        self.watch(watcher, ())
        self._forget(watcher)
        if culprits == ANYONE:
            self.blame_anyone(watcher)
        for thread in range(max(culprits, 0).bit_length()):
            if culprits >> thread & 1:
                self.blame(thread, watcher)

    def release(self, watcher: int, cells: Iterable[Cell], thread: int, ready: int) -> int:
        """Ends the watch of a thread's block. Gives the threads for which it is worth waiting."""
        for cell in cells:
            cell.watchers ^= watcher
        if not self.wronged & watcher:
            return 0
        culprits = self.of(watcher)
        if culprits == ANYONE:
            return ANYONE
        self._forget(watcher)
        return 0 if self._all_wait_for(thread, culprits, ready) else culprits

    def _forget(self, watcher: int) -> None:
        for thread in self._by_thread:
            self._by_thread[thread] &= ~watcher

    def _all_wait_for(self, thread: int, culprits: int, ready: int) -> bool:
        """Whether each has ended, or waits only for this thread or for others that do."""
        seen = pending = culprits & ~(1 << thread)
        while pending:
            other = pending.bit_length() - 1
            at = self.threads.get(other)
            if at is None or ready >> other & 1 or at.culprits == ANYONE or not (at.culprits or at.has_ended):
                return False
            pending = pending ^ 1 << other | at.culprits & ~seen & ~(1 << thread)
            seen |= at.culprits
        return True
