"""What a model still says of an execution when events are taken out of it.

A relation *loses* an edge between two events that stay if the edge passed through one that goes. It *gains*
one if it subtracts a relation that loses. An axiom whose relation gains nothing holds afterwards too.
"""

from collections.abc import Callable, Collection
from functools import cache, lru_cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Axiom, Model
from axiomatic.cat.nodes import Node
from axiomatic.cat.patterns import Summary
from axiomatic.graphs.algebra import FALSE, MAYBE
from axiomatic.graphs.events import DEPENDENCIES
from axiomatic.graphs.kernel import LOCK_STEPS

_CAUSES = frozenset({"po", "rf", "rmw", "amo", *DEPENDENCIES})
_NEVER_IDLE = frozenset({"W", "IW", "FW", "rmw", *LOCK_STEPS})
# The kernel's model pairs the ends of a critical section or of a lock's acquisition, and picks a source for
# each failed attempt on a lock. An idle iteration holds whole sections only, so the other pairs stay.
_KERNEL_PAIRINGS = ("rcu-rscs", "srcu-rscs", "lk-rmw", "rfe-lf", "rfe-ru", "rf-ru")


class Change(NamedTuple):
    loses: bool = False
    gains: bool = False


class _Removal:
    """`between(a, b)`: whether an event that goes can join an edge of a to one of b, whose ends stay."""

    def __init__(
        self,
        between: Callable[[Node, Node], bool],
        steady: Collection[Node | None] = (),
        shrinking: Collection[str] = (),
    ) -> None:
        """`shrinking` names the primitives that lose edges between the events that stay."""
        self.between, self.steady, self.shrinking = between, steady, shrinking
        self.change = cache(self._change)

    def keeps(self, model: Model) -> bool:
        """Whether the model allows what is left of any execution that it allows."""
        relations = [*(axiom.relation for axiom in model.axioms), *model.choices]
        asks_for_edges = any(axiom.negated for axiom in model.axioms)
        return not asks_for_edges and not any(self.change(r).gains for r in relations)

    def _change(self, node: Node) -> Change:
        if node in self.steady:
            return Change()
        parts = [self.change(operand) for operand in node.operands]
        loses, gains = any(part.loses for part in parts), any(part.gains for part in parts)
        match node.operator:
            case "primitive":
                return Change(node.detail in self.shrinking)
            case "difference":
                return Change(parts[0].loses or parts[1].gains, parts[0].gains or parts[1].loses)
            case "sequence":
                return Change(loses or self.between(*node.operands), gains)
            case "plus":
                return Change(loses or self.between(node, node), gains)
            case "domain":
                return Change(loses or self.between(node.operands[0], nodes.ALL_PAIRS), gains)
            case "each":
                return Change(True, gains)
            case "some":  # What was picked may go, and another takes its place.
                return Change(True, True)
            case "fixpoint" if not node.detail[1]:  # It is not monotone.
                return Change(loses or gains, loses or gains)
        return Change(loses, gains)


@lru_cache(maxsize=64)
def allows_prefixes(model: Model) -> bool:
    """Whether po | rf has no cycle, and an execution stays allowed without some of its last events."""
    removal = _Removal(lambda a, b: not (_runs(a, forward=False) or _runs(b, forward=True)))
    return facts_of(model).causal and removal.keeps(model)


@cache
def _runs(r: Node, forward: bool) -> bool:
    """Whether r is within (po | rf)* or, if not `forward`, within its inverse."""
    match r.operator:
        case _ if r.diagonal:
            return True
        case "primitive":
            return forward and r.detail in _CAUSES
        case "inverse":
            return _runs(r.operands[0], not forward)
        case "intersection":
            return any(_runs(operand, forward) for operand in r.operands)
        case "difference":
            return _runs(r.operands[0], forward)
        case "union" | "sequence" | "plus" | "from" | "to" | "external" | "internal":
            return all(_runs(operand, forward) for operand in r.operands)
    return False


def allows_fewer_dependencies(model: Model, kinds: Collection[str], flags: Collection[Axiom]) -> bool:
    """Whether an execution stays allowed without some dependencies of these kinds, and keeps these flags."""
    removal = _Removal(lambda a, b: False, [model.definitions.get(name) for name in _KERNEL_PAIRINGS], kinds)
    return removal.keeps(model) and not any(removal.change(flag.relation).loses for flag in flags)


class _Idling(_Removal):
    """Takes out the events of idle iterations: reads, fences and failed attempts on a lock."""

    def __init__(self, model: Model) -> None:
        super().__init__(self._between, [model.definitions.get(name) for name in _KERNEL_PAIRINGS])
        self.summary = Summary([lambda name: FALSE if name in _NEVER_IDLE else MAYBE, lambda _: MAYBE])
        self.idle = self.summary.kinds[0]

    def _between(self, a: Node, b: Node) -> bool:
        return self._may_start_idle(nodes.inverse(a)) and self._may_start_idle(b)

    def _may_start_idle(self, r: Node) -> bool:
        return bool(r.free) or self.idle in self.summary.value(r)


_idling = lru_cache(maxsize=64)(_Idling)


@lru_cache(maxsize=64)
def allows_fewer_spins(model: Model) -> bool:
    """Whether an execution stays allowed without some of its idle iterations."""
    return _idling(model).keeps(model)


def needs_one_spin_at_most(model: Model, flag: Axiom) -> bool:
    """Whether a flag is raised by a pair of events, not both idle, whichever other idle events there are."""
    idling, r = _idling(model), flag.relation
    if not flag.asks_for_an_edge or idling.change(r).loses:
        return False
    return idling.idle not in idling.summary.value(r).get(idling.idle, ())
