"""Which definition each name stands for, and the number of its object."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from axiomatic.frontends.llvm.metadata import Node
from axiomatic.frontends.llvm.module import Module, Symbol
from axiomatic.program.image import address_of_object, object_number

_MANGLED = re.compile(r"_Z(?:N[KVRO]*)?(St)?")
_COMPONENT = re.compile(r"L?(\d+)")


def _rank(symbol: Symbol) -> tuple[bool, bool, bool]:
    return symbol.is_defined, not symbol.module.is_library, symbol.linkage in ("strong", "declared")


class Symbols:
    def __init__(self, modules: Sequence[Module]) -> None:
        self.modules = modules
        self._listed = [list(module.symbols.values()) for module in modules]
        self._firsts = list(accumulate(map(len, self._listed), initial=0))
        self._first = dict(zip(modules, self._firsts, strict=False))
        self.exported: dict[str, Symbol] = {}
        for symbols in self._listed:
            for symbol in symbols:
                if symbol.linkage not in ("local", "appending"):
                    self._export(symbol)

    def _export(self, symbol: Symbol) -> None:
        rival = self.exported.setdefault(symbol.name, symbol)
        if rival is symbol:
            return
        if _rank(symbol) > _rank(rival):
            self.exported[symbol.name] = symbol
        elif _rank(symbol) == _rank(rival) and symbol.linkage == "strong":
            raise DuplicateError(rival, symbol)

    def resolve(self, symbol: Symbol) -> Symbol:
        return symbol if symbol.linkage in ("local", "appending") else self.exported[symbol.name]

    def address(self, symbol: Symbol) -> int:
        return address_of_object(self._first[symbol.module] + symbol.position)

    def numbered(self, number: int) -> Symbol | None:
        if not 0 <= number < self._firsts[-1]:
            return None
        index = bisect_right(self._firsts, number) - 1
        return self._listed[index][number - self._firsts[index]]

    def around(self, address: object) -> Symbol | None:
        """The global or function that a constant points into."""
        return self.numbered(object_number(address)) if isinstance(address, int) else None


class DuplicateError(Exception):
    """Its arguments are two definitions of one name."""


def debug_node(symbol: Symbol) -> Node:
    return symbol.module.metadata.attached(symbol.start, symbol.module.line_end(symbol.start))


def source_name(symbol: Symbol) -> str:
    """The name as the source has it."""
    name = symbol.name
    if name.startswith(".str"):
        return "a string literal"
    if name.startswith("_ZGV") and (guarded := symbol.module.symbols.get(f"_Z{name[4:]}")):
        return f"the guard of {source_name(guarded)}"
    if name.startswith("__const."):
        return f"the initialiser of {name.rpartition('.')[2]}"
    if not name.startswith("_Z") and "." not in name:
        return name  # Nothing more need be read.
    node = debug_node(symbol) or next(symbol.module.metadata.with_field("linkageName", name), None)
    return node.qualified_name if node and node.name else _demangled(name)


def _demangled(name: str) -> str:
    """Only the leading identifiers, followed by the whole symbol, since they may not tell all."""
    prefix = _MANGLED.match(name)
    if not prefix:
        return name
    parts, at = ["std"] if prefix[1] else [], prefix.end()
    while length := _COMPONENT.match(name, at):
        at = length.end() + int(length[1])
        parts.append(name[length.end() : at])
    return f"{'::'.join(part for part in parts if part != '__1')} ({name})" if parts else name


def undefined(symbol: Symbol) -> str:
    """Why a program that uses this symbol is refused."""
    if symbol.name in ("__cxa_allocate_exception", "__cxa_throw", "__cxa_rethrow"):
        return "throwing an exception is not modelled"
    kind = "function" if symbol.kind == "function" else "variable"
    return (
        f"the {kind} '{source_name(symbol)}' has no definition, and is not modelled; --link adds other files"
    )
