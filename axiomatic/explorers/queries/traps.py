"""Liveness with no bound on size, as questions of reachability between plain configurations.

The goal is missed exactly if some suspect is reachable and cannot escape. Each of these questions is put
forward and backward at once: the first soon finds a run, and the second is sure to end.

The backward search lets loads read anything until a run depends on that. Under WRA, any write that no other
hides may be the one that stays.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Goal, Nodes
from axiomatic.explorers.machines import SC
from axiomatic.explorers.memory import Memory, State, put
from axiomatic.explorers.queries.liveness import Contents, Liveness, arrived, has_failed, trap_after
from axiomatic.explorers.queries.query import Query
from axiomatic.explorers.queries.suspects import Suspects
from axiomatic.explorers.results import Bounded, FaultError, Proved, Trap
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import READ, UPDATE
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import R, Task, first_answer

_State: TypeAlias = State[Any, Any]


class _Plain(NamedTuple):
    nodes: Nodes
    contents: Contents
    way_in: Trap


def search_traps(question: Liveness, weaker: str | None = None, forward: bool = True) -> Task[Trap | Proved]:
    """Decides the question for finite data, under a model that has a backward search.

    Under another, that of a `weaker` model shows what is unreachable. So the search ends if they agree.
    Without `forward`, the backward search finds the runs as well.
    """
    model = question.model
    entry = _Entry(question, model)
    suspects = yield from entry.prepare()

    def search(query: Query[R], reduce: bool) -> Task[R | Proved | Bounded]:
        backward = _unreachable(query.under(weaker)) if weaker else query.backward(refine=True)
        if not forward:
            return backward
        return first_answer(_reachable(query.under(SC), reduce), backward, query.forward(reduce=reduce))

    # A reduced search may pass a suspect by, but to have left a loop is for good.
    while isinstance(found := (yield from search(entry, reduce=False)), _Plain):
        system = question.system.restarted(found.nodes, found.contents)
        needed = yield from search(_Escape(system, model, suspects), reduce=True)
        if isinstance(needed, Proved):
            return found.way_in
        assert not isinstance(needed, Bounded)
        suspects.clear(found.nodes, needed)
    assert isinstance(found, Proved)
    return found


def _reachable(query: Query[R], reduce: bool) -> Task[R]:
    if isinstance(found := (yield from query.forward(reduce=reduce)), Proved | Bounded):
        raise UnsupportedError(f"{query.model} has no such run")
    return found


def _unreachable(query: Query[R]) -> Task[R | Proved]:
    try:
        if isinstance(found := (yield from query.backward(refine=True)), Proved):
            return found
    except FaultError:
        pass
    raise UnsupportedError(f"{query.model} has a run that may be too weak")


class _Entry(Query[_Plain]):
    """Is a suspect reachable?"""

    def __init__(self, question: Liveness, model: str) -> None:
        super().__init__(question.system, model)
        self.question = question

    def prepare(self) -> Task[Suspects]:
        self.suspects = Suspects(self.question, (yield from self.automata()))
        yield from self.suspects.collect()
        return self.suspects

    def goals(self, automata: Automata) -> Iterator[Goal]:
        yield from automata.failures()
        yield from ((nodes, some) for nodes, several in self.suspects.contents.items() for some in several)

    def is_met(self, memory: Memory[Any, Any], state: _State) -> bool:
        return has_failed(state[0]) or self._contents(memory, state) is not None

    def witness(self, memory: Memory[Any, Any], state: _State, steps: Sequence[Transition]) -> _Plain:
        contents = self._contents(memory, state)
        assert contents is not None
        return _Plain(state[0], contents, trap_after(memory, steps, contents))

    def _contents(self, memory: Memory[Any, Any], state: _State) -> Contents | None:
        for some in self.suspects.contents.get(state[0], ()):
            if (contents := arrived(memory, state, some)) is not None:
                return contents
        return None


class _Escape(Query[Contents]):
    """Can the system meet the goal, or leave a loop? If so, which part of its memory does that rest on?"""

    def __init__(self, system: System, model: str, suspects: Suspects) -> None:
        super().__init__(system, model)
        self.suspects = suspects

    def goals(self, automata: Automata) -> Iterator[Goal]:
        start, loop = self.system.start, self.suspects.loop
        inside = [
            [node for node in automata.resting(n) if loop.get(node) == loop[at]] for n, at in enumerate(start)
        ]
        for thread, incoming in enumerate(automata.incoming):
            outside = [
                node
                for node, edges in incoming.items()
                if self.suspects.escapes(start, put(start, thread, node))
                and any(loop.get(source) == loop[start[thread]] for source, _ in edges)
            ]
            yield from ((nodes, {}) for nodes in product(*put(tuple(inside), thread, outside)))

    def is_met(self, memory: Memory[Any, Any], state: _State) -> bool:
        return self.suspects.escapes(self.system.start, state[0])

    def witness(self, memory: Memory[Any, Any], state: _State, steps: Sequence[Transition]) -> Contents:
        read = {node.cell for _, node, _, _ in steps if node and node.kind in (READ, UPDATE)}
        return {cell: self.system.content(cell) for cell in sorted(read)}

    def _report(self, memory: Memory[Any, Any], state: _State, steps: Sequence[Transition]) -> Contents:
        """A fault is an escape too. The search from the start will report it, with a trace."""
        return self.witness(memory, state, steps)
