"""Searches the states of SC, breadth first, for what a long or endless enumeration may never come to.

Every enumerated model allows those runs. Finding nothing proves nothing.

It finds a failure that needs many switches between threads, or a livelock: a cycle of states in which every
thread moves.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration.hangs import step
from axiomatic.engines.enumeration.findings import Finding
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.ways import Position, Spin
from axiomatic.program.ops import MAY_SUCCEED, target_of
from axiomatic.support.clock import tick
from axiomatic.support.digraphs import components, shortest_path
from axiomatic.support.scheduler import SLICE, Stream

_ROOM, _OVERHEAD = 6_000_000, 15  # For all the states, and for each: in cells, of about 60 bytes.
Move: TypeAlias = tuple[int, int | None]  # A thread, and what it chooses.


class _State(NamedTuple):
    threads: frozenset[Action]  # The next action of each that has not ended.
    memory: frozenset[tuple[Cell, Any]]  # The cells that have been written.


class Interleavings:
    """Looks for a failure or, with `livelocks`, for a cycle of states in which every thread moves."""

    def __init__(self, reporter: Reporter, livelocks: bool) -> None:
        self.reporter, self.livelocks = reporter, livelocks
        self.first = _State(_live(*(at.action for at in reporter.threads.values())), frozenset())
        self.moves: dict[_State, list[tuple[_State, Move]]] = {}

    def findings(self) -> Stream[Finding]:
        queue, known, room = [self.first], {self.first: self.first}, _ROOM
        for number, state in enumerate(queue, 1):
            if any(action.what == actions.FUTILE for action in state.threads):
                return  # The harness vouches for its loops.
            self.moves[state] = []
            for after, move in _successors(state):
                if after not in known:
                    queue.append(after)
                    room -= len(after.memory) + _OVERHEAD
                self.moves[state].append((known.setdefault(after, after), move))
            last = number == len(queue) or room < 0
            if self.livelocks:
                found = (last or not number & number - 1) and self._report_a_cycle()
            else:
                found = self._report_a_failure(state)
            if found or last:
                yield from self.reporter.found
                return
            if not number % SLICE:
                tick()
                yield None

    def _report_a_failure(self, state: _State) -> bool:
        for action in state.threads:
            if action.what == actions.FAILED:
                self._replay(self._path(self.first, state, self.moves.__contains__))
                last = self.reporter.threads[action.thread].last
                self.reporter.failure(
                    "fault" if action.fault else "assertion", action, last, (), action.fault
                )
                return True
        return False

    def _report_a_cycle(self) -> bool:
        self.reporter.refuse_stale()
        graph = {state: [after for after, _ in moves] for state, moves in self.moves.items()}
        for component in map(set, components(graph)):
            inner = {
                move[0]: (s, after, move)
                for s in component
                for after, move in self.moves[s]
                if after in component
            }
            start = next(iter(component))
            if inner and inner.keys() == {action.thread for action in start.threads}:
                lead, cycle, at = self._path(self.first, start, self.moves.__contains__), [], start
                for before, after, move in inner.values():
                    cycle += [*self._path(at, before, component.__contains__), move]
                    at = after
                self._report(lead, cycle + self._path(at, start, component.__contains__))
                return True
        return False

    def _path(self, start: _State, end: _State, within: Callable[[_State], bool]) -> list[Move]:
        def onward(state: _State) -> Iterator[_State]:
            return (after for after, _ in self.moves[state] if within(after))

        states = shortest_path(onward, start, end) if start != end else []
        return [dict(self.moves[state])[after] for state, after in pairwise(states)]

    def _report(self, lead: list[Move], cycle: list[Move]) -> None:
        threads, events = self.reporter.threads, self.reporter.memory.rules.events
        self._replay(lead)
        base = len(events)
        self._replay(cycle)
        repeated = [event.action.thread for event in events[base:]]
        live = (n for n, at in threads.items() if not at.has_ended)
        self.reporter.hang({n: Spin([], repeated.count(n), threads[n].action, ()) for n in live})

    def _replay(self, moves: list[Move]) -> None:
        threads, memory = self.reporter.threads, self.reporter.memory
        for thread, option in moves:
            at = threads[thread]
            if at.action.what == actions.SPAWN:
                threads[at.action.child.thread] = Position(at.action.child, memory.nothing)
            if at.action.what != actions.DIVERGES:
                choices = at.choices if option is None else (at.choices, (option,))
                threads[thread] = Position(*step(memory.rules.events, at.action, at.last, option), choices)


def _live(*threads: Action) -> frozenset[Action]:
    return frozenset(action for action in threads if action.what != actions.END)


def _successors(state: _State) -> Iterator[tuple[_State, Move]]:
    values = dict(state.memory)
    for action in sorted(state.threads, key=lambda action: action.thread):
        others, memory, cell, value, written = state.threads - {action}, state.memory, action.cell, None, None
        if action.what == actions.CHOOSE:
            assert action.op
            for option in action.value[target_of(action.op) == MAY_SUCCEED :]:
                yield _State(others | _live(action.after(option)), memory), (action.thread, option)
        elif action.what == actions.DIVERGES:
            yield state, (action.thread, None)
        elif action.resume:
            if action.what == actions.READ:
                value = values.get(cell, cell.initial)
                written = action.outcome(value).written
            elif action.what == actions.WRITE:
                written = action.value
            elif action.what == actions.SPAWN:
                others |= _live(action.child)
            if written is not None:
                memory = frozenset({**values, cell: written}.items())
            yield _State(others | _live(action.after(value)), memory), (action.thread, None)
