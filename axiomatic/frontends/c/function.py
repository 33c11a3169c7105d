"""Lowers one thread function. A corpus repeats its functions and statements, so both are cached."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.c import atomics, kernel_api
from axiomatic.frontends.c.control import widen_scopes
from axiomatic.frontends.c.kernel import PRIMITIVES, SRCU_COOKIE, Kernel
from axiomatic.frontends.c.macros import Macros, expand
from axiomatic.frontends.c.members import Members
from axiomatic.frontends.c.sequencing import check_sequencing
from axiomatic.frontends.c.structs import Layouts
from axiomatic.frontends.c.syntax import GRAMMAR, Macro
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.places import Array, Cell, Local, LocalArray, Meaning, Place, registers
from axiomatic.frontends.structured.types import INT, LONG, VOID, WORD, Type, Typed, promote, wrap
from axiomatic.program.expressions import Address, Expr, Register, apply
from axiomatic.program.ops import Assign, Code, Fault
from axiomatic.support.clock import tick
from axiomatic.support.errors import suggest
from axiomatic.support.parsing import ParseError

Arrays: TypeAlias = frozenset[tuple[str, Type]]  # Those of the initial state, with their elements' types.

# Text without a match has no assignment inside an operand, which spares most statements a walk.
_INNER_ASSIGNMENT = re.compile(r"\+\+|--|(?:[(\[]|(?<![=!<>])=(?!=))[^;{(\[]*?(?:<<|>>|(?<![=!<>]))=(?!=)")
_PUNCTUATION = re.compile(r"[{}]|;(?!\s*(?:else|while)\b)")
_parse = lru_cache(maxsize=8192)(GRAMMAR.parse)


class Use(NamedTuple):
    """The text takes `pointer` to point to a `type`: it declares or accesses one, or `moves` by its size."""

    pointer: Expr
    type: Type
    at: int
    moves: bool = False


class Function(NamedTuple):
    code: Code
    sites: tuple[int, ...]  # Offsets into the function's text.
    parameters: tuple[str, ...]
    variables: Mapping[str, Local | LocalArray]
    locals: frozenset[str]  # Their registers.
    in_memory: tuple[tuple[str, int | None], ...]  # Locals kept at the register &NAME, with array lengths.
    unset: Mapping[str, tuple[int, str]]  # Errors and their offsets, unless the initial state sets the name.
    undeclared: Mapping[str, int]
    used: frozenset[str]  # The variables that it reads.
    uses: tuple[Use, ...]
    structs: tuple[tuple[str, str], ...]  # The parameters that point to a defined struct, with its tag.
    uses_srcu: bool
    steps: int


@lru_cache(maxsize=4096)
def compile_function(
    text: str, macros: Macros | None, arrays: Arrays, layouts: Layouts, extends: bool
) -> Function:
    """`text` runs from the parameters' parenthesis to the last brace, and has no comments.

    If it `extends` what it reads, a location may have been written with another sign.
    """
    unusual: set[str] = set()
    while True:
        tick()
        body = _Body(macros, arrays, layouts, frozenset(unusual), extends)
        try:
            body.lower(text)
        except ParseError as error:
            if body.found <= unusual:
                raise ParseError(body.origin + error.offset, error.message) from None
        if body.found <= unusual:
            return body.function()
        unusual |= body.found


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


class _Body(Members):
    least = INT
    plain = frozenset({"NA"})
    unsequenced = True
    scoped = True

    def __init__(
        self, macros: Macros | None, arrays: Arrays, layouts: Layouts, unusual: frozenset[str], extends: bool
    ) -> None:
        super().__init__(dict(arrays), dict(layouts), unusual)
        self.macros, self.extends = macros, extends
        self.uses: dict[tuple[Expr, Type, bool], Use] = {}

    def lower(self, text: str) -> None:
        brace = text.index("{")
        for parameter in _parse(text[:brace], "parameters"):
            self.parameter(parameter)
            self.dereference(Typed(Address(parameter.name), parameter.type), parameter.at)
        self.exits = {"return": self.fresh("return")}
        for self.origin, piece in _pieces(text, brace + 1):
            for node in _parse(piece, "statements"):
                self.statement(node)
                if _INNER_ASSIGNMENT.search(piece):
                    check_sequencing(node)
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
            widen_scopes(Code(self.ops)) if self.used_exits or self.gotos else Code(self.ops),
            self.offsets,
            tuple(self.parameters),
            {**self.locals, **{key: Local(key, LONG) for key in self.retyped}},
            frozenset(register for variable in self.locals.values() for register in registers(variable)),
            tuple((name, None if isinstance(v, Cell) else v.length) for name, v in self.in_memory.items()),
            self.unset,
            self.undeclared,
            frozenset(self.used),
            tuple(self.uses.values()),
            tuple((name, tag) for name, value in self.parameters.items() if (tag := self.pointed_to(value))),
            any(isinstance(op, Assign) and op.target == SRCU_COOKIE for op in self.ops),
            self.steps,
        )

    def declare(self, declarator: syntax.Declarator) -> Place | Array:
        variable = super().declare(declarator)
        if not isinstance(variable, Local | LocalArray):
            self.dereference(self.decay(variable, declarator.at), declarator.at)
        return variable

    def dereference(self, address: Typed, at: int) -> Cell:
        cell = super().dereference(address, at)
        self._use(cell.expr, cell.type, at)
        return cell

    def receive(self, cell: Cell) -> tuple[Register, Typed]:
        target, value = super().receive(cell)
        extends = self.extends and cell.type.kind == "integer"
        return target, Typed(wrap(target, cell.type), cell.type) if extends else value

    def modify(self, place: Place, node: syntax.Assignment, start: int) -> Typed:
        if isinstance(place, Cell) and place.atomic:
            return atomics.compound_assignment(self, place, node, start)
        return super().modify(place, node, start)

    def operate(self, operator: str, left: Typed, right: Typed, at: int) -> Typed:
        if operator in ("<<", ">>"):
            bits = promote(left.type, left.type, INT).bits
            self.require(apply("u<", right.expr, bits), at, Fault("arithmetic", "shift count out of range"))
        elif operator in ("+", "-"):
            for value, type in (left, right):
                if type != WORD and not isinstance(value, int):  # An integer moves by bytes.
                    self._use(value, type.pointee or VOID, at, moves=True)
        return super().operate(operator, left, right, at)

    @contextmanager
    def switched_off(self) -> Iterator[None]:
        uses = len(self.uses)
        with super().switched_off():
            yield
        while len(self.uses) > uses:
            self.uses.popitem()

    def _use(self, pointer: Expr, type: Type, at: int, moves: bool = False) -> None:
        self.uses.setdefault((pointer, type, moves), Use(pointer, type, self.origin + at, moves))

    def has_entry(self, node: syntax.Node) -> bool:
        for part in syntax.walk(node):
            if isinstance(part, syntax.Labelled | syntax.Case):
                return True
            if hasattr(part, "at"):  # A macro can repeat an argument far more often than the text does.
                self.spend(1, node.at)
        return False

    def call(self, node: syntax.Call) -> Meaning:
        if macro := self._macro(node):
            self.spend(macro.size, node.at)
            body = expand(macro, node)
            if not isinstance(body, syntax.Block):
                return self.evaluate(body)
            outer, self.in_macro = self.in_macro, True
            self.statement(body)
            self.in_macro = outer
            return None
        if node.name in atomics.FUNCTIONS:
            return atomics.lower(self, node)
        if node.name in PRIMITIVES:
            return Kernel(self, node, self.macros).lower()
        raise ParseError(node.at, self._unknown(node.name))

    def _macro(self, node: syntax.Call) -> Macro | None:
        if self.macros is not None and node.name in self.macros.definitions:
            return self.macros.definitions[node.name]
        macro = None if node.name.startswith("__") else kernel_api.definition(node.name)
        if macro and node.name in atomics.FUNCTIONS and not self._points_last(node):
            return None
        return macro

    def _points_last(self, node: syntax.Call) -> bool:
        """C has atomic_fetch_or(p, v), and the kernel atomic_fetch_or(v, p)."""
        if len(node.arguments) != 2:
            return False
        with self.switched_off():
            value, pointer = self.values(node.arguments)
        return pointer.type.pointee is not None and value.type.pointee is None

    def _unknown(self, name: str) -> str:
        known = [*atomics.FUNCTIONS, *kernel_api.names()]
        if self.macros is not None:
            hint = suggest(name, [*self.macros.definitions, *known])
            return f"unknown macro '{name}': {self.macros.file} does not define it{hint}"
        if "srcu" in name:
            return f"'{name}' is a Linux kernel primitive: use --conf with the kernel's linux-kernel.cfg"
        return f"unknown function '{name}'{suggest(name, known)}"
