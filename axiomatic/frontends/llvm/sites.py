"""Where each operation comes from. A site becomes a span on demand, since few are ever shown."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec

from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.metadata import MAX_CHAIN, Node
from axiomatic.frontends.llvm.module import Module, Symbol
from axiomatic.frontends.llvm.symbols import debug_node, source_name
from axiomatic.support import files
from axiomatic.support.errors import InputError, Source, Span


@cache
def _library_folders() -> tuple[str, ...]:
    spec = find_spec("ziglang")
    wheel = [os.path.dirname(spec.origin)] if spec and spec.origin else []
    folders = [files.shipped("catalogs", "include"), *wheel]
    return tuple(os.path.realpath(folder) + os.sep for folder in folders)


@lru_cache(maxsize=1024)
def _real_path(*parts: str) -> str:
    return os.path.realpath(os.path.join(*parts).replace("\0", ""))


def path_of(place: Node) -> str:
    file = next((scope["file"] for scope in place.scopes() if scope["file"]), place["file"])
    return _real_path(os.getcwd(), file.string("directory"), file.string("filename"))


def is_ours(place: Node) -> bool:
    return path_of(place).startswith(_library_folders())


class SiteTable(Sequence[Span]):
    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self._source, self._files = source, names
        self.origins: list[tuple[Body, Instruction]] = []
        self._places: dict[int, Node] = {}
        self._spans: dict[int, Span] = {}
        self._library: dict[int, bool] = {}
        self._texts: dict[str, tuple[str, list[str]]] = {}

    def add(self, body: Body, instruction: Instruction) -> int:
        self.origins.append((body, instruction))
        return len(self.origins) - 1

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, site: int) -> Span:  # type: ignore[override]  # Nothing takes a slice.
        if site not in self._spans:
            body, instruction = self.origins[site]
            self._spans[site] = self._span(body.module, self._place(site), instruction.start)
        return self._spans[site]

    def of_symbol(self, symbol: Symbol) -> Span:
        return self._span(symbol.module, debug_node(symbol), symbol.start)

    def function_name(self, site: int) -> str:
        function = next((scope for scope in self._place(site).scopes() if scope.kind == "DISubprogram"), None)
        return (
            function.qualified_name
            if function and function.name
            else source_name(self.origins[site][0].symbol)
        )

    def is_library(self, site: int) -> bool:
        if site not in self._library:
            body, instruction = self.origins[site]
            ours = body.module.is_library or instruction.opcode == "start"
            self._library[site] = ours or bool(self._place(site) and is_ours(self._place(site)))
        return self._library[site]

    def is_inlined_from_us(self, site: int) -> bool:
        """Whether it is shown at the user's call, though its names are those of a header of ours."""
        body, instruction = self.origins[site]
        own = body.module.metadata.attached(instruction.start, instruction.end)
        return bool(own["inlinedAt"].number("line")) and is_ours(own)

    def _place(self, site: int) -> Node:
        if site not in self._places:
            body, instruction = self.origins[site]
            known = (place for place in _candidates(body, instruction) if place.number("line"))
            place = next(known, body.module.metadata.node(""))
            for _ in range(MAX_CHAIN):  # What a header of ours has inlined is shown at the user's call.
                if not (place["inlinedAt"].number("line") and (body.module.is_library or is_ours(place))):
                    break
                place = place["inlinedAt"]
            self._places[site] = place
        return self._places[site]

    def _span(self, module: Module, place: Node, offset: int) -> Span:
        line = place.number("line")
        if not line:
            return module.source.span(offset)
        name, lines = self._file(path_of(place))
        text = lines[line - 1] if line <= len(lines) else ""
        # clang counts bytes.
        before = text.encode()[: max(place.number("column") - 1, 0)].decode(errors="ignore") if text else ""
        return Span(name, line, len(before) + 1 if text else place.number("column") or 1, text)

    def _file(self, path: str) -> tuple[str, list[str]]:
        """Its name as the user gave it, and its lines."""
        if path not in self._texts:
            given = (name for name in (self._source.file, *self._files) if os.path.realpath(name) == path)
            name, text = next(given, path.removeprefix(os.path.join(os.getcwd(), ""))), ""
            if name == self._source.file:
                text = self._source.text
            elif name in self._files or os.path.isfile(path):  # A module may have been compiled elsewhere.
                with suppress(InputError):
                    text = files.read(name if name in self._files else path).text
            self._texts[path] = name, text.split("\n")
        return self._texts[path]


def _candidates(body: Body, instruction: Instruction) -> Iterator[Node]:
    """The instruction's own location, or that of the variable that it makes, or of what comes next."""
    metadata = body.module.metadata
    yield metadata.attached(instruction.start, instruction.end)
    if declaration := body.declarations().get(instruction.target):
        yield metadata.node(declaration.location)
    yield metadata.attached(instruction.end, body.symbol.end)
    yield debug_node(body.symbol)
