"""Places boxes, arrows and labels.

Graphviz's own layouts bend the columns and let labels collide. Here the boxes are on a grid, and each arrow
and label takes the cheapest of some shapes, on a coarse map that prices what is drawn already.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, product
from math import ceil, copysign, inf
from operator import itemgetter
from typing import NamedTuple

from axiomatic.reports.drawing.diagram import Arrow, Diagram
from axiomatic.reports.drawing.geometry import Curve, Rectangle, line, text_width
from axiomatic.support.clock import tick

FONT, SMALL_FONT = 12, 11
_BOX_HEIGHT, _ROW, _GAP = 21, 62, 70
_MANY_ROWS, _TIGHT_ROW, _WIDE_GAP = 7, 38, 105  # A tall picture has steep arrows, which need room.
_CELL = 4  # The side of the map's squares.
_STRIDE = 100_003  # A square's number is its x, and this for each y. It is more than any picture is wide.
# The price of a square, in points of detour.
_ON_ARROW, _BESIDE_BOX, _ON_TEXT = 5, 20, 500
_CROSSING = 60  # For each arrow that is met.
_BENDS = (0, 10, -10, 24, -24, 44, -44, 70, -70, 105, -105)
_PROBES = (0.5, 0.3, 0.7, 0.4, 0.6, 0.2, 0.8)  # A few points tell most curves that run through a box.
_THOROUGH = 150  # With more arrows than this, fewer shapes are tried.
# Widths are rounded, so the pictures of a batch have the same few boxes and curves.
_NARROWEST, _WIDTH_STEP = 72, 12
_kept = lru_cache(1 << 13)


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
    return Layout(headings, boxes, _routes(tuple(headings), tuple(boxes), tuple(diagram.arrows)))


@lru_cache(1 << 10)
def _routes(
    headings: Sequence[Rectangle], boxes: Sequence[Rectangle], arrows: Sequence[Arrow]
) -> list[Route]:
    page = _Page([*headings, *boxes])

    def urgency(arrow: Arrow) -> tuple[bool, bool, float]:
        return (
            arrow.relation != "po",
            not arrow.bold,
            abs(boxes[arrow.source].centre - boxes[arrow.target].centre),
        )

    middle = sum(area.centre.real for area in headings) / max(1, len(headings))
    thorough = len(arrows) <= _THOROUGH
    curves = {
        arrow: page.route(boxes[arrow.source], boxes[arrow.target], middle, thorough)
        for arrow in sorted(arrows, key=urgency)
    }
    # po needs no label: it is what runs down each column.
    labels = {
        a: page.label(a.relation, curve)
        for a, curve in curves.items()
        if a.relation != "po" or not _is_plumb(curve)
    }
    return [Route(a, curves[a], labels.get(a)) for a in arrows]


def _is_plumb(curve: Curve) -> bool:
    return abs(curve.b.real - curve.a.real) + abs(curve.d.real - curve.a.real) < 1


def _grid(diagram: Diagram) -> tuple[list[Rectangle], list[Rectangle]]:
    widths = [text_width(heading, FONT) for heading in diagram.headings]
    for box in diagram.boxes:
        width = text_width(box.text, FONT)
        # Without Helvetica a wider font stands in, which a long text needs more room for.
        widths[box.column] = max(widths[box.column], width + 16, 1.2 * width - 8)
    widths = [max(_NARROWEST, _WIDTH_STEP * ceil(width / _WIDTH_STEP)) for width in widths]
    tall = any(box.row >= _MANY_ROWS for box in diagram.boxes)
    pitch, gap = (_TIGHT_ROW, _WIDE_GAP) if tall else (_ROW, _GAP)
    lefts = accumulate((width + gap for width in widths), initial=0.0)
    xs = [left + width / 2 for left, width in zip(lefts, widths, strict=False)]
    headings = [label_area(text, complex(x, -25), FONT) for text, x in zip(diagram.headings, xs, strict=True)]
    return headings, [
        Rectangle(complex(xs[box.column], box.row * pitch), widths[box.column], _BOX_HEIGHT)
        for box in diagram.boxes
    ]


@cache
def _bend_pairs(thorough: bool) -> list[tuple[float, int, int]]:
    """The sideways offsets of a curve's two control points, cheapest first, with their price."""
    pairs = product(_BENDS, repeat=2) if thorough else zip(_BENDS, _BENDS, strict=True)
    return sorted((0.4 * (abs(a) + abs(b)) + 0.3 * abs(a - b), a, b) for a, b in pairs if a * b >= 0)


@_kept
def _choices(source: Rectangle, target: Rectangle, outward: int, thorough: bool) -> list[tuple[float, Curve]]:
    return list(_shapes(source, target, outward, thorough))


def _shapes(
    source: Rectangle, target: Rectangle, outward: int, thorough: bool
) -> Iterator[tuple[float, Curve]]:
    """Cheapest first. `outward` is the side of the picture's nearer edge."""
    start, end = source.centre, target.centre
    if start.real == end.real:
        if start != end:
            yield 0, line(start, end)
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


@_kept
def _between(curve: Curve, source: Rectangle, target: Rectangle) -> Curve:
    return curve.part(curve.leaves(source, 0, 0.5), curve.leaves(target, 1, 0.5))


@_kept
def _spots(text: str, curve: Curve) -> list[tuple[float, Rectangle]]:
    """Where an arrow's label can go, cheapest first, with the price."""
    blank, spots = label_area(text), []
    for t, side in product((0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12), (1, -1)):
        heading = curve.velocity(t)
        away = side * 1j * heading / (abs(heading) or 1)
        clearance = 2.5 + (abs(away.real) * blank.width + abs(away.imag) * blank.height) / 2
        spots.append(
            (40 * abs(t - 0.5) + 5 * away.imag, blank._replace(centre=curve.at(t) + clearance * away))
        )
    return sorted(spots, key=itemgetter(0))


def _square(point: complex) -> int:
    return round(point.real / _CELL) + _STRIDE * round(point.imag / _CELL)


@_kept
def _under(area: Rectangle, margin: float = 0) -> frozenset[int]:
    low, high = area.grown(margin).corners
    across = range(round(low.real / _CELL), round(high.real / _CELL) + 1)
    down = range(round(low.imag / _CELL), round(high.imag / _CELL) + 1)
    return frozenset([x + _STRIDE * y for x in across for y in down])


@_kept
def _probes(curve: Curve) -> frozenset[int]:
    return frozenset([_square(curve.at(t)) for t in _PROBES])


@_kept
def _along(curve: Curve) -> frozenset[int]:
    return frozenset(map(_square, curve.points(_CELL)))


@_kept
def _track(curve: Curve) -> frozenset[int]:
    return frozenset([square + step for square in _along(curve) for step in (0, 1, -1, _STRIDE, -_STRIDE)])


class _Page:
    """The squares that are taken."""

    def __init__(self, boxes: Sequence[Rectangle]) -> None:
        self.on_text: set[int] = set().union(*map(_under, boxes))
        self.by_boxes: set[int] = set().union(*[_under(box, 4) for box in boxes])
        self.on_arrows: set[int] = set()
        self.tracks: list[tuple[Curve, frozenset[int]]] = []

    def _price(self, squares: frozenset[int]) -> int:
        return _ON_TEXT * len(squares & self.on_text) + _BESIDE_BOX * len(squares & self.by_boxes)

    def _crossings(self, curve: Curve) -> int:
        price, shared = 0, _along(curve) & self.on_arrows
        for other, track in self.tracks if shared else ():
            # Arrows that fan out from one point do not cross.
            if abs(other.a - curve.a) > 2 or abs(other.d - curve.d) < _BOX_HEIGHT:
                met = len(shared & track)
                price += met and _CROSSING + _ON_ARROW * met
        return price

    def route(self, source: Rectangle, target: Rectangle, middle: float, thorough: bool) -> Curve:
        tick()
        # Beside its own boxes it pays only for other arrows, which keeps their ends apart.
        first, last = _under(source, 4), _under(target, 4)
        lowest, best = inf, line(source.centre, target.centre)
        for price, curve in _choices(source, target, -1 if source.centre.real < middle else 1, thorough):
            if price >= lowest:
                break
            if lowest <= _ON_TEXT and (_probes(curve) & self.on_text) - first - last:
                continue
            price += self._price((_along(curve) & self.by_boxes) - first - last)
            if price < lowest and (price := price + self._crossings(curve)) < lowest:
                lowest, best = price, curve
        best = _between(best, source, target)
        self.tracks.append((best, _track(best)))
        self.on_arrows |= _track(best)
        return best

    def _clutter(self, squares: frozenset[int]) -> int:
        return self._price(squares) + 3 * _ON_ARROW * len(squares & self.on_arrows)

    def label(self, text: str, curve: Curve) -> Rectangle:
        tick()
        spots = _spots(text, curve)
        lowest, best = inf, spots[0][1]
        for price, area in spots:
            if price >= lowest:
                break
            price += 3 * self._clutter(_under(area))
            # Near a crossing, it could be either's.
            if (
                price < lowest
                and (price := price + self._clutter(_under(area, 6) - _track(curve)) / 5) < lowest
            ):
                lowest, best = price, area
        self.on_text |= _under(best, 1)
        return best
