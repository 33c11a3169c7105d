"""Lowers one .ax thread, with its calls inlined."""

from collections.abc import Mapping, MutableMapping

from axiomatic.frontends.ax.builtins import BUILTINS
from axiomatic.frontends.ax.scope import Scope
from axiomatic.frontends.ax.syntax import Function, Parameter
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.expressions import check_arity
from axiomatic.frontends.structured.places import (
    Cell,
    Element,
    Local,
    LocalArray,
    Meaning,
    local,
    registers,
)
from axiomatic.frontends.structured.types import LONG, Typed
from axiomatic.program.ops import Assign
from axiomatic.support.errors import suggest
from axiomatic.support.limits import MAX_ARRAY
from axiomatic.support.parsing import ParseError


class ThreadBody(Scope):
    def __init__(self, names: MutableMapping[str, Meaning], functions: Mapping[str, Function]) -> None:
        super().__init__(names)
        self.functions = functions
        self.locals: dict[str, Local | LocalArray] = {}
        self._calls: list[str] = []

    def lower(self, body: syntax.Block) -> None:
        self.locals = self._define_locals(body, "")
        self.exits = {"return": self.fresh("return")}
        self.statement(body)
        self.finish()

    def call(self, node: syntax.Call) -> Meaning:
        if node.name in BUILTINS:
            return BUILTINS[node.name](self, node)
        if node.name not in self.functions:
            hint = suggest(node.name, [*BUILTINS, *self.functions, "await"])
            raise ParseError(node.at, f"there is no function '{node.name}'{hint}")
        if node.name in self._calls:
            raise ParseError(node.at, f"'{node.name}' calls itself, but functions are inlined")
        return self._inline(self.functions[node.name], node)

    def _define_locals(self, body: syntax.Block, prefix: str) -> dict[str, Local | LocalArray]:
        """A local belongs to the whole of its thread or function, wherever it is declared."""
        found: dict[str, Local | LocalArray] = {}
        for node in syntax.walk(body):
            if isinstance(node, syntax.Range):
                node = syntax.Declarator(node.counter.name, None, LONG, None, node.counter.at)
            if isinstance(node, syntax.Declarator):
                length = self.array_length(node, MAX_ARRAY)
                variable = local(prefix + node.name, self.declared_type(node), length)
                if node.name not in found:
                    self.define(node.name, variable, node.at)
                if found.setdefault(node.name, variable) != variable:
                    raise ParseError(node.at, f"'{node.name}' is already declared with another size or range")
        return found

    def _inline(self, function: Function, call: syntax.Call) -> Typed | None:
        check_arity(call, len(function.parameters))
        arguments = list(map(self._argument, function.parameters, call.arguments))
        caller = self.names, self.exits, self.result, self.caller
        self.caller = self.site(call.at)
        self.names = self.names.parents.new_child()
        self._calls.append(function.name)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if parameter.name in self.names.maps[0]:
                raise ParseError(parameter.at, f"'{parameter.name}' is already a parameter")
            self.names[parameter.name] = argument
        variables = list(self._define_locals(function.body, f"{self.fresh(function.name + '.')}.").values())
        gives_value = any(isinstance(n, syntax.Leave) and n.operand for n in syntax.walk(function.body))
        self.result = result = Local(self.fresh(), LONG) if gives_value else None
        for variable in [*variables, result] if result else variables:
            self.emit(*(Assign(register, 0) for register in registers(variable)))
        self.exits = {"return": self.fresh("return")}
        self.statement(function.body)
        self.finish()
        self._calls.pop()
        self.names, self.exits, self.result, self.caller = caller
        return self.read(result, call.at) if result else None

    def _argument(self, parameter: Parameter, node: syntax.Expression) -> Meaning:
        """A value or an index is fixed at the call, whatever the function then assigns."""
        meaning = self.evaluate(node) if parameter.by_reference else self.value(node)
        if parameter.by_reference and (meaning is None or isinstance(meaning, Typed)):
            raise ParseError(node.at, f"the parameter &{parameter.name} needs a variable or an array")
        if isinstance(meaning, Typed | Cell | Element):
            return meaning._replace(expr=self.save(meaning.expr))
        return meaning
