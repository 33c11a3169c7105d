"""Whether a model allows every execution of sequential consistency, going by its axioms alone.

Such an execution has one order of all events, which po, rf, co and fr follow, and in which the halves of an
update are neighbours. Each relation gets the places in that order to which its edges may lead.

A model does if each axiom only forbids cycles of edges that follow that order, or a write between those
halves.
"""

from collections.abc import Mapping
from itertools import product

from axiomatic.cat import nodes
from axiomatic.cat.model import Axiom, Model
from axiomatic.cat.nodes import CO, IDENTITY, RF, Node
from axiomatic.graphs.events import DEPENDENCIES

Places = frozenset[int]  # -1 is anywhere before the edge's source, 0 itself, 1 next, and 2 anywhere beyond.

_ITSELF, _NEXT, _LATER, _ANYWHERE = map(frozenset, ({0}, {1}, {1, 2}, {-1, 0, 1, 2}))
_WITHIN_THE_FIRST = ("difference", "external", "internal", "different-values")


def allows_sc(model: Model, whole_updates: bool) -> bool:
    """For programs without store-conditionals. An update that is one event may depend on itself."""
    known = dict.fromkeys(map(nodes.primitive, ("po", "rf", "co", *DEPENDENCIES)), _LATER)
    known |= dict.fromkeys(map(nodes.primitive, ("rmw", "amo")), _NEXT)
    known[nodes.sequence(nodes.inverse(RF), CO)] = _ITSELF | _LATER
    if whole_updates:
        known |= dict.fromkeys(map(nodes.primitive, ("data", "pick-data")), _ITSELF | _LATER)
    return all(_holds(axiom, _places(axiom.relation, known)) for axiom in model.axioms)


def _holds(axiom: Axiom, places: Places) -> bool:
    if axiom.negated:
        return False
    return {"acyclic": places <= _LATER, "irreflexive": 0 not in places, "empty": not places}[axiom.test]


def _places(r: Node, known: dict[Node, Places]) -> Places:
    if r not in known:
        known[r] = _computed(r, known)
    return known[r]


def _computed(r: Node, known: dict[Node, Places]) -> Places:
    if r.operator == "component":
        return _solved(r.operands[0], known)[int(r.detail)]
    if r.operator not in ("union", "intersection", "sequence", "from", "to", "plus", *_WITHIN_THE_FIRST):
        return _ITSELF if r.diagonal else _ANYWHERE
    parts = [_places(operand, known) for operand in r.operands]
    if r.operator == "union":
        return frozenset().union(*parts)
    if r.operator == "intersection":
        return parts[0] & parts[1]
    if r.operator == "plus":
        return parts[0] | _then(parts[0], parts[0])
    if r.operator in _WITHIN_THE_FIRST:
        moves = r.operator == "external" or (r.operator == "difference" and r.operands[1] is IDENTITY)
        return parts[0] - _ITSELF if moves else parts[0]
    return _then(*parts)


def _solved(group: Node, known: Mapping[Node, Places]) -> list[Places]:
    """Even a body that shrinks with a variable stays within these, as what is subtracted is ignored."""
    variables, _ = group.detail
    closed = {node: places for node, places in known.items() if node.free.isdisjoint(variables)}
    places: list[Places] = [frozenset()] * len(variables)
    while True:
        assumed = closed | dict(zip(variables, places, strict=True))
        grown = [old | _places(body, assumed) for old, body in zip(places, group.operands, strict=True)]
        if grown == places:
            return places
        places = grown


def _then(first: Places, second: Places) -> Places:
    places: set[int] = set()
    for a, b in product(first, second):
        places |= _ANYWHERE if a * b < 0 else {max(-1, min(2, a + b))}
    return frozenset(places)
