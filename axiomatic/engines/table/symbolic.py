"""The table engine on decision diagrams: it counts and lists candidates without going through them."""

from collections.abc import Iterator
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
from axiomatic.support.clock import LimitError, ticking
from axiomatic.support.limits import MAX_STATES


class SymbolicTable(Engine):
    name = "table"

    def __init__(self, table: Table, budget: float = inf) -> None:
        """Raises TooLargeError if the model and the filter take more than `budget` steps to build."""
        super().__init__(table.graph, table.model)
        self.space = space = Space([factor.size for factor in table.factors], budget)
        self._all: list[Batch] = []
        if table.size:
            layouts = [
                arranged({key: space.column(level, rows) for key, rows in factor.columns.items()})
                for level, factor in enumerate(table.factors)
            ]
            self._all.append(table.allowed(layouts, TRUE, 1))
            # A filter that joins distant threads can cost far more than the model.
            self._all[0].evaluator.base.truth(table.graph.condition(table.graph.program.filter))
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

        # For each term, and each mask that the earlier ones leave: its values, and what each of those leaves.
        layers: list[dict[Bit, list[tuple[Value, Bit]]]] = []
        masks = {batch.mask}
        for partition, levels in zip(partitions, later, strict=True):
            options = _in_order(partition)
            layers.append({mask: self._steps(mask, options, levels) for mask in ticking(masks)})
            masks = {rest for steps in layers[-1].values() for _, rest in steps}
        numbers = dict.fromkeys(masks, 1)
        for layer in reversed(layers):
            numbers = {mask: sum(numbers[rest] for _, rest in steps) for mask, steps in layer.items()}
        if (total := numbers[batch.mask]) > MAX_STATES:
            raise LimitError(f"there are {total:,} final states, and at most {MAX_STATES:,} can be listed")
        endings: dict[Bit, list[State]] = {mask: [()] for mask in masks}
        for layer in reversed(layers):
            endings = {mask: _joined(steps, endings) for mask, steps in layer.items()}
        return endings[batch.mask]

    def _steps(self, mask: Bit, options: Partition, levels: int) -> list[tuple[Value, Bit]]:
        parts = ((value, mask & bit) for value, bit in options.items())
        return [(value, self.space.projected(part, levels)) for value, part in parts if part]


def _joined(steps: list[tuple[Value, Bit]], endings: dict[Bit, list[State]]) -> list[State]:
    found: list[State] = []
    for value, rest in ticking(steps):
        found += map((value,).__add__, endings[rest])
    return found


def _in_order(partition: Partition) -> Partition:
    """States that come out in order are quick to sort."""
    return dict(sorted(partition.items(), key=lambda item: (isinstance(item[0], Address), item[0])))
