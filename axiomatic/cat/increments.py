"""What a model demands of an event that is added last in po | rf, to an execution that it allows.

Such an event has no edge of po or rf leaving it. So a new cycle leaves it by co or fr, to a *later* write,
and returns by the rest of the axiom's relation: a *way back*. Axioms whose relations are paths of po, rf, co
and fr therefore survive the removal of last events, and allow any event that reads or becomes the last write.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.facts import beyond_facts, facts_of
from axiomatic.cat.model import Axiom, Model
from axiomatic.cat.nodes import CO, EMPTY, IDENTITY, LOC, PO, RF, Node
from axiomatic.cat.patterns import relates
from axiomatic.cat.spellings import ends, respelled
from axiomatic.graphs.events import DEPENDENCIES

FR, RMW = nodes.from_read(RF, CO), nodes.primitive("rmw")
AMO, DATA = nodes.primitive("amo"), nodes.primitive("data")
DEPENDENT = tuple(map(nodes.primitive, DEPENDENCIES))
PO_LOC = (nodes.intersection(PO, LOC), nodes.intersection(LOC, PO))
CHAINS = ("sequence", "from", "to")
_HALVES = ("external", "internal")
_W, _IW = nodes.primitive("W"), nodes.primitive("IW")
_UPDATES = nodes.intersection(nodes.primitive("R"), _W)
_OVER_THE_INITIAL = (_IW, nodes.difference(_W, _IW), LOC)
_DATA_BETWEEN_INSTRUCTIONS = nodes.difference(DATA, AMO)
_LOCAL_READ_SUCCESSOR = nodes.difference(
    nodes.sequence(_W, PO_LOC[0], nodes.primitive("R")), nodes.sequence(PO_LOC[0], _W, PO_LOC[0])
)


class WayBack(NamedTuple):
    """No event may have an edge of `step` to a write from which `relation` leads back to it."""

    step: Node  # co or fr, or its external or internal half.
    relation: Node


class Increments(NamedTuple):
    # Ways back along po and rf alone, after fr and after co. They are fixed once an event is added.
    # Without co, a write that leads to a read by the first hides from it those that it follows in the second.
    after_fr: Node
    after_co: Node
    others: tuple[WayBack, ...]
    exclusive: bool  # There is no co, and no two updates share a source.
    exact: bool  # With the model's facts these are all of its axioms. Otherwise they allow more than it does.


@lru_cache(maxsize=64)
def increments_of(model: Model, absent: frozenset[str]) -> Increments:
    """For executions that have none of the `absent` sets and relations."""
    facts, paths = facts_of(model), Paths(model, absent)
    coherence = nodes.sequence(nodes.optional(RF), PO_LOC[0])
    axioms = [axiom for axiom in beyond_facts(model) if not _is_about_final_writes(axiom)]
    hidden, exclusive = None, False
    for axiom in () if model.ordered else tuple(axioms):
        if _forbids_shared_sources(axiom):
            exclusive = True
            axioms.remove(axiom)
        elif not hidden and (hidden := paths.hiding(axiom)):
            axioms.remove(axiom)
    ways = [way for axiom in axioms for way in paths.ways_back(axiom)]
    if facts.coherent and not facts.causal:  # The writes that the newest event precedes are other threads'.
        ways = [_widened(way) for way in ways if way.step.operator != "internal"]
    whole = [way for way in ways if way.step in (CO, FR) and regular(way.relation) is way.relation]
    others = [way for way in ways if way not in whole]
    # A part of another way back only saves time, and seldom adds to a whole one.
    fixed = whole or [way._replace(relation=regular(way.relation)) for way in others]

    def after(step: Node) -> Node:
        back = nodes.union(*(way.relation for way in fixed if way.step is step))
        covers = all(relates(back, edges) for edges in ("a W a, a po z, z M z", "a rf b, b po z, z M z"))
        return nodes.union(coherence, back) if facts.coherent and not covers else back

    exact = paths.exact and facts.causal and not model.choices and model.ordered <= {"W"}
    after_fr, after_co = hidden or (after(FR), after(CO))
    return Increments(after_fr, after_co, tuple(others), exclusive, exact)


def _widened(way: WayBack) -> WayBack:
    return way._replace(step=way.step.operands[0]) if way.step.operator == "external" else way


@lru_cache(maxsize=64)
def ways_back_of(model: Model, absent: frozenset[str]) -> tuple[WayBack, ...] | None:
    """All those by which it rejects a graph whose updates are atomic. None if it has other reasons."""
    paths = Paths(model, absent)
    ways = tuple(way for axiom in model.axioms for way in paths.ways_back(axiom))
    return ways if paths.exact and not model.choices and model.ordered == {"W"} else None


def is_step(r: Node) -> bool:
    return r in (CO, FR) or (r.operator in _HALVES and r.operands[0] in (CO, FR))


@cache
def is_causal(r: Node) -> bool:
    """Of a result of `Paths`: whether it has no step of co or fr."""
    return not is_step(r) and all(map(is_causal, r.operands))


@cache
def regular(r: Node) -> Node:
    """Of a result of `Paths`: the part that is a regular expression over sets and parts of po and rf."""
    if (
        r.diagonal
        or r in (PO, RF, RMW, *PO_LOC, *DEPENDENT)
        or (r.operator in _HALVES and r.operands[0] is RF)
    ):
        return r
    parts = tuple(map(regular, r.operands))
    if r.operator not in ("union", "plus", *CHAINS):
        return EMPTY
    return r if parts == r.operands else _rebuilt(r, parts)


def _rebuilt(r: Node, parts: tuple[Node, ...]) -> Node:
    if r.operator == "plus":
        return nodes.plus(parts[0])
    return nodes.union(*parts) if r.operator == "union" else nodes.sequence(*parts)


@cache
def is_by_tags(members: Node) -> bool:
    """Whether an event's own tags say if it is in this set."""
    if members.operator == "primitive":
        return members.diagonal and members.local
    by_parts = members.operator in ("union", "intersection", "difference", "from", "to")
    return by_parts and all(map(is_by_tags, members.operands))


def contains(members: Node, has: Callable[[str], bool | None]) -> bool | None:
    """Whether such a set has an event, given which tags that has. None is for not knowing."""
    if members.operator == "primitive":
        return members is IDENTITY or has(members.detail)
    parts = [contains(part, has) for part in members.operands]
    if members.operator == "difference" and parts[1] is not None:
        parts[1] = not parts[1]
    decisive = members.operator == "union"
    return decisive if decisive in parts else None if None in parts else not decisive


class Paths:
    """Keeps the part of a relation that consists of paths. `exact` says whether that has always been all."""

    def __init__(self, model: Model, absent: frozenset[str]) -> None:
        self.facts, self.has_co, self.absent = facts_of(model), bool(model.ordered), absent
        self.exact = True
        self.kept = cache(self._kept)

    def ways_back(self, axiom: Axiom) -> list[WayBack]:
        if axiom.negated or axiom.test == "empty":
            self.exact &= not axiom.negated and self.facts.atomic and _is_atomicity(axiom.relation)
            return []
        r, between = axiom.relation, IDENTITY
        if axiom.test == "acyclic" or r.operator == "plus":
            r = self.kept(nodes.generator(r))
            between = nodes.optional(nodes.plus(r))
        else:
            r = nodes.union(*(self._chain(_rotated(part)) for part in nodes.alternatives(r)))
        if _may_stand_still(r):  # It forbids some events outright.
            self.exact = False
            return []
        ways: dict[Node, list[Node]] = {}
        for before, step, after in _splits(r):
            ways.setdefault(step, []).append(nodes.sequence(after, between, before))
        return [WayBack(step, nodes.union(*relations)) for step, relations in ways.items()]

    def hiding(self, axiom: Axiom) -> tuple[Node, Node] | None:
        """B and C, if the axiom is `irreflexive ([W]; C & loc; [W] | [IW]; loc; [W \\ IW]); B; rf^-1`."""
        steps = list(steps_of(axiom.relation))
        if (
            axiom.negated
            or axiom.test != "irreflexive"
            or len(steps) < 3
            or steps[-1] is not nodes.inverse(RF)
        ):
            return None
        parts = {ends(part) for part in nodes.alternatives(steps[0])}
        if len(parts) != 2 or _OVER_THE_INITIAL not in parts:
            return None
        [(first, last, between)] = parts - {_OVER_THE_INITIAL}
        if (first, last, between.operator) != (_W, _W, "intersection") or LOC not in between.operands:
            return None
        back = self._chain(steps[1:-1]), self.kept(between.operands[between.operands[0] is LOC])
        return back if all(regular(r) is r and not _may_stand_still(r) for r in back) else None

    def _kept(self, r: Node) -> Node:
        r = respelled(r)
        if r.diagonal and is_by_tags(r):
            return EMPTY if contains(r, lambda tag: False if tag in self.absent else None) is False else r
        if r.diagonal:
            return self._lost()
        if r in (PO, RF, RMW) or (self.has_co and is_step(r)):
            return EMPTY if r.detail in self.absent else r
        if r in DEPENDENT or r is _DATA_BETWEEN_INSTRUCTIONS:  # An event is told of none within an update.
            return r if r in DEPENDENT else DATA
        if r is _LOCAL_READ_SUCCESSOR and self.facts.coherent:
            self.exact = False
            return nodes.intersection(RF, nodes.INT)
        if r.operator in CHAINS:
            return self._chain(list(steps_of(r)))
        if r.operator in ("union", "plus"):
            return _rebuilt(r, tuple(map(self.kept, r.operands)))
        if r.operator in _HALVES:
            return self._narrowed(r.operands[0], nodes.intersection, _half(r))
        if r.operator == "intersection" and LOC in r.operands:
            return self._narrowed(r.operands[r.operands[0] is LOC], nodes.intersection, LOC)
        if r.operator == "difference" and r.operands[1] in (LOC, IDENTITY, nodes.EXT, nodes.INT):
            return self._narrowed(r.operands[0], nodes.difference, r.operands[1])
        return self._lost()

    def _narrowed(self, r: Node, narrow: Callable[[Node, Node], Node], by: Node) -> Node:
        """Only the ends of a path are compared, so a step of co or fr must be all of it."""
        parts = (narrow(part, by) for part in nodes.alternatives(self.kept(r)))
        return nodes.union(*(part if is_causal(part) or is_step(part) else self._lost() for part in parts))

    def _chain(self, steps: list[Node]) -> Node:
        kept = []
        while steps:
            step, *steps = steps
            if step is nodes.inverse(RF) and steps[:1] == [CO]:
                self.exact &= self.facts.atomic
                kept.append(nodes.union(self.kept(FR), _UPDATES if self.facts.atomic else EMPTY))
                del steps[0]
            else:
                kept.append(self.kept(step))
        return nodes.sequence(*kept)

    def _lost(self) -> Node:
        self.exact = False
        return EMPTY


def _half(r: Node) -> Node:
    return nodes.EXT if r.operator == "external" else nodes.INT


def steps_of(r: Node) -> Iterator[Node]:
    if r.operator in CHAINS and not r.diagonal:
        for operand in r.operands:
            yield from steps_of(operand)
    else:
        yield r


def _rotated(r: Node) -> list[Node]:
    """A cycle can start anywhere, which may bring rf^-1 and co together."""
    steps = list(steps_of(r))
    return [steps[-1], *steps[:-1]] if steps[-1] is nodes.inverse(RF) else steps


def _may_stand_still(r: Node) -> bool:
    if r.diagonal or not r.operands or is_step(r):
        return r.diagonal and r is not EMPTY
    if r.operator in ("intersection", "difference"):
        return _may_stand_still(r.operands[r.operands[0] is LOC])
    return (all if r.operator in CHAINS else any)(map(_may_stand_still, r.operands))


@cache
def _splits(r: Node) -> tuple[tuple[Node, Node, Node], ...]:
    """Each step of co or fr in r, with what comes before and after it."""
    if is_step(r):
        return ((IDENTITY, r, IDENTITY),)
    if is_causal(r):
        return ()
    if r.operator == "union":
        return tuple(split for part in r.operands for split in _splits(part))
    if r.operator == "plus":
        around = [(nodes.optional(r), r.operands[0], nodes.optional(r))]
    else:
        around = [(IDENTITY, *r.operands), (r.operands[0], r.operands[1], IDENTITY)]  # type: ignore[list-item]
    return tuple(
        (nodes.sequence(left, before), step, nodes.sequence(after, right))
        for left, middle, right in around
        for before, step, after in _splits(middle)
    )


def _is_about_final_writes(axiom: Axiom) -> bool:
    """A run has none. Whoever asks for final values must show them to the model."""
    return axiom.test == "empty" and not axiom.negated and ends(axiom.relation)[0] is nodes.primitive("FW")


def _forbids_shared_sources(axiom: Axiom) -> bool:
    r = axiom.relation
    if axiom.negated or axiom.test != "empty" or r.operator != "difference" or r.operands[1] is not IDENTITY:
        return False
    updates = {_UPDATES, nodes.domain(RMW)}
    steps = [set(nodes.alternatives(step)) for step in steps_of(r.operands[0])]
    return steps == [updates, {nodes.inverse(RF)}, {RF}, updates]


def _is_atomicity(r: Node) -> bool:
    """Whether all that r can relate is an update with a write between its source and itself."""

    def whole(step: Node) -> Node:
        step = respelled(step)
        return step.operands[0] if step.operator in _HALVES else step

    def only_updates(part: Node) -> bool:
        return all(p is RMW or p.diagonal for p in nodes.alternatives(part))

    return r.operator == "intersection" and any(
        only_updates(a) and list(map(whole, steps_of(b))) == [FR, CO]
        for a, b in (r.operands, r.operands[::-1])
    )
