"""A straight litmus test with one outcome, and the words that a language has for it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

LOCATIONS = "xyzabcde"
DEPENDENCIES = ("addr", "data", "ctrl")
Row: TypeAlias = tuple[str, str, str]  # The fields of a Form, with spaces between its powers.


class Form(NamedTuple):
    """One instruction. It is weaker than another if its powers are among the other's.

    An access has `r` if it reads and `w` if it writes, `acq` and `rel` for its order, and so on.
    """

    powers: frozenset[str]
    name: str  # Its part in a test's name.
    text: str

    @property
    def reads(self) -> bool:
        return "r" in self.powers

    @property
    def writes(self) -> bool:
        return "w" in self.powers

    def steps_down(self, others: Iterable["Form"]) -> list["Form"]:
        weaker = [other for other in others if other.powers < self.powers]
        return [form for form in weaker if not any(form.powers < other.powers for other in weaker)]


def forms(*rows: Row) -> tuple[Form, ...]:
    return tuple(Form(frozenset(powers.split()), name, text) for powers, name, text in rows)


class Access(NamedTuple):
    form: Form | None  # None leaves only the fence and the branches before it.
    location: int
    written: int = 0
    read: int | None = None  # What the outcome asks it to read, if anything.
    fence: Form | None = None  # Before it, and after its branches.
    # The earlier reads of its thread on which it depends, by their positions.
    addr: tuple[int, ...] = ()
    data: tuple[int, ...] = ()
    ctrl: tuple[int, ...] = ()


class Test(NamedTuple):
    threads: tuple[tuple[Access, ...], ...]
    finals: tuple[tuple[int, int], ...] = ()  # Locations, each with the value that it must end with.

    @property
    def locations(self) -> list[int]:
        return sorted({access.location for thread in self.threads for access in thread})


class Language(NamedTuple):
    name: str
    accesses: tuple[Form, ...]  # The first of each kind is the plain one.
    fences: tuple[Form, ...]
    dependencies: Sequence[str]
    printed: Callable[[Test, str], str]  # It takes the test's name.


def condition(test: Test, registers: Iterable[str]) -> str:
    """`registers` are the terms for those."""
    terms = [*registers, *(f"{LOCATIONS[location]}={value}" for location, value in test.finals)]
    return "exists (" + (" /\\ ".join(terms) or "true") + ")\n"
