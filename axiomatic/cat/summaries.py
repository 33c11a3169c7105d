"""Which kinds of event a relation may relate, in any execution."""

from collections.abc import Callable, Sequence

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Scope, bindings
from axiomatic.cat.nodes import Node
from axiomatic.cat.patterns import Pattern, PatternEvaluator
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import MAYBE, TRUE, Bit, Relation
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.kernel import LOCK_WRITE


class _Kinds(Pattern):
    def __init__(self, kinds: Sequence[Callable[[str], Bit]]) -> None:
        run = UnrolledThread()
        super().__init__([run])
        self.is_in = {Event(0, 0, 0, {}): kind for kind in kinds}
        run.events = list(self.is_in)
        self.executed = dict.fromkeys(run.events, MAYBE)

    def unknown(self, node: Node) -> Relation:
        name = node.detail if node.operator == "primitive" else None
        if node.diagonal:
            return self._members(name) if name else algebra.where(MAYBE, self._members("id"))
        sources = targets = self._members("id")
        if name in ("rf", "co"):
            sources = algebra.union([self._members("W"), self._members(LOCK_WRITE)])
            targets = sources if name == "co" else targets
        elif name in ("rmw", "amo"):
            sources = targets = self._members("rmw")
        return algebra.where(MAYBE, algebra.product(sources, targets))

    def _members(self, name: str) -> Relation:
        return algebra.diagonal({x: TRUE if name == "id" else kind(name) for x, kind in self.is_in.items()})


class Summary(PatternEvaluator):
    """A kind says, for each set and for rmw, whether its events are in it."""

    def __init__(self, kinds: Sequence[Callable[[str], Bit]]) -> None:
        super().__init__(_Kinds(kinds))
        self.kinds = self.base.events

    def _difference(self, node: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        """One event stands for many, so only a product of sets is sure to have all the edges between two."""
        if not node.diagonal:
            b = nodes.union(*(part for part in nodes.alternatives(b) if part.operator == "product"))
        return super()._difference(node, scope, a, b)

    def _each(self, node: Node, scope: Scope | None, domain: Node, body: Node) -> Relation:
        element = {node.detail[0][0]: algebra.where(MAYBE, self.value(domain, scope))}
        return algebra.where(MAYBE, self.value(body, bindings(scope) | element))

    _some = _each
