"""The static analysis: what the code alone says about addresses, values and branches."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, partial
from typing import TypeAlias

from axiomatic.program import flow, ops
from axiomatic.program.expressions import Address, Register, Value
from axiomatic.program.known import Known, Within, listed, may_alias, one_of, partly_evaluated, truth
from axiomatic.program.program import Program
from axiomatic.support.clock import tick

Registers: TypeAlias = dict[Register, Known]
Contents: TypeAlias = Callable[[Known], Known]  # What a read of some address may return.

MAX_VALUES = 256
_MAX_STATES = 40_000


class Analysis:
    """An abstract interpretation of some code, from each of some sets of initial registers.

    By default it propagates constants, which is cheap. If `precise`, it keeps sets of values and follows
    paths apart, so that it can count through loops. Reads return anything, unless `contents` knows better.
    Its results are by the index of an operation, and leave out those that cannot be reached.
    """

    def __init__(
        self,
        code: ops.Code,
        starts: Iterable[Iterable[tuple[Register, Value]]],
        precise: bool = False,
        contents: Contents = lambda address: None,
    ) -> None:
        self.code = code
        self.successors: dict[int, tuple[int, ...]] = {}
        self.addresses: dict[int, Known] = {}
        self.written: dict[int, Known] = {}
        self.registers: dict[int, Registers] = {}  # Before each operation. Not kept if `precise`.
        self._contents = contents
        self._width = MAX_VALUES if precise else 1
        initial: list[Registers] = [dict(start) for start in starts if code.ops]
        if not (precise and self._follow_paths(initial)):
            self._join_paths(initial)

    def onward(self, pc: int, registers: Mapping[Register, Known]) -> tuple[int, ...]:
        """The operations that may come next."""
        op, targets = self.code.ops[pc], flow.successors(self.code, pc)
        if isinstance(op, (ops.Jump, ops.Assume)):
            holds = truth(partly_evaluated(op.condition, registers, self._width))
            if isinstance(op, ops.Jump) and holds is not None:
                targets = (self.code.labels[op.label] if holds else pc + 1,)
            elif holds is False:
                targets = ()
        return tuple(target for target in targets if target < len(self.code.ops))

    def _follow_paths(self, initial: list[Registers]) -> bool:
        """Visits each state on its own. Gives up if there are too many."""
        live = [tuple(names) for names in flow.live_registers(self.code, frozenset(), frozenset(), False)]
        results: dict[int, Known] = {}
        seen: set[tuple[Known, ...]] = set()
        pending = [(0, registers) for registers in initial]
        while pending and len(seen) < _MAX_STATES:
            pc, registers = pending.pop()
            registers = {name: registers.get(name, 0) for name in live[pc]}
            if (state := (pc, *registers.values())) in seen:
                continue
            seen.add(state)
            onward, after = self._step(pc, registers)
            if target := ops.target_of(self.code.ops[pc]):
                self._note(results, pc, after[target])
                if not listed(results[pc]):  # A counter that has no bound is followed no further.
                    after[target] = results[pc]
            pending += [(following, after) for following in onward]
        return not pending

    def _join_paths(self, initial: list[Registers]) -> None:
        """Keeps one state for each operation."""
        pending = {0 for registers in initial if self._grows(0, registers)}
        while pending:
            pending.remove(pc := min(pending))
            onward, after = self._step(pc, self.registers[pc])
            pending.update(following for following in onward if self._grows(following, after))

    def _grows(self, pc: int, arriving: Registers) -> bool:
        """Joins the registers into those before `pc`, and says whether that changed them."""
        old = self.registers.get(pc)
        new = arriving
        if old is not None:
            differing = {name for name, _ in old.items() ^ arriving.items()}
            new = old | {r: one_of((old.get(r, 0), arriving.get(r, 0)), self._width) for r in differing}
        self.registers[pc] = new
        return new != old

    def _step(self, pc: int, registers: Registers) -> tuple[tuple[int, ...], Registers]:
        """Notes what an operation does. Gives its successors, and the registers after it."""
        tick()
        op, onward = self.code.ops[pc], self.onward(pc, registers)
        self.successors[pc] = tuple(dict.fromkeys(onward + self.successors.get(pc, ())))
        address = None
        if (expression := ops.address_of(op)) is not None:
            address = partly_evaluated(expression, registers, self._width)
            self._note(self.addresses, pc, address)
        after = registers
        if target := ops.target_of(op):
            after = registers | {target: self._result(op, address, registers)}
        if isinstance(op, (ops.Store, ops.StoreConditional, ops.Update)):
            visible = after if isinstance(op, ops.Update) else registers
            self._note(self.written, pc, partly_evaluated(op.value, visible, self._width))
        return onward, after

    def _result(self, op: ops.Op, address: Known, registers: Registers) -> Known:
        if isinstance(op, (ops.Assign, ops.Effect)):
            return partly_evaluated(op.value or 0, registers, self._width)
        if isinstance(op, ops.Choose):
            return one_of(range(op.low, op.high + 1)[: self._width + 1], self._width)
        if isinstance(op, ops.StoreConditional):
            return one_of((0, 1), self._width)
        return self._contents(address)

    def _note(self, facts: dict[int, Known], pc: int, known: Known) -> None:
        facts[pc] = one_of((facts.get(pc, known), known), self._width)


def cells_at(program: Program, address: Known) -> list[Value]:
    """The cells that an address may name."""
    if values := listed(address):
        return [value for value in values if program.initial(value) is not None]
    if isinstance(address, Within):
        return [*program.cells(address.name)] if address.name in program.variables else []
    return [*program.cells()]


def memory_contents(program: Program) -> Contents:
    """What memory may hold even if reads guess, so that a value can justify itself.

    Growing sets from the initial values would miss those. This starts from all values, and narrows.
    """
    threads = {(thread.code, thread.registers) for thread in program.threads}
    analyses = [Analysis(code, [registers], precise=True) for code, registers in threads]
    writes = _writes(analyses)
    # Every round is sound, and takes what is known one write further. These go twice round any cycle.
    for _ in range(2 * sum(len(analysis.written) for analysis in analyses)):
        contents = cache(partial(_held, program, writes))
        earlier = writes
        writes = _writes(Analysis(code, [registers], True, contents) for code, registers in threads)
        if writes == earlier:
            break
    return partial(_held, program, writes)


def _writes(analyses: Iterable[Analysis]) -> set[tuple[Known, Known]]:
    return {(one.addresses[pc], value) for one in analyses for pc, value in one.written.items()}


def _held(program: Program, writes: Collection[tuple[Known, Known]], address: Known) -> Known:
    # An address may be invalid, and a run that goes on after that fault has read 0.
    cells = listed(address) or [*cells_at(program, address), 0]
    initial = [program.initial(cell) or 0 for cell in cells]
    return one_of([*initial, *(value for at, value in writes if may_alias(at, address))], MAX_VALUES)


def may_fault(program: Program) -> bool:
    """Whether it computes an address, names an invalid one, or checks for some other error."""
    for op in program.ops:
        address = ops.address_of(op)
        if isinstance(op, ops.Assert) and op.fault:
            return True
        if address is not None and not (isinstance(address, (int, Address)) and cells_at(program, address)):
            return True
    return False
