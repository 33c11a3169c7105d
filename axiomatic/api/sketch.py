"""Execution graphs that are built by hand."""

from itertools import pairwise
from typing import Literal, NamedTuple

from axiomatic.api.answers import Answer
from axiomatic.api.questions import DEFAULT_ENGINE, DEFAULT_TIMEOUT, ModelLike, resolve
from axiomatic.engines.choose import EngineName
from axiomatic.program import ops
from axiomatic.program.expressions import Address, Apply, Expr, signed
from axiomatic.program.orders import ORDERS
from axiomatic.program.program import Program, Thread, Variable
from axiomatic.support.clock import TimeLimit
from axiomatic.support.errors import InputError, Source, Span


class Handle(NamedTuple):
    """An event of a sketch."""

    number: int  # From 1, in the order of adding. Explanations give it as the event's line.
    thread: str
    kind: Literal["read", "write", "update", "fence"]
    location: str = ""
    read: int | None = None
    written: int | None = None
    tag: str | None = None

    def __str__(self) -> str:
        parts = [self.location, self.read, self.written, self.tag]
        return f"{self.kind}({', '.join(str(part) for part in parts if part not in (None, ''))})"


class Sketch:
    """Events, in program order within each thread, and as much of rf and co as is known.

    Every location starts at 0. Accesses and fences mean what they do in a .ax program, so any model applies.

    >>> sketch = Sketch("MP")
    >>> data = sketch.write("P0", "x", 1)
    >>> fence = sketch.fence("P0", "lwsync")
    >>> flag = sketch.write("P0", "y", 1)
    >>> seen, stale = sketch.read("P1", "y"), sketch.read("P1", "x", 0)
    >>> sketch.rf(flag, seen)
    >>> sketch.check("power").verdict
    'consistent'
    >>> sketch.depend("addr", seen, stale)
    >>> sketch.check("power").explanation.forbidden[0].axiom.name
    'observation'
    """

    def __init__(self, name: str = "sketch") -> None:
        self.name = name
        self.events: list[Handle] = []
        self._rf: dict[Handle, Handle | None] = {}
        self._co: list[tuple[Handle, Handle]] = []
        self._dependencies: list[tuple[str, Handle, Handle]] = []

    def read(
        self, thread: str, location: str, value: int | None = None, *, order: str | None = None
    ) -> Handle:
        """Unless `rf` says more, it may read any write of that value."""
        return self._add(Handle(0, thread, "read", location, value, None, order))

    def write(self, thread: str, location: str, value: int, *, order: str | None = None) -> Handle:
        return self._add(Handle(0, thread, "write", location, None, value, order))

    def update(
        self, thread: str, location: str, old: int | None, new: int, *, order: str | None = None
    ) -> Handle:
        return self._add(Handle(0, thread, "update", location, old, new, order))

    def fence(self, thread: str, kind: str | None = None) -> Handle:
        """The model's full fence, or another such as lwsync or acquire."""
        return self._add(Handle(0, thread, "fence", tag=kind))

    def rf(self, write: Handle | None, read: Handle) -> None:
        """None stands for the initial write."""
        self._require(read, "read", "update")
        if write:
            self._require(write, "write", "update", location=read.location)
        if write == read or self._rf.get(read, write) != write:
            raise InputError(f"error: {read} must read from one write, and not from itself")
        if read.read not in (None, write.written if write else 0):
            raise InputError(f"error: {read} does not have the value of {write or 'the initial write'}")
        self._rf[read] = write

    def co(self, *writes: Handle) -> None:
        """Orders some writes to one location. A model without a coherence order ignores it."""
        for write in writes:
            self._require(write, "write", "update", location=writes[0].location)
        self._co += pairwise(writes)

    def depend(self, kind: Literal["addr", "data", "ctrl"], read: Handle, later: Handle) -> None:
        """As after a branch, ctrl also reaches all that follows `later`."""
        targets = {"data": ("write", "update"), "addr": ("read", "write", "update"), "ctrl": (later.kind,)}
        if kind not in targets:
            raise InputError(f"error: a dependency is one of {', '.join(targets)}")
        self._require(read, "read", "update")
        self._require(later, *targets[kind])
        if read.thread != later.thread or read.number >= later.number:
            raise InputError(f"error: {later} does not follow {read} in program order")
        self._dependencies.append((kind, read, later))

    def check(
        self,
        model: ModelLike,
        *,
        engine: EngineName = DEFAULT_ENGINE,
        timeout: float | None = DEFAULT_TIMEOUT,
    ) -> Answer:
        """`consistent`, with a witness that fills in rf and co; or `inconsistent`, with the reasons."""
        from axiomatic.questions.consistency import consistent

        threads = list(dict.fromkeys(event.thread for event in self.events))
        sites = {event: (threads.index(event.thread), event.number - 1) for event in self.events}
        rf = [(sites[write] if write else None, sites[read]) for read, write in self._rf.items()]
        co = [(sites[first], sites[second]) for first, second in self._co]
        with TimeLimit(timeout):
            return Answer(consistent(*resolve(self._program(threads), model), rf, co, engine))

    def _add(self, event: Handle) -> Handle:
        if event.kind != "fence" and event.tag not in (None, *ORDERS):
            raise InputError(f"error: the order must be one of {', '.join(ORDERS)}")
        if any(
            v is not None and not (isinstance(v, int) and signed(v) == v) for v in (event.read, event.written)
        ):
            raise InputError("error: a value must be an integer of 64 bits")
        self.events.append(event._replace(number=len(self.events) + 1))
        return self.events[-1]

    def _require(self, event: Handle, *kinds: str, location: str | None = None) -> None:
        if not any(event is own for own in self.events[event.number - 1 : event.number]):
            raise InputError(f"error: {event} belongs to another sketch")
        if event.kind not in kinds or location not in (None, event.location):
            where = f" of {location}" if location else ""
            raise InputError(f"error: expected a {' or '.join(kinds)}{where}, not {event}")

    def _program(self, threads: list[str]) -> Program:
        sites = [Span(self.name, event.number, 1, str(event)) for event in self.events]
        codes = {
            t: ops.Code(op for e in self.events if e.thread == t for op in self._ops(e)) for t in threads
        }
        return Program(
            self.name,
            "ax",
            Source(self.name, "\n".join(site.text for site in sites)),
            tuple(Thread(name, code, (), sites) for name, code in codes.items()),
            {event.location: Variable() for event in self.events if event.kind != "fence"},
            {},
        )

    def _ops(self, event: Handle) -> list[ops.Op]:
        site, register, label = event.number - 1, f"r{event.number}", f"$before{event.number}"
        code: list[ops.Op] = []
        if (test := self._depending(0, "ctrl", event)) != 0:
            code += [ops.Jump(test, label, site), ops.Label(label)]
        if event.kind == "fence":
            return [*code, ops.Effect(frozenset({"F", event.tag.lower() if event.tag else "FULL"}), site)]
        tags = frozenset([ORDERS[event.tag]] if event.tag else [])
        address = self._depending(Address(event.location), "addr", event)
        value = self._depending(event.written or 0, "data", event)
        accesses: dict[str, ops.Op] = {
            "read": ops.Load(register, address, tags, site),
            "write": ops.Store(address, value, tags, site),
            "update": ops.Update(register, address, value, 1, tags | {"RMW"}, tags, None, site),
        }
        code.append(accesses[event.kind])
        return code if event.read is None else [*code, ops.Assume(Apply("==", (register, event.read)), site)]

    def _depending(self, value: Expr, kind: str, event: Handle) -> Expr:
        """Adds r ^ r, which is 0 but carries a dependency."""
        for read in (read for name, read, later in self._dependencies if (name, later) == (kind, event)):
            value = Apply("+", (value, Apply("^", (f"r{read.number}",) * 2)))
        return value
