"""Assembly tests: a new instruction needs a new row of the table."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest

from axiomatic.frontends.edits.editor import Editor, Slot
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.litmus.sections import split
from axiomatic.frontends.litmus.table import split_rows
from axiomatic.support.errors import SourceError

_RELATIVE = re.compile(r"(?<=[\s,])\.\s*[-+]")


class TableEditor(Editor):
    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        start, table = split(self.text).threads
        if additions and (relative := _RELATIVE.search(table)):
            message = "a new instruction would move the target of this relative jump; give it a label"
            raise SourceError(self.program.source.span(start + relative.start()), message)
        for row in split_rows(table):
            inside = {at - start: new for (at, *_), new in additions.items() if 0 <= at - start < len(row)}
            if inside:
                yield from self._rows_before(start, row, inside)
            start += len(row) + 1

    def _rows_before(self, start: int, row: str, additions: Mapping[int, Sequence[str]]) -> Iterator[Edit]:
        """`row` has blanks for comments, and begins where the row before it ends."""
        first = len(row) - len(row.lstrip())
        indent = self.indentation(start + first)
        begin = first - len(indent or "")
        cells = row[begin:].split("|")
        columns: list[list[str]] = [[] for _ in cells]
        moves = []
        for at, instructions in additions.items():
            before = row[begin:at].split("|")
            # A branch to the old instruction must now meet the new one first.
            label = before[-1].lstrip()
            moves.append(Edit(start + at - len(label), " " * len(label), len(label)))
            columns[len(before) - 1] = [label + instructions[0], *instructions[1:]]
        rows = (
            "|".join(map(_filled, cells, new)) + (";" if indent is None else ";\n")
            for new in zip_longest(*columns, fillvalue="")
        )
        yield from (Edit(start + begin, "".join(rows)), *moves)


def _filled(cell: str, instruction: str) -> str:
    """A cell as wide as the given one."""
    margin = cell[: len(cell) - len(cell.lstrip())] if cell.strip() else cell[:1]
    if not instruction:
        return "".join(c if c == "\t" else " " for c in cell)
    return f"{margin}{instruction} ".replace("\n", " ").ljust(len(cell))
