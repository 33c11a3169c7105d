"""Confirms an explanation with plain sets of pairs. It shares only the parsed model with the product."""

from functools import cache
from itertools import pairwise

import networkx as nx

from axiomatic.cat import nodes
from axiomatic.cat.primitives import PRIMITIVES


class Relations:
    """The value of any node of a model, in one execution."""

    def __init__(self, execution):
        self.execution, self.events = execution, execution.events
        self.closed = cache(lambda node: self._compute(node, {}))

    def value(self, node, bound=None):
        return self._compute(node, bound) if node.free else self.closed(node)

    def _compute(self, node, bound):
        if node.operator == "variable":
            return bound[node]
        if node.operator == "component" and node.operands[0].detail[1]:
            return self._solve(node.operands[0], bound)[node.detail]
        if node.operator not in _OPERATORS:  # Primitives, and what the model picks.
            edges = self.execution.edges(self.execution.evaluator.value(node))
            return {(x.id, y.id) for x, y in edges}
        return _OPERATORS[node.operator](self, *(self.value(operand, bound) for operand in node.operands))

    def _solve(self, group, bound):
        values, previous = [set()] * len(group.operands), None
        while values != previous:
            inner = bound | dict(zip(group.detail[0], values, strict=True))
            values, previous = [self.value(body, inner) for body in group.operands], values
        return values

    def together(self, x, y):
        return self.events[x].thread == self.events[y].thread


def _compose(_, r, s):
    return {(a, d) for a, b in r for c, d in s if b == c}


_OPERATORS = {
    "union": lambda _, *parts: set().union(*parts),
    "intersection": lambda _, r, s: r & s,
    "difference": lambda _, r, s: r - s,
    "sequence": _compose,
    "from": _compose,
    "to": _compose,
    "inverse": lambda _, r: {(y, x) for x, y in r},
    "plus": lambda _, r: set(nx.transitive_closure(nx.DiGraph(r), reflexive=False).edges),
    "domain": lambda _, r: {(x, x) for x, _ in r},
    "product": lambda _, r, s: {(x, y) for x, _ in r for y, _ in s},
    "external": lambda own, r: {pair for pair in r if not own.together(*pair)},
    "internal": lambda own, r: {(x, y) for x, y in r if own.together(x, y) and own.events[x].thread},
}


def confirm_candidate(execution):
    """rf and co are well formed."""
    sources = {}
    for write, read in execution.primitive("rf"):
        assert sources.setdefault(read, write) == write
        assert write.location == read.location and read.read in (write.written, None)
    assert set(sources) == {step for step in execution.events if step.kind in ("R", "RMW")}
    co = set(execution.primitive("co"))
    writes = [step for step in execution.events if step.kind in ("W", "RMW") and execution.model.ordered]
    for a, b in ((a, b) for a in writes for b in writes if a != b and a.location == b.location):
        assert ((a, b) in co) != ((b, a) in co)


def confirm(breach, model=None):
    """Each edge is in the relation that it names, and together they fail the check."""
    axiom, model = breach.axiom, model or breach.execution.model
    relations = Relations(breach.execution)
    confirm_candidate(breach.execution)
    r, through = relations.value(axiom.relation), [step.id for step in breach.through]
    if not through:
        assert axiom.negated and not _fails(axiom.test, r)
        return
    assert set(pairwise(through)) <= r and (axiom.test == "empty" or through[0] == through[-1])
    if axiom.test == "acyclic":
        generating = nx.DiGraph(relations.value(nodes.generator(axiom.relation)))
        assert not any(nx.simple_cycles(generating, len(through) - 2)), "there is a shorter cycle"
    for path in filter(None, (breach.path, breach.also)):
        _confirm_path(path, breach.through[0], breach.through[-1], relations, model)
        assert set(breach.through) <= {step for edge in path for step in (edge.source, edge.target)}
    assert breach.path or len(set(through)) == 1


def _fails(test, r):
    if test == "acyclic":
        return not nx.is_directed_acyclic_graph(nx.DiGraph(r))
    return any(test == "empty" or x == y for x, y in r)


def _confirm_path(path, start, end, relations, model):
    assert [start, *(edge.target for edge in path)] == [*(edge.source for edge in path), end]
    for source, relation, target, parts, _ in path:
        name = relation.removesuffix("^-1")
        pair = (source.id, target.id) if name == relation else (target.id, source.id)
        # A model may define one name more than once.
        meanings = [node for node, known in model.names.items() if known == name]
        meanings.append(nodes.primitive(name) if name in PRIMITIVES else nodes.tagged(name))
        assert name.startswith("(") or any(pair in relations.value(node) for node in meanings), relation
        if parts:
            _confirm_path(parts, source, target, relations, model)
