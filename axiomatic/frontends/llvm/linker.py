"""Modules of LLVM text, joined into one program."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.lowering import lower
from axiomatic.frontends.llvm.module import Module, Symbol
from axiomatic.frontends.llvm.sites import SiteTable
from axiomatic.frontends.llvm.symbols import DuplicateError, Symbols, source_name, undefined
from axiomatic.frontends.llvm.types import UnmodelledError
from axiomatic.frontends.llvm.variables import contents, listed_functions
from axiomatic.program.image import Allocation, Function, Storage
from axiomatic.program.ops import Assert, Call, Code, Fault, Return
from axiomatic.program.program import Program, Thread
from axiomatic.support.errors import Source, SourceError

if TYPE_CHECKING:
    from axiomatic.frontends.llvm.places import Places

_ARGUMENTS = Source(
    "<arguments>",
    '@program = internal global [5 x i8] c"main\\00"\n'
    "@argv = internal global [2 x ptr] [ptr @program, ptr null]\n"
    "@envp = internal global ptr null\n",
)


def link(
    source: Source, modules: Sequence[Source], library: Sequence[Source], files: tuple[str, ...]
) -> Program:
    """`source` is the user's input, and `modules` its translation units. They override the `library`."""
    arguments = Module(_ARGUMENTS, is_library=True)
    indexed = [*(Module(text, False) for text in modules), *(Module(text, True) for text in library)]
    sites = SiteTable(source, files)
    try:
        symbols = Symbols([*indexed, arguments])
    except DuplicateError as error:
        first, second = error.args
        message = f"'{source_name(second)}' is already defined at {sites.of_symbol(first)}"
        raise SourceError(sites.of_symbol(second), message) from None
    main = symbols.exported.get("main")
    if not (main and main.is_defined and main.kind == "function"):
        raise SourceError(source.span(0), "the program has no function 'main'")
    image = LinkedImage(symbols, sites, files, main)
    site = image.start
    passed = (1, *(symbols.address(arguments.symbols[name]) for name in ("argv", "envp")))
    calls = _calls(symbols, main, passed[: len(image.body(main).parameters)])
    code = Code([*(Call((), callee, values, site) for callee, values in calls), Return((), site)])
    thread = Thread("main", code, (), sites)
    name = os.path.splitext(os.path.basename(source.file))[0]
    return Program(name, "C", source, (thread,), {}, {}, image=image)


def _calls(
    symbols: Symbols, main: Symbol, arguments: tuple[int, ...]
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """What the first thread calls, and with what."""
    if register := symbols.exported.get("atexit"):  # The first to be registered run last, as destructors do.
        for destructor in listed_functions(symbols, "llvm.global_dtors"):
            yield symbols.address(register), (destructor,)
    for constructor in listed_functions(symbols, "llvm.global_ctors"):
        yield constructor, ()
    yield symbols.address(main), arguments
    if ending := symbols.exported.get("__axiomatic_after_main"):
        yield symbols.address(ending), ()


def marks_in(text: str) -> set[int]:
    """The numbers of the marked memory orders."""
    return set(map(int, re.findall(r"@__axiomatic_order\(i32 noundef (\d+)", text)))


class LinkedImage:
    """The `Image` of program/image.py."""

    def __init__(self, symbols: Symbols, sites: SiteTable, files: tuple[str, ...], main: Symbol) -> None:
        self.sites, self.files, self.symbols = sites, files, symbols
        self._bodies: dict[Symbol, Body] = {}
        self._functions: dict[int, Function] = {}
        self._orders: Mapping[int, int] = {}
        self._lowered: dict[object, Function] = {}
        self._allocations: dict[int, Allocation | None] = {}
        body = self.body(main)
        self.start = sites.add(body, Instruction("start", body.head.start, body.head.end))  # Nobody's code.

    @property
    def translated(self) -> tuple[int, ...]:
        return tuple(self._functions)

    @property
    def uses_kernel(self) -> bool:
        own = (module.source.text for module in self.symbols.modules if not module.is_library)
        return any(
            re.search(r"@(?:__axiomatic_(?:load|store|update|fence|mark)\(|__LKMM_)", text) for text in own
        )

    def body(self, symbol: Symbol) -> Body:
        if symbol not in self._bodies:
            self._bodies[symbol] = Body(self.symbols, symbol)
        return self._bodies[symbol]

    def allocation(self, number: int) -> Allocation | None:
        if number not in self._allocations:
            symbol = self.symbols.numbered(number)
            self._allocations[number] = self._allocate(number, symbol) if symbol else None
        return self._allocations[number]

    def _allocate(self, number: int, symbol: Symbol) -> Allocation | None:
        if symbol.kind == "function":
            return Allocation(number, "function", 0, source_name(symbol))
        if symbol.kind not in ("global", "constant") or self.symbols.resolve(symbol) is not symbol:
            return None
        try:
            if not symbol.is_defined:
                raise UnmodelledError(undefined(symbol))
            of, initial = contents(self.symbols, symbol)
        except UnmodelledError as error:
            raise SourceError(self.sites.of_symbol(symbol), str(error)) from None
        storage: Storage = "constant" if symbol.kind == "constant" else "global"
        return Allocation(
            number, "thread-local" if symbol.thread_local else storage, of.size, source_name(symbol), initial
        )

    def function(self, number: int) -> Function:
        if number not in self._functions:
            symbol = self.symbols.numbered(number)
            assert symbol and symbol.kind == "function"
            if symbol.is_defined:
                self._functions[number] = self._lower(symbol)
            else:  # Only a call through a pointer gets here, and the engine knows where that is.
                code = Code([Assert(0, self.start, Fault(None, undefined(symbol)))])
                self._functions[number] = Function(source_name(symbol), (), code)
        return self._functions[number]

    def _lower(self, symbol: Symbol) -> Function:
        marks = marks_in(symbol.module.text[symbol.rest : symbol.end]) if self._orders else ()
        key = symbol, frozenset((mark, self._orders[mark]) for mark in marks if mark in self._orders)
        if key not in self._lowered:
            self._lowered[key] = lower(self.body(symbol), self.sites, source_name(symbol), self._orders)
        return self._lowered[key]

    def with_orders(self, orders: Mapping[int, int]) -> "LinkedImage":
        """With other values for some marked memory orders. The other functions are shared."""
        image = copy(self)
        image._orders, image._functions = orders, {}
        return image

    def function_name(self, site: int) -> str:
        return self.sites.function_name(site)

    def is_library(self, site: int) -> bool:
        return self.sites.is_library(site)

    def expression(self, site: int) -> str | None:
        return self._places.expression(site)

    def place(self, allocation: Allocation, offset: int, size: int) -> tuple[str, str]:
        return self._places.place(allocation, offset, size)

    @cached_property
    def _places(self) -> "Places":
        from axiomatic.frontends.llvm.places import Places  # Only a witness needs it.

        return Places(self.symbols, self.sites)
