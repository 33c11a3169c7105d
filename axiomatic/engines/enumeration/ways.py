"""Where a thread is, and the ways in which it can go on."""

from typing import NamedTuple, TypeAlias

from axiomatic.engines.enumeration.actions import END, HALT
from axiomatic.engines.enumeration.graph import Action, Cell, Event

# Its events; the place of its write in coherence order, or 0; the next action; the choices; and whether it
# reads only last writes, and its write goes last.
Way: TypeAlias = tuple[list[Event], int, Action, tuple[int, ...], bool]


class Spin(NamedTuple):
    """A way into a cycle of reads that have nothing newer to read."""

    events: list[Event]
    cycle: int  # How many of them repeat.
    following: Action
    choices: tuple[int, ...]


class Ways:
    """What a thread can do next."""

    __slots__ = (
        "contested", "dropped", "ending", "footprint", "futile", "looping", "must_wait", "passed_over",
        "revived", "spins", "ways",
    )  # fmt: skip

    def __init__(self) -> None:
        self.ways: list[Way] = []  # The one that reads the newest writes comes last.
        self.footprint: set[Cell] = set()  # The cells whose writes could give it more ways.
        self.dropped: list[Event] = []  # The last events of the ways that are dropped or blocked.
        self.looping = 0  # How many of them lead back to before the block's first event.
        self.contested = 0  # The updates, unknown to it, that have taken a source which it could have.
        self.passed_over = False  # It has a way that is not new.
        self.revived: tuple[Event, ...] = ()  # The last events of those that are taken again all the same.
        self.must_wait = False  # Otherwise only if there is a culprit.
        self.ending: Action | None = None  # The write that ends the thread, if it is put off.
        self.spins: tuple[Spin, ...] = ()
        self.futile: tuple[tuple[list[Event], Action, tuple[int, ...]], ...] = ()  # Ways to such a mark.

    @property
    def may_hang(self) -> bool:
        return bool(self.spins or self.futile)


# The earlier choices, and the latest ones. Copying them all at each step would take quadratic memory.
Chosen: TypeAlias = "tuple[Chosen, tuple[int, ...]] | None"


def in_order(chosen: Chosen) -> tuple[int, ...]:
    backwards: list[int] = []
    while chosen:
        chosen, latest = chosen
        backwards += reversed(latest)
    return tuple(reversed(backwards))


class Position:
    """Where a thread is: its next action, its last event, and what it has chosen."""

    __slots__ = (
        "action", "choices", "culprits", "found", "last", "passed_over", "since",
    )  # fmt: skip

    def __init__(
        self,
        action: Action,
        last: Event,
        choices: Chosen = None,
        since: int = 0,
        culprits: int = 0,
        found: Ways | None = None,
    ) -> None:
        self.action, self.last, self.choices = action, last, choices
        # If it waits: the first place on the stack that it has not been able to read, the threads that can
        # be the first to give it a new way, and the ways that it had.
        self.since, self.culprits, self.found = since, culprits, found
        self.passed_over = 0  # When it last passed over a way that was not new.

    @property
    def has_ended(self) -> bool:
        return self.action.what in (END, HALT)
