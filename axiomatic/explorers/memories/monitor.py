"""Robustness against RA by a monitored search under SC (Lahav and Margalit 2019).

An observer is a thread, or a cell standing for its latest write. Its row is a mask of three kinds of facts:

- unordered(x): the latest write to x does not precede the observer in po | rf | co | fr;
- readable(x, v): after the observer, RA can still read an overwritten value v of x;
- writable(x): RA can still put a write directly after some overwritten write to x.

Learning from another observer is then the intersection of two rows.
"""

from collections.abc import Sequence
from typing import TypeAlias

from axiomatic.explorers import dataflow
from axiomatic.explorers.cells import load
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memory import Detector, Option, State, perform, put
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import READ, UPDATE, WRITE, Node
from axiomatic.explorers.trace import Trace
from axiomatic.program.ops import Update
from axiomatic.support.clock import tick

# The memory; each cell's row; and for each cell, the writes that are unordered with all accesses to it.
# One more row at the end of both stands for the cells that have not been used yet.
Rows: TypeAlias = tuple[int, tuple[int, ...], tuple[int, ...]]

_VIOLATED: Rows = (-1, (), ())


class Monitor(Detector[Rows, int]):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        system.refuse_lock("under release/acquire")
        # Only for the cell of an update that can fail does it matter which value is stale.
        self._compared = 0
        for process in system.processes:
            for op, cells in zip(process.code.ops, process.footprints, strict=True):
                if isinstance(op, Update) and dataflow.may_only_read(op):
                    self._compared |= cells
        self._bits = 0
        self._unordered_facts = 0
        self._facts: list[tuple[int, int, dict[int, int]]] = []  # By cell: unordered, writable, readable.
        self._about: list[int] = []  # By cell: all of its facts.

    def initial(self) -> State[Rows, int]:
        blank = (0,) * (len(self.system.cells) + 1)
        return self.system.start, (0, blank, blank), (0,) * len(self.system.start)

    def access(self, state: State[Rows, int], thread: int) -> Sequence[Option[Rows, int]]:
        nodes, shared, threads = state
        node = nodes[thread]
        if node.kind > UPDATE:
            return ((0, 0, shared, threads),)
        memory, cells, accesses = shared
        cell, row = node.cell, threads[thread]
        if missing := max(0, cell + 2 - len(cells)):
            cells, accesses = cells + cells[-1:] * missing, accesses + accesses[-1:] * missing
        while cell >= len(self._facts):
            unordered, writable = self._fresh_bit(), self._fresh_bit()
            self._facts.append((unordered, writable, {}))
            self._unordered_facts |= unordered
            self._about.append(unordered | writable)
        unordered, writable, _ = self._facts[cell]
        value, after = perform(node, memory)
        if row & self._about[cell] and not row & unordered and self._can_miss_latest(node, row):
            return ((value, 0, _VIOLATED, threads),)
        if node.kind != WRITE:
            row &= cells[cell]
        if node.written(value) is None:
            accesses = put(accesses, cell, accesses[cell] & row)
            return ((value, 0, (memory, cells, accesses), put(threads, thread, row)),)
        stale = unordered | self._readable(cell, load(memory, cell)) | (writable if node.kind == WRITE else 0)
        row &= (accesses[cell] | ~self._unordered_facts) & ~self._about[cell]
        cells = put(tuple([other | stale for other in cells]), cell, row)
        accesses = put(tuple([other | unordered for other in accesses]), cell, row & self._unordered_facts)
        threads = put(tuple([other | stale for other in threads]), thread, row)
        return ((value, 0, (after, cells, accesses), threads),)

    def commutes(self, state: State[Rows, int], thread: int) -> bool:
        return not self.is_violated(state) and super().commutes(state, thread)

    def is_violated(self, state: State[Rows, int]) -> bool:
        _, rows, _ = state
        return rows is _VIOLATED

    def violation(self, steps: Sequence[Transition]) -> Trace:
        """Repeats the run under RA, and lets its last access miss the latest write."""
        machine = Causal(self.system)
        last = max(at for at, step in enumerate(steps) if step.node and step.node.kind <= UPDATE)
        nodes, messages, views = machine.initial()
        repeated = []
        for at, (thread, node, value, note) in enumerate(steps[: last + 1]):
            tick()
            assert node is not None
            if node.kind <= UPDATE:
                *stale, latest = machine.access((put(nodes, thread, node), messages, views), thread)
                value, note, messages, views = stale[-1] if at == last else latest
            repeated.append(Transition(thread, node, value, note))
        return machine.trace(repeated)

    def _can_miss_latest(self, node: Node, row: int) -> bool:
        _, writable, readable = self._facts[node.cell]
        if row & writable:
            return True
        if node.kind == READ or (node.kind == UPDATE and self._compared >> node.cell & 1):
            return any(row & bit and node.written(value) is None for value, bit in readable.items())
        return False

    def _readable(self, cell: int, value: int) -> int:
        _, _, readable = self._facts[cell]
        if not self._compared >> cell & 1:
            value = 0
        if value not in readable:
            readable[value] = self._fresh_bit()
            self._about[cell] |= readable[value]
        return readable[value]

    def _fresh_bit(self) -> int:
        self._bits += 1
        return 1 << self._bits - 1
