"""The operations of one thread, as they are being written."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import overload

from axiomatic.errors import Source, Span
from axiomatic.parsing import ParseError
from axiomatic.program.expressions import Address, Apply, Expr, Register, apply
from axiomatic.program.ops import Assert, Assign, Jump, Label, Op

MAX_THREADS = 1024
MAX_DEPTH = 128  # Of statements, expressions, calls and macros together.
MAX_STEPS = 200_000  # Syntax nodes in a thread once calls and macros are expanded.


class Sites(Sequence[Span]):
    """Offsets that become spans on demand, since few are ever shown."""

    def __init__(self, source: Source, offsets: Sequence[int], start: int = 0) -> None:
        self.source, self.offsets, self.start = source, offsets, start

    def __len__(self) -> int:
        return len(self.offsets)

    @overload
    def __getitem__(self, index: int) -> Span: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Span]: ...
    def __getitem__(self, index: int | slice) -> Span | Sequence[Span]:
        if isinstance(index, slice):
            return Sites(self.source, self.offsets[index], self.start)
        return self.source.span(self.start + self.offsets[index])


def negate(test: Expr) -> Expr:
    """A condition that holds when `test` does not. It need not be 0 or 1."""
    return test.operands[0] if isinstance(test, Apply) and test.operator == "!" else apply("!", test)


def truth(test: Expr) -> bool | None:
    """Whether a condition holds, if that is known before the program runs."""
    return test != 0 if isinstance(test, int | Address) else None


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    from difflib import get_close_matches

    spellings = {other.lower(): other for other in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""


class Emitter:
    scoped = False  # Whether a control dependency ends with the statement that branches.

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.sites: dict[int, int] = {}  # By offset.
        self.labels: dict[str, None] = {}  # The user's, in order.
        self.origin = 0  # The offset that the `at` of nodes counts from.
        self.steps = 0
        self.depth = 0
        self._names = 0

    def enter(self, at: int) -> None:
        """Counts one level of recursion, which the caller takes off `depth` again."""
        self.depth += 1
        self.steps += 1
        if self.depth > MAX_DEPTH:
            raise ParseError(at, f"this is nested more than {MAX_DEPTH} deep")
        if self.steps > MAX_STEPS:
            raise ParseError(at, f"this thread expands to more than {MAX_STEPS:,} terms")

    def emit(self, *ops: Op) -> None:
        self.ops += ops

    def site(self, at: int) -> int:
        return self.sites.setdefault(self.origin + at, len(self.sites))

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

    def require(self, condition: Expr, at: int, fault: str) -> None:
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
