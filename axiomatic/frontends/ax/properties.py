"""Expressions outside threads: constants, initial values and properties. They emit no operations."""

from collections.abc import Mapping, MutableMapping, Sequence
from typing import NamedTuple

from axiomatic.frontends.ax.scope import Scope
from axiomatic.frontends.ax.syntax import Claim
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.emitter import truth
from axiomatic.frontends.structured.places import Cell, Local, LocalArray, Meaning, Place, local, registers
from axiomatic.frontends.structured.types import LONG, Typed
from axiomatic.program.expressions import Address, Expr, Value, apply
from axiomatic.program.ops import Assert, Fault, Tags
from axiomatic.program.program import Observable, Variable
from axiomatic.support.errors import suggest
from axiomatic.support.parsing import ParseError


class Instance(NamedTuple):
    """What a property can see of a thread."""

    name: str
    template: str
    locals: Mapping[str, Local | LocalArray]
    labels: Mapping[str, bool]  # False for a label in code that is switched off.


class Pure(Scope):
    def pure(self, node: syntax.Expression) -> Expr:
        value = self.value(node).expr
        for op in self.take(0):
            fault = op.fault if isinstance(op, Assert) else None
            raise ParseError(node.at, fault.message if fault else "this must be a constant")
        return value

    def fixed(self, node: syntax.Expression) -> Value:
        """An integer or an address."""
        value = self.pure(node)
        assert isinstance(value, int | Address)  # Anything else would have needed a load.
        return value

    def write(self, place: Place, value: Typed, at: int, tags: Tags | None = None) -> Typed:
        raise ParseError(at, "only a thread can assign; did you mean '=='?")


class Properties(Pure):
    """Here a variable stands for its observable, so that reading it is no load."""

    def __init__(
        self,
        names: MutableMapping[str, Meaning],
        variables: Mapping[str, Variable],
        threads: Sequence[Instance],
    ) -> None:
        super().__init__(names)
        self.variables, self.threads = variables, threads
        self.observables: dict[str, Observable] = {}
        self.faults: list[tuple[Expr, int, Fault]] = []  # Of the last condition: when, where and what.
        self._evaluated: Expr = 1  # When the operand at hand is.
        self._final = True
        self._keys: dict[str, Local | LocalArray] = {}  # An array is long, and may be named often.

    def condition(self, claim: Claim) -> Expr:
        self._final, self.faults = claim.quantifier != "never", []
        return self.pure(claim.condition)

    def observe_all(self) -> None:
        for index, thread in enumerate(self.threads):
            for name in thread.locals:
                self._local(index, name)
        for name in self.variables:
            self._shared(name)

    def require(self, condition: Expr, at: int, fault: Fault) -> None:
        if condition == 0:
            super().require(condition, at, fault)
        elif not truth(condition) and self._evaluated != 0:
            self.faults.append((apply("&&", self._evaluated, apply("!", condition)), at, fault))

    def value_if(self, test: Expr, node: syntax.Expression) -> Typed:
        outer = self._evaluated
        self._evaluated = 0 if 0 in (outer, test) else apply("&&", outer, test)
        value = self.value(node)
        self._evaluated = outer
        return value

    def evaluate(self, node: syntax.Expression) -> Meaning:
        if isinstance(node, syntax.Unary) and node.operator == "&":
            return Typed(Pure(self.names).fixed(node), LONG)
        return super().evaluate(node)

    def dereference(self, address: Typed, at: int) -> Cell:
        raise ParseError(at, "a property cannot follow a pointer")

    def lookup(self, node: syntax.Name) -> Meaning:
        if node.name in self.variables:
            return self._shared(node.name)
        for thread in self.threads:
            if node.name in thread.locals:
                raise ParseError(node.at, f"'{node.name}' is a local: write {thread.name}.{node.name}")
        return super().lookup(node)

    def member(self, node: syntax.Member) -> Meaning:
        owner = node.owner.name if isinstance(node.owner, syntax.Name) else ""
        indices = [index for index, thread in enumerate(self.threads) if thread.name == owner]
        if node.operator == "@" and not indices:
            indices = [index for index, thread in enumerate(self.threads) if thread.template == owner]
        if not indices:
            hint = suggest(owner, (thread.name for thread in self.threads))
            raise ParseError(node.at, f"there is no thread '{owner}'{hint}")
        thread = self.threads[indices[0]]
        kind, known = ("local", thread.locals) if node.operator == "." else ("label", thread.labels)
        if node.name not in known:
            raise ParseError(node.at, f"{owner} has no {kind} '{node.name}'{suggest(node.name, known)}")
        if node.operator == ".":
            return self._local(indices[0], node.name)
        if self._final:
            raise ParseError(node.at, "no thread is at a label in a final state; use never (...)")
        self.spend(len(indices), node.at)
        return Typed(_sum([self._label(index, node.name) for index in indices]), LONG)

    def _shared(self, name: str) -> Local | LocalArray:
        if name in self._keys:
            return self._keys[name]
        variable = self.variables[name]
        self._keys[name] = keys = local(name, LONG, len(variable.initial) if variable.array else None)
        for index, key in enumerate(registers(keys)):
            self.observables[key] = Observable(None, Address(name, index))
        return keys

    def _local(self, index: int, name: str) -> Local | LocalArray:
        thread = self.threads[index]
        if (whole := f"{thread.name}.{name}") in self._keys:
            return self._keys[whole]
        variable = thread.locals[name]
        length = variable.length if isinstance(variable, LocalArray) else None
        self._keys[whole] = keys = local(whole, LONG, length)
        for key, register in zip(registers(keys), registers(variable), strict=True):
            self.observables[key] = Observable(index, register)
        return keys

    def _label(self, index: int, label: str) -> Expr:
        thread = self.threads[index]
        if not thread.labels[label]:
            return 0
        key = f"{thread.name}@{label}"
        self.observables[key] = Observable(index, 0, label=label)
        return key


def _sum(terms: Sequence[Expr]) -> Expr:
    half = len(terms) // 2
    return apply("+", _sum(terms[:half]), _sum(terms[half:])) if half else terms[0]
