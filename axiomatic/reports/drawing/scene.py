"""All that a picture has, each in its place: the layout, with a legend and a caption below it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from axiomatic.reports.drawing.diagram import Box, Diagram, Pen, pens
from axiomatic.reports.drawing.geometry import Curve, Rectangle, line
from axiomatic.reports.drawing.layout import FONT, SMALL_FONT, label_area, lay_out

FACE = "Helvetica,Arial,Liberation Sans,sans-serif"
_LINE, _SAMPLE = 15, 28
_STAND_IN = 1.15  # How much wider a font may be that stands in for Helvetica.


class Text(NamedTuple):
    text: str
    area: Rectangle
    size: int


class Card(NamedTuple):
    """A box in its place."""

    box: Box
    area: Rectangle

    @property
    def classes(self) -> str:
        line, file = self.box.line, self.box.file
        return "event" + (f" line-{line}" if line else "") + (f" file-{file}" if file else "")

    @property
    def paint(self) -> tuple[str, str, float]:
        """Its fill, and its border's colour and width."""
        return ("#f1f1f1", "#222222", 1.2) if self.box.bold else ("white", "#999999", 0.7)


class Stroke(NamedTuple):
    """An arrow in its place, or its sample in the legend."""

    relation: str
    curve: Curve  # To the tip of its head.
    pen: Pen
    bold: bool
    label: Rectangle | None
    ends: tuple[int, int] | None  # Indices into the cards. A sample has none.

    @property
    def classes(self) -> str:
        name = "".join(c if c.isascii() and c.isalnum() else f"_{ord(c):x}_" for c in self.relation)
        return f"{'arrow' if self.ends else 'key'} rel-{name}"

    @property
    def width(self) -> float:
        return 2.3 if self.bold else 0.9

    @property
    def shaft(self) -> Curve:
        head = 0 if self.pen.head == "none" else (10 if self.bold else 8) + 2 * ("diamond" in self.pen.head)
        return self.curve.part(0, max(0.1, 1 - head / (abs(self.curve.velocity(0.97)) or 1)))


class Scene(NamedTuple):
    headings: list[Text]
    cards: list[Card]
    strokes: list[Stroke]
    caption: list[Text]

    def extent(self) -> tuple[complex, complex]:
        """Its top left and bottom right corners."""
        areas = [thing.area for things in (self.headings, self.cards, self.caption) for thing in things]
        areas += [stroke.label for stroke in self.strokes if stroke.label]
        curves = [point for stroke in self.strokes for point in _reach(stroke.curve)]
        return _corners(curves + [point for area in areas for point in area.corners] or [0j])


def _corners(points: list[complex]) -> tuple[complex, complex]:
    xs, ys = [p.real for p in points], [p.imag for p in points]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


@lru_cache(1 << 12)
def _reach(curve: Curve) -> tuple[complex, complex]:
    return _corners(curve.points(12))


def scene(diagram: Diagram) -> Scene:
    layout, styles = lay_out(diagram), pens(diagram)
    made = Scene(
        [Text(text, area, FONT + 1) for text, area in zip(diagram.headings, layout.headings, strict=True)],
        list(map(Card, diagram.boxes, layout.boxes)),
        [
            Stroke(name, curve, styles[name], bold, label, (source, target))
            for (source, name, target, bold), curve, label in layout.routes
        ],
        [],
    )
    low, high = made.extent()
    centre = (layout.headings[0].centre + layout.headings[-1].centre).real / 2 if layout.headings else 0
    keys = [(name, pen, False) for name, pen in styles.items()]
    if any(arrow.bold for arrow in diagram.arrows):
        keys.append((diagram.stress, Pen("#444444", head="none"), True))
    at = complex(centre, high.imag + 22)
    for row in _rows(keys, max(high.real - low.real, 400)):
        made.strokes.extend(_samples(row, at))
        at += _LINE * 1j
    for n, text in enumerate(diagram.caption):
        area = label_area(text, at + (4 + n * _LINE) * 1j, SMALL_FONT * _STAND_IN)
        made.caption.append(Text(text, area, SMALL_FONT))
    return made


_Key = tuple[str, Pen, bool]  # Of the legend: a name, its pen, and whether that is bold.


def _width(keys: Iterable[_Key]) -> float:
    return sum(_SAMPLE + 3 + label_area(name).width + 12 for name, _, _ in keys) - 12


def _rows(keys: list[_Key], room: float) -> list[list[_Key]]:
    rows: list[list[_Key]] = []
    for key in keys:
        if not rows or _width([*rows[-1], key]) > room:
            rows.append([])
        rows[-1].append(key)
    return rows


def _samples(row: list[_Key], centre: complex) -> Iterator[Stroke]:
    start = centre - _width(row) / 2
    for name, pen, bold in row:
        width = label_area(name).width
        label = label_area(name, start + _SAMPLE + 3 + width / 2)
        yield Stroke(name, line(start, start + _SAMPLE), pen, bold, label, None)
        start += _SAMPLE + 3 + width + 12
