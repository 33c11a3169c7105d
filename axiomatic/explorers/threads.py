"""A thread as a transition system, built as far as a search asks for it.

Its nodes are the local states at which something can be seen from outside: an access, a fence, a watched
label or register. All other operations are folded into the edges.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from axiomatic.explorers import dataflow
from axiomatic.explorers.cells import Cells
from axiomatic.program import flow
from axiomatic.program.expressions import Register, Value, evaluate
from axiomatic.program.ops import (
    FLUSHES,
    FORK,
    Assert,
    Assign,
    Choose,
    Effect,
    Fault,
    Label,
    Load,
    Mark,
    Op,
    Statement,
    Store,
    StoreConditional,
    Update,
    site_of,
    tags_of,
    target_of,
)
from axiomatic.program.program import Thread
from axiomatic.program.stepper import execute, fails, updated
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.errors import UnsupportedError

# What a thread does next. Plain integers, because every search tests them in its inner loop.
READ, WRITE, UPDATE, FENCE, SFENCE, LOCAL, HALTED, BLOCKED, FAILED = range(9)

Registers = dict[Register, Value]

_HOLDS_LOCK = "holds the lock"  # A register that no program can name.
_HAS_FAILED = "has failed"  # Another: an assertion has failed, and the thread has gone on.
_LOCKING = frozenset({"LOCK", "UNLOCK"})
_LAPS = 200  # Iterations of a local loop in one edge.
_MERGED_CHOICES = 256
_MAX_CHOICE = 1 << 16
_MAX_WORDS = 30_000_000  # Roughly, the machine words of one thread's nodes and edges.


class Watch(NamedTuple):
    """What a thread's transition system must keep."""

    labels: frozenset[str] = frozenset()
    always: frozenset[Register] = frozenset()  # Registers observed at any moment.
    at_end: frozenset[Register] = frozenset()
    assertions: bool = False  # Otherwise only faults stop the thread.
    goes_on: bool = False  # After a failed assertion, because a guess may rest on what it does next.
    fences: bool = False  # Whether MFENCE and SFENCE mean anything.
    dead_ends: bool = False  # Whether a choice that leads nowhere matters, as it does for liveness.
    flushes: bool = False  # Whether a flush is a node: an SFENCE that has a cell.


class Edge(NamedTuple):
    target: "Node"
    path: tuple[int, ...]  # The operations executed.
    choices: tuple[int, ...]
    advances: bool  # Whether it passes the start of a statement.

    def then(self, other: "Edge") -> "Edge":
        advances = self.advances or other.advances
        return Edge(other.target, self.path + other.path, self.choices + other.choices, advances)


class Node:
    """A local state. Its edges are indexed by the value read, or by the branch taken, or else by 0."""

    __slots__ = (
        "_branches", "_edges", "_written", "atomic", "cell", "failed", "fault", "kind", "labels", "number",
        "pc", "process", "reads", "registers", "seen", "value", "writes",
    )  # fmt: skip

    def __init__(
        self, process: "Process", number: int, pc: int, registers: Registers, labels: frozenset[str]
    ) -> None:
        self.process = process
        self.number = number
        self.pc = pc
        self.registers = registers
        self.labels = labels
        self.kind = BLOCKED
        self.cell = 0
        self.value = 0  # What a WRITE writes.
        self.fault: Fault | None = None  # Why it FAILED, unless by the user's assertion.
        self.atomic = _HOLDS_LOCK in registers
        self.failed = _HAS_FAILED in registers  # Or it is FAILED.
        self.seen = (
            labels,
            self.atomic,
            self.failed,
            *(registers.get(name, 0) for name in process.watch.always),
        )
        self.reads = process.reads[pc]  # The cells that it may yet read without writing them.
        self.writes = process.writes[pc]
        self._edges: dict[int, Edge] = {}
        self._written: dict[int, int | None] = {}
        self._branches: range | None = None

    def edge(self, value: int) -> Edge:
        edge = self._edges.get(value)
        if edge is None:
            edge = self._edges[value] = self.process.follow(self, value)
        return edge

    def branches(self) -> range:
        """The indices of the edges of a LOCAL node."""
        if self._branches is None:
            self._edges = dict(enumerate(self.process.branch(self)))
            self._branches = range(len(self._edges))
        return self._branches

    def written(self, value: int) -> int | None:
        """What the node's access writes if the cell holds `value`; None if it only reads."""
        if self.kind != UPDATE:
            return self.value if self.kind == WRITE else None
        if value not in self._written:
            self._written[value] = self.process.update(self, value)
        return self._written[value]

    def first_fault(self) -> Fault | None:
        """A fault means nothing once one of the thread's assertions has failed."""
        return None if _HAS_FAILED in self.registers else self.fault

    def site(self) -> int:
        """The site of the next operation that has one, or else of the last."""
        ops = self.process.code.ops
        around = (*ops[self.pc :], *reversed(ops[: self.pc]))
        return next((site for site in map(site_of, around) if site is not None), 0)


class Process:
    """The transition system of one piece of code. Threads with equal code share it."""

    def __init__(self, threads: Sequence[Thread], cells: Cells, watch: Watch) -> None:
        code = threads[0].code
        for op in code.ops:
            if isinstance(op, StoreConditional):
                raise UnsupportedError("the explorers do not model store-conditionals")
            if op == FORK:
                raise UnsupportedError("the explorers do not model operands that run in no fixed order")
        self.code = code
        self.cells = cells
        self.watch = watch
        self.footprints = dataflow.footprints(threads, cells, precise=watch.flushes)
        self.reads = dataflow.future(code, self.footprints, dataflow.may_only_read)
        self.writes = dataflow.future(code, self.footprints, dataflow.may_write)
        self.kinds = [self._kind(op) for op in code.ops]
        live = flow.live_registers(code, watch.always, watch.at_end, watch.assertions)
        self._live = [(*sorted(names), _HOLDS_LOCK, _HAS_FAILED) for names in live]
        self._nodes: dict[object, Node] = {}
        self._words = 0
        self.idle = Node(self, -1, len(code.ops), {}, frozenset())  # Stands for a thread that was stopped.

    def start(self, registers: Registers) -> Edge:
        return self._skip_forced(self._run(0, registers))

    @property
    def nodes(self) -> Iterable[Node]:
        """Those that a search has met so far."""
        return self._nodes.values()

    def follow(self, node: Node, value: int) -> Edge:
        registers, tags = dict(node.registers), tags_of(self.code.ops[node.pc])
        read = self.cells.values[node.cell][value] if node.kind in (READ, UPDATE) else 0
        execute(self.code, node.pc, registers, read)
        if not tags.isdisjoint(_LOCKING):
            registers[_HOLDS_LOCK] = int("LOCK" in tags)
        return self._skip_forced(self._run(node.pc + 1, registers, (node.pc,)))

    def update(self, node: Node, value: int) -> int | None:
        op = self.code.ops[node.pc]
        assert isinstance(op, Update)
        written = updated(op, node.registers, self.cells.values[node.cell][value])
        return None if written is None else self.cells.number(node.cell, written)

    def branch(self, node: Node) -> list[Edge]:
        """The ways on from a LOCAL node, through any further choices that nothing can observe."""
        budget = 0 if self.watch.dead_ends else _MERGED_CHOICES
        edges = []
        reached = {node} if budget else set()
        queue = deque(self._choices(node))
        if self.watch.dead_ends and self.cells.program.language == "automata":
            # A transition whose own check fails is not taken, but one that leads to a stuck state is.
            queue = deque(edge for edge in queue if edge.target.kind != BLOCKED or edge.advances) or queue
        while queue:
            edge = queue.popleft()
            target = edge.target
            if target in reached:
                continue
            reached.add(target)
            if budget and self._is_hidden_choice(target) and target.seen == node.seen:
                budget -= 1
                queue.extend(edge.then(further) for further in self._choices(target))
            elif target.kind != BLOCKED or self.watch.dead_ends or target.seen != node.seen:
                edges.append(edge)
        return edges

    def _choices(self, node: Node) -> list[Edge]:
        op = self.code.ops[node.pc]
        if not isinstance(op, Choose):
            return [self._run(node.pc, dict(node.registers), resume=True)]
        values = range(op.low, op.high + 1)
        if op.target not in self._live[node.pc + 1]:
            values = values[:1]
        if values[_MAX_CHOICE:]:
            raise UnsupportedError(f"a choice among more than {_MAX_CHOICE:,} values is too wide to explore")
        return [
            self._run(node.pc + 1, {**node.registers, op.target: value}, (node.pc,), (value,))
            for value in values
        ]

    def _is_hidden_choice(self, node: Node) -> bool:
        if node.kind != LOCAL or node.labels:
            return False
        op = self.code.ops[node.pc]
        return isinstance(op, Choose) and op.target not in self.watch.always

    def _skip_forced(self, edge: Edge) -> Edge:
        node = edge.target
        forced = self._is_hidden_choice(node) and len(node.branches()) == 1
        return edge.then(node.edge(0)) if forced and node.edge(0).target.seen == node.seen else edge

    def _run(
        self,
        pc: int,
        registers: Registers,
        done: tuple[int, ...] = (),
        choices: tuple[int, ...] = (),
        resume: bool = False,
    ) -> Edge:
        """Runs up to the next node. With `resume`, it first leaves the LOCAL node at `pc`."""
        tick()
        ops, watch = self.code.ops, self.watch
        path, advances, laps = list(done), False, 0
        labels: frozenset[str] = frozenset()
        kind = HALTED
        while pc < len(ops):
            op, following = ops[pc], pc + 1
            if isinstance(op, (Statement, Label)):
                watched = isinstance(op, Label) and op.name in watch.labels
                # Even a statement that nothing sees moves the thread to a label, or off one.
                if advances and (watched or (labels and isinstance(op, Statement))):
                    kind = LOCAL
                    break
                if isinstance(op, Statement):
                    advances = True
                elif watched:
                    labels |= {op.name}
                resume = False
            elif not isinstance(op, Mark):
                # As in the unrolling, a thread rests before statements and accesses, not inside `r = cas(…)`.
                stop = None if isinstance(op, Assign) and not advances else self.kinds[pc]
                if stop is None and (labels or laps == _LAPS):
                    stop = LOCAL
                if stop is not None and not resume:
                    kind = stop
                    break
                if isinstance(op, Assert) and self._stops_at(op, registers):
                    kind = FAILED
                    break
                if (target := execute(self.code, pc, registers)) is None:
                    kind = BLOCKED
                    break
                following, resume = target, False
                laps += following < pc
            path.append(pc)
            pc = following
        self._words += 120 + len(path)
        if self._words > _MAX_WORDS:
            raise LimitError(f"the memory limit was reached after {len(self._nodes):,} states of one thread")
        return Edge(self._node(kind, pc, registers, labels), tuple(path), choices, advances)

    def _stops_at(self, op: Assert, registers: Registers) -> bool:
        """A failure that the thread goes on from is noted in its registers."""
        if not (op.fault or self.watch.assertions) or not fails(op, registers):
            return False
        if op.fault or not self.watch.goes_on:
            return True
        registers[_HAS_FAILED] = 1
        return False

    def _kind(self, op: Op) -> int | None:
        """The kind of the node before `op`, if there always is one."""
        if isinstance(op, Load | Store | Update):
            return READ if isinstance(op, Load) else WRITE if isinstance(op, Store) else UPDATE
        if isinstance(op, Effect):
            if op.tags & _LOCKING or (self.watch.fences and "MFENCE" in op.tags):
                return FENCE
            if (self.watch.fences and "SFENCE" in op.tags) or (self.watch.flushes and op.tags & FLUSHES):
                return SFENCE
        return LOCAL if isinstance(op, Choose) or target_of(op) in self.watch.always else None

    def _node(self, kind: int, pc: int, registers: Registers, labels: frozenset[str]) -> Node:
        kept = {name: value for name in self._live[pc] if (value := registers.get(name, 0)) != 0}
        key = (kind, pc, labels, *kept.items())
        if key not in self._nodes:
            node = self._nodes[key] = Node(self, len(self._nodes), pc, kept, labels)
            node.kind = kind
            if kind != HALTED:
                self._decode(node, self.code.ops[pc])
            node.failed |= node.kind == FAILED
            if node.kind > LOCAL:
                node.reads = node.writes = 0
        return self._nodes[key]

    def _decode(self, node: Node, op: Op) -> None:
        if isinstance(op, Load | Store | Update | Effect) and op.address is not None and node.kind < LOCAL:
            address = evaluate(op.address, node.registers)
            cell = self.cells.at(address)
            if cell is None:
                node.kind = FAILED
                node.fault = Fault("memory", f"invalid address {self.cells.program.spell(address)}")
                return
            node.cell = cell
            if isinstance(op, Store):
                node.value = self.cells.number(cell, evaluate(op.value, node.registers))
        elif isinstance(op, Assert) and node.kind == FAILED:
            node.fault = op.fault
        elif isinstance(op, Effect) and ("LOCK" if node.atomic else "UNLOCK") in op.tags:
            node.kind = BLOCKED
