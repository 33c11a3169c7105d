"""A whole program: threads, shared memory, and what is asked of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from axiomatic.program.expressions import Address, Expr, Register, Value
from axiomatic.program.ops import Code, Fault, Op, jumps_back
from axiomatic.support.errors import Source, Span

if TYPE_CHECKING:
    from axiomatic.program.image import Image
    from axiomatic.program.placement import Placement

Quantifier: TypeAlias = Literal["exists", "~exists", "forall", "never"]


class Thread(NamedTuple):
    name: str
    code: Code
    registers: tuple[tuple[Register, Value], ...]  # Initial values; other registers start at 0.
    sites: Sequence[Span]
    callers: Sequence[int | None] = ()  # For each site in an inlined function, the site of the call.

    def calls_to(self, site: int) -> tuple[Span, ...]:
        caller = self.callers[site] if 0 <= site < len(self.callers) else None
        return () if caller is None else (self.sites[caller], *self.calls_to(caller))


class Variable(NamedTuple):
    """A shared variable. Its cells are at offsets 0, `stride`, 2 * `stride` and so on."""

    initial: tuple[Value, ...] = (0,)
    stride: int = 1
    array: bool = False
    members: tuple[str, ...] = ()  # Of a struct, the name of each cell.


NO_CELLS = Variable(())  # What a label points to: code cannot be read or written.


class Observable(NamedTuple):
    """What a name in a condition stands for.

    `of` is a memory cell when `thread` is None. Otherwise it is an expression over that thread's registers
    or, if `label` is set, unused: the value is 1 while the thread's next statement has that label.
    """

    thread: int | None
    of: Expr
    bits: int = 64  # The value prints and compares at this width.
    signed: bool = True
    label: str | None = None
    whole: bool = False  # It is an element of an array that a state line shows whole, as x={1,2}.


class Property(NamedTuple):
    """`never` speaks of any moment, and the other quantifiers of final states."""

    quantifier: Quantifier
    condition: Expr  # Its registers are keys of `Program.observables`.
    text: str  # The condition as herd7's log spells it, without the quantifier and outer parentheses.
    fault: tuple[Span, Fault] | None = None  # What breaking it means, if it is one of `property_faults`.


class Bytewise(NamedTuple):
    """What an architecture says of the bytes of an access."""

    big_endian: bool = False
    atomic_within: int = 1  # A misaligned access is still atomic inside an aligned block of so many bytes.
    aligns: bool = True  # Only a plain access may be misaligned.


class Program(NamedTuple):
    name: str
    language: str  # C, ax, automata, or an architecture as a litmus test names it.
    source: Source
    threads: tuple[Thread, ...]
    variables: Mapping[str, Variable]
    observables: Mapping[str, Observable]  # By their name in a state line, such as 0:EAX or [x].
    shown: tuple[str, ...] = ()  # The observables of a state line, in order.
    properties: tuple[Property, ...] = ()
    filter: Expr = 1
    warnings: tuple[str, ...] = ()
    defines: tuple[tuple[str, int], ...] = ()  # The constants that were overridden, for parsing it again.
    lines: tuple[tuple[Address, ...], ...] = ()  # Cells that share a cache line. Any other has its own.
    volatile: frozenset[str] = frozenset()  # The variables that a crash resets.
    crash_claims: tuple[Property, ...] = ()  # `never crashed`. Their registers are cells, as spelled.
    recovery: "Program | None" = None  # Runs alone after each crash.
    property_faults: tuple[Property, ...] = ()  # Claims that evaluating the properties makes no error.
    # The functions and globals of a C program. Its one thread calls `main`, and it has no `variables`.
    image: "Image | None" = None
    bytewise: Bytewise | None = None  # Set once it is compiled for a model that sees accesses in pieces.
    placement: "Placement | None" = None  # Of a LISA test.
    variants: tuple[str, ...] = ()  # Of the model, which a litmus test asks for in its header,
    unroll: int | None = None  # and its bound for listing states.

    @property
    def asks_about_crashes(self) -> bool:
        return bool(self.crash_claims or self.recovery)

    @property
    def all_threads(self) -> tuple[Thread, ...]:
        """With the recovery thread."""
        return self.threads + (self.recovery.threads if self.recovery else ())

    @property
    def ops(self) -> Iterator[Op]:
        """Those of every thread but the recovery."""
        return (op for thread in self.threads for op in thread.code.ops)

    @property
    def has_loops(self) -> bool:
        return any(jumps_back(thread.code) for thread in self.threads)

    def with_code(self, rewrite: Callable[[Code], Iterable[Op]]) -> "Program":
        """Threads that shared their code still do."""
        codes = {code: Code(rewrite(code)) for code in {thread.code for thread in self.threads}}
        return self._replace(
            threads=tuple(thread._replace(code=codes[thread.code]) for thread in self.threads)
        )

    def cells(self, *names: str) -> list[Address]:
        """The cells of some variables or, by default, of all."""
        variables = ((name, self.variables[name]) for name in names or self.variables)
        return [Address(name, n * v.stride) for name, v in variables for n in range(len(v.initial))]

    def line(self, cell: Value) -> tuple[Value, ...]:
        """The cells of the cache line that `cell` is in."""
        return next((line for line in self.lines if cell in line), (cell,))

    def initial(self, address: Value) -> Value | None:
        """The first value of the cell at `address`, or None if there is no such cell."""
        if isinstance(address, int):
            return 0 if self.language == "automata" else None  # Their memory is all the integers.
        variable = self.variables.get(address.name)
        if variable is None:
            return None
        index, misaligned = divmod(address.offset, variable.stride)
        return variable.initial[index] if 0 <= index < len(variable.initial) and not misaligned else None

    def spell_pointer(self, value: Address) -> str:
        """One to a struct is also one to its first member."""
        is_struct = not value.offset and self.variables.get(value.name, Variable()).members
        return value.name if is_struct else self.spell(value)

    def spell(self, value: Value) -> str:
        """A value as users write it: 3, x or ring[1]."""
        if not isinstance(value, Address):
            return str(value)
        variable = self.variables.get(value.name, Variable())
        if 0 <= value.offset < len(variable.members):
            return f"{value.name}.{variable.members[value.offset]}"
        if variable.array and value.offset % variable.stride == 0:
            return f"{value.name}[{value.offset // variable.stride}]"
        return f"{value.name}{value.offset:+}" if value.offset else value.name
