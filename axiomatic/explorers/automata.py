"""The threads as finite automata that can be walked backward, and what each has written on the way."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from axiomatic.explorers.memory import put
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import FENCE, READ, SFENCE, UPDATE, WRITE, Node
from axiomatic.explorers.values import Domains, edges_of
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import reached
from axiomatic.support.scheduler import Task

ANY = -1  # The value of a read that goes the same way whatever it reads.


class Past(NamedTuple):
    """What a thread may have done before a node. Masks of writes, as `Automata.code` numbers them."""

    ever: int
    last: int  # Its latest write to each cell.
    pending: int  # Its plain stores since the last fence.
    unwritten: int  # The initial writes of the cells that it has not written.
    read: int  # What it has loaded since the last fence.


class Automata:
    def __init__(self, system: System, domains: Domains, nodes: Sequence[Sequence[Node]]) -> None:
        self.system = system
        self.domains = domains
        self.nodes = nodes
        self.stride = max(map(len, system.cells.values), default=1)
        self.codes = self.stride * len(domains)
        self.initial = self.mask({cell: system.content(cell) for cell in range(len(domains))})
        # By code, the mask of all the codes of the same cell.
        rows = [(1 << self.stride) - 1 << self.code(cell, 0) for cell in range(len(domains))]
        self.same_cell = [row for row in rows for _ in range(self.stride)]
        self.incoming = [self._incoming(own) for own in nodes]
        self.histories = [self._histories(start) for start in system.start]

    def code(self, cell: int, value: int) -> int:
        return cell * self.stride + value

    def mask(self, contents: Mapping[int, int]) -> int:
        return sum(1 << self.code(cell, value) for cell, value in contents.items())

    def without(self, memory: int, code: int) -> int | None:
        """What a mask of codes asks of the other cells, if it lets this one hold `code`."""
        others = memory & ~(1 << code)
        return None if others & self.same_cell[code] else others

    def latest(self, pasts: Iterable[Past]) -> int:
        """The codes that memory may hold after these, one of each thread, once every write has arrived."""
        written, untouched = 0, self.initial
        for past in pasts:
            written |= past.last
            untouched &= past.unwritten
        return written | untouched

    def readable(self, nodes: Sequence[Node], thread: int) -> int:
        """The codes that the thread's own writes have not hidden from it."""
        codes = 0
        for other, node in enumerate(nodes):
            history = self.histories[other][node]
            codes |= history.last | history.unwritten if other == thread else history.ever
        return codes

    def resting(self, thread: int) -> Iterator[Node]:
        """Where a shortest run can leave the thread: its last step wrote, or changed what is seen."""
        for node, edges in self.incoming[thread].items():
            if node is self.system.start[thread] or any(
                source.seen != node.seen or source.written(value) is not None for source, value in edges
            ):
                yield node

    def failures(self) -> Iterator[tuple[tuple[Node, ...], dict[int, int]]]:
        """The goals in which some thread has failed."""
        resting = tuple(list(self.resting(thread)) for thread in range(len(self.nodes)))
        for thread, nodes in enumerate(self.nodes):
            failed = [node for node in nodes if node.failed]
            yield from ((placed, {}) for placed in product(*put(resting, thread, failed)))

    def leading_to(self, ends: Sequence[Node]) -> Task[list[dict[Node, Past]]]:
        """The histories of the runs that may still come to `ends`, if no load reads a later write."""
        before = [self._before(thread, end) for thread, end in enumerate(ends)]
        written = [0] * len(ends)
        while True:
            pasts = [
                self._histories(start, before[thread], reduce(or_, put(tuple(written), thread, 0)))
                for thread, start in enumerate(self.system.start)
            ]
            grown = [reduce(or_, (past.ever for past in own.values())) for own in pasts]
            if grown == written:
                return pasts
            written = grown
            yield

    def _before(self, thread: int, end: Node) -> set[Node]:
        return set(reached(lambda node: (source for source, _ in self.incoming[thread][node]), [end]))

    def _incoming(self, nodes: Sequence[Node]) -> dict[Node, list[tuple[Node, int]]]:
        incoming: dict[Node, list[tuple[Node, int]]] = {node: [] for node in nodes}
        for node in nodes:
            tick()
            targets = {value: node.edge(value).target for value in edges_of(node, self.domains)}
            if node.kind == READ and len(set(targets.values())) == 1:
                targets = {ANY: targets.popitem()[1]}
            for value, target in targets.items():
                incoming[target].append((node, value))
        return incoming

    def _histories(
        self, start: Node, within: Container[Node] | None = None, foreign: int = -1
    ) -> dict[Node, Past]:
        """`foreign` has the codes that other threads write."""
        histories = {start: Past(0, 0, 0, self.initial, 0)}
        queue = {start: None}
        while queue:
            tick()
            node = next(iter(queue))
            del queue[node]
            past = histories[node]
            readable = foreign | past.last | past.unwritten if node.kind in (READ, UPDATE) else -1
            for value in edges_of(node, self.domains):
                target = node.edge(value).target
                if not readable >> self.code(node.cell, value) & 1 or (
                    within is not None and target not in within
                ):
                    continue
                after = self._after(past, node, value)
                known = histories.get(target)
                merged = after if known is None else Past(*map(int.__or__, known, after))
                if merged != known:
                    histories[target], queue[target] = merged, None
        return histories

    def _after(self, history: Past, node: Node, value: int) -> Past:
        if node.kind in (FENCE, SFENCE):
            return history._replace(pending=0, read=0)
        if node.kind == READ:
            return history._replace(read=history.read | 1 << self.code(node.cell, value))
        if node.kind not in (WRITE, UPDATE):
            return history
        ever, last, pending, unwritten, read = history
        others = ~self.same_cell[self.code(node.cell, 0)]
        if node.kind == UPDATE:
            pending &= others
        written = node.written(value)
        if written is None:
            return history._replace(pending=pending)
        bit = 1 << self.code(node.cell, written)
        pending |= bit if node.kind == WRITE else 0
        return Past(ever | bit, last & others | bit, pending, unwritten & others, read)
