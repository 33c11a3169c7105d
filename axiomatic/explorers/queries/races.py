"""Write-write races under SRA: two writes to one location that happens-before does not order.

The first race of an execution can be cut back to a state where both threads are about to write. At most one
of them is an update, since an update reads the latest write.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any

from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Goal
from axiomatic.explorers.machines import machine_named
from axiomatic.explorers.memory import Memory, State, put
from axiomatic.explorers.queries.query import Query
from axiomatic.explorers.results import Proved, Race
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import FAILED, UPDATE, WRITE, Node
from axiomatic.program.program import Program
from axiomatic.support.scheduler import Task, first_answer


def search_races(program: Program) -> Task[Race | Proved]:
    """Decides the question if the data or the states are finite. Assertions and properties are ignored."""
    query = Races(program)
    if not query.is_contended():
        return Proved(0)
    answer = yield from first_answer(query.forward(), query.backward())
    assert isinstance(answer, Race | Proved)
    return answer


class Races(Query[Race]):
    def __init__(self, program: Program) -> None:
        super().__init__(System(program, [machine_named("sra").watch] * len(program.threads)), "sra")

    def is_contended(self) -> bool:
        """Whether, going by the code, one thread can store to a cell that another can write."""
        return any(
            kind == WRITE and cells & second.writes[0]
            for first, second in permutations(self.system.processes, 2)
            for kind, cells in zip(first.kinds, first.footprints, strict=True)
        )

    def is_met(self, memory: Memory[Any, Any], state: State[Any, Any]) -> bool:
        nodes, _, _ = state
        return any(node.kind == FAILED for node in nodes) or any(_racers(memory, state, nodes))

    def goals(self, automata: Automata) -> Iterator[Goal | None]:
        yield from automata.failures()
        resting = tuple(list(automata.resting(thread)) for thread in range(len(automata.nodes)))
        for first, second in permutations(range(len(resting)), 2):
            stores = [node for node in automata.nodes[second] if node.kind == WRITE]
            for node in automata.nodes[first]:
                if node.kind == UPDATE or (node.kind == WRITE and first < second):
                    yield None
                    rivals = [store for store in stores if store.cell == node.cell]
                    enabling = [
                        {node.cell: v} for v in automata.domains[node.cell] if node.written(v) is not None
                    ]
                    placed = product(*put(put(resting, first, [node]), second, rivals))
                    yield from (
                        (nodes, c) for nodes in placed for c in (enabling if node.kind == UPDATE else [{}])
                    )

    def witness(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Transition]) -> Race:
        nodes = self.system.nodes_after(steps)
        first, second, value = next(_racers(memory, state, nodes))
        # Under SRA a write has one option, and an update that writes takes the last.
        steps = [*steps, Transition(first, nodes[first], value, -1), Transition(second, nodes[second], 0, -1)]
        return Race(memory.trace(steps))


def _racers(
    memory: Memory[Any, Any], state: State[Any, Any], nodes: Sequence[Node]
) -> Iterator[tuple[int, int, int]]:
    """A thread about to write, another about to store to the same cell, and the edge that the first takes."""
    for second, store in enumerate(nodes):
        for first, node in enumerate(nodes if store.kind == WRITE else ()):
            if first != second and node.kind in (WRITE, UPDATE) and node.cell == store.cell:
                value = memory.latest(state, node.cell)[0] if node.kind == UPDATE else 0
                if node.written(value) is not None:
                    yield first, second, value
