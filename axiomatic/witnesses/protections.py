"""Why a program has no data race: what orders its conflicting accesses, in one execution."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.engines.search import Engine, Evaluated
from axiomatic.graphs.terms import Term
from axiomatic.witnesses.derivations import Derivations, Path, means_of
from axiomatic.witnesses.witness import Step, Witness

MOST_PAIRS = 64  # That are looked at.


class Protection(NamedTuple):
    """Two accesses that would race, and the orders, fences, locks and dependencies that lie between them."""

    first: Step
    second: Step
    means: Path


def distinct(protections: Iterable[Protection]) -> list[Protection]:
    """One for each set of places in the source, unless a part of that set does for another pair."""
    found: dict[frozenset[object], Protection] = {}
    for protection in sorted(protections, key=lambda protection: len(protection.means)):
        places = frozenset[object]((edge.source.span, edge.relation) for edge in protection.means)
        if places and not places <= frozenset().union(*found):
            found[places] = protection
    return list(found.values())


@cache
def _conflicts(model: Model) -> list[tuple[Node, Node]]:
    """A model says that a race is `conflicts \\ ordered`. This has each such pair of relations."""
    races = (part for check in model.undefined for part in nodes.alternatives(check.relation))
    return [(race.operands[0], race.operands[1]) for race in races if race.operator == "difference"]


def protections(search: Engine, complete: Term) -> list[Protection]:
    """The model must allow no race."""
    model = search.model
    if not _conflicts(model):
        return []
    conflict = nodes.union(*(conflicts for conflicts, _ in _conflicts(model)))
    has_one = model.undefined[0]._replace(test="empty", relation=conflict, negated=True)
    found = search.find(complete, lambda evaluator: evaluator.holds(has_one))
    return distinct(_in(found, model)) if found else []


def _in(execution: Evaluated, model: Model) -> Iterator[Protection]:
    why = Derivations(Witness(execution, model), execution, 1, model.names)
    for conflicts, ordered in _conflicts(model):
        pairs = [(x, y) for x in why.steps for y in why.successors(conflicts, x)]
        for x, y in pairs[:MOST_PAIRS]:
            backwards = [r.operands[0] for r in nodes.alternatives(ordered) if r.operator == "inverse"]
            reverse = next(filter(None, (why.path(r, y, x) for r in backwards)), None)
            first, second = (y, x) if reverse else (x, y)
            path = reverse or why.path(ordered, x, y) or ()
            yield Protection(why.steps[first], why.steps[second], means_of(path))
