"""What `fence` answers, and the new text that `weaken` gives too."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from axiomatic.frontends.edits.patch import Patch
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


class FenceInFile(NamedTuple):
    """The same for a C program, which may have several files."""

    file: str
    line: int
    column: int
    kind: str
    cost: int


class Change(NamedTuple):
    """A memory order that becomes another, at `line` and `column` of the original."""

    file: str
    line: int
    column: int
    before: str
    after: str  # For a fence, it may be `dropped`.


def change_at(candidate: Candidate, number: int, order: str) -> Change:
    """From the order that the source has there."""
    site = candidate.editor.sites[number]
    # An implicit failure is at the end.
    offset = site.spelling.end - 1 if site.position else site.spelling.start
    file, line, column, _ = candidate.patches[site.file].source.span(offset)
    return Change(file, line, column, site.label(site.order), site.label(order))


class Edited:
    """A verdict, with the text that it is about."""

    def __init__(self, answer: Conclusion, candidate: Candidate | None) -> None:
        self.answer, self.verdict, self.candidate = answer, str(answer.verdict), candidate

    @cached_property
    def changes(self) -> list[Change]:
        candidate = self.candidate
        return [change_at(candidate, *pair) for pair in sorted(candidate.orders.items())] if candidate else []

    @property
    def text(self) -> str | None:
        """The new text of the input; None if the verdict gives none."""
        return self.candidate.patches[0].text if self.candidate else None

    @property
    def diff(self) -> str:
        return "".join(patch.diff() for patch in self._changed)

    @property
    def texts(self) -> dict[str, str]:
        """The new text of each file that changes. For a C program these may be headers and linked files."""
        return {patch.source.file: patch.text for patch in self._changed}

    @property
    def lines(self) -> set[tuple[str, int]]:
        """The files and lines of the original at which something changes."""
        return {patch.source.span(edit.offset)[:2] for patch in self._changed for edit in patch.edits}

    @property
    def _changed(self) -> list[Patch]:
        return [patch for patch in self.candidate.patches if patch.edits] if self.candidate else []

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes the new text. If it came from a file, every other byte stays as it was."""
        source = self.answer.program.source
        if self.candidate is None:
            raise InputError(f"{source.file}: error: there is nothing to write")
        if others := [name for name in self.texts if name != source.file]:
            raise InputError(
                f"{source.file}: error: changes go in {', '.join(others)}, but -o writes only the input; "
                "use --in-place, or leave out -o and apply the diff"
            )
        image, target = self.answer.program.image, os.path.realpath(path)
        if image and target in {*map(os.path.realpath, image.files)} - {os.path.realpath(source.file)}:
            raise InputError(f"{path}: error: this is an input, so it will not be overwritten")
        files.write(os.fspath(path), self.candidate.patches[0].content())

    def replace(self) -> None:
        """Writes each file that changes over its original, once it is clear that all can be written."""
        contents = {}
        for patch in self._changed:
            path = patch.source.file
            if files.is_shipped(path) or not os.path.isfile(path):
                name = self.answer.program.name
                raise InputError(f"{name}: error: --in-place needs a file of your own; use -o")
            files.require_writable(path)
            contents[path] = patch.content()
        for path, content in contents.items():
            files.write(path, content)


class Repair(Edited):
    """The verdict is `repaired`, `bounded`, `impossible` or `unknown`.

    With the first two, no cheaper repair works. If `bounded`, this one works within the bound.
    """

    def __init__(
        self,
        answer: Conclusion,
        candidate: Candidate | None = None,
        needless: Sequence[tuple[Span, str]] = (),
    ) -> None:
        super().__init__(answer, candidate)
        self.needless = needless  # The source's own flushes that can all go, each with its kind.

    @cached_property
    def fences(self) -> list[Fence | FenceInFile]:
        if self.candidate is None:
            return []
        fences: list[Fence | FenceInFile] = []
        for slot, kind in sorted(self.candidate.fences, key=lambda addition: (addition.slot.file, addition)):
            file, line, column, _ = self.candidate.patches[slot.file].source.span(slot.offset)
            if self.answer.program.image:
                fences.append(FenceInFile(file, line, column, kind.name, kind.cost))
            else:
                fences.append(
                    Fence(tuple(self.candidate.threads_at(slot)), line, column, kind.name, kind.cost)
                )
        return fences

    @property
    def cost(self) -> int:
        return sum(kind.cost for _, kind in self.candidate.additions) if self.candidate else 0

    def __repr__(self) -> str:
        return f"<Repair {self.verdict} {[*self.fences, *self.changes]}>"
