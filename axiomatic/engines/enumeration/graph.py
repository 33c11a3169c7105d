"""The execution graph that is being built: a stack of events, and each cell's writes in coherence order.

Each event comes from an *action*: a thread's state just before a step that concerns memory.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from axiomatic.engines.enumeration.findings import Content, Piece, Section
from axiomatic.engines.enumeration.views import Views
from axiomatic.program.expressions import Value
from axiomatic.program.image import Allocation
from axiomatic.program.ops import Fault, Op, Tags

# The first views of an event. Each is a set of events, with one bit for each place on the stack.
THREAD = 0  # Itself, and what precedes it in po.
PREFIX = 1  # Itself, and what precedes it in po | rf.
HIDING_READ, HIDING_WRITE = 2, 3  # The writes that it must not precede in fr, and in co.
ORDERED = 4  # What cannot race with it.
RACING = 5
INITIAL = 1  # The bit that all initial writes share.


class Dependency(NamedTuple):
    """On the thread's latest read of a cell or, unless it is `sure`, on some of its reads."""

    relation: str
    cell: "Cell"
    sure: bool
    onward: bool  # The thread's later events have it too.


class Kind:
    """What events with the same tags and dependencies have in common."""

    __slots__ = ("dependencies", "floor", "is_update", "tags", "views", "writes")

    def __init__(self, tags: Tags, views: Callable[..., Views], floor: Callable[..., int], is_update: bool):
        self.tags, self.writes, self.is_update = tags, "W" in tags, is_update
        self.views = views
        self.dependencies: frozenset[Dependency] = frozenset()
        self.floor = floor  # HIDING_READ, as far as it is the same for every source.


class Outcome(NamedTuple):
    """What an action does on reading some value."""

    kind: Kind
    written: Any = None  # If it writes.
    second: Kind | None = None  # The kind of the write, if that is an event of its own.


class Action:
    """Equal states of a thread are one action, so a thread is interpreted once for each state and value."""

    __slots__ = (
        "branches", "calls", "carried", "cell", "child", "controls", "decided", "fault", "following",
        "has_waited", "hidden", "kind", "kinds", "op", "outcome", "outcomes", "piece",
        "protected", "resume",
        "section", "state", "thread", "twin", "value", "what",
    )  # fmt: skip

    def __init__(self, what: int, thread: int, op: Op | None, calls: tuple[int, ...], cell: "Cell") -> None:
        self.what, self.thread, self.op, self.calls, self.cell = what, thread, op, calls, cell
        self.state: object = self  # The same for actions that differ only in how near they are to the bound.
        self.kind: Kind  # Of a WRITE or FENCE.
        self.value: Any = None  # What a WRITE writes; the options of a CHOOSE; an END's registers.
        self.has_waited = self.branches = False
        self.hidden = False  # It writes to an object of which no other thread can know yet.
        self.piece: Piece | None = None
        self.protected = False  # A hazard pointer of its thread points to the object.
        self.kinds: tuple[Kind, ...] = ()  # Those that a READ's reading event may have.
        self.outcome: Callable[[Any], Outcome]
        self.outcomes: dict[Any, Outcome] = {}
        # Under a model with dependencies: the cells whose reads it still uses, and those it has branched on.
        self.carried: frozenset[Cell]
        self.controls: frozenset[Dependency]
        self.decided: frozenset[tuple[Cell, bool]]  # As `Taints.decided`.
        self.section: Section | None = None
        self.fault: Fault | None = None
        self.child: Action  # The first action of the thread that it spawns,
        self.twin: int | None = None  # and the thread before it that is its equal.
        self.resume: Callable[[Any], Action] | None = None
        self.following: dict[Any, Action] = {}

    def on(self, value: Any) -> Outcome:
        """What a READ does on reading a value."""
        return self.outcomes.get(value) or self.outcomes.setdefault(value, self.outcome(value))

    def after(self, value: Any = None) -> "Action":
        """The next action, once this one has read or chosen a value."""
        action = self.following.get(value)
        if action is None:
            assert self.resume
            action = self.following[value] = self.resume(value)
        return action


class Wavering(NamedTuple):
    """The reads of a write's thread whose order may be due to their values. See `exploration.wavering`."""

    reads: "dict[Event, int]"  # Those that still waver, each with all that decide its value.
    settled: int  # Those that all later writes follow firmly.
    loose: int  # Those that this write does not follow firmly,
    firm: int  # and those that it does.


class Event:
    __slots__ = (
        "action", "bit", "cell", "dropped", "exposed", "kind", "later", "overtaken", "previous", "relied",
        "source", "value", "views", "wavering",
    )  # fmt: skip

    def __init__(
        self,
        bit: int,
        views: Views,
        kind: Kind,
        action: Action,
        previous: "Event",
        source: "Event | None",
        value: Any,
        later: int,
    ) -> None:
        self.bit, self.views, self.kind, self.action = bit, views, kind, action
        self.cell = action.cell
        self.previous = previous  # In po.
        self.source, self.value = source, value  # The value is the one that it writes.
        # The writes that it preceded when it was added: in fr, and in co.
        self.later, self.overtaken = later, 0
        self.exposed = 0  # When an action last saw back to this write.
        self.relied: dict[Action, int] | None = None  # When each last knew of it as its cell's last write.
        # If it is haunted: the last events of the ways that were dropped, and where its block starts.
        self.dropped: tuple[list[Event], int] | dict[Cell | None, list[Event]]
        self.wavering: Wavering  # Of a write, under a model in which a branch ends.

    def rely(self, action: Action, now: int) -> None:
        if self.relied is None:
            self.relied = {}
        self.relied[action] = now

    def ghosts(self) -> dict["Cell | None", list["Event"]]:
        """The events of those ways, by their cell and by its `life`. Its own states are left out."""
        if isinstance(self.dropped, tuple):
            (ends, base), self.dropped = self.dropped, {}
            own = {(event.action.state, event.kind) for event in self.back_to(base)}
            for ghost in {ghost for end in ends for ghost in end.back_to(base)}:
                if (ghost.action.state, ghost.kind) not in own and not ghost.action.hidden:
                    for place in ghost.cell, ghost.cell.life:
                        self.dropped.setdefault(place, []).append(ghost)
        return self.dropped

    def back_to(self, place: int) -> Iterator["Event"]:
        event = self
        while event.bit >> place:
            yield event
            event = event.previous


class Cell:
    """A location. A fence has one too, which stands for none."""

    __slots__ = (
        "accesses", "address", "alive", "allocation", "commutes", "is_control", "is_life", "kinds", "life",
        "parts", "repeated", "rewrites", "size", "uses", "waiters", "wary", "watchers", "writes",
    )  # fmt: skip

    def __init__(self, address: Value, size: int, allocation: Allocation | None) -> None:
        self.address, self.size, self.allocation = address, size, allocation
        self.writes: list[Event] = []
        self.accesses = INITIAL
        self.is_control = bool(allocation and allocation.storage == "control")
        self.is_life = bool(allocation and not size)
        self.commutes = False  # One order of its updates stands for all.
        self.life: Cell | None = None  # For a stack or heap object, what allocating and freeing it write.
        # Of such a cell: the allocation's bit until the object is freed, and the object's other cells.
        self.alive = 0
        self.parts: list[Cell] = []
        self.watchers = 0  # The last events of the blocks that ask whether another thread writes it.
        self.waiters = 0  # The threads that a write to it wakes.
        self.uses: dict[int, Use] = {}  # By thread.
        self.kinds: set[Kind] = set()  # Those that have ever accessed it.
        self.wary: set[Kind] = set()  # Those of them that could race with an event of a dropped iteration.
        self.rewrites: set[Kind] = set()  # The kinds of the writes to it that have been dropped,
        self.repeated = False  # and whether one of them is a store.

    @property
    def initial(self) -> Content:
        content: Content = self.writes[0].value
        return content


class Use:
    """What a thread does to a cell, and when it last did, in steps of the search."""

    __slots__ = ("cell", "kinds", "reads", "stale", "thread", "time", "writes")

    def __init__(self, cell: Cell, thread: int) -> None:
        self.cell, self.thread, self.time = cell, thread, 0
        self.kinds: set[Kind] = set()
        self.stale: dict[Action, int] = {}  # Those that have seen more than the last write.
        # Times, each with the bit of the oldest write that it could read then or later.
        self.reads: list[tuple[int, int]] = []
        self.writes: list[tuple[int, int]] = []  # The time and the prefix of each.

    def read(self, now: int, oldest: int) -> None:
        reads = self.reads
        while reads and reads[-1][1] >= oldest:
            reads.pop()
        reads.append((now, oldest))

    def has_read(self, since: int, below: int) -> bool:
        first = bisect_left(self.reads, (since, 0))
        return first < len(self.reads) and self.reads[first][1] < below

    def has_written(self, since: int) -> bool:
        return bool(self.writes) and self.writes[-1][0] >= since

    def shorten(self, starts: list[int]) -> None:
        """Makes one of all the writes that no start of a search lies between."""
        joined = []
        for since in reversed([0, *starts]):
            if self.has_written(since):
                self.common_prefix(since)
                joined.append(self.writes.pop())
        self.writes = joined[::-1]

    def common_prefix(self, since: int) -> int:
        """What all the writes since a time have followed. They become one."""
        time, common = self.writes[-1]
        while self.has_written(since):
            common &= self.writes.pop()[1]
        self.writes.append((time, common))
        return common


def among(events: list[Event], mask: int) -> Iterator[Event]:
    """The events of a set, newest first."""
    while mask:
        event = events[mask.bit_length() - 1]
        mask ^= event.bit
        yield event


def event_of(
    events: list[Event], kind: Kind, action: Action, last: Event, source: Event | None, value: Any
) -> Event:
    """The event that would come next on the stack."""
    bit = 1 << len(events)
    return Event(
        bit, kind.views(bit, last, source, action.cell, events), kind, action, last, source, value, 0
    )


def extend(events: list[Event], chain: list[Event], place: int) -> None:
    """Adds some events. Their writes go last in co, but with a `place` the last event goes there."""
    events += chain
    for event in chain:
        cell = event.cell
        cell.accesses ^= event.bit
        if event.kind.writes:
            if place and place < len(cell.writes) and event is chain[-1]:
                event.overtaken = sum(write.bit for write in cell.writes[place:])
                cell.writes.insert(place, event)
            else:
                event.overtaken = 0
                cell.writes.append(event)
            if cell.is_life:
                cell.alive = event.bit if event.value else 0


def retract(events: list[Event], chain: list[Event], place: int) -> None:
    for event in reversed(chain):
        events.pop()
        cell = event.cell
        cell.accesses ^= event.bit
        if event.kind.writes:
            del cell.writes[place or -1]
            if cell.is_life:
                cell.alive = cell.writes[-1].bit if cell.writes[-1].value else 0
        place = 0
