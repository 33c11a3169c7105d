"""The types at which the threads use each location. A cell holds one value, so their sizes must agree."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from axiomatic.frontends.c.function import Use
from axiomatic.frontends.c.structs import Layout
from axiomatic.frontends.c.threads import CThreads
from axiomatic.frontends.structured.types import BOOL, Type
from axiomatic.program.expressions import Address, Apply, Expr
from axiomatic.program.ops import Assign, Load, Store, Update
from axiomatic.program.program import Thread, Variable
from axiomatic.support.clock import tick
from axiomatic.support.errors import Source, SourceError

_KEEP_POINTERS = frozenset({"+", "-", "&", "|", "^", "signed", "unsigned", "?:", "select"})


class _PointsTo:
    """Andersen's analysis: the variables that a register or a variable may ever point into."""

    def __init__(self, threads: Sequence[Thread], variables: Mapping[str, Variable]) -> None:
        self.threads, self.variables = threads, variables

    def targets(self, thread: int, pointer: Expr) -> list[str]:
        return [pointer.name] if isinstance(pointer, Address) else sorted(_names(self._held, thread, pointer))

    @cached_property
    def _held(self) -> dict[Hashable, set[str]]:
        """By a variable's name, or by a thread and its register."""
        held: dict[Hashable, set[str]] = defaultdict(set)
        for name, variable in self.variables.items():
            held[name] = {value.name for value in variable.initial if isinstance(value, Address)}
        changed = True
        while changed:
            tick()
            changed = False
            for holder, names in self._flows(held):
                if not names <= held[holder]:
                    held[holder] |= names
                    changed = True
        return held

    def _flows(self, held: dict[Hashable, set[str]]) -> Iterator[tuple[Hashable, set[str]]]:
        for n, thread in enumerate(self.threads):
            for register, value in thread.registers:
                yield (n, register), _names(held, n, value)
            for op in thread.code.ops:
                if isinstance(op, Assign):
                    yield (n, op.target), _names(held, n, op.value)
                if isinstance(op, Load | Update):
                    yield from (((n, op.target), held[name]) for name in _names(held, n, op.address))
                if isinstance(op, Store | Update):
                    yield from ((name, _names(held, n, op.value)) for name in _names(held, n, op.address))


def _names(held: Mapping[Hashable, set[str]], thread: int, value: Expr) -> set[str]:
    if isinstance(value, Address):
        return {value.name}
    if isinstance(value, Apply) and value.operator in _KEEP_POINTERS:
        operands = value.operands[1:] if value.operator in ("?:", "select") else value.operands
        return {name for operand in operands for name in _names(held, thread, operand)}
    return set(held.get((thread, value), ())) if isinstance(value, str) else set()


def location_types(
    source: Source,
    found: CThreads,
    variables: Mapping[str, Variable],
    declared: Mapping[str, Type],
    structs: Mapping[str, Layout],
) -> dict[str, list[Type]]:
    """Each location's integer types, which differ at most in sign. The initial state has `declared` some."""
    points_to = _PointsTo(found.threads, variables)
    types: dict[str, list[Type]] = {}
    uses = [(n, offset, use) for n, (offset, function) in enumerate(found.functions) for use in function.uses]
    for n, offset, use in uses:
        if not use.moves and use.type.kind != "word":
            for name in points_to.targets(n, use.pointer):
                if name in structs:
                    if all(use.type != type for _, type in structs[name].cells):
                        message = f"this may point into the struct {name}, which has no member of this type"
                        raise SourceError(source.span(offset + use.at), message)
                    continue
                known = types.setdefault(name, [])
                if use.type not in known:
                    if clash := _clash(use.type, known, declared.get(name), variables[name]):
                        problem = f"{name} has {clash.bits} bits, and is used here with {use.type.bits}"
                        message = f"mixed-size accesses are not supported: {problem}"
                        raise SourceError(source.span(offset + use.at), message)
                    known.append(use.type)
    narrow = {name for name, known in types.items() if known[0].bits < 32}
    arrays = any(variable.array for variable in variables.values())
    for n, offset, use in uses:
        if arrays if use.moves else narrow and use.type.pointee:
            for name in points_to.targets(n, use.pointer):
                type = types[name][0] if name in types else declared.get(name)
                if misuse := _misuse(use, name, type, variables[name]):
                    raise SourceError(source.span(offset + use.at), misuse)
    return types


def _clash(type: Type, known: list[Type], declared: Type | None, variable: Variable) -> Type | None:
    if known:
        return known[0] if known[0].bits != type.bits else None
    if declared is None or declared.kind == "word" or declared.bits == type.bits:
        return None
    # Published tests write `int x` for what their threads take to be wider, or a flag.
    return declared if variable.array or (type.bits < declared.bits and type != BOOL) else None


def _misuse(use: Use, name: str, type: Type | None, variable: Variable) -> str | None:
    bits = type.bits if type else 64
    if use.moves:
        wrong = variable.array and use.type.bits != bits
        return f"arithmetic on an address in {name} needs a pointer to its elements' type" if wrong else None
    # Published tests keep pointers in ints, but in nothing narrower.
    return f"mixed-size accesses are not supported: {name} is too small for a pointer" if bits < 32 else None
