"""Finds places of the source in the LLVM text, so that fences and orders can be tried without the compiler.

The source is compiled once more, with a *mark* at each place: an empty piece of assembly that has its number.
A memory order is marked as in order_flow.py.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.llvm.build import Build
from axiomatic.frontends.llvm.linker import LinkedImage
from axiomatic.frontends.llvm.metadata import Metadata
from axiomatic.frontends.llvm.order_flow import reachable, telling
from axiomatic.frontends.llvm.sites import path_of
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.program.program import Program
from axiomatic.support import files
from axiomatic.support.errors import InputError, Source

# A mark also tells what the macros of <stdatomic.h>, <atomic> and the kernel stand for there.
_FLAGS = (
    *("-ferror-limit=0", "-fmacro-backtrace-limit=0"),
    f"--include={files.shipped('catalogs', 'include', 'axiomatic', 'sites.h')}",
    "-D__axiomatic_quoted(...)=#__VA_ARGS__",
    "-D__axiomatic_expanded(...)=__axiomatic_quoted(__VA_ARGS__)",
    '-D__axiomatic_place(n)=__asm__("#mark " #n " "'
    " __axiomatic_expanded(atomic_thread_fence(0) _LIBCPP_ATOMIC smp_mb() smp_rmb() smp_wmb()))",
)
_DECLARATIONS = ("declare void @__axiomatic_passes(", "declare void @__axiomatic_fence(")
_BARRIERS = "".join(
    f'\n@__axiomatic_{name} = private constant [{len(name) + 1} x i8] c"{name}\\00"\n'
    for name in ("mb", "rmb", "wmb")
)
_MARK = re.compile(
    r'\n *call void asm sideeffect "#mark (\d+) ([^"]*)".*?(, !dbg !\d+)?(?:, !srcloc !\d+)?(?=\n)'
)
_BODY = re.compile(r"\ndefine [^\n]*(.*?)\n}", re.DOTALL)
_NOISE = re.compile(r"[!#]\d+| *; preds = .*")
_ASSERTION = re.compile(r"@__assert_fail\([^\n]*")
_LABEL = re.compile(r"\n([\w.]+):")
_FORWARDS = re.compile(r"\s*br label %([\w.]+)[^\n]*\s*")
_LOCATION = re.compile(r"\n(!\d+) = (?:distinct )?!DILocation\(line: (\d+), column: (\d+)")

Fences: TypeAlias = Mapping[
    int, Sequence[str]
]  # The orders of those at each place, or the kernel's annotations.


class Insertion(NamedTuple):
    offset: int
    text: str
    removed: int = 0
    rank: int = 0  # Among those at one offset.


class Marking(NamedTuple):
    """The insertions that mark one place."""

    file: int  # Its index in `Marked.sources`.
    insertions: tuple[Insertion, ...]
    extent: range = range(0)  # An error here is its fault too.


def mark(number: int) -> str:
    return f"__axiomatic_place({number});"


class Marked:
    """The program with its marks. Those that break it are left out."""

    def __init__(self, build: Build, sources: Sequence[Source]) -> None:
        self.build, self.sources = build, sources
        self.markings: list[Marking] = []
        self.modules = [unit.module for unit in build.units]
        self._refused: set[Marking] = set()  # Those that the compiler has complained of.
        self._shapes: list[list[list[str]]] | None = None

    def add_orders(self, markings: Sequence[Marking]) -> None:
        if markings and not self._add(markings):
            self._add_some(markings)

    def add_places(self, markings: Sequence[Marking]) -> dict[int, list[str]]:
        """Those that leave the code as it is. Gives the macros at each, each time that it was compiled."""
        self._shapes = [_shape(module.text) for module in self.modules]
        if not self._add(markings):
            if not self._add([]):
                raise InputError(f"{self.sources[0].file}: error: it does not compile to the same code twice")
            self._add_some(markings)
        macros: dict[int, list[str]] = {}
        for module in self.modules:
            for number, text, _ in _MARK.findall(module.text):
                macros.setdefault(int(number), []).append(text)
        return macros

    def program(self, fences: Fences, told: Mapping[int, int]) -> Program:
        """With fences at some places. Each place, and each order in `told`, tells when it is passed."""

        def fenced(found: re.Match[str]) -> str:
            lines = [
                f"call void @__axiomatic_passes(i64 {found[1]})",
                *map(_fence, fences.get(int(found[1]), ())),
            ]
            return "".join(f"\n  {line}{found[3] or ''}" for line in lines)

        texts = ((file, telling(_MARK.sub(fenced, text), told)) for file, text in self.modules)
        return self.build.linked([Source(file, _declaring(text)) for file, text in texts])

    def _add_some(self, markings: Sequence[Marking]) -> None:
        middle = len(markings) // 2
        for half in (markings[:middle], markings[middle:]) if middle else ():
            if not self._add(half):
                self._add_some(half)

    def _add(self, markings: Sequence[Marking]) -> bool:
        """All of them or none, apart from those that the compiler names in an error."""
        while True:
            new = [marking for marking in markings if marking not in self._refused]
            texts = [_Text(source, n, [*self.markings, *new]) for n, source in enumerate(self.sources)]
            try:
                modules = self.build.compiled({text.source.file: text.marked for text in texts}, _FLAGS)
            except InputError as error:
                blamed = {marking for text in texts for marking in text.blamed_in(str(error))} & set(new)
                if not blamed:
                    return False
                self._refused |= blamed
                continue
            if self._shapes and [_shape(_MARK.sub("", module.text)) for module in modules] != self._shapes:
                return False
            self.markings += new
            self.modules = [module._replace(text=_realigned(module.text, texts)) for module in modules]
            return True


class _Text:
    """One file with its marks."""

    def __init__(self, source: Source, file: int, markings: Sequence[Marking]) -> None:
        self.source, self.markings = source, [marking for marking in markings if marking.file == file]
        pairs = [(insertion, marking) for marking in self.markings for insertion in marking.insertions]
        self.pairs = sorted(pairs, key=lambda pair: (pair[0].offset, pair[0].removed, pair[0].rank))
        self.marked = source.edited(insertion[:3] for insertion, _ in self.pairs)

    def blamed_in(self, errors: str) -> Iterator[Marking]:
        """The marks at which the compiler's messages point."""
        lines = self.marked.split("\n")
        for file, line, column in re.findall(r"(?m)^(.+?):(\d+):(\d+): ", errors):
            if os.path.normpath(file) == os.path.normpath(self.source.file) and int(line) <= len(lines):
                before = lines[int(line) - 1].encode()[: int(column) - 1].decode(errors="ignore")
                yield from self._at(sum(len(text) + 1 for text in lines[: int(line) - 1]) + len(before))

    def _at(self, offset: int) -> list[Marking]:
        for (start, text, removed, _), marking in self.pairs:
            if offset < start:
                break
            if offset < start + len(text):
                return [marking]
            offset -= len(text) - removed
        around = (marking for marking in self.markings if offset in marking.extent)
        return sorted(around, key=lambda marking: len(marking.extent))[:1]


def _realigned(module: str, texts: Sequence[_Text]) -> str:
    """With the columns that the source has without its marks. The compiler counts bytes."""
    lines: dict[int, dict[str, list[tuple[int, int]]]] = {}
    for text in texts:
        path = os.path.realpath(text.source.file)
        for (offset, inserted, removed, _), _ in text.pairs:
            _, line, column, content = text.source.span(offset)
            start = len(content[: column - 1].encode()) + 1
            lines.setdefault(line, {}).setdefault(path, []).append((start, len(inserted) - removed))
    metadata = Metadata(module)

    def moved(found: re.Match[str]) -> str:
        column, shifts = int(found[3]), lines.get(int(found[2]))
        for start, length in shifts.get(path_of(metadata.node(found[1])), ()) if shifts else ():
            column = max(start, column - length) if column > start else column
        return found[0].removesuffix(found[3]) + str(column)

    return _LOCATION.sub(moved, module)


def _declaring(module: str) -> str:
    """One that has a kernel's barrier already declares that function."""
    return module + _BARRIERS + "".join(f"{line}...)\n" for line in _DECLARATIONS if line not in module)


def _fence(order: str) -> str:
    if order in ORDER_NAMES:
        return f"fence {ORDER_NAMES[order]}"
    return f"call void @__axiomatic_fence(ptr @__axiomatic_{order[1:]})"


def meaning(program: Program) -> list[str]:
    """The text of what `main` can reach, apart from the lines and the text that messages name."""
    assert isinstance(program.image, LinkedImage)
    symbols = (symbol for symbol in reachable(program.image) if not symbol.module.is_library)
    texts = (s.module.text[s.start : s.end] for s in symbols if not s.name.startswith(".str"))
    return [_NOISE.sub("", _ASSERTION.sub("", text)) for text in texts]


def _shape(module: str) -> list[list[str]]:
    """Each function's blocks, without their names, debug information, and those that only jump."""
    shapes = []
    for body in _BODY.findall(module):
        _, *parts = _LABEL.split(_NOISE.sub("", body))
        blocks = dict(zip(parts[::2], parts[1::2], strict=True))
        onward = {name: jump[1] for name, code in blocks.items() if (jump := _FORWARDS.fullmatch(code))}
        numbers = {name: n for n, name in enumerate(name for name in blocks if name not in onward)}

        def number(
            found: re.Match[str], onward: dict[str, str] = onward, numbers: dict[str, int] = numbers
        ) -> str:
            name = found[1]
            for _ in onward:
                name = onward.get(name, name)
            return str(numbers.get(name))

        shapes.append([re.sub(r"label %([\w.]+)", number, blocks[name]).strip() for name in numbers])
    return shapes
