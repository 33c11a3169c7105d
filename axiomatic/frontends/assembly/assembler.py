"""From the text of a thread's instructions to its code. Both recur across tests, so both are cached."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from axiomatic.frontends.assembly.instructions import CODE, END, InstructionSet
from axiomatic.frontends.assembly.operands import parse_operands
from axiomatic.program.expressions import Address, Apply
from axiomatic.program.ops import Assert, Assign, Code, Jump, Label, Op, Statement, site_of
from axiomatic.support.clock import tick
from axiomatic.support.parsing import ParseError

LABELS = re.compile(r"^(?:[\w.]++\s*+:\s*+)*+")
# An x86 prefix counts as part of the mnemonic. A trailing sign is a Power branch hint.
_MNEMONIC = re.compile(r"((?i:lock\s+)?[\w.]+)(?:[+-](?=\s))?\s*")


class CellError(ParseError):
    """A fault at an offset into the cell `site` of a thread."""

    def __init__(self, site: int, offset: int, message: str) -> None:
        super().__init__(offset, message)
        self.site = site


class Assembled(NamedTuple):
    code: Code
    registers: frozenset[str]  # Those that it reads or writes.
    locations: tuple[str, ...]  # Those that it names.


class Cell(NamedTuple):
    ops: tuple[Op, ...]
    registers: frozenset[str]  # Except flags and temporaries that it only assigns.
    locations: tuple[str, ...]
    assigned: frozenset[str]  # Flags and temporaries.
    labels: tuple[str, ...]
    targets: tuple[str, ...]


@lru_cache(maxsize=4096)
def assemble(architecture: InstructionSet, texts: tuple[str, ...]) -> Assembled | None:
    """None if the thread needs the linker."""
    cells = [placed(architecture, text, site) for site, text in enumerate(texts)]
    labels = {END}
    targets: set[str] = set()
    for site, cell in enumerate(cells):
        for name in cell.labels:
            if name in labels:
                raise CellError(site, texts[site].find(name), f"this thread already has a label {name}")
            labels.add(name)
        targets.update(cell.targets)
    ops = [op for cell in cells for op in cell.ops]
    done = finished([*ops, Label(END)] if END in targets else ops, cells) if labels >= targets else None
    return None if done is None or any(name.startswith(CODE) for name in done.locations) else done


def finished(ops: list[Op], cells: list[Cell], read: frozenset[str] = frozenset()) -> Assembled:
    registers = read.union(*[cell.registers for cell in cells])
    # Most instructions set flags that no other tests.
    if unread := frozenset().union(*[cell.assigned for cell in cells]) - registers:
        ops = [op for op in ops if type(op) is not Assign or op.target not in unread]
    return Assembled(Code(ops), registers, tuple({name: None for cell in cells for name in cell.locations}))


@lru_cache(maxsize=8192)
def placed(architecture: InstructionSet, text: str, site: int) -> Cell:
    try:
        cell = _cell(architecture, text)
    except ParseError as error:
        raise CellError(site, error.offset, error.message) from None
    return Cell(tuple([_place(op, site) for op in cell.ops]), *cell[1:])


def _place(op: Any, site: int) -> Any:
    if type(op) is Label:
        return Label(f"{op.name}{site}") if op.name[0] == "$" else op
    if type(op) is Jump and op.label[0] == "$":
        return Jump(op.condition, f"{op.label}{site}", site)
    return op if site_of(op) is None else op._replace(site=site)


@lru_cache(maxsize=4096)
def _cell(architecture: InstructionSet, text: str) -> Cell:
    tick()
    start = len(text) - len(LABELS.sub("", text, count=1)) if ":" in text else 0
    labels = tuple(text[:start].replace(":", " ").split())
    ops: list[Op] = [Label(name) for name in labels]
    if start < len(text):
        ops += [Statement(0), *_instruction(architecture, text, start)]
    registers: set[str] = set()
    locations: dict[str, None] = {}
    assigned, targets = set(), []
    for op in ops:
        if isinstance(op, Assign) and op.target[0] == "$":
            assigned.add(op.target)
            _collect([op.value], registers, locations)
        elif isinstance(op, Jump | Assert):
            _collect([op.condition], registers, locations)
            if isinstance(op, Jump) and op.label[0] != "$":
                targets.append(op.label)
        elif not isinstance(op, Label):
            _collect(op, registers, locations)
    return Cell(
        tuple(ops), frozenset(registers), tuple(locations), frozenset(assigned), labels, tuple(targets)
    )


def _collect(fields: Iterable[object], registers: set[str], locations: dict[str, None]) -> None:
    for field in fields:
        if type(field) is str:
            registers.add(field)
        elif type(field) is Apply:
            _collect(field.operands, registers, locations)
        elif type(field) is Address:
            locations[field.name] = None


def _instruction(architecture: InstructionSet, text: str, start: int) -> list[Op]:
    if architecture.syntax:
        try:
            return list(architecture.syntax(text[start:]))
        except ParseError as error:
            raise _within(error, text, start, start) from None
    found = _MNEMONIC.match(text, start)
    if not found:
        raise ParseError(start, "expected an instruction or a label")
    mnemonic = " ".join(found[1].split())
    row = architecture.row(mnemonic.lower())
    if row is None:
        raise ParseError(start, _refusal(architecture, mnemonic))
    try:
        operands = parse_operands(text[found.end() :])
        for readers, lower in row:
            if len(readers) == len(operands):
                return list(lower(*[read(operand) for read, operand in zip(readers, operands, strict=True)]))
    except ParseError as error:
        raise _within(error, text, start, found.end()) from None
    counts = " or ".join(map(str, sorted(len(readers) for readers, _ in row)))
    noun = "operand" if counts == "1" else "operands"
    raise ParseError(start, f"{mnemonic} takes {counts} {noun}, not {len(operands)}")


def _within(error: ParseError, text: str, start: int, offset: int) -> ParseError:
    hint = "; is a ';' missing?" if "\n" in text[start:] else ""
    return ParseError(offset + error.offset, error.message + hint)


def _refusal(architecture: InstructionSet, mnemonic: str) -> str:
    for kind, pattern in architecture.refusals.items():
        if re.fullmatch(pattern, mnemonic.lower()):
            return f"{mnemonic}: {kind} are not supported"
    return f"unknown {architecture.language} instruction {mnemonic}"
