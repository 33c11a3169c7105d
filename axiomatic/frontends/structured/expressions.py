"""Lowers an expression to the operations that it performs and a pure expression for its value."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.emitter import Emitter, negate, truth
from axiomatic.frontends.structured.places import (
    Array,
    Cell,
    Element,
    Local,
    Meaning,
    Place,
    SharedArray,
    depending,
    pick,
)
from axiomatic.frontends.structured.syntax import Expression
from axiomatic.frontends.structured.types import (
    BEYOND_64_BITS,
    BOOL,
    INT,
    LONG,
    VOID,
    WORD,
    Type,
    Typed,
    calculate,
    convert,
    is_exact,
    pointer,
    promote,
)
from axiomatic.program.expressions import Expr, Register, apply, registers_of
from axiomatic.program.ops import Assign, Fault, Load, Store, Tags, target_of
from axiomatic.support.parsing import ParseError

Held = TypeVar("Held", bound=Meaning)


def check_arity(call: syntax.Call, least: int, most: int | None = None) -> None:
    most = least if most is None else most
    if not least <= len(call.arguments) <= most:
        count = f"{least} or {most}" if most > least else str(least)
        noun = "argument" if count == "1" else "arguments"
        raise ParseError(call.at, f"{call.name} takes {count} {noun}, not {len(call.arguments)}")


class Expressions(Emitter, ABC):
    """A language says what its names and calls mean, and sets the attributes below."""

    least: Type = LONG  # Arithmetic is done in this type or a wider one.
    plain: Tags = frozenset()  # Of an access that names no memory order.

    @abstractmethod
    def lookup(self, node: syntax.Name) -> Meaning: ...

    @abstractmethod
    def call(self, node: syntax.Call) -> Meaning: ...

    @abstractmethod
    def address_of(self, variable: Place | Array, at: int) -> Typed: ...

    @abstractmethod
    def decay(self, array: Array, at: int) -> Typed:
        """The value of an array that is used without an index."""

    def member(self, node: syntax.Member) -> Meaning:
        raise ParseError(node.at, "only a property can name a thread's local or label")

    def dereference(self, address: Typed, at: int) -> Cell:
        pointee = address.type.pointee
        return Cell(address.expr, pointee if pointee and pointee != VOID else WORD, address.type.atomic)

    def receive(self, cell: Cell) -> tuple[Register, Typed]:
        """A register for a read of `cell`, and the value that it then stands for."""
        target = self.fresh()
        return target, Typed(target, cell.type)

    def modify(self, place: Place, node: syntax.Assignment, start: int) -> Typed:
        """A compound assignment, whose target was evaluated by the operations from `start` on."""
        old = self.read(place, node.at)
        middle = len(self.ops)
        value = self.value(node.value)
        place, old = self.kept(place, middle), self.kept(old, middle)
        self.unsequence(start, middle)
        before = len(self.ops)
        new = self.write(place, self.operate(node.operator, old, value, node.at), node.at)
        return self.kept(old, before) if node.postfix else new

    def evaluate(self, node: Expression) -> Meaning:
        self.enter(node.at)
        result: Meaning
        match node:
            case syntax.Name():
                result = self.lookup(node)
            case syntax.Number():
                result = Typed(node.value, node.type if self.least == INT else self.least)
            case syntax.Call():
                result = self.call(node)
            case syntax.Unary():
                result = self._unary(node)
            case syntax.Assignment():
                result = self._assignment(node)
            case syntax.Binary():
                result = self._binary(node)
            case syntax.Index():
                result = self.index(node)
            case syntax.Cast(None):
                self.perform(node.operand)
                result = None
            case syntax.Cast(Type() as type):
                result = Typed(convert(self.value(node.operand), type), type)
            case syntax.Conditional():
                result = self._conditional(node)
            case syntax.Member():
                result = self.member(node)
        self.depth -= 1
        return result

    def value(self, node: Expression) -> Typed:
        return self.read(self.evaluate(node), node.at)

    def value_if(self, test: Expr, node: Expression) -> Typed:
        """An operand that is evaluated only if `test` holds. The caller makes its operations conditional."""
        return self.value(node)

    def values(self, nodes: Sequence[Expression]) -> list[Typed]:
        """The operands of one operator or call."""
        start, values = len(self.ops), [self.value(nodes[0])]
        for node in nodes[1:]:
            middle = len(self.ops)
            value = self.value(node)
            if len(self.ops) > middle:
                values = [self.kept(earlier, middle) for earlier in values]
                self.unsequence(start, middle)
            values.append(value)
        return values

    def perform(self, node: Expression) -> None:
        """Evaluates for the effects alone."""
        if isinstance(node, syntax.Assignment) and node.postfix:
            node = node._replace(postfix=False)
        meaning = self.evaluate(node)
        if isinstance(meaning, Cell):
            self.read(meaning, node.at)

    def constant(self, node: Expression) -> int:
        start = len(self.ops)
        value = self.value(node).expr
        if not isinstance(value, int) or len(self.ops) > start:
            raise ParseError(node.at, "this must be a constant integer")
        return value

    def place(self, node: Expression) -> Place:
        meaning = self.evaluate(node)
        if not isinstance(meaning, Place):
            what = f"'{node.name}'" if isinstance(node, syntax.Name) else "this"
            raise ParseError(node.at, f"{what} is not a variable that can be assigned")
        return meaning

    def place_and_value(self, target: Expression, source: Expression) -> tuple[Place, Typed]:
        start = len(self.ops)
        return self.with_operand(self.place(target), start, source)

    def with_operand(self, held: Held, start: int, node: Expression) -> tuple[Held, Typed]:
        """`held`, which the operations from `start` on evaluated, and the operator's other operand."""
        middle = len(self.ops)
        value = self.value(node)
        held = self.kept(held, middle)
        self.unsequence(start, middle)
        return held, value

    def read(self, meaning: Meaning, at: int, tags: Tags | None = None) -> Typed:
        match meaning:
            case Typed():
                return meaning
            case Local():
                return Typed(meaning.register, meaning.type)
            case Cell():
                target, value = self.receive(meaning)
                self.emit(Load(target, meaning.expr, self.plain if tags is None else tags, self.site(at)))
                return value
            case Element():
                self.spend(len(meaning.registers), at)
                return Typed(depending(pick(meaning.expr, meaning.registers), meaning.expr), meaning.type)
            case None:
                raise ParseError(at, "this gives no value")
        return self.decay(meaning, at)

    def write(self, place: Place, value: Typed, at: int, tags: Tags | None = None) -> Typed:
        """Returns the value that the variable now has."""
        stored = convert(value, place.type)
        if isinstance(place, Cell):
            self.emit(Store(place.expr, stored, self.plain if tags is None else tags, self.site(at)))
        elif isinstance(place, Element):
            index, stored = self.save(place.expr), self.save(stored)
            self.spend(len(place.registers), at)
            for position, register in enumerate(place.registers):
                chosen = apply("select", apply("==", index, position), stored, register)
                self.emit(Assign(register, depending(chosen, index)))
        else:
            self.emit(Assign(place.register, stored))
            stored = place.register
        return Typed(stored, place.type)

    def kept(self, held: Held, position: int) -> Held:
        """`held` as it was before the operations from `position` on, which may assign to its registers."""
        if position == len(self.ops) or not isinstance(held, Typed | Cell | Element):
            return held
        used = set(registers_of(held.expr))
        if not any(target_of(op) in used for op in self.ops[position:]):
            return held
        temporary = self.fresh()
        self.ops.insert(position, Assign(temporary, held.expr))
        return held._replace(expr=temporary)  # type: ignore[return-value]

    def operate(self, operator: str, left: Typed, right: Typed, at: int) -> Typed:
        if operator in ("/", "%"):
            self.require(apply("!=", right.expr, 0), at, Fault("arithmetic", "division by zero"))
        self.require_exact(operator, left, right, at)
        return calculate(operator, left, right, self.least)

    def require_exact(self, operator: str, left: Typed, right: Typed, at: int) -> None:
        fault = Fault(None, f"{BEYOND_64_BITS}, and these operands are too large to be sure")
        self.require(is_exact(operator, left, right), at, fault)

    def _unary(self, node: syntax.Unary) -> Meaning:
        if node.operator == "&":
            variable = self.evaluate(node.operand)
            if variable is None or isinstance(variable, Typed):
                raise ParseError(node.at, "only a variable has an address; a pointer needs no '&'")
            return self.address_of(variable, node.at)
        operand = self.value(node.operand)
        match node.operator:
            case "*":
                return self.dereference(operand, node.at)
            case "!":
                return Typed(apply("!", operand.expr), BOOL)
            case "~":
                return calculate("^", operand, Typed(-1, INT), self.least)
        return self.operate(node.operator, Typed(0, INT), operand, node.at)

    def _binary(self, node: syntax.Binary) -> Meaning:
        if node.operator == ",":
            self.perform(node.left)
            return self.evaluate(node.right)
        if node.operator in ("&&", "||"):
            return Typed(self._short_circuit(node), BOOL)
        left, right = self.values((node.left, node.right))
        return self.operate(node.operator, left, right, node.at)

    def _short_circuit(self, node: syntax.Binary) -> Expr:
        left = self.value(node.left).expr
        decisive = node.operator == "||"
        if truth(left) == decisive:
            with self.switched_off():
                self.value_if(0, node.right)
            return int(decisive)
        start = len(self.ops)
        right = self.value_if(negate(left) if decisive else left, node.right).expr
        if len(self.ops) == start or truth(left) is not None:
            return apply(node.operator, left, right)
        effects, result = self.take(start), self.fresh()
        self.emit(Assign(result, apply("!=", left, 0)))
        with self.only_if(negate(result) if decisive else result, node.at):
            self.emit(*effects, Assign(result, apply(node.operator, result, right)))
        return result

    def _conditional(self, node: syntax.Conditional) -> Typed:
        test = self.value(node.test).expr
        known, start = truth(test), len(self.ops)
        yes, yes_effects = self.value_if(test, node.yes), self.take(start)
        no, no_effects = self.value_if(negate(test), node.no), self.take(start)
        type = promote(yes.type, no.type, self.least)
        if known is not None:
            self.emit(*(yes_effects if known else no_effects))
            return Typed(convert(yes if known else no, type), type)
        if not yes_effects and not no_effects:
            return Typed(apply("?:", test, convert(yes, type), convert(no, type)), type)
        result = self.fresh()
        yes_effects.append(Assign(result, convert(yes, type)))
        no_effects.append(Assign(result, convert(no, type)))
        self.if_else(test, node.at, lambda: self.emit(*yes_effects), lambda: self.emit(*no_effects))
        return Typed(result, type)

    def _assignment(self, node: syntax.Assignment) -> Typed:
        if not node.operator:
            place, value = self.place_and_value(node.target, node.value)
            return self.write(place, value, node.at)
        start = len(self.ops)
        return self.modify(self.place(node.target), node, start)

    def index(self, node: syntax.Index) -> Place:
        start = len(self.ops)
        array = self.evaluate(node.array)
        base = array if isinstance(array, Array) else self.read(array, node.at)
        base, index = self.with_operand(base, start, node.subscript)
        if isinstance(base, Typed):
            if index.type.pointee and not base.type.pointee:  # i[p]
                base, index = index, base
            cell = self.dereference(base, node.at)
            return cell._replace(expr=apply("+", cell.expr, index.expr))
        if not index.type.within(0, base.length - 1):
            self.require(apply("u<", index.expr, base.length), node.at, Fault("memory", "index out of range"))
        return self.element(base, index.expr)

    def element(self, array: Array, index: Expr) -> Place:
        if isinstance(array, SharedArray):
            return Cell(apply("+", array.address, index), array.type)
        if isinstance(index, int) and 0 <= index < array.length:
            return Local(array.registers[index], array.type)
        return Element(index, array.type, array.registers)


def address(variable: Cell | SharedArray) -> Typed:
    if isinstance(variable, Cell):
        return Typed(variable.expr, pointer(variable.type, variable.atomic))
    return Typed(variable.address, pointer(variable.type))
