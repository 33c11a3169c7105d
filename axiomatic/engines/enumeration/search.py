"""Builds each execution graph without a po | rf cycle once, in the order of po | rf.

The scheduled thread takes each way through its next block that the present writes allow. Or it *waits*, and
later takes only the ways that read a newer write. Waiting is tried only if it can lead somewhere new: if
after its first way another thread, knowing nothing of that block, wrote a cell that the block could read.
docs/proofs.md has the argument.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_fewer_spins
from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.actions import Action
from axiomatic.engines.enumeration.assumptions import Assumptions, RestartError
from axiomatic.engines.enumeration.blocks import Block, Policy, Spin
from axiomatic.engines.enumeration.findings import Aim, Finding, Progress
from axiomatic.engines.enumeration.graph import INITIAL, PREFIX, Cell, Event
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.runtime import Linked, Process
from axiomatic.engines.enumeration.safety import Safety
from axiomatic.engines.enumeration.snapshots import Position, snapshot
from axiomatic.engines.enumeration.threads import Routine, Running
from axiomatic.program import ops
from axiomatic.program.expressions import registers_of
from axiomatic.program.program import Program
from axiomatic.program.symmetry import equal_threads
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.limits import MAX_TOTAL_EVENTS
from axiomatic.support.scheduler import SLICE, Stream
from axiomatic.targets.compile import compile_for
from axiomatic.targets.profiles import profile_of

Steps = Iterator[tuple[int, int]]  # For each graph to go on from: the threads that are ready, and the last.


class Enumeration:
    """`bound` limits the iterations of each loop that have an action. Spins need none."""

    def __init__(self, program: Program, model: Model, aim: Aim, bound: int | None = None) -> None:
        self.program, self.model, self.aim, self.bound = compile_for(program, model), model, aim, bound
        self.routine = cache(self._routine)
        self._source = program
        self.assumptions = Assumptions(symmetric=aim in ("safety", "liveness"))
        self.progress = Progress()
        self.exact = Rules(model, Assumptions(absent=frozenset()), []).exact

    def findings(self) -> Stream[Finding]:
        """A listing is given only at the end, since the search may have to start again."""
        reported: set[Any] = set()
        found: list[Finding] = []  # What is reported but not yet given must outlast a restart.
        while True:
            self.progress.complete = self.progress.blocked = 0
            try:
                yield from _Search(self, reported, found).findings()
                return
            except RestartError:
                yield None

    def compiled(self, code: ops.Code) -> ops.Code:
        program = self._source._replace(threads=(self._source.threads[0]._replace(code=code),))
        return compile_for(program, self.model).threads[0].code

    def _routine(self, code: ops.Code) -> Routine:
        return Routine(self.compiled(code))


class _Search:
    def __init__(self, question: Enumeration, reported: set[Any], found: list[Finding]) -> None:
        self.question, self.aim, self.progress = question, question.aim, question.progress
        self.reported, self.found = reported, found
        self.listed: list[Finding] = []
        self.events: list[Event] = []
        model = question.model
        self.rules = Rules(model, question.assumptions, self.events)
        nowhere = Action(actions.END, -1, None, (), Cell(0, 0, None))
        self.nothing = Event(0, self.rules.zeros, self.rules.initial, nowhere, None, None, 0, 0)  # type: ignore
        self.memory = Memory(question.program, self.rules, question.assumptions, self.nothing)
        self.events.append(
            Event(INITIAL, self.memory.initial_views, self.rules.initial, nowhere, self.nothing, None, 0, 0)
        )
        profile = profile_of(model)
        idles, decides = profile.extends or allows_fewer_spins(model), self.aim in ("safety", "liveness")
        policy = Policy(idles, profile.stutters, decides, self.aim == "liveness")
        self.safety = Safety(self.rules, self.events, self._report)
        self.block = Block(self.rules, self.events, policy, self.safety)
        self.threads: dict[int, Position] = {}  # Those that exist.
        self.followers: dict[int, int] = {}  # Each starts once its twin has done something that shows.
        self.names: list[tuple[int, ...]] = []
        self.conflicts = 0  # The watchers that a write has not known of.
        self.frees = 0

    def findings(self) -> Stream[Finding]:
        stack: list[Steps] = [iter([(self._start(), 0)])]
        steps, found = 0, self.found
        while stack:
            following = next(stack[-1], None)
            if following is None:
                stack.pop()
            elif following[0]:
                stack.append(self._schedule(*following))
            else:
                self._finish()
            steps += 1
            if found or not steps % SLICE:
                tick()
                if len(self.events) > MAX_TOTAL_EVENTS:
                    self._refuse_stale()
                    raise LimitError(f"an execution has more than {MAX_TOTAL_EVENTS:,} events")
                self.progress.cut |= self.block.cut
                yield from (*found, None)
                found.clear()
        self.progress.cut |= self.block.cut
        yield from self.listed

    def _start(self) -> int:
        question, program = self.question, self.question.program
        if program.image:
            linked = Linked(self.memory, question.compiled, self.aim == "liveness", self.progress)
            self.names = linked.threads.names
            main = Process(linked, question.routine, question.bound, 0)
            self.threads[0] = Position(main.run(), self.nothing)
            return 1
        for n, thread in enumerate(program.threads):
            observed = (o.of for o in program.observables.values() if o.thread == n)
            routine = Routine(thread.code, frozenset(r for of in observed for r in registers_of(of)))
            first = Running(self.memory, question.bound, n, routine, dict(thread.registers)).run()
            self.threads[n] = Position(first, self.nothing)
            self.names.append((n,))
        conditions = [program.filter, *(claim.condition for claim in program.properties)]
        for group in equal_threads(program, conditions) if question.assumptions.symmetric else ():
            self.followers |= zip(group, group[1:], strict=False)
        return sum(1 << n for n in self.threads if n not in self.followers.values())

    def _schedule(self, ready: int, current: int) -> Steps:
        # A thread goes on for as long as it can, so that those who wait for it are seldom woken.
        rest = ready >> current << current or ready
        me = rest & -rest
        thread = me.bit_length() - 1
        block, events, at = self.block, self.events, self.threads[thread]
        block.find(at.action, at.last, at.since)
        ways, footprint, dropped, spins = block.ways, block.footprint, block.dropped, block.spins
        # Without a way that stays allowed whatever the others do, their writes may remain unseen.
        # Only under atomicity is a thwarted update noticed, as `contested`.
        waits = not (ways and ways[-1][0] and ((ways[-1][-1] and block.atomic) or not block.cycles))
        waits = waits or bool(spins) or (block.careful and bool(dropped))
        watches = bool(footprint) and not waits
        base = len(events)
        for chain, place, following, choices, _ in reversed(ways):
            last, woken = at.last, ready
            for last in chain:
                events.append(last)
                last.cell.accesses ^= last.bit
            bit, cell = last.bit, last.cell
            if place:
                cell.writes.insert(place, last)
                woken |= cell.waiters
                if cell.watchers:
                    self.conflicts |= cell.watchers & ~last.views[PREFIX]
                if self.rules.cycles:
                    by_fr = last.later
                    last.later |= sum(write.bit for write in cell.writes[place + 1 :])
                if cell.is_life:
                    cell.alive = bit if last.value else 0
                    self.frees ^= 0 if last.value else bit
            if dropped and chain:
                self.safety.haunted |= bit
                last.dropped = dropped, base
            if watches:
                self.conflicts &= ~bit
                block.contested &= ~bit
                for watched in footprint:
                    watched.watchers |= bit
            self.threads[thread] = Position(following, last, 0, at.choices + choices)
            if following.what >= actions.SPAWN or thread in self.followers:
                yield from self._go_on(thread, following, chain, woken)
            else:
                yield woken, thread
            if watches:
                watches, waits = False, bool((self.conflicts | block.contested) & bit)
                for watched in footprint:
                    watched.watchers ^= bit
            if dropped and chain:
                self.safety.haunted ^= bit
            if place:
                del cell.writes[place]
                if self.rules.cycles:
                    last.later = by_fr
                if cell.is_life:
                    cell.alive = 0 if last.value else cell.writes[1].bit
                    self.frees ^= 0 if last.value else bit
            for event in chain:
                event.cell.accesses ^= event.bit
            del events[base:]
        if (waits and footprint) or not ways or spins:
            self.threads[thread] = Position(at.action, at.last, base, at.choices)
            yield from self._wait(thread, footprint, ready ^ me)
        self.threads[thread] = at

    def _wait(self, thread: int, footprint: set[Cell], ready: int) -> Steps:
        me = 1 << thread
        cells = [cell for cell in footprint if not cell.waiters & me]
        for cell in cells:
            cell.waiters |= me
        yield ready, thread
        for cell in cells:
            cell.waiters ^= me

    def _go_on(self, thread: int, following: Action, chain: list[Event], ready: int) -> Steps:
        """After a block that may start or end a thread."""
        at, follower = self.threads[thread], None
        if thread in self.followers and (following.what >= actions.SPAWN or self._shows(thread, chain)):
            follower = self.followers.pop(thread)
            ready |= 1 << follower
        if following.what == actions.SPAWN:
            child, twin = following.child, following.twin
            self.threads[thread] = at._replace(action=following.after())
            self.threads[child.thread] = Position(child, self.nothing)
            if twin is not None and self.threads[twin].last is self.nothing:
                self.followers[twin] = child.thread
                yield ready, thread
                del self.followers[twin]
            else:
                yield ready | 1 << child.thread, thread
            del self.threads[child.thread]
        elif following.what in (actions.END, actions.HALT):
            yield ready & ~(1 << thread), thread
        else:
            yield ready, thread
        if follower is not None:
            self.followers[thread] = follower

    def _shows(self, thread: int, chain: list[Event]) -> bool:
        """Whether a thread has now chosen something, or touched an object that is not its own."""
        owners = (event.cell.allocation for event in chain if "M" in event.kind.tags)
        return bool(self.threads[thread].choices) or any(
            not owner or owner.thread != self.names[thread] for owner in owners
        )

    def _finish(self) -> None:
        """No thread is ready."""
        self._refuse_stale()
        waiting = [n for n, at in self.threads.items() if at.action.what not in (actions.END, actions.HALT)]
        if not waiting or any(at.action.what == actions.HALT for at in self.threads.values()):
            self.progress.complete += 1
            if self.aim == "listing":
                self.listed.append(Finding("complete", self._snapshot(self.threads, -1)[0]))
            return
        self.progress.blocked += 1
        for at in map(self.threads.__getitem__, waiting):
            if self.frees >> at.since:  # Freeing wakes nobody, but may pull an object from under a spin.
                self.block.find(at.action, at.last, at.since)
        if self.aim == "liveness":
            self._hang(waiting, {})

    def _hang(self, waiting: list[int], spinning: dict[int, Spin]) -> None:
        """Looks for spins of these threads that the model allows together."""
        if not waiting:
            ends = {
                n: Position(
                    spin.following,
                    (spin.events or [self.threads[n].last])[-1],
                    0,
                    self.threads[n].choices + spin.choices,
                )
                for n, spin in spinning.items()
            }
            cycles = {n: spin.cycle for n, spin in spinning.items()}
            self.found.append(Finding("hang", self._snapshot(self.threads | ends, -1, cycles=cycles)[0]))
            return
        thread, *others = waiting
        at = self.threads[thread]
        self.block.find(at.action, at.last, len(self.events))
        for spin in self.block.spins:
            for event in spin.events:
                self.events.append(event)
                event.cell.accesses ^= event.bit
                if event.kind.writes:
                    event.cell.writes.append(event)
            self._hang(others, spinning | {thread: spin})
            for event in reversed(spin.events):
                self.events.pop()
                event.cell.accesses ^= event.bit
                if event.kind.writes:
                    event.cell.writes.pop()

    def _report(
        self, kind: Any, action: Action, last: Event, about: tuple[Event, ...], fault: ops.Fault | None
    ) -> None:
        self._refuse_stale()
        if self.aim == "liveness" and not (fault and fault.violation is None):
            return
        if self.question.exact:
            sites = (ops.site_of(a.op) for a in (action, *(event.action for event in about)) if a.op)
            if (key := (kind, *sites)) in self.reported:
                return
            self.reported.add(key)
        thread, prefix = action.thread, last.views[PREFIX]
        for event in about:
            prefix |= event.views[PREFIX]
        at = Position(action, last, 0, self.threads[thread].choices + self.block.choices)
        run, index = self._snapshot(self.threads | {thread: at}, prefix, None if kind == "race" else thread)
        self.found.append(
            Finding(kind, run, list(self.threads).index(thread), tuple(map(index.__getitem__, about)), fault)
        )

    def _snapshot(
        self,
        threads: dict[int, Position],
        kept: int,
        failed: int | None = None,
        cycles: dict[int, int] | None = None,
    ) -> Any:
        return snapshot(self.memory, self.events, threads, self.names, kept, failed, cycles or {})

    def _refuse_stale(self) -> None:
        if self.memory.stale:
            raise RestartError
