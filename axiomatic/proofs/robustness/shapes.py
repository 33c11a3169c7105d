"""Does a model reject every execution that contains a cycle of some shape?

The axioms are evaluated on the cycle's own events, in three-valued logic. An edge that is not known counts as
absent where more edges can only reject more, and as unknown under a negation. So the model need not be
monotone.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations, product
from typing import TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.cat.patterns import Pattern, PatternEvaluator
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, Relation
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.program.ops import Tags
from axiomatic.proofs.robustness.segments import Order

# How a segment's exit leads to the next one's entry: rf, co or fr, or one of the last two and then rf.
Handover: TypeAlias = tuple[str, ...]
Shape: TypeAlias = tuple[tuple[Order, Handover], ...]


def is_rejected(model: Model, shape: Shape) -> bool:
    known = _judged(model)
    if shape not in known:
        probe = PatternEvaluator(_Cycle(shape, _negated(model)))
        rejected = any(not axiom.negated and probe.holds(axiom) == FALSE for axiom in model.axioms)
        known |= {shape[n:] + shape[:n]: rejected for n in range(len(shape))}
    return known[shape]


@lru_cache(maxsize=64)
def _judged(_: Model) -> dict[Shape, bool]:
    return {}


@lru_cache(maxsize=64)
def _negated(model: Model) -> frozenset[Node]:
    """The nodes of which an upper bound may be needed."""
    used = nodes.descendants(axiom.relation for axiom in model.axioms)
    subtracted = [node.operands[1] for node in used if node.operator == "difference"]
    return frozenset([*nodes.descendants(subtracted), nodes.EXT, nodes.INT])


class _Cycle(Pattern):
    def __init__(self, shape: Shape, negated: frozenset[Node]) -> None:
        self.run = UnrolledThread()
        super().__init__([self.run])
        self.negated = negated
        self.known: dict[str, dict[tuple[Event, Event], Bit]] = {}
        self.described: set[Event] = set()  # All their tags are known.
        self.sources: set[Event] = set()  # Each may be any write, even another event of the shape.
        threads = [self._segment(order) for order, _ in shape]
        places = []
        for n, (_, link) in enumerate(shape):
            start, end = threads[n][-1], threads[(n + 1) % len(shape)][0]
            stops = [start, *(self._event(frozenset("MW"), described=False) for _ in link[1:]), end]
            threads += [[middle] for middle in stops[1:-1]]
            places.append(
                [
                    *stops,
                    *(s for edge in zip(link, stops, stops[1:], strict=False) for s in self._edge(*edge)),
                ]
            )
        self._partition("loc", places)
        self._partition("int", threads)
        self.known["ext"] = {pair: ~bit for pair, bit in self.known["int"].items()}
        ends = [event for events in threads for event in (events[0], events[-1])]
        for name in ("rmw", "amo"):
            self.known[name] = dict.fromkeys(product(ends, ends), FALSE)
        rest = self._event(frozenset(), described=False)  # It stands for all other events.
        self.executed = {rest: MAYBE}
        self.known["id"][rest, rest] = MAYBE

    def _event(self, tags: Tags, described: bool = True) -> Event:
        event = Event(0, len(self.run.events), 0, dict.fromkeys(tags, 1))
        self.run.events.append(event)
        self.described |= {event} if described else set()
        for name in (*tags, "id"):
            self._add(name, event, event)
        return event

    def _add(self, name: str, x: Event, y: Event, bit: Bit = TRUE) -> None:
        self.known.setdefault(name, {})[x, y] = bit

    def _segment(self, order: Order) -> list[Event]:
        entry, reached = self._event(order.entry), [*order.between, order.exit]
        later = [self._event(tags) for tags, _ in reached]
        for event, (_, dependencies) in zip(later, reached, strict=True):
            for name in ("po", *dependencies):
                self._add(name, entry, event)
        for event in later[:-1]:
            self._add("po", event, later[-1])
        return [entry, *later]

    def _edge(self, name: str, x: Event, y: Event) -> list[Event]:
        """Adds an edge, and returns the further write that fr needs."""
        if name != "fr":
            self._add(name, x, y)
            return []
        source = self._event(frozenset("MW"), described=False)
        self.sources.add(source)
        self._add("rf", source, x)
        self._add("co", source, y)
        return [source]

    def _partition(self, name: str, classes: Sequence[list[Event]]) -> None:
        for bit, pairs in ((TRUE, zip(classes, classes, strict=True)), (FALSE, permutations(classes, 2))):
            for first, second in pairs:
                for x, y in product(first, second):
                    self._add(name, x, y, bit)

    def unknown(self, node: Node) -> Relation:
        known = dict(self.known.get(node.detail, {})) if node.operator == "primitive" else {}
        if node in self.negated or node.operator != "primitive":
            known = dict.fromkeys(self._open(node), MAYBE) | known
        r: Relation = {}
        for (x, y), bit in known.items():
            if bit:
                r.setdefault(x, {})[y] = bit
        return r

    def _open(self, node: Node) -> list[tuple[Event, Event]]:
        """The pairs that are not known to be absent."""
        events = self.run.events
        if node is nodes.IDENTITY:
            writes = [event for event in events if "W" in event.tags]
            return [*product(self.sources, writes), *product(writes, self.sources)]
        if not node.diagonal:
            return list(product(events, events))
        is_tag = node.operator == "primitive" and node.detail != "FW"
        return [(event, event) for event in events if not (is_tag and event in self.described)]
