"""The user's own files of a C or C++ program, headers included."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from axiomatic.frontends.edits.outline import places_in
from axiomatic.frontends.edits.patch import Edit, Editor, Patch, Slot
from axiomatic.frontends.llvm.build import build_of
from axiomatic.frontends.llvm.marks import Insertion, Marked, mark
from axiomatic.program.program import Program
from axiomatic.support import files
from axiomatic.support.errors import InputError

_BARRIER = re.compile(r"\bsmp_[rw]?mb\(")
_INCLUDES_ATOMIC = re.compile(r"^\s*#\s*include\s*<atomic>", re.MULTILINE)


class FileEditor(Editor):
    def __init__(self, program: Program, file: int) -> None:
        super().__init__(program)
        self.bodies = {  # For each slot, the body that it puts in braces, if any.
            Slot(offset, after=body[0] if body and offset > body[0] else 0, file=file): body
            for offset, body in places_in(self.text)
        }

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        inside: dict[tuple[int, int], list[str]] = {}  # What comes before and after each body.
        opening = []
        for slot, calls in sorted(additions.items()):
            offset, statements = slot.offset, [f"{call};" for call in calls]
            if body := self.bodies[slot]:
                inside.setdefault(body, ["", ""])[bool(slot.after)] = "".join(f" {s}" for s in statements)
            elif self.text[offset] == "}" and (indent := self.indentation(offset)) is not None:
                deeper = self._indentation_before(offset, indent)
                opening.append(Edit(offset - len(indent), "".join(f"{deeper}{s}\n" for s in statements)))
            else:
                opening.append(self.before(offset, statements))
        closing = []
        for (start, end), (before, after) in sorted(inside.items(), reverse=True):  # The inner closes first.
            is_empty = self.text[start:end] == ";"
            opening.append(Edit(start, f"{{{before}{'' if is_empty else ' '}", is_empty))
            closing.append(Edit(end, f"{after} }}"))
        return [*closing, *opening]

    def marking(self, slot: Slot, number: int) -> list[Insertion]:
        if not (body := self.bodies[slot]):
            return [Insertion(slot.file, slot.offset, 0, mark(number))]
        before, after = ("", mark(number)) if slot.after else (mark(number), "")
        return [
            Insertion(slot.file, body[0], 0, "{" + before),
            Insertion(slot.file, body[1], -body[0], after + "}"),
        ]

    def _indentation_before(self, brace: int, outside: str) -> str:
        """That of the block's statements: the least, back to a line that is no deeper than the brace."""
        indents = (self.indentation(slot.offset) for slot in reversed(self.bodies) if slot.offset < brace)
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
            if (path := os.path.realpath(name)) not in known:
                short = os.path.normpath(name)  # `git apply` takes no path with .. in it.
                known[path] = files.read(short if os.path.realpath(short) == path else name)
        sources = [source for source in known.values() if not source.file.lower().endswith(".ll")]
        self.editors = [FileEditor(program._replace(source=source), n) for n, source in enumerate(sources)]
        self.slots = [slot for editor in self.editors for slot in editor.bodies]
        self.numbers = {slot: n for n, slot in enumerate(self.slots)}
        markings = [self.editors[slot.file].marking(slot, n) for slot, n in self.numbers.items()]
        self.marked = Marked(self.build, sources, markings)

    @property
    def usable(self) -> list[Slot]:
        """Those that the compiler has accepted, and has made code for."""
        return [self.slots[number] for number in sorted(self.marked.macros)]

    def has_barriers(self, slot: Slot) -> bool:
        """Whether the kernel's are defined there."""
        return not any(_BARRIER.search(text) for text in self.marked.macros[self.numbers[slot]])

    def needs_braces(self, slot: Slot) -> bool:
        return self.editors[slot.file].bodies[slot] is not None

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
