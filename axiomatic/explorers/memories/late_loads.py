"""Bounded speculation with stores in order, run backward.

A queue of stores that keep their order cannot lose any, so this takes the dual view of load_buffers.py: a
store reaches memory at once, and a load finds its value in an earlier snapshot of memory. But here it may
take a later snapshot than the loads that follow it, or one that is yet to come. At most `limit` loads are
pending at any time exactly if no access overtakes more than that many.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from axiomatic.explorers.automata import ANY, Automata
from axiomatic.explorers.backward import Constraints, Nodes
from axiomatic.explorers.memory import put
from axiomatic.explorers.threads import FENCE, READ, SFENCE, WRITE, Node
from axiomatic.support.digraphs import members

_Early: TypeAlias = tuple[int, int]  # A code, and how many loads are known to be overtaken by its own.


class Loads(NamedTuple):
    early: tuple[_Early, ...] = ()  # Yet to be issued. They find these in successive snapshots, oldest first.
    late: tuple[int, ...] = ()  # Issued, and yet to be found in memory: by cell, and then oldest first.


Lag: TypeAlias = tuple[int, tuple[Loads, ...]]  # A mask of codes that memory holds; each thread's loads.


class LateLoads(Constraints[Lag]):
    lazy_reads = False

    def __init__(self, automata: Automata, limit: int) -> None:
        super().__init__(automata)
        self.limit = limit

    def goal(self, nodes: Nodes, contents: Mapping[int, int]) -> Iterable[Lag]:
        return ((self.automata.mask(contents), (Loads(),) * len(nodes)),)

    def undo(self, nodes: Nodes, after: Lag, thread: int, node: Node, value: int) -> Iterator[Lag]:
        automata, (memory, private) = self.automata, after
        early, late = own = private[thread]
        if node.kind == READ:
            for read in sorted(automata.domains[node.cell]) if value == ANY else (value,):
                for loads in self._undo_load(own, automata.code(node.cell, read)):
                    yield memory, put(private, thread, loads)
        elif node.kind == WRITE:
            code = automata.code(node.cell, node.value)
            early = tuple(load for load in early if load[0] != code)  # These have read the store itself.
            pending = (*late, *(other for other, _ in early))
            others = automata.without(memory, code)
            if others is not None and not any(automata.same_cell[code] >> other & 1 for other in pending):
                yield others, put(private, thread, Loads(early, late))
        elif node.kind == SFENCE or (node.kind == FENCE and own == Loads()):
            yield after
        elif own == Loads():
            written = node.written(value)
            result = automata.code(node.cell, value if written is None else written)
            if (others := automata.without(memory, result)) is not None:
                yield others | 1 << automata.code(node.cell, value), private

    def _undo_load(self, after: Loads, code: int) -> Iterator[Loads]:
        """The loads of one cell keep their order."""
        early, late = after
        same_cell = self.automata.same_cell[code]
        if waiting := [at for at, other in enumerate(late) if same_cell >> other & 1]:
            if late[waiting[-1]] == code:
                yield Loads(early, late[: waiting[-1]] + late[waiting[-1] + 1 :])
            return
        for at in range(len(early) + 1):
            following = [other for other, _ in early[at : at + 1]]
            if (ahead := self._overtaking(early[:at])) is None:
                return
            new = () if following == [code] else ((code, len(late)),)  # One snapshot serves both.
            yield Loads((*ahead, *new, *early[at:]), late)
            if any(same_cell >> other & 1 for other in following):
                return

    def _overtaking(self, early: tuple[_Early, ...]) -> tuple[_Early, ...] | None:
        """Each overtakes one more load, if the limit lets it."""
        if any(overtaken == self.limit for _, overtaken in early):
            return None
        return tuple((code, overtaken + 1) for code, overtaken in early)

    def undo_silent(self, nodes: Nodes, after: Lag) -> Iterator[Lag]:
        """Some load finds its value in memory at this very moment."""
        automata, (memory, private) = self.automata, after
        for thread, (early, late) in enumerate(private):
            found = [(early[-1][0], Loads(early[:-1], late))] if early else []
            if len(late) < self.limit and (ahead := self._overtaking(early)) is not None:
                codes = automata.histories[thread][nodes[thread]].read
                for code, _ in early:
                    codes &= ~automata.same_cell[code]
                for code in members(codes):
                    queue = sorted((code, *late), key=lambda other: other // automata.stride)
                    found.append((code, Loads(ahead, tuple(queue))))
            for code, loads in found:
                if automata.without(memory, code) is not None:
                    yield memory | 1 << code, put(private, thread, loads)

    def signature(self, constraint: Lag) -> int:
        """From the lowest bits: memory; for each thread its early and its late loads."""
        memory, private = constraint
        signature, width = 0, self.automata.codes
        for early, late in reversed(private):
            signature <<= 2 * width
            for code in (*(code for code, _ in early), *(code + width for code in late)):
                signature |= 1 << code
        return signature << width | memory

    def possible(self, nodes: Nodes) -> int:
        automata, width = self.automata, self.automata.codes
        histories = [automata.histories[thread][node] for thread, node in enumerate(nodes)]
        signature = 0
        for thread, own in reversed(list(enumerate(histories))):
            signature = (signature << width | own.read) << width | automata.readable(nodes, thread)
        return signature << width | automata.latest(histories)

    def covers(self, weaker: Lag, stronger: Lag) -> bool:
        for few, many in zip(weaker[1], stronger[1], strict=True):
            rest = iter(many.early)
            if few.late != many.late or not all(
                any(code == other and overtaken <= more for other, more in rest)
                for code, overtaken in few.early
            ):
                return False
        return True

    def weight(self, constraint: Lag) -> int:
        memory, private = constraint
        return sum(len(early) + len(late) for early, late in private) + memory.bit_count()

    def is_initial(self, constraint: Lag) -> bool:
        memory, private = constraint
        return memory & ~self.automata.initial == 0 and all(loads == Loads() for loads in private)
