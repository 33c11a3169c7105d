"""Evaluates a model's nodes on candidate executions, on demand and each at most once."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, Generic, TypeAlias, TypeVar

from axiomatic.cat.model import Axiom, Model, cheapest_form
from axiomatic.cat.nodes import Node
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import (
    FALSE,
    MAYBE,
    TRUE,
    Bit,
    Relation,
    Row,
    diagonal,
    mapped,
    same,
    some,
    where,
)
from axiomatic.graphs.candidates import Threads
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.logic import DIRECT, Logic
from axiomatic.support.clock import tick

# The values of the variables in force, and of the nodes that mention them. Under _WITHIN: the elements
# that the enclosing `each` nodes stand at, and where those elements are present.
Scope: TypeAlias = dict[Any, Any]
Picks: TypeAlias = dict[Hashable, dict[Any, Bit]]
_WITHIN = "within"
T = TypeVar("T", bound=Threads, covariant=True)


class Evaluator(Generic[T]):
    """Without `picks`, it leaves the model's choices open and records their options in `plan`.

    `names` promises that the base has no other tags and dependencies, so that what needs one is skipped.
    """

    def __init__(
        self, base: T, logic: Logic = DIRECT, picks: Picks | None = None, names: set[str] | None = None
    ) -> None:
        self.base, self.logic, self.picks, self.names = base, logic, picks, names
        self.executed = base.executed
        self.plan: dict[Hashable, list[Any]] = {}
        self._memo: dict[Node, Any] = {}
        self._needed: dict[Hashable, Bit] = {}
        self._well_chosen: Bit = TRUE

    def holds(self, axiom: Axiom) -> Bit:
        cyclic, node = cheapest_form(axiom.test, axiom.relation)
        r = self.value(node)
        fails = r and (self.logic.cyclic(r, self.executed) if cyclic else algebra.nonempty(r, self.executed))
        return fails or FALSE if axiom.negated else ~(fails or FALSE)

    def well_chosen(self, model: Model, plan: dict[Hashable, list[Any]]) -> Bit:
        """Whether each `with … from` picked a real option, and None exactly when it had nothing to pick."""
        for choice in model.choices:
            self.value(choice)
        for key in plan:
            assert self.picks is not None
            self._well_chosen &= same(self.picks[key].get(None, FALSE), ~self._needed.get(key, FALSE))
        return self._well_chosen

    def value(self, node: Node, scope: Scope | None = None) -> Relation:
        memo = scope if scope is not None and node.free else self._memo
        result: Relation | None = memo.get(node)
        if result is None:
            if node.needs and self.names is not None and node.needs.isdisjoint(self.names):
                result = {}
            elif node.cost == 0 and self._parts:
                result = {}
                for part in self._parts:
                    known = part._memo.get(node)  # Most threads have been seen in an earlier test.
                    result |= part.value(node) if known is None else known
            else:
                rule = getattr(self, node.method)
                result = rule(node, scope if node.free else None, *node.operands)
            memo[node] = result
        return result

    def row(self, node: Node, x: Event, scope: Scope | None = None) -> Row:
        return self.value(node, scope).get(x, {})

    def edge(self, node: Node, x: Event, y: Event, scope: Scope | None = None) -> Bit:
        return self.row(node, x, scope).get(y, FALSE)

    @cached_property
    def _parts(self) -> list["Evaluator[Threads]"]:
        parts = self.base.parts()
        return [
            _alone(p)
            if isinstance(p, UnrolledThread)
            else Evaluator(Threads(p, self.base), self.logic, names=self.names)
            for p in parts
        ]

    def _both(self, a: Node, b: Node, scope: Scope | None) -> tuple[Relation, Relation]:
        """Both operands, unless one is empty: then the dearer one is not evaluated."""
        if b.cost == 0:
            second = self.value(b)
            return second and self.value(a, scope), second
        first = self.value(a, scope)
        return first, first and self.value(b, scope)

    def _primitive(self, node: Node, _: None) -> Relation:
        return self.base.primitive(node.detail)

    def _union(self, _: Node, scope: Scope | None, *parts: Node) -> Relation:
        found = [r for part in parts if (r := self.value(part, scope))]
        return found[0] if len(found) == 1 else algebra.union(found)

    def _intersection(self, _: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        if b.operator == "sequence" and b.cost and b not in self._memo:
            wanted = self.value(a, scope)
            r, s = self._both(b.operands[0], b.operands[1], scope) if wanted else ({}, {})
            return algebra.compose_within(wanted, r, s, self.executed)
        r, s = self._both(a, b, scope)
        return r and s and algebra.intersection(r, s)

    def _difference(self, _: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        r = self.value(a, scope)
        return r and algebra.difference(r, self.value(b, scope))

    def _sequence(self, _: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        r, s = self._both(a, b, scope)
        return r and s and algebra.compose(r, s, self.executed)

    def _from(self, _: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        members, r = self._both(a, b, scope)
        return members and r and algebra.starting_in(members, r)

    def _to(self, _: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        r, members = self._both(a, b, scope)
        return r and members and algebra.ending_in(r, members)

    def _product(self, _: Node, scope: Scope | None, a: Node, b: Node) -> Relation:
        return algebra.product(*self._both(a, b, scope))

    def _inverse(self, _: Node, scope: Scope | None, r: Node) -> Relation:
        return algebra.inverse(self.value(r, scope))

    def _external(self, _: Node, scope: Scope | None, r: Node) -> Relation:
        return algebra.external(self.value(r, scope))

    def _internal(self, _: Node, scope: Scope | None, r: Node) -> Relation:
        return algebra.internal(self.value(r, scope))

    def _domain(self, _: Node, scope: Scope | None, r: Node) -> Relation:
        return algebra.domain(self.value(r, scope), self.executed)

    def _plus(self, _: Node, scope: Scope | None, operand: Node) -> Relation:
        r = self.value(operand, scope)
        return r and self.logic.closure(r, self.executed)

    def _different_values(self, _: Node, scope: Scope | None, operand: Node) -> Relation:
        r, carried = self.value(operand, scope), self.base.carried
        equal = {
            x: {y: some(bit & carried(y).get(v, FALSE) for v, bit in carried(x).items()) for y in row}
            for x, row in r.items()
        }
        return algebra.difference(r, equal)

    def _fixpoint(self, node: Node, scope: Scope | None, *bodies: Node) -> list[Relation]:
        variables, monotone = node.detail

        def step(index: int, current: list[Relation]) -> Relation:
            return self.value(bodies[index], bindings(scope) | dict(zip(variables, current, strict=True)))

        if monotone:
            return self.logic.least_fixpoint(step, len(bodies))
        return self.logic.iterate(step, len(bodies), self.executed)

    def _component(self, node: Node, scope: Scope | None, group: Node) -> Relation:
        memo = scope if scope is not None and group.free else self._memo
        if group not in memo:
            memo[group] = self._fixpoint(group, scope, *group.operands)
        solution: Relation = memo[group][node.detail]
        return solution

    def _elements(self, node: Node, scope: Scope | None) -> Iterator[tuple[Hashable, Bit, Scope]]:
        """What the node's variable ranges over: each element, where it is present, and the scope inside."""
        (variable,), over = node.detail[:2]
        domain = self.value(node.operands[0], scope)
        parts: dict[Hashable, Relation]
        if over == "locations":
            parts = {c: algebra.intersection(domain, diagonal(row)) for c, row in self.base.by_cell.items()}
        else:
            parts = {(x, y): {x: {y: bit}} for x, row in domain.items() for y, bit in row.items()}
        outer, needed = within(scope)
        for key, part in parts.items():
            tick()
            if present := algebra.nonempty(part, self.executed):
                value = part if over == "locations" else mapped(part, lambda _: TRUE)
                inner = {variable: value, _WITHIN: ((*outer, key), needed & present)}
                yield key, present, bindings(scope) | inner

    def _each(self, node: Node, scope: Scope | None, _: Node, body: Node) -> Relation:
        elements = self._elements(node, scope)
        return algebra.union(where(present, self.value(body, inner)) for _, present, inner in elements)

    def _some(self, node: Node, scope: Scope | None, _: Node, body: Node) -> Relation:
        elements = list(self._elements(node, scope))
        picked = self._pick(node, scope, {key: present for key, present, _ in elements})
        return algebra.union(
            where(picked.get(key, FALSE), self.value(body, inner)) for key, _, inner in elements
        )

    def _either(self, node: Node, scope: Scope | None, *operands: Node) -> Relation:
        options = [self.value(operand, scope) for operand in operands]

        def differ(r: Relation, s: Relation) -> Bit:
            tick()
            apart = algebra.union([algebra.difference(r, s), algebra.difference(s, r)])
            return algebra.nonempty(apart, self.executed)

        # They are a set, so one that equals an earlier one is no further option.
        new = {n: algebra.every(differ(r, s) for s in options[:n]) for n, r in enumerate(options)}
        picked = self._pick(node, scope, new)
        return algebra.union(where(picked.get(n, FALSE), r) for n, r in enumerate(options))

    def _order(self, node: Node, scope: Scope | None, events: Node, closed_base: Node) -> Relation:
        members, base = self.value(events, scope), self.value(closed_base, scope)
        inside = {x: members[x][x] & self.executed.get(x, TRUE) for x in self.base.events if x in members}
        order: Relation = {}
        for x, y in combinations(inside, 2):
            picked = self._pick((node, x, y), scope, {(x, y): TRUE, (y, x): TRUE}, inside[x] & inside[y])
            for pair, bit in picked.items():
                if pair and bit:
                    order.setdefault(pair[0], {})[pair[1]] = bit
        unmet = algebra.difference(algebra.starting_in(members, algebra.ending_in(base, members)), order)
        self._well_chosen &= ~(
            self.logic.cyclic(order, self.executed) | algebra.nonempty(unmet, self.executed)
        )
        return order

    def _pick(self, what: Hashable, scope: Scope | None, options: dict[Any, Bit], when: Bit = TRUE) -> Any:
        elements, needed = within(scope)
        key, needed = (what, elements), needed & when
        if self.picks is None:
            self.plan[key] = [*options] if options and needed == TRUE else [None, *options]
            return dict.fromkeys(options, MAYBE)
        picked = self.picks.get(key, {})
        self._needed[key] = needed
        self._well_chosen &= ~needed | some(
            picked.get(option, FALSE) & bit for option, bit in options.items()
        )
        return picked


def _alone(run: UnrolledThread) -> Evaluator[Threads]:
    """The evaluator for a straight thread, which keeps its results from one test to the next."""
    evaluator: Evaluator[Threads] | None = run.cache.get(Evaluator)
    if evaluator is None:
        evaluator = run.cache[Evaluator] = Evaluator(Threads([run]), names=run.names)
    return evaluator


def within(scope: Scope | None) -> tuple[tuple[Hashable, ...], Bit]:
    elements, needed = (scope or {}).get(_WITHIN, ((), TRUE))
    return elements, needed


def bindings(scope: Scope | None) -> Scope:
    return {key: v for key, v in (scope or {}).items() if key is _WITHIN or key.operator == "variable"}
