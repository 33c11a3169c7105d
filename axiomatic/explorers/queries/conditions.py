"""What a reachability search looks for: a failing assertion, or a state that a property speaks of."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from axiomatic.explorers.system import System
from axiomatic.explorers.threads import HALTED, Node, Watch
from axiomatic.program.expressions import OPERATORS, Apply, Expr, Value, evaluate, registers_of
from axiomatic.program.program import Observable, Program, Property
from axiomatic.support.errors import UnsupportedError


class Condition(NamedTuple):
    """The states that a property's target consists of."""

    source: Property
    expression: Expr
    observables: Mapping[str, Observable]

    @property
    def final(self) -> bool:
        return self.source.quantifier != "never"

    def threads(self) -> list[int]:
        return sorted({o.thread for o in self.observables.values() if o.thread is not None})


def conditions_of(program: Program) -> list[Condition]:
    conditions = []
    for source in program.properties:
        test = Apply("!", (source.condition,)) if source.quantifier == "forall" else source.condition
        if source.quantifier != "never":
            test = Apply("&&", (program.filter, test))
        names = registers_of(test)
        conditions.append(Condition(source, test, {name: program.observables[name] for name in names}))
    return conditions


def watches_of(program: Program, base: Watch) -> list[Watch]:
    """What each thread must keep for the program's properties to be decided."""
    watches = [base] * len(program.threads)
    for condition in conditions_of(program):
        for observable in condition.observables.values():
            thread, of, label = observable.thread, observable.of, observable.label
            if thread is not None:
                watch = watches[thread]
                if label is not None:
                    watches[thread] = watch._replace(labels=watch.labels | {label})
                elif condition.final:
                    watches[thread] = watch._replace(at_end=watch.at_end.union(registers_of(of)))
                else:
                    watches[thread] = watch._replace(always=watch.always.union(registers_of(of)))
    return watches


class ConditionTest:
    """Evaluates a condition on the states of a system."""

    def __init__(self, system: System, condition: Condition) -> None:
        self.system = system
        self.condition = condition
        self.final = condition.final
        self.threads = condition.threads()
        self._cell_of = {}
        for name, observable in condition.observables.items():
            if observable.thread is None:
                cell = system.cells.at(evaluate(observable.of, {}))
                if cell is None:
                    raise UnsupportedError(f"{name} is not a memory cell")
                self._cell_of[name] = cell
        self.cells = sorted(set(self._cell_of.values()))
        self._cache: dict[object, bool] = {}

    def matches(
        self, nodes: Sequence[Node], latest: Callable[[int], Sequence[int]]
    ) -> Iterator[tuple[int, ...]]:
        """The contents of `cells`, among those that `latest` offers, that satisfy the condition."""
        if self.final and any(node.kind != HALTED for node in nodes):
            return
        seen = [nodes[thread] if self.final else nodes[thread].seen for thread in self.threads]
        for contents in product(*map(latest, self.cells)):
            key = (*seen, contents)
            if key not in self._cache:
                self._cache[key] = evaluate(self.condition.expression, self.observe(nodes, contents)) != 0
            if self._cache[key]:
                yield contents

    def observe(self, nodes: Sequence[Node], contents: Sequence[int]) -> dict[str, Value]:
        observed = {}
        for name, observable in self.condition.observables.items():
            thread, of, label = observable.thread, observable.of, observable.label
            if thread is None:
                cell = self._cell_of[name]
                value = self.system.cells.values[cell][contents[self.cells.index(cell)]]
            else:
                node = nodes[thread]
                value = evaluate(of, node.registers) if label is None else int(label in node.labels)
            observed[name] = OPERATORS["signed" if observable.signed else "unsigned"](value, observable.bits)
        return observed
