"""Events for registers and branches, and the flow within each instruction, for a model that asks for them.

These are the effects and intrinsic dependencies of Arm's manual, under herd7's names. An instruction reads
each register that it uses before setting it, and writes those that it sets. A test that selects is a branch
event. The operations themselves keep their meaning, and their addr, data and ctrl.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from axiomatic.graphs.events import Event
from axiomatic.graphs.paths import CLEAN, Origin, Path, Taint, either, joined
from axiomatic.graphs.pieces import WORD
from axiomatic.graphs.semantics import Semantics
from axiomatic.graphs.terms import Term
from axiomatic.program import ops
from axiomatic.program.dependencies import Carrier, carriers
from axiomatic.program.expressions import Expr, Register, registers_of


def _targets(op: ops.Op) -> list[Register]:
    """An access of 128 bits has two."""
    upper = op.upper_target if isinstance(op, ops.Load | ops.Update) else None
    return [register for register in (ops.target_of(op), upper) if register]


def _values(op: ops.Op) -> list[Expr]:
    upper = op.upper_value if isinstance(op, ops.StoreConditional | ops.Update) else None
    return [value for value in (ops.value_of(op), upper) if value is not None]


def _half(event: Event) -> int:
    return event.offset // WORD


def _instructions(code: ops.Code, assembly: bool) -> list[int]:
    """A number for the instruction of each operation. A compiled language has one for every operation."""
    starts = (n if not assembly or isinstance(op, ops.Statement) else 0 for n, op in enumerate(code.ops))
    return list(accumulate(starts, max))


def _last_writes(code: ops.Code, instructions: Sequence[int]) -> set[tuple[int, Register]]:
    """The operations that leave a value in a register, where other instructions can read it."""
    setters: dict[Register, int] = {}
    lasting: set[Register] = set()  # Flags are spelled like temporaries, but outlive their instruction.
    for op, instruction in zip(code.ops, instructions, strict=True):
        setting = dict.fromkeys(_targets(op), instruction)
        if isinstance(op, ops.Update):  # Its value sees what it has read.
            setters |= setting
        used = (ops.address_of(op), ops.condition_of(op), *_values(op))
        lasting.update(r for part in used for r in registers_of(part) if setters.get(r) != instruction)
        setters |= setting
    found: dict[tuple[Register, int, int], int] = {}
    block = 0
    for index, op in enumerate(code.ops):
        block += isinstance(op, ops.Jump | ops.Label)
        for target in (target for target in _targets(op) if target[0] != "$" or target in lasting):
            found[target, instructions[index], block] = index
    return {(index, register) for (register, *_), index in found.items()}


def _writer(register: Register) -> Register:
    """Where a path keeps the events that may have written a register last. They merge as taints do."""
    return f"$writer of {register}"


class RegisterEvents:
    """Takes the steps of `semantics`, and adds the events around them."""

    predicates: Taint  # The branch event on which the rest of the instruction depends.

    def __init__(self, semantics: Semantics, code: ops.Code, assembly: bool) -> None:
        self.semantics, self.code = semantics, code
        self.events, self.terms = semantics.run.events, semantics.terms
        self.instructions = _instructions(code, assembly)
        self.last_writes = _last_writes(code, self.instructions)
        self.index = len(code.ops) - 1  # Of the latest operation.
        self._begin(0)

    def step(self, op: ops.Op, index: int, path: Path) -> None:
        self._reach(index)
        if isinstance(op, ops.Assign):
            flow = self._flow(op.value, path)
            self.semantics.steps[ops.Assign](op, path)
            self._set(op.target, flow, path)
            return
        address = self._flow(ops.address_of(op), path, "ADDR")
        stored = [] if isinstance(op, ops.Update) else [self._flow(v, path, "DATA") for v in _values(op)]
        first = len(self.events)
        self.semantics.steps[type(op)](op, path)
        accesses = self.events[first:]
        self._join(accesses, address)
        if isinstance(op, ops.Update):
            self._update(op, accesses, path)
            return
        for access in accesses:
            self._link(access, stored[_half(access)] if stored else CLEAN)
        if isinstance(op, ops.StoreConditional):
            self._set(op.target, {Origin(store, picked=True): 1 for store in accesses if op.taints}, path)
        else:
            self._receive(op, accesses, path)

    def branch(self, op: ops.Jump, index: int, path: Path) -> None:
        """A branch that ends within its instruction only predicates the rest of that."""
        self._reach(index)
        if tested := self._flow(op.condition, path):
            end = self.code.labels[op.label]
            within = op.label[0] == "$" and self.instructions[end] == self.instructions[index]
            within = within and not isinstance(self.code.ops[end - 1], ops.Jump)
            event = self._event(path, "B", "PRED" if within else "BCC")
            self._link(event, tested)
            if within:
                self.predicates = {Origin(event, picked=True): 1}

    def _reach(self, index: int) -> None:
        instruction = self.instructions[index]
        if index <= self.index or instruction != self.instructions[self.index]:
            sites = (ops.site_of(self.code.ops[n]) for n in range(instruction, -1, -1))
            self._begin(next((site for site in sites if site is not None and site >= 0), 0))
        self.index = index

    def _begin(self, site: int) -> None:
        self.site, self.instance = site, object()
        self.accesses: list[Event] = []
        self.own = self.added = 0  # The instruction's events, and those of them made here, as bit sets.
        self.flows: dict[Register, Taint] = {}  # For each register that it has set, from which events.
        self.reads: dict[tuple[Register, str, Term], Event] = {}
        self.predicates = CLEAN

    def _receive(self, op: ops.Op, reads: list[Event], path: Path, lasts: bool = False) -> None:
        for half, target in enumerate(_targets(op)):
            self._set(target, {Origin(read): 1 for read in reads if _half(read) == half}, path, lasts)

    def _update(self, op: ops.Update, accesses: list[Event], path: Path) -> None:
        reads, writes = ([event for event in accesses if kind in event.tags] for kind in "RW")
        self._receive(op, reads, path, op.exclusive)
        if op.exclusive:  # It stands for a load-linked and a store-conditional.
            self._begin(self.site)
            self._join(writes, self._flow(op.address, path, "ADDR"))
        tests = [carrier._replace(picks=True) for carrier in carriers(op.condition)]
        stored = [self._carried([*carriers(value), *tests], path, "DATA") for value in _values(op)]
        for write in writes:
            self._link(write, stored[_half(write)])
            if not (tests or op.exclusive or op.target in registers_of(op.value)):
                write.incoming["iico_order"] = {read: 1 for read in reads if read is not write}

    def _join(self, accesses: list[Event], address: Taint) -> None:
        """Makes them the instruction's. Of its events, po orders only accesses."""
        for access in accesses:
            if earlier := [other for other in self.accesses if access.follows(other)]:
                access.incoming["iico_order"] = dict.fromkeys(earlier, 1)
            access.instance, access.before = self.instance, access.before & ~self.added
            self.own |= 1 << access.index
            self._link(access, joined(self.terms, address, self.predicates))
        self.accesses += accesses

    def _set(self, register: Register, flow: Taint, path: Path, lasts: bool = False) -> None:
        self.flows[register] = flow
        if lasts or (self.index, register) in self.last_writes:
            event = self._event(path, "Wreg")
            event.register = register
            self._link(event, joined(self.terms, flow, self.predicates))
            path.taints[_writer(register)] = {Origin(event): 1}

    def _flow(self, expression: Expr | None, path: Path, port: str = "") -> Taint:
        return self._carried(carriers(expression), path, port)

    def _carried(self, sources: Iterable[Carrier], path: Path, port: str) -> Taint:
        """The events from which a value flows. A `picked` one is a branch event, which only selects it."""
        flow: Taint = {}
        tested: Taint = {}
        for register, picks, condition in sources:
            when = self.semantics.test(condition, path)
            for origin, present in self._source(register, port, when, path).items():
                if port and origin.event.register:
                    origin.event.tags[port] = 1
                into = tested if picks else flow
                into[origin] = either(self.terms, into.get(origin, 0), self.terms.apply("&&", when, present))
        if tested:
            self._link(event := self._event(path, "B", "PRED"), tested)
            flow[Origin(event, picked=True)] = 1
        return flow

    def _source(self, register: Register, port: str, when: Term, path: Path) -> Taint:
        if register in self.flows:
            return self.flows[register]
        if (key := (register, port, when)) not in self.reads:
            reading = path if when == 1 else path.given(when)
            if reading is None:
                return CLEAN
            event = self.reads[key] = self._event(reading, "Rreg")
            event.register, path.before = register, reading.before
            writers = path.taints.get(_writer(register), CLEAN)
            event.incoming["rf-reg"] = {origin.event: present for origin, present in writers.items()}
        return {Origin(self.reads[key]): 1}

    def _event(self, path: Path, *tags: str) -> Event:
        self.semantics.steps[ops.Effect](ops.Effect(frozenset(tags), self.site), path)
        event = self.events[-1]
        event.instance, event.before = self.instance, event.before & ~self.own
        if "B" not in tags:
            event.incoming = {}
        self.own |= 1 << event.index
        self.added |= 1 << event.index
        return event

    def _link(self, event: Event, flow: Taint) -> None:
        for origin, when in flow.items():
            if origin.event is not event and when != 0:
                sources = event.incoming.setdefault("iico_ctrl" if origin.picked else "iico_data", {})
                sources[origin.event] = either(self.terms, sources.get(origin.event, 0), when)
