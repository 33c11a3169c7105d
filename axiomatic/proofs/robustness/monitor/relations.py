"""A model's relations as paths.

What has no such form becomes LOST, which matches nothing. So a path never has more edges than its relation,
and an axiom can only come out weaker. The model must be coherent.
"""

from collections.abc import Mapping
from functools import cache, reduce
from typing import Any

from axiomatic.cat import nodes
from axiomatic.cat.nodes import Node
from axiomatic.proofs.robustness.monitor.paths import (
    CARRIED,
    COMMUNICATION,
    LOCAL,
    LOST,
    NOTHING,
    Edge,
    Ends,
    Path,
    choice,
    edge,
    has_scope,
    make,
    may_stay,
    names_in,
    peeled,
    plus,
    sequence,
    test,
)
from axiomatic.support.digraphs import reached

_PO_LOC = make("edge", (), Edge("po", same_cell=True))
_PAST_A_WRITE = sequence(_PO_LOC, test(nodes.primitive("W")), _PO_LOC)
_READ_AND_WRITE = test(nodes.intersection(nodes.primitive("R"), nodes.primitive("W")))
_INVERSE_RF, _FROM_READ = nodes.inverse(nodes.RF), nodes.from_read(nodes.RF, nodes.CO)
_ENDS: dict[Node, tuple[Ends, Ends]] = {
    nodes.LOC: ("loc", "elsewhere"),
    nodes.INT: ("int", "ext"),
    nodes.EXT: ("ext", "int"),
}
_SIDES = {"internal": _ENDS[nodes.INT], "external": _ENDS[nodes.EXT]}


@cache
def path_of(r: Node) -> Path:
    if r.free:
        return LOST
    if r.diagonal:
        return test(r)
    match r.operator:
        case _ if r is _FROM_READ:
            return edge("fr")
        case "primitive" if r.detail in LOCAL | COMMUNICATION:
            return edge(r.detail)
        case "union":
            return choice(map(path_of, r.operands))
        case "sequence" | "from" | "to":
            return _joined(factors(r))
        case "plus":
            return plus(path_of(r.operands[0]))
        case "external" | "internal":
            return _restricted(path_of(r.operands[0]), _SIDES[r.operator][0])
        case "intersection":
            return _intersection(*r.operands)
        case "difference" if (part := r.operands[1]).operator in _SIDES and part.operands[0] is r.operands[0]:
            return _restricted(path_of(r.operands[0]), _SIDES[part.operator][1])  # As in `fr \ fri`.
        case "difference":
            return reduce(_without, nodes.alternatives(r.operands[1]), path_of(r.operands[0]))
        case "component" if r.operands[0].detail[1]:  # It is monotone.
            return choice([make("call", (), (r.operands[0], r.detail)), LOST])
    return LOST


def lap_of(r: Node) -> Path:
    """A path that has a loop exactly if r has. A loop may start anywhere, so a final rf^-1 can go first."""
    if r.operator == "union":
        return choice(map(lap_of, r.operands))
    *rest, last = factors(r)
    return _joined([last, *rest]) if last is _INVERSE_RF else path_of(r)


def factors(r: Node) -> list[Node]:
    joins = r.operator in ("sequence", "from", "to") and not r.diagonal
    return [factor for operand in r.operands for factor in factors(operand)] if joins else [r]


def _joined(steps: list[Node]) -> Path:
    parts: list[Path] = []
    for before, step in zip([None, *steps], steps, strict=False):
        if before is _INVERSE_RF and step is nodes.CO:  # An update that is one event comes back to itself.
            parts[-1] = choice([edge("fr"), _READ_AND_WRITE])
        else:
            parts.append(path_of(step))
    return sequence(*parts)


@cache
def called(group: Node, index: int) -> Path:
    """A definition of `let rec`. Only a call at its end recurs: any other gets what needs no recursion."""
    variables, _ = group.detail
    bodies = {x: list(nodes.alternatives(body)) for x, body in zip(variables, group.operands, strict=True)}
    bases = {
        x: choice(path_of(r) for r in reached(lambda r: bodies.get(r, ()), [x]) if not r.free) for x in bodies
    }
    calls = {x: make("call", (), (group, n)) for n, x in enumerate(variables)}

    def translated(r: Node, last: Mapping[Node, Path]) -> Path:
        if r in bodies:
            return last[r]
        if r.free and r.operator == "union":
            return choice(translated(part, last) for part in r.operands)
        *rest, final = factors(r)
        if r.free and rest:
            return sequence(*(translated(part, bases) for part in rest), translated(final, last))
        return path_of(r)

    return translated(group.operands[index], calls)


def _is_acyclic(path: Path) -> bool:
    return (names_in(path) <= LOCAL or names_in(path) <= COMMUNICATION) and not may_stay(path)


def _changed(path: Path, **fields: Any) -> Path:
    return make("edge", (), path.detail._replace(**fields))


def _restricted(path: Path, ends: Ends) -> Path:
    """The part of it whose ends are related so."""
    before, core, after = peeled(path)
    if core is not path:
        return sequence(before, _restricted(core, ends), after)
    if path.operator == "choice":
        return choice(_restricted(part, ends) for part in path.parts)
    names, by_thread, holds = names_in(path), ends in ("int", "ext"), ends in ("int", "loc")
    if path is LOST:
        return LOST
    if (names <= LOCAL) if by_thread else (names <= COMMUNICATION and not may_stay(path)):
        return path if holds else NOTHING
    if path.operator == "edge":
        field = "internal" if by_thread else "same_cell"
        return NOTHING if getattr(path.detail, field) == (not holds) else _changed(path, **{field: holds})
    if has_scope(path):
        return LOST
    own = ends == "int" and names <= COMMUNICATION and not may_stay(path)
    return make("within", (path,), "own" if own else ends)


def _intersection(a: Node, b: Node) -> Path:
    for r, s in ((a, b), (b, a)):
        if s in _ENDS:
            return _restricted(path_of(r), _ENDS[s][0])
    return _meet(path_of(a), path_of(b))


def _meet(a: Path, b: Path) -> Path:
    for r, s in ((a, b), (b, a)):
        before, core, after = peeled(r)
        if core is not r:
            return sequence(before, _meet(core, s), after)
        if r.operator == "choice":
            return choice(_meet(part, s) for part in r.parts)
    for r, s in ((a, b), (b, a)):
        if r in (edge("po"), _PO_LOC) and _is_acyclic(s):  # So within a thread it is in po.
            own = _restricted(s, "int")
            return _restricted(own, "loc") if r is _PO_LOC else own
        if r is edge("amo") and s.operator == "edge" and s.detail.name in CARRIED:
            return _changed(s, also=s.detail.also | {"amo"})
    return LOST


def _without(path: Path, b: Node) -> Path:
    if b in _ENDS:
        return _restricted(path, _ENDS[b][1])
    if b.operator == "product":
        return _outside(path, *b.operands)
    before, core, after = peeled(path)
    if core is not path:
        return sequence(before, _without(core, b), after)
    if path.operator == "choice":
        return choice(_without(part, b) for part in path.parts)
    names, other = names_in(path), path_of(b)
    acyclic = _is_acyclic(path)
    if b.diagonal:
        return path if acyclic else NOTHING if b is nodes.IDENTITY and not names else LOST
    if other is _PAST_A_WRITE and path is _PO_LOC:
        return _changed(path, unwritten=True)
    if other is _PAST_A_WRITE and path.operator == "within" and path.detail == "own":
        return make("within", path.parts, "unwritten")
    # Only within one instruction are all the relations of a pair known at once.
    carried = path.operator == "edge" and b.operator == "primitive" and names | {b.detail} <= CARRIED
    if carried and "amo" in (b.detail, path.detail.name, *path.detail.also):
        return _changed(path, without=path.detail.without | {b.detail})
    steps = factors(b)
    if acyclic and names <= LOCAL and [step for step in steps if not step.diagonal] == [nodes.PO]:
        at = steps.index(nodes.PO)
        return _outside(
            path, *(nodes.sequence(nodes.IDENTITY, *side) for side in (steps[:at], steps[at + 1 :]))
        )
    return LOST


def _outside(path: Path, sources: Node, targets: Node) -> Path:
    """Without the edges from one set to the other."""
    start, end = (test(nodes.difference(nodes.IDENTITY, members)) for members in (sources, targets))
    return choice([sequence(start, path), sequence(path, end)])
