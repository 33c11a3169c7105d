"""A few plain configurations, one of which every trap leads to.

Whatever a trap leads to is a trap, and from a plain configuration every model can take the steps of SC. A
thread can leave a loop, which is an SCC of its automaton, only finitely often. So a trap leads to another in
which no thread can leave its loop, and from there into a bottom SCC of SC. One member stands for that SCC.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

from axiomatic.explorers.automata import Automata, Past
from axiomatic.explorers.backward import Nodes
from axiomatic.explorers.cells import load
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memory import Sequential, State
from axiomatic.explorers.queries.liveness import Contents, Liveness, has_failed
from axiomatic.explorers.threads import READ, UPDATE, WRITE, Node
from axiomatic.explorers.values import edges_of
from axiomatic.support.digraphs import components
from axiomatic.support.scheduler import Task

_State: TypeAlias = State[int, Any]


class Suspects:
    def __init__(self, question: Liveness, automata: Automata) -> None:
        self.question, self.automata = question, automata
        self.contents: dict[Nodes, list[Contents]] = {}
        self._onward = {
            node: [node.edge(value).target for value in edges_of(node, automata.domains)]
            for nodes in automata.nodes
            for node in nodes
        }
        self.loop = {node: n for n, nodes in enumerate(components(self._onward)) for node in nodes}
        self._pasts: dict[tuple[int, ...], list[dict[Node, Past]]] = {}
        self._settled: dict[Nodes, list[Contents]] = {}  # These escape under SC, or lead to a suspect.

    def escapes(self, start: Nodes, nodes: Nodes) -> bool:
        """Whether a run that comes from `start` to `nodes` has met the goal, or left a loop."""
        loop = self.loop
        return any(
            loop[a] != loop.get(b) for a, b in zip(start, nodes, strict=True)
        ) or self.question.is_goal(nodes)

    def collect(self) -> Task[None]:
        """Each thread can be run to the head of a loop or to its end, so it is enough to start from those."""
        for nodes in product(*map(self._heads, self.automata.nodes)):
            yield
            if has_failed(nodes) or self.question.is_goal(nodes):
                continue
            if (possible := (yield from self._possible(nodes))) is None:
                continue
            left: list[Contents] = [{}]
            while left:
                some = left.pop()
                whole = {cell: some.get(cell, values[0]) for cell, values in enumerate(possible)}
                left += _without(some, (yield from self._settle(nodes, whole)), possible)
                yield

    def clear(self, nodes: Nodes, contents: Contents) -> None:
        """These configurations can escape."""
        possible = [sorted(domain) for domain in self.automata.domains]
        self.contents[nodes] = [
            rest for some in self.contents[nodes] for rest in _without(some, contents, possible)
        ]

    def _heads(self, nodes: Iterable[Node]) -> list[Node]:
        heads: dict[Node, None] = {}
        for node in nodes:
            onward = self._onward[node]
            again = [head for head in onward if head.pc <= node.pc and self.loop[head] == self.loop[node]]
            heads |= dict.fromkeys(again if onward else [node])
        return list(heads)

    def _possible(self, nodes: Nodes) -> Task[list[list[int]] | None]:
        """By cell, the values that it may hold in a reachable plain configuration. None if there is none."""
        automata, loops = self.automata, tuple(self.loop[node] for node in nodes)
        if loops not in self._pasts:
            self._pasts[loops] = yield from automata.leading_to(nodes)
        pasts = [own[node] for own, node in zip(self._pasts[loops], nodes, strict=True) if node in own]
        if len(pasts) < len(nodes):
            return None
        codes, values = automata.latest(pasts), range(automata.stride)
        return [
            [v for v in values if codes >> automata.code(cell, v) & 1]
            for cell in range(len(automata.domains))
        ]

    def _settle(self, start: Nodes, contents: Contents) -> Task[Contents]:
        """Follows a configuration under SC. Gives the part of `contents` that its fate rests on."""
        explorer = Explorer(Sequential(self.question.system.restarted(start, contents)), reduce=False)
        onward: dict[_State, list[_State]] = {}
        state = yield from explorer.search(
            lambda state: self._known(start, state) is not None,
            lambda source, target: onward.setdefault(source, []).append(target),
        )
        if state is None:
            state = self._suspect(components({state: onward.get(state, ()) for state in explorer.parents})[0])
        needed = self._known(start, state)
        assert needed is not None
        while (parent := explorer.parents[state]) is not None:
            ((_, node, _, _),), _ = explorer.way(parent, state)
            needed = _before(needed, parent, node)
            self._settled.setdefault(parent[0], []).append(needed)
            state = parent
        return needed

    def _known(self, start: Nodes, state: _State) -> Contents | None:
        nodes, memory, _ = state
        if self.escapes(start, nodes):
            return {}
        for some in self._settled.get(nodes, ()):
            if all(load(memory, cell) == value for cell, value in some.items()):
                return some
        return None

    def _suspect(self, bottom: Sequence[_State]) -> _State:
        nodes, memory, _ = bottom[0]
        read = {node.cell for state in bottom for node in state[0] if node.kind in (READ, UPDATE)}
        contents = {cell: load(memory, cell) for cell in sorted(read)}
        for table in (self.contents, self._settled):
            table.setdefault(nodes, []).append(contents)
        return bottom[0]


def _before(needed: Contents, state: _State, node: Node | None) -> Contents:
    """What must hold in `state`, for the step of `node` to go as it did and to leave `needed`."""
    assert node
    if node.kind == WRITE:
        return {cell: value for cell, value in needed.items() if cell != node.cell}
    return {**needed, node.cell: load(state[1], node.cell)} if node.kind in (READ, UPDATE) else needed


def _without(
    some: Contents, removed: Mapping[int, int], possible: Sequence[Iterable[int]]
) -> Iterator[Contents]:
    """Parts that together hold the memories that agree with `some`, but not with `removed`."""
    if any(some.get(cell, value) != value for cell, value in removed.items()):
        yield some
        return
    for cell, value in removed.items():
        if cell not in some:
            yield from ({**some, cell: other} for other in possible[cell] if other != value)
            some = {**some, cell: value}
