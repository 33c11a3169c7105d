"""Why an input was refused, and where."""

import re
from typing import NamedTuple


class Span(NamedTuple):
    """A place in a source file."""

    file: str
    line: int
    column: int  # One-based, as in Lark.
    text: str  # The whole source line.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Source(NamedTuple):
    """The text of an input, with the name that messages give it."""

    file: str
    text: str

    def span(self, offset: int) -> Span:
        start = self.text.rfind("\n", 0, offset) + 1
        line = self.text[start:].partition("\n")[0]
        return Span(self.file, self.text.count("\n", 0, start) + 1, offset - start + 1, line)


class InputError(Exception):
    """An input or option that cannot be used."""

    file = ""  # The argument that led to it, where that is not plain from elsewhere.


class SourceError(InputError):
    """An input error with a position."""

    def __init__(self, span: Span, message: str) -> None:
        super().__init__(span, message)  # Keeps the error picklable.
        self.span = span
        self.message = message

    def __str__(self) -> str:
        pad = re.sub(r"[^\t]", " ", self.span.text[: self.span.column - 1])
        return f"{self.span}: error: {self.message}\n{self.span.text}\n{pad}^"
