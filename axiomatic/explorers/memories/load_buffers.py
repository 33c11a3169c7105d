"""SC, TSO and PSO run backward, after the dual semantics of Abdulla, Atig, Bouajjani and Ngo (2016).

There, stores reach memory at once and loads lag behind. Here a thread's load buffer is a queue of snapshots
of memory, and its own store overwrites that cell in all of them. A constraint lists the values that the
thread has yet to find in successive snapshots, so the order is plain subsequence. Under PSO a store first
waits in a queue for its cell, and a snapshot shows the thread's newest waiting store.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Constraints, Nodes, is_subsequence
from axiomatic.explorers.memory import put
from axiomatic.explorers.threads import FENCE, READ, SFENCE, WRITE, Node
from axiomatic.support.digraphs import members


class Queue(NamedTuple):
    """These stores, among others, wait in a thread's queue for a cell."""

    slot: int
    codes: tuple[int, ...]
    anchored: bool  # Whether the last of them is the newest of all.


class Demand(NamedTuple):
    memory: int  # A mask with at most one code for each cell; other cells hold anything.
    reads: tuple[tuple[int, ...], ...]  # By thread, oldest first.
    # The slots whose queue is empty. Only cells of `memory` need this: elsewhere, a queue can be drained.
    empty: int = 0
    queues: tuple[Queue, ...] = ()


class LoadBuffers(Constraints[Demand]):
    """TSO, or else PSO if `partial`, or SC if `sequential`.

    A thread's queue for a cell is named by a slot: the cell's first code, in the thread's own range.
    """

    def __init__(self, automata: Automata, partial: bool = False, sequential: bool = False) -> None:
        super().__init__(automata)
        self.partial = partial
        self.lazy_reads = not sequential
        self._threads = range(len(automata.nodes))
        self._column = sum(1 << thread * automata.codes for thread in self._threads)

    def goal(self, nodes: Nodes, contents: Mapping[int, int]) -> Iterable[Demand]:
        demand = Demand(self.automata.mask(contents), ((),) * len(nodes))
        for thread, node in enumerate(nodes):
            demand = self._drained(demand, thread, node, demand.memory)
        return (demand,)

    def undo(self, nodes: Nodes, after: Demand, thread: int, node: Node, value: int) -> Iterable[Demand]:
        return map(self._discharge, self._undo(nodes, after, thread, node, value))

    def _undo(self, nodes: Nodes, after: Demand, thread: int, node: Node, value: int) -> Iterator[Demand]:
        automata = self.automata
        if node.kind in (FENCE, SFENCE):
            if all(queue.slot // automata.codes != thread for queue in after.queues):
                for demand in self._pop_all(nodes, after, thread) if node.kind == FENCE else (after,):
                    yield self._drained(demand, thread, node, demand.memory)
            return
        code = automata.code(node.cell, node.value if node.kind == WRITE else max(value, 0))
        own = after.reads[thread]
        if node.kind == READ:
            if value >= 0 and own[:1] != (code,):
                after = after._replace(reads=put(after.reads, thread, (code, *own)))
            yield from (after,) if self.lazy_reads else self._pop_all(nodes, after, thread)
        elif node.kind == WRITE:
            same_cell = automata.same_cell[code]
            if all(other == code for other in own if same_cell >> other & 1):
                own = tuple(other for other, _ in groupby(other for other in own if other != code))
                after = after._replace(reads=put(after.reads, thread, own))
                if self.partial:
                    yield from self._undo_issue(after, thread, code)
                else:
                    for demand in self._observed(nodes, after, thread, code):
                        yield demand._replace(memory=demand.memory & ~same_cell)
        elif self._queue(after, self._slot(thread, code)) is None:
            written = node.written(value)
            result = code if written is None else automata.code(node.cell, written)
            for observed in self._observed(nodes, after, thread, result):
                for demand in self._pop_all(nodes, observed, thread):
                    demand = demand._replace(memory=demand.memory & ~(1 << result) | 1 << code)
                    yield self._drained(demand, thread, node, 1 << code)

    def _undo_issue(self, after: Demand, thread: int, code: int) -> Iterator[Demand]:
        slot = self._slot(thread, code)
        queue = self._queue(after, slot)
        if queue and queue.codes[-1] == code:
            yield _with_queue(after, Queue(slot, queue.codes[:-1], False))
        elif not (after.empty >> slot & 1 or (queue and queue.anchored)):
            yield after

    def undo_silent(self, nodes: Nodes, after: Demand) -> Iterator[Demand]:
        """Takes a store back from memory into its queue, if something needs it to have been there."""
        if not self.partial:
            return
        wanted = after.memory
        for own in after.reads:
            wanted |= _mask(own)
        for thread, node in enumerate(nodes):
            for code in members(wanted & self.automata.histories[thread][node].pending):
                slot = self._slot(thread, code)
                for demand in self._observed(nodes, after, thread, code):
                    if after.memory >> code & 1 or demand.reads != after.reads:
                        old = self._queue(demand, slot) or Queue(slot, (), bool(demand.empty >> slot & 1))
                        empty = demand.empty & ~(self._column << slot % self.automata.codes)
                        demand = demand._replace(memory=demand.memory & ~(1 << code), empty=empty)
                        yield self._discharge(_with_queue(demand, old._replace(codes=(code, *old.codes))))

    def _observed(self, nodes: Nodes, after: Demand, writer: int, code: int) -> list[Demand]:
        """Memory has just been given `code`. Each other thread takes a snapshot now, or does not."""
        if after.memory & self.automata.same_cell[code] & ~(1 << code):
            return []
        demands = [after._replace(memory=after.memory | 1 << code)]
        for thread, own in enumerate(after.reads):
            if thread != writer and code in own:
                popped = demands
                for other in reversed(own[own.index(code) :]):
                    popped = [result for demand in popped for result in self._pop(nodes, demand, thread)]
                    if other == code:
                        demands = demands + popped
        return demands

    def _pop_all(self, nodes: Nodes, after: Demand, thread: int) -> list[Demand]:
        demands = [after]
        for _ in after.reads[thread]:
            demands = [result for demand in demands for result in self._pop(nodes, demand, thread)]
        return demands

    def _pop(self, nodes: Nodes, after: Demand, thread: int) -> Iterator[Demand]:
        """The thread's newest read is from a snapshot of this very moment."""
        memory, reads, empty, queues = after
        code = reads[thread][-1]
        reads = put(reads, thread, reads[thread][:-1])
        slot = self._slot(thread, code)
        queue = self._queue(after, slot)
        if queue is None and not memory & self.automata.same_cell[code] & ~(1 << code):
            yield self._drained(
                Demand(memory | 1 << code, reads, empty, queues), thread, nodes[thread], 1 << code
            )
        if self.partial and not empty >> slot & 1:
            history = self.automata.histories[thread][nodes[thread]]
            _, codes, anchored = queue or (slot, (), False)
            if (history.pending & history.last) >> code & 1 and (codes[-1:] == (code,) or not anchored):
                codes = codes if codes[-1:] == (code,) else (*codes, code)
                yield _with_queue(Demand(memory, reads, empty, queues), Queue(slot, codes, True))

    def _discharge(self, demand: Demand) -> Demand:
        """Drops the newest reads that memory satisfies anyway."""
        memory, reads = demand.memory, demand.reads
        for thread, own in enumerate(reads):
            while own and memory >> own[-1] & 1:
                written = self.automata.system.start[thread].writes >> own[-1] // self.automata.stride & 1
                if self.partial and written and not demand.empty >> self._slot(thread, own[-1]) & 1:
                    break
                own = own[:-1]
                reads = put(reads, thread, own)
        return demand if reads is demand.reads else demand._replace(reads=reads)

    def _drained(self, demand: Demand, thread: int, node: Node, codes: int) -> Demand:
        """The thread, at `node`, has no store waiting for the cells of `codes`."""
        if not self.partial:
            return demand
        pending, empty = self.automata.histories[thread][node].pending, demand.empty
        for code in members(codes):
            if pending & self.automata.same_cell[code]:
                empty |= 1 << self._slot(thread, code)
        return demand._replace(empty=empty)

    def _slot(self, thread: int, code: int) -> int:
        return thread * self.automata.codes + code - code % self.automata.stride

    @staticmethod
    def _queue(demand: Demand, slot: int) -> Queue | None:
        for queue in demand.queues:
            if queue.slot == slot:
                return queue
        return None

    def signature(self, constraint: Demand) -> int:
        """From the lowest bits: memory; for each thread its reads, queued and newest stores; empty queues."""
        width = self.automata.codes
        signature = constraint.empty
        for own in reversed(constraint.reads):
            signature = signature << 3 * width | _mask(own)
        for slot, codes, anchored in constraint.queues:
            newest = 1 << codes[-1] + width if anchored else 0
            signature |= (_mask(codes) | newest) << (slot // width * 3 + 1) * width
        return signature << width | constraint.memory

    def possible(self, nodes: Nodes) -> int:
        automata, width = self.automata, self.automata.codes
        histories = [automata.histories[thread][node] for thread, node in enumerate(nodes)]
        memory, untouched, signature = 0, automata.initial, -1
        for thread, (ever, last, pending, unwritten, _) in reversed(list(enumerate(histories))):
            readable, waiting = automata.readable(nodes, thread), 0
            for code in members(pending if self.partial else 0):
                waiting |= automata.same_cell[code]
            memory |= last | ever & waiting
            untouched &= unwritten | waiting
            signature = ((signature << width | pending & last) << width | pending) << width | readable
        return signature << width | memory | untouched

    def covers(self, weaker: Demand, stronger: Demand) -> bool:
        for queue in weaker.queues:
            other = self._queue(stronger, queue.slot)
            if other is None or not is_subsequence(queue.codes, other.codes):
                return False
        return all(map(is_subsequence, weaker.reads, stronger.reads))

    def weight(self, constraint: Demand) -> int:
        queued = sum(len(queue.codes) for queue in constraint.queues)
        return sum(map(len, constraint.reads)) + queued + constraint.memory.bit_count()

    def is_initial(self, constraint: Demand) -> bool:
        needed = constraint.memory
        for own in constraint.reads:
            needed |= _mask(own)
        return not constraint.queues and needed & ~self.automata.initial == 0


def _mask(codes: Iterable[int]) -> int:
    mask = 0
    for code in codes:
        mask |= 1 << code
    return mask


def _with_queue(demand: Demand, queue: Queue) -> Demand:
    others = [other for other in demand.queues if other.slot != queue.slot]
    return demand._replace(queues=tuple(sorted([*others, queue] if queue.codes else others)))
