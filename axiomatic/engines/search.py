"""What the two engines have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from axiomatic.cat.evaluator import Evaluator
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Axiom, Model
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, every
from axiomatic.graphs.candidates import Candidates, Decisions, Outline
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.graphs.values import Values, options_of
from axiomatic.program.expressions import Value

Evaluated: TypeAlias = Evaluator[Candidates]
# A condition on relations, such as "has a cycle". It must work for any kind of Bit.
Goal: TypeAlias = Callable[[Evaluated], Bit]
State: TypeAlias = tuple[Value, ...]
LONG_THREAD = 64  # From this many events on, a thread's pairs cost more than bit sets.


class Batch(NamedTuple):
    """Some consistent executions: the candidates of `evaluator` whose bits are set in `mask`."""

    evaluator: Evaluated
    mask: Bit


def narrowed(batches: Iterable[Batch], target: Term, goal: Goal | None) -> Iterator[Batch]:
    for evaluator, mask in batches:
        mask &= evaluator.base.truth(target)
        if mask and goal:
            mask &= goal(evaluator)
        if mask:
            yield Batch(evaluator, mask)


class Engine(ABC):
    """A search among the executions of `graph` that `model` allows."""

    name: str

    def __init__(self, graph: Graph, model: Model) -> None:
        self.graph, self.model, self.facts = graph, model, facts_of(model)
        self.circular_tests = [] if self.facts.causal else graph.circular_tests()
        self.plan: dict[Hashable, list[Any]] = {}  # The options of the model's choices.
        if model.choices:
            planner = Evaluator(Outline(graph))
            planner.well_chosen(model, {})
            self.plan = planner.plan

    @abstractmethod
    def batches(self, target: Term, goal: Goal | None = None) -> Iterator[Batch]:
        """Every execution in which `target` and `goal` hold, each exactly once."""

    def samples(self, target: Term, terms: list[Term]) -> Iterator[Batch]:
        """Enough of those executions to show every value of `terms` together, and every flag."""
        return self.batches(target)

    def find(self, target: Term, goal: Goal | None = None, symmetric: bool = False) -> Evaluated | None:
        """One such execution. `symmetric` promises that swapping equal threads changes neither condition."""
        return None if target == 0 else next(self.executions(target, goal), None)

    def executions(self, target: Term, goal: Goal | None = None) -> Iterator[Evaluated]:
        for evaluator, mask in self.batches(target, goal):
            for lane in self.lanes(mask):
                yield self.candidate(evaluator, lane)

    def lanes(self, mask: Bit) -> Iterator[Bit]:
        """Each candidate of a batch's mask, as a mask of its own."""
        while mask:
            yield (lowest := mask & -mask)
            mask ^= lowest

    def count(self, mask: Bit) -> int:
        return int.bit_count(mask)

    def states(self, batch: Batch, terms: list[Term]) -> list[State]:
        """The values that `terms` take together in a batch, each combination once."""
        return batch.evaluator.base.values.together(terms, batch.mask)

    def candidate(self, evaluator: Evaluated, lane: Bit) -> Evaluated:
        """The one candidate of a batch that the bit `lane` stands for."""
        return self.evaluate_one(evaluator.base.decisions.map(lambda bit: -bool(bit & lane)))

    def axioms_used(self) -> list[Axiom]:
        """The axioms on which the answers so far rest, apart from those behind `facts`."""
        return list(self.model.axioms)

    @cached_property
    def choices(self) -> dict[Hashable, Any]:
        """The options of everything that is picked, apart from rf and co."""
        choices: dict[Hashable, Any] = dict.fromkeys(self.circular_tests, (0, 1))
        choices |= {c.symbol: options_of(c.symbol) for run in self.graph.runs for c in run.choices}
        return choices | self.plan

    def evaluate(self, decisions: Decisions) -> Evaluated:
        """The model's view of candidates whose Bits are integers."""
        names = self.graph.initial.names.union(*[run.names for run in self.graph.runs])
        return Evaluator(self._candidates(decisions), picks=decisions.picks, names=names)

    def evaluate_one(self, decisions: Decisions) -> Evaluated:
        return evaluator_of(self._candidates(decisions))

    def _candidates(self, decisions: Decisions) -> Candidates:
        values = Values(decisions.sources, decisions.picks, decisions.last)
        if self.graph.computes:
            values.settle(thin_air=not self.facts.causal)
        return Candidates(self.graph, decisions, values, self.model.ordered)


def is_large(graph: Graph) -> bool:
    return any(len(run.events) >= LONG_THREAD for run in graph.runs)


def evaluator_of(candidate: Candidates) -> Evaluated:
    """The model's view of a single candidate."""
    if not is_large(candidate.graph):
        return Evaluator(candidate, picks=candidate.decisions.picks)
    from axiomatic.cat.large import LargeEvaluator

    return LargeEvaluator(candidate, candidate.decisions.picks)


def agreeing_with(found: Evaluated, finals: bool = False) -> Goal:
    """The same execution as `found`, apart from what its model leaves open, and final writes unless asked."""
    its, graph = found.base.decisions, found.base.graph
    chosen = [choice.symbol for run in graph.runs for choice in run.choices]

    def goal(evaluator: Evaluated) -> Bit:
        mine = evaluator.base.decisions
        pairs = [(mine.sources.get(read, {}), row) for read, row in its.sources.items()]
        pairs += [(mine.picks[symbol], its.picks[symbol]) for symbol in chosen]
        pairs += [(mine.last[cell], row) for cell, row in its.last.items() if finals]
        if found.base.ordered and evaluator.base.ordered:
            co, executed = evaluator.base.primitive("co"), found.base.executed
            for write, later in found.base.primitive("co").items():
                if executed.get(write, TRUE):
                    pairs.append((co.get(write, {}), {w: TRUE for w in later if executed.get(w, TRUE)}))
        return every(options.get(option, FALSE) for options, taken in pairs for option in taken)

    return goal
