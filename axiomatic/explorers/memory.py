"""What the forward explorer needs of a memory model, and the simplest one: SC."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, Never, TypeAlias, TypeVar

from axiomatic.explorers.cells import load, store
from axiomatic.explorers.results import FaultError
from axiomatic.explorers.system import Communication, System, Transition
from axiomatic.explorers.threads import LOCAL, READ, UPDATE, WRITE, Node
from axiomatic.explorers.trace import Trace

S = TypeVar("S")  # The part of a memory that belongs to no thread. For symmetry's sake, it names none.
P = TypeVar("P")  # One thread's part. These must be comparable.
T = TypeVar("T")

State: TypeAlias = tuple[tuple[Node, ...], S, tuple[P, ...]]
Option: TypeAlias = tuple[int, int, S, tuple[P, ...]]  # A step's value and note, and the memory after it.
_Nothing: TypeAlias = tuple[Never, ...]


def put(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


class Memory(ABC, Generic[S, P]):
    """An operational memory model. Its states are immutable and hashable."""

    def __init__(self, system: System) -> None:
        self.system = system

    @abstractmethod
    def initial(self) -> State[S, P]: ...

    @abstractmethod
    def access(self, state: State[S, P], thread: int) -> Sequence[Option[S, P]]:
        """The ways to perform the thread's next access or fence."""

    @abstractmethod
    def latest(self, state: State[S, P], cell: int) -> Sequence[int]:
        """The values that conditions may see in a cell; none while stores are on their way."""

    def explain(self, steps: Sequence[Transition]) -> Communication:
        """The rf and co of a run. By default, an access noted 1 joins a queue for its thread and cell.

        A silent step, whose value is a cell, performs the oldest entry. What is left is performed at the end.
        """
        queues: dict[tuple[int, int], list[int]] = {}
        late = {}
        for position, (thread, node, value, note) in enumerate(steps):
            if node is None:
                late[queues[thread, value].pop(0)] = position
            elif note == 1:
                queues.setdefault((thread, node.cell), []).append(position)
                late[position] = len(steps) + position
        return _by_moments(steps, late)

    def options(self, state: State[S, P], thread: int) -> Sequence[Option[S, P]]:
        nodes, shared, private = state
        node = nodes[thread]
        if node.kind < LOCAL:
            return self.access(state, thread)
        return [(branch, 0, shared, private) for branch in node.branches()] if node.kind == LOCAL else ()

    def silent(self, state: State[S, P], thread: int) -> Iterable[Option[S, P]]:
        """The steps that the memory can take by itself on the thread's behalf."""
        return ()

    def commutes(self, state: State[S, P], thread: int) -> bool:
        """Whether the thread's next access or fence is independent of all that others can do before it."""
        nodes, _, _ = state
        node = nodes[thread]
        if node.kind > UPDATE:
            return True
        bit = 1 << node.cell
        for other, peer in enumerate(nodes):
            if other != thread and (peer.writes & bit or (node.kind != READ and peer.reads & bit)):
                return False
        return True

    def tidy(self, state: State[S, P]) -> State[S, P] | None:
        """Forgets what can no longer matter. None abandons the state."""
        return state

    def size(self, state: State[S, P]) -> int:
        """How far the memory has grown. There are finitely many memories of each size."""
        return 0

    def is_real(self, state: State[S, P]) -> bool:
        """False while the threads' positions rest on guesses."""
        return True

    def propagated(self, state: State[S, P]) -> Iterable[State[S, P]]:
        """The states left once every write has reached every thread, if `silent` steps do not lead there."""
        return ()

    def trace(self, steps: Sequence[Transition]) -> Trace:
        return self.system.trace(steps, self.explain(steps))

    def raise_fault(self, steps: Sequence[Transition]) -> None:
        """Raises if `steps` lead a thread into an error of the program."""
        system = self.system
        for thread, node in zip(system.program.threads, system.nodes_after(steps), strict=True):
            if fault := node.first_fault():
                raise FaultError(thread.sites[node.site()], fault, self.trace(steps))


class Detector(Memory[S, P]):
    """SC, with enough on the side to see when a weaker model could depart from it."""

    skips_runs = False  # Whether it leaves out those that cannot lead to a violation.

    def latest(self, state: State[S, P], cell: int) -> Sequence[int]:
        return ()  # Robustness has no conditions.

    @abstractmethod
    def is_violated(self, state: State[S, P]) -> bool: ...

    def violation(self, steps: Sequence[Transition]) -> Trace:
        """The execution of the weaker model that a violating run stands for."""
        return self.trace(steps)


class Buffered(Memory[int, tuple[T, ...]]):
    """One packed memory, behind what each thread has pending."""

    def initial(self) -> State[int, tuple[T, ...]]:
        return self.system.start, self.system.packed(), ((),) * len(self.system.start)

    def latest(self, state: State[int, tuple[T, ...]], cell: int) -> Sequence[int]:
        _, memory, pending = state
        return () if any(pending) else (load(memory, cell),)


class Sequential(Buffered[Never]):
    """Sequential consistency, where nothing is ever pending."""

    def access(self, state: State[int, _Nothing], thread: int) -> Sequence[Option[int, _Nothing]]:
        nodes, memory, private = state
        value, memory = perform(nodes[thread], memory)
        return ((value, 0, memory, private),)


def perform(node: Node, memory: int) -> tuple[int, int]:
    """Runs an access or fence directly on a packed memory. Gives the edge taken, and the new memory."""
    if node.kind == WRITE:
        return 0, store(memory, node.cell, node.value)
    if node.kind > UPDATE:
        return 0, memory
    value = load(memory, node.cell)
    written = node.written(value)
    return value, memory if written is None else store(memory, node.cell, written)


def _by_moments(steps: Sequence[Transition], late: Mapping[int, int]) -> Communication:
    """rf and co where every access meets one memory at one moment: its position, unless it is `late`."""
    accesses = [
        (position, thread, node, value)
        for position, (thread, node, value, _) in enumerate(steps)
        if node is not None and node.kind <= UPDATE
    ]
    moment = {position: late.get(position, position) for position, *_ in accesses}
    coherence: dict[int, list[int]] = {}
    for position, _, node, value in sorted(accesses, key=lambda access: moment[access[0]]):
        if node.written(value) is not None:
            coherence.setdefault(node.cell, []).append(position)
    sources = {}
    for position, thread, node, _ in accesses:
        if node.kind != WRITE:
            visible = (
                write
                for write in reversed(coherence.get(node.cell, ()))
                if moment[write] < moment[position] or (write < position and steps[write].thread == thread)
            )
            sources[position] = next(visible, None)
    return Communication(sources, coherence)
