"""What a model is proved to forbid. Engines prune by these facts, and assume nothing else.

A fact is proved by evaluating the model on a pattern: a few events that show the forbidden shape.
"""

from functools import lru_cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.axioms import is_coherence
from axiomatic.cat.content import runs_in_turn
from axiomatic.cat.model import Axiom, Model, cheapest_form
from axiomatic.cat.nodes import Node
from axiomatic.cat.patterns import Shape, forbids, relates

# Alglave, Maranget and Tautschnig's five shapes, and an update that reads from a co-later write.
_INCOHERENT = (
    "a po b, b co a",
    "a po b, b rf a",
    "a po b, b co s, s rf a",
    "a po b, s co a, s rf b",
    "a po b, s rf a, t rf b, t co s",
    "s rf a, a co s",
)
# Where po orders all of a thread's accesses to a location, s can be taken to be another thread's:
# otherwise its place in po gives one of the shapes that have only a and b, or the fourth.
_INCOHERENT_IN_TURN = tuple(
    f"{edges}, s ext a{', s ext b' * ('b' in edges)}" if "s rf a" in edges else edges for edges in _INCOHERENT
)
# A write between an update's source and its own write, for one event and for a pair.
_NOT_ATOMIC = (
    "s rf a, s co t, t co a, s co a",
    "s rf a, s co t, t co b, s co b, a rmw b, a po b, a ext t, t ext b",
)


class Facts(NamedTuple):
    coherent: bool  # Each location on its own is sequentially consistent.
    atomic: bool
    causal: bool  # po | rf has no cycle.


@lru_cache(maxsize=256)
def facts_of(model: Model) -> Facts:
    shapes = _INCOHERENT_IN_TURN if runs_in_turn(model) else _INCOHERENT
    coherent = bool(model.ordered) and all(forbids(model, Shape(edges)) for edges in shapes)
    atomic = coherent and all(forbids(model, Shape(edges)) for edges in _NOT_ATOMIC)
    causal = any(_covers_causality(nodes.generator(r), coherent) for r in acyclic_relations(model))
    return Facts(coherent, atomic, causal)


def acyclic_relations(model: Model) -> list[Node]:
    """The transitive closure of each relation in which the model forbids cycles."""
    forms = [cheapest_form(axiom.test, axiom.relation) for axiom in model.axioms if not axiom.negated]
    return [nodes.plus(r) for cyclic, r in forms if cyclic]


@lru_cache(maxsize=256)
def beyond_facts(model: Model) -> list[Axiom]:
    """The axioms that may still reject a candidate of which all the facts are true."""
    settled = facts_of(model).atomic and model.ordered == {"W"}
    return [axiom for axiom in model.axioms if not (settled and is_coherence(axiom))]


def _covers_causality(r: Node, coherent: bool) -> bool:
    parts = set(nodes.alternatives(r))
    if {nodes.PO, nodes.RF} <= parts:
        return True
    # A cycle alternates between rf and po from a read to a write. Under coherence rfi is in po.
    has_rf = coherent and relates(r, "a rf z, a ext z")
    return relates(r, "a R a, a po z, z W z") and (has_rf or relates(r, "a rf z"))
