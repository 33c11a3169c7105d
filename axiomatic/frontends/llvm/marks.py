"""Finds places of the source in the LLVM text, so that fences can be tried there without the compiler.

The source is compiled once more, with a *mark* at each place: an empty piece of assembly that has its number.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.llvm.build import Build
from axiomatic.frontends.llvm.metadata import Metadata
from axiomatic.frontends.llvm.sites import path_of
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.program.program import Program
from axiomatic.support.errors import InputError, Source

# A mark also tells what the macros of <stdatomic.h>, <atomic> and the kernel stand for there.
_MACROS = (
    "-D__axiomatic_quoted(...)=#__VA_ARGS__",
    "-D__axiomatic_expanded(...)=__axiomatic_quoted(__VA_ARGS__)",
    '-D__axiomatic_place(n)=__asm__("#mark " #n " "'
    " __axiomatic_expanded(atomic_thread_fence(0) _LIBCPP_ATOMIC smp_mb() smp_rmb() smp_wmb()))",
)
_DECLARATIONS = "\ndeclare void @__axiomatic_passes(i64)\ndeclare void @__axiomatic_fence(ptr)\n" + "".join(
    f'@__axiomatic_{name} = private constant [{len(name) + 1} x i8] c"{name}\\00"\n'
    for name in ("mb", "rmb", "wmb")
)
_MARK = re.compile(
    r'\n *call void asm sideeffect "#mark (\d+) ([^"]*)".*?(, !dbg !\d+)?(?:, !srcloc !\d+)?(?=\n)'
)
_BODY = re.compile(r"\ndefine [^\n]*(.*?)\n}", re.DOTALL)
_NOISE = re.compile(r"[!#]\d+| *; preds = .*")
_GLOBAL = re.compile(r"\n@[^\n]*")
_ASSERTION = re.compile(r"@__assert_fail\([^\n]*")
_LABEL = re.compile(r"\n([\w.]+):")
_FORWARDS = re.compile(r"\s*br label %([\w.]+)[^\n]*\s*")
_LOCATION = re.compile(r"\n(!\d+) = (?:distinct )?!DILocation\(line: (\d+), column: (\d+)")

Orders: TypeAlias = Mapping[int, Sequence[str]]  # Of the fences at each place, or the kernel's annotations.


class Insertion(NamedTuple):
    file: int  # Its index in `Marked.sources`.
    offset: int
    rank: int  # Among those at one offset.
    text: str


def mark(number: int) -> str:
    return f"__axiomatic_place({number});"


class Marked:
    """Each place is the insertions that mark it. Those that break the program, or change it, are left out."""

    def __init__(
        self, build: Build, sources: Sequence[Source], places: Sequence[Sequence[Insertion]]
    ) -> None:
        self.build, self.sources = build, sources
        self._shapes = [_shape(unit.module.text) for unit in build.units]
        self._insertions: list[Insertion] = []
        self._modules = [unit.module for unit in build.units]
        self._refused: set[str] = set()  # The marks that the compiler has complained of.
        if not self._add(places):
            if not self._add([]):
                raise InputError(f"{sources[0].file}: error: it does not compile to the same code twice")
            self._add_some(places)
        self._modules = [module._replace(text=self._realigned(module.text)) for module in self._modules]
        self.macros: dict[int, list[str]] = {}  # For each place that has code, each time it was compiled.
        for module in self._modules:
            for number, macros, _ in _MARK.findall(module.text):
                self.macros.setdefault(int(number), []).append(macros)

    def program(self, orders: Orders) -> Program:
        """With fences of these orders at some places. Each place tells the engine when it is passed."""
        return self.build.linked([self._fenced(module, orders, tells=True) for module in self._modules])

    def is_code_of(self, modules: Sequence[Source], orders: Orders) -> bool:
        """Whether these modules are that program, apart from the lines that messages name."""
        ours = (self._fenced(module, orders, tells=False) for module in self._modules)
        return list(map(_meaning, ours)) == list(map(_meaning, modules))

    def _fenced(self, module: Source, orders: Orders, tells: bool) -> Source:
        def replaced(found: re.Match[str]) -> str:
            lines = [f"call void @__axiomatic_passes(i64 {found[1]})"] if tells else []
            lines += map(_fence, orders.get(int(found[1]), ()))
            return "".join(f"\n  {line}{found[3] or ''}" for line in lines)

        return module._replace(text=_MARK.sub(replaced, module.text) + _DECLARATIONS * tells)

    def _add_some(self, places: Sequence[Sequence[Insertion]]) -> None:
        middle = len(places) // 2
        for half in (places[:middle], places[middle:]) if middle else ():
            if not self._add(half):
                self._add_some(half)

    def _add(self, places: Sequence[Sequence[Insertion]]) -> bool:
        """All of them or none, apart from those that the compiler names in an error."""
        while True:
            kept = (place for place in places if not any(m in i.text for i in place for m in self._refused))
            insertions = sorted([*self._insertions, *(insertion for place in kept for insertion in place)])
            texts = {
                source.file: "".join(_pieces(source, n, insertions)) for n, source in enumerate(self.sources)
            }
            try:
                modules = self.build.compiled(texts, _MACROS)
            except InputError as error:
                if (named := set(_named_in(str(error), texts))) <= self._refused:
                    return False
                self._refused |= named
                continue
            if [_shape(_MARK.sub("", module.text)) for module in modules] != self._shapes:
                return False
            self._insertions, self._modules = insertions, modules
            return True

    def _realigned(self, text: str) -> str:
        """With the columns that the source has without its marks. The compiler counts bytes."""
        lines: dict[int, dict[str, list[tuple[int, int]]]] = {}
        paths = [os.path.realpath(source.file) for source in self.sources]
        for file, offset, _, inserted in self._insertions:
            _, line, column, content = self.sources[file].span(offset)
            start = len(content[: column - 1].encode()) + 1
            lines.setdefault(line, {}).setdefault(paths[file], []).append((start, len(inserted)))
        metadata = Metadata(text)

        def moved(found: re.Match[str]) -> str:
            column, shifts = int(found[3]), lines.get(int(found[2]))
            for start, length in shifts.get(path_of(metadata.node(found[1])), ()) if shifts else ():
                column = max(start, column - length) if column > start else column
            return found[0].removesuffix(found[3]) + str(column)

        return _LOCATION.sub(moved, text)


def _named_in(errors: str, texts: Mapping[str, str]) -> Iterator[str]:
    """The marks at which the compiler's messages point."""
    for file, line, column in re.findall(r"(?m)^(.+?):(\d+):(\d+): ", errors):
        for content in texts.get(os.path.normpath(file), "").split("\n")[int(line) - 1 : int(line)]:
            if found := re.match(rb"__axiomatic_place\(\d+\);", content.encode()[int(column) - 1 :]):
                yield found[0].decode()


def _fence(order: str) -> str:
    if order in ORDER_NAMES:
        return f"fence {ORDER_NAMES[order]}"
    return f"call void @__axiomatic_fence(ptr @__axiomatic_{order[1:]})"


def _pieces(source: Source, file: int, insertions: Iterable[Insertion]) -> Iterator[str]:
    copied = 0
    for _, offset, _, text in (insertion for insertion in insertions if insertion.file == file):
        yield from (source.text[copied:offset], text)
        copied = offset
    yield source.text[copied:]


def _meaning(module: Source) -> object:
    text = _ASSERTION.sub("@__assert_fail", module.text)
    return _shape(text), [_NOISE.sub("", line) for line in _GLOBAL.findall(text)]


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
