"""Places boxes, arrows and labels.

Graphviz's own layouts bend the columns and let labels collide. Here the boxes are on a grid, and each arrow
and label takes the cheapest of some shapes, on a coarse map that prices what is drawn already.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, product
from math import copysign, inf
from typing import NamedTuple

from axiomatic.reports.drawing.diagram import Arrow, Diagram
from axiomatic.reports.drawing.geometry import Curve, Rectangle, line, text_width
from axiomatic.support.clock import tick

FONT, SMALL_FONT = 12, 11
_BOX_HEIGHT, _ROW, _GAP = 21, 62, 70
_MANY_ROWS, _TIGHT_ROW, _WIDE_GAP = 7, 38, 105  # A tall picture has steep arrows, which need room.
_CELL = 4  # The side of the map's squares.
# The price of a square, in points of detour.
_ON_ARROW, _BESIDE_BOX, _ON_TEXT = 5, 20, 500
_CROSSING = 60  # For each arrow that is met.
_BENDS = (0, 10, -10, 24, -24, 44, -44, 70, -70, 105, -105)
_PROBES = (0.5, 0.3, 0.7, 0.4, 0.6, 0.2, 0.8)  # A few points tell most curves that run through a box.
_THOROUGH = 150  # With more arrows than this, fewer shapes are tried.


class Route(NamedTuple):
    arrow: Arrow
    curve: Curve  # From border to border.
    label: Rectangle | None


class Layout(NamedTuple):
    headings: list[Rectangle]
    boxes: list[Rectangle]
    routes: list[Route]


def label_area(text: str, centre: complex = 0, size: float = SMALL_FONT) -> Rectangle:
    return Rectangle(centre, text_width(text, size) + 2, size + 1)


def lay_out(diagram: Diagram) -> Layout:
    headings, boxes = _grid(diagram)
    page = _Page()
    for area in (*headings, *boxes):
        page.charge(_squares_of(area.grown(4)), _BESIDE_BOX)
        page.charge(_squares_of(area), _ON_TEXT)

    def urgency(arrow: Arrow) -> tuple[bool, bool, float]:
        return (
            arrow.relation != "po",
            not arrow.bold,
            abs(boxes[arrow.source].centre - boxes[arrow.target].centre),
        )

    middle = sum(area.centre.real for area in headings) / max(1, len(headings))
    thorough = len(diagram.arrows) <= _THOROUGH
    curves = {
        arrow: page.route(boxes[arrow.source], boxes[arrow.target], middle, thorough)
        for arrow in sorted(diagram.arrows, key=urgency)
    }
    # po needs no label: it is what runs down each column.
    labels = {
        a: page.label(a.relation, curve)
        for a, curve in curves.items()
        if a.relation != "po" or not _is_plumb(curve)
    }
    return Layout(headings, boxes, [Route(a, curves[a], labels.get(a)) for a in diagram.arrows])


def _is_plumb(curve: Curve) -> bool:
    return abs(curve.b.real - curve.a.real) + abs(curve.d.real - curve.a.real) < 1


def _grid(diagram: Diagram) -> tuple[list[Rectangle], list[Rectangle]]:
    widths = [text_width(heading, FONT) for heading in diagram.headings]
    for box in diagram.boxes:
        width = text_width(box.text, FONT)
        # Without Helvetica a wider font stands in, which a long text needs more room for.
        widths[box.column] = max(widths[box.column], width + 16, 1.2 * width - 8)
    tall = any(box.row >= _MANY_ROWS for box in diagram.boxes)
    pitch, gap = (_TIGHT_ROW, _WIDE_GAP) if tall else (_ROW, _GAP)
    lefts = accumulate((width + gap for width in widths), initial=0.0)
    xs = [left + width / 2 for left, width in zip(lefts, widths, strict=False)]
    headings = [label_area(text, complex(x, -25), FONT) for text, x in zip(diagram.headings, xs, strict=True)]
    return headings, [
        Rectangle(complex(xs[box.column], box.row * pitch), widths[box.column], _BOX_HEIGHT)
        for box in diagram.boxes
    ]


def _square(point: complex) -> tuple[int, int]:
    return round(point.real / _CELL), round(point.imag / _CELL)


def _squares_of(area: Rectangle) -> Iterable[tuple[int, int]]:
    (left, top), (right, bottom) = map(_square, area.corners)
    return product(range(left, right + 1), range(top, bottom + 1))


@cache
def _bend_pairs(thorough: bool) -> list[tuple[float, int, int]]:
    """The sideways offsets of a curve's two control points, cheapest first, with their price."""
    pairs = product(_BENDS, repeat=2) if thorough else zip(_BENDS, _BENDS, strict=True)
    return sorted((0.4 * (abs(a) + abs(b)) + 0.3 * abs(a - b), a, b) for a, b in pairs if a * b >= 0)


def _shapes(
    source: Rectangle, target: Rectangle, middle: float, thorough: bool
) -> Iterator[tuple[float, Curve]]:
    start, end = source.centre, target.centre
    if start.real == end.real:
        if start != end:
            yield 0, line(start, end)
        outward = -1 if start.real < middle else 1
        shift = 4j if end.imag > start.imag else -4j
        for reach, side in product((16, 28, 42, 58, 76), (outward, -outward)):
            first, last = start + side * source.width / 2 + shift, end + side * source.width / 2 - shift
            yield (
                reach + 6 * (side != outward),
                Curve(first, first + side * reach + shift, last + side * reach - shift, last),
            )
        return
    straight, sideways = line(start, end), 1j * (end - start) / abs(end - start)
    yield 0, straight
    # A steep arrow would graze its boxes' neighbours, so it may join the sides that face each other instead.
    facing, down = copysign(1, end.real - start.real), copysign(1, end.imag - start.imag) * 1j
    first, last = start + facing * source.width / 2, end - facing * target.width / 2
    for price, inset in ((16, 5), (18, 0), (20, -5)):
        yield price, line(first + inset * down, last - inset * down)
    direct, across = line(first, last), (last - first).real / 2
    yield 22, direct._replace(c=last - across)
    yield 22, direct._replace(b=first + across)
    yield 30, Curve(first, first + across, last - across, last)
    for bending, first_bend, last_bend in _bend_pairs(thorough)[1:]:
        yield (
            bending + 20,
            Curve(start, straight.b + first_bend * sideways, straight.c + last_bend * sideways, end),
        )


def _between(curve: Curve, source: Rectangle, target: Rectangle) -> Curve:
    return curve.part(curve.leaves(source, 0, 0.5), curve.leaves(target, 1, 0.5))


class _Page:
    def __init__(self) -> None:
        self.prices: dict[tuple[int, int], int] = {}
        self.tracks: dict[tuple[int, int], list[Curve]] = {}  # The arrows that pass each square.

    def charge(self, squares: Iterable[tuple[int, int]], price: int) -> None:
        tick()
        for square in squares:
            self.prices[square] = self.prices.get(square, 0) + price

    def price(self, squares: Iterable[tuple[int, int]]) -> int:
        return sum(self.prices.get(square, 0) for square in squares)

    def route(self, source: Rectangle, target: Rectangle, middle: float, thorough: bool) -> Curve:
        own = {*_squares_of(source.grown(4)), *_squares_of(target.grown(4))}
        lowest, best = inf, line(source.centre, target.centre)
        for price, curve in _shapes(source, target, middle, thorough):
            tick()
            if price >= lowest:
                break
            if any(self.prices.get(s := _square(curve.at(t)), 0) >= lowest and s not in own for t in _PROBES):
                continue
            squares = set(map(_square, curve.points(_CELL)))
            # Beside its own boxes it pays only for other arrows, which keeps their ends apart.
            met = [other for square in squares for other in self.tracks.get(square, ())]
            # Arrows that fan out from one point do not cross.
            met = [
                other for other in met if abs(other.a - curve.a) > 2 or abs(other.d - curve.d) < _BOX_HEIGHT
            ]
            price += self.price(squares - own) + _ON_ARROW * len(met) + _CROSSING * len(set(met))
            if price < lowest:
                lowest, best = price, curve
        best = _between(best, source, target)
        near = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))
        track = {(x + dx, y + dy) for x, y in map(_square, best.points(_CELL)) for dx, dy in near}
        for square in track:
            self.tracks.setdefault(square, []).append(best)
        return best

    def _clutter(self, area: Rectangle) -> int:
        squares = list(_squares_of(area))
        return self.price(squares) + 3 * _ON_ARROW * sum(square in self.tracks for square in squares)

    def label(self, text: str, curve: Curve) -> Rectangle:
        blank, options = label_area(text), []
        for t, side in product((0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12), (1, -1)):
            heading = curve.velocity(t)
            away = side * 1j * heading / (abs(heading) or 1)
            clearance = 2.5 + (abs(away.real) * blank.width + abs(away.imag) * blank.height) / 2
            area = blank._replace(centre=curve.at(t) + clearance * away)
            crowding = self._clutter(area.grown(6)) / 5  # Near a crossing, it could be either's.
            options.append((3 * self._clutter(area) + crowding + 40 * abs(t - 0.5) + 5 * away.imag, area))
        best = min(options, key=lambda option: option[0])[1]
        self.charge(_squares_of(best.grown(1)), _ON_TEXT)
        return best
