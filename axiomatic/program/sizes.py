"""Whether a program is mixed-size: whether one value for each variable or element is too little for it."""

from collections.abc import Iterable
from typing import TypeAlias

from axiomatic.program.expressions import Address, Value
from axiomatic.program.program import Program
from axiomatic.support.errors import SourceError, Span

Use: TypeAlias = tuple[Value, int, bool]  # An address, a number of bits, and whether they are written.


class MixedSizeError(SourceError):
    """A question that can split accesses catches it, and starts again."""

    def __init__(self, span: Span, message: str = "this question is not for mixed-size accesses") -> None:
        super().__init__(span, message)


def clashes(program: Program, uses: Iterable[Use]) -> int | None:
    """The index of a use that does not cover the same bytes as the others of its cell, if there is one."""
    sizes: dict[Address, int] = {}
    stray = []
    for index, (cell, bits, writes) in enumerate(uses):
        if bits > 64:
            return index
        if not (bits and isinstance(cell, Address) and cell.name in program.variables):
            continue
        initial, stride, array, _ = program.variables[cell.name]
        if sizes.setdefault(cell, bits) != bits or stride > 8:
            return index
        element, inside = divmod(cell.offset, stride)
        if inside or not 0 <= element < len(initial):
            stray.append((index, cell, bits))
        elif bits > 8 * stride:
            if array:
                return index
        elif writes and bits < 8 * stride and isinstance(value := initial[element], int) and value >> bits:
            return index
    for index, (name, offset), bits in stray:  # One that leaves its variable is a fault at any size.
        variable = program.variables[name]
        extent = max(variable.stride * len(variable.initial), sizes.get(Address(name), 0) // 8)
        if 0 < offset <= extent - bits // 8:
            return index
    return None
