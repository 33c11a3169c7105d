"""Structs in the initial state and the conditions of a C test.

Those are first read as if `n.next` were a location of its own. Then each such name becomes a cell of `n`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from axiomatic.frontends.c.outline import outline
from axiomatic.frontends.c.structs import DEFINITION, Layout, Member, layouts_in
from axiomatic.frontends.c.threads import CThreads
from axiomatic.frontends.litmus import datatypes
from axiomatic.frontends.litmus.conditions import Conditions
from axiomatic.frontends.litmus.sections import Sections
from axiomatic.frontends.litmus.state import State, constant
from axiomatic.frontends.litmus.syntax import parse
from axiomatic.frontends.structured.types import initially
from axiomatic.program.expressions import Address, Apply, Expr, Value
from axiomatic.program.program import Variable
from axiomatic.support.errors import Source, suggest
from axiomatic.support.parsing import ParseError

_INSTANCE = re.compile(r"\bstruct\s+(\w+)\s+(\w+)\s*(?:(\[)|=\s*\{([^;]*)\}\s*(?=;|\Z)|(?=;|\Z))")
_ITEM = re.compile(r"\s*(?:\.([\w.]+(?:\[\d+\])?)\s*=)?([^,]+)")


class Structs:
    """An error in making it counts from the start of the file, and one in folding from that of the state."""

    def __init__(self, source: Source, sections: Sections) -> None:
        self.start, text = sections.state
        threads = sections.threads.start, outline(source.text, sections.threads.start)[0]
        self.layouts = layouts_in([sections.state, threads])
        self.instances: dict[str, Layout] = {}
        self._given: dict[str, Value] = {}  # By the name of a cell.
        text = DEFINITION.sub(lambda found: " " * len(found[0]), text)
        self.rest_of_state = _INSTANCE.sub(self._declare, text)

    def _declare(self, found: re.Match[str]) -> str:
        tag, name, bracket, values = found.groups()
        if tag not in self.layouts:
            return found[0]
        if bracket or name in self.instances:
            problem = "arrays of structs are not supported" if bracket else f"{name} is declared twice"
            raise ParseError(self.start + found.start(2), problem)
        self.instances[name] = self.layouts[tag]
        self._initialise(name, (values or "").rstrip(), self.start + found.start(4))
        return " " * len(found[0])

    def _initialise(self, name: str, text: str, start: int) -> None:
        cells, index = [cell for cell, _ in self.instances[name].cells], 0
        if "{" in text:
            raise ParseError(start + text.index("{"), "instead of inner braces, write as in .link.next = 0")
        for item in _ITEM.finditer(text):
            if item[1] and item[1] not in cells:
                raise ParseError(
                    start + item.start(1), f"{name} has no scalar {item[1]}{suggest(item[1], cells)}"
                )
            index = cells.index(item[1]) if item[1] else index
            if index == len(cells):
                raise ParseError(start + item.start(2), f"too many initial values for '{name}'")
            try:
                value = parse(f"v={item[2]}", "entry").value
                self._given[f"{name}.{cells[index]}"] = constant(0 if item[2].strip() == "NULL" else value)
            except ParseError as error:
                raise ParseError(start + item.start(2), error.message) from None
            index += 1

    def folded(self, found: CThreads, state: State) -> tuple[CThreads, State]:
        """A parameter that points to a struct makes its location one, unless the state declares that."""
        for _, function in found.functions:
            for name, tag in function.structs:
                if (None, name) not in state.declared:
                    self.instances.setdefault(name, self.layouts[tag])
        pointees = {v.name: Variable() for v in self._given.values() if isinstance(v, Address)}
        written = {**pointees, **state.variables}
        self._refuse_strays(written)
        variables = {
            name: variable._replace(initial=tuple(map(self._value, variable.initial)))
            for name, variable in written.items()
            if name not in self._members
        }
        variables |= {name: self._variable(name, layout, state) for name, layout in self.instances.items()}
        registers = {n: self._registers(pairs) for n, pairs in state.registers.items()}
        threads = (thread._replace(registers=self._registers(thread.registers)) for thread in found.threads)
        types = state.types.union(((None, name), _shown(member)) for name, member in self._members.items())
        return found._replace(threads=tuple(threads)), state._replace(
            variables=variables, registers=registers, types=types
        )

    def asked(self, conditions: Conditions) -> Conditions:
        observables = {
            name: seen._replace(of=self._expression(seen.of), whole=False)
            if self._is_member(seen.of)
            else seen
            for name, seen in conditions.observables.items()
        }
        return conditions._replace(
            observables=observables,
            property=conditions.property._replace(condition=self._expression(conditions.property.condition)),
            filter=self._expression(conditions.filter),
            mentions=tuple(
                m for m in conditions.mentions if m.thread is not None or m.name not in self._members
            ),
        )

    @cached_property
    def _members(self) -> dict[str, Member]:
        return {f"{name}.{m.name}": m for name, layout in self.instances.items() for m in layout.members}

    def _refuse_strays(self, written: Mapping[str, Variable]) -> None:
        for name, variable in written.items():
            owner, _, rest = name.partition(".")
            layout, unknown = self.instances.get(owner), rest and name not in self._members
            if layout and (unknown or (any(variable.initial) and rest not in dict(layout.cells))):
                at = re.search(rf"\b{re.escape(name)}\b", self.rest_of_state)
                problem = f"{owner} has no member {rest}" if unknown else f"{name} is no scalar"
                raise ParseError(at.start() if at else 0, problem)

    def _variable(self, name: str, layout: Layout, state: State) -> Variable:
        def values() -> Iterator[Value]:
            for cell, type in layout.cells:
                separate = state.variables.get(f"{name}.{cell}", Variable()).initial[0]
                yield initially(self._value(separate or self._given.get(f"{name}.{cell}", 0)), type)

        return Variable(tuple(values()), members=tuple(cell for cell, _ in layout.cells))

    def _registers(self, pairs: Iterable[tuple[str, Value]]) -> tuple[tuple[str, Value], ...]:
        return tuple((name, self._value(value)) for name, value in pairs)

    def _is_member(self, value: Expr) -> bool:
        return isinstance(value, Address) and value.name in self._members

    def _value(self, value: Value) -> Value:
        if isinstance(value, Address) and (member := self._members.get(value.name)):
            return Address(value.name.partition(".")[0], member.offset + value.offset)
        return value

    def _expression(self, expression: Expr) -> Expr:
        if isinstance(expression, Apply):
            return Apply(expression.operator, tuple(map(self._expression, expression.operands)))
        return expression if isinstance(expression, str) else self._value(expression)


def _shown(member: Member) -> datatypes.Type:
    type = member.type
    return datatypes.Type(type.bits, type.low < 0, member.length, opaque=type.kind == "word")
