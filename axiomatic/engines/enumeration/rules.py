"""A model, as the rules by which one event is added to a graph.

cat/increments.py gives the ways back of each axiom.

- One along po, rf and sets alone, such as `rf?; hb`, becomes a recurrence (views.py) that hides old writes.
- One through more co or fr, such as RC11's psc, becomes a search (cycles.py). That runs only when the event
  passes over a write and lies on some cycle.
- Atomicity, once cat/facts.py has proved it, puts an update right after its source.
- A race that is decided when its second event is added is a recurrence too, less happens-before.

Anything else is left out. The search then covers more than the model allows, and the whole model judges each
finding. The rules allow every prefix of an allowed graph, and any event that reads or becomes the last write.
The exploration needs no more than that.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from axiomatic.cat import nodes
from axiomatic.cat.content import sees_dependencies
from axiomatic.cat.facts import facts_of
from axiomatic.cat.increments import Paths, contains, increments_of, is_by_tags, ways_back_of
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.cat.patterns import relates
from axiomatic.cat.weakening import FIRST_HALF, SECOND_HALF, is_the_kernels, weakening_of
from axiomatic.engines.enumeration import sections, views
from axiomatic.engines.enumeration.assumptions import Assumptions, RestartError
from axiomatic.engines.enumeration.cycles import Cycles
from axiomatic.engines.enumeration.graph import (
    HIDING_READ,
    HIDING_WRITE,
    INITIAL,
    ORDERED,
    PREFIX,
    RACING,
    Action,
    Cell,
    Dependency,
    Event,
    Kind,
    Use,
    among,
)
from axiomatic.graphs.kernel import ENTRIES
from axiomatic.program.ops import Tags
from axiomatic.support.errors import UnsupportedError
from axiomatic.targets.families import architecture_of
from axiomatic.targets.profiles import profile_of

_INITIAL_WRITE = frozenset({"M", "W", "IW"})


def finds_buffering(model: Model) -> bool:
    """Whether the model allows load buffering, and is known to allow none without a load-buffering race."""
    return not facts_of(model).causal and (profile_of(model).orders_dependencies or is_the_kernels(model))


def fence_tags(model: Model) -> frozenset[str]:
    """Those that neither an acquire nor a release needs."""
    architecture = architecture_of(model)
    recipes = architecture.scheme.loads["ACQ"], architecture.scheme.stores["REL"]
    usual = (tag for recipe in recipes for part in recipe for tag in part)
    return (architecture.sets | model.annotations).difference(usual, ("'once",))


class Rules:
    def __init__(
        self, model: Model, assumptions: Assumptions, events: list[Event], against: Model | None = None
    ) -> None:
        self.model, self.assumptions, self.against = model, assumptions, against
        self.tracks, self.buffers = sees_dependencies(model), finds_buffering(model)
        self.has_sections = bool(ENTRIES & (model.annotations - assumptions.absent))
        model, order = weakening_of(model, assumptions.absent) if self.buffers else (model, nodes.EMPTY)
        self._followed = model
        increments = increments_of(model, assumptions.absent)
        self.has_co, self.atomic = bool(model.ordered), facts_of(model).atomic
        self.exclusive = increments.exclusive
        self.races: list[Node] = []  # The relations for undefined behaviour that RACING follows.
        racing, self.defines_order, self.order_is_transitive = self._racing(), False, False
        prefix = views.image(nodes.optional(nodes.CAUSALITY))
        self._terms = [prefix, views.image(increments.after_fr), views.image(increments.after_co)]
        self._terms += [self._ordered() or prefix, racing]
        if self.buffers:  # The places of two more views: what the model orders before it, and all reads.
            self.order, self.reads = map(
                self._slot, (views.image(order), views.members(nodes.primitive("R")))
            )
        self.cycles = Cycles(increments.others, events, self._slot) if increments.others else None
        self.suspects_every_race = len(self.races) == len(model.undefined)
        self.exact = increments.exact and self.suspects_every_race and not (self.tracks or self.buffers)
        # Whatever is ordered after a write's successor in po cannot come before that write in co.
        self.orders_writes = self.defines_order or relates(increments.after_co, "a W a, a po z, z W z")
        forbidden = ways_back_of(against, assumptions.absent) if against else None
        self.stricter = None if forbidden is None else Cycles(forbidden, events, self._slot)
        self._recurrences = views.Recurrences(self._terms)
        self.zeros = self._recurrences.zeros
        self.events = events
        self._kinds: list[Kind] = []
        self._rivals: dict[frozenset[Kind], frozenset[Kind]] = {}
        self.uses: list[Use] = []
        # The views that later events inherit from a thread's last event, its last in a cell, and a source.
        inherited = self._recurrences.inherited(HIDING_READ, HIDING_WRITE, ORDERED, RACING)
        self.thread_views, self.cell_views, self.message_views = map(sorted, inherited)
        self.released_views = [n for n in self.message_views if n != self._recurrences.itself]
        self.tells_own_writes = self._recurrences.tells_own_sources
        self._ordering = self._recurrences.inherited(ORDERED, RACING)[0]
        self._hiding = inherited[0] - self._ordering
        self._within_cells = [self._recurrences.terms[index].operands[0] for index in self.cell_views]
        every_view = range(len(self.zeros))
        self.read_views = self._recurrences.inherited(*every_view)[2] - {self._recurrences.itself}
        self._views_tell_all = self.cycles is None and self.exact and self.has_co
        self.kind, self._function = cache(self._kind), cache(self._recurrences.function)
        self.may_race = cache(self._may_race)
        self.initial = self.kind(_INITIAL_WRITE)

    def constrains_less(self, one: Event, other: Event, base: int) -> bool:
        """Whether all that can follow the reads and fences from `base` up to `other` can follow `one` too."""
        if self.has_sections and sections.borders(one.back_to(base)) != sections.borders(other.back_to(base)):
            return False
        if self.tracks:
            longer = other.back_to(base)
            return all(any(_stands_for(event, its) for its in longer) for event in one.back_to(base))
        if not self._views_tell_all:
            if one.views[PREFIX] & ~other.views[PREFIX] & (1 << base) - 1:
                return False
            rest = ((event.kind, event.source) for event in other.back_to(base))
            return all((event.kind, event.source) in rest for event in one.back_to(base))
        mine, its, earlier = one.views, other.views, (1 << base) - 1 - INITIAL
        for index in self._ordering:
            if mine[index] & ~its[index] & earlier:
                return False
        for index in self._hiding:
            for event in among(self.events, mine[index] & ~its[index] & earlier):
                if event.kind.writes and not _is_overwritten(event, its[index] & earlier):
                    return False
        return True

    def note(self, action: Action, kind: Kind) -> None:
        """Records that an event of this kind may come from the action."""
        cell = action.cell
        if action.thread not in cell.uses:
            cell.uses[action.thread] = Use(cell, action.thread)
            self.uses.append(cell.uses[action.thread])
        cell.uses[action.thread].kinds.add(kind)
        if kind not in cell.kinds:
            cell.kinds.add(kind)
            dropped = [other for other in cell.kinds if "R" in other.tags or other.is_update]
            cell.wary = {one for one in cell.kinds if any(self.may_race(one, other) for other in dropped)}
            self._refuse_rivals(cell)

    def note_rewrite(self, cell: Cell, kind: Kind) -> None:
        """Records that a write of this kind to the cell has been dropped."""
        if kind not in cell.rewrites:
            cell.rewrites.add(kind)
            cell.repeated |= not kind.is_update
            self._refuse_rivals(cell)

    def _refuse_rivals(self, cell: Cell) -> None:
        """A dropped write must not be able to race with a read, which wakes nobody and may be dropped too."""
        if any(
            self.may_race(write, kind) for write in cell.rewrites for kind in cell.kinds if "R" in kind.tags
        ):
            self.assumptions.distrust_spins()

    def learns(self, kind: Kind) -> bool:
        """Whether a read of this kind can pass on anything that its source has released."""
        if self.tells_own_writes:  # The trial below has a source from another thread.
            return True
        initial, mark = self.events[0], 1 << 2
        released = tuple(mark * (n in self.released_views) for n in range(len(self.zeros)))
        source = Event(INITIAL, released, kind, initial.action, initial.previous, None, 0, 0)
        return any(
            view & mark for view in kind.views(1 << 1, initial.previous, source, initial.cell, [initial])
        )

    def rivals(self, kinds: frozenset[Kind]) -> frozenset[Kind]:
        """The kinds that could race with one of these."""
        if kinds not in self._rivals:
            self._rivals[kinds] = frozenset(a for a in self._kinds if any(self.may_race(a, b) for b in kinds))
        return self._rivals[kinds]

    def is_ordered_by_writes(self, cell: Cell) -> bool:
        """Whether a read that has no race with its source can have none with an access before that."""
        pairs = [self.may_race(a, b) for a in cell.kinds for b in cell.kinds if a.writes]
        return not any(pairs) or (all(pairs) and self.order_is_transitive)

    def _slot(self, term: views.Term) -> int:
        if term not in self._terms:
            self._terms.append(term)
        return 1 + self._terms.index(term)

    def _exactly(self, r: Node) -> Node | None:
        paths = Paths(self._followed, self.assumptions.absent)
        kept = paths.kept(r)
        return kept if paths.exact else None

    def _racing(self) -> views.Term:
        terms = []
        for check in self._followed.undefined:
            with suppress(UnsupportedError):
                if check.asks_for_an_edge:
                    terms += [views.neighbours(check.relation, way, self._exactly) for way in (True, False)]
                    self.races.append(check.relation)
        return views.either(*terms)

    def _ordered(self) -> views.Term | None:
        """Happens-before: what a race's definition subtracts."""
        if len(self.races) != 1 or self.races[0].operator != "difference":
            return None
        self.defines_order = True
        orders = {
            part for part in nodes.alternatives(self.races[0].operands[1]) if part.operator != "inverse"
        }
        self.order_is_transitive = len(orders) == 1 and orders.pop().operator == "plus"
        return views.either(views.THREAD, views.neighbours(self.races[0].operands[1], True, self._exactly))

    def _kind(self, tags: Tags, dependencies: frozenset[Dependency] = frozenset()) -> Kind:
        if tags & self.assumptions.absent:
            self.assumptions.absent -= tags
            raise RestartError
        if "W" not in tags:
            self._views_tell_all &= all(self._recurrences.is_empty(term, tags) for term in self._within_cells)
        sure = sorted((d for d in dependencies if d.sure), key=lambda d: (d.relation, d.onward))
        links, cells = tuple((d.relation, d.onward) for d in sure), [d.cell for d in sure]

        def function(only: int | None) -> Callable[..., Any]:
            found = self._function(tags, only, links)
            return partial(found, cells) if links else found

        floor, is_update = (
            function(HIDING_READ) if "R" in tags else int,
            SECOND_HALF in tags or tags >= {"R", "W"},
        )
        kind = Kind(tags - {FIRST_HALF, SECOND_HALF}, function(None), floor, is_update)
        kind.dependencies = dependencies
        self._kinds.append(kind)
        self._rivals.clear()
        return kind

    def _may_race(self, a: Kind, b: Kind) -> bool:
        return any(_may_relate(r, x.tags, y.tags) for r in self.races for x, y in ((a, b), (b, a)))


def _stands_for(event: Event, other: Event) -> bool:
    mine, its = event.kind, other.kind
    return (
        event.source is other.source
        and event.cell is other.cell
        and event.action.section == other.action.section
        and mine.tags == its.tags
        and mine.dependencies <= its.dependencies
    )


def _is_overwritten(write: Event, by: int) -> bool:
    writes = write.cell.writes
    return any(later.bit & by for later in writes[writes.index(write) :])


def _may_relate(r: Node, first: Tags, second: Tags) -> bool:
    """By the sets at its ends alone."""
    match r.operator, r.operands:
        case _ if r.diagonal:
            return False
        case "union", parts:
            return any(_may_relate(part, first, second) for part in parts)
        case "difference" | "external" | "internal", (a, *_):
            return _may_relate(a, first, second)
        case "from", (a, b) if is_by_tags(a):
            return bool(contains(a, first.__contains__)) and _may_relate(b, first, second)
        case "to", (a, b) if is_by_tags(b):
            return bool(contains(b, second.__contains__)) and _may_relate(a, first, second)
    return True
