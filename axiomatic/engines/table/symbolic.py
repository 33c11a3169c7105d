"""The table engine on decision diagrams: it counts and lists candidates without going through them."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from math import inf
from operator import or_

from axiomatic.engines.search import Batch, Engine, Goal, State, narrowed
from axiomatic.engines.table.diagrams import Space, support
from axiomatic.engines.table.search import Table, arranged
from axiomatic.graphs.algebra import TRUE, Bit, some
from axiomatic.graphs.terms import Term
from axiomatic.graphs.values import Partition
from axiomatic.program.expressions import Address, Value
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_STATES


class SymbolicTable(Engine):
    name = "table"

    def __init__(self, table: Table, budget: float = inf) -> None:
        """Raises TooLargeError if the model's diagrams take more than `budget` steps to build."""
        super().__init__(table.graph, table.model)
        self.space = space = Space([factor.size for factor in table.factors], budget)
        self._all: list[Batch] = []
        if table.size:
            layouts = [
                arranged({key: space.column(level, rows) for key, rows in factor.columns.items()})
                for level, factor in enumerate(table.factors)
            ]
            self._all.append(table.allowed(layouts, TRUE, 1))
        space.budget = inf

    def batches(self, target: Term, goal: Goal | None = None) -> Iterator[Batch]:
        return narrowed(self._all, target, goal)

    def count(self, mask: Bit) -> int:
        return self.space.count(mask)

    def lanes(self, mask: Bit) -> Iterator[Bit]:
        return self.space.rows(mask)

    def states(self, batch: Batch, terms: list[Term]) -> list[State]:
        """Prefixes that leave the same choices to the later terms share one list of endings."""
        partitions = [batch.evaluator.base.values.value(term) for term in terms]
        supports = [some(map(support, partition.values())) for partition in partitions]
        later = [*accumulate(reversed(supports), or_, initial=0)][-2::-1]

        @cache
        def steps(n: int, mask: Bit) -> list[tuple[Value, Bit]]:
            parts = ((value, mask & partitions[n][value]) for value in _in_order(partitions[n]))
            return [(value, self.space.projected(part, later[n])) for value, part in parts if part]

        @cache
        def number(n: int, mask: Bit) -> int:
            return sum(number(n + 1, rest) for _, rest in steps(n, mask)) if n < len(terms) else 1

        @cache
        def endings(n: int, mask: Bit) -> list[State]:
            found: list[State] = [] if n < len(terms) else [()]
            for value, rest in steps(n, mask) if n < len(terms) else ():
                found += map((value,).__add__, endings(n + 1, rest))
                tick()
            return found

        if (total := number(0, batch.mask)) > MAX_STATES:
            raise LimitError(f"there are {total:,} final states, and at most {MAX_STATES:,} can be listed")
        try:
            return endings(0, batch.mask)
        finally:
            endings.cache_clear()


def _in_order(partition: Partition) -> list[Value]:
    """States that come out in order are quick to sort."""
    return sorted(partition, key=lambda value: (isinstance(value, Address), value))
