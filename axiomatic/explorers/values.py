"""Finite sets of values for the cells, which the backward search needs before it starts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import TypeAlias

from axiomatic.explorers.cells import ANYWHERE
from axiomatic.explorers.results import InfiniteValuesError
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import LOCAL, READ, UPDATE, Node
from axiomatic.program.analysis import MAX_VALUES, memory_contents
from axiomatic.program.known import listed
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import components
from axiomatic.support.scheduler import SLICE, Task

_MAX_NODES = 40_000

Domains: TypeAlias = list[set[int]]  # By cell, the numbers of its values.


def edges_of(node: Node, domains: Domains) -> Iterable[int]:
    if node.kind in (READ, UPDATE):
        return sorted(domains[node.cell])
    return node.branches() if node.kind == LOCAL else (0,) if node.kind < LOCAL else ()


def infer(system: System, domains: Domains) -> Task[list[list[Node]]]:
    """Grows `domains` until no thread that reads them writes anything else. Gives each thread's nodes."""
    # Each round lengthens by one the chains of writes that a value can derive from.
    rounds, longest_chain = 0, 0.0
    followed: list[dict[Node, set[int]]] = [{start: set()} for start in system.start]
    work = 0
    while True:
        written = set()
        for thread, nodes in enumerate(followed):
            stack = list(nodes)
            while stack:
                node = stack.pop()
                domains += [{system.content(cell)} for cell in range(len(domains), len(system.cells))]
                if node.kind in (READ, UPDATE) and len(nodes[node]) == len(domains[node.cell]):
                    continue
                for value in edges_of(node, domains):
                    if value in nodes[node]:
                        continue
                    nodes[node].add(value)
                    if (result := node.written(value)) is not None:
                        written.add((node.cell, result))
                    if (target := node.edge(value).target) not in nodes:
                        nodes[target] = set()
                        stack.append(target)
                    work += 1
                    if work % SLICE == 0:
                        tick()
                        yield
                if len(nodes) > _MAX_NODES:
                    raise InfiniteValuesError(_culprit(system, thread, nodes, domains))
        new = [(cell, value) for cell, value in sorted(written) if value not in domains[cell]]
        if new and rounds >= longest_chain:
            longest_chain = sum(most_steps(nodes, _writes) for nodes in followed)
        if not new or rounds >= longest_chain:
            return [list(nodes) for nodes in followed]
        rounds += 1
        for cell, value in new:
            domains[cell].add(value)
            if len(domains[cell]) > MAX_VALUES:
                raise InfiniteValuesError(system.cells.name(cell))


def _writes(node: Node, value: int) -> bool:
    return node.written(value) is not None


def most_steps(edges: Mapping[Node, Iterable[int]], counts: Callable[[Node, int], bool]) -> float:
    """The most steps that `counts` on one path of a thread's `edges`; infinite if one is on a cycle."""
    steps = [(node, node.edge(v).target, counts(node, v)) for node, values in edges.items() for v in values]
    successors: dict[Node, list[Node]] = {target: [] for _, target, _ in steps}
    for source, target, _ in steps:
        successors.setdefault(source, []).append(target)
    component = {node: n for n, nodes in enumerate(components(successors)) for node in nodes}
    longest = [0] * len(component)
    for source, target, counted in sorted(steps, key=lambda step: component[step[0]]):
        a, b = component[source], component[target]
        if a == b and counted:
            return inf
        longest[a] = max(longest[a], longest[b] + counted)
    return max(longest, default=0)


def _culprit(system: System, thread: int, nodes: Iterable[Node], domains: Domains) -> str:
    """The variable with the most values. A cell is preferred to the registers that merely copy it."""
    sizes = Counter(name for name, _ in {item for node in nodes for item in node.registers.items()})
    register, size = max(sizes.items(), key=lambda item: item[1], default=("", 0))
    cell = max(range(len(domains)), key=lambda cell: len(domains[cell]), default=None)
    if cell is not None and size <= 4 * len(domains[cell]):
        return system.cells.name(cell)
    return f"{system.program.threads[thread].name}.{register}"


def guessable(system: System) -> Domains:
    """Domains that hold even when reads guess. `infer` would miss a value that justifies itself."""
    cells, contents = system.cells, memory_contents(system.program)
    if any(ANYWHERE in process.footprints for process in system.processes):
        cells.number_all()  # A pointer can reach cells that no operation names.
    domains = []
    for cell, address in enumerate(cells.addresses):
        values = listed(contents(address))
        if not values:
            raise InfiniteValuesError(cells.name(cell))
        domains.append({cells.number(cell, value) for value in sorted(values, key=repr)})
    return domains
