"""Which stronger memory orders a search may give, and what each would add to one execution."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from axiomatic.frontends.edits.editor import Slot
from axiomatic.frontends.edits.sites import Role
from axiomatic.graphs.events import Event
from axiomatic.program.orders import ACQUIRING, includes
from axiomatic.questions.fence.candidates import Addition, Candidate, slot_of
from axiomatic.questions.fence.kinds import RAISED, Kind
from axiomatic.targets.families import architecture_of
from axiomatic.targets.schemes import BRANCH, HIDDEN, Recipe, Scheme
from axiomatic.witnesses.fenced import Gap
from axiomatic.witnesses.witness import Witness


def raising(candidate: Candidate, site: int, order: str, cost: int) -> Addition:
    tag = HIDDEN if architecture_of(candidate.model).scheme.fences.get(order) == (HIDDEN,) else ""
    return Addition(slot_of(candidate.editor, site), Kind(RAISED.get(order, ""), cost, "", tag, order, order))


def stronger_orders(start: Candidate, costs: Mapping[str, int]) -> list[Addition]:
    """Each costs what a fence of that order does."""
    fences = architecture_of(start.model).scheme.fences
    return [
        raising(start, n, order, costs.get(RAISED[order], 2 if order == "SC" else 1))
        for n, site in enumerate(start.editor.sites)
        for order in site.choices
        if site.traced and order != site.order and includes(order, site.order)
        if "fence" not in site.roles or order in fences
    ]


def is_portable(candidate: Candidate, failure: int, order: str, success: int) -> bool:
    """C11 lets a compare-exchange that fails have no more order than one that succeeds, and GCC insists.

    A source that already has more is not held to this.
    """
    sites = candidate.editor.sites
    return includes(candidate.order_of(success), order) or not includes(
        sites[success].order, sites[failure].order
    )


def failure_rules(
    start: Candidate, offered: Sequence[Addition]
) -> Iterator[tuple[Addition, frozenset[Addition]]]:
    """Each order for a failure that needs more for the success, and the additions that give that."""
    for addition in offered:
        failure, order = addition.slot.site, addition.kind.key
        for success in start.editor.sites[failure].successes:
            if not is_portable(start, failure, order, success):
                enough = (a for a in offered if a.slot.site == success and includes(a.kind.key, order))
                yield addition, frozenset(enough)


def order_gaps(
    execution: Witness,
    candidate: Candidate,
    passed: Sequence[tuple[Slot, Event]],
    offered: Sequence[Addition],
) -> Iterator[tuple[Addition, Gap]]:
    """At least all the order that compiling would add. So what survives these survives the real thing."""
    if not offered:
        return
    scheme, at_site = architecture_of(execution.model).scheme, dict[int, list[Addition]]()
    for addition in offered:
        at_site.setdefault(addition.slot.site, []).append(addition)
    for slot, event in passed:
        for addition in at_site.get(slot.site, ()):
            yield from ((addition, Gap(event, tag)) for tag in scheme.fences[addition.kind.key])
    following = {a: b for a, b in pairwise(execution.steps) if a.thread == b.thread}
    halves = {a for a, b in following.items() if a in b.incoming.get("rmw", ())}
    for site, role, event in candidate.accesses(execution):
        sets = {tag for tag in ("R", "W") if execution.holds(event.tags.get(tag, 0))}
        fails = role in ("update", "failure") and "W" not in sets and event not in halves
        # On hardware, one instruction reads for both outcomes.
        if role == "failure" and not (fails or scheme.hardware):
            continue
        for addition in at_site.get(site, ()):
            recipe = _recipe(scheme, role, addition.kind.key)
            tags = (recipe.read if "R" in sets else ()) + (recipe.write if "W" in sets else ())
            yield from ((addition, Gap(event, tag, on_event=True)) for tag in tags)
            if "rmw" not in event.incoming:
                yield from ((addition, Gap(event, tag)) for tag in (*recipe.before, *recipe.between))
            if event in following and event not in halves:
                yield from ((addition, Gap(following[event], tag)) for tag in recipe.after)
        # Any earlier acquire in the thread's code brings these about.
        for tag in _recipe(scheme, role, candidate.order_of(site)).between:
            earlier = (a for n in candidate.sites_before(execution, event) for a in at_site.get(n, ()))
            yield from ((a, Gap(event, tag)) for a in earlier if a.kind.key in ACQUIRING)


def _recipe(scheme: Scheme, role: Role, order: str) -> Recipe:
    """With a fence for each dependency that it would make."""
    table = {"load": scheme.loads, "store": scheme.stores}.get(role, scheme.updates)
    recipe = table.get(order, Recipe())
    after = scheme.fences["ACQ"] if BRANCH in recipe.after else recipe.after
    controls = table is scheme.updates and order in scheme.controlling
    return recipe._replace(after=after + scheme.fences["REL"] if controls else after)
