"""Places in a text that give a memory order, and the edits that give them another."""

from collections.abc import Callable, Mapping, Sequence
from sys import maxsize
from typing import Literal, NamedTuple, TypeAlias

from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.tokens import Call, Words
from axiomatic.program.orders import NOT_FOR_READS, NOT_FOR_WRITES, ORDER_NAMES

Orders: TypeAlias = Mapping[int, str]  # The order of each site that has another than it has in the source.
Role: TypeAlias = Literal["load", "store", "update", "failure", "fence"]
_INVALID: dict[Role, tuple[str, ...]] = {
    "load": NOT_FOR_READS,
    "failure": NOT_FOR_READS,
    "store": NOT_FOR_WRITES,
}
DROPPED = "dropped"


class Spelling(NamedTuple):
    """One piece of text. It gives an order by a `token`, by its `name`, or it is `implicit`."""

    form: Literal["token", "name", "implicit"]
    start: int
    end: int
    orders: tuple[str, ...]  # An implicit compare-exchange has two.
    words: Mapping[str, str]  # For each order that it can be given.
    edits: Callable[..., list[Edit]]  # It takes one word for each order.
    call: int | None = None  # Where the call starts that it belongs to.
    fence: "FenceStatement | None" = None

    def ranked(self, *words: str) -> list[tuple[int, Edit]]:
        """Where edits meet, as in `x = y`, the inner call must close first and the outer one open first.

        So closings rank below 0 by their starts, and openings far above by their ends. -1 is for a fence.
        """
        return [
            (maxsize - self.end if e.offset <= self.start else -2 - self.start, e) for e in self.edits(*words)
        ]


class FenceStatement(NamedTuple):
    start: int
    end: int
    is_needed: bool  # Some statement must stand there, as after an `if` or a label.


class OrderSite(NamedTuple):
    """One choice of an order, however many accesses share it."""

    file: int
    spelling: Spelling
    position: int  # Among the spelling's orders.
    roles: frozenset[Role]
    traced: bool  # It is known which events of an execution have their order from here.
    successes: tuple[int, ...] = ()  # The sites whose compare-exchanges have this one for their failure.

    @property
    def order(self) -> str:
        return self.spelling.orders[self.position]

    @property
    def choices(self) -> list[str]:
        """Weakest first. Compilers take consume for acquire, so it is never proposed."""
        invalid = {"CON", *(order for role in self.roles for order in _INVALID.get(role, ()))} - {self.order}
        return [order for order in ORDER_NAMES if order in self.spelling.words and order not in invalid]

    def label(self, order: str) -> str:
        """What to call an order here."""
        if order == "RLX" and self.order != "RLX" and _is_dropped(self.spelling):
            return DROPPED
        return self.spelling.words[order] if self.spelling.form == "name" else ORDER_NAMES[order]


def replacing(words: Words, first: int, last: int) -> Callable[[str], list[Edit]]:
    """The edits that put a word in place of these."""
    start, end = words.starts[first], words.ends[last]
    return lambda word: [Edit(start, word + "\n" * words.text.count("\n", start, end), end - start)]


def fence_statement(words: Words, call: Call) -> FenceStatement | None:
    """If the call is a whole statement, and no part of a macro."""
    before, start = words[call.start - 1], words.starts[call.start]
    if words[call.end + 1] != ";" or before not in ("#", ";", "{", "}", ")", ":", "else", "do"):
        return None
    line = words.text[:start].replace("\\\n", "").rpartition("\n")[2]
    if line.lstrip().startswith("#") or words.call_around(call.start):
        return None
    return FenceStatement(start, words.ends[call.end + 1], before not in (";", "{", "}"))


def order_edits(text: str, sites: Sequence[OrderSite], orders: Orders, blank: str | None) -> list[Edit]:
    """`sites` are all of a program's, and `orders` those of this text's that change.

    With a `blank` statement in place of each dropped fence, all else stays on its line.
    """
    edits: list[tuple[int, Edit]] = []
    for first in {number - sites[number].position for number in orders}:
        spelling = sites[first].spelling
        chosen = [orders.get(first + n, order) for n, order in enumerate(spelling.orders)]
        if spelling.fence and chosen == ["RLX"] and _is_dropped(spelling):
            edits.append((0, _without(text, spelling.fence, blank)))
        else:
            edits += spelling.ranked(*(spelling.words[order] for order in chosen))
    return [edit for _, edit in sorted(edits, key=lambda pair: pair[0])]


def _is_dropped(spelling: Spelling) -> bool:
    """Whether a fence goes when it is relaxed. Where a statement is needed, it stays if it can."""
    return bool(spelling.fence and (spelling.form == "name" or not spelling.fence.is_needed))


def _without(text: str, fence: FenceStatement, blank: str | None) -> Edit:
    start, end, is_needed = fence
    if blank or is_needed:
        return Edit(start, (blank or "{}") + "\n" * text.count("\n", start, end), end - start)
    before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    if after.strip():
        return Edit(start, "", end - start + len(after) - len(after.lstrip()))
    indent = len(before) - len(before.rstrip())
    return Edit(start - indent, "", end - start + indent + len(after) + (not before.strip()))
