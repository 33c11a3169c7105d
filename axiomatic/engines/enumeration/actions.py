"""A thread's behaviour as a graph: its states just before each step that others could notice."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from axiomatic.program.ops import Fault, Op

if TYPE_CHECKING:
    from axiomatic.engines.enumeration.graph import Cell, Kind

READ, WRITE, FENCE, CHOOSE, SPAWN = range(5)  # An update is a READ, some of whose outcomes write.
END, HALT = 5, 6  # The second ends the whole program.
BLOCKED, WRONG_GUESS, FAILED, CUT, DIVERGES = range(7, 12)
FUTILE = 12  # The harness says that the iteration which ends here has had no effect.


class Outcome(NamedTuple):
    """What an action does on reading some value."""

    kind: "Kind"
    written: Any = None  # If it writes.
    second: "Kind | None" = None  # The kind of the write, if that is an event of its own.


class Action:
    """Equal states of a thread are one action, so a thread is interpreted once for each state and value."""

    __slots__ = (
        "calls", "cell", "child", "fault", "following", "hidden", "kind", "kinds", "op", "outcome", "outcomes", "resume",
        "state", "thread", "twin", "value", "what",
    )  # fmt: skip

    def __init__(self, what: int, thread: int, op: Op | None, calls: tuple[int, ...], cell: "Cell") -> None:
        self.what, self.thread, self.op, self.calls, self.cell = what, thread, op, calls, cell
        self.state: object = self  # The same for actions that differ only in how near they are to the bound.
        self.kind: Kind  # Of a WRITE or FENCE.
        self.value: Any = None  # What a WRITE writes; the options of a CHOOSE; an END's registers.
        self.hidden = False  # It writes to an object of which no other thread can know yet.
        self.kinds: tuple[Kind, ...] = ()  # Those that a READ's reading event may have.
        self.outcome: Callable[[Any], Outcome]
        self.outcomes: dict[Any, Outcome] = {}
        self.fault: Fault | None = None
        self.child: Action  # The first action of the thread that it spawns,
        self.twin: int | None = None  # and the thread before it that is its equal.
        self.resume: Callable[[Any], Action] | None = None
        self.following: dict[Any, Action] = {}

    def after(self, value: Any = None) -> "Action":
        """The next action, once this one has read or chosen a value."""
        action = self.following.get(value)
        if action is None:
            assert self.resume
            action = self.following[value] = self.resume(value)
        return action
