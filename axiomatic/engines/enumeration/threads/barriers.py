"""Barriers, at which one order of the arrivals can stand for all (Kokologiannakis and Vafeiadis, NETYS 2021).

A thread does nothing between its arrival and the last one. So their order shows only in which of them is told
that it came last, or in who has to stay for the next round. Either ends the assumption, as does another use
of the barrier's memory.
"""

from collections import defaultdict
from functools import cache

from axiomatic.engines.enumeration.assumptions import RestartError
from axiomatic.engines.enumeration.graph import Cell
from axiomatic.engines.enumeration.memory import WORD, Memory


class Barriers:
    """Each is known by the address of its counter."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.assumptions = memory, memory.assumptions
        self._threads: dict[Cell, set[int]] = defaultdict(set)  # All that have ever come to each.
        self._sizes: dict[Cell, int] = {}  # The least that it has been given.
        self._reused: set[Cell] = set()  # Those that other code has accessed atomically.
        assert memory.program.image
        self._function = cache(memory.program.image.function_name)

    def note_access(self, cell: Cell, site: int) -> None:
        if cell not in self._reused and not self._function(site).startswith("pthread_barrier_"):
            self._reused.add(cell)
            if cell.commutes:
                self.give_up()

    def arrive(self, address: int, thread: int) -> None:
        cell = self._counter(address)
        if cell in self._reused:
            self.give_up()
        cell.commutes = True
        self._threads[cell].add(thread)
        self._refuse_crowds(cell)

    def leave(self, address: int, size: int) -> None:
        cell = self._counter(address)
        self._sizes[cell] = min(size, self._sizes.get(cell, size))
        self._refuse_crowds(cell)

    def give_up(self) -> None:
        self.assumptions.plain_barriers = False
        raise RestartError

    def _counter(self, address: int) -> Cell:
        return self.memory.cell_at(self.memory.accessed(address, WORD), address, WORD, writes=True)

    def _refuse_crowds(self, cell: Cell) -> None:
        if cell in self._sizes and len(self._threads[cell]) > self._sizes[cell]:
            self.give_up()
