"""What a search takes for granted to save work. Each is checked as it runs; if one fails, it starts again."""

from dataclasses import dataclass, field
from typing import TypeAlias

Origin: TypeAlias = tuple[int, ...]  # What objects with the same layout have in common.
Place: TypeAlias = tuple[int | None, tuple[int, ...]]  # A site, with the calls that lead to it.


class RestartError(Exception):
    """An assumption has been given up."""


@dataclass
class Assumptions:
    # The sets and relations that no event has been in. Without them, a model needs fewer views.
    absent: frozenset[str] = frozenset({"F", "SC", "rmw"})
    # The sites whose stack objects a second thread has accessed. The others' are private.
    escaping: set[int] = field(default_factory=set)
    # Those that are accessed atomically in several sizes. They stay private even if they are updated.
    mixed: set[int] = field(default_factory=set)
    # The offsets at which a write has begun or ended inside a cell.
    cuts: dict[Origin, set[int]] = field(default_factory=dict)
    # Those at which a load or store has found a border of cells inside itself. Only a cut makes one there.
    seams: dict[Origin, set[int]] = field(default_factory=dict)
    # The offsets and sizes of the cells that are never cut, since they are accessed atomically.
    wholes: dict[Origin, dict[int, int]] = field(default_factory=dict)
    # Where threads also write parts of those. An atomic access there takes a step for each cell.
    split: set[Origin] = field(default_factory=set)
    # A thread has read two parts of one cell atomically, which hardware need not keep in order.
    reads_apart: bool = False
    # No thread has been able to tell equal threads apart.
    symmetric: bool = True
    # Nothing has gone wrong after a thread's end that stood for several ways of reading and ending.
    idle_endings: bool = True
    # Where void rounds have been found to start, and whether no thread has yet seen into one.
    polls: dict[Place, bool] = field(default_factory=dict)
    # The mutexes of condition variables, and whether no thread has tried one, and so seen a needless wake-up.
    unwatched: dict[tuple[Origin, int], bool] = field(default_factory=dict)
    # No barrier has had more threads than it takes at once, and none has asked which of them came last.
    plain_barriers: bool = True
    merges: bool = True  # It never fails, but can be turned off with the others.
    # No dropped iteration has been suspected of a race, or of a write that another thread can see.
    harmless_spins: bool = True

    def distrust_spins(self) -> None:
        if self.harmless_spins:
            self.harmless_spins = False
            raise RestartError
