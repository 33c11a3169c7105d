"""The relation algebra, written once over any Boolean algebra.

A `Bit` is anything with `&`, `|` and `~` for which 0 is false and -1 is true:

- those two constants alone describe one execution;
- an integer is a column of a truth table, with one bit for each candidate execution;
- MAYBE makes the logic three-valued, which gives may and must bounds;
- a gate of a circuit becomes CNF.

A relation says where an edge is present *if both its ends execute*. That keeps po and its like constant
under guards. So operators that pass through an event, or ask for one, take `executed`: the guards that are
not simply true. A set is the identity relation on its members. Rows are shared, and never changed.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from axiomatic.graphs.events import Event
from axiomatic.support.clock import tick, ticking

Bit: TypeAlias = Any
Row: TypeAlias = dict[Event, Bit]
Relation: TypeAlias = dict[Event, Row]  # No false entry, and no empty row.
TRUE, FALSE = -1, 0
_LONG = 16  # Rows from this length on are worth a look at the clock, or a bulk copy.
_MANY = 64  # So is each row of a relation that has this many.


class Maybe:
    def __and__(self, other: Bit) -> Bit:
        return self if other else FALSE

    def __or__(self, other: Bit) -> Bit:
        return TRUE if other == TRUE else self

    def __invert__(self) -> Bit:
        return self

    __rand__, __ror__ = __and__, __or__


MAYBE = Maybe()


def some(bits: Iterable[Bit]) -> Bit:
    result: Bit = FALSE
    for bit in bits:
        result |= bit
    return result


def every(bits: Iterable[Bit]) -> Bit:
    result: Bit = TRUE
    for bit in bits:
        result &= bit
    return result


def same(a: Bit, b: Bit) -> Bit:
    return (a & b) | (~a & ~b)


def _rows(r: Relation) -> Iterable[tuple[Event, Row]]:
    return r.items() if len(r) < _MANY else ticking(r.items())


def diagonal(members: Row) -> Relation:
    return {x: {x: bit} for x, bit in members.items() if bit}


def total_order(chain: list[Event]) -> Relation:
    return {x: dict.fromkeys(chain[n:], TRUE) for n, x in ticking(enumerate(chain[:-1], 1))}


def mapped(r: Relation, change: Callable[[Bit], Bit]) -> Relation:
    rows = ((x, {y: new for y, bit in row.items() if (new := change(bit))}) for x, row in _rows(r))
    return {x: row for x, row in rows if row}


def where(condition: Bit, r: Relation) -> Relation:
    return r if condition == TRUE else mapped(r, lambda bit: bit & condition)


def union(relations: Iterable[Relation]) -> Relation:
    result: Relation = {}
    for r in relations:
        if not result:
            result = dict(r)
            continue
        for x, row in _rows(r):
            old = result.get(x)
            if old is None:
                result[x] = row
                continue
            result[x] = merged = {**old, **row}
            if len(merged) < len(old) + len(row):
                for y in old.keys() & row.keys():
                    merged[y] |= old[y]
    return result


def intersection(r: Relation, s: Relation) -> Relation:
    result = {}
    for x, row in _rows(r):
        if (other := s.get(x)) and (
            kept := {y: both for y, bit in row.items() if y in other and (both := bit & other[y])}
        ):
            result[x] = kept
    return result


def difference(r: Relation, s: Relation) -> Relation:
    result = {}
    for x, row in _rows(r):
        other = s.get(x)
        if other is not None and not other.keys().isdisjoint(row):
            row = {y: left for y, bit in row.items() if (left := bit & ~other[y] if y in other else bit)}
        if row:
            result[x] = row
    return result


def inverse(r: Relation) -> Relation:
    result: Relation = {}
    for x, row in _rows(r):
        for y, bit in row.items():
            if y in result:
                result[y][x] = bit
            else:
                result[y] = {x: bit}
    return result


def external(r: Relation) -> Relation:
    result = {}
    for x, row in _rows(r):
        thread = x.thread
        if kept := {y: bit for y, bit in row.items() if y.thread != thread}:
            result[x] = kept
    return result


def internal(r: Relation) -> Relation:
    result = {}
    for x, row in _rows(r):
        thread = x.thread
        if thread >= 0 and (kept := {y: bit for y, bit in row.items() if y.thread == thread}):
            result[x] = kept
    return result


def starting_in(members: Relation, r: Relation) -> Relation:
    result = {}
    for x, row in _rows(r):
        if x in members:
            member = members[x][x]
            if member != TRUE:
                row = {y: both for y, bit in row.items() if (both := bit & member)}
            if row:
                result[x] = row
    return result


def ending_in(r: Relation, members: Relation) -> Relation:
    result = {}
    for x, row in _rows(r):
        if kept := {y: both for y, bit in row.items() if y in members and (both := bit & members[y][y])}:
            result[x] = kept
    return result


def product(sources: Relation, targets: Relation) -> Relation:
    row = {y: bits[y] for y, bits in targets.items()}
    return starting_in(sources, dict.fromkeys(sources, row))


def domain(r: Relation, executed: Row) -> Relation:
    return diagonal({x: some(bit & executed.get(y, TRUE) for y, bit in row.items()) for x, row in _rows(r)})


def nonempty(r: Relation, executed: Row) -> Bit:
    return some(row[x] & executed.get(x, TRUE) for x, row in domain(r, executed).items()) if r else FALSE


def compose(r: Relation, s: Relation, executed: Row) -> Relation:
    certain = {y for y, row in _rows(s) if len(row) >= _LONG and all(b == TRUE for b in row.values())}
    result = {}
    for x, row in _rows(r):
        out: Row = {}
        for y, first in row.items():
            if onward := s.get(y):
                if y in executed:
                    first = first & executed[y]
                if y in certain and first == TRUE:
                    out.update(onward)
                    continue
                for z, second in onward.items():
                    if both := first & second:
                        out[z] = out[z] | both if z in out else both
        if out:
            result[x] = out
            if len(out) >= _LONG:
                tick()
    return result


def compose_within(wanted: Relation, r: Relation, s: Relation, executed: Row) -> Relation:
    """`wanted & (r ; s)`, without composing the pairs that are not wanted."""
    result = {}
    for x, targets in _rows(wanted):
        out: Row = {}
        for y, first in r.get(x, {}).items():
            if onward := s.get(y):
                if y in executed:
                    first = first & executed[y]
                for z in targets:
                    if z in onward and (both := first & onward[z]):
                        out[z] = out[z] | both if z in out else both
        if out:
            result[x] = out
            tick()
    return intersection(result, wanted)
