""".ax with persistent memory. A simple statement also has a slot after it, at its semicolon.

There a flush can repeat the statement's own operand, such as `log[i]`, and so cover a whole loop.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from axiomatic.frontends.edits.editor import Slot
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.statements import ASSIGNS, StatementEditor

_ACCESSES = ("load", "store", "ntstore", "cas", "faa", "xchg")
_CALLS = frozenset({*_ACCESSES, "any", "flush", "flushopt", "fence"})
_CONTROL = frozenset({"if", "while", "do", "for", "await", "break", "continue", "return"})
_CALLED = re.compile(r"(\w+)\s*\(")
_CONDITIONAL = re.compile(r"&&|\|\||\?")
_PLACE = re.compile(r"\s*(\*?)\s*(\w+)\s*(\[[\w\s+*/%&|^()-]*\])?(?!\s*[\[(\w])")


class FlushEditor(StatementEditor):
    def slot_after(self, start: int) -> Slot | None:
        """For the statement at `start`, unless it branches or calls a function."""
        word, after = self._word(start)
        if word in _CONTROL or self.code[start] in "{}" or self.code[after] == ":":
            return None
        end = self._statement_end(start) - 1
        return Slot(end, after=start) if _CALLS.issuperset(_CALLED.findall(self.code, start, end)) else None

    def operand(self, access: int, slot: Slot) -> str | None:
        """The text of what the access at this offset touches, if it means the same cell in `slot`."""
        word, after = self._word(access)
        place = _PLACE.match(self.code, after + 1 if word in _ACCESSES else access)
        statement = self.code[slot.after : slot.offset]
        if not place or _CONDITIONAL.search(statement) or re.search(r"\+\+|--|\w\s*\(", place[3] or ""):
            return None
        variable = self.program.variables.get(place[2])
        pointer = place[1] or (place[3] and not (variable and variable.array))
        inputs = re.findall(r"\w+", place[0] if pointer else place[3] or "")
        for name in inputs:  # Evaluating them again must be no load, and must give the same.
            if name in self.program.variables or self._assigns(name, statement):
                return None
        return " ".join(place[0].split())

    @staticmethod
    def _assigns(name: str, statement: str) -> bool:
        return bool(re.search(rf"(?<![\w*]){name}\s*{ASSIGNS}|(?:\+\+|--)\s*{name}\b", statement))

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        closing, opening = [], []
        for slot in sorted(slot for slot in additions if slot.after):
            statements, end = [f"{call};" for call in additions[slot]], slot.offset + 1
            indent, rest = self.indentation(slot.after), self.text[end:].partition("\n")[0]
            if self.is_lone_body(slot.after):
                opening.append(Edit(self.labelled_start(slot.after), "{ "))
                closing.append(Edit(end, f" {' '.join(statements)} }}"))
            elif indent is None or self.code[end : end + len(rest)].strip() or "/*" in rest:
                closing.append(Edit(end, f" {' '.join(statements)}"))
            else:
                closing.append(Edit(end + len(rest), "".join(f"\n{indent}{s}" for s in statements)))
        others = super().edits({slot: calls for slot, calls in additions.items() if not slot.after})
        return [*closing, *others, *opening]
