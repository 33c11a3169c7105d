"""A linked C or C++ program: its functions and globals, in one address space.

A pointer is a plain integer that holds an object's number and an offset, so it survives casts and tag bits.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from axiomatic.program.expressions import Register
from axiomatic.program.ops import Code
from axiomatic.support.errors import Span

MAX_OBJECT = 1 << 23  # Bytes. An object starts in the middle of a range twice as long.
FIRST_DYNAMIC = 1 << 20  # Globals and functions have the numbers below this.
CONTROL_BLOCK = 64  # The bytes, zero at first, in which the library keeps what it knows of a thread.
_LOWEST = 1 << 46  # Programs may use the top 16 bits of a pointer, and small integers are no pointers.
# The library's functions that synchronise. What they access is their own affair.
ROUTINE = re.compile(
    r"(pthread|thrd|mtx|cnd|sem|tss|__cxa_guard|spin|synchronize|__VERIFIER|__LKMM_SPIN)_|(call_once|syscall)$"
)


def address_of_object(number: int) -> int:
    return _LOWEST + (2 * number + 1) * MAX_OBJECT


def object_number(address: int) -> int:
    """The object that an address is in or near. It need not exist."""
    return (address - _LOWEST) // (2 * MAX_OBJECT)


Storage: TypeAlias = Literal["global", "constant", "thread-local", "function", "stack", "heap", "control"]


class Allocation(NamedTuple):
    """An object. One that is made at run time is known by who made it, and not by when."""

    number: int
    storage: Storage
    size: int
    name: str = ""  # Of a global, a thread-local or a function, as the source has it.
    initial: int | None = 0  # Its bytes as one little-endian number; None if they are uninitialised.
    site: int = -1  # Where a stack or heap object was allocated.
    calls: tuple[int, ...] = ()  # The sites of the calls that led there, outermost first.
    template: int = -1  # For a thread's instance of a thread-local, the number of the global.
    # The thread that made or owns it: () is main, and (0, 2) the third child of main's first child.
    thread: tuple[int, ...] = ()


class Function(NamedTuple):
    name: str
    parameters: tuple[Register, ...]
    code: Code  # Every path ends in a Return, or in an assertion that fails.
    # With `...`, the register that points to the further arguments: 8 bytes each, in a stack object.
    rest: Register | None = None


class Image(Protocol):
    """Functions are translated when they are first called, so `sites` grows."""

    @property
    def sites(self) -> Sequence[Span]:
        """One table for all functions and threads."""

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files that it was made from, headers included."""

    @property
    def translated(self) -> tuple[int, ...]:
        """The functions so far. Another image that is asked for them in this order has the same sites."""

    @property
    def uses_kernel(self) -> bool:
        """Whether the user's code has one of the kernel's primitives."""

    def allocation(self, number: int) -> Allocation | None:
        """The global or function with this number."""

    def function(self, number: int) -> Function:
        """For an allocation that is a function. One that has no definition refuses the program when run."""

    def function_name(self, site: int) -> str:
        """The source's name for the function that a site is in."""

    def is_library(self, site: int) -> bool:
        """Whether a site is in our run-time library or a system header, and so not the user's own."""

    def expression(self, site: int) -> str | None:
        """What an access names in the source, such as `node->next`."""

    def place(self, allocation: Allocation, offset: int, size: int) -> tuple[str, str]:
        """The name of an object's variable or type, and of its part: such as `queue` and `.slots[2]`."""


def library_sites(image: Image, sites: tuple[int, ...]) -> tuple[int, ...]:
    """Of a stack of calls, those that follow the innermost of the user's."""
    return sites[max((n + 1 for n, site in enumerate(sites) if not image.is_library(site)), default=0) :]


def routine_in(image: Image, sites: tuple[int, ...]) -> str | None:
    """The function, such as pthread_mutex_lock, in which the library synchronises for the user."""
    return next(filter(ROUTINE.match, map(image.function_name, library_sites(image, sites))), None)
