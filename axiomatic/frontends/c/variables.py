"""What names mean in a thread function: C's scopes, and as much of herd7's leniency as hides no mistake.

Variables of one name in blocks side by side count as one, and one that the initial state gives needs no
declaration. An assignment to an undeclared name that nothing reads is an error only in a function that
declares its variables, and not for r0, r1 and so on, or for the names in the condition.
"""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.expressions import address
from axiomatic.frontends.structured.places import (
    Array,
    Cell,
    Element,
    Local,
    LocalArray,
    Meaning,
    Place,
    SharedArray,
    local,
)
from axiomatic.frontends.structured.statements import Statements
from axiomatic.frontends.structured.types import INT, LONG, UNSIGNED, WORD, Type, Typed, pointer
from axiomatic.program.expressions import Address
from axiomatic.program.ops import Assign, Tags
from axiomatic.support.errors import suggest
from axiomatic.support.limits import MAX_ARRAY
from axiomatic.support.parsing import ParseError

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
REGISTER_NAME = re.compile(r"r\d+[a-z]?")  # What published tests use without a declaration.


def _key(variable: Local | LocalArray | Element) -> str:
    return (variable.register if isinstance(variable, Local) else variable.registers[0]).partition("[")[0]


class Variables(Statements):
    """A variable's key is its name or, if it hides another, its name and a number, as in r.2.

    So variables of one name in blocks side by side are one, which a final condition can name.

    A parameter is a constant and a local is a register, but for the `unusual` ones: parameters that are
    assigned, and locals whose address is taken. If a pass has `found` more of those, it must be repeated.
    """

    def __init__(self, arrays: Mapping[str, Type], unusual: frozenset[str]) -> None:
        super().__init__()
        self.arrays, self.unusual = arrays, unusual
        self.found: set[str] = set()
        self.parameters: dict[str, Typed] = {}
        self.locals: dict[str, Local | LocalArray] = {}  # By key, as are the next three.
        self.in_memory: dict[str, Cell | SharedArray] = {}
        self.unset: dict[str, tuple[int, str]] = {}  # Errors, unless the initial state gives a value.
        self.used: set[str] = set()
        self.retyped: set[str] = set()  # Scalars that blocks side by side declare with different types.
        self.undeclared: dict[str, int] = {}  # Where each such name first occurs.
        self._visible: ChainMap[str, str] = ChainMap()  # The key of each declared name.
        self._assigned: set[str] = set()
        self._values: Mapping[str, Typed] = {}
        self._repeated: set[str] = set()  # Unset, but read in a loop, where a later assignment counts.

    def parameter(self, declarator: syntax.Declarator) -> None:
        assert isinstance(declarator.type, Type)
        name = declarator.name
        self.parameters[name] = Typed(Address(name), declarator.type)
        self._visible[name] = name
        self._assigned.add(name)
        if name in self.unusual:
            self.locals[name] = Local(name, declarator.type)
            self.emit(Assign(name, Address(name)))

    @contextmanager
    def block(self) -> Iterator[None]:
        self._visible = self._visible.new_child()
        yield
        self._assigned -= {*self._visible.maps[0].values()} - {*self._visible.parents.values()}
        self._visible = self._visible.parents

    @contextmanager
    def naming(self, name: str, value: Typed) -> Iterator[None]:
        """In here, the name stands for that value."""
        outer, self._values = self._values, {**self._values, name: value}
        yield
        self._values = outer

    def declare(self, declarator: syntax.Declarator) -> Place | Array:
        assert isinstance(declarator.type, Type)
        name, type, length = declarator.name, declarator.type, self.array_length(declarator, MAX_ARRAY)
        if key := self._visible.maps[0].get(name):  # As in herd7, this is the same variable again.
            if key in self.parameters:
                raise ParseError(declarator.at, f"'{name}' is already a parameter")
            if self.locals[key] != local(key, type, length):
                raise ParseError(declarator.at, f"'{name}' is already declared with another type or size")
            return self._variable(key)
        hidden = {block.get(name) for block in self._visible.maps}
        for key in (f"{name}.{n}" if n > 1 else name for n in count(1)):
            earlier = self.in_memory.get(key) and self.locals[key]
            if key not in hidden and earlier in (None, local(key, type, length)):
                break
        assert key
        self._visible[name] = key
        self._assigned.discard(key)
        if declarator.initial and REGISTER_NAME.fullmatch(key):
            self._assigned.add(key)  # Published tests have `int r4 = (r1 != r4);`, and mean 0.
        return self._define(key, type, length)

    def lookup(self, node: syntax.Name) -> Meaning:
        name = node.name
        if name in self._values:
            return self._values[name]
        if key := self._visible.get(name):
            return self._variable(key) if key in self.locals else self.parameters[key]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in self.arrays:
            return Typed(Address(name), pointer(self.arrays[name]))
        if not name.isidentifier():
            raise ParseError(node.at, f"unexpected '{name}'")
        if name not in self._assigned:
            hint = suggest(name, [*self._visible, *self.undeclared.keys() - {name}, *_CONSTANTS])
            ended = name in self.locals and name not in self.undeclared
            problem = "is used outside the block that declares it" if ended else f"is not declared{hint}"
            self._lacks_value(name, node.at, problem, bool(REGISTER_NAME.fullmatch(name)))
        return self._undeclared(node)

    def place(self, node: syntax.Expression) -> Place:
        if isinstance(node, syntax.Name) and node.name.isidentifier():
            name = node.name
            if self._visible.get(name) in self.parameters:
                self.found.add(name)
                self.locals.setdefault(name, Local(name, self.parameters[name].type))
            elif not (name in self._visible or name in _CONSTANTS or name in self.arrays):
                variable = self._undeclared(node)
                if isinstance(variable, Local | Cell):
                    return variable
        return super().place(node)

    def read(self, meaning: Meaning, at: int, tags: Tags | None = None) -> Typed:
        if isinstance(meaning, Local | Element):
            self.used.add(key := _key(meaning))
            if key in self.undeclared and key not in self._assigned:
                problem = f"is not declared{suggest(key, self._visible.keys() - {key})}"
                self._lacks_value(key, at, problem, bool(REGISTER_NAME.fullmatch(key)))
            elif key not in self._assigned:
                self._lacks_value(key, at, "is read before it has a value", True)
        return super().read(meaning, at, tags)

    def write(self, place: Place, value: Typed, at: int, tags: Tags | None = None) -> Typed:
        if not isinstance(place, Cell):
            self._assigned.add(key := _key(place))
            if (
                key in self.parameters
                and isinstance(value.expr, int)
                and value.expr
                and value.type.kind != "word"
            ):
                raise ParseError(at, f"'{key}' is a pointer: write *{key} to store to its location")
            if key in self._repeated:
                self.unset.pop(key, None)
        return super().write(place, value, at, tags)

    def address_of(self, variable: Place | Array, at: int) -> Typed:
        if isinstance(variable, Array):
            raise ParseError(at, "an array is already a pointer, and needs no '&'")
        return self.decay(variable, at)

    def decay(self, variable: Place | Array, at: int) -> Typed:
        if isinstance(variable, Cell | SharedArray):
            return address(variable)
        key = _key(variable)
        if key in self.parameters:
            raise ParseError(at, f"'{key}' is already a pointer, and needs no '&'")
        if key in self.undeclared and key not in self._visible:
            raise ParseError(at, f"'{key}' is not declared{suggest(key, self._visible)}")
        self.found.add(key)
        return Typed(f"&{key}", pointer(variable.type))

    def _lacks_value(self, key: str, at: int, problem: str, may_follow: bool) -> None:
        if key not in self.unset:
            self.unset[key] = self.origin + at, f"'{key.partition('.')[0]}' {problem}"
            if may_follow and (self.loops or self.labels):
                self._repeated.add(key)

    def _undeclared(self, node: syntax.Name) -> Place | Array:
        self.undeclared.setdefault(node.name, self.origin + node.at)
        return self._variable(node.name) if node.name in self.locals else self._define(node.name, WORD, None)

    def _variable(self, key: str) -> Place | Array:
        return self.in_memory.get(key) or self.locals[key]

    def _define(self, key: str, type: Type, length: int | None) -> Place | Array:
        if length is None and key in self.locals and self.locals[key].type != type:
            self.retyped.add(key)
        self.locals[key] = local(key, type, length)
        if key in self.unusual:
            start = f"&{key}"
            self.in_memory[key] = Cell(start, type) if length is None else SharedArray(start, type, length)
        return self._variable(key)
