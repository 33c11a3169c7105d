"""Types and constants, read from the tokens of one statement."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from axiomatic.frontends.llvm import arithmetic, types
from axiomatic.frontends.llvm.metadata import unescape
from axiomatic.frontends.llvm.module import Module, Symbol, symbol_name
from axiomatic.frontends.llvm.symbols import Symbols, undefined
from axiomatic.frontends.llvm.tokens import CLOSERS, INTEGER, Tokens
from axiomatic.frontends.llvm.types import POINTER, Type, UnmodelledError
from axiomatic.program import floats
from axiomatic.program.expressions import Expr, signed

T = TypeVar("T")
_INTEGER_TYPE = re.compile(r"i[1-9][0-9]{0,5}")
_ZEROS = {"null", "zeroinitializer", "undef", "poison", "false", "none"}
_FLAGS = {
    "nuw", "nsw", "nusw", "exact", "inbounds", "inrange", "disjoint", "nneg", "samesign", "volatile",
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "inalloca",
}  # fmt: skip
_VALUE_WORDS = {
    *_ZEROS, *arithmetic.BINARY, *arithmetic.CASTS, "true", "getelementptr", "icmp", "select", "splat",
    "blockaddress", "dso_local_equivalent", "no_cfi", "asm",
}  # fmt: skip
_MAX_DEPTH = 100  # Of types within types, and aliases of aliases.
THREAD_LOCAL = "@"  # With a global's address after it, the register for this thread's instance.


class _Poison(int):
    """A zero that can be told from others."""


POISON = _Poison()


class Operand(NamedTuple):
    type: Type
    value: Expr  # A local is a register that starts with %. A constant aggregate is its bytes, as a number.


class Reader(Tokens):
    def __init__(self, symbols: Symbols, module: Module, start: int, end: int, depth: int = 0) -> None:
        super().__init__(module, start, end)
        self.symbols, self.depth = symbols, depth
        self.in_code = False
        self.thread_locals: set[int] = set()  # The addresses of those that the code names.

    def skip_flags(self) -> None:
        while self.tokens[self.at] in _FLAGS:
            if self.take() == "inrange":
                self.skip()

    def attributes(self, before_type: bool = False) -> dict[str, Type | None]:
        """Those before a type, or else before a value. Only byval keeps its argument."""
        found: dict[str, Type | None] = {}
        while (word := self.tokens[self.at])[:1].isalpha() and word[-1] != '"':
            if (
                word in self.module.types or _INTEGER_TYPE.fullmatch(word)
                if before_type
                else word in _VALUE_WORDS
            ):
                break
            self.at += 1
            found[word] = None
            if word == "byval":
                self.expect("(")
                found[word] = self.type()
                self.expect(")")
            elif self.tokens[self.at] == "(" or word in ("align", "cc"):
                self.skip()
        return found

    def type(self) -> Type:
        found = self.module.types.get(self.tokens[self.at])
        if found is None:
            found = self._nested(self._new_type)
        else:
            self.at += 1
        while (token := self.tokens[self.at]) in ("*", "(", "addrspace"):
            self.at += 1
            if token == "*":
                found = POINTER
            elif token == "(":
                parameters = [None if self.accept("...") else self.type() for _ in self.separated(")")]
                found = Type("function", "function", members=(found, *filter(None, parameters)))
            else:
                self.skip()
        return found

    def _nested(self, read: Callable[[], T]) -> T:
        if self.depth > _MAX_DEPTH:
            raise self.error("this is nested too deeply, or defined by itself")
        self.depth += 1
        found = read()
        self.depth -= 1
        return found

    def _new_type(self) -> Type:
        token, module = self.next, self.module
        if token in module.type_starts:
            self.at += 1
            if self.next == "*" or self.next == "addrspace":  # It may be the type that is being read.
                return POINTER
            start = module.type_starts[token]
            reader = Reader(self.symbols, module, start, module.line_end(start), self.depth)
            # A typed pointer to a function may name the struct that holds it.
            module.types[token] = types.VOID
            found = module.types[token] = reader.type()._replace(name=token)
            return found
        if _INTEGER_TYPE.fullmatch(token):
            return types.integer(int(self.take()[1:]))
        if token not in ("{", "[", "<"):
            raise self.error(f"the type '{token}' is not defined" if token[:1] == "%" else "expected a type")
        self.at += 1
        if token == "{" or (token == "<" and self.accept("{")):
            found = types.struct("a struct", [self.type() for _ in self.separated("}")], packed=token == "<")
        else:
            length = self.count()
            self.expect("x")
            found = (types.array if token == "[" else types.vector)(length, self.type())
        if token != "{":
            self.expect(CLOSERS[token])
        return found

    def operand(self) -> Operand:
        of = self.type()
        return Operand(of, self.value(of))

    def value(self, of: Type) -> Expr:
        token = self.tokens[self.at]
        if token[:1] == "%" and self.in_code:
            self.at += 1
            return token
        if token[:1] == "@":
            return self._address()
        # Optimised code may carry poison harmlessly. Other code has it only where clang folded a fault.
        if token == "poison" and of.kind == "integer" and " optnone " in self.module.text:
            self.at += 1
            return POISON
        if token in _ZEROS or token == "true":
            self.at += 1
            return int(token == "true")
        if of.kind == "integer" and INTEGER.fullmatch(token):
            self.at += 1
            return int(token) & 1 if of.bits == 1 else signed(int(token), of.bits)
        if token in _VALUE_WORDS:
            return self._nested(lambda: self._expression(of))
        if of.kind == "float":
            return self._float(of)
        if of.is_aggregate or of.kind == "vector":
            packed = int.from_bytes(self._nested(lambda: self._aggregate(of)), "little")
            return packed if of.is_aggregate else signed(packed, 8 * of.size)
        raise self.error(f"expected a value of type {of.name}")

    def symbol(self) -> Symbol:
        symbol = self.module.symbols.get(symbol_name(self.next)) if len(self.next) > 1 else None
        if symbol is None:
            raise self.error(f"'{self.next}' is not declared")
        self.at += 1
        return self.symbols.resolve(symbol)

    def _address(self) -> Expr:
        symbol = self.symbol()
        if symbol.kind == "ifunc":
            raise UnmodelledError("an ifunc is not modelled")
        if symbol.kind == "alias":
            reader = Reader(self.symbols, symbol.module, symbol.rest, symbol.end, self.depth)
            reader.in_code, reader.thread_locals = self.in_code, self.thread_locals
            return reader._nested(reader._aliased)
        if symbol.linkage == "optional":
            return 0
        # C++ only passes __dso_handle on, with each static destructor.
        if (
            self.in_code
            and symbol.kind != "function"
            and not symbol.is_defined
            and symbol.name != "__dso_handle"
        ):
            raise UnmodelledError(undefined(symbol))
        address = self.symbols.address(symbol)
        if symbol.thread_local and self.in_code:
            self.thread_locals.add(address)
            return f"{THREAD_LOCAL}{address}"
        return address

    def _aliased(self) -> Expr:
        self.type()
        self.expect(",")
        return self.value(POINTER) if self.next in _VALUE_WORDS else self.operand().value

    def _float(self, of: Type) -> int:
        token = self.next
        try:
            if token[:2] == "0x" and token[2:3] in ("K", "L", "H", "R"):
                pattern = signed(int(token[3:], 16), of.bits)
            else:
                number = floats.decode(signed(int(token, 16)), 64) if token[:2] == "0x" else float(token)
                pattern = floats.encode(number, types.number_width(of))
        except ValueError:
            raise self.error(f"expected a value of type {of.name}") from None
        self.at += 1
        return pattern

    def _aggregate(self, of: Type) -> bytes:
        if self.next.startswith('c"'):
            return unescape(self.take()[2:-1])
        packed = of.kind == "struct" and self.accept("<")
        opener = {"struct": "{", "array": "[", "vector": "<"}[of.kind]
        self.expect(opener)
        content = bytearray()
        for index, _ in enumerate(self.separated(CLOSERS[opener])):
            if index == of.length:
                raise self.error(f"the type has only {of.length} elements")
            offset, member = of.member(index)
            value = self.operand().value
            if not isinstance(value, int):
                raise self.error("expected a constant before this")
            if value:
                content += bytes(offset - len(content))
                content += (value & (1 << 8 * member.size) - 1).to_bytes(member.size, "little")
        if packed:
            self.expect(">")
        return bytes(content)

    def element_address(self) -> tuple[Type, Operand, int, list[tuple[Operand, int]], Type]:
        """A getelementptr's type, base, constant offset, other indices with their scales, and final type."""
        source = self.type()
        self.expect(",")
        base, offset, scaled = self.operand(), 0, []
        within = types.array(0, source)
        while self.next == "," and self.tokens[self.at + 1][:1] != "!":
            self.at += 1
            self.accept("inrange")
            index = self.operand()
            types.number_width(index.type)
            constant = index.value if isinstance(index.value, int) else None
            if within.kind not in ("array", "vector") and constant not in range(len(within.offsets)):
                self.at -= 1
                raise self.error(f"{within.name} has no such field")
            start, within = within.member(constant or 0)
            offset += start
            if constant is None:
                scaled.append((index, within.size))
        return source, base, signed(offset), scaled, within

    def _expression(self, of: Type) -> Expr:
        opcode = self.take()
        if opcode in ("dso_local_equivalent", "no_cfi"):
            return self.value(of)
        if opcode in ("blockaddress", "splat", "asm"):
            what = "a vector" if opcode == "splat" else "the address of a label"
            raise UnmodelledError(f"{what} is not modelled")
        self.skip_flags()
        predicate = self.next
        if opcode == "icmp":
            self.one_of(arithmetic.INTEGER_PREDICATES, "a comparison")
        self.expect("(")
        if opcode == "getelementptr":
            _, base, offset, scaled, _ = self.element_address()
            self.expect(")")
            return arithmetic.displace(base.value, offset, [(index.value, scale) for index, scale in scaled])
        first = self.operand()
        if opcode in arithmetic.CASTS:
            self.expect("to")
            target = self.type()
            self.expect(")")
            return arithmetic.cast(opcode, first.value, first.type, target)
        self.expect(",")
        second = self.operand()
        if opcode == "select":
            self.expect(",")
            third = self.operand()
            result = second.value if first.value else third.value
        elif opcode == "icmp":
            result = arithmetic.compare(predicate, first.value, second.value, types.number_width(first.type))
        else:
            result = arithmetic.binary(opcode, first.value, second.value, types.number_width(first.type))
        self.expect(")")
        return result
