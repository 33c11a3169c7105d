"""The initial state: what locations and registers hold at first, and their types."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.assembly.instructions import CODE, InstructionSet, RegisterName, code_address
from axiomatic.frontends.litmus.datatypes import INT, Type, named
from axiomatic.frontends.litmus.syntax import Operand, Place, Wide, parse
from axiomatic.program.expressions import Address, Register, Value, signed
from axiomatic.program.program import NO_CELLS, Variable
from axiomatic.support.limits import MAX_CELLS
from axiomatic.support.parsing import ParseError

Key: TypeAlias = tuple[int | None, str]  # A thread and its register, or None and a location.
Types: TypeAlias = frozenset[tuple[Key, Type]]


class State(NamedTuple):
    variables: Mapping[str, Variable]
    registers: Mapping[int, tuple[tuple[Register, Value], ...]]  # By thread.
    symbolic: tuple[tuple[Register, Value], ...]  # Such as %a: they belong to whichever thread uses them.
    types: Types  # Those other than int.
    last_thread: tuple[int, int]  # The highest thread number, and where it is written.
    declared: Mapping[Key, Type]  # All the types that are written out.
    large: Mapping[Key, int]  # Where a place is given a number that needs 65 bits with its sign.


class _Setting(NamedTuple):
    """What one entry says."""

    key: Key
    type: Type | None
    values: tuple[Value, ...] | None
    pointees: tuple[str, ...]
    large: bool = False


def register_named(architecture: InstructionSet | None, place: Place) -> RegisterName:
    """In C, which has no architecture, any name can be a thread's variable."""
    if architecture is None or (place.name[0] == "%" and not architecture.register(place.name)):
        return RegisterName(place.name, 1 << 16)
    if register := architecture.register(place.name):
        return register
    hint = "; system registers are not supported" if re.search(r"_EL\d$", place.name) else ""
    raise ParseError(
        place.at, f"{place.name} is not a general-purpose register of {architecture.language}{hint}"
    )


def type_of(architecture: InstructionSet | None, words: tuple[str, ...], place: Place) -> Type:
    declared = named(words, place.at)
    if declared.bits > 64 and architecture is None:
        return declared._replace(short=True)
    if declared.bits > 64 and place.kind == "register":
        raise ParseError(place.at, "a register cannot hold a 128-bit integer")
    return declared


def constant(operand: Operand, declared: Type | None = None) -> Value:
    bits = max(64, declared.bits if declared else 0)
    if isinstance(operand, int):
        if isinstance(operand, Wide) and bits == 64:
            raise ParseError(operand.at, "this number does not fit in 64 bits")
        if declared and declared.short and signed(operand, bits) != signed(operand):
            at = operand.at if isinstance(operand, Wide) else 0
            raise ParseError(at, "in a C test, a number must fit in 64 bits with its sign")
        return signed(operand, bits)
    if operand.kind in ("register", "label") and operand.thread is not None:
        return code_address(operand.thread, operand.name)
    if operand.kind != "name":
        raise ParseError(operand.at, "expected a number, a location or a label such as P0:L1")
    return Address(operand.name, operand.element or 0)


@lru_cache(maxsize=4096)
def _setting(architecture: InstructionSet | None, text: str) -> _Setting:
    words, place, value = parse(text, "entry")
    declared = type_of(architecture, words, place) if words else None
    name = place.name
    if place.kind == "register":
        name = register_named(architecture, place).name
        if place.thread is None and (architecture is None or name[0] != "%"):
            raise ParseError(place.at, f"expected a thread before the register, as in 0:{name.lstrip('%')}")
    length = place.element
    if length is not None:
        if declared is None or isinstance(value, int | Place):
            raise ParseError(place.at, f"an array is declared whole, as in int {name}[2] = {{1, 2}}")
        if length < 1:
            raise ParseError(place.at, "an array needs at least one element")
        declared = declared._replace(length=length)
    if value is None:
        return _Setting((place.thread, name), declared, None, ())
    items = value if isinstance(value, list) else [value]
    values = tuple(constant(item, declared) for item in items)
    if len(values) > (length or 1):
        raise ParseError(place.at, f"{name} has room for {length or 1} of these {len(values)} values")
    pointees = tuple(value.name for value in values if isinstance(value, Address))
    large = any(isinstance(item, int) and 1 << 63 <= item < 1 << 64 for item in items)
    return _Setting((place.thread, name), declared, values, pointees, large)


@lru_cache(maxsize=1024)
def _variable(declared: Type, values: tuple[Value, ...], in_bytes: bool) -> Variable:
    cells = values + (0,) * ((declared.length or 1) - len(values))
    return Variable(cells, declared.bits // 8 if in_bytes else 1, declared.length is not None)


@lru_cache(maxsize=1024)
def initial_state(architecture: InstructionSet | None, text: str) -> State:
    types: dict[Key, Type] = {}
    contents: dict[Key, tuple[Value, ...]] = {}
    variables: dict[str, Variable] = {}
    large: dict[Key, int] = {}
    last_thread, end, elements = (-1, 0), 0, 0
    for piece in text.split(";"):
        end += len(piece) + 1
        if not (entry := piece.lstrip()):
            continue
        try:
            key, declared, values, pointees, is_large = _setting(architecture, entry)
            if values and contents.get(key) not in (None, (), values):
                raise ParseError(0, f"{key[1]} already has another initial value")
            if declared and declared.length and (elements := elements + declared.length) > MAX_CELLS:
                raise ParseError(0, f"the arrays of a test can have {MAX_CELLS:,} elements in all")
        except ParseError as error:
            raise ParseError(end - 1 - len(entry) + error.offset, error.message) from None
        if declared:
            types[key] = declared
        if is_large:
            large[key] = end - 1 - len(entry)
        if values or key not in contents:
            contents[key] = values or ()
        for name in pointees:
            variables[name] = (
                NO_CELLS if name.startswith(CODE) else _variable(INT, (), architecture is not None)
            )
        if key[0] is not None and key[0] > last_thread[0]:
            last_thread = key[0], end - 1 - len(entry)

    registers: dict[int, list[tuple[Register, Value]]] = {}
    symbolic = []
    for key, values in contents.items():
        thread, name = key
        if values and key in types:
            values = tuple(map(types[key].narrow, values))
        if thread is not None:
            registers.setdefault(thread, []).append((name, values[0] if values else 0))
        elif name[0] == "%":
            symbolic.append((name, values[0] if values else 0))
        else:
            variables[name] = _variable(types.get(key, INT), values, architecture is not None)
    unusual = frozenset([(key, type) for key, type in types.items() if type != INT])
    by_thread = {thread: tuple(pairs) for thread, pairs in registers.items()}
    return State(variables, by_thread, tuple(symbolic), unusual, last_thread, types, large)
