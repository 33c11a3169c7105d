"""What an enumeration follows of a model that allows load buffering. The whole model judges each finding.

For Power and the kernel it is a shorter model that allows more. The kernel's has no grace periods beyond
their fences, and suspects a race wherever a plain access is not ordered along po and rf.
"""

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.axioms import COHERENCE
from axiomatic.cat.facts import acyclic_relations, facts_of
from axiomatic.cat.increments import FR, PO_LOC, RMW, Paths, regular
from axiomatic.cat.model import DATA_RACE, Axiom, Model, Test
from axiomatic.cat.nodes import CO, EMPTY, EXT, LOC, RF, Node, intersection, sequence, union
from axiomatic.cat.patterns import relates
from axiomatic.graphs.kernel import ENTER_SRCU, KERNEL_SETS, LEAVE_SRCU, LOCK_WRITE

FIRST_HALF, SECOND_HALF = "rmw-read", "rmw"  # As tags: the events of an update that has two.
_R, _W = nodes.primitive("R"), nodes.primitive("W")
_POWER_NAMES = ("ii", "ctrlisync", "strong", "fence", "communication")
_KERNEL_AXIOMS = {"happens-before": "hb", "propagation": "pb"}
_KERNEL_NAMES = (
    "prop",
    "ppo",
    "strong-fence",
    "Marked",
    "Plain",
    "pre-race",
    "ww-vis",
    "wr-vis",
    "rw-xbstar",
    "ww-nonrace",
)
# Without these lock sets of <linux/spinlock.h> and the sections of SRCU, it allows more.
_KERNEL_ABSENT = KERNEL_SETS - {LOCK_WRITE} | {ENTER_SRCU, LEAVE_SRCU}


def _check(test: Test, r: Node) -> Axiom:
    return COHERENCE._replace(name="derived", test=test, relation=r)


_FRE, _RFE = intersection(FR, EXT), intersection(RF, EXT)
_PER_LOCATION = COHERENCE, _check("empty", intersection(RMW, sequence(_FRE, intersection(CO, EXT))))


class Weakening(NamedTuple):
    model: Model  # It allows all that the original does, and has all of its races.
    # Made of po, rf and dependencies. No read takes a write that it precedes in this.
    order: Node


@lru_cache(maxsize=64)
def weakening_of(model: Model, absent: frozenset[str]) -> Weakening:
    if is_the_kernels(model):
        return _kernel(model, absent)
    if all(name in model.definitions for name in _POWER_NAMES):
        model = _power(model)
    orders = [r for r in acyclic_relations(model) if relates(r, "a rf z, a ext z")]
    kept = (regular(Paths(model, absent).kept(r)) for r in orders)
    # Coherence has such a relation too, but only within a location.
    return Weakening(model, next((r for r in kept if _orders_data(r)), EMPTY))


def _orders_data(r: Node) -> bool:
    return nodes.primitive("data") in nodes.descendants([r])


def _power(model: Model) -> Model:
    """Each copy of Power's ppo costs many views. This has its short paths, and says prop more briefly."""
    addr, data, ctrl = map(nodes.primitive, ("addr", "data", "ctrl"))
    _, ctrlisync, strong, fence, communication = (model.definitions[name] for name in _POWER_NAMES)
    again = nodes.optional(PO_LOC[0])
    to_reads = union(addr, sequence(again, ctrlisync), sequence(data, intersection(RF, nodes.INT)))
    to_writes = union(PO_LOC[0], sequence(again, union(data, ctrl, sequence(addr, nodes.optional(nodes.PO)))))
    hb = union(sequence(_R, union(sequence(to_reads, _R), sequence(to_writes, _W))), fence, _RFE)
    onward = nodes.optional(nodes.plus(hb))
    base = sequence(nodes.optional(_RFE), fence, onward)
    cumulative = sequence(nodes.optional(communication), nodes.optional(base), strong, onward)
    axioms = (
        *_PER_LOCATION,
        _check("acyclic", hb),
        # If no write follows the fence, then this is a cycle of coherence.
        _check("irreflexive", sequence(_FRE, _W, base)),
        _check("acyclic", union(CO, sequence(_W, base, _W), cumulative)),
        *(axiom for axiom in model.axioms if axiom.name == "exclusives-order"),
    )
    return replace(model, axioms=axioms, original=None)


def is_the_kernels(model: Model) -> bool:
    """Whether it has the relations and checks of Linux's model, which `_kernel` relies on by name."""
    named, checks = model.definitions, {axiom.name: axiom for axiom in model.axioms}
    return (
        all(name in named for name in _KERNEL_NAMES)
        and all(
            name in checks and checks[name].relation is named.get(r) for name, r in _KERNEL_AXIOMS.items()
        )
        and "plain-coherence" in checks
        and facts_of(model).atomic
    )


def _kernel(model: Model, absent: frozenset[str]) -> Weakening:
    def named(name: str) -> Node:
        return _without_locks(model.definitions[name])

    def fixed(name: str) -> Node:
        return regular(Paths(model, absent).kept(named(name)))

    def at_a_plain_access(step: Node) -> Node:
        step = intersection(step, EXT)
        return union(sequence(named("Plain"), step), sequence(step, named("Plain")))

    marked, ww, wr, rw = named("Marked"), fixed("ww-vis"), fixed("wr-vis"), fixed("rw-xbstar")
    overwrite = sequence(marked, union(_FRE, intersection(CO, EXT)))
    onward = nodes.optional(nodes.plus(fixed("hb")))
    propagation = sequence(fixed("prop"), fixed("strong-fence"), onward, marked)
    axioms = (
        *_PER_LOCATION,
        # hb has the edges of prop within a thread, and this cycle has just one.
        _check(
            "irreflexive",
            sequence(overwrite, fixed("prop"), nodes.plus(sequence(marked, fixed("ppo"), marked))),
        ),
        # Those cycles of pb whose every step starts between threads. The other steps are within hb.
        _check("acyclic", sequence(overwrite, propagation)),
        _check(
            "irreflexive", union(sequence(at_a_plain_access(FR), wr), sequence(at_a_plain_access(CO), ww))
        ),
    )
    # By plain-coherence, two accesses that are ordered like this communicate in no other direction.
    ordered = union(
        sequence(_W, intersection(ww, intersection(wr, rw)), _W), sequence(_W, wr, _R), sequence(_R, rw, _W)
    )
    conflicts = intersection(intersection(LOC, named("pre-race")), _conflicting())
    race = intersection(nodes.difference(conflicts, union(ordered, nodes.inverse(ordered))), EXT)
    flags = ((DATA_RACE, _check("empty", race)._replace(negated=True)),) if model.undefined else ()
    weaker = replace(model, axioms=axioms, flags=flags, choices=(), ordered=frozenset({"W"}), original=None)
    # By coherence, rmw is within the part of hb that is fr in one thread, and that `fixed` leaves out.
    return Weakening(weaker, union(nodes.plus(union(fixed("hb"), RMW)), rw))


def _conflicting() -> Node:
    writes = nodes.difference(_W, nodes.primitive("IW"))
    return union(nodes.product(writes, union(_R, writes)), nodes.product(_R, writes))


@cache
def _without_locks(r: Node) -> Node:
    """An equal relation, in executions that have none of the kernel's locks and no update of one event."""
    if r.operator == "primitive":
        return EMPTY if r.detail in _KERNEL_ABSENT else r
    parts = [_without_locks(operand) for operand in r.operands]
    match r.operator, parts:
        case "union", _:
            return union(*parts)
        case "sequence" | "from" | "to", _:
            return FR if parts == [nodes.inverse(RF), CO] else sequence(*parts)
        case "intersection" | "difference" | "product", [a, b]:
            return getattr(nodes, r.operator)(a, b)  # type: ignore[no-any-return]
        case "internal", [a]:
            halves = (part if part.local else intersection(part, nodes.INT) for part in nodes.alternatives(a))
            return union(*halves)
        case "external", [a]:
            return intersection(a, EXT)
        case "domain", [a] if a in (RMW, nodes.inverse(RMW)):
            return nodes.tagged(FIRST_HALF if a is RMW else SECOND_HALF)
        case "plus", [a] if a is CO:
            return a
        case "plus" | "inverse" | "domain", [a]:
            return getattr(nodes, r.operator)(a)  # type: ignore[no-any-return]
        case "each", [a, _] if a is EMPTY:
            return a
    return r
