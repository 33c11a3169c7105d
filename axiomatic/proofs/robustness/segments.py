"""The ways through a thread from one access to a later one, and what orders the two on each way."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import product
from operator import and_
from typing import NamedTuple

from axiomatic.program import ops
from axiomatic.program.analysis import Analysis
from axiomatic.program.dependencies import surely_depends
from axiomatic.program.expressions import Register, Value
from axiomatic.program.known import Known, is_exact, partly_evaluated
from axiomatic.program.program import Thread
from axiomatic.support.clock import tick
from axiomatic.targets.lowering import WILL_SUCCEED

_READ, _WRITE = frozenset({"M", "R"}), frozenset({"M", "W"})
_MAX_WAYS = 16  # To one operation. More are merged into what they have in common.


class Reached(NamedTuple):
    """An event after a segment's entry, and the dependencies that surely lead to it from there."""

    tags: ops.Tags
    dependencies: frozenset[str] = frozenset()


class Order(NamedTuple):
    """All that a model is told about a segment."""

    entry: ops.Tags
    between: frozenset[Reached]
    exit: Reached


class Endpoint(NamedTuple):
    address: Known
    site: int
    pc: int
    written: Value | None


class Segment(NamedTuple):
    entry: Endpoint
    exit: Endpoint
    order: Order

    @property
    def kind(self) -> Hashable:
        """Segments of one kind can stand in for each other in a cycle."""
        return (
            self.entry.address,
            self.order.entry,
            self.exit.address,
            self.order.exit.tags,
            self.exit.written,
        )


class _Way(NamedTuple):
    tainted: frozenset[Register]  # The registers that depend on the entry.
    controlled: bool  # A branch has depended on it.
    between: frozenset[Reached]
    values: frozenset[tuple[Register, Known]]  # What follows from the value that the entry read, or a guess.

    def within(self, other: "_Way") -> bool:
        return self.common(other) == self

    def common(self, other: "_Way") -> "_Way":
        return _Way._make(map(and_, self, other))


class Segments:
    """A thread's segments between accesses whose addresses may differ: the least ordered of each kind."""

    def __init__(self, thread: Thread) -> None:
        self.analysis = analysis = Analysis(thread.code, [thread.registers])
        self._entries = [
            (pc, tags, events[n + 1 :])
            for pc in analysis.addresses
            for events in ops.outcomes(analysis.code.ops[pc])
            for n, tags in enumerate(events)
            if "M" in tags
        ]
        self.written = [analysis.addresses[pc] for pc, tags, _ in self._entries if "W" in tags]
        self.pairs = [segment for entry in self._entries for segment in self._from(*entry)]
        self.all = least(self.pairs)
        self._reading: dict[tuple[Known, Value], list[Segment]] = {}

    def reading(self, value: Value, like: Segment) -> list[Segment]:
        """The segments of one kind that the branches allow if the entry reads `value`."""
        key = like.entry.address, value
        if key not in self._reading:
            entries = (e for e in self._entries if self.analysis.addresses[e[0]] == key[0] and "R" in e[1])
            self._reading[key] = least(segment for entry in entries for segment in self._from(*entry, value))
        return [segment for segment in self._reading[key] if segment.kind == like.kind]

    def _from(
        self, start: int, tags: ops.Tags, rest: tuple[ops.Tags, ...], read: Value | None = None
    ) -> Iterator[Segment]:
        analysis, entry = self.analysis, self._access(start)
        op = analysis.code.ops[start]
        tainted = frozenset([op.target] if isinstance(op, ops.Load | ops.Update) and "R" in tags else [])
        values = frozenset((register, read) for register in tainted if read is not None)
        first = _Way(tainted, False, frozenset(map(Reached, rest)), values)
        pending = [(pc, first) for pc in analysis.successors[start]]
        seen: dict[int, list[_Way]] = {}
        while pending:
            tick()
            pc, way = pending.pop()
            ways = seen.setdefault(pc, [])
            if any(old.within(way) for old in ways):
                continue
            for old in ways if len(ways) >= _MAX_WAYS else ():
                way = way.common(old)
            ways[:] = [*(old for old in ways if not way.within(old)), way]
            op = analysis.code.ops[pc]
            onward, outcomes, after = analysis.successors[pc], ops.outcomes(op), _after(op, way)
            same_cell = is_exact(entry.address) and entry.address == analysis.addresses.get(pc)
            if way.values or read is not None:
                registers = analysis.registers[pc] | dict(way.values)
                onward, outcomes = analysis.onward(pc, registers), _outcomes(op, registers)
                after = after if read is None else after._replace(values=_computed(op, way, registers))
            for events in outcomes:
                between = way.between
                for event in events:
                    reached = Reached(event, _dependencies(op, event, way))
                    if "M" in event and not same_cell:
                        yield Segment(entry, self._access(pc), Order(tags, between, reached))
                    if event not in (_READ, _WRITE) or "addr" in reached.dependencies:
                        between |= {reached}
                pending += product(onward, _with_guess(op, after._replace(between=between)))

    def _access(self, pc: int) -> Endpoint:
        site, written = ops.site_of(self.analysis.code.ops[pc]) or 0, self.analysis.written.get(pc)
        return Endpoint(self.analysis.addresses[pc], site, pc, written if is_exact(written) else None)


def least(segments: Iterable[Segment]) -> list[Segment]:
    kinds: dict[Hashable, list[Segment]] = {}
    for new in segments:
        known = kinds.setdefault(new.kind, [])
        if not any(_weaker(old.order, new.order) for old in known):
            known[:] = [*(old for old in known if not _weaker(new.order, old.order)), new]
    return [segment for known in kinds.values() for segment in known]


def _weaker(a: Order, b: Order) -> bool:
    return a.between <= b.between and a.exit.dependencies <= b.exit.dependencies


def _dependencies(op: ops.Op, event: ops.Tags, way: _Way) -> frozenset[str]:
    value = ops.value_of(op) if "W" in event else None
    tainted = way.tainted - {op.target} if isinstance(op, ops.Update) else way.tainted
    holds = {
        "addr": surely_depends(ops.address_of(op), way.tainted),
        "data": surely_depends(value, tainted),
        "ctrl": way.controlled,
    }
    return frozenset(name for name in holds if holds[name])


def _computed(op: ops.Op, way: _Way, registers: dict[Register, Known]) -> frozenset[tuple[Register, Known]]:
    values = dict(way.values)
    values.pop(ops.target_of(op) or "", None)
    if isinstance(op, ops.Assign) and is_exact(value := partly_evaluated(op.value, registers)):
        values[op.target] = value
    return frozenset(values.items())


def _with_guess(op: ops.Op, way: _Way) -> list[_Way]:
    """A guess is followed until it is checked, since an update writes only on the way through its fences."""
    if isinstance(op, ops.Choose) and op.target == WILL_SUCCEED:
        return [way._replace(values=way.values | {(WILL_SUCCEED, guess)}) for guess in (0, 1)]
    if isinstance(op, ops.Assume) and op.site == ops.WRONG_GUESS:
        return [way._replace(values=way.values - {(WILL_SUCCEED, 0), (WILL_SUCCEED, 1)})]
    return [way]


def _outcomes(op: ops.Op, registers: dict[Register, Known]) -> list[tuple[ops.Tags, ...]]:
    fails = isinstance(op, ops.Update) and partly_evaluated(op.condition, registers | {op.target: None}) == 0
    return ops.outcomes(op)[-1:] if fails else ops.outcomes(op)


def _after(op: ops.Op, way: _Way) -> _Way:
    tainted, controlled, _, _ = way
    if isinstance(op, ops.Assign) and surely_depends(op.value, tainted):
        tainted |= {op.target}
    elif target := ops.target_of(op):
        tainted -= {target}
    elif isinstance(op, ops.Jump) and op.scope is None:  # In C a dependency ends with its statement.
        controlled = controlled or surely_depends(op.condition, tainted)
    return way._replace(tainted=tainted, controlled=controlled)
