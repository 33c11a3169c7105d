"""The threads of a C program, and which of them are equal.

*Twins* are spawned with no access between, on one function and argument. Swapping them maps executions to
executions, as long as none learns who it is, and their parent does nothing between joining one and the rest.
"""

from collections.abc import Hashable
from typing import NamedTuple

from axiomatic.engines.enumeration.assumptions import RestartError
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.program.image import CONTROL_BLOCK, Allocation
from axiomatic.support.clock import LimitError
from axiomatic.support.limits import MAX_THREADS


class Family(NamedTuple):
    """What a thread knows of those that it has spawned."""

    children: int = 0
    recent: tuple[tuple[Hashable, int], ...] = ()  # The start and number of each, until the parent acts.
    twins: tuple[frozenset[int], ...] = ()
    joined: frozenset[int] = frozenset()

    @property
    def has_joined_a_part(self) -> bool:
        return any(group & self.joined and group - self.joined for group in self.twins)


class Threads:
    def __init__(self, memory: Memory) -> None:
        self.memory, self.assumptions = memory, memory.assumptions
        self.names: list[tuple[int, ...]] = [()]
        self._twins: set[int] = set()
        self._joined_by_others: set[int] = set()  # Than their parents.

    def number(self, name: tuple[int, ...]) -> int:
        if name not in self.names:
            if len(self.names) == MAX_THREADS:
                raise LimitError(f"there are more than {MAX_THREADS:,} threads")
            self.names.append(name)
        return self.names.index(name)

    def control_block(self, name: tuple[int, ...]) -> int:
        return self.memory.made(None, Allocation(0, "control", CONTROL_BLOCK, thread=name)).base

    def after_spawning(self, family: Family, thread: int, start: Hashable) -> tuple[Family, int | None]:
        """With the child's twin."""
        twin = dict(family.recent).get(start) if self.assumptions.symmetric else None
        twins = family.twins
        if twin is not None:
            self._twins |= {twin, thread}
            self._refuse_other_joiners()
            older = next((group for group in twins if twin in group), frozenset({twin}))
            twins = (*(group for group in twins if group != older), older | {thread})
        return Family(family.children + 1, (*family.recent, (start, thread)), twins, family.joined), twin

    def _owner(self, block: int) -> int:
        found = self.memory.object_at(block)
        return self.number(found.allocation.thread) if found else 0

    def has_joined(self, family: Family, block: int) -> bool:
        return self._owner(block) in family.joined

    def after_joining(self, family: Family, joiner: tuple[int, ...], block: int) -> Family:
        thread = self._owner(block)
        if self.names[thread][:-1] != joiner:
            self._joined_by_others.add(thread)
            self._refuse_other_joiners()
        return family._replace(joined=family.joined | {thread}, recent=())

    def _refuse_other_joiners(self) -> None:
        if self._twins & self._joined_by_others:
            self.tell_apart()

    def tell_apart(self) -> None:
        relied_on = self.assumptions.symmetric and self._twins
        self.assumptions.symmetric = False
        if relied_on:
            raise RestartError
