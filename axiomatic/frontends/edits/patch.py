"""Changes to a text, the way back from the changed text, and the same changes to the file's own bytes."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from axiomatic.support import files
from axiomatic.support.errors import InputError, Source, Span

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BOM = "\ufeff"


class Edit(NamedTuple):
    offset: int
    text: str
    removed: int = 0


class Patch:
    def __init__(self, source: Source, edits: Iterable[Edit]) -> None:
        self.source = source
        self.edits = sorted(edits, key=lambda edit: (edit.offset, edit.removed))
        self.text = source.edited(self.edits)

    @cached_property
    def _lines(self) -> list[int]:
        return _starts(self.text.split("\n"), 1)

    @cached_property
    def _new_lines(self) -> list[tuple[int, int]]:
        added = (
            (at, text.count("\n") - self.source.text.count("\n", at, at + n)) for at, text, n in self.edits
        )
        return [(self.source.span(at).line, count) for at, count in added if count]

    def origin(self, span: Span) -> int | None:
        """The offset in the source of a place in the changed text; None if that was inserted."""
        offset = self._lines[span.line - 1] + span.column - 1
        for edit in self.edits:
            if offset < edit.offset:
                break
            if offset < edit.offset + len(edit.text):
                return offset if edit.removed and offset == edit.offset else None
            offset -= len(edit.text) - edit.removed
        return offset

    def line_before(self, line: int) -> int:
        """The source's number for a line of the changed text. A new line counts as the one after it."""
        for before, count in self._new_lines:
            if line > before:
                line = max(before, line - count)
        return line

    def diff(self) -> str:
        """Of the file as it is saved. `git apply`, `patch -p0` and `patch -p1` all take a name after ./"""
        from difflib import unified_diff

        old, new = (re.findall(r".*\n|.+", text) for text in self._saved)
        path, short = Path(self.source.file), Path(os.path.normpath(self.source.file))
        path = short if short.resolve() == path.resolve() else path
        path = Path(path.name) if files.is_shipped(self.source.file) else path
        path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        name = f"./{path.as_posix()}" if path.parent != Path() and not path.is_absolute() else str(path)
        name += "\t" * (" " in name)  # Or patch takes the rest for a date.
        lines = unified_diff(old, new, name, name)
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )

    def content(self) -> str:
        """The changed file, with every other byte as it is now. Stray bytes are surrogates."""
        return self._over(self._raw())

    @cached_property
    def _saved(self) -> tuple[str, str]:
        """Before and after. A text that was given may have the name of some other file."""
        try:
            return self._raw(), self.content()
        except InputError:
            return self.source.text, self.text

    def _raw(self) -> str:
        path = Path(self.source.file)
        with files.errors_as_input(self.source.file):
            return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else self.source.text

    def _over(self, raw: str) -> str:
        """Reading evened out its line endings, byte order mark and stray bytes."""
        mark = _BOM if raw.startswith(_BOM) else ""
        lines = _LINE.findall(raw[len(mark) :])
        if "".join(map(_as_read, lines)) != self.source.text:
            raise InputError(f"{self.source.file}: error: the file has changed since it was read")
        starts, raw_starts = _starts(self.source.text.split("\n"), 1), _starts(lines, 0)
        endings = [line[len(line.rstrip("\r\n")) :] for line in lines]

        def moved(offset: int) -> int:
            number = min(bisect_right(starts, offset), len(lines)) - 1
            line, column = lines[number], offset - starts[number]
            # Several stray bytes may have been read as one character.
            length = column
            while length < len(line.rstrip("\r\n")) and len(_as_read(line[: length + 1])) <= column:
                length += 1
            return raw_starts[number] + length

        edits = []
        for offset, text, removed in self.edits:
            ending = next(filter(None, reversed(endings[: bisect_right(starts, offset)])), "\n")
            edits.append(
                Edit(moved(offset), text.replace("\n", ending), moved(offset + removed) - moved(offset))
            )
        return mark + Source(self.source.file, "".join(lines)).edited(edits)


def _as_read(line: str) -> str:
    return re.sub(r"\r\n?", "\n", line.encode(errors="surrogateescape").decode(errors="replace"))


def _starts(lines: Sequence[str], separator: int) -> list[int]:
    return [0, *accumulate(len(line) + separator for line in lines)]
