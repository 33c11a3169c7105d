"""The table of an assembly test: a column for each thread, a cell for each instruction."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from axiomatic.frontends.assembly.assembler import LABELS
from axiomatic.support.limits import MAX_INSTRUCTIONS, MAX_THREADS
from axiomatic.support.parsing import ParseError

# In x86's `lock; add`, the semicolon does not end the row.
_LOCK = r"(?i)([|;:\n][ \t]*+lock[ \t]*+);(?=[ \t]*+[a-z])"
_NO_BAR = "\ue000="  # Stands for BPF's |= while the rows are cut into cells.


def split_rows(text: str) -> list[str]:
    if "ock" in text or "OCK" in text:
        text = re.sub(_LOCK, r"\1 ", text)
    return text.replace("|=", _NO_BAR).split(";")


def _cells(text: str) -> Iterator[list[tuple[int, str]]]:
    """Each row that is not blank, with the offset of each cell's first character."""
    at = 0
    for row in split_rows(text):
        cells = []
        for cell in row.split("|"):
            at += len(cell) + 1
            cells.append((at - 1 - len(cell.lstrip()), cell.strip()))
        if row.strip():
            yield cells


@lru_cache(maxsize=MAX_THREADS)
def _headings(count: int) -> list[str]:
    return [f"P{index}" for index in range(count)]


@lru_cache(maxsize=1)  # The hash asks again.
def columns(text: str) -> list[tuple[str, ...]]:
    """The cells of each thread, without the empty ones."""
    rows = [row.split("|") for row in split_rows(text) if row and not row.isspace()]
    count = len(rows[0]) if rows else 0
    if not 0 < count <= MAX_THREADS or len(set(map(len, rows))) > 1:
        raise _fault(text)
    if [heading.strip().upper() for heading in rows[0]] != _headings(count):
        raise _fault(text)
    table = [tuple(filter(None, map(str.strip, column[1:]))) for column in zip(*rows, strict=True)]
    if "|=" in text:
        table = [tuple(cell.replace(_NO_BAR, "|=") for cell in column) for column in table]
    if sum(map(len, table)) > MAX_INSTRUCTIONS:
        offsets = (at for row in _cells(text) for at, cell in row if cell)
        at = next(islice(offsets, count + MAX_INSTRUCTIONS, None))
        raise ParseError(at, f"the test has more than {MAX_INSTRUCTIONS:,} instructions")
    return table


def _fault(text: str) -> ParseError:
    rows = _cells(text)
    headings = next(rows, [(len(text), "")])
    for index, (at, heading) in enumerate(headings):
        if index == MAX_THREADS:
            return ParseError(at, f"a test can have at most {MAX_THREADS:,} threads")
        if heading.upper() != f"P{index}":
            handler = "; fault handlers are not supported" if heading.endswith(".F") else ""
            return ParseError(at, f"expected the heading P{index}{handler}")
    row = next(row for row in rows if len(row) != len(headings))
    hint = "is a '|' missing, or is a keyword misspelt?" if len(row) < len(headings) else "is a ';' missing?"
    at, _ = row[0]
    return ParseError(at, f"expected {len(headings)} columns in this row, not {len(row)}: {hint}")


@lru_cache(maxsize=4)
def _body(text: str) -> list[list[tuple[int, str]]]:
    return list(_cells(text))[1:]


class Column:
    """Where a thread's instructions are in a table. Few runs ask, so nothing is computed until one does."""

    def __init__(self, text: str, index: int) -> None:
        self.text, self.index = text, index

    @property
    def cells(self) -> list[tuple[int, str]]:
        """The offset and the text of each."""
        return [row[self.index] for row in _body(self.text) if row[self.index][1]]

    def __iter__(self) -> Iterator[int]:
        """The offset of each instruction, past its labels."""
        return (at + len(cell) - len(LABELS.sub("", cell, count=1) or cell) for at, cell in self.cells)
