"""What an access names in the source, such as `q->slots[i]`, rebuilt from its address and the debug types."""

import re
from typing import NamedTuple

from axiomatic.frontends.llvm import shapes
from axiomatic.frontends.llvm.arithmetic import CASTS
from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.locals import Locals
from axiomatic.frontends.llvm.metadata import Node
from axiomatic.frontends.llvm.module import Symbol
from axiomatic.frontends.llvm.reader import THREAD_LOCAL
from axiomatic.frontends.llvm.shapes import Part
from axiomatic.frontends.llvm.symbols import debug_node, source_name
from axiomatic.frontends.llvm.types import Type
from axiomatic.program.expressions import Expr

_SIGNS = {
    "add": "+", "sub": "-", "mul": "*", "sdiv": "/", "udiv": "/", "srem": "%", "urem": "%", "and": "&",
    "or": "|", "xor": "^", "shl": "<<", "lshr": ">>", "ashr": ">>",
}  # fmt: skip
_BUDGET = 60  # Of the instructions that are looked at for one name.
_COPY = re.compile(r"(llvm\.)?mem(cpy|move)")
_UNKNOWN = "..."


class Named(NamedTuple):
    text: str
    type: Node


class _Pointer(NamedTuple):
    """To a part of the object `root` or, if it is `indirect`, of what `root` points to."""

    root: str
    indirect: bool
    part: Part


class Lvalues:
    """Names things in one function. `line` is the source line in question."""

    def __init__(self, body: Body, line: str = "") -> None:
        self.body, self.locals, self._metadata = body, Locals(body), body.module.metadata
        self._declarations, self._words = body.declarations(), set(re.findall(r"\w+", line))
        self._budget, self._nothing = _BUDGET, self._metadata.node("")

    def accessed(self, it: Instruction) -> str | None:
        """For a call, the object that its first pointer points to."""
        named = None
        if it.opcode in ("load", "store"):
            of = it.type if it.opcode == "load" else it.operands[0].type
            named = self.object_at(it.operands[-1].value, of.size)
        elif it.opcode in ("cmpxchg", "atomicrmw"):
            named = self.object_at(it.operands[0].value, it.operands[1].type.size)
        elif it.opcode in ("call", "invoke"):
            named = self._passed(it)
        return named.text if named else None

    def callee(self, call: Instruction) -> Symbol | None:
        return self.body.symbols.around(call.operands[-1].value)

    def callee_signature(self, call: Instruction) -> list[Node]:
        symbol = self.callee(call)
        return shapes.signature(debug_node(symbol)) if symbol else []

    def variable(self, local: str) -> Node:
        declaration = self._declarations.get(local)
        return self._metadata.node(declaration.variable if declaration else "")

    def record(self, of: Type) -> Node:
        """The source's type for one of LLVM's structs."""
        name = re.sub(r'^%"?\w+\.(.*::)?|(\.base|\.\d+)*"?$', "", of.name)
        found = self._metadata.with_field("name", name) if of.kind == "struct" else ()
        types = (node for node in found if node.tag and node.tag != "member")
        return next((node for node in types if shapes.size_of(node) == of.size), self._nothing)

    def object_at(self, address: Expr, size: int) -> Named | None:
        pointer = self._pointer(address)
        if pointer is None:
            return None
        root, part = pointer.root, pointer.part._replace(size=size or pointer.part.size)
        stride = shapes.size_of(part.type) or size
        beyond = not 0 <= part.offset < stride and not shapes.is_flexible(part.type)
        if pointer.indirect and stride and (beyond or (part.indices[:1] and part.indices[0][0] >= stride)):
            part = part.element(part.indices[0][0] if part.indices else stride)
        part = shapes.descend(part, self._words)
        path = part.path
        if (part.offset or part.indices) and not part.hidden:
            return None
        if path and (root[0] in "*&" or " " in re.sub(r"\[.*\]|\(.*\)", "", root)):
            root = f"({root})"
        if pointer.indirect and path[:1] != "[":
            return Named(f"{root}->{path[1:]}".removeprefix("this->") if path else f"*{root}", part.type)
        return Named(root + path, part.type)

    def _passed(self, call: Instruction) -> Named | None:
        symbol = self.callee(call)
        if symbol and _COPY.match(symbol.name):  # One site is both the read and the write.
            return None
        arguments = zip(call.operands, call.detail.attributes, strict=False)
        for index, (of, value) in enumerate(it for it, marks in arguments if "sret" not in marks):
            if of.name == "ptr":
                wanted = self.callee_signature(call)[index + 1 : index + 2]
                return self.object_at(value, shapes.size_of(shapes.pointee(wanted[0])) if wanted else 0)
        return None

    def _origin(self, value: Expr) -> tuple[Expr, Instruction | None]:
        """Past casts, and past the temporaries that clang keeps a value in."""
        while (it := self.locals.definitions.get(value) if isinstance(value, str) else None) and self._budget:
            self._budget -= 1
            if self.variable(it.target):
                return value, it
            if it.opcode in CASTS or (it.opcode == "call" and self._is_thread_local(it)):
                value = it.operands[0].value
            elif it.opcode == "load" and (store := self._only_store(it.operands[0].value)):
                value = store.operands[0].value
            else:
                return value, it
        return value, None

    def _is_thread_local(self, call: Instruction) -> bool:
        symbol = self.callee(call)
        return bool(symbol and symbol.name.startswith("llvm.threadlocal") and len(call.operands) == 2)

    def _only_store(self, address: Expr) -> Instruction | None:
        if not isinstance(address, str) or address not in self.locals.promoted or self.variable(address):
            return None
        stores = [it for it in self.locals.users[address] if it.opcode == "store"]
        return stores[0] if len(stores) == 1 else None

    def _pointer(self, address: Expr) -> _Pointer | None:
        address, it = self._origin(address)
        if isinstance(address, str) and address[0] == THREAD_LOCAL:
            address = int(address[1:])
        if isinstance(address, int):
            symbol = self.body.symbols.around(address)
            if not symbol or symbol.name.startswith((".str", "__const.")):
                return None
            offset = address - self.body.symbols.address(symbol)
            return _Pointer(source_name(symbol), False, Part(debug_node(symbol)["type"], offset, 0))
        if isinstance(address, str) and (variable := self.variable(address)).name:
            if self._declarations[address].is_address:
                return _Pointer(variable.name, False, Part(variable["type"], 0, 0))
        elif it and it.opcode == "getelementptr":
            return self._displaced(it)
        named = self._value(address)
        return named and _Pointer(
            named.text, not shapes.is_reference(named.type), Part(shapes.pointee(named.type), 0, 0)
        )

    def _displaced(self, it: Instruction) -> _Pointer | None:
        source, offset, scales, result = it.detail
        base = self._pointer(it.operands[0].value)
        if base is None:
            return None
        part = base.part
        if base.indirect and not (part.offset or part.indices) and shapes.size_of(part.type) < source.size:
            part = part._replace(type=self.record(source))  # The source has a cast.
        texts = (self._text(index.value) for index in it.operands[1:])
        indices = (*part.indices, *zip(scales, texts, strict=True))
        return base._replace(part=Part(part.type, part.offset + offset, result.size, indices))

    def _text(self, value: Expr, nested: bool = False) -> str:
        named = self._value(value)
        text = named.text if named else _UNKNOWN
        return f"({text})" if nested and " " in text else text

    def _value(self, value: Expr) -> Named | None:
        value, it = self._origin(value)
        if isinstance(value, int):
            return Named(str(value), self._nothing)
        if isinstance(value, str) and (variable := self.variable(value)).name:
            return Named(variable.name, variable["type"])
        if it is None:
            return None
        if it.opcode == "load":
            return self.object_at(it.operands[0].value, it.type.size)
        if it.opcode in _SIGNS:
            a, b = (self._text(operand.value, nested=True) for operand in it.operands)
            return Named(f"{a} {_SIGNS[it.opcode]} {b}", self._nothing)
        return self._result(it) if it.opcode in ("call", "invoke") else None

    def _result(self, call: Instruction) -> Named | None:
        symbol, arguments = self.callee(call), call.operands[:-1]
        if symbol is None:
            return None
        name, of = debug_node(symbol).name or symbol.name, [*self.callee_signature(call), self._nothing][0]
        if name.startswith("operator") and (owner := self._passed(call)):
            if name == "operator[]" and len(arguments) == 2:
                return Named(f"{owner.text}[{self._text(arguments[1].value)}]", of)
            if len(arguments) == 1:  # A smart pointer's, or a conversion.
                return Named("*" * (name == "operator*") + owner.text, of)
        return Named(f"{name.partition('<')[0]}({_UNKNOWN * bool(arguments)})", of)
