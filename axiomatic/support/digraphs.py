"""Plain graph algorithms, for the paths on which importing networkx would cost more than the work."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from axiomatic.support.clock import tick

V = TypeVar("V")
_MANY = 64  # Vertices, from which on a search is worth a look at the clock.


def components(successors: Mapping[V, Iterable[V]]) -> list[list[V]]:
    """Tarjan's strongly connected components, each after those that it reaches. Only keys are vertices."""
    found: list[list[V]] = []
    stack: list[V] = []
    low: dict[V, int] = {}
    finished = len(successors)
    for root in successors:
        if root in low:
            continue
        low[root] = len(stack)
        calls = [(root, len(stack), iter(successors[root]))]
        stack.append(root)
        while calls:
            vertex, depth, onward = calls[-1]
            for other in onward:
                if other in low:
                    low[vertex] = min(low[vertex], low[other])
                elif other in successors:
                    low[other] = len(stack)
                    calls.append((other, len(stack), iter(successors[other])))
                    stack.append(other)
                    break
            else:
                calls.pop()
                if low[vertex] == depth:
                    found.append(stack[depth:])
                    low.update(dict.fromkeys(stack[depth:], finished))
                    del stack[depth:]
                else:
                    low[calls[-1][0]] = min(low[calls[-1][0]], low[vertex])
    return found


def reached(successors: Callable[[V], Iterable[V]], roots: Iterable[V]) -> list[V]:
    """The roots and all that they lead to, breadth first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for vertex in found:
        for other in successors(vertex):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def shortest_path(successors: Callable[[V], Iterable[V]], start: V, end: V) -> list[V]:
    """The vertices of a path of one edge or more, so a cycle if `end` is `start`. Empty if there is none."""
    paths = {start: [start]}
    queue = [start]
    for vertex in queue:
        if len(queue) > _MANY:
            tick()
        for other in successors(vertex):
            if other == end:
                return [*paths[vertex], end]
            if other not in paths:
                paths[other] = [*paths[vertex], other]
                queue.append(other)
    return []


def reachable(rows: list[int], through: int = -1) -> list[int]:
    """The transitive closure of a graph of bit sets, by paths whose inner vertices are in `through`."""
    for y in range(len(rows)):
        if through >> y & 1 and (onward := rows[y]):
            tick()
            bit = 1 << y
            rows = [row | onward if row & bit else row for row in rows]
    return rows


def members(bits: int) -> Iterator[int]:
    tick()
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
