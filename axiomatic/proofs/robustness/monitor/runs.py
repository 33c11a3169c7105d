"""The states of SC as a graph, built as far as a search asks for it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from axiomatic.explorers.cells import WIDTH, Cells, load, store
from axiomatic.explorers.memory import put
from axiomatic.program import ops
from axiomatic.program.expressions import Value
from axiomatic.program.program import Program
from axiomatic.proofs.robustness.monitor.threads import NOWHERE, Place, Runner, Step
from axiomatic.proofs.robustness.monitor.views import Label, View
from axiomatic.support.digraphs import members


class Arc(NamedTuple):
    label: int  # Its number.
    step: Step | None  # None if the thread only stops for good.
    target: "State"


STOPS = -1  # The label of that.


class State:
    """`intact` has the threads whose reserved cell no other has written since."""

    __slots__ = ("alone", "arcs", "intact", "memory", "places", "unwatched", "views")

    def __init__(self, places: tuple[Place, ...], memory: int, intact: int) -> None:
        self.places, self.memory, self.intact = places, memory, intact
        self.arcs: list[Arc] | None = None
        self.alone: dict[int, list[Arc] | None] | None = None
        self.unwatched = False  # Whether a run has come here before any guess.
        self.views: dict[int, list[View]] = {}  # Those with which runs have come here, by their group.


class Runs:
    def __init__(self, program: Program) -> None:
        self.cells = Cells(program)
        self.runners = [Runner(n, thread, self.cells) for n, thread in enumerate(program.threads)]
        self.labels: list[Label] = []
        self._numbers: dict[Label, int] = {}
        self._states: dict[tuple[tuple[Place, ...], int, int], State] = {}
        self._compared = [0] * len(self.runners)  # For each thread, the cells whose values others compare.
        for runner in self.runners:
            for op, cells in zip(runner.code.ops, runner.footprints, strict=True):
                if isinstance(op, ops.Update) and not isinstance(op.condition, int):
                    self._compared = [
                        own | (0 if n == runner.number else cells) for n, own in enumerate(self._compared)
                    ]
        self.start = self._state(tuple(runner.start for runner in self.runners), 0, 0)

    def __len__(self) -> int:
        return len(self._states)

    def forget(self) -> None:
        """Before another search."""
        for state in self._states.values():
            state.unwatched, state.views = False, {}

    def arcs(self, state: State) -> list[Arc]:
        if state.arcs is None:
            state.arcs = [arc for thread in range(len(state.places)) for arc in self._arcs(state, thread)]
        return state.arcs

    def alone(self, state: State) -> dict[int, list[Arc] | None]:
        """The threads whose steps commute with all that the others may yet do. Each moves first or never."""
        if state.alone is None:
            places = state.places
            state.alone = {n: None for n, place in enumerate(places) if place.op and _commutes(places, n)}
        return state.alone

    def arcs_alone(self, state: State, thread: int) -> list[Arc]:
        """Where such a thread goes round a loop it may also stop, so that the others get on."""
        known = self.alone(state)
        if (arcs := known[thread]) is None:
            arcs = known[thread] = list(self._arcs(state, thread))
            if not arcs or any(arc.target.places[thread].pc <= state.places[thread].pc for arc in arcs):
                places = put(state.places, thread, self.runners[thread].stopped)
                arcs.append(Arc(STOPS, None, self._state(places, state.memory, state.intact)))
        return arcs

    def steps(self, thread: int, place: Place, old: int, intact: bool) -> Iterator[Step]:
        """The thread's next steps, if its cell has this value and its reservation is intact or not."""
        runner = self.runners[thread]
        given: Sequence[Value] = runner.choices(place)
        if isinstance(place.op, ops.Load | ops.Update):
            given = [self.cells.values[place.cell][old]]
        elif isinstance(place.op, ops.StoreConditional) and intact and place.reserved == place.cell:
            given = [1, 0]
        return (step for value in given if (step := runner.step(place, value)))

    def _arcs(self, state: State, thread: int) -> Iterator[Arc]:
        place, own = state.places[thread], 1 << thread
        if place.op is None or place.fault:
            return
        cell = place.cell
        old = 0 if cell == NOWHERE else load(state.memory, cell)
        for step in self.steps(thread, place, old, bool(state.intact & own)):
            memory, intact, label = state.memory, state.intact, Label(step.action)
            if step.written is not None:
                reserved = sum(1 << n for n in members(intact & ~own) if state.places[n].reserved == cell)
                memory, intact = store(memory, cell, step.written), intact & ~reserved
                label = Label(step.action, old if self._compared[thread] >> cell & 1 else 0, reserved)
            if step.action.reserves:
                intact |= own
            if step.target.reserved == NOWHERE:
                intact &= ~own
            if label not in self._numbers:
                self._numbers[label] = len(self.labels)
                self.labels.append(label)
            target = self._state(put(state.places, thread, step.target), memory, intact)
            yield Arc(self._numbers[label], step, target)

    def _state(self, places: tuple[Place, ...], memory: int, intact: int) -> State:
        read = 0
        for place in places:
            read |= place.reads
        key = places, memory if read < 0 else memory & _fields(read), intact
        if key not in self._states:
            self._states[key] = State(*key)
        return self._states[key]


@cache
def _fields(cells: int) -> int:
    """The bits of a packed memory that hold these cells."""
    return sum((1 << WIDTH) - 1 << cell * WIDTH for cell in members(cells))


def _commutes(places: Sequence[Place], thread: int) -> bool:
    place = places[thread]
    if place.cell == NOWHERE:
        return True
    bit, only_reads = 1 << place.cell, isinstance(place.op, ops.Load)
    return not any(
        other.writes & bit or (other.reads & bit and not only_reads)
        for n, other in enumerate(places)
        if n != thread
    )
