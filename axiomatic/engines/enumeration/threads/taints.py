"""Which reads the values of a thread come from.

Equal states of a thread are one action, so a taint cannot name an event. It names a cell, and means the
thread's latest read of that. Once the cell is read again, it is no longer `sure` which read is meant.
"""

from collections.abc import Hashable, Iterable
from copy import copy
from typing import NamedTuple, TypeAlias

from axiomatic.engines.enumeration.graph import Cell, Dependency
from axiomatic.program.dependencies import carriers
from axiomatic.program.expressions import Expr, Register, Value, evaluate


class Origin(NamedTuple):
    cell: Cell
    # The cells that the read's address came from, directly or not. A later read can stand in for an earlier
    # one, as when a spin is dropped, only if it is ordered after the same reads.
    behind: frozenset[Cell] = frozenset()
    picked: bool = False  # It only selected the value.
    sure: bool = True


Taint: TypeAlias = frozenset[Origin]
CLEAN: Taint = frozenset()
_Registers: TypeAlias = frozenset[tuple[Register, Taint]]


class Scope(NamedTuple):
    """A branch on which only the operations before `end` depend."""

    depth: int  # Of calls.
    start: int
    end: int
    taint: Taint


def picked(taint: Taint, only_selects: bool = True) -> Taint:
    return frozenset(origin._replace(picked=only_selects) for origin in taint)


def tests_in(taint: Taint) -> Taint:
    """What has only selected a value, as the taint of the selection's test."""
    return picked(frozenset(origin for origin in taint if origin.picked), False)


def unsure(taint: Taint, cell: Cell | None = None) -> Taint:
    """As far as it comes from this cell, or altogether."""
    if cell and not any(origin.cell is cell for origin in taint):
        return taint
    return frozenset(
        Origin(o.cell, picked=o.picked, sure=False) if cell in (None, o.cell) else o for o in taint
    )


def dependencies(relation: str, taint: Taint, onward: bool = False) -> Iterable[Dependency]:
    return (Dependency(f"pick-{relation}" if o.picked else relation, o.cell, o.sure, onward) for o in taint)


class Taints:
    def __init__(self) -> None:
        self.registers: dict[Register, Taint] = {}
        self.callers: tuple[_Registers, ...] = ()
        self.bytes: dict[int, Taint] = {}  # Of private objects, by address.
        self.gathered = CLEAN  # By the operation that is under way.
        self.branched = CLEAN  # Since the last event. All later ones depend on it.
        self.scopes: frozenset[Scope] = frozenset()
        # The cells that have opened a scope or aimed a private store since the last event, and if surely.
        self.decided: frozenset[tuple[Cell, bool]] = frozenset()
        self.asserted: frozenset[Cell] = frozenset()  # Since the last write. An assertion orders nothing.

    def copy(self) -> "Taints":
        other = copy(self)
        other.registers, other.bytes = self.registers.copy(), self.bytes.copy()
        return other

    def of(self, expression: Expr | None, values: dict[Register, Value]) -> Taint:
        taint = CLEAN
        for register, picks, when in carriers(expression) if self.registers else ():
            if register in self.registers and (when == 1 or evaluate(when, values) != 0):
                taint |= picked(self.registers[register]) if picks else self.registers[register]
        return taint

    def assign(self, register: Register, taint: Taint) -> None:
        # A variable that is set under an `if` carries its condition to a later one.
        for scope in self.scopes:
            taint |= picked(scope.taint)
        if taint:
            self.registers[register] = taint
        else:
            self.registers.pop(register, None)

    def decide(self, taint: Taint) -> None:
        self.decided |= {(origin.cell, origin.sure) for origin in taint}

    def read(self, cell: Cell, address: Taint) -> None:
        """The thread has read a cell, through an address with this taint."""
        sure = [origin for origin in address if origin.sure and not origin.picked]
        behind = frozenset(origin.cell for origin in sure).union(*(origin.behind for origin in sure))
        self.registers = {register: unsure(taint, cell) for register, taint in self.registers.items()}
        self.callers = tuple(frozenset((r, unsure(t, cell)) for r, t in saved) for saved in self.callers)
        self.bytes = {byte: unsure(taint, cell) for byte, taint in self.bytes.items()}
        self.scopes = frozenset(scope._replace(taint=unsure(scope.taint, cell)) for scope in self.scopes)
        self.gathered = unsure(self.gathered, cell) | {Origin(cell, behind)}

    def live(self, registers: frozenset[Register]) -> _Registers:
        return frozenset(item for item in self.registers.items() if item[0] in registers)

    def data(self, registers: frozenset[Register]) -> Hashable:
        """All but the control dependencies, of which a dropped iteration can only have added some."""
        scopes = frozenset(
            (*scope[:3], origin) for scope in self.scopes for origin in scope.taint if origin.sure
        )
        return self.live(registers), self.callers, frozenset(self.bytes.items()), self.gathered, scopes

    def carried(self, registers: frozenset[Register]) -> frozenset[Cell]:
        """The cells whose reads can still matter through a value, or have mattered to an assertion."""
        held = [item[1] for saved in (self.live(registers), *self.callers) for item in saved]
        return self.asserted.union(origin.cell for origin in self.gathered.union(*held, *self.bytes.values()))
