"""Calls, returns and the addresses of code. They need the whole table: a thread may run another's column.

A jump through a register becomes a test for each label whose address is taken anywhere.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from axiomatic.frontends.assembly.assembler import Assembled, Cell, CellError, finished, placed
from axiomatic.frontends.assembly.instructions import (
    ANYWHERE,
    CODE,
    END,
    NEXT_INSTRUCTION,
    TARGET,
    InstructionSet,
    code_address,
)
from axiomatic.program.expressions import Address, Apply
from axiomatic.program.ops import Assert, Assign, Fault, Jump, Label, Op, Statement

_RELATIVE = re.compile(r"\.([-+]\d+)")
_INSTRUCTION = 4  # Bytes, on every architecture that has relative jumps here.
_ASTRAY = Fault(None, "a jump to something that is not the address of a label")
_FOREIGN = Fault(None, "a return to another thread's call")


class _Column:
    """Its sites are numbered on from those of the columns before it."""

    def __init__(self, architecture: InstructionSet, number: int, texts: Sequence[str], start: int) -> None:
        self.number, self.start = number, start
        self.texts = dict(enumerate(texts, start))
        self.cells = {site: placed(architecture, text, site) for site, text in self.texts.items()}
        self.position: dict[int, int] = {}  # Of each site, in instructions.
        self.labels: dict[str, int] = {}
        self.length = 0
        for site, cell in self.cells.items():
            self.position[site] = self.length
            self.labels |= dict.fromkeys(cell.labels, self.length)
            self.length += any(isinstance(op, Statement) for op in cell.ops)

    def name(self, label: str, site: int) -> str:
        """The name across all columns. A place that has no label goes by its offset."""
        if relative := _RELATIVE.fullmatch(label):
            steps, rest = divmod(int(relative[1]), _INSTRUCTION)
            position = self.position[site] + steps
            if rest or not 0 <= position <= self.length:
                raise CellError(
                    site, self.texts[site].rfind("."), f"this thread has no instruction at {label}"
                )
            label = next(
                (name for name, at in self.labels.items() if at == position), str(position * _INSTRUCTION)
            )
        elif label not in self.labels:
            raise CellError(site, self.texts[site].rfind(label), f"this thread has no label {label}")
        return code_address(self.number, label).name

    def entries(self) -> Iterator[str]:
        return (code_address(self.number, label).name for label in self.labels)

    def is_code(self, location: str) -> bool:
        """Some architectures take the address of a label as they do that of a location."""
        return location.startswith(CODE) or location in self.labels

    def taken(self) -> Iterator[str]:
        for site, cell in self.cells.items():
            yield from (self.name(n.removeprefix(CODE), site) for n in cell.locations if self.is_code(n))

    @property
    def jumps_anywhere(self) -> bool:
        return any(TARGET in cell.assigned for cell in self.cells.values())

    def ops(self, taken: dict[str, bool], used: set[str]) -> Iterator[Op]:
        """`taken` says of each address whether the thread has its code. `used` has all labels named."""
        for site, cell in self.cells.items():
            for op in cell.ops:
                if isinstance(op, Statement):
                    yield from self._unnamed(self.position[site], used)
                yield from self._linked(op, cell, site, taken)
        yield from self._unnamed(self.length, used)

    def jumped_to(self) -> Iterator[str]:
        for site, cell in self.cells.items():
            yield from (self.name(label, site) for label in cell.targets if label not in (END, ANYWHERE))

    def _unnamed(self, position: int, used: set[str]) -> Iterator[Op]:
        if (name := code_address(self.number, str(position * _INSTRUCTION)).name) in used:
            yield Label(name)

    def _linked(self, op: Op, cell: Cell, site: int, taken: dict[str, bool]) -> Iterator[Op]:
        if isinstance(op, Label) and op.name[0] != "$":
            yield Label(self.name(op.name, site))
        elif isinstance(op, Jump) and op.label in (END, ANYWHERE):
            for name in taken if TARGET in cell.assigned else ():
                test = Apply("==", (TARGET, Address(name)))
                yield Jump(test, name, site) if taken[name] else Assert(Apply("!", (test,)), site, _FOREIGN)
            if op.label == ANYWHERE:
                yield Assert(0, site, _ASTRAY)
            yield op._replace(label=END)  # A return with no call before it ends the thread.
        elif isinstance(op, Jump) and op.label[0] != "$":
            yield op._replace(label=self.name(op.label, site))
        elif isinstance(op, Assign):
            yield op._replace(value=self._resolved(op.value, site))
        else:
            yield op

    def _resolved(self, value: Any, site: int) -> Any:
        if isinstance(value, Apply):
            return Apply(value.operator, tuple(self._resolved(operand, site) for operand in value.operands))
        is_code = isinstance(value, Address) and self.is_code(value.name)
        return Address(self.name(value.name.removeprefix(CODE), site)) if is_code else value


class Linker:
    """Sites count through the table, column by column. `given` are the addresses in the initial state."""

    def __init__(
        self, architecture: InstructionSet, table: Sequence[Sequence[str]], given: Sequence[str]
    ) -> None:
        self.columns: list[_Column] = []
        for number, texts in enumerate(table):
            self.columns.append(_Column(architecture, number, texts, sum(map(len, table[:number]))))
        named = (name for column in self.columns for cell in column.cells.values() for name in cell.locations)
        # A return address is taken to stay in its thread, which saves each a copy of the others' code.
        self.shares_code = bool(given) or any(
            n.startswith(CODE) and n != NEXT_INSTRUCTION.name for n in named
        )
        self.owners = {name: c for c in self.columns for name in c.taken()}
        self.owners |= {name: c for name in given for c in self.columns if name in c.entries()}
        self.used = {*self.owners, *(name for column in self.columns for name in column.jumped_to())}

    def thread(self, number: int) -> Assembled:
        own = self.columns[number]
        taken = {name: self.shares_code or column is own for name, column in self.owners.items()}
        others = {self.owners[name]: None for name in taken if taken[name] and own.jumps_anywhere}
        columns = list({own: None} | others)
        ops: list[Op] = []
        for column in columns:
            ops += [*column.ops(taken, self.used), Jump(1, END, column.start + max(0, len(column.cells) - 1))]
        cells = [cell for column in columns for cell in column.cells.values()]
        done = finished([*ops[:-1], Label(END)], cells, frozenset({TARGET}))
        data = (n for c in columns for cell in c.cells.values() for n in cell.locations if not c.is_code(n))
        return done._replace(locations=(*dict.fromkeys(data), *self.owners))
