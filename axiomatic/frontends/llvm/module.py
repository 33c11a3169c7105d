"""An index of one module's text. Most of a module is never used, so nothing else is read until it is."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from axiomatic.frontends.llvm.metadata import Metadata, unescape
from axiomatic.frontends.llvm.types import NAMED, Type
from axiomatic.support.errors import Source, SourceError

NAME = r'(?:[-\w$.]+|"[^"\n]*")'
_ENTITY = re.compile(
    rf"[ \t]*(?:(?P<keyword>define|declare)\b(?P<before>[^@\n]*)(?P<function>@{NAME})"
    rf"|(?P<variable>@{NAME})[ \t]*=(?P<after>[^\n]*?)\b(?P<kind>global|constant|alias|ifunc)\b"
    rf"|(?P<type>%{NAME})[ \t]*=[ \t]*type\b"
    r"|(?P<other>\S))"
)
_SKIPPED = re.compile(r"(?:\s+|(?:[!;$]|attributes |target |source_filename|uselistorder)[^\n]*)*")
_END = re.compile(r"\n[ \t]*\}")
_LAYOUT = re.compile(r'target datalayout = "(?:E|[^"\n]*-p0?:(?!64))')
_WEAK = {"weak", "weak_odr", "linkonce", "linkonce_odr", "common", "available_externally"}

Linkage = Literal["local", "strong", "weak", "appending", "declared", "optional"]


class Symbol(NamedTuple):
    module: "Module"
    name: str  # Without the @ and quotes.
    kind: str  # function, global, constant, alias or ifunc.
    linkage: Linkage
    thread_local: bool
    position: int  # Among the module's symbols.
    start: int  # Of its line.
    rest: int  # Where the text goes on after the name of a function, or before the type of a variable.
    end: int  # Of a function's body, or else of its line.

    @property
    def is_defined(self) -> bool:
        return self.linkage not in ("declared", "optional")


def symbol_name(token: str) -> str:
    if token[1] != '"':
        return token[1:]
    return unescape(token[2:-1]).decode(errors="replace").removeprefix("\x01")


def _linkage(words: list[str], declared: bool) -> Linkage:
    if "extern_weak" in words:
        return "optional"
    if declared:
        return "declared"
    if "internal" in words or "private" in words:
        return "local"
    if "appending" in words:
        return "appending"
    return "strong" if _WEAK.isdisjoint(words) else "weak"


class Module:
    def __init__(self, source: Source, is_library: bool) -> None:
        self.source, self.text, self.is_library = source, source.text, is_library
        self.symbols: dict[str, Symbol] = {}
        self.type_starts: dict[str, int] = {}
        self.types: dict[str, Type] = dict(NAMED)  # Those that have been read.
        if layout := _LAYOUT.search(self.text, 0, 4096):
            raise self.error(layout.start(), "only little-endian targets with 64-bit pointers are modelled")
        at = 0
        while match := _ENTITY.match(self.text, self._skip(at)):
            at = self._index(match)

    @cached_property
    def metadata(self) -> Metadata:
        return Metadata(self.text)

    @cached_property
    def is_optimised(self) -> bool:
        return " local_unnamed_addr " in self.text  # Only the optimiser says this.

    def error(self, offset: int, message: str) -> SourceError:
        return SourceError(self.source.span(offset), message)

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def _skip(self, at: int) -> int:
        match = _SKIPPED.match(self.text, at)
        return match.end() if match else at

    def _index(self, match: re.Match[str]) -> int:
        """Gives the end of the entity."""
        start, end = match.start(), self.line_end(match.end())
        if match["other"]:
            if self.text.startswith("module asm", start):
                raise self.error(start, "assembly outside a function is not modelled")
            raise self.error(start, "expected a function, a global, a type or metadata of LLVM")
        if match["type"]:
            self.type_starts[match["type"]] = match.end()
            return end
        if match["function"]:
            name, kind, words = symbol_name(match["function"]), "function", match["before"].split()
            linkage = _linkage(words, match["keyword"] == "declare")
            if match["keyword"] == "define":
                closing = _END.search(self.text, end)
                if not closing or self.text.find("\ndefine ", end, closing.start()) >= 0:
                    raise self.error(start, "expected a line with the '}' that ends this function")
                end = closing.end()
        else:
            name, kind, words = symbol_name(match["variable"]), match["kind"], match["after"].split()
            linkage = _linkage(words, "external" in words and kind != "alias")
        if name in self.symbols:
            raise self.error(start, f"'@{name}' is defined twice")
        local = kind != "function" and "thread_local" in match["after"]
        position = len(self.symbols)
        self.symbols[name] = Symbol(self, name, kind, linkage, local, position, start, match.end(), end)
        return end
