"""Evaluates a model, in three-valued logic, on a few events of which little is known."""

from functools import lru_cache
from typing import Any

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, Relation
from axiomatic.graphs.candidates import Threads
from axiomatic.graphs.events import Event, UnrolledThread


class Pattern(Threads):
    """A few events of an execution, of which little is known."""

    def unknown(self, node: Node) -> Relation:
        """The three-valued edges of a primitive, or of a node that depends on the model's choices."""
        raise NotImplementedError


class Shape(Pattern):
    """Events with edges such as "a po b, b rf a". One further event stands for the rest of the execution."""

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
        edges: Relation = {}
        for x in self.events:
            for y in [x] if node.diagonal else self.events:
                if bit := self._edge(node, x, y):
                    edges.setdefault(x, {})[y] = bit
        return edges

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


def forbids(model: Model, pattern: Pattern) -> bool:
    """Whether the model is sure to reject every execution that has the pattern."""
    evaluator = PatternEvaluator(pattern)
    return any(evaluator.holds(axiom) == FALSE for axiom in model.axioms)


@lru_cache(maxsize=4096)
def relates(r: Node, edges: str) -> bool:
    """Whether r is sure to relate a to z, given edges such as "a po z". A set is an edge from itself."""
    shape = Shape(edges, same_location=False)
    return bool(PatternEvaluator(shape).value(r).get(shape.named["a"], {}).get(shape.named["z"]) == TRUE)
