"""Kinds of event, and the model's sets that each is in."""

from functools import cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.nodes import Node
from axiomatic.program import ops
from axiomatic.proofs.robustness.monitor.relations import factors


class Kind(NamedTuple):
    """All that a model's sets can ask about an event."""

    tags: ops.Tags
    links: frozenset[str] = frozenset()  # Those of rmw and amo that join it to its update's other half.
    other_half: ops.Tags = frozenset()
    located: bool = True
    reserved: bool = False  # It is a load-linked or a store-conditional.

    def rank(self) -> tuple[object, ...]:
        """An order that is the same in every process, and so leads to the same witness."""
        return tuple(sorted(field) if isinstance(field, frozenset) else field for field in self)


def kinds_of(op: ops.Op, tags: tuple[ops.Tags, ...]) -> list[Kind]:
    """For one of the operation's outcomes."""
    if isinstance(op, ops.Update) and len(tags) == 2:
        links = frozenset({"rmw"} if op.exclusive else {"rmw", "amo"})
        return [Kind(tags[0], links, tags[1]), Kind(tags[1], links, tags[0])]
    reserved = isinstance(op, ops.StoreConditional) or (isinstance(op, ops.Load) and op.reserves)
    return [Kind(own, located=ops.address_of(op) is not None, reserved=reserved) for own in tags]


@cache
def is_member(members: Node, kind: Kind) -> bool | None:
    """None if that takes more than the event's own instruction to tell."""
    if members.operator == "primitive":
        return None if members.detail == "FW" else members is nodes.IDENTITY or members.detail in kind.tags
    if members.operator == "domain":
        return _has_other_half(members.operands[0], kind)
    if not all(operand.diagonal for operand in members.operands):
        return None
    parts = [is_member(operand, kind) for operand in members.operands]
    match members.operator:
        case "union":
            return True if True in parts else None if None in parts else False
        case "intersection" | "from" | "to":
            return _all(parts)
        case "difference":
            return _all([parts[0], None if parts[1] is None else not parts[1]])
    return None


def _all(parts: list[bool | None]) -> bool | None:
    return False if False in parts else None if None in parts else True


def _has_other_half(r: Node, kind: Kind) -> bool | None:
    """Whether r, which may join the halves of an update, has an edge from the event."""
    backward = r.operator == "inverse"
    steps = factors(r.operands[0])[::-1] if backward else factors(r)
    links = [step for step in steps if not step.diagonal]
    if len(links) != 1 or links[0].operator != "primitive" or links[0].detail not in ("rmw", "amo"):
        return None
    if kind.reserved and links[0].detail == "rmw":
        return None
    if links[0].detail not in kind.links or ("W" in kind.tags) != backward:
        return False
    at, other = steps.index(links[0]), Kind(kind.other_half, kind.links, kind.tags)
    return _all([is_member(step, kind if n < at else other) for n, step in enumerate(steps) if n != at])
