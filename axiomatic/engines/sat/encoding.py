"""Candidate executions as a formula: variables for rf, co and choices, and what makes them well formed."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property, partial
from itertools import combinations, pairwise

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator
from axiomatic.cat.large import LargeEvaluator, MaskAlgebra
from axiomatic.cat.model import Axiom
from axiomatic.engines.sat.bounds import Bounds
from axiomatic.engines.sat.circuit import Circuit
from axiomatic.engines.sat.gate_values import GateValues
from axiomatic.engines.sat.gates import Formula
from axiomatic.engines.sat.reasons import Guessing, NoReasonError, Reasons
from axiomatic.engines.search import Engine, Evaluated, is_large
from axiomatic.graphs.algebra import TRUE, Bit, Relation, Row, same, some, union
from axiomatic.graphs.candidates import Candidates, Decisions
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Symbol
from axiomatic.support.clock import tick

_PAIRS_PER_ROUND = 5000  # Encoding an axiom over this many pairs of events costs about one round of refuting.
_PAIRS_PER_CHOICE = 20


def well_formed(candidates: Candidates) -> Iterator[Bit]:
    """Just the executed reads read a write, to their cell; an observed cell ends with its last write."""
    graph, decisions = candidates.graph, candidates.decisions
    for read in (event for event in graph.events if event.read):
        tick()
        sources = decisions.sources.get(read, {})
        yield same(candidates.executed.get(read, TRUE), some(sources.values()))
        cells = candidates.places(read)
        for write, bit in sources.items():
            tick()
            shared = cells if write in graph.places else candidates.places(write).keys() & cells.keys()
            yield ~bit | some(cells[cell] & candidates.writes(write, cell) for cell in shared)
    for cell, row in decisions.last.items():
        initial, *others = graph.cells[cell]
        for write, bit in row.items():
            if candidates.ordered:
                later = decisions.orders[cell].get(write, {})
            else:
                later = dict.fromkeys(others if write is initial else (), TRUE)
            overwritten = some(after & candidates.writes(other, cell) for other, after in later.items())
            yield ~bit | (candidates.writes(write, cell) & ~overwritten)


class Encoding:
    """The well-formed candidates in which the `given` terms hold. Axioms are added as they are needed."""

    def __init__(
        self, search: Engine, given: Sequence[Symbol], groups: Sequence[Sequence[int]], record: bool
    ) -> None:
        graph, model = search.graph, search.model
        self.formula = formula = Formula(record)
        self.bounds = bounds = Bounds(graph, search.facts, model.ordered, given, groups)
        self.decisions = decisions = Decisions(
            {read: row for read, writes in bounds.sources.items() if (row := self._sources(read, writes))},
            {cell: self._order(later) for cell, later in bounds.later.items()},
            {cell: formula.one_of(bounds.writers[cell]) for cell in graph.finals},
            {key: formula.one_of(options) for key, options in search.choices.items()},
        )
        self.values = values = GateValues(formula, decisions, bounds, given)
        candidates = Candidates(graph, decisions, values, model.ordered)
        self.evaluator = Evaluator(candidates, Circuit(formula), decisions.picks)
        for bit in (
            *values.promises,
            *well_formed(candidates),
            *candidates.requirements(search.circular_tests),
        ):
            formula.require(bit)
        formula.require(self.evaluator.well_chosen(model, search.plan))
        self.missing = list(model.axioms)
        self.refuted = set[Axiom]()  # Those of which some breaches are excluded.
        # Of learning by reasons. After them, relations are encoded.
        self.rounds_left = self._rounds(graph) if is_large(graph) else 0
        if bounds.in_turn and search.facts.causal and not model.ordered:
            # With no co to put equal threads in order, some linearisation of po | rf serves.
            causality = self.evaluator.value(nodes.union(nodes.PO, nodes.RF))
            turns = {first: {second: TRUE} for first, second in bounds.in_turn}
            formula.require(~self.evaluator.logic.cyclic(union([causality, turns]), candidates.executed))

    def _rounds(self, graph: Graph) -> int:
        """Reasons win where events are many and choices few. Elsewhere they would be too many themselves."""
        pairs = sum(len(run.events) ** 2 for run in graph.runs)
        relations = (self.decisions.sources, *self.decisions.orders.values())
        choices = sum(bit != TRUE for r in relations for row in r.values() for bit in row.values())
        return pairs // _PAIRS_PER_ROUND if pairs >= _PAIRS_PER_CHOICE * choices else 0

    def refutes(self, axiom: Axiom, found: Evaluated) -> bool:
        """Excludes the reasons why `found` breaks an axiom, unless it is better to encode the whole axiom."""
        learnt = self._learns(found, lambda masks: [~bit for bit in self._reasons.against(axiom, masks)])
        self.refuted |= {axiom} if learnt else set()
        return learnt

    def corrects(self, guessing: Guessing, found: Evaluated) -> bool:
        """The same, for a solution that met its goal only by wrong guesses."""
        return self._learns(found, partial(guessing.corrections, self._reasons))

    def _learns(self, found: Evaluated, lessons: Callable[[MaskAlgebra], list[Bit]]) -> bool:
        if not isinstance(found, LargeEvaluator) or self.rounds_left <= 0:
            return False
        try:
            bits = lessons(found.masks)
        except NoReasonError:
            return False
        for bit in bits:
            self.formula.require(bit)
        self.rounds_left -= 1
        # Left alone, the solver would change one source at a time. Now each round has news of every read.
        self.formula.prefer(
            bit if n == self.rounds_left % len(row) else ~bit
            for row in self.decisions.sources.values()
            for n, bit in enumerate(row.values())
        )
        return bool(bits)

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.evaluator.base)

    def _sources(self, read: Event, writes: list[Event]) -> Row:
        tick()
        if self.bounds.executes(read):
            return self.formula.one_of(writes)
        row = {write: self.formula.input() for write in writes}
        self.formula.at_most_one(row.values())
        return row

    def _order(self, later: dict[Event, set[Event]]) -> Relation:
        """A total order: one variable for each open pair, and no cycle of three."""
        formula = self.formula
        order: Relation = {event: {} for event in later}
        literal: dict[tuple[Event, Event], int] = {}  # 0 if the first surely precedes; absent if it cannot.
        for a, b in combinations(later, 2):
            if a in later[b]:
                a, b = b, a
            if b in later[a]:
                order[a][b], literal[a, b] = TRUE, 0
            else:
                order[a][b] = gate = formula.input()
                order[b][a], literal[a, b], literal[b, a] = ~gate, gate.variable, -gate.variable
        rank = {event: n for n, event in enumerate(later)}
        for (a, b), first in literal.items():
            tick()
            for c in order[b] if rank[a] < rank[b] else ():
                if rank[a] < rank[c] and (c, a) in literal:
                    formula.add([-n for n in (first, literal[b, c], literal[c, a]) if n])
        return {event: row for event, row in order.items() if row}

    def solution(self) -> Decisions:
        return self.decisions.map(lambda bit: -self.formula.holds(bit))

    def same_as(self, found: Candidates, apart_from: Container[Event] = ()) -> Iterator[Bit]:
        """The decisions that make up `found`. The order of writes that did not happen is not among them."""
        mine, its = self.decisions, found.decisions
        for read, row in mine.sources.items():
            if read not in apart_from:
                chosen = its.sources.get(read)
                yield from (row[write] for write in chosen) if chosen else (~bit for bit in row.values())
        for cell, order in its.orders.items():
            happened = [write for write in self.bounds.writers[cell] if found.writes(write, cell)]
            happened.sort(key=lambda write: -len(order.get(write, ())))
            yield from (mine.orders[cell][a][b] for a, b in pairwise(happened))
        yield from (mine.last[cell][write] for cell, row in its.last.items() for write in row)
        yield from (mine.picks[key][option] for key, row in its.picks.items() for option in row)
