"""Lowers declarations and control flow to labels and jumps."""

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from axiomatic.frontends.structured import syntax
from axiomatic.frontends.structured.emitter import negate, truth
from axiomatic.frontends.structured.expressions import Expressions, check_arity
from axiomatic.frontends.structured.places import Array, Local, Place
from axiomatic.frontends.structured.syntax import Expression, Node
from axiomatic.frontends.structured.types import INT, LONG, Type, Typed, convert, promote
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import BODY, Assert, Assume, Label, Statement
from axiomatic.support.parsing import ParseError


def initialisers(declarator: syntax.Declarator, length: int | None) -> list[Expression]:
    """One initial value for each cell. A list is padded with zeros, and a single value fills an array."""
    initial, cells = declarator.initial, length or 1
    given = initial.values if isinstance(initial, syntax.Elements) else (initial,) * cells if initial else ()
    if len(given) > cells:
        raise ParseError(given[cells].at, f"too many initial values for '{declarator.name}'")
    return [*given, *[syntax.Number(0, INT, declarator.at)] * (cells - len(given))]


class Statements(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.exits: dict[str, str] = {}  # The labels that break, continue and return go to.
        self.result: Local | None = None  # Where return leaves its value.
        self.in_macro = False  # No fence can be inserted between a macro's statements.
        self.gotos: dict[str, int] = {}  # An offset at which each label is wanted.
        self.loops = 0  # How many the current statement is in.
        self._counters: list[Local] = []
        self._switched: Type = INT
        self._cases: dict[Expr | None, str] | None = None
        self.used_exits: set[str] = set()

    @abstractmethod
    def declare(self, declarator: syntax.Declarator) -> Place | Array: ...

    def block(self) -> AbstractContextManager[None]:
        """Surrounds what is a scope in C."""
        return nullcontext()

    def has_entry(self, node: Node) -> bool:
        """Whether a jump from outside can land in `node`."""
        return False

    def statement(self, node: Node, labelled: bool = False) -> None:
        self.enter(node.at)
        start = len(self.ops)
        if not self.in_macro and (labelled or not isinstance(node, syntax.Block | syntax.Labelled)):
            self.emit(Statement(self.site(node.at)))
        match node:
            case syntax.Declaration():
                for declarator in node.declarators:
                    self._initialise(declarator)
            case syntax.Block():
                with self.block():
                    for inner in node.statements:
                        self.statement(inner)
            case syntax.If():
                body = len(self.ops)
                self._if(node)
                if len(self.ops) == body and not labelled:
                    self.take(start)
            case syntax.Loop():
                with self.block():
                    self._loop(node)
            case syntax.Range():
                self._range(node)
            case syntax.Switch():
                self._switch(node)
            case syntax.Case():
                self.take(start)
                self._case(node)
            case syntax.Labelled():
                self._labelled(node)
            case syntax.Leave():
                self._leave(node)
            case _:
                self.perform(node)
        self.depth -= 1

    def claim(self, call: syntax.Call) -> None:
        """`assert(e)` or `assume(e)`."""
        check_arity(call, 1)
        kind = Assert if call.name == "assert" else Assume
        self.emit(kind(self.value(call.arguments[0]).expr, self.site(call.at)))

    def array_length(self, declarator: syntax.Declarator, limit: int) -> int | None:
        if declarator.length is None:
            return None
        length = self.constant(declarator.length)
        if not 0 < length <= limit:
            raise ParseError(declarator.length.at, f"this array needs 1 to {limit:,} elements, not {length}")
        self.spend(length // 2, declarator.at)
        return length

    def finish(self) -> None:
        """Ends a thread or function: `return` comes here."""
        if self.exits["return"] in self.used_exits:
            self.land(self.exits["return"])

    def _initialise(self, declarator: syntax.Declarator) -> None:
        variable = self.declare(declarator)
        if declarator.initial is None:
            return
        if isinstance(variable, Array):
            places = [self.element(variable, index) for index in range(variable.length)]
        else:
            places = [variable]
        values = initialisers(declarator, len(places))
        if isinstance(declarator.initial, syntax.Elements):
            for place, node in zip(places, values, strict=True):
                self.write(place, self.value(node), declarator.at)
        else:
            value = self.value(declarator.initial)
            for place in places:
                value = self.write(place, value, declarator.at)

    def _if(self, node: syntax.If) -> None:
        test = self.value(node.test).expr
        known = truth(test)
        live, dead = (node.yes, node.no) if known else (node.no, node.yes)
        if known is not None and not (dead and self.has_entry(dead)):
            if dead:
                with self.switched_off():
                    self.statement(dead)
            if live:
                self.statement(live)
        elif node.no is None:
            with self.only_if(test, node.at):
                self.statement(node.yes)
        else:
            self.if_else(test, node.at, partial(self.statement, node.yes), partial(self.statement, node.no))

    def _loop(self, node: syntax.Loop, limit: tuple[Local, Expr] | None = None) -> None:
        """`limit` replaces the test by a counter and its last value."""
        if isinstance(node.first, syntax.Declaration):
            for declarator in node.first.declarators:
                self._initialise(declarator)
        elif node.first is not None:
            self.perform(node.first)
        head, again, end = self.fresh("loop"), self.fresh("continue"), self.fresh("end")

        def test() -> Expr:
            if limit is not None:
                return apply("<=", limit[0].register, limit[1])
            return 1 if node.test is None else self.value(node.test).expr

        def body() -> None:
            outer = self.exits
            self.exits = {**outer, "break": end, "continue": again}
            self.statement(node.body)
            if node.test and isinstance(node.body, syntax.Block) and node.body.end and not self.in_macro:
                self.emit(Statement(self.site(node.body.end)))  # A fence fits between the body and the test.
            self.exits = outer
            if again in self.used_exits:
                self.land(again)
            if node.step is not None:
                self.perform(node.step)

        self.emit(Label(head))
        self.loops += 1
        if node.tests_last:
            body()
            self.jump(test(), head, node.test.at if node.test else node.at, end)
        elif (condition := test()) == 0 and not self.has_entry(node.body):
            with self.switched_off():
                body()
        else:
            self.jump(negate(condition), end, node.at, end)
            self.emit(BODY)
            body()
            self.jump(1, head, node.at, end)
        self.loops -= 1
        self.emit(Label(end))

    def _range(self, node: syntax.Range) -> None:
        counter = self.place(node.counter)
        assert isinstance(counter, Local)  # The loop declares it.
        if counter in self._counters:
            raise ParseError(node.counter.at, f"'{node.counter.name}' already counts an enclosing loop")
        low, high = self.values((node.low, node.high))
        last = self.save(high.expr)
        self.write(counter, low, node.at)
        step = syntax.Assignment("+", node.counter, syntax.Number(1, INT, node.at), node.at)
        self._counters.append(counter)
        self._loop(syntax.Loop(None, node.body, node.at, step=step), (counter, last))
        self._counters.pop()

    def _switch(self, node: syntax.Switch) -> None:
        value = self.value(node.value)
        type = promote(value.type, value.type, self.least)
        end, start = self.fresh("end"), len(self.ops)
        outer = self.exits, self._cases, self._switched
        cases: dict[Expr | None, str] = {}
        self.exits, self._cases, self._switched = {**self.exits, "break": end}, cases, type
        self.statement(node.body)
        self.exits, self._cases, self._switched = outer
        body = self.take(start)
        for case, label in cases.items():
            if case is not None:
                self.jump(apply("==", value.expr, case), label, node.at, end)
        self.jump(1, cases.get(None, end), node.at, end)
        self.emit(*body, Label(end))

    def _case(self, node: syntax.Case) -> None:
        if self._cases is None:
            raise ParseError(node.at, "this case is not inside a switch")
        value: Expr | None = None
        if node.value is not None:
            value = convert(Typed(self.constant(node.value), LONG), self._switched)
        if value in self._cases:
            raise ParseError(node.at, "the switch already has this case")
        self._cases[value] = label = self.fresh("case")
        self.emit(Label(label))
        self.statement(node.statement)

    def _labelled(self, node: syntax.Labelled) -> None:
        if node.label in self.labels:
            raise ParseError(node.at, f"the label '{node.label}' occurs twice in one thread")
        self.labels[node.label] = None
        self.emit(Label(node.label))
        self.statement(node.statement, labelled=True)

    def _leave(self, node: syntax.Leave) -> None:
        if node.keyword == "goto":
            if not isinstance(node.operand, syntax.Name):  # A macro put it there.
                raise ParseError(node.at, "goto needs a label")
            label = node.operand.name
            self.gotos.setdefault(label, self.origin + node.operand.at)
        elif node.keyword in self.exits:
            label = self.exits[node.keyword]
            self.used_exits.add(label)
            if node.operand is not None and self.result is not None:
                self.write(self.result, self.value(node.operand), node.at)
            elif node.operand is not None:
                self.perform(node.operand)
        else:
            raise ParseError(node.at, f"this {node.keyword} is not inside a loop")
        self.jump(1, label, node.at)
