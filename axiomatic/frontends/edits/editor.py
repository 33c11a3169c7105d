"""What can be done to a program's text: where fences can go, and which orders it has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from axiomatic.frontends.edits.patch import Edit, Patch
from axiomatic.frontends.edits.sites import Orders, OrderSite, order_edits
from axiomatic.program.program import Program


class Slot(NamedTuple):
    """A place in the source where an instruction can go: before a statement, or before a load inside one."""

    offset: int
    inner: bool = False
    after: int = 0  # If it follows a statement instead, that statement's offset.
    file: int = 0  # Among those of a C program.
    site: int = -1  # If it is the place of a memory order instead, its index in `Editor.sites`.


class Editor(ABC):
    """Knows the syntax of one format."""

    blank = "0;"  # A statement that does nothing.
    unreached = 0  # The number of orders that are no sites because nothing calls their functions.

    def __init__(self, program: Program) -> None:
        self.program, self.text = program, program.source.text

    @abstractmethod
    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        """Those at one offset take effect in the order given."""

    @cached_property
    def sites(self) -> Sequence[OrderSite]:
        return ()

    def patches(self, additions: Mapping[Slot, Sequence[str]], orders: Orders, trial: bool) -> list[Patch]:
        """One for each file. The input's comes first. In a `trial`, a dropped fence leaves a statement."""
        return [self.patch(additions, self.sites, orders, trial)]

    def patch(
        self, additions: Mapping[Slot, Sequence[str]], sites: Sequence[OrderSite], orders: Orders, trial: bool
    ) -> Patch:
        changes = order_edits(self.text, sites, orders, self.blank if trial else None)
        return Patch(self.program.source, [*(self.edits(additions) if additions else ()), *changes])

    def can_precede(self, load: int) -> bool:
        """Whether the load at this offset has an inner slot."""
        return False

    def indentation(self, offset: int) -> str | None:
        """What precedes `offset` on its line, if that is blank."""
        before = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return None if before.strip() else before

    def before(self, offset: int, additions: Sequence[str]) -> Edit:
        """Puts each addition on a line of its own, unless what follows does not begin one."""
        indent = self.indentation(offset)
        if indent is None:
            return Edit(offset, "".join(f"{addition} " for addition in additions))
        return Edit(offset - len(indent), "".join(f"{indent}{addition}\n" for addition in additions))
