"""A finished picture, in any format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from os import PathLike
from typing import NamedTuple

from axiomatic.reports.drawing.dot import to_dot
from axiomatic.reports.drawing.scene import Scene
from axiomatic.reports.drawing.svg import to_svg
from axiomatic.support import files
from axiomatic.support.errors import InputError

FORMATS = ("dot", "svg", "png", "pdf")
_PNG_DPI, _PNG_PIXELS = 200, 16_000  # Cairo refuses a much longer side.


def format_of(path: str) -> str:
    extension = os.path.splitext(path)[1][1:].lower()
    if extension not in FORMATS:
        raise InputError(f"{path}: error: the name of a picture must end in .{', .'.join(FORMATS)}")
    if extension in ("png", "pdf") and not find_spec("pygraphviz"):
        remedy = 'run pip install "pygraphviz>=2", or write .svg or .dot'
        raise InputError(f"{path}: error: PNG and PDF need Graphviz: {remedy}")
    return extension


@contextmanager
def _quiet() -> Iterator[None]:
    """The wheel's own fontconfig complains, on standard error, of settings that are newer than it."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


class Picture(NamedTuple):
    """A notebook shows it as SVG."""

    scene: Scene

    @property
    def dot(self) -> str:
        return to_dot(self.scene)

    @property
    def svg(self) -> str:
        """One <svg> element, fit to be a file or part of a page."""
        return to_svg(self.scene)

    def render(self, format: str) -> bytes:
        if format in ("dot", "svg"):
            return (self.dot if format == "dot" else self.svg).encode()
        return self._painted(format)

    def save(self, path: str | PathLike[str]) -> None:
        """The extension gives the format: .dot, .svg, .png or .pdf."""
        path = os.fspath(path)
        files.write(path, self.render(format_of(path)))

    def _painted(self, format: str) -> bytes:
        import pygraphviz

        graph = pygraphviz.AGraph(string=self.dot)
        if format == "png":
            inches = max(map(float, graph.graph_attr["bb"].split(","))) / 72
            graph.graph_attr["dpi"] = min(_PNG_DPI, _PNG_PIXELS / inches)
        with _quiet():
            image: bytes = graph.draw(format=format, prog="nop2")
        return image

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Picture>"
