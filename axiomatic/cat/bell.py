"""What a bell file declares, and the sets and relations that come of it.

Scopes, levels, regions and the labels of fences reach the engines as tags, which targets/annotations.py
gives to events. So no engine has to know of them.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.nodes import Node
from axiomatic.program.placement import PARTIAL
from axiomatic.support.limits import MAX_THREADS

LEVEL, PARENT = "level", "parent level"  # The numberings of a level tree. A scope's tag names its own.
MAX_NUMBER = (1 << MAX_THREADS.bit_length()) - 1
MAX_PARTIAL_FENCES = 16  # In one thread.


class Bell(NamedTuple):
    # For R, W, RMW and F: each way to annotate one, as the choices for each position.
    instructions: Mapping[str, tuple[tuple[tuple[str, ...], ...], ...]] = {}
    defaults: Mapping[str, frozenset[str]] = {}  # The annotations of an instruction that has none.
    enums: Mapping[str, tuple[str, ...]] = {}
    wider: Mapping[str, str] = {}  # The scope just above each.


def member_tag(numbering: str) -> str:
    return f"$in {numbering}"


def number_tags(numbering: str, number: int) -> Iterator[str]:
    """A tag for being numbered, and one for each binary 1 of the number."""
    yield member_tag(numbering)
    yield from (f"$bit {n} of {numbering}" for n in range(number.bit_length()) if number >> n & 1)


def _threads_with(tag: str) -> Node:
    """By thread, so that it has the fences that a repair tries too."""
    return nodes.domain(nodes.sequence(nodes.INT, nodes.tagged(tag)))


def same_number(first: str, second: str) -> Node:
    """From an event to those whose number in `second` is its number in `first`."""
    (a, b), *bits = (
        tuple(map(_threads_with, tags))
        for tags in zip(number_tags(first, MAX_NUMBER), number_tags(second, MAX_NUMBER), strict=True)
    )
    unequal = [nodes.product(x, nodes.difference(b, y)) for x, y in bits]
    unequal += [nodes.product(nodes.difference(a, x), y) for x, y in bits]
    return nodes.difference(nodes.product(a, b), nodes.union(*unequal))


def scope(tag: str) -> Node:
    """Between the events in one instance of a scope or a level."""
    return same_number(tag, tag)


def region(tag: str) -> Node:
    accesses = nodes.tagged(member_tag(tag))
    initial = nodes.intersection(nodes.primitive("IW"), nodes.domain(nodes.sequence(nodes.LOC, accesses)))
    return nodes.union(accesses, initial, nodes.tagged(tag))


def fence_tags(number: int) -> tuple[str, str, str]:
    """Of what a thread's fence with labels orders first, of that fence, and of what it orders second."""
    return f"$before {number}", f"$fence {number}", f"$after {number}"


TOTAL_FENCES = nodes.difference(nodes.primitive("F"), nodes.tagged(PARTIAL))


def from_to(fences: Node) -> Node:
    """The pairs that these fences order."""
    parts = [(nodes.IDENTITY, TOTAL_FENCES, nodes.IDENTITY)]
    for number in range(MAX_PARTIAL_FENCES):
        before, fence, after = map(nodes.tagged, fence_tags(number))
        parts.append((before, fence, after))
    return nodes.union(
        *(nodes.sequence(x, nodes.PO, nodes.intersection(f, fences), nodes.PO, y) for x, f, y in parts)
    )
