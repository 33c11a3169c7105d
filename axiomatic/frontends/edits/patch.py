"""Changes to a text, the way back from the changed text, and the same changes to the file's own bytes."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from axiomatic.program.program import Program
from axiomatic.support.errors import InputError, Source, Span

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BOM = "\ufeff"


class Slot(NamedTuple):
    """A place in the source where an instruction can go: before a statement, or before a load inside one."""

    offset: int
    inner: bool = False
    after: int = 0  # If it follows a statement instead, that statement's offset.
    file: int = 0  # Among those of a C program.


class Edit(NamedTuple):
    offset: int
    text: str
    removed: int = 0


class Editor(ABC):
    """Knows the syntax of one format."""

    def __init__(self, program: Program) -> None:
        self.program, self.text = program, program.source.text

    @abstractmethod
    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        """Those at one offset take effect in the order given."""

    def patches(self, additions: Mapping[Slot, Sequence[str]]) -> list["Patch"]:
        """One for each file. The input's comes first."""
        return [Patch(self.program.source, self.edits(additions) if additions else ())]

    def can_precede(self, load: int) -> bool:
        """Whether the load at this offset has an inner slot."""
        return False

    def indentation(self, offset: int) -> str | None:
        """What precedes `offset` on its line, if that is blank."""
        before = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return None if before.strip() else before

    def before(self, offset: int, additions: Sequence[str]) -> Edit:
        """Puts each addition on a line of its own, unless what follows does not begin one."""
        indent = self.indentation(offset)
        if indent is None:
            return Edit(offset, "".join(f"{addition} " for addition in additions))
        return Edit(offset - len(indent), "".join(f"{indent}{addition}\n" for addition in additions))


class Patch:
    def __init__(self, source: Source, edits: Iterable[Edit]) -> None:
        self.source = source
        self.edits = sorted(edits, key=lambda edit: edit.offset)
        self.text = _applied(source.text, self.edits)

    @cached_property
    def _lines(self) -> list[int]:
        return _starts(self.text.split("\n"), 1)

    @cached_property
    def _new_lines(self) -> list[tuple[int, int]]:
        return [(self.source.span(at).line, text.count("\n")) for at, text, _ in self.edits if "\n" in text]

    def origin(self, span: Span) -> int | None:
        """The offset in the source of a place in the changed text; None if that was inserted."""
        offset = self._lines[span.line - 1] + span.column - 1
        for edit in self.edits:
            if offset < edit.offset:
                break
            if offset < edit.offset + len(edit.text):
                return None
            offset -= len(edit.text) - edit.removed
        return offset

    def line_before(self, line: int) -> int:
        """The source's number for a line of the changed text. A new line counts as the one after it."""
        for before, count in self._new_lines:
            if line > before:
                line = max(before, line - count)
        return line

    def diff(self) -> str:
        from difflib import unified_diff

        old, new = (_LINE.findall(text) for text in (self.source.text, self.text))
        lines = unified_diff(old, new, self.source.file, self.source.file)
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )

    def over(self, content: bytes) -> bytes:
        """The changed file. Reading evened out its line endings, byte order mark and stray bytes."""
        raw = content.decode(errors="surrogateescape")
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
        return (mark + _applied("".join(lines), edits)).encode(errors="surrogateescape")


def _as_read(line: str) -> str:
    return re.sub(r"\r\n?", "\n", line.encode(errors="surrogateescape").decode(errors="replace"))


def _starts(lines: Sequence[str], separator: int) -> list[int]:
    return [0, *accumulate(len(line) + separator for line in lines)]


def _applied(text: str, edits: Sequence[Edit]) -> str:
    pieces: list[str] = []
    copied = 0
    for offset, inserted, removed in edits:
        pieces += text[copied:offset], inserted
        copied = offset + removed
    return "".join([*pieces, text[copied:]])
