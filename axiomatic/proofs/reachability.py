"""Reachability in the program unrolled to one loop bound."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_prefixes
from axiomatic.engines.choose import EngineName, search_for
from axiomatic.engines.search import Engine, Goal
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.kernel import LOCK_READ
from axiomatic.graphs.terms import Term
from axiomatic.program.expressions import registers_of
from axiomatic.program.program import Program, Property
from axiomatic.proofs import moments
from axiomatic.proofs.answers import Conclusion, Verdict, complete, error_in, faulty, only_named, witness_for
from axiomatic.proofs.bounded import BoundedSearch
from axiomatic.proofs.grace_periods import has_unfinished_sections
from axiomatic.proofs.methods import by
from axiomatic.proofs.truncation import extends, unrolling_for
from axiomatic.proofs.undefined import is_undefined, possible_checks, race_in
from axiomatic.support.errors import SourceError
from axiomatic.witnesses.witness import Witness


class Target(NamedTuple):
    search: Engine
    term: Term
    goal: Goal | None = None
    condition: Property | None = None  # None for the assertions.

    def witness(self) -> Witness | None:
        return witness_for(self.search, self.term, self.goal)


class Reachability(BoundedSearch):
    proved: ClassVar[Verdict] = "unreachable"

    def __init__(self, program: Program, model: Model, bound: int, engine: EngineName = "auto") -> None:
        program = only_named(program)
        if program.asks_about_crashes:
            raise SourceError(program.source.span(0), "only the verdicts of check and fence cover crashes")
        self.how = unrolling_for(program, model, bound, undefined=True)
        # A register that `never` sees can turn a spin into a loop, so every graph must watch it.
        nevers = (claim.condition for claim in program.properties if claim.quantifier == "never")
        seen = moments.observed_by(program, *nevers)
        hows = [
            self.how._replace(watched=frozenset(r for o in seen if o.thread == n for r in registers_of(o.of)))
            for n in range(len(program.threads))
        ]
        super().__init__(Graph(program, hows), model, bound, engine)

    def targets(self) -> Iterator[Target]:
        """The assertions, the other claims, and then the questions."""
        yield self._failures()
        yield from map(self._target, self._properties("never", "forall", "~exists"))
        yield from map(self._target, self._properties("exists"))

    def counterexample(self) -> Conclusion | None:
        """`reachable` or `undefined`."""
        if found := self._failing_assertion() or self._broken_claim():
            return found
        if racy := self.race():
            return self.conclude("undefined", racy)._replace(undefined=race_in(racy), refutes=True)
        for question in self._properties("exists"):
            if reached := self._target(question).witness():
                return self.conclude("reachable", reached)
        return None

    def race(self) -> Witness | None:
        """An execution that the model calls undefined. A filter speaks of complete ones alone."""
        if not possible_checks(self.program, self.model):
            return None
        goal = partial(is_undefined, self.model)
        if self.program.filter != 1:
            return witness_for(self.search, complete(self.graph), goal)
        return witness_for(self.deadlocking, 1, goal)

    def _properties(self, *quantifiers: str) -> list[Property]:
        return [claim for claim in self.program.properties if claim.quantifier in quantifiers]

    @cached_property
    def deadlocking(self) -> Engine:
        """The search in which a thread may also wait for a kernel lock or a grace period for ever."""
        locks = any(LOCK_READ in event.tags for event in self.graph.events)
        if self.program.filter != 1 or not (locks or has_unfinished_sections(self.graph)):
            return self.search
        graph = Graph(self.program, [how._replace(stop_at_locks=True) for how in self.graph.hows])
        return search_for(graph, self.model, self.engine)

    def _failures(self) -> Target:
        may_fail = self.graph.faults or self.graph.assertion_fails != 0
        search = self.deadlocking if may_fail else self.search
        graph = search.graph
        return Target(search, graph.terms.apply("||", graph.assertion_fails, faulty(graph)))

    def _failing_assertion(self) -> Conclusion | None:
        """A fault goes before it, whichever of them an engine happens to find first."""
        search, graph = (target := self._failures()).search, target.search.graph
        if (witness := target.witness()) is None:
            return None
        if _goes_wrong_by_a_fault(witness):
            raise error_in(witness)
        only_faults = graph.terms.apply("&&", faulty(graph), graph.terms.apply("!", graph.assertion_fails))
        if independent := witness_for(search, only_faults):
            raise error_in(independent)
        return self._refuted(target, witness)

    def _broken_claim(self) -> Conclusion | None:
        for claim in self._properties("never", "forall", "~exists"):
            target = self._target(claim)
            witness = target.witness()
            if not witness and claim.quantifier == "never" and not allows_prefixes(self.model):
                target = self._at(moments.with_early_writes(self.graph, self.model, claim.condition), claim)
                witness = target.witness()
            if witness:
                return self._refuted(target, witness)
        return None

    def _refuted(self, target: Target, witness: Witness) -> Conclusion:
        method = by("named", target.search.name)
        return self.conclude("reachable", witness)._replace(
            method=method, refutes=True, claim=target.condition
        )

    def _target(self, claim: Property) -> Target:
        graph = self.graph
        if claim.quantifier == "never":
            return self._at(
                moments.prefixes(graph, claim.condition, extends(self.program, self.model)), claim
            )
        reached = graph.condition(claim.condition)
        reached = graph.terms.apply("!", reached) if claim.quantifier == "forall" else reached
        return Target(self.search, graph.terms.apply("&&", complete(graph), reached), condition=claim)

    def _at(self, found: moments.Moments, claim: Property) -> Target:
        return Target(search_for(found.graph, self.model, self.engine), found.term, found.goal, claim)


def _goes_wrong_by_a_fault(witness: Witness) -> bool:
    """A thread goes on after a fault or a failed assertion, but only the first of them means anything."""
    runs = witness.graph.runs
    return any(
        witness.holds(fault.guard)
        and not any(witness.holds(f.guard) for f in runs[fault.thread].failures[: fault.earlier])
        for fault in witness.graph.faults
    )
