"""The operations that a thread is made of.

An operation holds no position, only a `site`: an index into its thread's `sites`. So equal threads have
equal code, and work on one thread is shared by every test that contains it.

Tags are the names of the cat sets that an event belongs to. R, W and M are implied. A bell annotation is
spelled with its quote, as in 'once. C and .ax accesses carry a memory order (NA, RLX, CON, ACQ, REL,
ACQ_REL or SC; none for a bare .ax access), which `mappings` compiles for the model.

Memory holds whatever was stored: front ends narrow and extend values themselves. `bits` serves only to
refuse mixed-size tests, and is 0 where that cannot happen.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from axiomatic.program.expressions import Expr, Register

Tags: TypeAlias = frozenset[str]


class Assign(NamedTuple):
    target: Register
    value: Expr


class Choose(NamedTuple):
    """Sets `target` to any integer from `low` to `high`, both included."""

    target: Register
    low: int
    high: int


class Load(NamedTuple):
    target: Register
    address: Expr
    tags: Tags
    site: int
    bits: int = 0
    reserves: bool = False  # A load-linked.


class Store(NamedTuple):
    address: Expr
    value: Expr
    tags: Tags
    site: int
    bits: int = 0


class StoreConditional(NamedTuple):
    """Sets `target` to 1 if it stores, else to 0. It may always fail, and either way ends the reservation."""

    target: Register
    address: Expr
    value: Expr
    tags: Tags
    site: int
    bits: int = 0
    taints: bool = False  # Whether `target` depends on the store, as on RISC-V.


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


class Label(NamedTuple):
    name: str


class Jump(NamedTuple):
    """Goes to `label` if `condition` is not 0. A backward jump makes a loop.

    Later events depend on the condition by ctrl: all of them, or in C those before the label `scope`.
    """

    condition: Expr
    label: str
    site: int
    scope: str | None = None


class Assume(NamedTuple):
    """Blocks the thread for ever unless `condition` holds."""

    condition: Expr
    site: int


WRONG_GUESS = -1  # The site of an assumption that only checks a guess. No real thread blocks there.


class Assert(NamedTuple):
    """The user's assertion or, with a `fault` such as "division by zero", an error in the program."""

    condition: Expr
    site: int
    fault: str | None = None


class Statement(NamedTuple):
    """The start of a source statement, instruction or automaton state: where a fence can be inserted."""

    site: int


class Mark(NamedTuple):
    """A hint for unrolling, with no effect when run."""

    kind: str


BODY = Mark("body")  # Follows a while loop's test: a bound cuts the loop here, as in herd7.
# Around and between the operands of a C operator, whose events po does not order.
FORK, NEXT, JOIN = Mark("fork"), Mark("next"), Mark("join")

Op: TypeAlias = (
    Assign | Choose | Load | Store | StoreConditional | Update | Effect
    | Label | Jump | Assume | Assert | Statement | Mark
)  # fmt: skip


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
