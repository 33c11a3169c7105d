"""C, C++ or .ax text as a list of words, with the bodies of its macros. Nothing is expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

TOKEN = re.compile(
    r"(?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|//[^\n]*|\"(?:\\.|[^\"\\\n])*\"|[^\n])*)"
    r"|(?P<comment>//(?:\\\n|[^\n])*|/\*.*?\*/)"
    r"|(?P<literal>(?:u8|[uUL])?R\"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)\""
    r"|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*')"
    r"|\d[\w.']*|\w+|::|->|\+\+|--|[-+&|^=!<>]=|[^\s\\]",
    re.DOTALL | re.MULTILINE,
)
_DIRECTIVE = re.compile(r"\s*#\s*(?:(?P<define>define)\s+\w+|(?P<branch>el|endif))?")
BORDER = "#"  # Stands at both ends of a macro's body, and between the branches of an #if.
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Call(NamedTuple):
    """Its fields are indices of words."""

    start: int  # Of its name, with any namespace.
    name: int
    arguments: list[range]
    end: int  # Its closing parenthesis.


class Words:
    def __init__(self, text: str) -> None:
        self.text = text
        found = [*_words(text, 0, len(text)), (BORDER, len(text), len(text))]
        self._words, self.starts, self.ends = zip(*found, strict=True)

    def __len__(self) -> int:
        return len(self._words)

    def __getitem__(self, at: int) -> str:
        word: str = self._words[at] if 0 <= at < len(self._words) else BORDER
        return word

    def outside(self, at: int, step: int = 1) -> Iterator[int]:
        """The words from `at` on that are in no further brackets, up to the bracket that closes them."""
        depth = 0
        while self[at] != BORDER and depth >= 0:
            depth += step * _DEPTH.get(self[at], 0)
            if depth <= 0:
                yield at
            at += step

    def partner(self, bracket: int) -> int | None:
        return next(self.outside(bracket, _DEPTH[self[bracket]]), None)

    def qualified(self, name: int) -> int:
        """Where a name starts, with its namespaces."""
        while self[name - 1] == "::":
            name -= 2 if self[name - 2].isidentifier() and self[name - 2] != "return" else 1
        return name

    def call(self, name: int) -> Call | None:
        end = self.partner(name + 1) if self[name + 1] == "(" else None
        if end is None:
            return None
        commas = [at for at in self.outside(name + 2) if self[at] == "," or at == end]
        arguments = [
            range(before + 1, after) for before, after in zip([name + 1, *commas], commas, strict=False)
        ]
        return Call(self.qualified(name), name, arguments if end > name + 2 else [], end)

    def call_around(self, at: int) -> Call | None:
        """The call, or the head of a statement, whose own parentheses are around this word."""
        opening = next((n for n in self.outside(at - 1, -1) if self._encloses(n, at)), None)
        is_call = opening is not None and self[opening] == "(" and self[opening - 1].isidentifier()
        return self.call(opening - 1) if opening is not None and is_call else None

    def _encloses(self, bracket: int, at: int) -> bool:
        return _DEPTH.get(self[bracket]) == 1 and (self.partner(bracket) or at) >= at


def _words(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    for match in TOKEN.finditer(text, start, end):
        if directive := match["directive"] and _DIRECTIVE.match(text, match.start()):
            border = BORDER, match.start(), match.start()
            if directive["define"]:
                yield from (border, *_words(text, directive.end(), match.end()))
                yield BORDER, match.end(), match.end()
            elif directive["branch"]:
                yield border
        elif not match["comment"]:
            yield '"' if match["literal"] else "##" if match[0] == BORDER else match[0], *match.span()
