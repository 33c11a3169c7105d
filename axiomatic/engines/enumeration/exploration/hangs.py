"""Whether the threads that wait can all do so for ever, though every write has reached them.

Under memory fairness a program hangs if every thread has ended or can spin on writes that have no successor
in co, and the model allows those spins together. A thread with such a spin always also waits, so these graphs
are reached. After an iteration that the harness calls futile, the thread runs on alone until its state
repeats. `live` may say `unknown` if such iterations make many choices or are very long.
"""

from collections import Counter
from typing import TypeAlias

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.findings import Content
from axiomatic.engines.enumeration.graph import Action, Cell, Event, event_of, extend, retract
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.ways import Position, Spin
from axiomatic.program.ops import MAY_SUCCEED, target_of
from axiomatic.support.clock import LimitError

_LONGEST_ROUND = 2_000  # Actions.
_ROUNDS = 4  # The iterations of one loop that a trial follows.
_MOST_TRIALS = 64
_Changes: TypeAlias = frozenset[tuple[Cell, Content]]


def find_hangs(
    block: Block, reporter: Reporter, waiting: list[int], spins: dict[int, Spin] | None = None
) -> None:
    """Reports the spins of these threads that the model allows together."""
    spins = spins or {}
    if not waiting:
        reporter.hang(spins)
        return
    thread, *others = waiting
    at = reporter.threads[thread]
    found = block.find(Position(at.action, at.last, at.choices, len(block.events)))
    rounds = [spin for way in found.futile if (spin := _round(block, at, *way))]
    for spin in [*found.spins, *rounds]:
        extend(block.events, spin.events, 0)
        find_hangs(block, reporter, others, spins | {thread: spin})
        retract(block.events, spin.events, 0)


def _round(
    block: Block, at: Position, lead: list[Event], mark: Action, choices: tuple[int, ...]
) -> Spin | None:
    """The harness says that the iteration which ends at `mark` was futile. Could all later ones be too?"""
    events, spin = block.events, None
    extend(events, lead, 0)
    base, pending = len(events), [tuple[int, ...]()]
    for _ in range(_MOST_TRIALS):
        trial = _Trial(events, mark, lead[-1] if lead else at.last, pending.pop())
        cycle = trial.cycle()
        added, pending = events[base:], pending + trial.alternatives
        retract(events, added, 0)
        block.cut |= cycle is None and trial.action.what == actions.CUT
        if cycle is not None:
            spin = Spin(lead + added, cycle, trial.action, choices + trial.choices)
        if spin or not pending:
            break
    else:
        raise LimitError("an iteration that ends in spin_end makes too many choices")
    retract(events, lead, 0)
    return spin


class _Trial:
    """A thread runs on alone from a futile mark, and makes the `forced` choices first.

    If it changes memory, fails, blocks or never repeats a state, the trial says nothing. The search itself
    has that run: without the iteration if that was futile, and otherwise with it (futility.py).
    """

    def __init__(self, events: list[Event], mark: Action, last: Event, forced: tuple[int, ...]) -> None:
        self.events, self.action, self.last, self.forced = events, mark, last, forced
        self.choices: tuple[int, ...] = ()
        self.alternatives: list[tuple[int, ...]] = []  # The choices that other trials must make.
        self._before: dict[Cell, Content] = {}  # What was in each cell that it has written.

    def cycle(self) -> int | None:
        """How many of its last events can repeat for ever, if it hangs with memory as it was."""
        seen: dict[tuple[object, _Changes], int] = {}  # With the height of the stack.
        rounds = Counter[tuple[int, ...]]()  # For each loop.
        steps = 0
        while True:
            action, changes, height = self.action, self._changes(), len(self.events)
            start = height if action.what == actions.DIVERGES else seen.get((action.state, changes))
            if start is not None:
                return None if changes else height - start
            seen[action.state, changes] = height
            if action.what == actions.FUTILE:
                steps = 0
                rounds[action.calls] += 1
                if rounds[action.calls] > _ROUNDS:
                    return None
            elif action.what > actions.CHOOSE:
                if action.fault and action.fault.violation is None:
                    raise LimitError(f"after spin_end, {action.fault.message}")
                return None
            if (steps := steps + 1) > _LONGEST_ROUND:
                raise LimitError(f"an iteration that ends in spin_end has more than {_LONGEST_ROUND:,} steps")
            if action.what in (actions.READ, actions.WRITE):
                self._before.setdefault(action.cell, action.cell.writes[-1].value)
            self.action, self.last = step(self.events, action, self.last, self._option(action))

    def _changes(self) -> _Changes:
        now = ((cell, cell.writes[-1].value) for cell in self._before if not cell.is_life)
        return frozenset((cell, value) for cell, value in now if value != self._before[cell])

    def _option(self, action: Action) -> int | None:
        if action.what != actions.CHOOSE:
            return None
        assert action.op
        option: int
        *others, option = action.value
        if len(self.choices) < len(self.forced):
            option = self.forced[len(self.choices)]
        elif target_of(action.op) != MAY_SUCCEED:  # A needless failure does not go on for ever.
            self.alternatives += [(*self.choices, other) for other in others]
        self.choices += (option,)
        return option


def step(events: list[Event], action: Action, last: Event, option: int | None) -> tuple[Action, Event]:
    """Adds an action's events as under SC, which is always allowed. Gives the next action and last event."""
    value = option
    if action.what == actions.READ:
        source = action.cell.writes[-1]
        value = source.value
        kind, written, second = action.outcome(value)
        last = event_of(events, kind, action, last, source, None if second else written)
        extend(events, [last], 0)
        if second:
            last = event_of(events, second, action, last, None, written)
            extend(events, [last], 0)
    elif action.what in (actions.WRITE, actions.FENCE):
        last = event_of(events, action.kind, action, last, None, action.value)
        extend(events, [last], 0)
    return action.after(value), last
