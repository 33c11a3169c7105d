"""The search in the product of SC's states and the monitor's, breadth first."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from axiomatic.cat.model import Model
from axiomatic.explorers.cells import load
from axiomatic.program.ops import Op
from axiomatic.program.program import Program
from axiomatic.program.symmetry import equal_threads
from axiomatic.proofs.robustness.monitor.marks import Role
from axiomatic.proofs.robustness.monitor.runs import STOPS, Runs, State
from axiomatic.proofs.robustness.monitor.threads import Place, Step
from axiomatic.proofs.robustness.monitor.views import Monitor, View
from axiomatic.support.clock import tick
from axiomatic.support.scheduler import SLICE, Stream


class Turn(NamedTuple):
    step: Step
    role: Role
    view: View | None  # After it. None before the guess.


class Run(NamedTuple):
    """It ends with a violation's last access, or else with a thread at a fault."""

    program: Program
    entries: list[int]  # How many operations each thread runs before its first step.
    turns: list[Turn]
    fault: tuple[int, Place] | None = None


# A state, its view, the entry before it, and the step and role that led on. A plain tuple, for speed.
_Entry: TypeAlias = "tuple[State, View | None, _Entry | None, Step | None, Role]"


class Search:
    """`early` has each thread's loads that may read early. If there are any, one of them must."""

    def __init__(self, runs: Runs, model: Model, early: Sequence[Collection[Op]] = ()) -> None:
        self.runs = runs
        runs.forget()
        twins = {thread for group in equal_threads(runs.cells.program) for thread in group[1:]}
        self.monitor = Monitor(model, runs.runners, early, twins)
        self.visited = 0
        self._guesses: dict[int, list[tuple[View, Role]]] = {}
        self._queue: deque[_Entry] = deque()

    def findings(self) -> Stream[Run]:
        """It ends after a fault."""
        queue, entries = self._queue, [len(runner.entry) for runner in self.runs.runners]
        queue.append((self.runs.start, None, None, None, Role.PLAIN))
        program = self.runs.cells.program
        pace = max(1, 2 * SLICE // max(2, len(entries)))  # States between two pauses.
        self.runs.start.unwatched = True
        while queue:
            entry = queue.popleft()
            state, view, _, _, _ = entry
            if view is None:
                for thread, place in enumerate(state.places):
                    if place.fault:
                        yield Run(program, entries, _turns(entry), (thread, place))
                        return
                self._before_guess(entry)
            elif view in state.views[view.group]:  # Or a better one has come since.
                if state.places[view.guess.thread].cell == view.guess.cell:
                    for last in self._last_steps(state, view):
                        yield Run(program, entries, [*_turns(entry), Turn(last, Role.LAST, view)])
                self._after_guess(entry, view)
            self.visited += 1
            tick()
            if self.visited % pace == 0:
                yield None

    def _last_steps(self, state: State, view: View) -> Iterator[Step]:
        thread, cell, cut, old, intact, *_ = view.guess
        if not cut:
            old, intact = load(state.memory, cell), bool(state.intact >> thread & 1)
        if not state.places[thread].fault:
            steps = self.runs.steps(thread, state.places[thread], old, intact)
            yield from (step for step in steps if self.monitor.is_violation(view, step.action))

    def _before_guess(self, entry: _Entry) -> None:
        alone = self.runs.alone(entry[0])
        for label, step, target in (
            self.runs.arcs_alone(entry[0], min(alone)) if alone else self.runs.arcs(entry[0])
        ):
            if not target.unwatched:
                target.unwatched = True
                self._queue.append((target, None, entry, step, Role.PLAIN))
            if not alone:
                if label not in self._guesses:
                    self._guesses[label] = self.monitor.guesses(self.runs.labels[label])
                for view, role in self._guesses[label]:
                    self._arrive(target, view, entry, step, role)

    def _after_guess(self, entry: _Entry, view: View) -> None:
        for thread in self.runs.alone(entry[0]):
            arcs = self.runs.arcs_alone(entry[0], thread)
            if all(self._onward(view, label) for label, _, _ in arcs):
                break
        else:
            arcs = self.runs.arcs(entry[0])
        known = view.onward
        for label, step, target in arcs:
            for following, role in known[label] if label in known else self._onward(view, label):
                self._arrive(target, following, entry, step, role)

    def _onward(self, view: View, label: int) -> list[tuple[View, Role]]:
        if label not in view.onward:
            stays = [(view, Role.PLAIN)]
            view.onward[label] = (
                stays if label == STOPS else self.monitor.onward(view, self.runs.labels[label])
            )
        return view.onward[label]

    def _arrive(self, state: State, view: View, entry: _Entry, step: Step | None, role: Role) -> None:
        """Keeps only the views from which most violations can be reached: an antichain."""
        known, covers = state.views.get(view.group), self.monitor.covers
        if known is None:
            place = state.places[view.guess.thread]
            if not (place.writes | (0 if self.monitor.early else place.reads)) >> view.guess.cell & 1:
                return
            state.views[view.group] = [view]
        elif view in known or any(covers(other, view) for other in known):
            return
        else:
            known[:] = [*(other for other in known if not covers(view, other)), view]
        self._queue.append((state, view, entry, step, role))


def _turns(entry: "_Entry | None") -> list[Turn]:
    turns = []
    while entry:
        _, view, entry, step, role = entry
        turns += [Turn(step, role, view)] if step else []
    return turns[::-1]
