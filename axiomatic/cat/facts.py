"""What a model is proved to forbid. Engines prune by these facts, and assume nothing else.

A fact is proved by evaluating the model, in three-valued logic, on a few events that show the forbidden
shape. All else about them is unknown, and one further event stands for the rest of the execution.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator, Scope, bindings, cheapest_form
from axiomatic.cat.model import Axiom, Model
from axiomatic.cat.nodes import Node
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, Relation
from axiomatic.graphs.candidates import Threads
from axiomatic.graphs.events import Event, UnrolledThread

# Alglave, Maranget and Tautschnig's five shapes, and an update that reads from a co-later write.
_INCOHERENT = (
    "a po b, b co a",
    "a po b, b rf a",
    "a po b, b co s, s rf a",
    "a po b, s co a, s rf b",
    "a po b, s rf a, t rf b, t co s",
    "s rf a, a co s",
)
# A write between an update's source and its own write, for one event and for a pair.
_NOT_ATOMIC = (
    "s rf a, s co t, t co a, s co a",
    "s rf a, s co t, t co b, s co b, a rmw b, a po b, a ext t, t ext b",
)

PER_LOCATION = (
    nodes.intersection(nodes.PO, nodes.LOC),
    nodes.RF,
    nodes.CO,
    nodes.from_read(nodes.RF, nodes.CO),
)


class Facts(NamedTuple):
    coherent: bool  # Each location on its own is sequentially consistent.
    atomic: bool
    causal: bool  # po | rf has no cycle.


def facts_of(model: Model) -> Facts:
    facts: Facts | None = model.cache.get(Facts)
    if facts is None:
        coherent = model.ordered != frozenset() and all(_forbids(model, shape) for shape in _INCOHERENT)
        atomic = coherent and all(_forbids(model, shape) for shape in _NOT_ATOMIC)
        causal = any(_covers_causality(nodes.generator(r), coherent) for r in acyclic_relations(model))
        facts = model.cache[Facts] = Facts(coherent, atomic, causal)
    return facts


def acyclic_relations(model: Model) -> list[Node]:
    """The transitive closure of each relation in which the model forbids cycles."""
    forms = [cheapest_form(axiom) for axiom in model.axioms if not axiom.negated]
    return [nodes.plus(r) for cyclic, r in forms if cyclic]


def beyond_facts(model: Model) -> list[Axiom]:
    """The axioms that may still reject a candidate of which all the facts are true."""
    axioms: list[Axiom] | None = model.cache.get(beyond_facts)
    if axioms is None:
        settled = facts_of(model).atomic and model.ordered == {"W"}
        axioms = model.cache[beyond_facts] = [a for a in model.axioms if not (settled and _is_coherence(a))]
    return axioms


def _is_coherence(axiom: Axiom) -> bool:
    cyclic, r = cheapest_form(axiom)
    return cyclic and not axiom.negated and set(PER_LOCATION).issuperset(nodes.alternatives(r))


def _forbids(model: Model, shape: str) -> bool:
    probe = PatternEvaluator(_Shape(shape))
    return any(probe.holds(axiom) == FALSE for axiom in model.axioms)


def _covers_causality(r: Node, coherent: bool) -> bool:
    parts = set(nodes.alternatives(r))
    if {nodes.PO, nodes.RF} <= parts:
        return True
    # A cycle alternates between rf and po from a read to a write. Under coherence rfi is in po.
    has_rf = nodes.intersection(nodes.RF, nodes.EXT) in parts and coherent
    return relates(r, "a R a, a po z, z W z") and (has_rf or relates(r, "a rf z"))


@lru_cache(maxsize=4096)
def relates(r: Node, edges: str) -> bool:
    """Whether r is sure to relate a to z, given edges such as "a po z". A set is an edge from itself."""
    shape = _Shape(edges, same_location=False)
    return bool(PatternEvaluator(shape).value(r).get(shape.named["a"], {}).get(shape.named["z"]) == TRUE)


class Pattern(Threads):
    """A few events of an execution, of which little is known."""

    def unknown(self, node: Node) -> Relation:
        """The three-valued edges of a primitive, or of a node that depends on the model's choices."""
        raise NotImplementedError


class _Shape(Pattern):
    def __init__(self, edges: str, same_location: bool = True) -> None:
        run = UnrolledThread()
        super().__init__([run])
        triples = [edge.split() for edge in edges.split(",")]
        self.named = {name: Event(0, 0, 0, {}) for x, _, y in triples for name in (x, y)}
        self.other = Event(0, 0, 0, {})
        run.events = [*self.named.values(), self.other]
        self.executed = {self.other: MAYBE}
        known: dict[tuple[str, str, str], Bit] = {}
        for x, name, y in triples:
            known[name, x, y] = TRUE
            if name in ("rf", "co"):
                known["W", x, x] = known["R" if name == "rf" else "W", y, y] = TRUE
            if name in ("po", "ext"):
                for pair in ((x, y), (y, x)):
                    known["int", *pair], known["ext", *pair] = (
                        (TRUE, FALSE) if name == "po" else (FALSE, TRUE)
                    )
        for x in self.named:
            known["id", x, x] = TRUE
            if ("R", x, x) in known or ("W", x, x) in known:
                known["M", x, x] = TRUE
            if ("R", x, x) in known and ("W", x, x) in known:
                known["RMW", x, x] = TRUE
            known |= {("loc", x, y): TRUE for y in self.named if same_location}
        self.known = {(name, self.named[x], self.named[y]): bit for (name, x, y), bit in known.items()}

    def unknown(self, node: Node) -> Relation:
        return {
            x: row
            for x in self.events
            if (
                row := {
                    y: bit for y in ([x] if node.diagonal else self.events) if (bit := self._edge(node, x, y))
                }
            )
        }

    def _edge(self, node: Node, x: Event, y: Event) -> Bit:
        return self.known.get((node.detail, x, y), MAYBE) if node.operator == "primitive" else MAYBE


class PatternEvaluator(Evaluator[Pattern]):
    def _primitive(self, node: Node, *_: Any) -> Relation:
        return self.base.unknown(node)

    _each = _some = _either = _order = _different_values = _primitive  # type: ignore[assignment]

    def _external(self, _: Node, scope: Any, r: Node) -> Relation:
        return algebra.intersection(self.value(r, scope), self.value(nodes.EXT))

    def _internal(self, _: Node, scope: Any, r: Node) -> Relation:
        return algebra.intersection(self.value(r, scope), self.value(nodes.INT))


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
            sources = algebra.union([self._members("W"), self._members("LKW")])
            targets = sources if name == "co" else targets
        elif name in ("rmw", "amo"):
            sources = targets = self._members("rmw")
        return algebra.where(MAYBE, algebra.product(sources, targets))

    def _members(self, name: str) -> Relation:
        return algebra.diagonal({x: TRUE if name == "id" else kind(name) for x, kind in self.is_in.items()})


class Summary(PatternEvaluator):
    """Which kinds of event a relation may relate.

    A kind says, for each set and for rmw, whether its events are in it.
    """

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
