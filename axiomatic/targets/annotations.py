"""Applies a bell file to a LISA test: checks its annotations, and tags its events with where they are."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

from axiomatic.cat import bell
from axiomatic.cat.bell import Bell
from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.program.expressions import Address, Apply, Expr, apply
from axiomatic.program.placement import FROM_LABEL, PARTIAL, TO_LABEL, Group, Placement
from axiomatic.program.program import Program, Thread
from axiomatic.support.errors import SourceError
from axiomatic.targets.lowering import Tagged

_KINDS = {ops.Load: "R", ops.Store: "W", ops.Update: "RMW", ops.Effect: "F"}


def annotated(program: Program, models: Sequence[Model]) -> Program:
    placement = program.placement or Placement()
    places: list[set[str]] = [set() for _ in program.threads]
    bells = [model.bell for model in models if model.bell != Bell()]
    for declared in bells:
        _check_placement(program, placement, declared)
        for n, numbering, number in (*_scopes(placement.scopes, declared), *_levels(placement.levels)):
            places[n].update(bell.number_tags(numbering, number))
    for model in models:
        for kind in ("scopes", "levels"):
            used = {*map(bell.member_tag, model.bell.enums.get(kind, ()))} & sets_used(model.whole)
            if used and not getattr(placement, kind):
                message = f"the model {model.name} uses {kind}, but this test has no line `{kind}: (…)`"
                raise SourceError(program.source.span(0), message)
    threads = []
    for thread, place in zip(program.threads, places, strict=True):
        code: list[ops.Op] = []
        for op, labelled in zip(thread.code.ops, _label_tags(thread), strict=True):
            if not isinstance(op, Tagged):
                code.append(op)
                continue
            for declared in bells:
                op = _declared(op, declared, thread)
            code += _in_regions(_with(op, place | labelled), program, placement, len(code))
        threads.append(thread if tuple(code) == thread.code.ops else thread._replace(code=ops.Code(code)))
    return program._replace(threads=tuple(threads))


def _with(op: Tagged, tags: set[str] | frozenset[str]) -> Tagged:
    if isinstance(op, ops.Update):
        return op._replace(tags=op.tags | tags, failure_tags=op.tags | tags, write_tags=op.tags | tags)
    return op._replace(tags=op.tags | tags)


def _declared(op: Tagged, declared: Bell, thread: Thread) -> Tagged:
    """With its default annotations, if it has none. Unlike herd7, we take them in any order."""
    kind = _KINDS[type(op)]
    given = frozenset(tag for tag in op.tags if tag[0] == "'") or declared.defaults.get(kind, frozenset())
    ways = declared.instructions.get(kind, ((),))
    for way in ways:
        fills = len(given) <= len(way) and all(map(given.intersection, way))
        if fills and given.issubset(chain(*way)):
            return _with(op, given)
    spelled = (",".join("|".join(part) for part in way).replace("'", "") for way in ways)
    message = f"the bell file has no such annotation for {kind}; it has [{'], ['.join(spelled)}]"
    raise SourceError(thread.sites[op.site], message)


def _groups(groups: Sequence[Group], above: tuple[Group, ...] = ()) -> Iterator[tuple[Group, ...]]:
    """The path to each node."""
    for group in groups:
        yield (*above, group)
        yield from _groups(group.groups, (*above, group))


def _upwards(tag: str, declared: Bell) -> list[str]:
    scopes = [tag]
    while (wider := declared.wider.get(scopes[-1])) and wider not in scopes:
        scopes.append(wider)
    return scopes


def _check_placement(program: Program, placement: Placement, declared: Bell) -> None:
    def fault(at: int, message: str) -> SourceError:
        return SourceError(program.source.span(at), message.replace("'", ""))

    named = [("regions", region.tag, region.at) for region in placement.regions]
    for kind, tree in (("scopes", placement.scopes), ("levels", placement.levels)):
        named += [(kind, group.tag, group.at) for *_, group in _groups(tree)]
        if len(paths := list(_groups(tree))) > bell.MAX_NUMBER:
            raise fault(tree[0].at, f"a tree can have {bell.MAX_NUMBER:,} nodes")
        placed: set[int] = set()
        for *_, group in paths:
            for thread in group.threads:
                if thread >= len(program.threads) or thread in placed:
                    raise fault(
                        group.at, f"P{thread} is {'placed twice' if thread in placed else 'no thread'}"
                    )
                placed.add(thread)
    for kind, tag, at in named:
        if tag not in declared.enums.get(kind, ()):
            raise fault(at, f"{tag} is not in the enum {kind} of the bell file")
    for *above, group in _groups(placement.scopes):
        if above and above[-1].tag not in _upwards(group.tag, declared)[1:]:
            raise fault(
                group.at, f"by the bell file, the scope {group.tag} is not narrower than {above[-1].tag}"
            )
        if group.threads and len(_narrowest(group.tag, declared)) != 1:
            raise fault(group.at, f"several scopes are narrower than {group.tag}; name one for each thread")
    for *above, group in _groups(placement.levels):
        if declared.enums["levels"][::-1].index(group.tag) != len(above):
            raise fault(group.at, f"the level {group.tag} is not at this depth in the bell file")
    for region in placement.regions:
        if region.location not in program.variables:
            raise fault(region.at, f"{region.location} is not a location of this test")


def _narrowest(tag: str, declared: Bell) -> list[str]:
    leaves = (scope for scope in declared.enums["scopes"] if scope not in declared.wider.values())
    return [leaf for leaf in leaves if tag in _upwards(leaf, declared)]


def _scopes(tree: Sequence[Group], declared: Bell) -> Iterator[tuple[int, str, int]]:
    """Each thread's instance of each scope. One that the tree leaves out holds just what is next below it."""
    instances: dict[str, dict[object, int]] = {}
    for path in _groups(tree):
        for thread in path[-1].threads:
            *scopes, widest = _upwards(_narrowest(path[-1].tag, declared)[0], declared)
            yield thread, widest, 0
            for scope in scopes:
                key = next((g for g in path if scope in _upwards(g.tag, declared)), thread)
                numbers = instances.setdefault(scope, {})
                yield thread, scope, numbers.setdefault(key, len(numbers))


def _levels(tree: Sequence[Group]) -> Iterator[tuple[int, str, int]]:
    """A level has the threads that are listed in it, and not those of the levels below."""
    numbers = {path[-1]: n for n, path in enumerate(_groups(tree))}
    for *above, group in _groups(tree):
        for thread in group.threads:
            yield from ((thread, numbering, numbers[group]) for numbering in (group.tag, bell.LEVEL))
            yield from ((thread, bell.PARENT, numbers[parent]) for parent in above[-1:])


def _label_tags(thread: Thread) -> Iterator[set[str]]:
    """For each operation, the tags by which fences that name labels find it."""
    fences = [op for op in thread.code.ops if isinstance(op, ops.Effect) and PARTIAL in op.tags]
    if len(fences) > bell.MAX_PARTIAL_FENCES:
        message = f"a thread can have {bell.MAX_PARTIAL_FENCES} fences with labels"
        raise SourceError(thread.sites[fences[-1].site], message)
    pending: list[str] = []
    labels: list[str] = []
    for op in thread.code.ops:
        if isinstance(op, ops.Label):
            pending.append(op.name)
        elif isinstance(op, ops.Statement):
            pending, labels = [], pending
        tags = set()
        for number, fence in enumerate(fences):
            before, own, after = bell.fence_tags(number)
            tags |= {own} if op is fence else set()
            for prefix, tag in ((FROM_LABEL, before), (TO_LABEL, after)):
                tags |= {tag for label in labels if prefix + label in fence.tags}
        yield tags


def _in_regions(op: Tagged, program: Program, placement: Placement, unique: int) -> Iterator[ops.Op]:
    """An access through a register is made in one of several copies, chosen without a true dependency."""
    regions: dict[str, frozenset[str]] = {}
    for location, tag, _ in placement.regions:
        regions[location] = regions.get(location, frozenset()) | {bell.member_tag(tag)}
    base = op.address.operands[0] if isinstance(op.address, Apply) else op.address
    if op.address is None or isinstance(base, Address) or not regions:
        yield _with(op, regions.get(base.name, set())) if isinstance(base, Address) else op
        return
    end, others = f"$region {unique}", (f"$region {unique}.{n}" for n in count())
    for location, tags in regions.items():
        inside: Expr = 0
        for cell in program.cells(location):
            inside = apply("||", inside, apply("==", op.address, cell))
        other = next(others)
        yield ops.Jump(apply("select", inside, 0, 1), other, op.site, other)
        yield from (_with(op, tags), ops.Jump(1, end, op.site), ops.Label(other))
    yield from (op, ops.Label(end))
