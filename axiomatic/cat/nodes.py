"""The graph of relation operators that a model compiles to.

Constructors simplify, and equal nodes are one object, so equal subterms are evaluated once.
A set is the identity relation on its members.
"""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import filterfalse, groupby
from typing import Any

from axiomatic.cat.primitives import PRIMITIVES, TAG, Primitive, Reach, is_occasional
from axiomatic.support.digraphs import reached

# Whether these have an edge depends on their operands' edges between the same two events.
_POINTWISE = frozenset(
    {"union", "intersection", "difference", "inverse", "from", "to", "external", "internal"}
)
# These follow their operands' edges, which may lead through other threads and back.
_ALONG_PATHS = frozenset({"sequence", "plus", "domain", "fixpoint", "component"})
# These are empty if an operand is.
_STRICT = (_POINTWISE - {"union", "difference"}) | {"sequence", "plus", "domain", "product"}
_BINDERS = frozenset({"fixpoint", "each", "some"})  # Their `detail` begins with the variables that they bind.


class Node:
    """An operator with its operands. `detail` is a primitive's name, or what else the operator needs."""

    def __init__(
        self, operator: str, operands: tuple["Node", ...], detail: Any, diagonal: bool, reach: Reach
    ) -> None:
        self.operator, self.operands, self.detail, self.diagonal = operator, operands, detail, diagonal
        self.method = "_" + operator.replace("-", "_")  # Of the evaluator.
        self.reach, self.local = reach, reach is Reach.LOCAL
        self.free: frozenset[Node] = self._free_variables()
        self.negated: frozenset[Node] = self._negated_variables()
        # It is empty in a program that has none of these tags and dependencies. No name means no such claim.
        self.needs: frozenset[str] = self._needs()
        self.depth: int = 1 + max([operand.depth for operand in operands], default=0)
        # How dear it is, roughly; 0 if each thread's share of it can be cached.
        self.cost: int = 0 if self.local and not self.free else 1 + sum(o.cost for o in operands)

    def _free_variables(self) -> frozenset["Node"]:
        if self.operator == "variable":
            return frozenset({self})
        mentioned = frozenset().union(*(operand.free for operand in self.operands))
        return mentioned.difference(self.detail[0]) if self.operator in _BINDERS else mentioned

    def _needs(self) -> frozenset[str]:
        needs = [operand.needs for operand in self.operands]
        if self.operator == "primitive":
            return frozenset({self.detail} if is_occasional(self.detail) else ())
        if self.operator == "union":
            return frozenset().union(*needs) if all(needs) else frozenset()
        telling = needs[:1] if self.operator == "difference" else needs if self.operator in _STRICT else ()
        return min(filter(None, telling), key=len, default=frozenset())

    def _negated_variables(self) -> frozenset["Node"]:
        """Those that it may shrink with."""
        inherited = frozenset().union(*(operand.negated for operand in self.operands))
        return inherited | self.operands[1].free if self.operator == "difference" else inherited


def _reach(operator: str, operands: tuple[Node, ...]) -> Reach:
    """An operator of which nothing is known here is global."""
    widest = max([operand.reach for operand in operands], default=Reach.LOCAL)
    if operator == "product":
        return max(widest, Reach.CONFINED)
    if operator in _ALONG_PATHS and widest is Reach.LOCAL:
        return Reach.LOCAL
    if operator not in _POINTWISE or widest is Reach.GLOBAL:
        return Reach.GLOBAL
    if operator == "intersection":
        return min(operand.reach for operand in operands)
    return operands[0].reach if operator == "difference" else widest


_known: dict[tuple[str, tuple[Node, ...], Any], Node] = {}


def node(operator: str, *operands: Node, detail: Any = None, diagonal: bool = False) -> Node:
    key = operator, operands, detail
    if key not in _known:
        _known[key] = Node(operator, operands, detail, diagonal, _reach(operator, operands))
    return _known[key]


@cache
def _leaf(name: str, row: Primitive) -> Node:
    return Node("primitive", (), name, row.is_set, row.reach)


def primitive(name: str) -> Node:
    return _leaf(name, PRIMITIVES[name])


def tagged(tag: str) -> Node:
    """The set of the events that have a tag."""
    return _leaf(tag, TAG)


def variable(is_set: bool) -> Node:
    """It adds nothing to a node's reach, which counts only once no variable is free."""
    return Node("variable", (), None, is_set, Reach.LOCAL)


EMPTY = node("union", diagonal=True)
IDENTITY = primitive("id")  # Also the set of all events.
PO, RF, CO, LOC, INT, EXT = map(primitive, ("po", "rf", "co", "loc", "int", "ext"))
ALL_PAIRS = node("product", IDENTITY, IDENTITY)


def union(*parts: Node) -> Node:
    kept = [part for part in dict.fromkeys(parts) if part is not EMPTY]
    local = [part for part in kept if part.local and not part.free and part is not IDENTITY]
    if 1 < len(local) < len(kept):  # One node, so that each thread's share of it is cached.
        kept = [union(*local), *filterfalse(set(local).__contains__, kept)]
    return kept[0] if len(kept) == 1 else node("union", *kept, diagonal=all(p.diagonal for p in kept))


def intersection(a: Node, b: Node) -> Node:
    if a is b or EMPTY in (a, b):
        return a if a is b else EMPTY
    for r, s in ((a, b), (b, a)):
        if s.operator == "product":
            return sequence(s.operands[0], r, s.operands[1])
        if s in (EXT, INT):
            return node("external" if s is EXT else "internal", r, diagonal=r.diagonal)
        if s is IDENTITY and r.diagonal:
            return r
    # The cheaper operand goes first: if it is empty, the other is never evaluated.
    a, b = sorted((a, b), key=lambda part: (part.operator == "sequence" and not part.local, part.cost))
    return node("intersection", a, b, diagonal=a.diagonal or b.diagonal)


def difference(a: Node, b: Node) -> Node:
    if a is b or EMPTY in (a, b):
        return EMPTY if a is b else a
    return node("difference", a, b, diagonal=a.diagonal)


def sequence(*steps: Node) -> Node:
    runs = groupby(steps, key=lambda step: step.local and not step.free)
    return reduce(_then, [s for local, run in runs for s in ([reduce(_then, run)] if local else run)])


@cache
def _then(a: Node, b: Node) -> Node:
    if EMPTY in (a, b):
        return EMPTY
    if IDENTITY in (a, b):
        return b if a is IDENTITY else a
    if a.diagonal or b.diagonal:
        return node("from" if a.diagonal else "to", a, b, diagonal=a.diagonal and b.diagonal)
    if rest := _without_identity(b):
        return union(a, _then(a, rest))
    if rest := _without_identity(a):
        return union(b, _then(rest, b))
    return node("sequence", a, b)


def _without_identity(r: Node) -> Node | None:
    if r.operator == "union" and IDENTITY in r.operands:
        return union(*(part for part in r.operands if part is not IDENTITY))
    return None


def inverse(r: Node) -> Node:
    return r if r.diagonal else r.operands[0] if r.operator == "inverse" else node("inverse", r)


def plus(r: Node) -> Node:
    return r if r.diagonal else node("plus", generator(r))


def optional(r: Node) -> Node:
    return union(IDENTITY, r)


def domain(r: Node) -> Node:
    return r if r.diagonal else node("domain", r, diagonal=True)


def product(a: Node, b: Node) -> Node:
    return EMPTY if EMPTY in (a, b) else node("product", a, b)


def from_read(rf: Node, co: Node) -> Node:
    return difference(sequence(inverse(rf), co), IDENTITY)


@cache
def generator(r: Node) -> Node:
    """A relation with the same transitive closure as r, and no needless closure in it."""
    if r.operator == "union":
        return union(*map(generator, r.operands))
    return r.operands[0] if r.operator == "plus" else r


def alternatives(r: Node) -> Iterator[Node]:
    """The parts of a union, however it is nested."""
    pending, seen = [r], set()
    while pending:
        if (part := pending.pop()) not in seen:
            seen.add(part)
            if part.operator == "union":
                pending += reversed(part.operands)
            else:
                yield part


def fixpoint(variables: list[Node], bodies: list[Node]) -> list[Node]:
    """The solutions of `let rec`, for variables that stand in the bodies for the relations being defined."""
    if len(variables) == 1:
        [x], parts = variables, list(alternatives(bodies[0]))
        rest = union(*(part for part in parts if part is not _then(x, x)))
        if x not in rest.free:
            return [plus(rest) if _then(x, x) in parts else bodies[0]]
    monotone = not any(x in body.negated for x in variables for body in bodies)
    group = node("fixpoint", *bodies, detail=(tuple(variables), monotone))
    return [node("component", group, detail=n, diagonal=x.diagonal) for n, x in enumerate(variables)]


CAUSALITY = plus(union(PO, RF))


def descendants(roots: Iterable[Node]) -> list[Node]:
    return reached(lambda parent: parent.operands, roots)
