"""The entry to the enumeration: one question, searched again whenever an assumption fails."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise

from axiomatic.cat.content import sees_registers
from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_fewer_spins
from axiomatic.engines.enumeration.assumptions import Assumptions, RestartError
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.exploration.buffering import BufferingBlock
from axiomatic.engines.enumeration.exploration.interleavings import Interleavings
from axiomatic.engines.enumeration.exploration.robustness import RobustBlock, RobustBufferingBlock
from axiomatic.engines.enumeration.exploration.rounds import rounds
from axiomatic.engines.enumeration.exploration.safety import Safety
from axiomatic.engines.enumeration.exploration.scheduling import Scheduling
from axiomatic.engines.enumeration.exploration.walking import Policy
from axiomatic.engines.enumeration.findings import Aim, Finding, Progress
from axiomatic.engines.enumeration.graph import Action
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.engines.enumeration.reporting.promises import Promising, kept
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.rules import Rules, fence_tags, finds_buffering
from axiomatic.engines.enumeration.threads import plain
from axiomatic.engines.enumeration.threads.running import Routine
from axiomatic.engines.enumeration.threads.runtime import Process
from axiomatic.engines.enumeration.threads.state import Linked
from axiomatic.engines.enumeration.threads.tracking import TrackingProcess
from axiomatic.engines.enumeration.ways import Position
from axiomatic.program import ops
from axiomatic.program.program import Program
from axiomatic.program.symmetry import equal_threads
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Stream
from axiomatic.targets.compile import compile_for
from axiomatic.targets.families import is_neutral
from axiomatic.targets.profiles import profile_of

_analysed = lru_cache(maxsize=1024)(Routine)  # Variants of one program share most of their functions.


class Enumeration:
    """`bound` limits the iterations of each loop that have an action. Spins need none.

    With the aim `robustness`, a finding is what `against` forbids.
    """

    def __init__(
        self,
        program: Program,
        model: Model,
        aim: Aim,
        bound: int | None = None,
        compiled: bool = False,
        against: Model | None = None,
    ) -> None:
        for asking in (m for m in (model, against) if m and sees_registers(m)):
            raise UnsupportedError(f"the enumeration has no register events, which {asking.name} asks for")
        self.against = against
        self._models = (model, against) if against and not is_neutral(against) else (model,)
        self.program = program if compiled else compile_for(program, *self._models)
        self.model, self.aim, self.bound = model, aim, bound
        self.watch: plain.Watch | None = None
        self.firsts: list[Action] = []  # They lead to every state of a thread that the search has met.
        self.drive: Callable[[Scheduling], Stream[Finding]] = Scheduling.findings  # Or it is split.
        self._source = program
        self._routine = cache(lambda code: _analysed(self._compiled(code)))
        decides, profile = aim in ("safety", "liveness"), profile_of(model)
        self.buffers = finds_buffering(model)
        self.assumptions = Assumptions(
            symmetric=decides,
            idle_endings=decides and not self.buffers,
            plain_barriers=decides and profile.includes_sc,  # Each built-in model has release sequences.
        )
        if self.buffers:  # These models have many kinds of fence, and each costs views.
            self.assumptions.absent |= fence_tags(model)
        idles = profile.extends or allows_fewer_spins(model)
        self.policy = Policy(
            idles, profile.stutters or self.buffers, decides, aim in ("liveness", "livelocks")
        )
        if against:  # Races are not sought, so a dropped iteration need not be suspected of one.
            self.assumptions.symmetric, self.assumptions.harmless_spins = True, False
            self.assumptions.merges = False  # Equal states may differ in the cycles that they can close.
        if not program.image:
            self.assumptions.absent -= plain.tags_in(self.program)
            if bound is not None and not (decides or against or self.policy.seeks_hangs):
                # As in an unrolling, each iteration counts. Nothing is assumed, so there is no restart.
                self.policy = self.policy._replace(drops_reads=False, drops_writes=False)
                self.assumptions.harmless_spins = False
        self.progress = Progress()
        rules = Rules(model, Assumptions(absent=fence_tags(model) if self.buffers else frozenset()), [])
        self.exact = rules.exact
        self.finds_races = rules.exact or (self.buffers and rules.suspects_every_race)

    def findings(self) -> Stream[Finding]:
        """A listing is given only at the end, since the search may have to start again."""
        reported: set[object] | None = set() if self.exact else None
        while True:
            self.progress.complete = self.progress.blocked = 0
            reporter = (Promising if self.buffers else Reporter)(
                Memory(self.program, Rules(self.model, self.assumptions, [], self.against)),
                self.aim,
                reported,
            )
            try:
                yield from self._attempt(reporter)
                return
            except RestartError:
                yield from (*(whole for found in reporter.found for whole in kept(found)), None)

    def _attempt(self, reporter: Reporter) -> Stream[Finding]:
        memory = reporter.memory
        followers = self._start(memory, reporter)
        self.firsts = [at.action for at in reporter.threads.values()]
        if self.aim in ("livelocks", "interleavings"):
            return Interleavings(reporter, self.policy.seeks_hangs).findings()
        safety = Safety(memory.rules, reporter)
        if self.buffers:
            proves = profile_of(self.model).orders_dependencies and not self.against
            buffering = (RobustBufferingBlock if self.against else BufferingBlock)(
                memory.rules, self.policy, safety
            )
            return rounds(buffering, followers, self.progress, proves)
        block = (RobustBlock if self.against else Block)(memory.rules, self.policy, safety)
        return self.drive(Scheduling(block, reporter, followers, self.progress))

    def _start(self, memory: Memory, reporter: Reporter) -> dict[int, int]:
        """Adds the first threads. Gives the twin that follows each."""
        program, nothing = self.program, memory.nothing
        if program.image:
            linked = Linked(memory, self._compiled, self.aim, self.progress)
            reporter.names = linked.threads.names
            process = TrackingProcess if memory.rules.tracks else Process
            reporter.threads[0] = Position(process(linked, self._routine, self.bound, 0).run(), nothing)
            return {}
        reporter.watch = self.watch
        for n, first in enumerate(plain.first_actions(memory, self.aim, self.bound)):
            reporter.threads[n] = Position(first, nothing)
            reporter.names.append((n,))
        conditions = [program.filter, *(claim.condition for claim in program.properties)]
        groups = equal_threads(program, conditions) if self.assumptions.symmetric else []
        return {twin: follower for group in groups for twin, follower in pairwise(group)}

    def _compiled(self, code: ops.Code) -> ops.Code:
        program = self._source._replace(threads=(self._source.threads[0]._replace(code=code),))
        return compile_for(program, *self._models).threads[0].code
