"""The operations that a thread is made of.

An operation holds no position, only a `site`: an index into its thread's `sites`. So equal threads have
equal code, and work on one thread is shared by every test that contains it.

Tags are the names of the cat sets that an event belongs to. R, W and M are implied. A bell annotation is
spelled with its quote, as in 'once. C and .ax accesses carry a memory order (NA, RLX, CON, ACQ, REL,
ACQ_REL or SC; none for a bare .ax access), which targets/ compiles for the model.

Memory holds whatever was stored: front ends narrow and extend values themselves. `bits` serves only to
split mixed-size accesses, and is 0 where there can be none. One of 128 bits has its `upper` half apart.
In a program with an image, memory is bytes instead: an access is `bits` wide, a store drops the higher bits,
and a read is sign-extended.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from axiomatic.program.expressions import Expr, Register

T = TypeVar("T")
Tags: TypeAlias = frozenset[str]
Violation: TypeAlias = Literal["race", "memory", "arithmetic", "misuse"]  # The kinds of undefined behaviour.
_READ, _WRITE = frozenset({"M", "R"}), frozenset({"M", "W"})


def _by_kind(kind: type[T]) -> type[T]:
    """Named tuples of different types are equal if their fields are. Operations must not be."""
    kind.__eq__ = lambda op, other: type(other) is kind and tuple.__eq__(op, other)  # type: ignore
    kind.__ne__ = object.__ne__  # type: ignore
    return kind


@_by_kind
class Assign(NamedTuple):
    target: Register
    value: Expr


@_by_kind
class Choose(NamedTuple):
    """Sets `target` to any integer from `low` to `high`, both included."""

    target: Register
    low: int
    high: int


MAY_SUCCEED = "$may-succeed"  # The target of the choice that is 0 when a weak update fails for no reason.


@_by_kind
class Load(NamedTuple):
    target: Register
    address: Expr
    tags: Tags
    site: int
    bits: int = 0
    reserves: bool = False  # A load-linked.
    # It only moves bits, as of a bit-field's neighbours or a struct's padding, so they may be uninitialised.
    lenient: bool = False
    upper_target: Register | None = None
    indivisible: bool = False  # It is atomic in a C program, which its tags no longer tell on hardware.


@_by_kind
class Store(NamedTuple):
    address: Expr
    value: Expr
    tags: Tags
    site: int
    bits: int = 0
    indivisible: bool = False


@_by_kind
class StoreConditional(NamedTuple):
    """Sets `target` to 1 if it stores, else to 0. It may always fail, and either way ends the reservation."""

    target: Register
    address: Expr
    value: Expr
    tags: Tags
    site: int
    bits: int = 0
    taints: bool = False  # Whether `target` depends on the store, as on RISC-V.
    upper_value: Expr | None = None


@_by_kind
class Update(NamedTuple):
    """Atomically reads into `target` and, if `condition` holds, writes `value`.

    `address` is evaluated first; `condition` and `value` see the new `target`.
    """

    target: Register
    address: Expr
    value: Expr
    condition: Expr
    tags: Tags  # Of the read, when the write happens.
    failure_tags: Tags  # Of the read, when it does not.
    write_tags: Tags | None  # Of a separate write event, joined by rmw; None for one event in both R and W.
    site: int
    bits: int = 0
    exclusive: bool = False  # It is a loop of load-linked and store-conditional, so its pair is not in amo.
    controls: bool = False  # Later events depend on its write by ctrl, as after such a loop on RISC-V.
    upper_target: Register | None = None
    upper_value: Expr | None = None
    branches: bool = False  # Its write depends on its read by ctrl, as in a loop that compares the two.


@_by_kind
class Effect(NamedTuple):
    """An event that takes no part in rf: a fence (tagged F), a flush, a kernel lock operation.

    `target`, if any, receives `value` and depends on the event.
    """

    tags: Tags
    site: int
    address: Expr | None = None
    value: Expr | None = None
    target: Register | None = None


FLUSHES = frozenset({"FLUSH", "FLUSHOPT"})


@_by_kind
class Label(NamedTuple):
    name: str


@_by_kind
class Jump(NamedTuple):
    """Goes to `label` if `condition` is not 0. A backward jump makes a loop.

    Later events depend on the condition by ctrl: all of them, or in C those before the label `scope`.
    """

    condition: Expr
    label: str
    site: int
    scope: str | None = None


@_by_kind
class Assume(NamedTuple):
    """Blocks the thread for ever unless `condition` holds."""

    condition: Expr
    site: int


WRONG_GUESS = -1  # The site of an assumption that only checks a guess. No execution fails it.


class Fault(NamedTuple):
    """An error in the program. Without a `violation` it is defined, but beyond what is modelled."""

    violation: Violation | None
    message: str


# It also follows each call that cannot return.
UNREACHABLE = Fault("misuse", "control reaches a place that the program says is unreachable")


@_by_kind
class Assert(NamedTuple):
    """The user's assertion or, with a `fault` such as division by zero, an error in the program."""

    condition: Expr
    site: int
    fault: Fault | None = None


@_by_kind
class Statement(NamedTuple):
    """The start of a source statement, instruction or automaton state: where a fence can be inserted."""

    site: int


@_by_kind
class Mark(NamedTuple):
    """A hint for unrolling, with no effect when run."""

    kind: str


BODY = Mark("body")  # Follows a while loop's test: a bound cuts the loop here, as in herd7.
TRIES = Mark("tries")  # Comes before the events by which spin_trylock() takes a lock: it does not wait.
# First in the code, for a model that asks for register events: what counts as one instruction.
BY_STATEMENT, BY_OPERATION = Mark("statements"), Mark("operations")
# Around and between the operands of a C operator, whose events po does not order.
FORK, NEXT, JOIN = Mark("fork"), Mark("next"), Mark("join")


def past_mark(mark: Mark, before: int, saved: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """What a mark does to the mask of the events that are po-before, and to a stack of such masks."""
    if mark == FORK:
        return before, (*saved, before)
    if mark == NEXT:
        return saved[-1], (*saved[:-1], before)
    return (before | saved[-1], saved[:-1]) if mark == JOIN else (before, saved)


# The rest occur only in a program with an image (program/image.py).


@_by_kind
class Call(NamedTuple):
    """Runs the function at the address `callee`, with registers of its own. An aggregate takes several."""

    targets: tuple[Register, ...]
    callee: Expr
    arguments: tuple[Expr, ...]
    site: int


@_by_kind
class Return(NamedTuple):
    """Also frees what the function has allocated on the stack. The outermost one ends the thread."""

    values: tuple[Expr, ...]
    site: int


Service: TypeAlias = Literal[
    "stack",  # (size): the address of an object that lasts until the function returns.
    "heap",  # (size, zeroed): the address of an object that lasts until it is freed.
    "free",  # (address), which is not null.
    "protect",  # (hazard pointer, address): this thread may now access that object, even if it is retired.
    "retire",  # (address): as "free", except for protected accesses.
    "size",  # (address): the size of the heap object that starts there.
    "copy",  # (to, from, size), as memmove. Uninitialised bytes stay so.
    "fill",  # (to, byte, size), as memset.
    "thread-local",  # (address of a thread-local global): the address of this thread's instance.
    "self",  # The address of this thread's control block.
    "child",  # The address of the control block of the next thread that this one will spawn.
    "spawn",  # (function, argument, argument): starts that thread. It orders nothing.
    "joining",  # (control block): comes before a wait for that thread's end. If it gives 1, skip the wait.
    "joined",  # (control block): says that this thread has waited for that one's end.
    "identify",  # Says that the program can tell equal threads apart.
    "exit",  # Ends this thread, and frees its stack.
    "halt",  # Ends the program without a failure, as exit does.
    "sample",  # Says that the next choice has only some of the possible values, so nothing can be proved.
    "seeded",  # Says that the program has asked for a fixed sequence of random numbers. A verdict tells so.
    "futile",  # Says that the iteration which ends here has had no effect, so the thread need not go on.
    "passes",  # (number): the thread is at that place of the source, where a fence could go.
    # (address, or 0 for a register): 1 if the model sees machine code, and a compiler may write there
    # unconditionally, to save a branch.
    "converts",
    "arriving",  # (barrier's counter): 1 if the order of its updates is taken not to matter.
    "leaving",  # (barrier's counter, its number of threads, whether this one came last): gives the third.
    "hangs-matter",  # 1 if the search is for hangs, else 0.
    # (mutex): the thread holds the mutex, and will now wait on a condition variable. If it was in this very
    # state at its last such request, and has written only to the mutex since, then it woke up for nothing:
    # the execution is dropped, as no hang and no cut, since the one in which it slept on does all the same.
    "waiting",
    "trying",  # (mutex): the thread will not wait for it. It could count such wake-ups, so none is dropped.
]


@_by_kind
class Request(NamedTuple):
    """Asks for something that a C run-time library cannot do by accesses alone."""

    service: Service
    target: Register | None
    operands: tuple[Expr, ...]
    site: int


Op: TypeAlias = (
    Assign | Choose | Load | Store | StoreConditional | Update | Effect
    | Label | Jump | Assume | Assert | Statement | Mark | Call | Return | Request
)  # fmt: skip

WithEvents: TypeAlias = Load | Store | StoreConditional | Update | Effect
WITH_EVENTS = (Load, Store, StoreConditional, Update, Effect)


def address_of(op: Op) -> Expr | None:
    return op.address if isinstance(op, WITH_EVENTS) else None


def tags_of(op: Op) -> Tags:
    return op.tags if isinstance(op, WITH_EVENTS) else frozenset()


def site_of(op: Op) -> int | None:
    return None if isinstance(op, (Assign, Choose, Label, Mark)) else op.site


def target_of(op: Op) -> Register | None:
    sets = isinstance(op, (Assign, Choose, Load, StoreConditional, Update, Effect, Request))
    return op.target if sets else None  # type: ignore[union-attr]


def value_of(op: Op) -> Expr | None:
    return op.value if isinstance(op, (Assign, Store, StoreConditional, Update, Effect)) else None


def condition_of(op: Op) -> Expr | None:
    return op.condition if isinstance(op, (Update, Jump, Assume, Assert)) else None


class Code:
    """A thread's operations. It hashes by identity, which makes it a cheap key for caches."""

    __slots__ = ("labels", "ops")

    def __init__(self, ops: Iterable[Op]) -> None:
        self.ops = tuple(ops)
        self.labels = {op.name: index for index, op in enumerate(self.ops) if isinstance(op, Label)}


@lru_cache(maxsize=4096)
def streams(code: Code) -> bool:
    """Whether the code has a non-temporal store."""
    return any(isinstance(op, Store) and "NT" in op.tags for op in code.ops)


@lru_cache(maxsize=4096)
def jumps_back(code: Code) -> bool:
    return any(isinstance(op, Jump) and code.labels[op.label] <= pc for pc, op in enumerate(code.ops))


def outcomes(op: Op) -> list[tuple[Tags, ...]]:
    """The sequences of events that an operation may give."""
    if isinstance(op, Load | Store):
        return [(op.tags | (_READ if isinstance(op, Load) else _WRITE),)]
    if isinstance(op, StoreConditional):
        return [(), (op.tags | _WRITE,)]
    if not isinstance(op, Update):
        return [(op.tags,)] if isinstance(op, Effect) else [()]
    whole = op.tags | _READ | _WRITE | {"RMW"}
    success = (whole,) if op.write_tags is None else (op.tags | _READ, op.write_tags | _WRITE)
    may_fail = not (isinstance(op.condition, int) and op.condition)
    return [success, (op.failure_tags | _READ,)] if may_fail else [success]
