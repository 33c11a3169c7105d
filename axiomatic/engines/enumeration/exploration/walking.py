"""The walk through a thread's next block, and its two ends: a way is kept, or it is dropped.

idling.py adds which ways can be dropped, communicating.py the reads and writes, and blocks.py the rest.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from axiomatic.engines.enumeration.exploration.revivals import Rejoining, Revivals
from axiomatic.engines.enumeration.exploration.safety import Safety
from axiomatic.engines.enumeration.graph import Action, Event, Use
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.ways import Position, Spin, Ways
from axiomatic.support.clock import LimitError, tick

_MOST_WAYS = 500_000


class Policy(NamedTuple):
    drops_reads: bool  # The model allows an execution without its idle iterations,
    drops_writes: bool  # even those that write again what is there.
    drops_detours: bool  # Nor is every execution wanted.
    seeks_hangs: bool


class Walking(ABC):
    """The way that is being followed is on top of the stack of events, from the place `base` on.

    A thread that has waited wants only the ways that read a write from the bit `since` on: it took the others
    earlier. The methods pass on three things about the way so far:

    - `last`, its last event, or else the thread's;
    - `fresh`, whether it has read such a write;
    - `stale`, the set of its events that have passed over a write.
    """

    def __init__(self, rules: Rules, policy: Policy, safety: Safety) -> None:
        self.rules, self.events, self.policy = rules, rules.events, policy
        self.safety, self.reporter = safety, safety.reporter
        self.cycles, self.atomic, self.has_co = rules.cycles, rules.atomic, rules.has_co
        self.careful = not rules.assumptions.harmless_spins  # It keeps one iteration of each spin.
        self.drops_detours = policy.drops_detours and policy.drops_reads and not self.careful
        # A way that stands for others should be found first: it has seen less, or else it has fewer reads.
        self.newest_first = self.drops_detours and bool(rules.cycles)
        self.drops_spins_unasked = self.drops_detours and not (rules.buffers or rules.against)
        self.cut = False  # Some way has met the loop bound.
        self.now = 0  # The steps of the search so far.
        # For merging.
        self.records = False  # Whether what it reads is noted.
        self.vouched = 0  # When a way last ended at a futile mark, for reasons that are not recorded.
        self.rejections = Use(rules.events[0].cell, -1)  # How far back the cycles found have reached.
        # Of the present way.
        self._trail: dict[object, int] = {}  # Its states, each with the number of events before it.
        self._twice: set[object] = set()  # Those that a careful search has come to again.

    def _walk(self, at: Position, revivals: Revivals | None) -> Ways:
        self.base, self.first, self.since = len(self.events), at.last, 1 << at.since
        self.found, self._revivals = Ways(), revivals
        self._arrivals: dict[Action, list[Event]] = {}  # The last event of each way that came to an action.
        self._rejoinings: list[Rejoining] = []
        self._ending: Action | None = None  # The write that ends the thread, if some way has come to it.
        self._visit(at.action, at.last, not at.since, 0)
        return self.found

    @abstractmethod
    def _visit(self, action: Action, last: Event, fresh: bool, stale: int) -> None:
        """Follows each way on from an action."""

    def _keep(self, following: Action, place: int, fresh: bool, stale: int) -> None:
        """The way is whole. `place` is that of its write in co, or 0 if it has none."""
        if not (fresh or self._revives(following)):
            self.found.passed_over = True
        else:
            self.found.ways.append(
                (self.events[self.base :], place, following, self.reporter.choices, not stale)
            )
            if not len(self.found.ways) % 1024:
                _check_limits(len(self.found.ways))

    def _revives(self, following: Action) -> bool:
        """An old way without events leaves its thread waiting, where later writes meet its ghosts anyway."""
        if self._revivals is None or len(self.events) == self.base:
            return False
        last = self.events[-1]
        trail = {last.action.state: len(self.events) - 1, following.state: len(self.events), **self._trail}
        revives = self._revivals.include(trail, self.events)
        self.found.revived += (last,) * revives
        return revives

    def _drop(self, last: Event, junction: Action | None = None) -> None:
        """`junction` is where it meets another way, or itself."""
        if junction and self.since > 1:
            self._rejoinings.append(Rejoining(last, tuple(self._trail), junction.state))
        self.found.dropped.append(last)
        if not len(self.found.dropped) % 1024:
            _check_limits(len(self.found.dropped))

    def _spin(self, action: Action, last: Event, start: int, stale: int) -> None:
        """The way has come back to the state that it had at the place `start`."""
        self._drop(last, action)
        self.found.looping += start == self.base
        if self.policy.seeks_hangs and not stale >> start:
            self.found.spins += (
                Spin(self.events[self.base :], len(self.events) - start, action, self.reporter.choices),
            )


def _check_limits(ways: int) -> None:
    tick()
    if ways > _MOST_WAYS:
        raise LimitError(f"a thread has more than {_MOST_WAYS:,} ways to its next write")
