"""The search for violations in the program unrolled to one loop bound."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_fewer_spins
from axiomatic.engines.choose import EngineName, search_for
from axiomatic.engines.search import Engine, Evaluated, Goal, agreeing_with
from axiomatic.graphs.algebra import (
    Bit,
    Relation,
    difference,
    every,
    intersection,
    inverse,
    total_order,
    union,
)
from axiomatic.graphs.candidates import Candidates, Decisions
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Spins, Unrolling
from axiomatic.program.expressions import Value
from axiomatic.program.ops import FORK, Choose, Effect
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, refuse_faults
from axiomatic.proofs.bounded import BoundedSearch
from axiomatic.proofs.methods import Method, by
from axiomatic.proofs.truncation import extends, may_pass_bound
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.rejection import Rejection
from axiomatic.witnesses.witness import Witness

# A shortest cycle has at most this many events in one thread.
_EVENTS_ON_CYCLE = 2


class Question(NamedTuple):
    """Does `against` allow every execution of `program` that `model` allows?"""

    program: Program  # Compiled, and without conditions.
    model: Model
    against: Model
    engine: EngineName = "auto"

    @property
    def has_normal_form(self) -> bool:
        """Whether every violation has a cycle that enters each thread at most once."""
        unusual = FORK in self.program.ops or has_kernel_locks(self.program, self.model)
        return profile_of(self.against).sequential and facts_of(self.model).atomic and not unusual

    @property
    def needs_completion(self) -> bool:
        """Whether `against` decides something that `model` leaves open, such as co under WRA."""
        return bool(self.against.choices or (self.against.ordered and not self.model.ordered))

    def rejection(self, witness: Witness) -> Rejection:
        return Rejection(witness, self.against, self.needs_completion)

    def refuted(self, violation: Rejection, method: Method) -> Conclusion:
        answer = Conclusion(self.program, self.model, "not-robust", method, refutes=True)
        return answer._replace(witness=violation.witness, explanation=violation)


def has_kernel_locks(program: Program, model: Model) -> bool:
    """Their events take part in the model's own rf and co, but not in the primitive ones."""
    return bool(model.ordered - {"W"}) and any(isinstance(op, Effect) and op.address for op in program.ops)


def schedule(violation: Rejection, degree: int) -> bool:
    """Gives a violation under Power a computation of at most this degree, if it has one."""
    from axiomatic.witnesses.power.computation import computation

    violation.computation = computation(violation.witness, degree)
    return violation.computation is not None


class Violations(BoundedSearch):
    """With a `degree`, only the violations count that have a computation of at most that degree."""

    proved = "robust"

    def __init__(self, question: Question, bound: int, degree: int | None = None) -> None:
        program, model, against, engine = question
        # Where a thread can always go on, a partial violation extends to a maximal one.
        goes_on = extends(program, model) and extends(program, against)
        self.question, self.degree, self.how = question, degree, Unrolling(bound, stop_anywhere=not goes_on)
        self._excluded: dict[str, int] = {}  # The degree, once it has left out a violation.
        super().__init__(Graph(program, self.how), model, bound, engine)

    def counterexample(self) -> Conclusion | None:
        if (first := self.first()) is None:
            refuse_faults(self.search)
            return None
        for witness in chain([first], self):
            violation = self.question.rejection(witness)
            if self.degree is None or schedule(violation, self.degree):
                return self.question.refuted(violation, by("named", self.search.name))
            self._excluded = {"degree": self.degree}
        return None

    def answer(self) -> Conclusion:
        answer = super().answer()
        if self._excluded and not answer.witness:
            return answer._replace(verdict="bounded", bound={**(answer.bound or {}), **self._excluded})
        if answer.verdict == "bounded" and self._only_spins_are_left():
            return answer._replace(verdict="robust", method=by("only spins", answer.method), bound=None)
        return answer

    def first(self) -> Witness | None:
        if self.question.needs_completion:
            return self._beyond_completion()
        goal: Goal = self._rejected
        if self.search.name == "sat" and self.question.has_normal_form:
            from axiomatic.proofs.robustness.normal_form import normal_cycle

            goal = normal_cycle(goal)
        found = self.search.find(1, goal, symmetric=True)
        return Witness(found, self.search.model) if found else None

    def __iter__(self) -> Iterator[Witness]:
        """All of them."""
        completing = self.question.needs_completion
        for found in self.search.executions(1, None if completing else self._rejected):
            if not (completing and self._completion(found)):
                yield Witness(found, self.search.model)

    def _only_spins_are_left(self) -> bool:
        """Whether every violation shrinks to one within the bound.

        An iteration that only reads, and leaves the registers as they were, can be taken out of a violation
        unless it has an event of the cycle. So the bound must hold every busy iteration, and those spins.
        """
        if not (self.bound and self.question.has_normal_form and allows_fewer_spins(self.model)):
            return False
        busy_iterations = max(0, self.bound - _EVENTS_ON_CYCLE)
        spinless = Graph(self.program, self.how._replace(bound=busy_iterations, spins=Spins.DROP))
        if self.bound < _EVENTS_ON_CYCLE and not _one_spin_is_enough(spinless):
            return False
        if spinless.cut != 0 and may_pass_bound(search_for(spinless, self.model, self.engine)):
            return False
        # Where that unrolling follows a loop past its bound, it says nothing about the one that was searched.
        pairs = zip(spinless.runs, Graph(self.program, self.how).runs, strict=True)
        return not any(run.followed_loops & searched.cut_loops for run, searched in pairs)

    def _rejected(self, evaluator: Evaluated) -> Bit:
        return ~every(map(evaluator.holds, self.question.against.axioms))

    @cached_property
    def _other(self) -> Engine:
        return search_for(self.graph, self.question.against, self.question.engine)

    def _completion(self, found: Evaluated) -> Evaluated | None:
        return self._other.find(1, agreeing_with(found))

    def _beyond_completion(self) -> Witness | None:
        """An execution that no completion makes acceptable. Each completion found excludes all it fits."""
        completions: list[Decisions] = []
        unfitted: dict[Evaluated, list[Bit]] = {}

        def goal(evaluator: Evaluated) -> Bit:
            # A table is asked again in every round, and a circuit's gates are encoded once.
            bits = unfitted.pop(evaluator, [])
            bits += [~self._fits(evaluator, decisions) for decisions in completions[len(bits) :]]
            unfitted[evaluator] = bits
            while len(unfitted) > 2:
                del unfitted[next(iter(unfitted))]
            return every(bits)

        while found := self.search.find(1, goal):
            if not (completion := self._completion(found)):
                return Witness(found, self.search.model)
            completions.append(completion.base.decisions._replace(orders=_total_orders(completion)))
        return None

    def _fits(self, evaluator: Evaluated, completion: Decisions) -> Bit:
        against, base, plan = self.question.against, evaluator.base, self._other.plan
        picks = base.decisions.picks | {key: completion.picks[key] for key in plan}
        orders = base.decisions.orders if base.ordered else completion.orders
        if profile_of(against).sequential:
            # Following happens-before where it has a say fits many more executions. If the result has a
            # cycle, SC rejects it.
            hb = evaluator.value(nodes.CAUSALITY)
            orders = {cell: _overruled(order, hb) for cell, order in orders.items()}
        decisions = base.decisions._replace(orders=orders, picks=picks)
        completed = Candidates(self.graph, decisions, base.values, against.ordered)
        other = Evaluator(completed, evaluator.logic, picks)
        return other.well_chosen(against, plan) & every(map(other.holds, against.axioms))


def _overruled(order: Relation, r: Relation) -> Relation:
    """`order`, with the pairs turned round that r has the other way."""
    turned = intersection(inverse(order), r)
    return union([difference(order, inverse(turned)), turned])


def _one_spin_is_enough(graph: Graph) -> bool:
    """A critical cycle's two events in a thread have different locations, so a spin on one has only one."""
    chooses = any(isinstance(op, Choose) for op in graph.program.ops)
    return not chooses and all(run.spin_reads <= 1 for run in graph.runs)


def _total_orders(found: Evaluated) -> dict[Value, Relation]:
    """Extends co to the writes that did not happen, each after its thread's write before it."""
    orders = {}
    for cell, events in found.base.graph.cells.items():
        order = found.base.decisions.orders.get(cell, {})
        rank: dict[Event, int] = {}
        happened = [event for event in events if found.base.writes(event, cell)]
        previous: Event | None = None
        for event in events:
            if event in happened:
                rank[event] = sum(event in order.get(earlier, ()) for earlier in happened)
            else:
                rank[event] = rank[previous] if previous and previous.thread == event.thread else 0
            previous = event
        ranked = sorted(
            (e for e in events if not found.base.ordered.isdisjoint(e.tags)), key=rank.__getitem__
        )
        orders[cell] = total_order(ranked)
    return orders
