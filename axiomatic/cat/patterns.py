"""Evaluates a model, in three-valued logic, on a few events of which little is known."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator, Scope, bindings
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, Relation
from axiomatic.graphs.candidates import Threads
from axiomatic.graphs.events import Event
from axiomatic.graphs.kernel import LOCK_WRITE

PAIRED = "(paired)"  # The reads that are sure to have an rmw edge.


class Pattern(Threads):
    """A few events of an execution, of which little is known."""

    def unknown(self, node: Node) -> Relation:
        """The three-valued edges of a primitive, or of a node that depends on the model's choices."""
        raise NotImplementedError


class Shape(Pattern):
    """Events with edges such as "a po b, b rf a". One further event stands for the rest of the execution."""

    def __init__(self, edges: str, same_location: bool = True) -> None:
        super().__init__([])
        triples = [edge.split() for edge in edges.split(",")]
        self.named = {name: Event(0, 0, 0, {}) for x, _, y in triples for name in (x, y)}
        self.other = Event(0, 0, 0, {})
        self.events = [*self.named.values(), self.other]
        self.executed = {self.other: MAYBE}
        known: dict[tuple[str | None, str, str], Bit] = {}
        for x, name, y in triples:
            known[name, x, y] = TRUE
            if name in ("rf", "co"):
                known["W", x, x] = known["R" if name == "rf" else "W", y, y] = TRUE
            if name in ("po", "ext"):
                internal = TRUE if name == "po" else FALSE
                known["int", x, y] = known["int", y, x] = internal
                known["ext", x, y] = known["ext", y, x] = ~internal
        for x in self.named:
            known["id", x, x] = TRUE
            if ("R", x, x) in known or ("W", x, x) in known:
                known["M", x, x] = TRUE
            if ("R", x, x) in known and ("W", x, x) in known:
                known["RMW", x, x] = TRUE
            known |= {("loc", x, y): TRUE for y in self.named if same_location}
        self.known = {(name, self.named[x], self.named[y]): bit for (name, x, y), bit in known.items()}

    def unknown(self, node: Node) -> Relation:
        name = node.detail if node.operator == "primitive" else None
        edges: Relation = {}
        for x in self.events:
            for y in [x] if node.diagonal else self.events:
                if bit := self.known.get((name, x, y), MAYBE):
                    edges.setdefault(x, {})[y] = bit
        return edges


class PatternEvaluator(Evaluator[Pattern]):
    def _primitive(self, node: Node, *_: Any) -> Relation:
        return self.base.unknown(node)

    _each = _some = _either = _order = _different_values = _primitive  # type: ignore[assignment]

    def _external(self, _: Node, scope: Any, r: Node) -> Relation:
        return algebra.intersection(self.value(r, scope), self.value(nodes.EXT))

    def _internal(self, _: Node, scope: Any, r: Node) -> Relation:
        return algebra.intersection(self.value(r, scope), self.value(nodes.INT))


def forbids(model: Model, pattern: Pattern) -> bool:
    """Whether the model is sure to reject every execution that has the pattern."""
    evaluator = PatternEvaluator(pattern)
    return any(evaluator.holds(axiom) == FALSE for axiom in model.axioms)


@lru_cache(maxsize=4096)
def relates(r: Node, edges: str) -> bool:
    """Whether r is sure to relate a to z, given edges such as "a po z". A set is an edge from itself."""
    shape = Shape(edges, same_location=False)
    return bool(PatternEvaluator(shape).value(r).get(shape.named["a"], {}).get(shape.named["z"]) == TRUE)


class _Kinds(Pattern):
    def __init__(self, kinds: Sequence[Callable[[str], Bit]]) -> None:
        super().__init__([])
        self.is_in = {Event(0, 0, 0, {}): kind for kind in kinds}
        self.events = list(self.is_in)
        self.executed = dict.fromkeys(self.events, MAYBE)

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
    """Which kinds of event a relation may relate, in any execution.

    A kind says, for each set and for rmw, whether its events are in it. PAIRED is one of the sets.
    """

    def __init__(self, kinds: Sequence[Callable[[str], Bit]]) -> None:
        self.base: _Kinds
        super().__init__(_Kinds(kinds))
        self.kinds = self.base.events

    def _difference(self, node: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        """One event stands for many, so only a product of sets is sure to have all the edges between two."""
        if not node.diagonal:
            b = nodes.union(*(part for part in nodes.alternatives(b) if part.operator == "product"))
        return super()._difference(node, scope, a, b)

    def _domain(self, node: Node, scope: Scope | None, r: Node) -> Relation:
        kinds = self.base.is_in.items() if nodes.primitive("rmw") in nodes.alternatives(r) else ()
        paired = algebra.diagonal({x: TRUE for x, is_in in kinds if is_in(PAIRED) == TRUE})
        return algebra.union([super()._domain(node, scope, r), paired])

    def _each(self, node: Node, scope: Scope | None, domain: Node, body: Node) -> Relation:
        [variable] = node.detail[0]
        element = {variable: algebra.where(MAYBE, self.value(domain, scope))}
        return algebra.where(MAYBE, self.value(body, bindings(scope) | element))

    _some = _each
