"""A function's parameters, and those of its blocks that can be reached without an exception."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from axiomatic.frontends.llvm.instructions import TERMINATORS, Instruction, read_instruction
from axiomatic.frontends.llvm.module import NAME, Symbol
from axiomatic.frontends.llvm.reader import Reader
from axiomatic.frontends.llvm.symbols import Symbols
from axiomatic.frontends.llvm.types import Type

_LABEL = re.compile(rf"\n[ \t]*({NAME}):")
# A switch and an invoke take several lines. Comments, debug records and lifetimes mean nothing when run.
_STATEMENT = re.compile(
    r"\s*(?:(?:[;#]|(?:tail )?call void @llvm\.(?:dbg|lifetime)\.)[^\n]*"
    r"|(switch [^\]]*\][^\n]*|\S[^\n]*(?:\n\s*to label[^\n]*)?))"
)
_VARIABLE = re.compile(
    rf"dbg[._](declare|value)\((?:metadata )?[^\n]*? (%{NAME}), (?:metadata )?(!\d+), "
    r"(?:metadata )?!DIExpression\(\)[^\n]*?(!\d+)"
)


class Parameter(NamedTuple):
    name: str
    type: Type
    copied: Type | None  # With byval, what it points to.


class Declaration(NamedTuple):
    """What debug information says of a local."""

    variable: str
    location: str
    is_address: bool  # Otherwise the local is the variable's value.


class Body:
    def __init__(self, symbols: Symbols, symbol: Symbol) -> None:
        self.symbols, self.symbol, self.module = symbols, symbol, symbol.module
        self.parameters: list[Parameter] = []
        self.is_variadic = False
        self.thread_locals: set[int] = set()
        start = self.module.line_end(symbol.rest)
        self.head = Instruction("define", symbol.start, start)
        entry = self._read_parameters(Reader(symbols, self.module, symbol.rest, start))
        self._extents = self._find_blocks(entry, start)
        self.blocks = self._read_blocks()  # In reverse postorder, so only a loop jumps back.

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks.values() for instruction in block)

    def declarations(self) -> dict[str, Declaration]:
        found = _VARIABLE.findall(self.module.text, self.symbol.rest, self.symbol.end)
        return {
            local: Declaration(variable, location, kind == "declare")
            for kind, local, variable, location in reversed(found)
        }

    def _read_parameters(self, reader: Reader) -> str:
        """Gives the name that the first block has if it has no label."""
        numbered = 0
        reader.expect("(")
        for _ in reader.separated(")"):
            if reader.accept("..."):
                self.is_variadic = True
                continue
            of, attributes = reader.type(), reader.attributes()
            name = reader.take() if reader.next[:1] == "%" else f"%{numbered}"
            numbered += name[1:].isdecimal()
            self.parameters.append(Parameter(name, of, attributes.get("byval")))
        if reader.tokens[-3] != "{":
            raise self.module.error(reader.end, "expected '{' at the end of the line")
        return f"%{numbered}"

    def _find_blocks(self, entry: str, start: int) -> dict[str, tuple[int, int]]:
        text, end = self.module.text, self.symbol.end - 1
        extents, name = {}, entry
        for index, label in enumerate(_LABEL.finditer(text, start, end)):
            if index or any(_STATEMENT.findall(text, start, label.start())):
                extents[name] = start, label.start()
            name, start = f"%{label[1]}", label.end()
            if name in extents:
                raise self.module.error(label.start(1), f"the label '{name}' is defined twice")
        extents[name] = start, end
        return extents

    def _read_blocks(self) -> dict[str, list[Instruction]]:
        read: dict[str, list[Instruction]] = {}
        finished: list[str] = []
        stack = [(next(iter(self._extents)), False)]
        while stack:
            name, is_done = stack.pop()
            if is_done:
                finished.append(name)
            elif name not in read:
                block = read[name] = self._read_block(*self._extents[name])
                for label in block[-1].labels:
                    if label not in self._extents:
                        raise self.module.error(block[-1].start, f"the label '{label}' is not defined")
                stack.append((name, True))
                # The last in the text is visited first, which keeps the order of the text where it can be.
                stack += [(label, False) for label in sorted(block[-1].labels, key=self._extents.__getitem__)]
        return {name: read[name] for name in reversed(finished)}

    def _read_block(self, start: int, end: int) -> list[Instruction]:
        block = []
        for match in _STATEMENT.finditer(self.module.text, start, end):
            if match.lastindex:
                reader = Reader(self.symbols, self.module, *match.span(1))
                reader.in_code, reader.thread_locals = True, self.thread_locals
                block.append(read_instruction(reader))
                if block[-1].opcode in TERMINATORS:
                    return block
        at = block[-1].start if block else start
        raise self.module.error(at, "expected the block to end with an instruction such as 'br' or 'ret'")
