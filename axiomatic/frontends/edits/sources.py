"""The user's own files of a C or C++ program, headers included."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile

from axiomatic.frontends.edits.editor import Editor, Slot
from axiomatic.frontends.edits.marked_orders import MarkedOrders
from axiomatic.frontends.edits.outline import places_in
from axiomatic.frontends.edits.patch import Edit, Patch
from axiomatic.frontends.edits.sites import Orders, OrderSite
from axiomatic.frontends.llvm.build import build_of
from axiomatic.frontends.llvm.marks import Insertion, Marked, Marking, mark
from axiomatic.program.program import Program
from axiomatic.support import files
from axiomatic.support.errors import InputError

_BARRIER = re.compile(r"\bsmp_[rw]?mb\(")
_INCLUDES_ATOMIC = re.compile(r"^\s*#\s*include\s*<atomic>", re.MULTILINE)


class FileEditor(Editor):
    blank = ";"

    def __init__(self, program: Program, file: int) -> None:
        super().__init__(program)
        self.file = file

    @cached_property
    def bodies(self) -> dict[Slot, tuple[int, int] | None]:
        """For each slot, the body that it puts in braces, if any."""
        return {
            Slot(offset, after=body[0] if body and offset > body[0] else 0, file=self.file): body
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

    def marking(self, slot: Slot, number: int) -> Marking:
        if not (body := self.bodies[slot]):
            return Marking(slot.file, (Insertion(slot.offset, mark(number), rank=-1),))
        before, after = ("", mark(number)) if slot.after else (mark(number), "")
        braces = Insertion(body[0], "{" + before, rank=-1), Insertion(body[1], after + "}", rank=-2 - body[0])
        return Marking(slot.file, braces)

    def _indentation_before(self, brace: int, outside: str) -> str:
        """That of the block's statements: the least, back to a line that is no deeper than the brace."""
        indents = (self.indentation(slot.offset) for slot in reversed(self.bodies) if slot.offset < brace)
        known = (indent for indent in indents if indent is not None)
        inside = takewhile(lambda indent: len(indent) > len(outside), known)
        return min(inside, key=len, default=outside + ("\t" if "\t" in outside else "  "))


class SourcesEditor(Editor):
    """A slot's `file` is an index into `editors`. The input comes first."""

    def __init__(self, program: Program, fences: bool, orders: bool) -> None:
        """Finding the places for `fences` takes a run of the compiler, and so does finding the `orders`."""
        super().__init__(program)
        assert program.image
        if program.source.file.lower().endswith(".ll"):
            raise InputError(f"{program.source.file}: error: only C and C++ can be edited; give the source")
        self.build = build_of(program.image)
        known = {os.path.realpath(source.file): source for source in self.build.sources}
        for name in program.image.files:
            if (path := os.path.realpath(name)) not in known:
                short = os.path.normpath(name)
                known[path] = files.read(short if os.path.realpath(short) == path else name)
        sources = [source for source in known.values() if not source.file.lower().endswith(".ll")]
        self.editors = [FileEditor(program._replace(source=source), n) for n, source in enumerate(sources)]
        self.marked = Marked(self.build, sources)
        self.marked_orders = MarkedOrders(self.marked, orders, program.image.uses_kernel)
        self.unreached = self.marked_orders.unreached
        self.slots = [slot for editor in self.editors for slot in editor.bodies] if fences else []
        self.numbers = {slot: n for n, slot in enumerate(self.slots)}
        markings = [self.editors[slot.file].marking(slot, n) for slot, n in self.numbers.items()]
        self._macros = self.marked.add_places(markings) if fences else {}

    @cached_property
    def sites(self) -> Sequence[OrderSite]:
        return self.marked_orders.sites

    @property
    def usable(self) -> list[Slot]:
        """Those that the compiler has accepted, and has made code for."""
        return [self.slots[number] for number in sorted(self._macros)]

    def has_barriers(self, slot: Slot) -> bool:
        """Whether the kernel's are defined there."""
        return not any(_BARRIER.search(text) for text in self._macros[self.numbers[slot]])

    def needs_braces(self, slot: Slot) -> bool:
        return self.editors[slot.file].bodies[slot] is not None

    def fence(self, slot: Slot, order: str) -> str:
        """In the words that are declared there, wherever the file is included."""
        macros = self._macros[self.numbers[slot]]
        if all("__c11_atomic_thread_fence" in text for text in macros):
            return f"atomic_thread_fence(memory_order_{order})"
        has_library = not any("_LIBCPP_ATOMIC" in text for text in macros)
        if has_library and _INCLUDES_ATOMIC.search(self.editors[slot.file].text):
            return f"std::atomic_thread_fence(std::memory_order_{order})"
        return f"__atomic_thread_fence(__ATOMIC_{order.upper()})"

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        return self.editors[0].edits({slot: texts for slot, texts in additions.items() if not slot.file})

    def patches(self, additions: Mapping[Slot, Sequence[str]], orders: Orders, trial: bool) -> list[Patch]:
        return [
            editor.patch(
                {slot: texts for slot, texts in additions.items() if slot.file == n},
                self.sites,
                {number: order for number, order in orders.items() if self.sites[number].file == n},
                trial,
            )
            for n, editor in enumerate(self.editors)
        ]
