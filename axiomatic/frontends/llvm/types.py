"""LLVM's types, laid out as on a 64-bit little-endian machine."""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from axiomatic.program.wide import WIDE

_MAX_LEAVES = 256


class UnmodelledError(Exception):
    """The text is valid, but beyond what is modelled. It is an error only in an execution that gets there."""


class Type(NamedTuple):
    kind: Literal["void", "integer", "float", "struct", "array", "vector", "function"]  # A pointer is an i64.
    name: str
    bits: int = 0  # Of a value that is no struct or array.
    size: int = 0
    align: int = 1
    members: tuple["Type", ...] = ()  # Fields; or the one element type; or the result, then the parameters.
    offsets: tuple[int, ...] = ()
    length: int = 0

    @property
    def is_aggregate(self) -> bool:
        return self.kind in ("struct", "array")

    def member(self, index: int) -> tuple[int, "Type"]:
        """The offset and type of a field or an element."""
        if self.kind == "struct":
            return self.offsets[index], self.members[index]
        return index * self.members[0].size, self.members[0]


def round_up(size: int, align: int) -> int:
    return -(-size // align) * align


def _power_of_two_bytes(bits: int) -> int:
    return 1 << ((bits - 1) // 8).bit_length()


@cache
def integer(bits: int) -> Type:
    align = min(_power_of_two_bytes(bits), 16)
    return Type("integer", f"i{bits}", bits, round_up((bits + 7) // 8, align), align)


def struct(name: str, fields: Sequence[Type], packed: bool) -> Type:
    offsets, size, align = [], 0, 1
    for field in fields:
        if not packed:
            size, align = round_up(size, field.align), max(align, field.align)
        offsets.append(size)
        size += field.size
    return Type("struct", name, 0, round_up(size, align), align, tuple(fields), tuple(offsets), len(fields))


def array(length: int, element: Type) -> Type:
    return Type("array", "an array", 0, length * element.size, element.align, (element,), (), length)


def vector(length: int, element: Type) -> Type:
    bits = length * element.bits
    size = _power_of_two_bytes(bits)
    return Type("vector", f"<{length} x {element.name}>", bits, size, size, (element,), (), length)


VOID = Type("void", "void")
POINTER = Type("integer", "ptr", 64, 8, 8)
_FLOATS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}
NAMED = {
    "ptr": POINTER,
    **dict.fromkeys(("void", "label", "metadata", "token", "opaque"), VOID),
    **{f"i{bits}": integer(bits) for bits in (1, 8, 16, 32, 64)},
    **{name: integer(bits)._replace(kind="float", name=name) for name, bits in _FLOATS.items()},
}


def width(of: Type) -> int:
    """The bits of a value that can be moved in one register."""
    if not 0 < of.bits <= 64 and of != integer(WIDE):
        raise _unmodelled(of)
    return of.bits


def number_width(of: Type) -> int:
    """The bits of a value that can be calculated with."""
    if of.kind == "vector" or of.bits > 64 or (of.kind == "float" and of.bits < 32):
        raise _unmodelled(of)
    return width(of)


def operand_width(of: Type) -> int:
    """As `number_width`, for the basic operations, which 128-bit integers have too."""
    return WIDE if of == integer(WIDE) else number_width(of)


def _unmodelled(of: Type) -> UnmodelledError:
    if of == integer(WIDE):
        return UnmodelledError("this operation on a 128-bit integer is not modelled")
    known = {"x86_fp80": "long double"}
    name = "vector" if of.kind == "vector" else known.get(of.name, of.name)
    return UnmodelledError(f"{name} values are not modelled")


def leaves(of: Type, offset: int = 0) -> list[tuple[int, int]]:
    """The offset and the bits of each register that a value takes."""
    if not of.is_aggregate:
        return [] if of.kind == "void" else [(offset, width(of))]
    if of.length > _MAX_LEAVES:
        raise UnmodelledError(f"an aggregate of more than {_MAX_LEAVES} values in registers is not modelled")
    members = map(of.member, range(of.length))
    return [leaf for start, member in members for leaf in leaves(member, offset + start)]
