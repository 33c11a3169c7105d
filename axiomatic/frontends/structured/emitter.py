"""The operations of one thread, as they are being written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from axiomatic.program.expressions import Address, Apply, Expr, Register, apply
from axiomatic.program.ops import FORK, JOIN, NEXT, WITH_EVENTS, Assert, Assign, Fault, Jump, Label, Op
from axiomatic.support.clock import tick
from axiomatic.support.limits import MAX_DEPTH, MAX_STEPS
from axiomatic.support.parsing import ParseError


def negate(test: Expr) -> Expr:
    """A condition that holds when `test` does not. It need not be 0 or 1."""
    return test.operands[0] if isinstance(test, Apply) and test.operator == "!" else apply("!", test)


def truth(test: Expr) -> bool | None:
    """Whether a condition holds, if that is known before the program runs."""
    return test != 0 if isinstance(test, int | Address) else None


def _has_events(ops: list[Op]) -> bool:
    return any(isinstance(op, WITH_EVENTS) for op in ops)


class Emitter:
    unsequenced = False  # Whether po leaves the operands of an operator unordered.
    scoped = False  # Whether a control dependency ends with the statement that branches.

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.sites: dict[tuple[int, int | None], int] = {}  # By offset and caller.
        self.caller: int | None = None  # The site of the call that is being inlined.
        self.labels: dict[str, None] = {}  # The user's, in order.
        self.origin = 0  # The offset that the `at` of nodes counts from.
        self.steps = 0
        self.depth = 0
        self._names = 0

    def enter(self, at: int) -> None:
        """Counts one level of recursion, which the caller takes off `depth` again."""
        self.depth += 1
        self.steps += 1
        if not self.steps % 1024:
            tick()
        if self.depth > MAX_DEPTH:
            raise ParseError(at, f"this is nested more than {MAX_DEPTH} deep")
        if self.steps > MAX_STEPS:
            raise ParseError(at, f"the program expands to more than {MAX_STEPS:,} terms")

    def spend(self, steps: int, at: int) -> None:
        """Counts work that is not a level of recursion."""
        self.steps += steps - 1
        self.enter(at)
        self.depth -= 1

    def emit(self, *ops: Op) -> None:
        self.ops += ops

    def site(self, at: int) -> int:
        return self.sites.setdefault((self.origin + at, self.caller), len(self.sites))

    @property
    def offsets(self) -> tuple[int, ...]:
        return tuple(offset for offset, _ in self.sites)

    def fresh(self, hint: str = "") -> str:
        """A name for a temporary or a label."""
        self._names += 1
        return f"${hint}{self._names}"

    def save(self, value: Expr) -> Expr:
        """`value` as it is now, whatever is assigned later."""
        if isinstance(value, int | Address):
            return value
        temporary: Register = self.fresh()
        self.emit(Assign(temporary, value))
        return temporary

    def jump(self, condition: Expr, label: str, at: int, scope: str | None = None) -> None:
        if condition != 0:
            self.emit(Jump(condition, label, self.site(at), scope if self.scoped else None))

    def land(self, label: str) -> None:
        """Places a label, unless all that would reach it is a jump from just before."""
        last = self.ops[-1] if self.ops else None
        if isinstance(last, Jump) and last.label == label and last.condition == 1:
            self.ops.pop()
        self.emit(Label(label))

    @contextmanager
    def only_if(self, test: Expr, at: int) -> Iterator[None]:
        end = self.fresh("end")
        self.jump(negate(test), end, at, end)
        yield
        self.emit(Label(end))

    def if_else(self, test: Expr, at: int, yes: Callable[[], None], no: Callable[[], None]) -> None:
        """`yes` and `no` emit the two arms."""
        otherwise, end = self.fresh("else"), self.fresh("end")
        self.jump(negate(test), otherwise, at, end)
        yes()
        self.jump(1, end, at, end)
        self.emit(Label(otherwise))
        no()
        self.emit(Label(end))

    def unsequence(self, start: int, middle: int) -> None:
        """Makes the operations from `start` to `middle` unordered with those after them."""
        if self.unsequenced and start < middle < len(self.ops):
            first, second = self.ops[start:middle], self.ops[middle:]
            if _has_events(first) and _has_events(second):
                self.ops[start:] = [FORK, *first, NEXT, *second, JOIN]

    def require(self, condition: Expr, at: int, fault: Fault) -> None:
        if not truth(condition):
            self.emit(Assert(condition, self.site(at), fault))

    def take(self, start: int) -> list[Op]:
        """Removes and returns the operations from `start` on."""
        taken = self.ops[start:]
        del self.ops[start:]
        return taken

    @contextmanager
    def switched_off(self) -> Iterator[None]:
        """Code lowered in here is checked for errors, and leaves no trace."""
        start, sites, labels, names = len(self.ops), len(self.sites), len(self.labels), self._names
        yield
        self.take(start)
        self._names = names
        while len(self.sites) > sites:
            self.sites.popitem()
        while len(self.labels) > labels:
            self.labels.popitem()
