"""Why a program has no data race: what orders its conflicting accesses, in one execution."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.engines.search import Engine, Evaluated
from axiomatic.graphs.terms import Term
from axiomatic.witnesses.derivations import Derivations, Path, means_of
from axiomatic.witnesses.witness import Step, Witness

MOST_PAIRS = 64  # That are looked at.
_OF_THREADS = nodes.difference(nodes.IDENTITY, nodes.primitive("IW"))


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


class _Race(NamedTuple):
    """A pair of `conflicts` is a race, unless it is in one of the `orders`."""

    conflicts: Node
    orders: tuple[Node, ...] = ()


@cache
def _races(model: Model) -> list[_Race]:
    races = (_split(part) for check in model.undefined for part in nodes.alternatives(check.relation))
    return [
        _Race(nodes.sequence(_OF_THREADS, nodes.intersection(conflicts, nodes.EXT), _OF_THREADS), orders)
        for conflicts, orders in races
        if orders
    ]


def _split(r: Node) -> _Race:
    """What is subtracted is an order if it follows po. The rest, such as two atomic accesses, never races."""
    if r.operator in ("external", "internal"):
        conflicts, orders = _split(r.operands[0])
        return _Race(nodes.node(r.operator, conflicts, diagonal=conflicts.diagonal), orders)
    if r.operator != "difference":
        return _Race(r)
    conflicts, orders = _split(r.operands[0])
    for part in nodes.alternatives(r.operands[1]):
        if nodes.PO in nodes.descendants([part]):
            orders += (part,)
        else:
            conflicts = nodes.difference(conflicts, part)
    return _Race(conflicts, orders)


def protections(search: Engine, complete: Term) -> list[Protection]:
    """The model must allow no race."""
    model = search.model
    if not _races(model):
        return []
    conflict = nodes.union(*(race.conflicts for race in _races(model)))
    has_one = model.undefined[0]._replace(test="empty", relation=conflict, negated=True)
    found = search.find(complete, lambda evaluator: evaluator.holds(has_one))
    return distinct(_in(found, model)) if found else []


def _in(execution: Evaluated, model: Model) -> Iterator[Protection]:
    why = Derivations(Witness(execution, model), execution, 1, model.names)
    for conflicts, orders in _races(model):
        pairs = ((x, y) for x in why.steps for y in why.successors(conflicts, x))
        for x, y in islice(pairs, MOST_PAIRS):
            ways = ((r.operands[0], y, x) if r.operator == "inverse" else (r, x, y) for r in orders)
            for r, first, second in ways:
                if path := why.path(r, first, second):
                    yield Protection(why.steps[first], why.steps[second], means_of(path))
                    break
