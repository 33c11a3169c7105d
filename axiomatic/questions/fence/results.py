"""What `fence` answers."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from axiomatic.proofs.answers import Conclusion
from axiomatic.questions.fence.candidates import Candidate
from axiomatic.support import files
from axiomatic.support.errors import InputError, Span


class Fence(NamedTuple):
    """One fence in the source. It goes before what is at `line` and `column` of the original."""

    threads: tuple[str, ...]  # All that run this piece of text.
    line: int
    column: int
    kind: str
    cost: int


class Repair:
    """The verdict is `repaired`, `bounded`, `impossible` or `unknown`.

    With the first two, no cheaper set of fences works. If `bounded`, this one works within the bound.
    """

    def __init__(
        self,
        answer: Conclusion,
        candidate: Candidate | None = None,
        needless: Sequence[tuple[Span, str]] = (),
    ) -> None:
        self.needless = needless  # The source's own flushes that can all go, each with its kind.
        self.answer, self.verdict, self.candidate = answer, str(answer.verdict), candidate

    @cached_property
    def fences(self) -> list[Fence]:
        if self.candidate is None:
            return []
        source, fences = self.answer.program.source, []
        for slot, kind in sorted(self.candidate.additions):
            _, line, column, _ = source.span(slot.offset)
            fences.append(Fence(tuple(self.candidate.threads_at(slot)), line, column, kind.name, kind.cost))
        return fences

    @property
    def cost(self) -> int:
        return sum(fence.cost for fence in self.fences)

    @property
    def text(self) -> str | None:
        """The source with the fences; None if the verdict is `impossible` or `unknown`."""
        return self.candidate.patch.text if self.candidate else None

    @property
    def diff(self) -> str:
        return self.candidate.patch.diff() if self.candidate else ""

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes the source with the fences. If it came from a file, every other byte stays as it was."""
        source = self.answer.program.source
        if self.candidate is None:
            raise InputError(f"{source.file}: error: there is no repair to write")
        patch = self.candidate.patch
        content = Path(source.file).read_bytes() if os.path.isfile(source.file) else None
        files.write(os.fspath(path), patch.text if content is None else patch.over(content))

    def __repr__(self) -> str:
        return f"<Repair {self.verdict} {self.fences}>"
