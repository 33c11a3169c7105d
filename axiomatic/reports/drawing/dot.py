"""A scene as DOT. Every position is given, so Graphviz only paints."""

from collections.abc import Iterator

from axiomatic.reports.drawing.diagram import printable
from axiomatic.reports.drawing.geometry import Rectangle
from axiomatic.reports.drawing.layout import FONT, SMALL_FONT
from axiomatic.reports.drawing.scene import FACE, Scene, Stroke, Text

_HEADER = f"""digraph execution {{
  graph [layout=nop2, bb="0,0,%.0f,%.0f", pad=0.1, notranslate=true, bgcolor=white];
  node [fontname="{FACE}", fontsize={FONT}, shape=box, style="rounded,filled", fixedsize=shape, margin=0];
  edge [fontname="{FACE}", fontsize={SMALL_FONT}];"""
_Statement = tuple[str, dict[str, object]]  # A value that is a list has points.


def to_dot(scene: Scene) -> str:
    low, high = scene.extent()

    def spelled(value: object) -> object:
        if not isinstance(value, list):
            return value
        tip = "e," if len(value) > 1 else ""  # An edge starts with its tip.
        return tip + " ".join(f"{p.real - low.real:.1f},{high.imag - p.imag:.1f}" for p in value)

    lines = [_HEADER % ((high - low).real, (high - low).imag)]
    for subject, attributes in _statements(scene):
        lines.append(
            f"  {subject} [{', '.join(f'{k}={quoted(spelled(v))}' for k, v in attributes.items())}];"
        )
    return "\n".join(lines) + "\n}\n"


def quoted(value: object) -> str:
    """Graphviz reads escapes and character entities in a string, so both are disarmed."""
    text = printable(f"{value:.4g}" if isinstance(value, float) else str(value))
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _statements(scene: Scene) -> Iterator[_Statement]:
    yield from (_text(f"heading{n}", text) for n, text in enumerate(scene.headings))
    for n, card in enumerate(scene.cards):
        paint = dict(zip(("fillcolor", "color", "penwidth"), card.paint, strict=True))
        yield f"e{n}", {"label": card.box.text, **paint, "class": card.classes, **_place(card.area)}
    for n, stroke in enumerate(scene.strokes):
        if stroke.ends:
            yield "e{} -> e{}".format(*stroke.ends), _edge(stroke)
        else:
            for name, point in ((f"from{n}", stroke.curve.a), (f"to{n}", stroke.curve.d)):
                yield _text(name, Text("", Rectangle(point, 1, 1), SMALL_FONT))
            yield f"from{n} -> to{n}", _edge(stroke)
    yield from (_text(f"caption{n}", text) for n, text in enumerate(scene.caption))


def _place(area: Rectangle) -> dict[str, object]:
    return {"width": area.width / 72, "height": area.height / 72, "pos": [area.centre]}


def _text(name: str, text: Text) -> _Statement:
    look = {"shape": "none", "style": "solid", "fontsize": text.size}
    return name, {"label": text.text, **look, **_place(text.area)}


def _edge(stroke: Stroke) -> dict[str, object]:
    attributes: dict[str, object] = {
        "color": stroke.pen.colour,
        "style": stroke.pen.dashes,
        "penwidth": stroke.width,
        "arrowhead": stroke.pen.head,
        "arrowsize": 0.6 if stroke.bold else 0.65,
        "class": stroke.classes,
        "pos": [stroke.curve.d, *stroke.shaft],
    }
    if stroke.label:
        attributes |= {"label": stroke.relation, "fontcolor": stroke.pen.colour, "lp": [stroke.label.centre]}
    return attributes
