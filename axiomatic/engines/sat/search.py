"""The SAT engine.

It starts with no axioms and adds each when a solution breaks it, so a dear axiom is often never encoded.
In a large graph it first excludes only the reasons for each breach.
Every solution is checked by evaluating the whole model on it concretely.
"""

from collections.abc import Iterator
from functools import cached_property

from axiomatic.cat.model import Axiom, Model, cheapest_form
from axiomatic.engines.sat.encoding import Encoding, well_formed
from axiomatic.engines.sat.neighbours import Neighbours
from axiomatic.engines.sat.reasons import Guessing
from axiomatic.engines.search import Batch, Engine, Evaluated, Goal, narrowed
from axiomatic.graphs.algebra import Bit, every
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Symbol, Term, conjuncts
from axiomatic.program.symmetry import equal_threads
from axiomatic.support.clock import ticking


class Sat(Engine):
    name = "sat"

    def __init__(self, graph: Graph, model: Model) -> None:
        super().__init__(graph, model)
        self._encodings: dict[tuple[tuple[Symbol, ...], bool], Encoding] = {}

    @cached_property
    def _groups(self) -> list[list[int]]:
        program = self.graph.program
        conditions = [program.filter, *(claim.condition for claim in program.properties)]
        return equal_threads(program, conditions, self.graph.hows)

    def encoding(self, target: Term, symmetric: bool = False, record: bool = False) -> tuple[Encoding, Bit]:
        """An encoding that takes the target's plain conjuncts as given, and what is left of the target.

        Targets with the same conjuncts share one solver, and all that it has learnt.
        """
        given = tuple(dict.fromkeys(t for t in conjuncts(target) if isinstance(t, Symbol)))
        if len(given) == 1 and given[0].operator == "||":
            given = ()
        key = given, symmetric and bool(self._groups)
        if record or key not in self._encodings:
            self._encodings[key] = Encoding(self, given, self._groups if symmetric else [], record)
        encoding = self._encodings[key]
        return encoding, encoding.evaluator.base.truth(target)

    def axioms_used(self) -> list[Axiom]:
        encodings = self._encodings.values()
        return [a for a in self.model.axioms if any(a not in e.missing or a in e.refuted for e in encodings)]

    def dimacs(self, target: Term) -> str:
        """The whole formula, with every axiom."""
        encoding, wanted = self.encoding(target, record=True)
        encoding.formula.require(wanted & every(map(encoding.evaluator.holds, self.model.axioms)))
        self._encodings.clear()
        return encoding.formula.dimacs()

    def batches(self, target: Term, goal: Goal | None = None) -> Iterator[Batch]:
        return _Query(self, target, goal).batches()

    def executions(self, target: Term, goal: Goal | None = None) -> Iterator[Evaluated]:
        query = _Query(self, target, goal)
        while found := query.next():
            yield found
            query.exclude(every(query.encoding.same_as(found.base)))

    def find(self, target: Term, goal: Goal | None = None, symmetric: bool = False) -> Evaluated | None:
        return None if target == 0 else _Query(self, target, goal, symmetric).next()

    def samples(self, target: Term, terms: list[Term]) -> Iterator[Batch]:
        query, flags = _Query(self, target, None), [check for _, check in self.model.flags]
        for batch in query.batches():
            yield batch
            flags = [check for check in flags if not batch.mask & batch.evaluator.holds(check)]
            for state in ticking(self.states(batch, terms)):
                query.exclude(every(map(query.encoding.values.has, terms, state)))
        for check in flags:
            if found := self.find(target, lambda evaluator, check=check: evaluator.holds(check)):  # type: ignore[misc]
                yield Batch(found, 1)


class _Query:
    def __init__(self, search: Sat, target: Term, goal: Goal | None, symmetric: bool = False) -> None:
        self.search, self.target, self.goal = search, target, goal
        self.encoding, wanted = search.encoding(target, symmetric)
        self.formula = self.encoding.formula
        self.active = self.formula.variable()  # Switches on the clauses that hold for this query alone.
        exact = self.encoding.evaluator
        self.guessing = Guessing(exact, self.formula) if goal and self.encoding.rounds_left > 0 else None
        self.exclude(~(wanted & goal(self.guessing or exact) if goal else wanted))

    def exclude(self, bit: Bit) -> None:
        self.formula.require(~bit, [-self.active])

    def batches(self) -> Iterator[Batch]:
        neighbours = Neighbours(self.search, self.encoding)
        while found := self.next():
            yield from narrowed([neighbours.of(found)], self.target, self.goal)
            self.exclude(every(self.encoding.same_as(found.base, apart_from=neighbours.options)))

    def next(self) -> Evaluated | None:
        search, encoding = self.search, self.encoding
        while self.formula.solve([self.active]):
            found = search.evaluate_one(encoding.solution())
            candidates = found.base
            sound = all(well_formed(candidates)) and all(candidates.requirements(search.circular_tests))
            sound = sound and candidates.truth(self.target) and found.well_chosen(search.model, search.plan)
            # Unsound values come from a cycle, which a missing axiom is likely to rule out.
            missing = sorted(encoding.missing, key=_cost)
            if broken := next((axiom for axiom in missing if not (sound and found.holds(axiom))), None):
                if not (sound and encoding.refutes(broken, found)):
                    encoding.missing.remove(broken)
                    self.formula.require(encoding.evaluator.holds(broken))
            elif sound and all(map(found.holds, search.model.axioms)) and (not self.goal or self.goal(found)):
                return found
            elif self.goal and self.guessing and sound and not self.goal(found):
                if not encoding.corrects(self.guessing, found):
                    self.guessing = None
                    self.exclude(~self.goal(encoding.evaluator))
            else:
                self.exclude(every(encoding.same_as(candidates)))
        return None


def _cost(axiom: Axiom) -> int:
    _, relation = cheapest_form(axiom.test, axiom.relation)
    return relation.cost
