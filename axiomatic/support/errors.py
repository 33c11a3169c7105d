"""Why an input was refused, and where."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

_WIDTH = 200  # Of the part of a long line that a message shows.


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

    def edited(self, edits: Iterable[tuple[int, str, int]]) -> str:
        """Each edit is an offset, what to insert there, and how much to remove. They come in order."""
        pieces: list[str] = []
        copied = 0
        for offset, inserted, removed in edits:
            pieces += self.text[copied:offset], inserted
            copied = max(copied, offset + removed)
        return "".join([*pieces, self.text[copied:]])

    def span(self, offset: int) -> Span:
        lines, starts = _lines(self.text)
        index = bisect_right(starts, max(offset, 0), hi=len(lines)) - 1
        return Span(self.file, index + 1, offset - starts[index] + 1, lines[index])


@lru_cache(maxsize=8)
def _lines(text: str) -> tuple[list[str], list[int]]:
    lines = text.split("\n")
    return lines, [0, *accumulate([len(line) + 1 for line in lines])]


class Sites(Sequence[Span]):
    """Offsets from `start` that become spans on demand, since few are ever shown."""

    def __init__(self, source: Source, offsets: Iterable[int], start: int = 0) -> None:
        self._source, self._offsets, self._start = source, offsets, start

    @property
    def offsets(self) -> tuple[int, ...]:
        self._offsets = tuple(self._offsets)
        return self._offsets

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: int) -> Span:  # type: ignore[override]  # Nothing takes a slice.
        return self._source.span(self._start + self.offsets[index])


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
        first = max(0, self.span.column - _WIDTH)
        # Control characters would act on the terminal, and a word of the input can be any length.
        line = re.sub(r"[\0-\x08\n-\x1f\x7f-\x9f]", " ", self.span.text[first : first + 2 * _WIDTH])
        message = re.sub(rf"(\S{{{_WIDTH}}})\S+", r"\1...", self.message)
        pad = re.sub(r"[^\t]", " ", line[: self.span.column - 1 - first])
        return f"{self.span}: error: {message}\n{line}\n{pad}^"


class UnsupportedError(Exception):
    """This search or argument cannot deal with the program. Another may."""


class ObstacleError(UnsupportedError):
    """Something in the program stands in the way of a proof, and users should hear of it."""


_ALIKE = 0.75  # At difflib's own 0.6, names that share only a prefix pass.


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    from difflib import get_close_matches

    spellings = {other.lower(): other for other in known if other != name}
    close = len(name) < _WIDTH and get_close_matches(name.lower(), spellings, n=1, cutoff=_ALIKE)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""
