"""The monitor: a finite automaton over the steps of a run of SC, built as far as a search asks for it.

At some step it guesses the last access: its thread and its cell. That step is the *cut*, a write which the
last access misses, or else a read that is *early*: it takes its value from the last access. From there on
only what follows those steps in po | rf | co | fr may run, as all else could have run before.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.proofs.robustness.monitor.automaton import lap, lap_for
from axiomatic.proofs.robustness.monitor.marks import Marking, Marks, Role
from axiomatic.proofs.robustness.monitor.paths import choice, edge, plus, sequence, test
from axiomatic.proofs.robustness.monitor.simulation import reduced
from axiomatic.proofs.robustness.monitor.threads import NOWHERE, Action, Deed, Runner, relations_in

_CAUSAL_CYCLE = lap(choice(map(edge, ("po", "rf"))))
# The run goes on with the value that an early read has under SC, so its true value must not steer any thread.
# An edge of po comes only after one that does.
_STEERS = sequence(choice(map(edge, ("addr", "ctrl", "pick-addr", "pick-ctrl"))), test(nodes.primitive("M")))
_FLOW = plus(choice(map(edge, ("rf", "data", "pick-data"))))
_STEERING = lap(sequence(_FLOW, _STEERS, edge("po")))


class Label(NamedTuple):
    """What the monitor sees of a step."""

    action: Action
    old: int = 0  # The value that it overwrites, if another thread may compare with that.
    reserved: int = 0  # The threads that could still store conditionally to its cell.


class Guess(NamedTuple):
    thread: int
    cell: int
    cut: bool = False
    old: int = 0  # As in the label of the cut.
    reserved: bool = False
    straddled: bool = False  # An update reads before the cut and writes after it, so no write fits in.
    bound: int = 0  # The threads that have read early. By coherence they read nothing older.
    renewed: int = 0  # Those whose latest load-linked of the cell is past the last access.


class Markings(NamedTuple):
    axioms: Marking
    causes: Marking
    steering: Marking


@dataclass(eq=False, slots=True)
class View:
    """A state. `joined` has a bit for each thread that follows the guess, then two for each such cell."""

    guess: Guess
    joined: int
    markings: Markings
    group: int  # The same for views that can be compared.
    onward: "dict[int, list[tuple[View, Role]]]" = field(default_factory=dict)  # By the label's number.
    verdicts: dict[Action, bool] = field(default_factory=dict)


class Monitor:
    """Given each thread's reads that may be `early`, it seeks the cycles in po | rf, and else all others.

    By symmetry, the last access need not be guessed in the `twins` of earlier threads.
    """

    def __init__(
        self,
        model: Model,
        runners: Sequence[Runner],
        early: Sequence[Collection[ops.Op]],
        twins: Collection[int],
    ) -> None:
        self._guessed = [thread for thread in range(len(runners)) if thread not in twins]
        self.runners, self.threads, self.early, self._early_reads = runners, len(runners), any(early), early
        kinds = frozenset(kind for runner in runners for _, own in runner.outcomes() for kind in own)
        relations = frozenset(name for runner in runners for name in relations_in(runner.code))
        laps = {path: axiom for axiom in model.axioms if (path := lap_for(axiom))}
        self.axioms, self.causes, self.steering = self.marks = [
            Marks(*reduced(tuple(own), kinds, relations), len(runners), self.early)
            for own in (laps, [_CAUSAL_CYCLE], [_STEERING])
        ]
        self.inexact = [axiom for path, axiom in laps.items() if path in self.axioms.inexact]
        self._views: dict[tuple[Guess, int, Markings], View | None] = {}
        self._groups: dict[tuple[Guess, Marking], int] = {}
        self._bare: dict[tuple[int, int], list[Action]] = {}

    def guesses(self, label: Label) -> list[tuple[View, Role]]:
        """The views that can begin with a step."""
        action, found = label.action, []
        if self._may_read_early(action) if self.early else action.writes:
            role = Role.PLAIN if not self.early else Role.EARLY_AT_CUT if action.writes else Role.EARLY
            for thread in self._guessed:
                if thread != action.thread and self._last_accesses(thread, action.cell):
                    blank = Markings(*(marks.start(thread) for marks in self.marks))
                    guess, joined = Guess(thread, action.cell), 1 << action.thread
                    view = self._after(guess, joined, blank, label, role, cuts=action.writes)
                    found += [(view, role)] if view else []
        return found

    def onward(self, view: View, label: Label) -> list[tuple[View, Role]]:
        return [
            (following, role)
            for role, cuts in self._options(view.guess, label.action)
            if (following := self._after(view.guess, view.joined, view.markings, label, role, cuts))
        ]

    def covers(self, a: View, b: View) -> bool:
        """Whether a leads to every violation that b, of the same group, leads to."""
        return (
            a.joined | b.joined == a.joined
            and self.axioms.within(a.markings.axioms, b.markings.axioms)
            and self.causes.within(b.markings.causes, a.markings.causes)
        )

    def is_violation(self, view: View, last: Action) -> bool:
        """Whether this last access closes a cycle of SC, and of none of the axioms."""
        if last not in view.verdicts:
            view.verdicts[last] = self._fits(view.guess, last) and self._is_violation(view, last)
        return view.verdicts[last]

    def _is_violation(self, view: View, last: Action) -> bool:
        markings = view.markings if view.guess.cut else self._cut(view.markings, last.cell)
        if self.early:
            cyclic = not self._steers(markings.steering, last, Role.LAST) and self.causes.closes(
                markings.causes, last
            )
        else:
            cyclic = bool(view.joined >> last.thread & 1)
        return cyclic and not self.axioms.closes(markings.axioms, last)

    def _fits(self, guess: Guess, last: Action) -> bool:
        return not guess.straddled if last.writes else last.reads and not self.early

    def _options(self, guess: Guess, action: Action) -> Iterator[tuple[Role, bool]]:
        """The roles that a step can have, each with whether it is the cut."""
        own, bound = action.thread == guess.thread, guess.bound >> action.thread & 1
        if action.cell != guess.cell or own or guess.cut:
            # By coherence, that is the last access.
            if not (action.cell == guess.cell and own and guess.cut):
                yield Role.PLAIN, False
            return
        if self._may_read_early(action):
            yield Role.EARLY_AT_CUT if action.writes else Role.EARLY, action.writes
        if not bound:
            yield Role.PLAIN, False
        if action.writes and not (bound and action.reads):
            yield Role.PLAIN, True

    def _after(
        self, guess: Guess, joined: int, markings: Markings, label: Label, role: Role, cuts: bool
    ) -> View | None:
        action, thread = label.action, 1 << label.action.thread
        accessed = 0 if action.cell == NOWHERE else 1 << self.threads + 2 * action.cell
        written = accessed << 1
        if role is Role.PLAIN and not joined & (thread | (accessed if action.writes else written)):
            return None
        joined |= thread | accessed | (written if action.writes else 0)
        if action.cell == guess.cell:
            guess = _noted(guess, label, role, cuts)
        if cuts:
            markings = self._cut(markings, guess.cell)
        axioms = self.axioms.after(markings.axioms, action, role)
        if not self.early:
            return self._view(guess, joined, Markings(axioms, (), ()))
        if self._steers(markings.steering, action, role):
            return None
        steering = self.steering.after(markings.steering, action, role)
        return self._view(
            guess, joined, Markings(axioms, self.causes.after(markings.causes, action, role), steering)
        )

    def _cut(self, markings: Markings, cell: int) -> Markings:
        return Markings(*(marks.cut(own, cell) for marks, own in zip(self.marks, markings, strict=True)))

    def _may_read_early(self, action: Action) -> bool:
        return action.op in self._early_reads[action.thread]

    def _steers(self, marking: Marking, action: Action, role: Role) -> bool:
        """Whether the value of an early read reaches a branch, an address or a read that is never early."""
        if action.reads and not self._may_read_early(action) and self.steering.is_read(marking, action, role):
            return True
        return any(
            mask & self.steering.lasting[action.thread] for mask in self.steering.after(marking, action, role)
        )

    def _view(self, guess: Guess, joined: int, markings: Markings) -> View | None:
        key = guess, joined, markings
        if key not in self._views:
            self._views[key] = None
            if not self._is_hopeless(guess, markings.axioms):
                group = self._groups.setdefault((guess, markings.steering), len(self._groups))
                self._views[key] = View(*key, group)
        return self._views[key]

    def _is_hopeless(self, guess: Guess, marking: Marking) -> bool:
        """Whether the axioms reject every last access, whatever comes before it."""
        lasting = self.axioms.lasting[guess.thread]
        marking = tuple([mask & lasting for mask in marking])
        lasts = self._last_accesses(guess.thread, guess.cell)
        return all(self.axioms.closes(marking, last) for last in lasts if self._fits(guess, last))

    def _last_accesses(self, thread: int, cell: int) -> list[Action]:
        """All that a thread's code may do to a cell, without dependencies."""
        if (thread, cell) not in self._bare:
            runner = self.runners[thread]
            ways = {
                tuple(Deed(kind, cell) for kind in kinds): runner.code.ops[pc]
                for pc, kinds in runner.outcomes()
                if runner.footprints[pc] >> cell & 1 and not isinstance(runner.code.ops[pc], ops.Effect)
            }
            self._bare[thread, cell] = [Action(thread, op, events) for events, op in ways.items()]
        return self._bare[thread, cell]


def _noted(guess: Guess, label: Label, role: Role, cuts: bool) -> Guess:
    """The guess after an access to its cell."""
    action, thread, early = label.action, 1 << label.action.thread, role is not Role.PLAIN
    if action.reserves and (early or guess.cut):
        guess = guess._replace(renewed=guess.renewed | thread)
    if cuts:
        reserved, straddled = bool(label.reserved >> guess.thread & 1), action.reads and not early
        guess = guess._replace(cut=True, old=label.old, reserved=reserved, straddled=straddled, bound=0)
    elif early:
        guess = guess._replace(bound=guess.bound | thread)
    if action.conditional and guess.cut and not guess.renewed & thread:
        guess = guess._replace(straddled=True)
    return guess
