"""Bounded speculation (Atig, Bouajjani, Burckhardt and Musuvathi 2010), forward and backward.

Each thread has a queue for each cell, of stores and of loads that guessed their value. The oldest store may
reach memory, and the oldest load may leave once memory agrees with it. A thread has at most `limit` guesses
pending. Fences and updates wait for all of its queues.

Where stores keep their order, the way backward is in late_loads.py.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

from axiomatic.explorers.automata import ANY, Automata
from axiomatic.explorers.backward import Constraints, Nodes, is_subsequence
from axiomatic.explorers.cells import load, store
from axiomatic.explorers.memory import Buffered, Option, State, perform, put
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import READ, SFENCE, UPDATE, WRITE, Node
from axiomatic.explorers.values import guessable
from axiomatic.support.digraphs import members
from axiomatic.support.errors import UnsupportedError


class Pending(NamedTuple):
    cell: int
    value: int
    guess: bool = False  # Otherwise it is a store.


Queues: TypeAlias = tuple[Pending, ...]  # By cell unless stores keep their order, and then oldest first.
Exact: TypeAlias = tuple[int, tuple[Queues, ...]]  # A mask of codes that memory holds; each thread's queues.


def _cut(queues: Queues, cell: int) -> tuple[Queues, Queues, Queues]:
    """The entries before those of `cell`, its own, and those after."""
    start = sum(entry.cell < cell for entry in queues)
    stop = sum(entry.cell <= cell for entry in queues)
    return queues[:start], queues[start:stop], queues[stop:]


def _guesses(queues: Queues) -> int:
    return sum(entry.guess for entry in queues)


class Speculative(Buffered[Pending]):
    """With `in_order`, a store also waits for the thread's earlier stores to other cells."""

    def __init__(self, system: System, limit: int, in_order: bool = False) -> None:
        super().__init__(system)
        if limit and system.program.language == "automata":
            raise UnsupportedError("speculation needs the memory cells to be declared")
        self.domains = guessable(system) if limit else []
        system.refuse_lock("under speculation")
        if not in_order and any(SFENCE in process.kinds for process in system.processes):
            raise UnsupportedError("store fences are not modelled under speculation")
        self.limit, self.in_order = limit, in_order

    def access(self, state: State[int, Queues], thread: int) -> Sequence[Option[int, Queues]]:
        nodes, memory, private = state
        node, queues = nodes[thread], private[thread]
        if node.kind not in (READ, WRITE):
            value, memory = perform(node, memory)
            return () if queues and node.kind != SFENCE else ((value, 0, memory, private),)
        own = [entry for entry in queues if entry.cell == node.cell]
        at = sum(self.in_order or entry.cell <= node.cell for entry in queues)

        def queued(value: int, guess: bool) -> tuple[Queues, ...]:
            return put(private, thread, (*queues[:at], Pending(node.cell, value, guess), *queues[at:]))

        if node.kind == WRITE:
            return ((0, 1, memory, queued(node.value, False)),)
        options = []
        if not (own and own[-1].guess):
            options.append((own[-1].value if own else load(memory, node.cell), 0, memory, private))
        if _guesses(queues) < self.limit:
            options += [(value, 1, memory, queued(value, True)) for value in sorted(self.domains[node.cell])]
        return options

    def silent(self, state: State[int, Queues], thread: int) -> Iterator[Option[int, Queues]]:
        _, memory, private = state
        queues = private[thread]
        cells, stores = set(), False  # What comes earlier.
        for at, (cell, value, guess) in enumerate(queues):
            if cell not in cells and (
                load(memory, cell) == value if guess else not (stores and self.in_order)
            ):
                rest = put(private, thread, queues[:at] + queues[at + 1 :])
                yield cell, 0, store(memory, cell, value), rest
            cells.add(cell)
            stores |= not guess

    def commutes(self, state: State[int, Queues], thread: int) -> bool:
        return False

    def size(self, state: State[int, Queues]) -> int:
        _, _, queues = state
        return max(map(len, queues), default=0)

    def is_real(self, state: State[int, Queues]) -> bool:
        _, _, queues = state
        return not any(map(_guesses, queues))


class SpeculativeQueues(Constraints[Exact]):
    """Queues are ordered piece by piece between their guesses: by subsequence, with equal last stores."""

    lazy_reads = False

    def __init__(self, automata: Automata, limit: int) -> None:
        super().__init__(automata)
        self.limit = limit

    def goal(self, nodes: Nodes, contents: Mapping[int, int]) -> Iterable[Exact]:
        return ((self.automata.mask(contents), ((),) * len(nodes)),)

    def undo(self, nodes: Nodes, after: Exact, thread: int, node: Node, value: int) -> Iterator[Exact]:
        memory, private = after
        cell = node.cell
        before, own, rest = _cut(private[thread], cell)

        def ending(*last: Pending) -> Exact:
            return memory, put(private, thread, (*before, *own[:-1], *last, *rest))

        if node.kind == WRITE:
            if own[-1:] == ((cell, node.value, False),):
                yield ending()
                yield from (ending(Pending(cell, hidden)) for hidden in sorted(self.automata.domains[cell]))
        elif node.kind == READ and own:
            if value in (own[-1].value, ANY):
                yield ending() if own[-1].guess else after
        elif node.kind == READ or not private[thread]:
            if node.kind > UPDATE or value == ANY:
                yield after
                return
            written = node.written(value)
            if (others := self._release(memory, cell, value if written is None else written)) is not None:
                yield others | 1 << self.automata.code(cell, value), private

    def undo_silent(self, nodes: Nodes, after: Exact) -> Iterator[Exact]:
        memory, private = after
        automata = self.automata
        for thread, node in enumerate(nodes):
            history = automata.histories[thread][node]
            entries = [(*divmod(code, automata.stride), False) for code in members(history.pending)]
            if _guesses(private[thread]) < self.limit:
                entries += [(*divmod(code, automata.stride), True) for code in members(history.read)]
            for cell, value, guess in entries:
                if (others := self._release(memory, cell, value)) is not None:
                    before, own, rest = _cut(private[thread], cell)
                    queues = put(private, thread, (*before, Pending(cell, value, guess), *own, *rest))
                    yield others | guess << automata.code(cell, value), queues

    def _release(self, memory: int, cell: int, value: int) -> int | None:
        """What is asked of the other cells, if this one may hold `value`."""
        return self.automata.without(memory, self.automata.code(cell, value))

    def signature(self, constraint: Exact) -> int:
        """From the lowest bits: memory; for each thread its stores, its newest stores and its guesses."""
        memory, private = constraint
        signature, width = 0, self.automata.codes
        for queues in reversed(private):
            signature <<= 3 * width
            newest = {}
            for cell, value, guess in queues:
                bit = 1 << self.automata.code(cell, value)
                signature |= bit << 2 * width if guess else bit
                if not guess:
                    newest[cell] = bit
            signature |= sum(newest.values()) << width
        return signature << width | memory

    def possible(self, nodes: Nodes) -> int:
        memory, signature, width = self.automata.initial, 0, self.automata.codes
        for thread, node in reversed(list(enumerate(nodes))):
            ever, last, pending, _, read = self.automata.histories[thread][node]
            memory |= ever
            signature = ((signature << width | read) << width | pending & last) << width | pending
        return signature << width | memory

    def covers(self, weaker: Exact, stronger: Exact) -> bool:
        (_, shorter), (_, longer) = weaker, stronger
        for few, many in zip(map(_pieces, shorter), map(_pieces, longer), strict=True):
            if len(few) != len(many):
                return False
            for a, b in zip(few, many, strict=True):
                if a[-1] != b[-1] or not (a == b if a[-1].guess else is_subsequence(a, b)):
                    return False
        return True

    def weight(self, constraint: Exact) -> int:
        memory, private = constraint
        return sum(map(len, private)) + memory.bit_count()

    def is_initial(self, constraint: Exact) -> bool:
        memory, private = constraint
        return not any(private) and memory & ~self.automata.initial == 0


@lru_cache(1 << 16)
def _pieces(queues: Queues) -> list[Queues]:
    return [tuple(piece) for _, piece in groupby(queues, key=lambda entry: (entry.cell, entry.guess))]
