"""The values of cat expressions while a model is compiled, and the operations on sets of them.

Sets of events and relations are not known yet: they are nodes. So mapping a function over one gives a
`Family`, which holds the function's result for a symbolic element, and a `with … from` becomes a choice.
"""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias

from axiomatic.cat import bell, nodes
from axiomatic.cat.nodes import Node
from axiomatic.support.limits import MAX_STEPS

Kind: TypeAlias = Literal["set", "relation"] | None  # None fits both.
Over: TypeAlias = Literal["elements", "locations"]


class CatError(Exception):
    """A fault in an expression. The compiler adds the position."""


class Events(NamedTuple):
    """A set of events or a relation."""

    node: Node
    kind: Kind


class Element(NamedTuple):
    """One event or pair, as the set or relation that holds it alone."""

    singleton: Events


class Tag(NamedTuple):
    name: str  # With its quote.


class Tuple(NamedTuple):
    items: tuple[Any, ...]


class Members(NamedTuple):
    """A set that is known outright: of tags, of relations, or of sets of those."""

    items: tuple[Any, ...]


class Family(NamedTuple):
    """The set of `body`, for `variable` ranging over the elements of `domain`, or its location classes."""

    variable: Node
    over: Over
    domain: Node
    body: Any


class Linearisations(NamedTuple):
    events: Node
    base: Node


class Cross(NamedTuple):
    """Every union of one relation from each of `sets`."""

    sets: Any


NOTHING = Events(nodes.EMPTY, None)


def of_node(node: Node) -> Events:
    return NOTHING if node is nodes.EMPTY else Events(node, "set" if node.diagonal else "relation")


def events(value: Any, kind: Kind = None) -> Events:
    if isinstance(value, Members) and not value.items:
        return NOTHING
    if not isinstance(value, Events):
        raise CatError(f"expected a {kind or 'set or a relation'}")
    if kind and value.kind not in (kind, None):
        hint = "; [S] turns a set into a relation" if kind == "relation" else ""
        raise CatError(f"expected a {kind}, but this is a {value.kind}{hint}")
    return value


def unwrapped(value: Any) -> Any:
    """An element as the set or relation that holds it alone, and any other value as it is."""
    return value.singleton if isinstance(value, Element) else value


def relation(value: Any) -> Node:
    return events(value, "relation").node


def event_set(value: Any) -> Node:
    return events(value, "set").node


def is_empty(value: Any) -> bool:
    if isinstance(value, Members):
        return not value.items
    return isinstance(value, Events) and value.node is nodes.EMPTY


def members(items: list[Any]) -> Any:
    if items and all(isinstance(item, Element) for item in items):
        return pointwise(nodes.union, [item.singleton for item in items])
    return Members(tuple(dict.fromkeys(items)))


def pointwise(operator: Callable[..., Node], values: list[Any]) -> Events:
    kinds = {events(value).kind for value in values} - {None}
    if len(kinds) > 1:
        raise CatError("a set and a relation cannot be combined; [S] turns a set into a relation")
    return Events(operator(*(events(value).node for value in values)), kinds.pop() if kinds else None)


def as_family(value: Any) -> Family:
    if isinstance(value, Family):
        return value
    domain = events(value)
    variable = nodes.variable(domain.kind == "set")
    return Family(variable, "elements", domain.node, Element(Events(variable, domain.kind)))


def over_all(operator: str, family: Family, body: Node, *identity: object) -> Node:
    """`each` is the union of the bodies; `some` is the body for one element, chosen for each `identity`."""
    detail = (family.variable,), family.over, *identity
    return nodes.node(operator, family.domain, body, detail=detail, diagonal=body.diagonal)


def cross(sets: Any) -> Any:
    if isinstance(sets, Members) and all(isinstance(item, Members) for item in sets.items):
        if prod(len(item.items) for item in sets.items) * len(sets.items) > MAX_STEPS:
            raise CatError(f"this product has more than {MAX_STEPS:,} terms")
        picks = product(*(item.items for item in sets.items))
        return members([pointwise(nodes.union, list(pick)) for pick in picks])
    return Cross(sets)


def chosen(options: Any) -> Any:
    """What `with x from options` binds x to. Each call makes an independent choice."""
    if isinstance(options, Linearisations):
        order = nodes.node("order", options.events, nodes.plus(options.base), detail=object())
        return Events(order, "relation")
    if isinstance(options, Cross) and isinstance(options.sets, Members):
        return pointwise(nodes.union, [chosen(item) for item in options.sets.items])
    if isinstance(options, Cross):
        family = as_family(options.sets)
        body = events(chosen(family.body))
        return Events(over_all("each", family, body.node), body.kind)
    if isinstance(options, Members):
        return pointwise(_either, list(options.items))
    family = as_family(options)
    body = events(unwrapped(family.body))
    choice = Events(over_all("some", family, body.node, object()), body.kind)
    return Element(choice) if isinstance(family.body, Element) else choice


def _either(*options: Node) -> Node:
    return nodes.node("either", *options, detail=object(), diagonal=all(o.diagonal for o in options))


def _pair(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, Tuple) or len(value.items) != 2:
        raise CatError("expected two arguments")
    return value.items


def _linearisations(value: Any) -> Linearisations:
    members, base = _pair(value)
    return Linearisations(event_set(members), relation(base))


def _classes(value: Any) -> Family:
    variable = nodes.variable(is_set=True)
    return Family(variable, "locations", event_set(value), Events(variable, "set"))


def tagged(tag: Any) -> Events:
    if not isinstance(tag, Tag):
        raise CatError("expected a tag")
    return Events(nodes.tagged(tag.name), "set")


def scope(tag: Any) -> Events:
    return Events(bell.scope(tagged(tag).node.detail), "relation")


BUILTINS: dict[str, Callable[[Any], Any]] = {
    "domain": lambda r: Events(nodes.domain(relation(r)), "set"),
    "range": lambda r: Events(nodes.domain(nodes.inverse(relation(r))), "set"),
    "different-values": lambda r: Events(nodes.node("different-values", relation(r)), "relation"),
    "linearisations": _linearisations,
    "classes-loc": _classes,
    "cross": cross,
    "tag2events": tagged,
    "tag2scope": scope,
    "tag2level": scope,
    "fromto": lambda fences: Events(bell.from_to(event_set(fences)), "relation"),
}
