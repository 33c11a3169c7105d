"""What is to be drawn, and how each relation looks."""

import re
from typing import NamedTuple

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the characters that XML has no room for."""
    return _UNPRINTABLE.sub("\ufffd", text)


class Box(NamedTuple):
    text: str
    column: int
    row: int
    bold: bool = False
    line: int | None = None  # Of the source.
    file: int = 0  # Which of the program's files that line is in.


class Arrow(NamedTuple):
    source: int  # An index into the boxes.
    relation: str
    target: int
    bold: bool = False


class Diagram(NamedTuple):
    headings: list[str]  # One for each column.
    boxes: list[Box]
    arrows: list[Arrow]
    caption: list[str]
    stress: str = "cycle"  # What the legend calls the bold arrows.


class Pen(NamedTuple):
    colour: str
    dashes: str = "solid"
    head: str = "normal"


# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes, heads and labels do so in print.
_PENS = {
    "po": Pen("#444444"),
    "rf": Pen("#007a59", "dashed"),
    "co": Pen("#0072b2", "solid", "empty"),
    "fr": Pen("#d55e00", "dotted"),
    "addr": Pen("#a8508a", "solid", "vee"),
    "data": Pen("#7a4fb5", "dashed", "vee"),
    "ctrl": Pen("#8a6d00", "dotted", "vee"),
    "rmw": Pen("#7a3b10", "solid", "diamond"),
}
_OTHER_PENS = [
    Pen(colour, dashes, head)
    for head in ("odiamond", "dot", "obox")
    for colour, dashes in (("#b00050", "dashed"), ("#1f8fb0", "solid"), ("#5c7a00", "dotted"))
]


def pens(diagram: Diagram) -> dict[str, Pen]:
    """The relations that are drawn, in the legend's order."""
    drawn = dict.fromkeys(arrow.relation for arrow in diagram.arrows)
    others = [name for name in drawn if name not in _PENS]
    return {name: pen for name, pen in _PENS.items() if name in drawn} | {
        name: _OTHER_PENS[n % len(_OTHER_PENS)] for n, name in enumerate(others)
    }
