"""The primitives that a .def file expands to, with herd7's events. Each is a row of PRIMITIVES."""

from collections.abc import Callable, Iterable

from axiomatic.frontends.c.atomics import modified, pointee_and_values
from axiomatic.frontends.c.macros import Macros
from axiomatic.frontends.c.variables import Variables
from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.emitter import negate
from axiomatic.frontends.structured.expressions import check_arity
from axiomatic.frontends.structured.places import Cell
from axiomatic.frontends.structured.syntax import Call
from axiomatic.frontends.structured.types import BOOL, INT, Typed, calculate, convert
from axiomatic.program.expressions import Expr, Register, apply
from axiomatic.program.ops import (
    TRIES,
    WRONG_GUESS,
    Assert,
    Assign,
    Assume,
    Choose,
    Effect,
    Label,
    Op,
    Tags,
    Update,
)
from axiomatic.support.parsing import ParseError

# srcu_read_lock() must give a value that no other call gives. Each thread starts this register differently.
SRCU_COOKIE = "$srcu"
SRCU_STEP = 599


def _tags(annotations: Iterable[str], *sets: str) -> Tags:
    return frozenset({*(f"'{annotation}" for annotation in annotations if annotation), *sets})


class Kernel:
    """Lowers one call."""

    def __init__(self, code: Variables, call: Call, macros: Macros | None) -> None:
        self.code, self.call, self.macros = code, call, macros
        self.site = code.site(call.at)

    def lower(self) -> Typed | None:
        method, *arity = PRIMITIVES[self.call.name]
        check_arity(self.call, *arity)
        return method(self)

    def load(self) -> Typed:
        cell = self._in_memory(self.code.evaluate(self.call.arguments[0]))
        if self.call.annotations not in (("deref",), ("lderef",)):
            return self.code.read(cell, self.call.at, _tags(self.call.annotations))
        value = self.code.read(cell, self.call.at, _tags(["once"]))
        self._fence("rb_dep")
        return value

    def store(self) -> None:
        target, source = self.call.arguments
        if isinstance(target, syntax.Name):  # Most likely a pointer that lacks its star.
            self._in_memory(self.code.evaluate(target))
        place, value = self.code.place_and_value(target, source)
        self.code.write(self._in_memory(place), value, self.call.at, _tags(self.call.annotations))

    def fence(self) -> None:
        self._fence(*self.call.annotations)

    def exchange(self) -> Typed:
        cell, (value,) = pointee_and_values(self.code, self.call.arguments)
        register, old = self.code.receive(cell)
        self._update(register, cell, convert(value, cell.type))
        return old

    def compare_exchange(self) -> Typed:
        cell, (expected, value) = pointee_and_values(self.code, self.call.arguments)
        register, old = self.code.receive(cell)
        equal = apply("==", old.expr, convert(expected, cell.type))
        self._update(register, cell, convert(value, cell.type), equal)
        return old

    def try_compare_exchange(self) -> Typed:
        code, (target, expected, source), at = self.code, self.call.arguments, self.call.at
        cell, (value,) = pointee_and_values(code, (target, source))
        if isinstance(expected, syntax.Unary) and expected.operator == "&":  # A local stays a register.
            place = code.place(expected.operand)
        else:
            place = code.dereference(code.value(expected), expected.at)
        wanted = convert(code.read(place, at), cell.type)
        register, old = code.receive(cell)
        self._update(register, cell, convert(value, cell.type), apply("==", old.expr, wanted))
        succeeded = code.save(apply("==", old.expr, wanted))
        with code.only_if(negate(succeeded), at):
            code.write(place, old, at)
        return Typed(succeeded, BOOL)

    def wait(self) -> Typed:
        """Loads until the test holds of VAL. No compiler can remove that branch, so its dependency stays."""
        code, (target, test) = self.code, self.call.arguments
        cell, head = pointee_and_values(code, (target,))[0], code.fresh("loop")
        cell = cell._replace(expr=code.save(cell.expr))
        code.emit(Label(head))
        value = code.read(cell, self.call.at, _tags(self.call.annotations))
        with code.naming("VAL", value):
            code.jump(negate(code.value(test).expr), head, self.call.at)
        return value

    def marked(self) -> Typed:
        """The operand's plain accesses get the annotation."""
        outer, self.code.plain = self.code.plain, _tags(self.call.annotations)
        value = self.code.value(self.call.arguments[0])
        self.code.plain = outer
        return value

    def warn(self) -> Typed:
        wrong = apply("!=", self.code.value(self.call.arguments[0]).expr, 0)
        self.code.emit(Assert(apply("!", wrong), self.site))
        return Typed(wrong, BOOL)

    def modify(self) -> Typed | None:
        """__atomic_op gives nothing, __atomic_fetch_op the old value and __atomic_op_return the new."""
        target, operation, operand = self.call.arguments
        operator = operation.name if isinstance(operation, syntax.Name) else ""
        if operator not in ("+", "-", "&", "|", "^", "&~"):
            raise ParseError(operation.at, "expected one of the operators + - & | ^ &~")
        cell, (value,) = pointee_and_values(self.code, (target, operand))
        if operator == "&~":
            mask = Typed(convert(value, cell.type), cell.type)
            operator, value = "&", calculate("^", mask, Typed(-1, INT), INT)
        register, old = self.code.receive(cell)
        new = modified(old, operator, value)
        self._update(register, cell, new)
        self.code.require_exact(operator, old, value, self.call.at)
        if self.call.name == "__atomic_op":
            return None
        return old if self.call.name == "__atomic_fetch_op" else Typed(new, cell.type)

    def add_unless(self) -> Typed:
        cell, (value, limit) = pointee_and_values(self.code, self.call.arguments)
        register, old = self.code.receive(cell)
        adds = apply("!=", old.expr, convert(limit, cell.type))
        self._update(register, cell, modified(old, "+", value), adds)
        self.code.require_exact("+", old, value, self.call.at)
        return old if "fetch" in self.call.name else Typed(adds, BOOL)

    def lock(self) -> None:
        self.code.emit(*self._acquisition(self._address()))

    def unlock(self) -> None:
        self.code.emit(Effect(frozenset({"UL"}), self.site, self._address()))

    def test_lock(self) -> Typed:
        """__trylock and __islocked may go either way: the model then finds what each event read from."""
        code, address = self.code, self._address()
        choice, result = code.fresh(), code.fresh()
        success: list[Op]
        if self.call.name == "__trylock":
            success = [TRIES, *self._acquisition(address), Assign(result, 1)]
            failure = Effect(frozenset({"LF"}), self.site, address, 0, result)
        else:
            success = [Effect(frozenset({"RL"}), self.site, address, 1, result)]
            failure = Effect(frozenset({"RU"}), self.site, address, 0, result)
        code.emit(Choose(choice, 0, 1))
        code.if_else(choice, self.call.at, lambda: code.emit(*success), lambda: code.emit(failure))
        return Typed(result, BOOL)

    def srcu(self) -> Typed:
        cell, values = pointee_and_values(self.code, self.call.arguments)
        value = values[0].expr if values else None
        result: Expr = 0
        if self.call.annotations == ("srcu-lock",):
            self.code.emit(Assign(SRCU_COOKIE, apply("+", SRCU_COOKIE, SRCU_STEP)))
            value = result = self.code.save(SRCU_COOKIE)
        self.code.emit(Effect(_tags(self.call.annotations, "SRCU"), self.site, cell.expr, value))
        return Typed(result, INT)

    def _in_memory(self, meaning: object) -> Cell:
        if not isinstance(meaning, Cell):
            raise ParseError(self.call.arguments[0].at, "expected a location in memory, such as *x")
        return meaning

    def _address(self) -> Expr:
        return pointee_and_values(self.code, self.call.arguments)[0].expr

    def _fence(self, *annotations: str) -> None:
        self.code.emit(Effect(_tags(annotations, "F"), self.site))

    def _acquisition(self, address: Expr) -> list[Op]:
        return [Effect(frozenset({tag}), self.site, address) for tag in ("LKR", "LKW")]

    def _update(self, old: Register, cell: Cell, new: Expr, when: Expr = 1) -> None:
        """A read and a write joined by rmw. In a .def file before lkmmv2, 'mb is a fence on each side."""
        name, given = self.call.name, self.call.annotations
        read = write = failed = given
        fenced = False
        if not (self.macros and self.macros.lkmmv2):
            read = write = failed = ("once",)
            if name == "__atomic_op":
                read = ("noreturn",)
            elif given == ("mb",) and not self.macros:
                read = write = given
            elif given == ("mb",) or name.endswith("add_unless"):
                fenced = True
            elif given == ("acquire",):
                read = given
            elif given == ("release",):
                write = given
        tags = _tags(read, "RMW"), _tags(failed, "RMW"), _tags(write, "RMW")
        code = self.code
        if not fenced:
            code.emit(Update(old, cell.expr, new, when, *tags, self.site))
            return
        # A failure has no fences, so the outcome is guessed before the first and checked afterwards.
        succeeds: Expr = 1
        if when != 1:
            succeeds = code.fresh()
            code.emit(Choose(succeeds, 0, 1))
        self._fence_if(succeeds)
        code.emit(Update(old, cell.expr, new, apply("&&", succeeds, when), *tags, self.site))
        if when != 1:
            code.emit(Assume(apply("==", succeeds, when), WRONG_GUESS))
        self._fence_if(succeeds)

    def _fence_if(self, test: Expr) -> None:
        with self.code.only_if(test, self.call.at):
            self._fence("mb")


# The method, and the least and greatest number of arguments.
PRIMITIVES: dict[str, tuple[Callable[[Kernel], Typed | None], int, int]] = {
    "__load": (Kernel.load, 1, 1),
    "__store": (Kernel.store, 2, 2),
    "__fence": (Kernel.fence, 0, 0),
    "__xchg": (Kernel.exchange, 2, 2),
    "__cmpxchg": (Kernel.compare_exchange, 3, 3),
    "__atomic_op": (Kernel.modify, 3, 3),
    "__atomic_op_return": (Kernel.modify, 3, 3),
    "__atomic_fetch_op": (Kernel.modify, 3, 3),
    "__atomic_add_unless": (Kernel.add_unless, 3, 3),
    "__lock": (Kernel.lock, 1, 1),
    "__unlock": (Kernel.unlock, 1, 1),
    "__trylock": (Kernel.test_lock, 1, 1),
    "__islocked": (Kernel.test_lock, 1, 1),
    "__srcu": (Kernel.srcu, 1, 2),
    # herd7 lacks the rest.
    "__atomic_fetch_add_unless": (Kernel.add_unless, 3, 3),
    "__try_cmpxchg": (Kernel.try_compare_exchange, 3, 3),
    "__cond_load": (Kernel.wait, 2, 2),
    "__marked": (Kernel.marked, 1, 1),
    "__warn": (Kernel.warn, 1, 1),
}
