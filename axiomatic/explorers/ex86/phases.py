"""Ex86 as a lossy channel system, which makes it decidable when alternations are bounded.

As in dual TSO, a thread runs at the time at which its ordinary stores land, and its loads lag behind in a
channel of snapshots. A non-temporal store lands late from a channel for its cell, as under PSO. To let one
land *early*, the thread forks: it guesses the ordinary stores that are overtaken, leaves them to a `Phase`
that runs later, and goes on from that phase's end. Only the number of forks is bounded.

A flushopt is a load of its line's freeze bit. It cannot overtake an sfence or a store to its line, so
those record the freezing that they saw.
"""

from collections.abc import Iterator, Set
from typing import NamedTuple, TypeAlias

from axiomatic.explorers.cells import load
from axiomatic.explorers.ex86.buffers import Ex86
from axiomatic.explorers.ex86.channels import Action, Actions, Channel, ChannelSystem, Letter, Verb
from axiomatic.explorers.ex86.freezing import FLUSH, FLUSHOPT, NT, WB, Contents
from axiomatic.explorers.memory import put
from axiomatic.explorers.threads import LOCAL, READ, UPDATE, Node
from axiomatic.support.clock import tick

Stores: TypeAlias = frozenset[tuple[int, int]]  # The last value for each of some cells.


class Phase(NamedTuple):
    """Ordinary stores, with the loads and flushopts among them, that have been overtaken."""

    node: Node
    end: Node
    owed: Stores  # What has yet to land.
    awaited: int = 0  # The lines for which a later flushopt waits behind those stores.

    @property
    def over(self) -> bool:
        return self.node is self.end and not self.owed


class Owed(NamedTuple):
    """A store that has yet to land."""

    rank: int  # In program order.
    value: int


class Runner(NamedTuple):
    node: Node
    phases: tuple[Phase, ...] = ()
    # The newest pending non-temporal store, by cell and by the number of phases before it.
    streamed: frozenset[tuple[int, int, int]] = frozenset()
    seen_frozen: int = 0
    doomed: bool = False  # As in `Buffer`.

    @property
    def behind(self) -> int | None:
        """The oldest phase that is not over."""
        return next((n for n, phase in enumerate(self.phases) if not phase.over), None)

    def pending(self, cell: int) -> list[Owed]:
        """The last store of each group that has yet to land in the cell, oldest first."""
        stores = [Owed(2 * n, value) for at, n, value in self.streamed if at == cell]
        for n, phase in enumerate(self.phases):
            stores += [Owed(2 * n + 1, value) for at, value in phase.owed if at == cell]
        return sorted(stores)


class Control(NamedTuple):
    runners: tuple[Runner, ...]
    contents: Contents
    crashed: bool = False  # Only phases still run, to show that their ends were guessed right.


_Move: TypeAlias = tuple[Actions, Runner, Contents]


class Phases(ChannelSystem[Control]):
    """`cut` says whether a thread may have needed more than `forks` phases at once."""

    def __init__(self, memory: Ex86, start: Contents, forks: int) -> None:
        super().__init__(Control(tuple(map(Runner, memory.system.start)), start))
        self.lines, self.roles, self.forks, self.cut = memory.lines, memory.roles, forks, False

    def offered(self, state: Control) -> Set[Letter]:
        """Each thread's view of memory. The key ~cell says that the cell is not frozen."""
        letters, (visible, _, frozen) = set(), state.contents
        for thread, runner in enumerate(state.runners):
            for cell in range(len(self.lines.of)):
                if runner.node.reads >> cell & 1:
                    pending = runner.pending(cell)
                    letters.add(
                        Letter((thread,), cell, pending[-1].value if pending else load(visible, cell))
                    )
                if (self.lines.persistent & ~frozen) >> cell & 1 and FLUSHOPT in self.roles[thread]:
                    letters.add(Letter((thread,), ~cell))
        return letters

    def moves(self, state: Control, letters: Set[Letter]) -> Iterator[tuple[Actions, Control]]:
        runners, contents, crashed = state
        for thread, runner in enumerate(runners):
            moves = list(self._catch_up(thread, runner, state, letters))
            if not crashed:
                moves += [
                    *self._step(thread, runner, contents, letters),
                    *self._drain(thread, runner, state, letters),
                ]
            for actions, moved, after in moves:
                if moved.behind is None and not moved.streamed:
                    moved = moved._replace(phases=())
                yield actions, Control(put(runners, thread, moved), after, crashed)
        if not crashed and self.lines.persistent and any(runner.behind is not None for runner in runners):
            yield (), state._replace(crashed=True)

    def _step(self, thread: int, runner: Runner, contents: Contents, letters: Set[Letter]) -> Iterator[_Move]:
        node, own = runner.node, (thread,)
        if node.kind > LOCAL:
            return
        kind = self._role(thread, node)
        if node.kind in (READ, LOCAL) or kind == FLUSHOPT:
            line = self.lines.of[node.cell] if kind else 0
            phases = tuple(self._awaiting(phase, line) for phase in runner.phases)
            for actions, target, moved in self._look(own, node, runner, contents, letters):
                yield actions, moved._replace(node=target, phases=phases), contents
        elif kind == NT:
            place = node.cell, len(runner.phases)
            older = {entry for entry in runner.streamed if entry[:2] == place}
            queued = [Action(Verb.PUSH, Letter((thread, *place), 0, entry[2])) for entry in older]
            streamed = runner.streamed - older | {(*place, node.value)}
            yield (*queued, _own(own, node)), runner._replace(node=_next(node), streamed=streamed), contents
        elif kind == WB:
            if runner.behind is None and not runner.pending(node.cell):
                for moved, after in self._land(runner, node, contents):
                    yield (_own(own, node),), moved._replace(node=_next(node)), after
            yield from self._fork(thread, runner, contents, letters)
        elif runner.phases or runner.streamed:
            return
        elif kind == FLUSH:
            if not contents.frozen >> node.cell & 1:
                yield (), runner._replace(node=_next(node)), contents
        elif not runner.doomed:
            # An sfence leaves the snapshots; mfence and updates do not.
            actions = () if kind else (Action(Verb.CLEAR, Letter(own)),)
            value = load(contents.visible, node.cell) if node.kind == UPDATE else 0
            written = node.written(value)
            for after in (
                [contents] if written is None else self.lines.landings(contents, WB, node.cell, written)
            ):
                yield actions, Runner(node.edge(value).target, seen_frozen=after.frozen), after

    def _role(self, thread: int, node: Node) -> int:
        return self.roles[thread][node.pc] if node.kind < LOCAL else 0

    @staticmethod
    def _awaiting(phase: Phase, line: int) -> Phase:
        behind = any(line >> cell & 1 for cell, _ in phase.owed)
        return phase._replace(awaited=phase.awaited | line) if behind else phase

    def _look(
        self, channel: Channel, node: Node, runner: Runner, contents: Contents, letters: Set[Letter]
    ) -> Iterator[tuple[Actions, Node, Runner]]:
        """A local step, a load or a flushopt."""
        if node.kind == LOCAL:
            yield from (((), node.edge(branch).target, runner) for branch in node.branches())
        elif node.kind == READ:
            for letter in sorted(letter for letter in letters if letter[:2] == (channel, node.cell)):
                yield (Action(Verb.READ, letter),), node.edge(letter.value).target, runner
        elif not contents.frozen >> node.cell & 1:
            yield (), _next(node), runner
        else:
            yield (), _next(node), runner._replace(doomed=True)
            thawed = Letter(channel, ~node.cell)
            if thawed in letters and not runner.seen_frozen >> node.cell & 1:
                yield (Action(Verb.READ, thawed),), _next(node), runner

    def _land(self, runner: Runner, node: Node, contents: Contents) -> Iterator[tuple[Runner, Contents]]:
        for after in self.lines.landings(contents, WB, node.cell, node.value):
            seen = runner.seen_frozen | after.frozen & self.lines.of[node.cell]
            yield runner._replace(seen_frozen=seen), after

    def _fork(self, thread: int, runner: Runner, contents: Contents, letters: Set[Letter]) -> Iterator[_Move]:
        own = (thread,)
        for end, owed in self._ends(thread, runner.node, letters) if NT in self.roles[thread] else ():
            if len(runner.phases) == self.forks:
                self.cut = True
                return
            split = Action(Verb.SPLIT, Letter(own), (thread, len(runner.phases)))
            forwarded = [Action(Verb.REWRITE, Letter(own, *store)) for store in sorted(owed)]
            phases = (*runner.phases, Phase(runner.node, end, owed))
            yield (split, *forwarded), runner._replace(node=end, phases=phases), contents

    def _ends(self, thread: int, start: Node, letters: Set[Letter]) -> Iterator[tuple[Node, Stores]]:
        """The non-temporal stores at which a phase may end, each with the phase's last stores."""
        found: list[tuple[Node, Stores]] = [(start, frozenset())]
        seen = set(found)
        for node, stores in found:
            tick()
            kind, edges = self._role(thread, node), list[int]()
            if kind == NT:
                yield node, stores
            elif kind == WB:
                edges, stores = [0], frozenset((dict(stores) | {node.cell: node.value}).items())
            elif node.kind == READ:
                edges = [value for cell, value in stores if cell == node.cell]
                edges = edges or sorted(v for at, cell, v in letters if (at, cell) == ((thread,), node.cell))
            elif node.kind == LOCAL or kind == FLUSHOPT:
                edges = [0] if kind else list(node.branches())
            for following in ((node.edge(edge).target, stores) for edge in edges):
                if following not in seen:
                    seen.add(following)
                    found.append(following)

    def _catch_up(self, thread: int, runner: Runner, state: Control, letters: Set[Letter]) -> Iterator[_Move]:
        """A step of the oldest phase."""
        n, contents = runner.behind, state.contents
        if n is None:
            return
        phase, channel = runner.phases[n], (thread, n)
        node, kind = phase.node, self._role(thread, phase.node)

        def advanced(moved: Runner, target: Node, owed: Stores) -> Runner:
            return moved._replace(phases=put(moved.phases, n, phase._replace(node=target, owed=owed)))

        if node.kind in (READ, LOCAL) or kind == FLUSHOPT:
            for actions, target, moved in self._look(channel, node, runner, contents, letters):
                yield actions, advanced(moved, target, phase.owed), contents
        elif kind == WB and node.cell in dict(phase.owed):
            if state.crashed:
                landings = [(runner, contents)]
            else:
                first = runner.pending(node.cell)[0].rank == 2 * n + 1
                landings = list(self._land(runner, node, contents)) if first else []
            for moved, after in landings:
                if phase.awaited & after.frozen & self.lines.of[node.cell]:
                    moved = moved._replace(doomed=True)
                for owed in dict.fromkeys([phase.owed, phase.owed - {(node.cell, node.value)}]):
                    yield (_own(channel, node),), advanced(moved, _next(node), owed), after

    def _drain(self, thread: int, runner: Runner, state: Control, letters: Set[Letter]) -> Iterator[_Move]:
        """A non-temporal store lands. To lose one is to let the next land right after it."""
        for cell, n, newest in sorted(runner.streamed):
            if runner.pending(cell)[0].rank != 2 * n:
                continue
            channel = (thread, cell, n)
            for letter in sorted(letter for letter in letters if letter.channel == channel):
                for after in self.lines.landings(state.contents, NT, cell, letter.value):
                    yield (Action(Verb.READ, letter),), runner, after
            drained = runner._replace(streamed=runner.streamed - {(cell, n, newest)})
            for after in self.lines.landings(state.contents, NT, cell, newest):
                yield (Action(Verb.CLEAR, Letter(channel)),), drained, after


def _next(node: Node) -> Node:
    return node.edge(0).target


def _own(channel: Channel, store: Node) -> Action:
    """A load that lags behind a store of its own thread takes that store's value."""
    return Action(Verb.REWRITE, Letter(channel, store.cell, store.value))
