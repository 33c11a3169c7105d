"""Truth tables as decision diagrams, for products of factors that are too large to write out.

A diagram has a level for each factor, and its branches are sets of that factor's alternatives. So it is as
quick as a table within a factor, and shares work between factors. A library's diagrams would be binary, and
could neither mix with the constants 0 and -1 nor stop at a time limit.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from math import inf, prod
from operator import and_, or_
from typing import TypeAlias

from axiomatic.engines.table.cells import TooLargeError
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, some
from axiomatic.support.clock import tick

_ROWS_PER_STEP = 4096  # An operation on so many alternatives costs about as much as making a branch.
_Branches: TypeAlias = Iterable[tuple[Bit, int]]  # Each child, with the alternatives that lead to it.


class Diagram:
    """A Bit that is not constant. Equal ones are one object."""

    __slots__ = ("_ands", "_not", "_ors", "branches", "level", "space", "support")

    def __init__(self, space: "Space", level: int, branches: _Branches) -> None:
        self.space, self.level, self.branches = space, level, tuple(branches)
        self.support: int = 1 << level | some(support(child) for child, _ in self.branches)
        self._ands: dict[Bit, Bit] = {FALSE: FALSE, TRUE: self, self: self}
        self._ors: dict[Bit, Bit] = {FALSE: self, TRUE: TRUE, self: self}
        self._not: Bit = None

    def __and__(self, other: Bit) -> Bit:
        result = self._ands.get(other)
        if result is None:
            result = self._ands[other] = other._ands[self] = self.space.combined(and_, self, other)
        return result

    def __or__(self, other: Bit) -> Bit:
        result = self._ors.get(other)
        if result is None:
            result = self._ors[other] = other._ors[self] = self.space.combined(or_, self, other)
        return result

    def __invert__(self) -> Bit:
        if self._not is None:
            self._not = self.space.node(self.level, [(~child, rows) for child, rows in self.branches])
            self._not._not = self
        return self._not

    __rand__, __ror__ = __and__, __or__


def support(bit: Bit) -> int:
    """The levels on which it depends, as a bit set."""
    return bit.support if type(bit) is Diagram else 0


class Space:
    """The diagrams over factors of these sizes. Raises TooLargeError once they cost more than `budget`."""

    def __init__(self, sizes: Sequence[int], budget: float = inf) -> None:
        self.sizes, self.budget = sizes, budget
        self._known: dict[tuple[int, frozenset[tuple[Bit, int]]], Diagram] = {}
        self._projections: dict[tuple[Diagram, int], Bit] = {}

    def node(self, level: int, branches: _Branches) -> Bit:
        merged: dict[Bit, int] = {}
        for child, rows in branches:
            merged[child] = merged[child] | rows if child in merged else rows
        if len(merged) == 1:
            return child
        key = level, frozenset(merged.items())
        if (found := self._known.get(key)) is None:
            found = self._known[key] = Diagram(self, level, merged.items())
        return found

    def column(self, level: int, rows: int) -> Bit:
        """True for these alternatives of one factor."""
        others = (1 << self.sizes[level]) - 1 & ~rows
        return self.node(level, [(bit, part) for bit, part in ((TRUE, rows), (FALSE, others)) if part])

    def combined(self, operator: Callable[[Bit, Bit], Bit], a: Diagram, b: Diagram) -> Bit:
        if a.level > b.level:
            a, b = b, a
        self._spend(a.level, len(a.branches) * (len(b.branches) if a.level == b.level else 1))
        if a.level < b.level:
            return self.node(a.level, [(operator(child, b), rows) for child, rows in a.branches])
        return self.node(
            a.level,
            [(operator(x, y), both) for x, xs in a.branches for y, ys in b.branches if (both := xs & ys)],
        )

    def _spend(self, level: int, steps: int) -> None:
        tick()
        self.budget -= steps * (1 + self.sizes[level] // _ROWS_PER_STEP)
        if self.budget < 0:
            raise TooLargeError

    def projected(self, bit: Bit, levels: int) -> Bit:
        """Where `bit` holds for some choice at all the levels that are not in the set `levels`."""
        if not support(bit) & ~levels:
            return bit
        key = bit, bit.support & levels
        if key not in self._projections:
            branches = [(self.projected(child, levels), rows) for child, rows in bit.branches]
            kept = levels >> bit.level & 1
            self._projections[key] = self.node(bit.level, branches) if kept else some(c for c, _ in branches)
        return self._projections[key]

    def count(self, bit: Bit) -> int:
        """In how many rows of the product it holds."""
        total = prod(self.sizes)

        @cache
        def rows_of(bit: Bit) -> int:
            if type(bit) is not Diagram:
                return total if bit else 0
            weighted: int = sum(rows_of(child) * rows.bit_count() for child, rows in bit.branches)
            return weighted // self.sizes[bit.level]

        return rows_of(bit)

    def rows(self, bit: Bit) -> Iterator[Bit]:
        """Each row of the product in which it holds, as a diagram that holds there alone."""
        while bit:
            row, rest = TRUE, bit
            for level in range(len(self.sizes)):
                rows = 1
                if type(rest) is Diagram and rest.level == level:
                    rest, rows = next(branch for branch in rest.branches if branch[0])
                row &= self.column(level, rows & -rows)
            yield row
            bit &= ~row
