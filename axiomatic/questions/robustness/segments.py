"""The ways through a thread from one access to a later one, and what orders the two on each way."""

from collections.abc import Iterator
from typing import NamedTuple

from axiomatic.clock import tick
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, Register
from axiomatic.program.program import Thread
from axiomatic.questions.robustness.addresses import Flow, Known, is_exact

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


class Access(NamedTuple):
    address: Known
    site: int
    pc: int


class Segment(NamedTuple):
    entry: Access
    exit: Access
    order: Order


class _Way(NamedTuple):
    tainted: frozenset[Register]  # The registers that depend on the entry.
    controlled: bool  # A branch has depended on it.
    between: frozenset[Reached]

    def within(self, other: "_Way") -> bool:
        return (
            self.tainted <= other.tainted
            and self.controlled <= other.controlled
            and self.between <= other.between
        )

    def common(self, other: "_Way") -> "_Way":
        return _Way(
            self.tainted & other.tainted, self.controlled and other.controlled, self.between & other.between
        )


def outcomes(op: ops.Op) -> list[tuple[ops.Tags, ...]]:
    """The sequences of events that an operation may give."""
    if isinstance(op, ops.Load | ops.Store):
        return [(op.tags | (_READ if isinstance(op, ops.Load) else _WRITE),)]
    if isinstance(op, ops.StoreConditional):
        return [(), (op.tags | _WRITE,)]
    if not isinstance(op, ops.Update):
        return [(op.tags,)] if isinstance(op, ops.Effect) else [()]
    whole = op.tags | _READ | _WRITE | {"RMW"}
    success = (whole,) if op.write_tags is None else (op.tags | _READ, op.write_tags | _WRITE)
    return (
        [success] if isinstance(op.condition, int) and op.condition else [success, (op.failure_tags | _READ,)]
    )


class Segments:
    """A thread's segments between accesses whose addresses may differ: the least ordered of each kind."""

    def __init__(self, thread: Thread) -> None:
        self.flow = flow = Flow(thread)
        self.written: list[Known] = []
        self.pairs: set[Segment] = set()  # Also those that are more ordered than another of their kind.
        least: dict[object, list[Segment]] = {}
        for pc, address in flow.addresses.items():
            for events in outcomes(flow.ops[pc]):
                for index in (n for n, tags in enumerate(events) if "M" in tags):
                    self.written += [address] if "W" in events[index] else []
                    for new in self._from(pc, events[index], events[index + 1 :]):
                        self.pairs.add(new)
                        key = (address, new.exit.address, new.order.entry, new.order.exit.tags)
                        known = least.setdefault(key, [])
                        if not any(_weaker(old.order, new.order) for old in known):
                            known[:] = [*(old for old in known if not _weaker(new.order, old.order)), new]
        self.all = [segment for known in least.values() for segment in known]

    def _from(self, start: int, tags: ops.Tags, rest: tuple[ops.Tags, ...]) -> Iterator[Segment]:
        flow, entry = self.flow, self._access(start)
        op = flow.ops[start]
        tainted = frozenset([op.target] if isinstance(op, ops.Load | ops.Update) and "R" in tags else [])
        first = _Way(tainted, False, frozenset(map(Reached, rest)))
        pending = [(pc, first) for pc in flow.successors[start]]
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
            op = flow.ops[pc]
            for events in outcomes(op):
                between = way.between
                for event in events:
                    reached = Reached(event, _dependencies(op, event, way))
                    if "M" in event and not (is_exact(entry.address) and entry.address == flow.addresses[pc]):
                        yield Segment(entry, self._access(pc), Order(tags, between, reached))
                    if event not in (_READ, _WRITE) or "addr" in reached.dependencies:
                        between |= {reached}
                pending += [(following, _after(op, way, between)) for following in flow.successors[pc]]

    def _access(self, pc: int) -> Access:
        return Access(self.flow.addresses[pc], getattr(self.flow.ops[pc], "site", 0), pc)


def _weaker(a: Order, b: Order) -> bool:
    return a.between <= b.between and a.exit.dependencies <= b.exit.dependencies


def _depends(expression: Expr | None, tainted: frozenset[Register]) -> bool:
    if not isinstance(expression, Apply):
        return expression in tainted
    if expression.operator == "select":  # Only the side that is chosen counts.
        return all(_depends(side, tainted) for side in expression.operands[1:])
    return any(_depends(operand, tainted) for operand in expression.operands)


def _dependencies(op: ops.Op, event: ops.Tags, way: _Way) -> frozenset[str]:
    value = getattr(op, "value", None) if "W" in event else None
    holds = {
        "addr": _depends(getattr(op, "address", None), way.tainted),
        "data": _depends(value, way.tainted - {op.target} if isinstance(op, ops.Update) else way.tainted),
        "ctrl": way.controlled,
    }
    return frozenset(name for name in holds if holds[name])


def _after(op: ops.Op, way: _Way, between: frozenset[Reached]) -> _Way:
    tainted, controlled, _ = way
    if isinstance(op, ops.Assign) and _depends(op.value, tainted):
        tainted |= {op.target}
    elif target := getattr(op, "target", None):
        tainted -= {target}
    elif isinstance(op, ops.Jump) and op.scope is None:  # In C a dependency ends with its statement.
        controlled = controlled or _depends(op.condition, tainted)
    return _Way(tainted, controlled, between)
