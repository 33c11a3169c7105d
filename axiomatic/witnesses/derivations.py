"""Unfolds an edge of any relation into the po, rf, co, fr and dependency edges that make it.

An edge of a recursive relation is unfolded as it was first derived. One is left whole if it comes from a
`with … from` or from a recursion that is not monotone.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Scope
from axiomatic.cat.nodes import Node
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import Relation
from axiomatic.graphs.events import Event
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import shortest_path
from axiomatic.witnesses.witness import Step, Witness

INVERSE = "^-1"
# Derived, but as familiar as primitives, so they are not unfolded.
_BASIC = frozenset({"po-loc", *(name + scope for name in ("rf", "co", "fr") for scope in ("", "e", "i"))})
_FILTERS = (nodes.LOC, nodes.INT, nodes.EXT, nodes.IDENTITY)
# Each kind of dependency, by its names. Arm's own model defines them, over register events.
DEPENDENCIES = {
    name: kind for kind in ("addr", "data", "ctrl") for name in (kind, f"pick-{kind}", f"pick-{kind}-dep")
}
_RELAXED = frozenset({"RLX", "once", "ONCE"})
_ORDERING_NOTHING = frozenset({"R", "W", "M", "F", "IW", "RMW", "NA", "Exp"})
_MIDDLES = 4  # How many of the events through which a sequence may pass are compared.


class Edge(NamedTuple):
    """An edge of a named relation. If that is a derived one, `parts` is a path that justifies it."""

    source: Step
    relation: str
    target: Step
    parts: tuple["Edge", ...] = ()
    mark: bool = False  # It is no step of the path, but a tag or a dependency that the path needs.

    def basic(self) -> Iterator["Edge"]:
        """The path of edges that cannot be unfolded further."""
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.basic()

    def reversed(self) -> "Edge":
        if self.mark:
            return self
        name = self.relation
        name = name.removesuffix(INVERSE) if name.endswith(INVERSE) else name + INVERSE
        return Edge(self.target, name, self.source, _backwards(self.parts))


Path: TypeAlias = tuple[Edge, ...]


def length(path: Path) -> int:
    return sum(length(edge.parts) or 1 for edge in path if not edge.mark)


def shortest(paths: Iterable[Path | None]) -> Path | None:
    return min((path for path in paths if path is not None), key=length, default=None)


def means_of(path: Path) -> Path:
    """Its orders, fences and locks, as marks, and its dependencies."""
    return tuple(dict.fromkeys(means for edge in path for means in _means(edge) if means.source.id >= 0))


def _means(edge: Edge) -> Path:
    """A model may lengthen a dependency under the same name, and then its parts say more."""
    inner = means_of(edge.parts)
    if edge.relation in DEPENDENCIES and not any(part.relation in DEPENDENCIES for part in inner):
        return (edge._replace(parts=(), mark=True),)
    return (edge,) if edge.mark else inner


def without_marks(path: Path) -> Path:
    return tuple(
        Edge(x, name, y, parts and without_marks(parts)) for x, name, y, parts, mark in path if not mark
    )


def is_anonymous(path: Path) -> bool:
    """Whether one of its edges is of a relation that has no name and no parts, such as a product."""
    return any(edge.relation[0] == "(" for edge in path)


@cache
def _tags_in(members: Node) -> frozenset[str]:
    """None count in a set that has relaxed accesses too."""
    tags = frozenset(n.detail.lstrip("'") for n in nodes.descendants([members]) if n.operator == "primitive")
    return tags - _ORDERING_NOTHING if tags.isdisjoint(_RELAXED) else frozenset()


def without_plumbing(path: Path) -> Path:
    """Each stretch through register and branch events becomes one edge, which is not unfolded."""
    kept: list[Edge] = []
    for edge in path:
        if kept and edge.source.id < 0:
            earlier = kept.pop()
            kept.append(Edge(earlier.source, f"{earlier.relation};{edge.relation}", edge.target))
        else:
            parts = without_plumbing(edge.parts)
            kept.append(edge._replace(parts=parts if len(parts) > 1 or len(edge.parts) == 1 else ()))
    return tuple(kept)


def _backwards(path: Path) -> Path:
    return tuple(edge.reversed() for edge in reversed(path))


def _only_name(path: Path) -> str | None:
    edges = [edge for edge in path if not edge.mark]
    return edges[0].relation if len(edges) == 1 else None


class _Round(NamedTuple):
    """One step towards a recursion's solution. It gave the relation `number` its `value`, from `scope`."""

    group: Node
    number: int
    scope: Scope
    value: Relation


class Derivations:
    """The edges of `execution`, which is the candidate of `evaluator` that the bit `lane` stands for.

    Reading one lane of a table spares evaluating the model again.
    """

    def __init__(
        self, execution: Witness, evaluator: Evaluated, lane: int, names: Mapping[Node, str]
    ) -> None:
        self.steps = execution.steps | execution.plumbing
        self.evaluator, self.lane, self.names = evaluator, lane, names
        self._paths: dict[tuple[Node, Event, Event, int], Path | None] = {}
        # `at`, below, indexes this list. An edge is unfolded in the round that first found it, which keeps
        # a recursive relation from justifying itself.
        self._rounds: list[_Round] = []

    def successors(self, node: Node, x: Event, at: int = -1) -> list[Event]:
        row = self.evaluator.row(node, x, self._scope(node, at))
        return [y for y, bit in row.items() if bit & self.lane and y in self.steps]

    def path(self, node: Node, x: Event, y: Event, at: int = -1) -> Path | None:
        """Why (x, y) is in the relation, as one edge if that has a name. None if it is not in it."""
        key = node, x, y, at if node.free else -1
        if key not in self._paths:
            parts = self.unfolded(node, x, y, at)
            name = node.operator != "inverse" and self.names.get(node)
            # A relation that cannot be unfolded has come back as an edge with its name already.
            is_new = parts and not all(edge.mark for edge in parts) and name != _only_name(parts)
            self._paths[key] = (self._edge(x, name, y, parts),) if name and parts and is_new else parts
        return self._paths[key]

    def unfolded(self, node: Node, x: Event, y: Event, at: int = -1) -> Path | None:
        """As `path`, but one level below the relation's own name."""
        if node.diagonal:
            return self._marks(node, x) if x is y and self._has(node, x, y, at) else None
        rule = None if self._is_basic(node) else getattr(self, node.method, None)
        if rule is not None:
            found: Path | None = rule(node, x, y, at, *node.operands)
            return found
        return self._whole(node, x, y, at)

    def name(self, node: Node) -> str:
        """The relation's name, or else what kind of thing it is."""
        if node.operator == "primitive":
            return str(node.detail)
        return self.names.get(node) or f"({node.operator})"

    def _is_basic(self, node: Node) -> bool:
        return self.names.get(node) in _BASIC

    def _scope(self, node: Node, at: int) -> Scope | None:
        return self._rounds[at].scope if node.free else None

    def _has(self, node: Node, x: Event, y: Event, at: int) -> bool:
        return bool(self.evaluator.edge(node, x, y, self._scope(node, at)) & self.lane)

    def _within(self, r: Relation, x: Event, y: Event) -> bool:
        return x in r and bool(r[x].get(y, 0) & self.lane)

    def _edge(self, x: Event, name: str, y: Event, parts: Path = ()) -> Edge:
        return Edge(self.steps[x], name, self.steps[y], parts)

    def _marks(self, members: Node, x: Event) -> Path:
        step, tags = self.steps[x], _tags_in(members)
        if not ORDER_NAMES.keys().isdisjoint(step.tags):
            tags -= {"A"}  # In C that is any atomic access, and not Arm's acquire.
        return tuple(Edge(step, tag, step, mark=True) for tag in (step.kind, *step.tags) if tag in tags)

    def _whole(self, node: Node, x: Event, y: Event, at: int) -> Path | None:
        return (self._edge(x, self.name(node), y),) if self._has(node, x, y, at) else None

    def _union(self, _: Node, x: Event, y: Event, at: int, *parts: Node) -> Path | None:
        return shortest([self.path(part, x, y, at) for part in parts if self._has(part, x, y, at)])

    def _sequence(self, _: Node, x: Event, y: Event, at: int, a: Node, b: Node) -> Path | None:
        tick()
        middles = [m for m in self.successors(a, x, at) if self._has(b, m, y, at)][:_MIDDLES]
        return shortest([(self.path(a, x, m, at) or ()) + (self.path(b, m, y, at) or ()) for m in middles])

    def _from(self, _: Node, x: Event, y: Event, at: int, members: Node, r: Node) -> Path | None:
        path = self.path(r, x, y, at) if self._has(members, x, x, at) else None
        return None if path is None else self._marks(members, x) + path

    def _to(self, _: Node, x: Event, y: Event, at: int, r: Node, members: Node) -> Path | None:
        path = self.path(r, x, y, at) if self._has(members, y, y, at) else None
        return None if path is None else path + self._marks(members, y)

    def _difference(self, node: Node, x: Event, y: Event, at: int, r: Node, *_: Node) -> Path | None:
        return self.path(r, x, y, at) if self._has(node, x, y, at) else None

    _external = _internal = _different_values = _difference

    def _intersection(self, node: Node, x: Event, y: Event, at: int, *sides: Node) -> Path | None:
        """The edge is in both sides, and needs the means of both. The one with more to unfold is shown."""
        if not self._has(node, x, y, at):
            return None
        telling = [side for side in sides if side not in _FILTERS] or sides
        paths = [self.path(side, x, y, at) or () for side in telling]
        shown = max(
            paths, key=lambda path: (not any(is_anonymous((*e.basic(),)) for e in path), length(path))
        )
        return shown + tuple(means for path in paths if path is not shown for means in means_of(path))

    def _inverse(self, _: Node, x: Event, y: Event, at: int, r: Node) -> Path | None:
        path = self.path(r, y, x, at)
        return path and _backwards(path)

    def _plus(self, _: Node, x: Event, y: Event, at: int, r: Node) -> Path | None:
        events = shortest_path(lambda event: self.successors(r, event, at), x, y)
        if not events:
            return None
        return tuple(edge for pair in pairwise(events) for edge in self.path(r, *pair, at) or ())

    def _component(self, node: Node, x: Event, y: Event, at: int, group: Node) -> Path | None:
        monotone = group.detail[1]
        if group.free or not monotone:
            whole = self._whole(node, x, y, at)
            # It pairs these fences, as the kernel's model does the ends of a read-side critical section.
            ends = (step for step in (self.steps[x], self.steps[y]) if step.kind == "F")
            return whole and whole + tuple(Edge(end, tag, end, mark=True) for end in ends for tag in end.tags)
        if not any(done.group is group for done in self._rounds):
            self._solve(group)
        return self._first(group, node.detail, x, y)

    def _variable(self, node: Node, x: Event, y: Event, at: int) -> Path | None:
        group = self._rounds[at].group
        solution = nodes.node("component", group, detail=group.detail[0].index(node))
        return self.path(solution, x, y) if self._has(node, x, y, at) else None

    def _first(self, group: Node, index: int, x: Event, y: Event) -> Path | None:
        for at, done in enumerate(self._rounds):
            if done.group is group and done.number == index and self._within(done.value, x, y):
                return self.path(group.operands[index], x, y, at)
        return None

    def _solve(self, group: Node) -> None:
        def step(index: int, current: list[Relation]) -> Relation:
            scope = dict(zip(group.detail[0], current, strict=True))
            self._rounds.append(
                _Round(group, index, scope, self.evaluator.value(group.operands[index], scope))
            )
            return self._rounds[-1].value

        self.evaluator.logic.least_fixpoint(step, len(group.operands))
