"""Termination under SC when all that is assumed is that every thread keeps running.

A fair run that does not end stays in one SCC of the states. There each thread has stopped, or has a step.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memory import Sequential, State
from axiomatic.explorers.queries.liveness import has_failed
from axiomatic.explorers.results import Lasso, Place, Proved
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import BLOCKED, HALTED, UPDATE, Node, Watch
from axiomatic.program.ops import MAY_SUCCEED, WRONG_GUESS, Assume, Choose
from axiomatic.program.program import Program
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import components, reached, shortest_path
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task

_State: TypeAlias = State[int, Any]
_Moves: TypeAlias = Mapping[_State, Sequence[tuple[Transition, _State]]]
_FIRST_LOOK = 1000  # States. A cycle is sought whenever their number has doubled, as they may be endless.


def search_fair_cycles(program: Program) -> Task[Lasso | Proved]:
    if any(isinstance(op, Choose) and op.target == MAY_SUCCEED for op in program.ops):
        raise UnsupportedError("a cycle might rest on a weak update that fails for ever")
    system = System(program, [Watch(dead_ends=True)] * len(program.threads))
    system.refuse_lock("under memory fairness")
    memory = Sequential(system)
    explorer = Explorer(memory, reduce=False)
    moves: dict[_State, list[tuple[Transition, _State]]] = {}
    queue, look = [memory.initial()], _FIRST_LOOK
    explorer.parents[queue[0]] = None
    for state in queue:
        tick()
        if has_failed(state[0]):
            memory.raise_fault(explorer.steps_to(state))
        moves[state] = [(Transition(*step), target) for (step,), target in explorer.successors(state)]
        for _, target in moves[state]:
            if target not in explorer.parents:
                explorer.parents[target] = state
                queue.append(target)
        if len(moves) in (look, len(queue)):
            look *= 2
            if fair := next(_fair_components(moves), None):
                start = next(state for state in queue if state in fair)
                return _lasso(memory, explorer.steps_to(start), list(_round(moves, fair, start)))
        yield
    return Proved(len(moves))


def _has_stopped(node: Node) -> bool:
    """A thread that made a wrong guess has not: there is no such execution."""
    op = node.process.code.ops[node.pc] if node.kind == BLOCKED else None
    return node.kind in (HALTED, BLOCKED) and not (isinstance(op, Assume) and op.site == WRONG_GUESS)


def _fair_components(moves: _Moves) -> Iterator[set[_State]]:
    for states in map(set, components({state: [to for _, to in own] for state, own in moves.items()})):
        tick()
        nodes, _, _ = next(iter(states))
        moving = {step.thread for state in states for step, target in moves[state] if target in states}
        if any(node.kind != HALTED for node in nodes) and all(
            thread in moving or _has_stopped(node) for thread, node in enumerate(nodes)
        ):
            yield states


def _round(moves: _Moves, states: set[_State], start: _State) -> Iterator[Transition]:
    """From `start` and back, with a step of each thread that has not stopped."""
    inside = {
        state: [(step, to) for step, to in own if to in states]
        for state, own in moves.items()
        if state in states
    }

    def way(source: _State, target: _State) -> list[Transition]:
        path = (
            shortest_path(lambda at: (to for _, to in inside[at]), source, target) if source != target else []
        )
        return [next(step for step, to in inside[a] if to == b) for a, b in pairwise(path)]

    state, moved = start, set[int]()
    for thread, node in enumerate(start[0]):
        if thread not in moved and not _has_stopped(node):
            nearest = reached(lambda at: (to for _, to in inside[at]), [state])
            source, step, target = next(
                (at, s, to) for at in nearest for s, to in inside[at] if s.thread == thread
            )
            steps, state = [*way(state, source), step], target
            moved |= {step.thread for step in steps}
            yield from steps
    yield from way(state, start)


def _lasso(memory: Sequential, stem: list[Transition], cycle: list[Transition]) -> Lasso:
    nodes = memory.system.nodes_after(stem)
    stuck = tuple(Place(thread, node.site()) for thread, node in enumerate(nodes) if node.kind != HALTED)
    accesses = [(thread, node, value) for thread, node, value, _ in cycle if node and node.kind <= UPDATE]
    writes = any(node.written(value) is not None for _, node, value in accesses)
    return Lasso(memory.trace(stem + cycle), stuck, Counter(thread for thread, _, _ in accesses if writes))
