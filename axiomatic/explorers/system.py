"""A program's threads side by side, and the way back from a search's steps to a trace."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from itertools import zip_longest
from typing import NamedTuple

from axiomatic.explorers.cells import Cells, store
from axiomatic.explorers.threads import READ, UPDATE, Node, Process, Watch
from axiomatic.explorers.trace import EventId, ThreadTrace, Trace, TraceEvent
from axiomatic.program.expressions import Expr
from axiomatic.program.ops import Effect, Load, Op, Store, Update, tags_of
from axiomatic.program.program import Program
from axiomatic.program.symmetry import equal_threads
from axiomatic.support.errors import UnsupportedError


class Transition(NamedTuple):
    """A thread leaves `node` by its edge `value`. Without a node, it is a silent step of the memory."""

    thread: int
    node: Node | None
    value: int
    note: int  # Which of its options the memory took.


class Communication(NamedTuple):
    """rf and co, with events named by their positions in a sequence of steps."""

    sources: Mapping[int, int | None]
    coherence: Mapping[int, Sequence[int]] | None  # By cell.


class System:
    def __init__(self, program: Program, watches: Sequence[Watch]) -> None:
        self.program = program
        self.cells = Cells(program)
        self.observed = 0  # The mask of the cells whose latest values the question asks for.
        sharing: dict[tuple[tuple[Op, ...], Watch], list[int]] = {}
        for n, (thread, watch) in enumerate(zip(program.threads, watches, strict=True)):
            sharing.setdefault((thread.code.ops, watch), []).append(n)
        processes: dict[int, Process] = {}
        for (_, watch), members in sharing.items():
            process = Process([program.threads[n] for n in members], self.cells, watch)
            processes |= dict.fromkeys(members, process)
        self.processes = [processes[n] for n in range(len(watches))]
        self.entries = [
            process.start(dict(thread.registers))
            for process, thread in zip(self.processes, program.threads, strict=True)
        ]
        self.start = tuple(edge.target for edge in self.entries)
        self._contents: Mapping[int, int] = {}
        self.has_lock = any("LOCK" in tags_of(op) for ops, _ in sharing for op in ops)

    def content(self, cell: int) -> int:
        """The value of a cell at the start."""
        return self._contents.get(cell, 0)

    def packed(self) -> int:
        """The memory at the start."""
        return sum(store(0, cell, value) for cell, value in self._contents.items())

    def restarted(self, nodes: tuple[Node, ...], contents: Mapping[int, int]) -> "System":
        """The same threads, from a configuration in which every write has arrived. Its runs have no trace."""
        system = copy(self)
        system.start, system._contents = nodes, contents
        return system

    def refuse_lock(self, where: str) -> None:
        if self.has_lock:
            raise UnsupportedError(f"the global lock is not modelled {where}")

    def symmetries(self, conditions: Sequence[Expr] = (), traits: Sequence[Hashable] = ()) -> list[list[int]]:
        """The groups of threads that share a process, and that the question cannot tell apart."""
        kinds = list(zip_longest(self.processes, traits))
        return equal_threads(self.program, conditions, kinds, same_registers=False)

    def trace(self, steps: Sequence[Transition], communication: Communication) -> Trace:
        names: dict[int | None, EventId] = {}
        events: list[list[TraceEvent]] = [[] for _ in self.start]
        edges = [[entry] for entry in self.entries]
        for thread, entry in enumerate(self.entries):
            events[thread] += self._effects(thread, entry.path)
        for position, (thread, node, value, _) in enumerate(steps):
            if node is not None:
                if node.kind <= UPDATE:
                    names[position] = (thread, len(events[thread]))
                    events[thread].append(self._access(node, value))
                edges[thread].append(node.edge(value))
                events[thread] += self._effects(thread, node.edge(value).path)
        for position, source in communication.sources.items():
            thread, index = names[position]
            events[thread][index] = events[thread][index]._replace(source=names.get(source))
        runs = tuple(
            ThreadTrace(
                tuple(done),
                tuple(choice for edge in taken for choice in edge.choices),
                tuple(pc for edge in taken for pc in edge.path),
                taken[-1].target.pc,
            )
            for done, taken in zip(events, edges, strict=True)
        )
        if communication.coherence is None:
            return Trace(runs, None)
        orders = communication.coherence.items()
        return Trace(runs, {self.cells.addresses[c]: tuple(names[w] for w in order) for c, order in orders})

    def nodes_after(self, steps: Iterable[Transition]) -> list[Node]:
        nodes = list(self.start)
        for thread, node, value, _ in steps:
            if node is not None:
                nodes[thread] = node.edge(value).target
        return nodes

    def _effects(self, thread: int, path: Iterable[int]) -> list[TraceEvent]:
        ops = self.processes[thread].code.ops
        return [TraceEvent(pc, op) for pc in path if isinstance(op := ops[pc], Effect)]

    def _access(self, node: Node, value: int) -> TraceEvent:
        op = node.process.code.ops[node.pc]
        assert isinstance(op, Load | Store | Update)
        values, written = self.cells.values[node.cell], node.written(value)
        return TraceEvent(
            node.pc,
            op,
            self.cells.addresses[node.cell],
            values[value] if node.kind in (READ, UPDATE) else None,
            None if written is None else values[written],
        )
