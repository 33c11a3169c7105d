"""What a thread can do with a struct: point to it, and name its members."""

from collections.abc import Mapping

from axiomatic.frontends.c.structs import Layout
from axiomatic.frontends.c.variables import Variables
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.places import Array, Cell, Local, Meaning, Place, SharedArray
from axiomatic.frontends.structured.types import Type, Typed
from axiomatic.program.expressions import apply
from axiomatic.program.ops import Tags
from axiomatic.support.errors import suggest
from axiomatic.support.parsing import ParseError

_NO_ARRAYS = "arrays of structs, and arithmetic on pointers to structs, are not supported"


class Members(Variables):
    """A struct that the test does not define is one cell, as a lock is."""

    def __init__(
        self, arrays: Mapping[str, Type], layouts: Mapping[str, Layout], unusual: frozenset[str]
    ) -> None:
        super().__init__(arrays, unusual)
        self.layouts = layouts

    def pointed_to(self, value: Typed) -> str | None:
        """The tag of the defined struct that it points to."""
        pointee = value.type.pointee
        return pointee.struct if pointee and pointee.struct in self.layouts else None

    def member(self, node: syntax.Member) -> Meaning:
        owner = self.evaluate(node.owner)
        if not (isinstance(owner, Cell) and owner.type.struct):
            raise ParseError(node.at, self._no_struct(node, owner))
        layout = self.layouts.get(tag := owner.type.struct)
        if layout is None:
            raise ParseError(node.at, f"struct {tag} is not defined{suggest(tag, self.layouts)}")
        member = layout.member(node.name)
        if member is None:
            hint = suggest(node.name, [member.name for member in layout.members])
            raise ParseError(node.at, f"struct {tag} has no member '{node.name}'{hint}")
        address = apply("+", owner.expr, member.offset) if member.offset else owner.expr
        if member.length:
            return SharedArray(address, member.type, member.length)
        return Cell(address, member.type, member.atomic)

    def _no_struct(self, node: syntax.Member, owner: Meaning) -> str:
        base = node.owner.operand if isinstance(node.owner, syntax.Unary) else node.owner
        what = f"'{base.name}'" if isinstance(base, syntax.Name) else "this"
        if isinstance(owner, Cell | Local | Typed) and owner.type.pointee and owner.type.pointee.struct:
            return f"{what} is a pointer to a struct: write ->{node.name}"
        remedy = "define the struct above the threads, and declare the variable with it"
        return f"{what} is not declared as a struct or a pointer to one, so it has no '{node.name}': {remedy}"

    def declare(self, declarator: syntax.Declarator) -> Place | Array:
        if isinstance(declarator.type, Type) and declarator.type.struct in self.layouts:
            raise ParseError(declarator.at, "a struct cannot be local: make it a parameter")
        return super().declare(declarator)

    def read(self, meaning: Meaning, at: int, tags: Tags | None = None) -> Typed:
        self._refuse_whole(meaning, at)
        return super().read(meaning, at, tags)

    def write(self, place: Place, value: Typed, at: int, tags: Tags | None = None) -> Typed:
        self._refuse_whole(place, at)
        return super().write(place, value, at, tags)

    def operate(self, operator: str, left: Typed, right: Typed, at: int) -> Typed:
        if self.layouts and operator in ("+", "-") and (self.pointed_to(left) or self.pointed_to(right)):
            raise ParseError(at, _NO_ARRAYS)
        return super().operate(operator, left, right, at)

    def index(self, node: syntax.Index) -> Place:
        place = super().index(node)
        if place.type.struct in self.layouts:
            raise ParseError(node.at, _NO_ARRAYS)
        return place

    def _refuse_whole(self, meaning: Meaning, at: int) -> None:
        if self.layouts and isinstance(meaning, Cell) and meaning.type.struct in self.layouts:
            raise ParseError(at, "a struct is read and written by its members, and not as a whole")
