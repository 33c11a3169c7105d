"""Reachability in the program unrolled to one loop bound."""

from collections.abc import Iterator
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.engines.choose import Engine, search_for
from axiomatic.engines.execution import Execution
from axiomatic.engines.search import Search
from axiomatic.errors import SourceError
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program.expressions import Apply, Expr, registers_of
from axiomatic.program.program import Observable, Program, Property
from axiomatic.questions.common import Answer, error_in, faulty, may_pass_bound, witness_for
from axiomatic.questions.spinning import allows_fewer_spins


class Target(NamedTuple):
    search: Search
    term: Term
    claimed: bool  # The program claims that it cannot be reached.
    condition: Property | None = None  # None for the assertions.


def without_spins(model: Model, bound: int) -> Unrolling:
    return Unrolling(bound, skip_spins=allows_fewer_spins(model))


class Unrolled:
    """`program` must be compiled for `model` already."""

    def __init__(self, program: Program, model: Model, bound: int, engine: Engine = "auto") -> None:
        if program.language == "ax":  # It shows every variable by default, and each would need a final write.
            named = {name for claim in program.properties for name in registers_of(claim.condition)}
            program = program._replace(
                observables={n: o for n, o in program.observables.items() if n in named}
            )
        if program.asks_about_crashes:
            raise SourceError(program.source.span(0), "only the verdicts of check and fence cover crashes")
        self.program, self.model, self.bound, self.engine = program, model, bound, engine
        self.how = without_spins(model, bound)
        # A register that `never` sees can turn a spin into a loop, so every graph must watch it.
        seen = _observables(program, *(p.condition for p in program.properties if p.quantifier == "never"))
        self.hows = [
            self.how._replace(watched=frozenset(r for o in seen if o.thread == n for r in registers_of(o.of)))
            for n in range(len(program.threads))
        ]
        self.graph = Graph(program, self.hows)
        self.search = search_for(self.graph, model, engine)

    def targets(self) -> Iterator[Target]:
        """The claims, then the questions."""
        graph, terms, properties = self.graph, self.graph.terms, self.program.properties
        yield Target(self.search, terms.apply("||", graph.assertion_fails, faulty(graph)), True)
        for claim in sorted(properties, key=lambda p: p.quantifier == "exists"):
            if claim.quantifier == "never":
                yield self._at_any_moment(claim.condition)._replace(condition=claim)
                continue
            reached = graph.condition(claim.condition)
            reached = terms.apply("!", reached) if claim.quantifier == "forall" else reached
            complete = terms.both([graph.done, graph.condition(self.program.filter), reached])
            yield Target(self.search, complete, claim.quantifier != "exists", claim)

    def _at_any_moment(self, condition: Expr) -> Target:
        named = _observables(self.program, condition)
        # Running on cannot spoil "these threads are at these labels", so then the others need not stop.
        anywhere = not (all(observable.label for observable in named) and _is_positive(condition))
        hows = [
            how._replace(
                stop_at=frozenset(o.label for o in named if o.thread == n and o.label),
                stop_anywhere=anywhere,
            )
            for n, how in enumerate(self.hows)
        ]
        graph = Graph(self.program, hows)
        resting = [run.resting for run in graph.runs if anywhere]
        term = graph.terms.both([*resting, graph.condition(condition)])
        return Target(search_for(graph, self.model, self.engine), term, True)

    def answer(self) -> Answer:
        """`reachable`; `unreachable` if no execution passes the bound; or else `bounded`."""
        answer = Answer(self.program, self.model, "unreachable", self.search.name, unrolled=self)
        for search, term, claimed, _ in self.targets():
            if witness := witness_for(search, term):
                if _goes_wrong_by_a_fault(witness):
                    raise error_in(witness)
                if witness.failed_assertions:
                    self._refuse_independent_faults()
                return answer._replace(
                    verdict="reachable", method=search.name, witness=witness, refutes=claimed
                )
        if may_pass_bound(self.search):
            return answer._replace(verdict="bounded", bound={"unroll": self.bound})
        return answer

    def _refuse_independent_faults(self) -> None:
        """A fault goes before a failed assertion, whichever of them an engine happens to find first."""
        graph, apply = self.graph, self.graph.terms.apply
        if witness := witness_for(self.search, apply("&&", faulty(graph), apply("!", graph.assertion_fails))):
            raise error_in(witness)


def _observables(program: Program, *conditions: Expr) -> list[Observable]:
    return [program.observables[name] for condition in conditions for name in registers_of(condition)]


def _goes_wrong_by_a_fault(witness: Execution) -> bool:
    """A thread goes on after a fault or a failed assertion, but only the first of them means anything."""
    runs = witness.graph.runs
    return any(
        witness.holds(fault.guard)
        and not any(witness.holds(f.guard) for f in runs[fault.thread].failures[: fault.earlier])
        for fault in witness.graph.faults
    )


def _is_positive(condition: Expr) -> bool:
    """Whether more threads at their labels can only make it truer."""
    if not isinstance(condition, Apply):
        return not isinstance(condition, int) or condition >= 0
    if condition.operator in ("<", "<="):
        return isinstance(condition.operands[0], int) and _is_positive(condition.operands[1])
    return condition.operator in ("&&", "||", "+") and all(map(_is_positive, condition.operands))
