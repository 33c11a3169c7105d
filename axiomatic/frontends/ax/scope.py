"""What names mean in an .ax program."""

from collections import ChainMap
from collections.abc import MutableMapping

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.expressions import address
from axiomatic.frontends.structured.places import Array, Cell, Meaning, Place, SharedArray
from axiomatic.frontends.structured.statements import Statements
from axiomatic.frontends.structured.types import LONG, Type, Typed
from axiomatic.program.expressions import apply
from axiomatic.program.ops import Fault
from axiomatic.support.errors import suggest
from axiomatic.support.parsing import ParseError


class Scope(Statements):
    """The rules that hold in threads, in declarations and in properties alike."""

    def __init__(self, names: MutableMapping[str, Meaning]) -> None:
        super().__init__()
        self.names: ChainMap[str, Meaning] = ChainMap({}, names)

    def lookup(self, node: syntax.Name) -> Meaning:
        if node.name not in self.names:
            raise ParseError(node.at, f"'{node.name}' is not declared{suggest(node.name, self.names)}")
        return self.names[node.name]

    def define(self, name: str, meaning: Meaning, at: int) -> None:
        if name in self.names:
            raise ParseError(at, f"'{name}' is already declared")
        self.names[name] = meaning

    def declare(self, declarator: syntax.Declarator) -> Place | Array:
        variable = self.names[declarator.name]
        assert variable is not None and not isinstance(variable, Typed)  # Locals are defined in advance.
        return variable

    def call(self, node: syntax.Call) -> Meaning:
        raise ParseError(node.at, f"{node.name}() can be called only in a thread")

    def declared_type(self, declarator: syntax.Declarator) -> Type:
        if isinstance(declarator.type, Type):
            return declarator.type
        low, high = map(self.constant, declarator.type)
        if not 0 <= high - low < 1 << 61:
            problem = "empty" if high < low else "too wide"
            raise ParseError(declarator.type[0].at, f"the range {low}..{high} is {problem}")
        return Type(low, high)

    def address_of(self, variable: Place | Array, at: int) -> Typed:
        if not isinstance(variable, Cell | SharedArray):
            raise ParseError(at, "only a shared variable has an address")
        if variable.type != LONG:
            raise ParseError(at, "a pointer would lose this variable's range; use a '&' parameter instead")
        return Typed(address(variable).expr, LONG)

    def decay(self, array: Array, at: int) -> Typed:
        raise ParseError(at, "an array needs an index")

    def dereference(self, address: Typed, at: int) -> Cell:
        self.require(apply("!=", address.expr, 0), at, Fault("memory", "null dereference"))
        return Cell(address.expr, LONG)
