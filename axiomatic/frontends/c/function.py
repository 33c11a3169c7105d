"""Lowers one thread function. A corpus repeats its functions and statements, so both are cached."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from axiomatic.clock import tick
from axiomatic.errors import suggest
from axiomatic.frontends.c import atomics
from axiomatic.frontends.c.kernel import PRIMITIVES, SRCU_COOKIE, Kernel
from axiomatic.frontends.c.macros import Macros
from axiomatic.frontends.c.syntax import GRAMMAR
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.expressions import address
from axiomatic.frontends.structured.places import (
    Array,
    Cell,
    Local,
    LocalArray,
    Meaning,
    Place,
    SharedArray,
    local,
    registers,
)
from axiomatic.frontends.structured.statements import Statements
from axiomatic.frontends.structured.types import INT, LONG, UNSIGNED, WORD, Type, Typed, pointer
from axiomatic.limits import MAX_ARRAY
from axiomatic.parsing import ParseError
from axiomatic.program.expressions import Address, Expr
from axiomatic.program.ops import Assign, Code

_CONSTANTS = {
    "NULL": Typed(0, WORD),
    "true": Typed(1, INT),
    "false": Typed(0, INT),
    "ATOMIC_FLAG_INIT": Typed(0, INT),
    "INT_MIN": Typed(INT.low, INT),
    "INT_MAX": Typed(INT.high, INT),
    "UINT_MAX": Typed(UNSIGNED.high, UNSIGNED),
    "LONG_MIN": Typed(LONG.low, LONG),
    "LONG_MAX": Typed(LONG.high, LONG),
}
_KERNEL_API = re.compile(
    r"READ_ONCE|WRITE_ONCE|barrier|(smp|rcu|srcu|spin|synchronize)_\w+|(atomic_)?(cmp)?xchg\w*"
    r"|atomic_(read|set|add|sub|inc|dec|and|or|xor|fetch_inc|fetch_dec)\w*"
)
_PUNCTUATION = re.compile(r"[{}]|;(?!\s*(?:else|while)\b)")


class Function(NamedTuple):
    code: Code
    sites: tuple[int, ...]  # Offsets into the function's text.
    parameters: tuple[str, ...]
    locals: frozenset[str]
    in_memory: tuple[tuple[str, int | None], ...]  # Locals kept at the register &NAME, with array lengths.
    unset: tuple[tuple[str, int], ...]  # Names used as pointers but never declared or assigned, and where.
    uses_srcu: bool
    steps: int


@lru_cache(maxsize=4096)
def compile_function(text: str, macros: Macros | None, arrays: frozenset[str]) -> Function:
    """`text` runs from the parameters' parenthesis to the last brace, and has no comments."""
    unusual: set[str] = set()
    while True:
        tick()
        body = _Body(macros, arrays, frozenset(unusual))
        try:
            body.lower(text)
        except ParseError as error:
            if body.found <= unusual:
                raise ParseError(body.origin + error.offset, error.message) from None
        if body.found <= unusual:
            return body.function()
        unusual |= body.found


@lru_cache(maxsize=8192)
def _parse(text: str, start: str) -> tuple[syntax.Node | syntax.Declarator, ...]:
    nodes: tuple[syntax.Node | syntax.Declarator, ...] = GRAMMAR.parse(text, start)
    return nodes


def _pieces(text: str, start: int) -> Iterator[tuple[int, str]]:
    """Cuts the body, which begins at `start`, after the semicolons that surely end a top-level statement."""
    depth, unclosed, counted = 0, 0, start
    for match in _PUNCTUATION.finditer(text, start, len(text) - 1):
        if match[0] != ";":
            depth += 1 if match[0] == "{" else -1
        elif depth == 0:
            unclosed += text.count("(", counted, match.end()) - text.count(")", counted, match.end())
            counted = match.end()
            if not unclosed:
                yield start, text[start:counted]
                start = counted
    yield start, text[start:-1]


class _Body(Statements):
    """As in herd7, all the variables of a function share one scope, and need no declaration.

    A parameter is a constant and a local is a register, but for the `unusual` ones: parameters that are
    assigned, and locals whose address is taken. If a pass has `found` more of those, it must be repeated.
    """

    least = INT
    plain = frozenset({"NA"})
    unsequenced = True
    scoped = True

    def __init__(self, macros: Macros | None, arrays: frozenset[str], unusual: frozenset[str]) -> None:
        super().__init__()
        self.macros, self.arrays, self.unusual = macros, arrays, unusual
        self.found: set[str] = set()
        self.parameters: dict[str, Typed] = {}
        self.locals: dict[str, Local | LocalArray] = {}
        self.in_memory: dict[str, Cell | SharedArray] = {}
        self.unset: dict[str, int] = {}
        self.pointers: set[Expr] = set()

    def lower(self, text: str) -> None:
        brace = text.index("{")
        for parameter in _parse(text[:brace], "parameters"):
            assert isinstance(parameter, syntax.Declarator) and isinstance(parameter.type, Type)
            name = parameter.name
            self.parameters[name] = Typed(Address(name), parameter.type)
            if name in self.unusual:
                self.locals[name] = Local(name, parameter.type)
                self.emit(Assign(name, Address(name)))
        self.exits = {"return": self.fresh("return")}
        for self.origin, piece in _pieces(text, brace + 1):
            for node in _parse(piece, "statements"):
                assert not isinstance(node, syntax.Declarator)
                self.statement(node)
        self.origin = 0
        self.finish()
        for label, at in self.gotos.items():
            if label not in self.labels:
                raise ParseError(at, f"there is no label '{label}'{suggest(label, self.labels)}")
        for name, variable in self.in_memory.items():  # Conditions look for final values in registers.
            for index, register in enumerate(registers(self.locals[name])):
                cell = variable if isinstance(variable, Cell) else self.element(variable, index)
                self.emit(Assign(register, self.read(cell, len(text) - 1).expr))

    def function(self) -> Function:
        return Function(
            Code(self.ops),
            tuple(self.sites),
            tuple(self.parameters),
            frozenset(register for variable in self.locals.values() for register in registers(variable)),
            tuple((name, getattr(variable, "length", None)) for name, variable in self.in_memory.items()),
            tuple((name, at) for name, at in self.unset.items() if name in self.pointers),
            any(isinstance(op, Assign) and op.target == SRCU_COOKIE for op in self.ops),
            self.steps,
        )

    def lookup(self, node: syntax.Name) -> Meaning:
        name = node.name
        known = self.in_memory.get(name) or self.locals.get(name) or self.parameters.get(name)
        if known := known or _CONSTANTS.get(name):
            return known
        if name in self.arrays:
            return Typed(Address(name), pointer(WORD))
        if not name.isidentifier():
            raise ParseError(node.at, f"unexpected '{name}'")
        self.unset[name] = self.origin + node.at
        return self._define(name, WORD, None)

    def declare(self, declarator: syntax.Declarator) -> Place | Array:
        assert isinstance(declarator.type, Type)
        name, length = declarator.name, self.array_length(declarator, MAX_ARRAY)
        earlier = self.locals.get(name)
        if earlier is not None and registers(earlier) != registers(local(name, WORD, length)):
            raise ParseError(declarator.at, f"'{name}' is already declared with another size")
        self.unset.pop(name, None)
        return self._define(name, declarator.type, length)

    def place(self, node: syntax.Expression) -> Place:
        if isinstance(node, syntax.Name) and node.name in self.parameters:
            self.found.add(node.name)
            self.locals.setdefault(node.name, Local(node.name, self.parameters[node.name].type))
        place = super().place(node)
        if isinstance(node, syntax.Name):
            self.unset.pop(node.name, None)
        return place

    def dereference(self, address: Typed, at: int) -> Cell:
        self.pointers.add(address.expr)
        return super().dereference(address, at)

    def address_of(self, variable: Place | Array, at: int) -> Typed:
        if isinstance(variable, Cell | SharedArray):
            return address(variable)
        register = variable.register if isinstance(variable, Local) else variable.registers[0]
        name = register.partition("[")[0]
        if name in self.parameters:
            raise ParseError(at, f"'{name}' is already a pointer, and needs no '&'")
        self.found.add(name)
        self.unset.pop(name, None)
        return Typed(f"&{name}", pointer(variable.type))

    def decay(self, array: Array, at: int) -> Typed:
        return self.address_of(array, at)

    def has_entry(self, node: syntax.Node) -> bool:
        for part in syntax.walk(node):
            if isinstance(part, syntax.Labelled | syntax.Case):
                return True
            if hasattr(part, "at"):  # A macro can repeat an argument far more often than the text does.
                self.spend(1, node.at)
        return False

    def call(self, node: syntax.Call) -> Meaning:
        if self.macros is not None and node.name in self.macros.definitions:
            self.spend(self.macros.size(node.name), node.at)
            body = self.macros.expand(node)
            if not isinstance(body, syntax.Block):
                return self.evaluate(body)
            outer, self.in_macro = self.in_macro, True
            self.statement(body)
            self.in_macro = outer
            return None
        if node.name in atomics.FUNCTIONS:
            return atomics.lower(self, node)
        if node.name in PRIMITIVES and (self.macros is not None or node.name.startswith("__")):
            return Kernel(self, node, self.macros is not None and self.macros.lkmmv2).lower()
        raise ParseError(node.at, self._unknown(node.name))

    def _define(self, name: str, type: Type, length: int | None) -> Place | Array:
        self.locals[name] = variable = local(name, type, length)
        if name not in self.unusual or name in self.parameters:
            return variable
        cell = Cell(f"&{name}", type) if length is None else SharedArray(f"&{name}", type, length)
        self.in_memory[name] = cell
        return cell

    def _unknown(self, name: str) -> str:
        if self.macros is not None:
            hint = suggest(name, [*self.macros.definitions, *atomics.FUNCTIONS])
            return f"unknown macro '{name}': {self.macros.file} does not define it{hint}"
        if _KERNEL_API.fullmatch(name):
            return f"'{name}' is a Linux kernel primitive: use --conf with the kernel's linux-kernel.cfg"
        return f"unknown function '{name}'{suggest(name, atomics.FUNCTIONS)}"
