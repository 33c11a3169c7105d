"""The user's own files of a C or C++ program, headers included."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile

from axiomatic.frontends.edits.outline import places_in
from axiomatic.frontends.edits.patch import Edit, Editor, Patch, Slot
from axiomatic.frontends.llvm.build import build_of
from axiomatic.frontends.llvm.marks import Insertion, Marked, mark
from axiomatic.program.program import Program
from axiomatic.support import files
from axiomatic.support.errors import InputError

_INCLUDES_ATOMIC = re.compile(r"^\s*#\s*include\s*<atomic>", re.MULTILINE)


class FileEditor(Editor):
    @cached_property
    def places(self) -> dict[int, int | None]:
        return places_in(self.text)

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        closing, opening = [], []
        for slot, calls in sorted(additions.items()):
            offset, statements = slot.offset, [f"{call};" for call in calls]
            if (end := self.places[offset]) is not None:
                is_empty = self.text[offset:end] == ";"
                opening.append(Edit(offset, f"{{ {' '.join(statements)}{'' if is_empty else ' '}", is_empty))
                closing.append(Edit(end, " }"))
            elif self.text[offset] == "}" and (indent := self.indentation(offset)) is not None:
                inside = self._indentation_before(offset, indent)
                opening.append(Edit(offset - len(indent), "".join(f"{inside}{s}\n" for s in statements)))
            else:
                opening.append(self.before(offset, statements))
        return [*closing, *opening]

    def _indentation_before(self, brace: int, outside: str) -> str:
        """That of the block's statements: the least, back to a line that is no deeper than the brace."""
        indents = (self.indentation(place) for place in reversed(self.places) if place < brace)
        known = (indent for indent in indents if indent is not None)
        inside = takewhile(lambda indent: len(indent) > len(outside), known)
        return min(inside, key=len, default=outside + ("\t" if "\t" in outside else "  "))


class SourcesEditor(Editor):
    """A slot's `file` is an index into `editors`. The input comes first."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        assert program.image
        if program.source.file.lower().endswith(".ll"):
            raise InputError(f"{program.source.file}: error: fence edits C and C++; give it the source")
        self.build = build_of(program.image)
        known = {os.path.realpath(source.file): source for source in self.build.sources}
        for name in program.image.files:
            if os.path.realpath(name) not in known:
                known[os.path.realpath(name)] = files.read(name.removeprefix("./"))
        sources = [source for source in known.values() if not source.file.lower().endswith(".ll")]
        self.editors = [FileEditor(program._replace(source=source)) for source in sources]
        self.slots = [Slot(at, file=n) for n, editor in enumerate(self.editors) for at in editor.places]
        self.numbers = {slot: n for n, slot in enumerate(self.slots)}
        self.marked = Marked(self.build, sources, [self._marking(*pair) for pair in enumerate(self.slots)])

    def needs_braces(self, slot: Slot) -> bool:
        return self.editors[slot.file].places[slot.offset] is not None

    def _marking(self, number: int, slot: Slot) -> list[Insertion]:
        file, offset = slot.file, slot.offset
        if (end := self.editors[file].places[offset]) is None:
            return [Insertion(file, offset, mark(number))]
        return [Insertion(file, offset, "{" + mark(number)), Insertion(file, end, "}")]

    def fence(self, slot: Slot, order: str) -> str:
        """In the words that are declared there, wherever the file is included."""
        macros = self.marked.macros[self.numbers[slot]]
        if all("__c11_atomic_thread_fence" in text for text in macros):
            return f"atomic_thread_fence(memory_order_{order})"
        has_library = not any("_LIBCPP_ATOMIC" in text for text in macros)
        if has_library and _INCLUDES_ATOMIC.search(self.editors[slot.file].text):
            return f"std::atomic_thread_fence(std::memory_order_{order})"
        return f"__atomic_thread_fence(__ATOMIC_{order.upper()})"

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        return self.editors[0].edits({slot: texts for slot, texts in additions.items() if not slot.file})

    def patches(self, additions: Mapping[Slot, Sequence[str]]) -> list[Patch]:
        return [
            Patch(editor.program.source, editor.edits({s: t for s, t in additions.items() if s.file == n}))
            for n, editor in enumerate(self.editors)
        ]
