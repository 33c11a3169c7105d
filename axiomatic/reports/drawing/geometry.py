"""Points, rectangles and curves, in typographic points with y downward. A point is a complex number."""

from functools import lru_cache
from typing import NamedTuple

# Helvetica's widths, in ems.
_WIDTHS = (
    dict.fromkeys("ijl'|", 0.23)
    | dict.fromkeys(" ftI.,:;![]/\\", 0.28)
    | dict.fromkeys("r()-", 0.34)
    | dict.fromkeys("cksvxyz", 0.5)
    | dict.fromkeys("wCDGHNOQRU<>", 0.74)
    | dict.fromkeys("mMW@%", 0.92)
)


@lru_cache(1 << 12)
def text_width(text: str, size: float) -> float:
    return size * sum(
        _WIDTHS.get(c, 0.58 if c.isascii() and not c.isupper() else 0.68 if c.isascii() else 1) for c in text
    )


class Rectangle(NamedTuple):
    centre: complex
    width: float
    height: float

    def contains(self, point: complex) -> bool:
        offset = point - self.centre
        return abs(offset.real) <= self.width / 2 and abs(offset.imag) <= self.height / 2

    def grown(self, margin: float) -> "Rectangle":
        return Rectangle(self.centre, self.width + 2 * margin, self.height + 2 * margin)

    @property
    def corners(self) -> tuple[complex, complex]:
        half = complex(self.width, self.height) / 2
        return self.centre - half, self.centre + half


class Curve(NamedTuple):
    """A cubic Bézier curve."""

    a: complex
    b: complex
    c: complex
    d: complex

    def at(self, t: float) -> complex:
        s = 1 - t
        return s * s * (s * self.a + 3 * t * self.b) + t * t * (3 * s * self.c + t * self.d)

    def velocity(self, t: float) -> complex:
        s = 1 - t
        return 3 * (s * s * (self.b - self.a) + 2 * s * t * (self.c - self.b) + t * t * (self.d - self.c))

    def part(self, start: float, end: float) -> "Curve":
        first, last, third = self.at(start), self.at(end), (end - start) / 3
        return Curve(first, first + third * self.velocity(start), last - third * self.velocity(end), last)

    def leaves(self, area: Rectangle, inside: float, outside: float) -> float:
        """Where it crosses the area's border, between two of its parameters."""
        for _ in range(10):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if area.contains(self.at(middle)) else (inside, middle)
        return outside

    @property
    def length(self) -> float:
        """Roughly."""
        return (abs(self.b - self.a) + abs(self.c - self.b) + abs(self.d - self.c) + abs(self.d - self.a)) / 2

    def points(self, spacing: float) -> list[complex]:
        steps = int(self.length / spacing) + 2
        return [self.at(n / steps) for n in range(steps + 1)]


def line(start: complex, end: complex) -> Curve:
    return Curve(start, (2 * start + end) / 3, (start + 2 * end) / 3, end)
