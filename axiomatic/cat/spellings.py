"""Models spell one relation in many ways. These are rewritten as unions of paths, which more is proved of."""

from functools import cache

from axiomatic.cat import nodes
from axiomatic.cat.nodes import EXT, IDENTITY, INT, Node


@cache
def respelled(r: Node) -> Node:
    """An equal relation. Only the outermost operator is rewritten."""
    if r.diagonal or r.operator not in ("difference", "intersection"):
        return r
    a, b = r.operands
    if r.operator == "difference":
        return _without(a, b) or r
    for whole, part in ((a, b), (b, a)):
        if part.operator == "difference" and part.operands[0] is nodes.ALL_PAIRS:
            return respelled(nodes.difference(whole, part.operands[1]))
        if all(pairs.operator == "product" for pairs in nodes.alternatives(part)):
            return nodes.union(*(nodes.intersection(whole, pairs) for pairs in nodes.alternatives(part)))
    return r


def _without(a: Node, b: Node) -> Node | None:
    if a in (nodes.RF, nodes.CO, nodes.from_read(nodes.RF, nodes.CO)):
        for half, other in ((INT, EXT), (EXT, INT)):
            if b in (half, nodes.intersection(a, half)):
                return nodes.intersection(a, other)
    if b.operator == "product":
        first, last = b.operands
    else:
        first, last, b = ends(b)
        if b is not a:
            return None
    before, after = (nodes.difference(IDENTITY, members) for members in (first, last))
    return nodes.union(nodes.sequence(before, a), nodes.sequence(a, after))


def ends(r: Node) -> tuple[Node, Node, Node]:
    """The sets S and T, and the relation p, of `[S]; p; [T]`."""
    first = last = IDENTITY
    while r.operator in ("from", "to") and not r.diagonal:
        if r.operator == "from":
            first, r = nodes.intersection(first, r.operands[0]), r.operands[1]
        else:
            r, last = r.operands[0], nodes.intersection(last, r.operands[1])
    return first, last, r
