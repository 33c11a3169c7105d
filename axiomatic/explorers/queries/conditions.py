"""What a reachability search looks for: a failing assertion, or a state that a property speaks of."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from axiomatic.explorers.system import System
from axiomatic.explorers.threads import HALTED, Node, Watch
from axiomatic.program.expressions import OPERATORS, Apply, Expr, Value, evaluate, registers_of
from axiomatic.program.program import Program, Property
from axiomatic.support.errors import UnsupportedError


def _target_of(program: Program, source: Property) -> Expr:
    test = Apply("!", (source.condition,)) if source.quantifier == "forall" else source.condition
    return test if source.quantifier == "never" else Apply("&&", (program.filter, test))


def watches_of(program: Program, base: Watch) -> list[Watch]:
    """What each thread must keep for the program's properties to be decided."""
    watches = [base] * len(program.threads)
    for source in program.properties:
        for observable in map(program.observables.__getitem__, registers_of(_target_of(program, source))):
            thread, of, label = observable.thread, observable.of, observable.label
            if thread is not None:
                watch = watches[thread]
                if label is not None:
                    watches[thread] = watch._replace(labels=watch.labels | {label})
                elif source.quantifier != "never":
                    watches[thread] = watch._replace(at_end=watch.at_end.union(registers_of(of)))
                else:
                    watches[thread] = watch._replace(always=watch.always.union(registers_of(of)))
    return watches


class Condition:
    """The states of a system that a property's target consists of."""

    def __init__(self, system: System, source: Property) -> None:
        self.system, self.source = system, source
        self.expression = _target_of(system.program, source)
        self.final = source.quantifier != "never"
        self._observables = {name: system.program.observables[name] for name in registers_of(self.expression)}
        self.threads = sorted({o.thread for o in self._observables.values() if o.thread is not None})
        self._cell_of = {}
        for name, observable in self._observables.items():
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
                self._cache[key] = evaluate(self.expression, self.observe(nodes, contents)) != 0
            if self._cache[key]:
                yield contents

    def observe(self, nodes: Sequence[Node], contents: Sequence[int]) -> dict[str, Value]:
        observed = {}
        for name, observable in self._observables.items():
            thread, of, label = observable.thread, observable.of, observable.label
            if thread is None:
                cell = self._cell_of[name]
                value = self.system.cells.values[cell][contents[self.cells.index(cell)]]
            else:
                node = nodes[thread]
                value = evaluate(of, node.registers) if label is None else int(label in node.labels)
            observed[name] = OPERATORS["signed" if observable.signed else "unsigned"](value, observable.bits)
        return observed
