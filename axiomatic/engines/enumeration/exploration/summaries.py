"""What the search below a graph has asked of that graph, and a graph's answers, free of its events' names."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, cached_property, reduce
from operator import or_
from typing import NamedTuple

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration.safety import Safety
from axiomatic.engines.enumeration.findings import Content
from axiomatic.engines.enumeration.graph import (
    INITIAL,
    ORDERED,
    THREAD,
    Action,
    Cell,
    Event,
    Kind,
    Use,
    among,
)
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.engines.enumeration.ways import Position


class Skimmers:
    """The actions that could see more than the last write of a cell."""

    def __init__(self, rules: Rules, skimming: frozenset[Action]) -> None:
        self.actions = tuple(skimming)
        reads = {kind for action in skimming for kind in action.kinds if not kind.writes}
        self.learn = any(map(rules.learns, reads))  # Short of updating a write.
        self._effects: dict[tuple[Content, bool], Hashable] = {}
        self.takers = cache(self._takers)

    def effect(self, value: Content, taken: bool) -> Hashable:
        """What a write means to them. It is `taken` if an update has read it, so that no write can follow.

        None if it is *inert*: each would spin on the spot, be blocked, or write.
        """
        if (value, taken) in self._effects:
            return self._effects[value, taken]
        effects: list[Action | None] = []
        lasts = True  # Two actions may stop being twins when they meet a new value.
        for action in self.actions:
            following: Action | None = None
            if not action.kinds or action.on(value).written is not None:
                if not taken:
                    return value, taken
            elif (
                following := action.after(value)
            ).state is action.state or following.what == actions.BLOCKED:
                following = None
            elif _is_twin(action, following):
                following, lasts = None, False
            effects.append(following)
        effect = tuple(effects) if any(effects) else None
        if lasts:
            self._effects[value, taken] = effect
        return effect

    def _takers(self, value: Content) -> set[int]:
        """The threads that would update a write of this value."""
        return {a.thread for a in self.actions if a.kinds and a.on(value).written is not None}


class Part(NamedTuple):
    """How the search has used a cell. Sets of threads are masks."""

    cell: Cell
    users: int  # Those to whom its earlier events matter.
    audience: int  # The threads to which what they know can flow.
    kinds: frozenset[Kind]
    skimmers: Skimmers | None
    depth: int  # How many of its last writes they could see, apart from the inert ones.
    relied: tuple[Action, ...]  # The other actions that saw no earlier write only as they knew of the last.
    is_read: bool  # Otherwise it is only overwritten.
    freed: bool  # Its object may be.


class Shape(NamedTuple):
    parts: tuple[Part, ...]
    audiences: tuple[tuple[int, int], ...]  # For each thread that has used a cell.
    picky: tuple[int, ...]  # The waiting threads that have passed over a way because it was old.


def shape_of(
    uses: list[Use],
    since: int,
    threads: Mapping[int, Position],
    observed: list[Cell],
    rules: Rules,
    skimming: Callable[[frozenset[Action]], Skimmers],
) -> Shape:
    """From the uses that the search has made since a time. The graph is again as it was then."""
    by_cell: dict[Cell, list[Use]] = {cell: [] for cell in observed}
    for use in uses:
        by_cell.setdefault(use.cell, []).append(use)
    users = {cell: _threads(its) for cell, its in by_cell.items()}
    audiences = _audiences(uses, since, users)
    freed = {use.cell for use in uses if use.cell.is_life and use.has_written(since)}
    for cell, its in list(users.items()):
        for other in [cell.life] if cell.life else cell.parts if cell in freed else ():
            users[other] = users.get(other, 0) | its
    picky = tuple(thread for thread, at in threads.items() if at.passed_over >= since)
    news, parts = [threads[thread].since for thread in picky], []
    for cell, its in users.items():
        own = by_cell.get(cell, [])
        readers = _threads(use for use in own if use.has_read(since, below=1 << len(rules.events)))
        if own and not (cell.is_life or cell.life in freed) and rules.is_ordered_by_writes(cell):
            its = readers | _threads(use for use in own if use.has_written(since))
        stale = frozenset(action for use in own for action, time in use.stale.items() if time >= since)
        skimmers = skimming(stale) if stale else None
        oldest = next((write.bit for write in cell.writes if write.exposed >= since), 0) if skimmers else 0
        shown = _shown(cell, skimmers, news, rules)
        depth = sum(not later & oldest for _, later, _ in shown) if oldest else 1
        relied = tuple(
            a for a, time in (cell.writes[-1].relied or {}).items() if time >= since and a not in stale
        )
        audience = _union(reach for thread, reach in audiences.items() if its >> thread & 1)
        kinds = frozenset(kind for use in own for kind in use.kinds)
        is_read = bool(readers or cell.is_life or cell in observed)
        parts.append(Part(cell, its, audience, kinds, skimmers, depth, relied, is_read, cell.life in freed))
    return Shape(tuple(parts), tuple(audiences.items()), picky)


def _threads(uses: Iterable[Use]) -> int:
    return sum(1 << use.thread for use in uses)


def _audiences(uses: list[Use], since: int, users: Mapping[Cell, int]) -> dict[int, int]:
    reach = {use.thread: 1 << use.thread for use in uses}
    for use in uses:
        if use.has_written(since):
            reach[use.thread] |= users[use.cell]
    for middle in reach:
        for thread, reached in reach.items():
            if reached >> middle & 1:
                reach[thread] |= reach[middle]
    return reach


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def _shown(
    cell: Cell, skimmers: Skimmers | None, news: list[int], rules: Rules
) -> Iterator[tuple[int, int, Hashable]]:
    """A cell's writes from the last on: the place of each, the later writes, and what it means to a read.

    Left out are the inert ones, and each that offers just what the next one does.
    """
    writes, later, newer = cell.writes, 0, None
    for place in range(len(writes) - 1, -1, -1):
        write = writes[place]
        fresh = tuple([write.bit >> since > 0 for since in news]) if news else ()
        if not (later and skimmers):
            yield place, later, (write.value, fresh)
        elif effect := skimmers.effect(write.value, writes[place + 1].kind.is_update):
            alone = not writes[place + 1].kind.is_update or rules.tells_own_writes
            offer = effect, fresh, skimmers.learn and [write.views[index] for index in rules.released_views]
            if alone or offer != newer:
                yield place, later, (effect, fresh)
            newer = offer
        later |= write.bit


def _only_shows_its_value(part: Part, place: int) -> bool:
    """Of a write that is not the last."""
    return bool(part.skimmers and not part.skimmers.learn and part.cell.writes[place + 1].kind.is_update)


def _is_twin(read: Action, other: Action) -> bool:
    """Whether they do the same on every value so far, as a loop's test does and a copy before the loop."""
    alike = other.cell is read.cell and other.kinds == read.kinds and not read.kinds[0].is_update
    return alike and read.following.items() <= other.following.items()


class Glance:
    """The part of a graph's description that is quick to make: what can be read."""

    def __init__(self, threads: Mapping[int, Position], rules: Rules) -> None:
        self.threads, self.rules = threads, rules
        self._histories: dict[Hashable, tuple[Hashable, ...]] = {}

    def at(self, shape: Shape) -> Hashable:
        parts = (part for part in shape.parts if part.is_read)
        return tuple([p.cell.writes[-1].value if p.depth == 1 else self._history(p, shape) for p in parts])

    def _history(self, part: Part, shape: Shape) -> Hashable:
        key = part.cell, part.skimmers, shape.picky
        if key not in self._histories:
            news = [self.threads[thread].since for thread in shape.picky]
            self._histories[key] = tuple([meaning for *_, meaning in _shown(*key[:2], news, self.rules)])
        return self._histories[key][: part.depth]


class Description:
    """Graphs with equal `key`s have equal searches of this shape below them.

    The key has the values that can be read, and a matrix. Its columns are the sets of events that a later
    event may ask about. Its rows are the views that a later event may inherit.
    """

    def __init__(self, shape: Shape, threads: Mapping[int, Position], safety: Safety) -> None:
        self.rules, self.threads = safety.rules, threads
        self.writes: list[Event] = []  # Those that can be read.
        self.deepest: list[int] = []  # For each part, the place of the oldest write that can be seen.
        self._facts: list[Hashable] = []
        self._columns: list[int] = []
        self._rows: list[tuple[int, int]] = []  # Each view, with the audience that may learn of it.
        self._haunted = safety.haunted
        news = [threads[thread].since for thread in shape.picky]
        interests: dict[int, int] = {}
        for part in shape.parts:
            first = len(self._columns)
            self._readable(part, news)
            if part.freed or not part.cell.kinds.isdisjoint(self.rules.rivals(part.kinds)):
                self._rivals(part)
            interests[part.users] = reduce(or_, self._columns[first:], interests.get(part.users, 0))
            if self.rules.cell_views and part.kinds and not part.cell.is_control:
                self._within_cell(part, shape)
        for thread, audience in shape.audiences:
            if at := threads.get(thread):
                self._rows += [(at.last.views[index], audience) for index in self.rules.thread_views]
        wanted = {
            audience: _union(mask for users, mask in interests.items() if users & audience) & ~INITIAL
            for audience in {audience for _, audience in self._rows}
        }
        views = [view & wanted[audience] for view, audience in self._rows]
        rows = {view: bytes([view & column != 0 for column in self._columns]) for view in set(views)}
        self.key = tuple(self._facts), b"".join(map(rows.__getitem__, views))

    @cached_property
    def _ghosts(self) -> dict[Cell | None, list[tuple[Kind, Event]]]:
        """With the ends of their blocks."""
        found: dict[Cell | None, list[tuple[Kind, Event]]] = {}
        for end in among(self.rules.events, self._haunted):
            for cell, ghosts in end.ghosts().items():
                found.setdefault(cell, []).extend([(ghost.kind, end) for ghost in ghosts])
        return found

    def _readable(self, part: Part, news: list[int]) -> None:
        cell, left, deepest = part.cell, part.depth, 0
        if part.skimmers and part.relied:  # What is inert for the skimmers need not be for these.
            self._columns.append(cell.writes[-1].bit)
        for place, later, meaning in _shown(cell, part.skimmers, news, self.rules):
            if later:
                self._columns.append(later)
            if not left:
                self._facts.append(None)
                deepest = place + 1
                break
            write, left = cell.writes[place], left - 1
            self.writes.append(write)
            if part.is_read or later:
                self._facts += meaning, self.rules.tells_own_writes and _name(write, part)
            if cell.is_life:
                self._columns.append(write.bit)
                # A free asks about every cell of its object, even one that is newer than the shape.
                self._facts += write.action.op, len(cell.parts)
            elif part.is_read and not (later and _only_shows_its_value(part, place)):
                self._rows += [(write.views[index], part.audience) for index in self.rules.message_views]
        self._facts.append(cell)
        self.deepest.append(deepest)

    def _rivals(self, part: Part) -> None:
        """The accesses, real or ghosts, that could race with one to come. Each stands for those before it."""
        cell, rules, found = part.cell, self.rules, []
        order = ORDERED if rules.order_is_transitive else THREAD
        kinds = cell.kinds if part.freed else cell.kinds & rules.rivals(part.kinds)
        covered = dict.fromkeys(kinds, 0)
        for access in among(rules.events, cell.accesses & ~INITIAL) if kinds else ():
            if access.kind in covered and not access.bit & covered[access.kind]:
                found.append((id(access.kind), _name(access, part), 2 * access.action.protected, access.bit))
                covered[access.kind] |= 0 if access.action.protected else access.views[order]
        if cell in self._ghosts:
            covered = dict.fromkeys(kinds, 0)
            for kind, end in self._ghosts[cell]:
                if kind in covered and not end.bit & covered[kind]:
                    found.append((id(kind), _name(end, part), 1, end.bit))
                    covered[kind] |= end.views[order] | end.bit
        for *name, bit in sorted(found):
            self._facts += name
            self._columns.append(bit)

    def _within_cell(self, part: Part, shape: Shape) -> None:
        """What each user's last access to the cell hands on to its next."""
        for thread, audience in shape.audiences:
            if part.users >> thread & 1 and (at := self.threads.get(thread)):
                own = part.cell.accesses & at.last.views[THREAD]
                views = self.rules.events[own.bit_length() - 1].views if own else self.rules.zeros
                self._rows += [(views[index], audience) for index in self.rules.cell_views]


def _name(event: Event, part: Part) -> int:
    """Its thread, if that is one of the cell's users."""
    thread = event.action.thread
    return thread if thread >= 0 and part.users >> thread & 1 else -1
