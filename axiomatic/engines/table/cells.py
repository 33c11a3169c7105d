"""The ways to choose rf and co for one cell. They depend only on its shape, so most come from a cache.

Events are numbered within the cell, and 0 is its initial write. Columns have these keys:
("rf", read, write), ("co", earlier, later), ("last", write), ("reads", event) and ("writes", event).
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import combinations, product
from math import factorial, prod
from typing import NamedTuple, TypeAlias

from axiomatic.cat.facts import Facts
from axiomatic.engines.factors import Factor, concatenated, listed, multiplied
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import is_half
from axiomatic.graphs.terms import Symbol, opposite
from axiomatic.support.clock import LimitError, tick


class TooLargeError(LimitError):
    def __init__(self) -> None:
        super().__init__("there are too many candidates for a truth table; the sat engine has no such limit")


class Access(NamedTuple):
    """What an event does to a cell. Numbers count from its thread's first access to the cell."""

    number: int
    reads: bool
    writes: bool
    ordered: bool  # It has a place in co. A kernel lock's write has one, though no read reads it.
    before: tuple[int, ...]  # The accesses that are po-before it.
    partner: int | None  # For a read, the write that rmw joins it to.
    half: int | None  # For a read, the write of the same instruction.


# One thread's accesses to a cell: a variant for each combination of them that may execute.
Shape: TypeAlias = tuple[int, tuple[tuple[Access, ...], ...]]
MAX_VARIANTS = 512
_MAX_SOURCES = 1 << 15  # Ways for one thread to read one cell.
_WORTH_KEEPING = 1 << 17  # Larger factors would fill the memory of a long batch.
_LISTING = 50  # Listing one thread's share of one order costs about as much as evaluating this many rows.


def shape_of(events: list[Event], ordered: frozenset[str]) -> Shape:
    """`ordered` names the sets that co orders."""
    roles: list[tuple[int, str, frozenset[object]]] = []  # Each event as reader and writer, and when it is.
    for number, event in enumerate(events):
        when: frozenset[object] = frozenset(event.path)
        if isinstance(event.address, Symbol):  # A condition of its own, which equal addresses share.
            when |= {(event.address,)}
        if event.read:
            roles.append((number, "R", when))
        for tag, condition in event.tags.items():
            if tag == "W" or tag in ordered:
                roles.append((number, tag, when if condition == 1 else when | {condition}))
    variants = []
    for holding in _assignments({when: None for _, _, when in roles if when}):
        present: dict[int, set[str]] = {}
        for number, tag, when in roles:
            if not when or holding[when]:
                present.setdefault(number, set()).add(tag)
        variants.append(tuple([_access(events, number, present, ordered) for number in present]))
    return len(events), tuple(variants)


def _access(events: list[Event], n: int, present: dict[int, set[str]], ordered: frozenset[str]) -> Access:
    tick()
    event, roles = events[n], present[n]
    before, partner, half = [], None, None
    for m in present:
        other = events[m]
        if event.follows(other):
            before.append(m)
        if other.incoming:
            partner = m if partner is None and other.incoming.get("rmw", {}).get(event) == 1 else partner
            half = m if half is None and is_half(other, event) else half
    return Access(n, "R" in roles, "W" in roles, not ordered.isdisjoint(roles), tuple(before), partner, half)


def _assignments(conditions: Iterable[frozenset[object]]) -> list[dict[frozenset[object], bool]]:
    """Truth values for conjunctions of literals, apart from those that are plainly contradictory."""

    def plausible(holding: dict[frozenset[object], bool]) -> bool:
        true = {literal for condition, holds in holding.items() if holds for literal in condition}
        return not any(opposite(*pair) for pair in combinations(true, 2)) and not any(
            condition <= true for condition, holds in holding.items() if not holds
        )

    found: list[dict[frozenset[object], bool]] = [{}]
    for condition in conditions:
        tick()
        found = [
            new for old in found for holds in (True, False) if plausible(new := old | {condition: holds})
        ]
        if len(found) > MAX_VARIANTS:
            raise TooLargeError
    return found


def cell_factor(shapes: tuple[Shape, ...], facts: Facts, has_co: bool, observed: bool, limit: int) -> Factor:
    """All the choices that `facts` do not exclude. Raises TooLargeError if they are more than `limit`."""
    factor = _cached(shapes, facts, has_co, observed, min(limit, _WORTH_KEEPING))
    if factor is None and limit > _WORTH_KEEPING:
        factor = _listing(shapes, facts, has_co, observed, limit)
    if factor is None:
        raise TooLargeError
    return factor


def _listing(
    shapes: tuple[Shape, ...], facts: Facts, has_co: bool, observed: bool, limit: int
) -> Factor | None:
    if _effort(shapes, facts.coherent) > limit:
        return None
    offsets = [1 + sum(count for count, _ in shapes[:n]) for n in range(len(shapes))]
    alternatives, size = [], 0
    for variants in product(*(variants for _, variants in shapes)):
        threads = [
            [_shifted(a, offset) for a in part] for offset, part in zip(offsets, variants, strict=True)
        ]
        accesses = [access for thread in threads for access in thread]
        writes = [access.number for access in accesses if access.writes]
        present: list[Hashable] = [("reads", a.number) for a in accesses if a.reads]
        present += [("writes", a.number) for a in accesses if a.writes or a.ordered]
        for order in _orders([a for a in accesses if a.ordered], facts.coherent, [0]):
            tick()
            finals = [order[-1]] if has_co else writes or [0]
            factors = [
                listed([[*present, *(("co", *pair) for pair in combinations(order, 2))]]),
                listed([("last", write)] for write in finals) if observed else Factor(1, {}),
                *(listed(_sources(thread, order, [0, *writes], facts)) for thread in threads),
            ]
            size += max(_LISTING * len(threads), prod(factor.size for factor in factors))
            if size > limit:
                return None
            alternatives.append(multiplied(factors))
    return concatenated(alternatives)


_cached = lru_cache(maxsize=512)(_listing)


def _effort(shapes: tuple[Shape, ...], coherent: bool) -> int:
    """A quick estimate of the work of listing a cell's orders, in rows."""
    counts = [max(sum(access.ordered for access in part) for part in variants) for _, variants in shapes]
    orders = factorial(sum(counts)) // (prod(map(factorial, counts)) if coherent else 1)
    return _LISTING * len(shapes) * max(orders, prod(len(variants) for _, variants in shapes))


def _shifted(access: Access, offset: int) -> Access:
    number, reads, writes, ordered, before, partner, half = access
    partner, half = (None if n is None else n + offset for n in (partner, half))
    return Access(number + offset, reads, writes, ordered, tuple(n + offset for n in before), partner, half)


def _orders(rest: list[Access], coherent: bool, start: list[int]) -> Iterator[list[int]]:
    tick()
    if not rest:
        yield start
    for access in rest:
        if not (coherent and access.writes and any(a.writes and a.number in access.before for a in rest)):
            yield from _orders([a for a in rest if a is not access], coherent, [*start, access.number])


def _sources(
    thread: list[Access], order: list[int], writes: list[int], facts: Facts
) -> Iterator[list[Hashable]]:
    """The ways for one thread's reads to read from `writes`."""
    place = {number: n for n, number in enumerate(order)}
    own = [access for access in thread if access.writes]
    found: list[dict[int, int]] = [{}]
    for read in (access for access in thread if access.reads):
        later = [write.number for write in own if read.number in write.before]
        options = [w for w in writes if w not in (read.number, read.half)]
        if facts.causal:
            options = [w for w in options if w not in later]
        if facts.coherent:
            low = max((place[w.number] for w in own if w.number in read.before), default=0)
            above = [*later, read.number] if read.writes else later
            high = min((place[w] for w in above), default=len(order))
            update = read.number if read.writes else read.partner
            if facts.atomic and update in place:
                # A pair may be split by writes of its own thread.
                harmless = [] if read.writes else [write.number for write in own]
                low = max(low, *(place[w] for w in writes if w not in harmless and place[w] < place[update]))
            options = [w for w in options if low <= place[w] < high]
        if len(found) * len(options) > _MAX_SOURCES:
            raise TooLargeError
        earlier = read.before if facts.coherent else ()
        found = [
            chosen | {read.number: w}
            for chosen in found
            for w in options
            if all(place[chosen[r]] <= place[w] for r in earlier if r in chosen)
        ]
    return ([("rf", *pair) for pair in chosen.items()] for chosen in found)
