"""What an expression can stand for before it is read: a value, a variable or an array."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.structured.types import Type, Typed
from axiomatic.program.expressions import Expr, Register, apply


class Local(NamedTuple):
    register: Register
    type: Type


class Cell(NamedTuple):
    """The memory at the address `expr`."""

    expr: Expr
    type: Type
    atomic: bool = False


class Element(NamedTuple):
    """The one of `registers` at the computed index `expr`."""

    expr: Expr
    type: Type
    registers: tuple[Register, ...]


class LocalArray(NamedTuple):
    registers: tuple[Register, ...]
    type: Type
    length: int


class SharedArray(NamedTuple):
    address: Expr
    type: Type
    length: int


Place: TypeAlias = Local | Cell | Element
Array: TypeAlias = LocalArray | SharedArray
Meaning: TypeAlias = Typed | Place | Array | None  # None is the result of a call that gives no value.


def local(name: str, type: Type, length: int | None) -> Local | LocalArray:
    if length is None:
        return Local(name, type)
    return LocalArray(tuple(f"{name}[{index}]" for index in range(length)), type, length)


def registers(variable: Local | LocalArray) -> tuple[Register, ...]:
    return variable.registers if isinstance(variable, LocalArray) else (variable.register,)


def depending(value: Expr, index: Expr) -> Expr:
    """`value`, with the dependency that compiled code has on an index. A `select` alone gives only a pick."""
    return apply("+", value, apply("?:", index, 0, 0))


def pick(index: Expr, among: Sequence[Register], first: int = 0) -> Expr:
    """`among[index - first]`, by binary search. It depends on none of the other registers."""
    if len(among) == 1:
        return among[0]
    half = len(among) // 2
    lower, upper = pick(index, among[:half], first), pick(index, among[half:], first + half)
    return apply("select", apply("<", index, first + half), lower, upper)
