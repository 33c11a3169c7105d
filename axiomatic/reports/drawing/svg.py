"""A scene as SVG. Graphviz could paint it, but takes longer for a picture than a test takes to check."""

from cmath import rect
from functools import lru_cache
from html import escape
from math import tau

from axiomatic.reports.drawing.diagram import printable
from axiomatic.reports.drawing.layout import FONT, SMALL_FONT
from axiomatic.reports.drawing.scene import FACE, Card, Scene, Stroke, Text

_MARGIN = 7 + 7j
_DASHES = {"solid": "", "dashed": ' stroke-dasharray="5 2"', "dotted": ' stroke-dasharray="1.5 3"'}
# The outlines of Graphviz's arrowheads, with the shaft ending at 0 and the tip at 1.
_TRIANGLE, _DIAMOND = (0.35j, 0.85, -0.35j), (0, 0.45 + 0.28j, 0.9, 0.45 - 0.28j)
_HEADS: dict[str, tuple[complex, ...]] = {
    "normal": _TRIANGLE,
    "empty": _TRIANGLE,
    "vee": (0, -0.3 + 0.42j, 0.85, -0.3 - 0.42j),
    "diamond": _DIAMOND,
    "odiamond": _DIAMOND,
    "dot": tuple(0.45 + rect(0.4, tau * n / 12) for n in range(12)),
    "obox": (0.35j, 0.75 + 0.35j, 0.75 - 0.35j, -0.35j),
}
_HOLLOW = ("empty", "odiamond", "obox")


def to_svg(scene: Scene) -> str:
    """One element with no ids, so that a page can have many."""
    low, high = scene.extent()
    corner, size = low - _MARGIN, high - low + 2 * _MARGIN
    x, y, width, height = (round(n) for n in (corner.real, corner.imag, size.real, size.imag))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt"'
        f' viewBox="{x} {y} {width} {height}" font-family="{FACE}" text-anchor="middle">',
        f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="white"/>',
        *map(_text, scene.headings),
        *map(_card, scene.cards),
        *map(_stroke, scene.strokes),
        *map(_text, scene.caption),
    ]
    return "\n".join(lines) + "\n</svg>\n"


def _points(*points: complex) -> str:
    return " ".join(f"{p.real:.1f},{p.imag:.1f}" for p in points)


def _text(text: Text, colour: str = "") -> str:
    base = text.area.centre + 0.35j * text.size
    look = f'font-size="{text.size}"' + (colour and f' fill="{colour}"')
    return f'<text x="{base.real:.1f}" y="{base.imag:.1f}" {look}>{escape(printable(text.text))}</text>'


@lru_cache(1 << 12)
def _card(card: Card) -> str:
    (corner, _), (fill, border, width) = card.area.corners, card.paint
    return (
        f'<g class="{card.classes}"><rect x="{corner.real:g}" y="{corner.imag:g}" width="{card.area.width:g}"'
        f' height="{card.area.height:g}" rx="7" fill="{fill}" stroke="{border}" stroke-width="{width}"/>'
        f"{_text(Text(card.box.text, card.area, FONT))}</g>"
    )


@lru_cache(1 << 12)
def _stroke(stroke: Stroke) -> str:
    shaft, (colour, dashes, head) = stroke.shaft, stroke.pen
    ink = f'stroke="{colour}" stroke-width="{stroke.width}"'
    parts = f'<path d="M{_points(shaft.a)}C{_points(*shaft[1:])}" fill="none" {ink}{_DASHES[dashes]}/>'
    if head in _HEADS:
        outline = _points(*(shaft.d + point * (stroke.curve.d - shaft.d) for point in _HEADS[head]))
        fill = "white" if head in _HOLLOW else colour
        parts += f'<polygon points="{outline}" fill="{fill}" {ink}/>'
    if stroke.label:
        parts += _text(Text(stroke.relation, stroke.label, SMALL_FONT), colour)
    return f'<g class="{stroke.classes}">{parts}</g>'
