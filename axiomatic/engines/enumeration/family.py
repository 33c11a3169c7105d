"""The threads of a C program, and which of them are equal.

*Twins* are spawned one after the other, on the same function and argument. Swapping them maps executions to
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
    last: tuple[Hashable, int] | None = None  # The start and number of the newest, until the parent acts.
    twins: tuple[frozenset[int], ...] = ()
    joined: frozenset[int] = frozenset()


class Threads:
    def __init__(self, memory: Memory) -> None:
        self.memory, self.assumptions = memory, memory.assumptions
        self.names: list[tuple[int, ...]] = [()]
        self._twins: set[int] = set()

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
        twin = (
            family.last[1] if self.assumptions.symmetric and family.last and family.last[0] == start else None
        )
        twins = family.twins
        if twin is not None:
            self._twins |= {twin, thread}
            older = next((group for group in twins if twin in group), frozenset({twin}))
            twins = (*(group for group in twins if group != older), older | {thread})
        return Family(family.children + 1, (start, thread), twins, family.joined), twin

    def _owner(self, block: int) -> int:
        found = self.memory.object_at(block)
        return self.number(found.allocation.thread) if found else 0

    def has_joined(self, family: Family, block: int) -> bool:
        return self._owner(block) in family.joined

    def after_joining(self, family: Family, block: int) -> Family:
        thread = self._owner(block)
        if thread in self._twins and not any(thread in group for group in family.twins):
            self.tell_apart()
        return family._replace(joined=family.joined | {thread}, last=None)

    def after_acting(self, family: Family) -> Family:
        if any(group & family.joined and group - family.joined for group in family.twins):
            self.tell_apart()
        return family._replace(last=None) if family.last else family

    def tell_apart(self) -> None:
        relied_on = self.assumptions.symmetric and self._twins
        self.assumptions.symmetric = False
        if relied_on:
            raise RestartError
