"""Cache lines, and claims about what a crash leaves."""

from collections.abc import Iterator, MutableMapping, Sequence, Set

from axiomatic.frontends.ax.properties import Properties, Pure
from axiomatic.frontends.ax.syntax import CacheLine
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.places import Cell, Meaning, SharedArray
from axiomatic.frontends.structured.types import LONG, Typed
from axiomatic.program.expressions import Address
from axiomatic.support.parsing import ParseError


class Crashed(Properties):
    """A condition on persistent memory."""

    def member(self, node: syntax.Member) -> Meaning:
        raise ParseError(node.at, "a crash leaves no locals and no labels, only shared variables")


def cache_lines(
    scope: Pure, declarations: Sequence[CacheLine], volatile: Set[str]
) -> tuple[tuple[Address, ...], ...]:
    lines, placed = [], set[Address]()
    for declaration in declarations:
        for names in _bindings(scope, declaration):
            line = []
            for member in declaration.members:
                for cell in _cells(Pure(names), member):
                    if cell.name in volatile:
                        raise ParseError(member.at, "a cache line can be declared only in persistent memory")
                    if cell in placed:
                        raise ParseError(member.at, "this is already in a cache line")
                    placed.add(cell)
                    line.append(cell)
            lines.append(tuple(line))
    return tuple(lines)


def _bindings(scope: Pure, declaration: CacheLine) -> Iterator[MutableMapping[str, Meaning]]:
    if declaration.range is None or declaration.parameter is None:
        yield scope.names
    else:
        low, high = map(scope.constant, declaration.range)
        for argument in range(low, high + 1):
            yield scope.names.new_child({declaration.parameter: Typed(argument, LONG)})


def _cells(scope: Pure, node: syntax.Expression) -> list[Address]:
    match scope.evaluate(node):
        case Cell(Address() as cell) if not scope.ops:
            return [cell]
        case SharedArray(Address(name), _, length):
            return [Address(name, index) for index in range(length)]
    raise ParseError(node.at, "expected a shared variable, an array, or an element at a valid constant index")
