"""A finished picture, in any format."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import NamedTuple

from axiomatic.support import files
from axiomatic.support.errors import InputError

FORMATS = ("dot", "svg", "png", "pdf")
_PNG_DPI, _PNG_PIXELS = 200, 16_000  # Cairo refuses a much longer side.
# Graphviz's own names: browsers show them as tooltips, and they clash between the pictures of one page.
_INTERNAL = re.compile(r'<!--.*?-->\n|<title>.*?</title>\n|(?<=<g) id="\w+"')


def format_of(path: str) -> str:
    extension = os.path.splitext(path)[1][1:].lower()
    if extension not in FORMATS:
        raise InputError(f"{path}: error: the name of a picture must end in .{', .'.join(FORMATS)}")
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

    dot: str

    @property
    def svg(self) -> str:
        """One <svg> element, fit to be a file or part of a page."""
        document = self._painted("svg").decode()
        return _INTERNAL.sub("", document[document.index("<svg") :])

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
