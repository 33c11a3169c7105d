"""Unrolls a thread's control flow into guarded events.

Paths merge wherever they meet, so the result grows with the code and not with the number of its paths.
"""

from collections.abc import Hashable
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from axiomatic.graphs import kernel
from axiomatic.graphs.events import Event, Halt, UnrolledThread
from axiomatic.graphs.paths import CLEAN, Origin, Path, joined, merge
from axiomatic.graphs.semantics import RESERVATION, Semantics
from axiomatic.graphs.terms import Symbol, Term
from axiomatic.program import ops
from axiomatic.program.expressions import Address, Register, Value
from axiomatic.program.flow import live_registers
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_EVENTS

if TYPE_CHECKING:
    from axiomatic.graphs.pieces import Splitting
    from axiomatic.graphs.registers import RegisterEvents

MAX_TRIPS = 50_000  # Of a loop that seems to have a constant trip count.
_EARLY_TRIPS = 16  # Of such a loop, if it can also be left early.


class Spins(Enum):
    """What becomes of idle iterations: those that only read, and leave the thread as it was.

    Dropping them keeps every reachable state, but not every execution.
    """

    FOLLOW = auto()  # Each counts as a trip.
    KEEP_ONE = auto()  # The thread halts after the second in a row.
    KEEP_FAILING = auto()  # It halts after the first, unless something can go wrong in that.
    DROP = auto()  # It halts after the first.


class Unrolling(NamedTuple):
    bound: int = 2  # How often a loop may repeat, unless its trip count is constant.
    spins: Spins = Spins.FOLLOW
    stop_at: frozenset[str] = frozenset()  # The thread may stop at these labels,
    stop_anywhere: bool = False  # or before any statement or event,
    stop_at_locks: bool = False  # or before it waits for a kernel lock or a grace period.
    goes_on: bool = False  # A stop is only a pause, at which the thread is observed.
    watched: frozenset[Register] = frozenset()  # Registers that are observed wherever it stops.
    splitting: "Splitting | None" = None  # In a mixed-size program.


@lru_cache(maxsize=1024)
def unroll(
    code: ops.Code, registers: tuple[tuple[Register, Value], ...], thread: int, how: Unrolling
) -> UnrolledThread:
    endless: set[int] = set()
    while True:
        try:
            return _Unroller(code, thread, how, endless).unroll(dict(registers))
        except _EndlessError as error:
            endless.add(error.args[0])


def loops_of(code: ops.Code) -> dict[int, int]:
    """The first and last index of each loop. Loops that overlap are widened until they nest."""
    ends = {}
    for index, op in enumerate(code.ops):
        if isinstance(op, ops.Jump) and code.labels[op.label] <= index:
            ends[code.labels[op.label]] = index
    outermost: list[int] = []  # Of the loops that start later, the nearest last.
    for start in sorted(ends, reverse=True):
        while outermost and outermost[-1] <= ends[start]:
            ends[start] = max(ends[start], ends[outermost.pop()])
        outermost.append(start)
    return ends


class TooManyEventsError(LimitError):
    """A thread has passed the limit at this site."""


class _EndlessError(Exception):
    """The loop at this index tests only constants, yet does not end: it needs the bound after all."""


class _Iteration:
    """One pass through a loop's code."""

    def __init__(
        self, start: int, end: int, head: Path | None, run: UnrolledThread, last: bool, spins: Spins
    ) -> None:
        self.start, self.end, self.last, self.spins = start, end, last, spins
        self.first_event, self.first_failure = len(run.events), len(run.failures)
        self.head = head and head.given(1)  # A copy of its first state; None if it may be entered part-way.
        self.counted = False  # An exit test came out constant, so the bound does not apply.
        self.again: list[Path] = []  # The paths that come back to the start.
        self.idle: list[Path] = []  # Those that come back as they were, and are kept.
        self.out: list[Path] = []  # The one that falls out at the end, if there is one.


class _Unroller:
    def __init__(self, code: ops.Code, thread: int, how: Unrolling, endless: set[int]) -> None:
        self.code, self.how, self.endless = code, how, endless
        self.run = UnrolledThread()
        self.terms = self.run.terms
        if how.splitting:
            from axiomatic.graphs.pieces import SplitSemantics

            self.semantics: Semantics = SplitSemantics(self.run, thread, how.splitting)
        else:
            self.semantics = Semantics(self.run, thread)
        self.registers: RegisterEvents | None = None
        self.loops = loops_of(code)
        self.waiting: dict[int, list[Path]] = {}  # Forward jumps, by target.
        self.iterations: list[_Iteration] = []
        self.stopped: list[Path] = []
        self.paused: Term = 0
        self.has_sections = kernel.has_sections(code)
        self.spinning: set[int] = set()  # Loops with an idle iteration. Their trip count is not constant.

    def unroll(self, registers: dict[Register, Term]) -> UnrolledThread:
        run = self.run
        end = self._block(0, len(self.code.ops), Path(self.terms, registers))
        if end and (self.how.stop_anywhere or not self.how.goes_on):
            self._stop(end)
        run.done = end.guard if end else 0
        rest = merge(self.stopped)
        run.resting, run.registers = (rest.guard, rest.registers) if rest else (0, {})
        return run

    def _block(self, index: int, stop: int, path: Path | None) -> Path | None:
        while index < stop:
            op = self.code.ops[index]
            if isinstance(op, ops.Label):
                path = merge([*self.waiting.pop(index, ()), *([path] if path else [])])
                if path and path.control:
                    path.control = {o: when for o, when in path.control.items() if self._inside(o, index)}
                if index in self.loops:
                    path, index = self._loop(index, path), self.loops[index]
            elif path:
                path = self._step(op, index, path)
                if not (index + 1) % 256:
                    tick()
                if len(self.run.events) > MAX_EVENTS and not self.iterations:
                    raise TooManyEventsError(self.run.events[-1].site)
            index += 1
        return path

    def _inside(self, origin: Origin, index: int) -> bool:
        return origin.scope is None or index < self.code.labels[origin.scope]

    def _step(self, op: ops.Op, index: int, path: Path) -> Path | None:
        if isinstance(op, ops.Statement):
            self.run.statements.append((path.guard, op.site, len(self.run.events)))
            path.acted = False
            labels = self._labels_before(index)
            return self._offer_stop(labels, path) if labels or self.how.stop_anywhere else path
        if isinstance(op, ops.Jump):
            return self._jump(op, index, path)
        if isinstance(op, ops.Assume):
            holds = self.semantics.test(op.condition, path)
            blocked = path.given(self.terms.apply("!", holds))
            if blocked and op.site == ops.WRONG_GUESS:
                self.run.required.append(self.terms.apply("!", blocked.guard))
            elif blocked:
                self._halt(blocked, op.site)
            return path.given(holds)
        if isinstance(op, ops.Mark):
            return self._mark(op, path)
        if self.how.stop_anywhere and isinstance(op, ops.WITH_EVENTS):
            # Until its first event, the thread is still at its statement, and at that statement's labels.
            path = self._offer_stop([], path) if path.acted else path
            path.acted = True
        elif self.how.stop_at_locks and isinstance(op, ops.Effect) and op.tags & kernel.WAITS.keys():
            path = self._offer_stop([], path)
        if self.registers:
            self.registers.step(op, index, path)
        else:
            self.semantics.steps[type(op)](op, path)
        return path

    def _halt(self, path: Path, site: int, repeated: range = range(0)) -> None:
        self.run.halts.append(Halt(path.guard, site, repeated))
        if self.how.stop_anywhere:  # Its statement may have written already, so this is a new moment.
            self._stop(path)
        self._leave_sections(path)

    def _leave_sections(self, path: Path) -> None:
        for op, inside in kernel.exits(self.run.events, path) if self.has_sections else ():
            self.semantics.steps[type(op)](op, inside)

    def _labels_before(self, index: int) -> list[str]:
        labels = []
        while self.how.stop_at and index and isinstance(op := self.code.ops[index - 1], ops.Label):
            labels += [op.name] if op.name in self.how.stop_at else []
            index -= 1
        return labels

    def _offer_stop(self, labels: list[str], path: Path) -> Path:
        stop = self.semantics.choice(path, 0, 1)
        stopped, onward = path.given(stop), path.given(self.terms.apply("!", stop))
        assert stopped and onward
        there = self._stop(stopped)
        for label in labels:
            self.run.at[label] = self.terms.apply("||", self.run.at.get(label, 0), there)
        if self.how.goes_on:
            return path
        self._leave_sections(stopped)
        return onward

    def _stop(self, path: Path) -> Term:
        """Where the thread is observed on this path. A thread that goes on is observed only once."""
        first = path.given(self.terms.apply("!", self.paused))
        if first is None:
            return 0
        self.stopped.append(first)
        if self.how.goes_on:
            self.paused = self.terms.apply("||", self.paused, first.guard)
            self.run.pauses.append((first.guard, len(self.run.events)))
        return first.guard

    def _mark(self, mark: ops.Mark, path: Path) -> Path | None:
        path.before, path.forks = ops.past_mark(mark, path.before, path.forks)
        if mark in (ops.BY_STATEMENT, ops.BY_OPERATION):
            from axiomatic.graphs.registers import RegisterEvents

            self.registers = RegisterEvents(self.semantics, self.code, mark == ops.BY_STATEMENT)
        if mark == ops.BODY and self.iterations and self._cuts(self.iterations[-1], path):
            return None
        return path

    def _jump(self, op: ops.Jump, index: int, path: Path) -> Path | None:
        if self.registers:
            self.registers.branch(op, index, path)
        if taint := self.semantics.taint(op.condition, path):
            control = ({Origin(o.event, o.picked and not op.scope, op.scope): c} for o, c in taint.items())
            path.control = joined(self.terms, path.control, *control)
        target = self.code.labels[op.label]
        if target == index + 1:
            return path
        test = self.semantics.test(op.condition, path)
        if self.iterations and not isinstance(test, Symbol) and not isinstance(op.condition, int):
            iteration = self.iterations[-1]
            leaves = target > iteration.end or index == iteration.end
            iteration.counted |= leaves and iteration.start not in self.endless
        if taken := path.given(test):
            if target > index:
                self.waiting.setdefault(target, []).append(taken)
            else:
                self._repeat(next(i for i in self.iterations if i.start == target), taken, op.site)
        return path.given(self.terms.apply("!", test))

    def _repeat(self, iteration: _Iteration, path: Path, site: int) -> None:
        if not self._is_idle(iteration, path):
            if not self._cuts(iteration, path):
                iteration.again.append(path)
            return
        events = self.run.events[iteration.first_event :]
        self.run.spin_reads = max(self.run.spin_reads, sum(bool(event.read) for event in events))
        self.spinning.add(iteration.start)
        may_fail = len(self.run.failures) > iteration.first_failure or not all(
            isinstance(event.address, Address | None) for event in events
        )
        if iteration.spins is Spins.KEEP_ONE or (iteration.spins is Spins.KEEP_FAILING and may_fail):
            iteration.idle.append(path)
        else:
            self._halt(path, site, range(iteration.first_event, len(self.run.events)))

    def _cuts(self, iteration: _Iteration, path: Path) -> bool:
        if iteration.last:
            (self.run.followed_loops if iteration.counted else self.run.cut_loops).add(iteration.start)
        if iteration.last and not iteration.counted:
            self.run.cut = self.terms.apply("||", self.run.cut, path.guard)
            self._leave_sections(path)
            return True
        return False

    def _loop(self, start: int, path: Path | None) -> Path | None:
        """Unrolls the loop that starts here. Gives the paths that fall out at its end."""
        exits: list[Path] = []
        seen: set[Hashable] = set()
        jumped_out = self._jumps_past(self.loops[start])
        for trips in count(1):
            trip = self._trip(start, path, last=trips > self.how.bound)
            exits += trip.out
            path = merge(trip.again)
            if path and trip.counted and trip.last:  # It goes past the bound, as it seems sure to end.
                ends_early = exits or self._jumps_past(trip.end) > jumped_out
                if trips > (_EARLY_TRIPS if ends_early else MAX_TRIPS) or self._is_endless(start, path, seen):
                    raise _EndlessError(start)
            elif len(self.run.events) > MAX_EVENTS and not any(outer.counted for outer in self.iterations):
                raise TooManyEventsError(self.run.events[-1].site)
            if path is None:
                break
        return merge(exits)

    def _trip(self, start: int, path: Path | None, last: bool) -> _Iteration:
        """An iteration and, if that was idle and is kept, the next. Together they count once."""
        trip = self._iterate(start, path, last, self.how.spins)
        if trip.idle:
            second = self._iterate(start, merge(trip.idle), last, Spins.DROP)
            trip.again += second.again
            trip.out += second.out
        return trip

    def _iterate(self, start: int, path: Path | None, last: bool, spins: Spins) -> _Iteration:
        tick()
        end = self.loops[start]
        entered_midway = any(start < index <= end for index in self.waiting)
        iteration = _Iteration(start, end, None if entered_midway else path, self.run, last, spins)
        self.iterations.append(iteration)
        if fallen := self._block(start + 1, end + 1, path):
            iteration.out.append(fallen)
        return self.iterations.pop()

    def _jumps_past(self, end: int) -> int:
        return sum(len(paths) for index, paths in self.waiting.items() if index > end)

    def _is_endless(self, start: int, path: Path, seen: set[Hashable]) -> bool:
        """Whether a loop that tests only constants has come back to the same ones, or has grown too large."""
        constants = tuple(item for item in path.registers.items() if not isinstance(item[1], Symbol))
        repeats = constants in seen
        seen.add(constants)
        return repeats or start in self.spinning or len(self.run.events) > MAX_EVENTS

    def _is_idle(self, iteration: _Iteration, path: Path) -> bool:
        """Whether all that can follow this iteration can also happen without it."""
        head = iteration.head
        if iteration.spins is Spins.FOLLOW or head is None:
            return False
        for r in self._live[iteration.start]:
            # To lose a dependency is a change too, since later accesses are then less ordered.
            still_tainted = head.taints.get(r, CLEAN).items() <= path.taints.get(r, CLEAN).items()
            if path.read(r) != head.read(r) or not still_tainted:
                return False
        events = [e for e in self.run.events[iteration.first_event :] if path.before >> e.index & 1]
        return kernel.has_whole_sections(events) and not any(changes_memory(event, path) for event in events)

    @cached_property
    def _live(self) -> list[frozenset[Register]]:
        return live_in(self.code, self.how.watched)


def live_in(code: ops.Code, watched: frozenset[Register] = frozenset()) -> list[frozenset[Register]]:
    """The registers that matter before each operation. At the end, all of the user's do."""
    written = {register for op in code.ops if (register := ops.target_of(op))}
    live = live_registers(code, watched, frozenset(r for r in written if r[0] != "$"), True)
    reserved = live_registers(ops.Code(map(_on_reservation, code.ops)), frozenset(), frozenset(), False)
    return [
        now.union(RESERVATION) if RESERVATION[0] in held else now
        for now, held in zip(live, reserved, strict=True)
    ]


def _on_reservation(op: ops.Op) -> ops.Op:
    """What the operation does to the reservation, seen as a register."""
    if isinstance(op, ops.StoreConditional):
        return ops.Assume(RESERVATION[0], op.site)
    return ops.Assign(RESERVATION[0], 1) if isinstance(op, ops.Load) and op.reserves else op


def changes_memory(event: Event, path: Path) -> bool:
    if event.is_plumbing or event.tags.keys() & {"F", *kernel.LOCK_TESTS}:
        return False
    writes = event.tags.get("W", 0 if event.read else 1)
    return writes != 0 and not path.excludes((*event.path, writes))
