"""The relation algebra for one large execution: events are numbers, and a row is a bit set.

Most rows of a dense relation, such as po or hb, contain a neighbour's. The operators reuse that neighbour's
result, and so take a few steps for each event instead of one for each pair.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from axiomatic.support.clock import tick, ticking
from axiomatic.support.digraphs import members

Masks: TypeAlias = dict[int, int]  # No empty row. A set is the identity relation on its members.
_RECENT = 6  # Rows that a composition looks back on.
_SPARSE = 8  # Edges in a row, up to which they are taken one by one.
_BAND = 1024  # Rows that are transposed at a time.


def lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def joined(rows: Iterable[int]) -> int:
    result = 0
    for row in rows:
        result |= row
    return result


def sources(r: Masks) -> int:
    return joined(1 << x for x in r)


def diagonal(numbers: Iterable[int]) -> Masks:
    return {x: 1 << x for x in numbers}


def union(relations: Iterable[Masks]) -> Masks:
    result: Masks = {}
    for r in relations:
        result |= {x: row | result[x] if x in result else row for x, row in r.items()}
    return result


def intersection(r: Masks, s: Masks) -> Masks:
    return {x: both for x, row in r.items() if (both := row & s.get(x, 0))}


def difference(r: Masks, s: Masks) -> Masks:
    return {x: left for x, row in r.items() if (left := row & ~s[x] if x in s else row)}


def ending_in(r: Masks, targets: int) -> Masks:
    return {x: kept for x, row in r.items() if (kept := row & targets)}


def image(r: Masks, starts: int) -> int:
    return joined(r.get(x, 0) for x in members(starts))


def compose(r: Masks, s: Masks, threads: Sequence[int]) -> Masks:
    """`threads` has each event's, whose rows are likely to contain one another."""
    rows = ending_in(r, sources(s))
    result: Masks = {}
    recent: list[tuple[int, int]] = []
    for _, size, x in ticking(sorted((threads[x], row.bit_count(), x) for x, row in rows.items())):
        row = rows[x]
        if size == 1:
            result[x] = s[row.bit_length() - 1]
            continue
        part, known = next(((part, known) for part, known in recent if part & row == part), (0, 0))
        result[x] = known if part == row else known | image(s, row ^ part)
        recent = [(row, result[x]), *[pair for pair in recent if pair[0] is not part][:_RECENT]]
    return result


def inverse(r: Masks) -> Masks:
    result: Masks = {}
    dense = {x: row for x, row in r.items() if row.bit_count() > _SPARSE}
    for x in r.keys() - dense.keys():
        for y in members(r[x]):
            result[y] = result.get(y, 0) | 1 << x
    for band in {x // _BAND for x in dense}:  # A column of binary digits is a slice of the rows' text.
        tick()
        rows = [dense.get(x, 0) for x in reversed(range(band * _BAND, (band + 1) * _BAND))]
        width = (columns := joined(rows)).bit_length()
        text = "".join(format(row, f"0{width}b") for row in rows)
        for y in members(columns):
            result[y] = result.get(y, 0) | int(text[width - 1 - y :: width], 2) << band * _BAND
    return result


def components(r: Masks) -> Iterator[int]:
    """The strongly connected components of the events with a row, each after those that it reaches.

    This is Gabow's path-based search. Each boundary is the set of the events below it on the stack.
    """
    unseen, stack = sources(r), 0
    boundaries: list[int] = []
    calls = [(-1, 0)]  # The successors of each event on the path, and the stack before it.
    while unseen or len(calls) > 1:
        onward, below = calls[-1]
        if onward := onward & unseen:
            bit = onward & -onward
            row = r[bit.bit_length() - 1]
            calls.append((row, stack))
            boundaries.append(stack)
            unseen, stack = unseen ^ bit, stack | bit
            while row & boundaries[-1]:
                boundaries.pop()
            continue
        calls.pop()
        if boundaries[-1] == below:
            yield stack ^ below
            stack = boundaries.pop()


def closure(r: Masks) -> Masks:
    result: Masks = {}
    passable = sources(r)
    for component in components(r):
        inside = list(members(component))
        reach = joined(r[x] for x in inside)
        pending = reach & passable & ~component
        while pending:
            onward = result[y := lowest(pending)]
            reach, pending = reach | onward, pending & ~(onward | 1 << y)
        result |= dict.fromkeys(inside, reach)
    return result


def cycles(r: Masks) -> Iterator[int]:
    """The components that have a cycle."""
    return (component for component in components(r) if r[lowest(component)] & component)


class Paths:
    """Shortest paths in r, whose inverse is `back`."""

    def __init__(self, r: Masks, back: Masks) -> None:
        self.r, self.back = r, back
        self._images: dict[tuple[bool, int], int] = {}

    def between(self, start: int, end: int) -> list[int]:
        """The events of a path of one edge or more, which must exist."""
        if self.r[start] >> end & 1:
            return [start, end]
        ahead, behind = [self.r[start]], [self.back[end]]  # What each number of steps reaches first.
        while not (met := ahead[-1] & behind[-1]):
            layers = min(ahead, behind, key=lambda side: side[-1].bit_count())
            layers.append(self._image(layers is ahead, layers[-1]) & ~joined(layers))
        path = [lowest(met)]
        for layer in reversed(ahead[:-1]):
            path.insert(0, lowest(self.back[path[0]] & layer))
        for layer in reversed(behind[:-1]):
            path.append(lowest(self.r[path[-1]] & layer))
        return [start, *path, end]

    def _image(self, forward: bool, starts: int) -> int:
        """The layers of different searches are much alike, so their aligned halves are remembered."""
        if starts.bit_count() <= _SPARSE:
            return image(self.r if forward else self.back, starts)
        if (forward, starts) not in self._images:
            last = starts.bit_length() - 1
            level = (last ^ lowest(starts)).bit_length() - 1
            middle = last >> level << level
            high = starts >> middle << middle
            self._images[forward, starts] = self._image(forward, high) | self._image(forward, starts ^ high)
        return self._images[forward, starts]
