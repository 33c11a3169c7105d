"""Which axioms keep every candidate execution from reaching a target.

Where candidates are too many to count, each axiom is left out in turn, and the solver's refutations say which
others can go as well. An axiom's example passes the rest of the set, and so shows that it is needed.
"""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from axiomatic.cat.axioms import COHERENCE
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Axiom, Model
from axiomatic.engines.choose import search_for
from axiomatic.engines.search import Engine, Goal
from axiomatic.engines.table.cells import TooLargeError
from axiomatic.engines.table.search import Table
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.program.program import Property
from axiomatic.support.clock import LimitError
from axiomatic.witnesses.breaches import Breach, breach
from axiomatic.witnesses.witness import Witness

# A condition, a failing assertion, the end of the program, or a given graph.
Subject: TypeAlias = Property | Literal["assertion", "end", "graph"]

_COUNTABLE = 1 << 16  # The most candidates that are sorted one by one.


class Reason(NamedTuple):
    """An axiom, with one candidate that breaks it."""

    example: Breach
    candidates: int | None = None  # Those that break it and no axiom before it, if they were counted.


class Exclusion(NamedTuple):
    """Why nothing reaches `subject`. `how` is one of:

    - counted: each candidate that reaches it is in one reason's count. With no reasons, there is none.
    - minimal: the reasons' axioms suffice, and each example passes all of them but its own.
    - partial: time ran out. The examples reach the target, but other axioms may be needed too.
    - no-choice: for every candidate, a `with … from` has nothing to pick.
    """

    subject: Subject
    how: Literal["counted", "minimal", "partial", "no-choice"]
    reasons: tuple[Reason, ...] = ()


def restricted(model: Model, axioms: Sequence[Axiom]) -> Model:
    """The model with only these axioms. Engines prune its candidates by what these alone forbid."""
    return model if tuple(axioms) == model.axioms else _with_axioms(model, tuple(axioms))


_with_axioms = lru_cache(maxsize=256)(Model.with_axioms)  # So that its facts are proved once for a batch.


def exclusion(
    subject: Subject, graph: Graph, model: Model, target: Term, goal: Goal | None = None
) -> Exclusion:
    """`model` must allow no execution of `graph` in which `target` and `goal` hold."""
    if target == 0:
        return Exclusion(subject, "counted")
    try:
        found = Exclusion(subject, "counted", _counted(graph, model, target, goal))
    except TooLargeError:
        found = _minimal(subject, graph, model, target, goal)
    if model.choices and not found.reasons:
        bare = restricted(model, []).without_choices()
        if search_for(graph, bare, "auto").find(target, goal):
            return Exclusion(subject, "no-choice")
    return found


@lru_cache(maxsize=256)
def _helpers(model: Model) -> list[Axiom]:
    """herd7's library prunes the choices of co early, by checks that a model's own coherence repeats."""
    return [axiom for axiom in model.axioms if os.path.basename(axiom.span.file) == "cos-opt.cat"]


def _own_first(model: Model) -> list[Axiom]:
    return sorted(model.axioms, key=_helpers(model).__contains__)


def _counted(graph: Graph, model: Model, target: Term, goal: Goal | None) -> tuple[Reason, ...]:
    """Models state their most telling axioms last, so those come first."""
    table = Table(graph, restricted(model, []), _COUNTABLE)
    reasons: dict[Axiom, Reason] = {}
    for evaluator, mask in table.batches(target, goal):
        for axiom in _own_first(model):
            broken = mask and mask & ~evaluator.holds(axiom)
            if broken and axiom not in reasons:
                # An incoherent example would mostly show a cycle that has nothing to do with the target.
                best = (broken.bit_count() > 1 and broken & evaluator.holds(COHERENCE)) or broken
                lane = best & -best
                example = Witness(table.candidate(evaluator, lane), model)
                reasons[axiom] = Reason(breach(axiom, example, (evaluator, lane)), 0)
            if broken:
                count = (reasons[axiom].candidates or 0) + broken.bit_count()
                reasons[axiom] = reasons[axiom]._replace(candidates=count)
            mask ^= broken
    return tuple(reversed(reasons.values()))


def _minimal(subject: Subject, graph: Graph, model: Model, target: Term, goal: Goal | None) -> Exclusion:
    reasons: list[Reason] = []
    try:
        for example in _necessary(graph, model, target, goal):
            reasons.append(Reason(example))
    except LimitError:
        if not reasons:
            raise
        return Exclusion(subject, "partial", tuple(reasons))
    return Exclusion(subject, "minimal" if reasons else "counted", tuple(reasons))


def _necessary(graph: Graph, model: Model, target: Term, goal: Goal | None) -> Iterator[Breach]:
    """Leaves out each axiom in turn. It is needed if a candidate then gets through, which is its example."""
    untried, needed = _own_first(model), list[Axiom]()
    while untried:
        axiom = untried.pop()
        weaker = restricted(model, untried + needed)
        loses_coherence = facts_of(model).coherent and not facts_of(weaker).coherent
        attempts = [restricted(model, [COHERENCE, *weaker.axioms]), weaker] if loses_coherence else [weaker]
        for attempt in attempts:
            search = search_for(graph, attempt, "auto")
            if found := search.find(target, goal, symmetric=goal is None):
                needed.insert(0, axiom)
                yield breach(axiom, Witness(found, model))
                break
        else:
            core = _core(search, model)
            untried = [other for other in untried if other in core]


def _core(search: Engine, model: Model) -> list[Axiom]:
    """Axioms that suffice for a refutation: those that the engine used, and those that it pruned by."""
    core, used = list(search.model.axioms), search.axioms_used()
    for axiom in reversed(search.model.axioms):
        rest = [other for other in core if other != axiom]
        if axiom not in used and facts_of(restricted(model, rest)) == search.facts:
            core = rest
    return core
