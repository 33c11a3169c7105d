"""A diagram as DOT. Every position is given, so Graphviz only paints."""

import re

from axiomatic.reports.drawing.diagram import Box, Diagram, Pen, pens
from axiomatic.reports.drawing.geometry import Curve, Rectangle, line
from axiomatic.reports.drawing.layout import FONT, SMALL_FONT, Layout, label_area, lay_out

_THIN, _THICK = 0.9, 2.3
_LINE, _SAMPLE = 15, 28
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FACE = "Helvetica,Arial,Liberation Sans,sans-serif"
_HEADER = f"""digraph execution {{
  graph [layout=nop2, bb="0,0,%.0f,%.0f", pad=0.1, notranslate=true, bgcolor=white];
  node [fontname="{_FACE}", fontsize={FONT}, shape=box, style="rounded,filled", fixedsize=shape, margin=0];
  edge [fontname="{_FACE}", fontsize={SMALL_FONT}];"""


def to_dot(diagram: Diagram) -> str:
    layout, writer, styles = lay_out(diagram), _Writer(), pens(diagram)
    for text, area in zip(diagram.headings, layout.headings, strict=True):
        writer.text(text, area, fontsize=FONT + 1)
    for n, (box, area) in enumerate(zip(diagram.boxes, layout.boxes, strict=True)):
        writer.node(
            f"e{n}",
            area,
            label=box.text,
            color="#222222" if box.bold else "#999999",
            fillcolor="#f1f1f1" if box.bold else "white",
            penwidth=1.2 if box.bold else 0.7,
            **{"class": _classes(box)},
        )
    for (source, name, target, bold), curve, label in layout.routes:
        writer.edge(f"e{source} -> e{target}", curve, styles[name], bold, name, label)
    _legend(writer, diagram, layout)
    return writer.finish()


def _classes(box: Box) -> str:
    return "event" + (f" line-{box.line}" if box.line else "") + (f" file-{box.file}" if box.file else "")


def _legend(writer: "_Writer", diagram: Diagram, layout: Layout) -> None:
    """Below the picture and centred on it, with the caption below that."""
    low, high = writer.extent()
    centre = (layout.headings[0].centre + layout.headings[-1].centre).real / 2 if layout.headings else 0
    entries = [(name, pen, False) for name, pen in pens(diagram).items()]
    if any(arrow.bold for arrow in diagram.arrows):
        entries.append((diagram.stress, Pen("#444444", head="none"), True))
    rows: list[list[tuple[str, Pen, bool]]] = []
    for entry in entries:
        if not rows or _width([*rows[-1], entry]) > max(high.real - low.real, 400):
            rows.append([])
        rows[-1].append(entry)
    y = high.imag + 22
    for row in rows:
        x = centre - _width(row) / 2
        for name, pen, bold in row:
            start, end = complex(x, y), complex(x + _SAMPLE, y)
            ends = " -> ".join(writer.text("", Rectangle(point, 1, 1)) for point in (start, end))
            label = label_area(name, end + 3 + label_area(name).width / 2)
            writer.edge(ends, line(start, end), pen, bold, name, label, "key")
            x += _width([(name, pen, bold)]) + 12
        y += _LINE
    for n, text in enumerate(diagram.caption):
        writer.text(text, label_area(text, complex(centre, y + 4 + n * _LINE)), fontsize=SMALL_FONT)


def _width(entries: list[tuple[str, Pen, bool]]) -> float:
    return sum(_SAMPLE + 3 + label_area(name).width + 12 for name, _, _ in entries) - 12


def quoted(value: object) -> str:
    """Graphviz reads escapes and character entities in a string, so both are disarmed."""
    text = _UNPRINTABLE.sub("\ufffd", f"{value:.4g}" if isinstance(value, float) else str(value))
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def relation_class(name: str) -> str:
    """The class of a relation's arrows in SVG."""
    return "rel-" + re.sub(r"[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}_", name)


class _Writer:
    """Collects statements. Their points are written last, when the size of the picture is known."""

    def __init__(self) -> None:
        self.statements: list[tuple[str, dict[str, object], dict[str, list[complex]]]] = []
        self.points: list[complex] = []

    def node(self, name: str, area: Rectangle, **attributes: object) -> None:
        size = {"width": area.width / 72, "height": area.height / 72}
        self.statements.append((name, attributes | size, {"pos": [area.centre]}))
        self.points += area.corners

    def text(self, text: str, area: Rectangle, **attributes: object) -> str:
        name = f"t{len(self.statements)}"
        self.node(name, area, label=text, shape="none", style="solid", **attributes)
        return name

    def edge(
        self,
        ends: str,
        curve: Curve,
        pen: Pen,
        bold: bool,
        name: str,
        label: Rectangle | None,
        role: str = "arrow",
    ) -> None:
        attributes: dict[str, object] = {
            "color": pen.colour,
            "style": pen.dashes,
            "penwidth": _THICK if bold else _THIN,
            "arrowhead": pen.head,
            "arrowsize": 0.6 if bold else 0.65,
            "class": f"{role} {relation_class(name)}",
        }
        head = 0 if pen.head == "none" else (10 if bold else 8) + 2 * ("diamond" in pen.head)
        shaft = curve.part(0, max(0.1, 1 - head / (abs(curve.velocity(0.97)) or 1)))
        places = {"pos": [curve.d, *shaft]}
        self.points += curve.points(12)
        if label:
            attributes |= {"label": name, "fontcolor": pen.colour}
            places["lp"] = [label.centre]
            self.points += label.corners
        self.statements.append((ends, attributes, places))

    def extent(self) -> tuple[complex, complex]:
        xs, ys = [p.real for p in self.points] or [0], [p.imag for p in self.points] or [0]
        return complex(min(xs), min(ys)), complex(max(xs), max(ys))

    def finish(self) -> str:
        low, high = self.extent()
        size = high - low
        lines = [_HEADER % (size.real, size.imag)]
        for subject, attributes, places in self.statements:
            for key, points in places.items():
                spelled = (f"{p.real - low.real:.1f},{high.imag - p.imag:.1f}" for p in points)
                tip = "e," if len(points) > 1 else ""  # An edge starts with its tip.
                attributes[key] = tip + " ".join(spelled)
            lines.append(f"  {subject} [{', '.join(f'{k}={quoted(v)}' for k, v in attributes.items())}];")
        return "\n".join(lines) + "\n}\n"
