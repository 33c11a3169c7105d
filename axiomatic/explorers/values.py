"""Finite sets of values for the cells, which the backward search needs before it starts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from math import inf, prod
from typing import TypeAlias

from axiomatic.explorers.dataflow import ANYWHERE
from axiomatic.explorers.results import InfiniteValuesError
from axiomatic.explorers.search import SLICE, Task
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import LOCAL, READ, UPDATE, Node
from axiomatic.program import flow
from axiomatic.program.expressions import OPERATORS, Apply, Expr, Register, Value
from axiomatic.program.ops import Assign, Choose, Effect, Jump, Load, Store, Update
from axiomatic.program.program import Thread
from axiomatic.support.clock import tick

MAX_VALUES = 256
_MAX_NODES = 40_000

Domains: TypeAlias = list[set[int]]  # By cell, the numbers of its values.
_Values: TypeAlias = frozenset[Value] | None  # None: any.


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
                domains += [{0} for _ in range(len(domains), len(system.cells))]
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
    import networkx

    steps = [(node, node.edge(v).target, counts(node, v)) for node, values in edges.items() for v in values]
    graph: networkx.DiGraph[Node] = networkx.DiGraph()
    graph.add_edges_from(step[:2] for step in steps)
    # Components come after all that they can reach.
    component = {n: i for i, nodes in enumerate(networkx.strongly_connected_components(graph)) for n in nodes}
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
    """Domains that hold even when reads guess, so that a value can justify itself.

    `infer` starts from the initial values and would miss those. This starts from all values, and narrows.
    """
    cells = system.cells
    if any(ANYWHERE in process.footprints for process in system.processes):
        for name in system.program.variables:  # A pointer can reach cells that no operation names.
            cells.variable_mask(name)
    memory: list[_Values] = [None] * len(cells)
    counters = [_counters(thread) for thread in system.program.threads]
    registers: list[dict[Register, _Values]] = [
        {target: None for op in process.code.ops if (target := flow.target_of(op))}
        for process in system.processes
    ]
    for _ in range(len(cells) + sum(map(len, registers)) + 1):
        tick()
        stored: list[_Values] = [frozenset(values[:1]) for values in cells.values]
        for index, (thread, process) in enumerate(zip(system.program.threads, system.processes, strict=True)):
            initial = dict(thread.registers)
            known = {name: frozenset({value}) for name, value in initial.items()} | registers[index]
            assigned: dict[Register, _Values] = {r: frozenset({initial.get(r, 0)}) for r in registers[index]}
            for op, mask in zip(process.code.ops, process.footprints, strict=True):
                touched = [cell for cell in range(len(cells)) if mask >> cell & 1]
                values: list[_Values] = []
                if isinstance(op, Load | Update):
                    values = [memory[cell] for cell in touched]
                elif isinstance(op, Choose) and op.high - op.low >= MAX_VALUES:
                    values = [None]
                elif isinstance(op, Choose):
                    values = [frozenset(range(op.low, op.high + 1))]
                elif isinstance(op, Assign | Effect) and op.value is not None:
                    values = [_evaluate(op.value, known)]
                if target := flow.target_of(op):
                    assigned[target] = _union([assigned[target], *values])
                if isinstance(op, Store | Update):
                    for cell in touched:
                        stored[cell] = _union([stored[cell], _evaluate(op.value, known)])
            registers[index] = assigned | counters[index]
        memory = stored
    domains = []
    for cell, found in enumerate(memory):
        if found is None:
            raise InfiniteValuesError(cells.name(cell))
        domains.append({cells.number(cell, value) for value in sorted(found, key=repr)})
    return domains


def _counters(thread: Thread) -> dict[Register, _Values]:
    """The registers that the thread's own tests keep finite. It is run with all that it reads unknown."""
    code = thread.code
    start: dict[Register, _Values] = {name: frozenset({value}) for name, value in thread.registers}
    taken = dict(start)
    stack, seen = [(0, start)], set[object]()
    while stack:
        tick()
        pc, known = stack.pop()
        if pc == len(code.ops) or (key := (pc, frozenset(known.items()))) in seen:
            continue
        seen.add(key)
        if len(seen) > _MAX_NODES:
            return {}
        op, following = code.ops[pc], flow.successors(code, pc)
        if target := flow.target_of(op):
            value = _evaluate(op.value, known) if isinstance(op, Assign) else None
            taken[target] = _union([taken.get(target, frozenset({0})), value])
            known = {**known, target: taken[target] and value}
        elif isinstance(op, Jump) and (tests := _evaluate(op.condition, known)):
            following = tuple(code.labels[op.label] if test != 0 else pc + 1 for test in tests)
        stack += [(after, known) for after in following]
    return {name: values for name, values in taken.items() if values is not None}


def _union(parts: Sequence[_Values]) -> _Values:
    values = frozenset(value for part in parts for value in part or ())
    return None if None in parts or len(values) > MAX_VALUES else values


def _evaluate(expression: Expr, registers: dict[Register, _Values]) -> _Values:
    if isinstance(expression, str):
        return registers.get(expression, frozenset({0}))
    if not isinstance(expression, Apply):
        return frozenset({expression})
    name, operands = expression.operator, [_evaluate(operand, registers) for operand in expression.operands]
    finite = [operand for operand in operands if operand is not None]
    if len(finite) == len(operands) and prod(map(len, finite)) <= MAX_VALUES**2:
        return _union([frozenset(OPERATORS[name](*values) for values in product(*finite))])
    if name in ("?:", "select"):
        return _union(operands[1:])
    if name in ("<", "<=", "u<", "u<=", "==", "!=", "!", "&&", "||"):
        return frozenset({0, 1})
    limit = expression.operands[-1]
    if isinstance(limit, int) and 0 < limit <= MAX_VALUES and name in ("%", "u%", "&"):
        return frozenset(range(1 - limit if name == "%" else 0, limit + (name == "&")))
    return None
