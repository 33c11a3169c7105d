"""Where a statement can be added to C or C++ text, going by its brackets and keywords.

Macros are not expanded, so this is a guess. The compiler checks each place before it is used.
"""

import re
from typing import NamedTuple, TypeAlias

from axiomatic.frontends.edits.tokens import TOKEN

_CONDITIONAL = re.compile(r"\s*#\s*(if|el|endif)")
_ATTRIBUTE = re.compile(r" (?:(?:alignas|__attribute__) \( (?:\( )?.*? \)(?: \))*|\[ \[ .*? \] \])")
# What precedes braces that hold declarations.
_DECLARES = re.compile(
    r' (?:(?:struct|class|union|enum|namespace)(?: \w+| ::)*(?: <[^()]*>)?(?: final)?(?: : .*)?|extern "'
    r"|requires(?: \(.*\))?)$"
)
_OPENING = {")": "(", "]": "[", "}": "{"}
_HEADS = ("if", "while", "for", "switch")
_KEYWORDS = (*_HEADS, "do", "return", "try", "{")


class _NoStatementError(Exception):
    pass


class Place(NamedTuple):
    offset: int
    body: tuple[int, int] | None = None  # The start and end of a body that it adjoins, which needs braces.


def places_in(text: str) -> list[Place]:
    """Before each statement, and at the end of each block and of each loop's body."""
    return sorted(_Outline(text).bodies(0, None), key=lambda place: place.offset)


def _tokens(text: str) -> list[tuple[str, int]]:
    """A branch of an #if that leaves a bracket open stands for its alternatives."""
    found: list[tuple[str, int]] = []
    depth, skipped, conditionals = 0, 0, list[int]()
    for match in TOKEN.finditer(text):
        if match["directive"] and (word := _CONDITIONAL.match(match[0])):
            if word[1] == "if":
                conditionals.append(depth)
            elif word[1] == "el" and conditionals and conditionals[-1] != depth:
                skipped = skipped or len(conditionals)
            elif word[1] == "endif" and conditionals:
                skipped = 0 if skipped == len(conditionals) else skipped
                conditionals.pop()
        elif not (skipped or match["directive"] or match["comment"]):
            found.append(('"' if match["literal"] else match[0], match.start()))
            depth += (match[0] in _OPENING.values()) - (match[0] in _OPENING)
    return found


_Found: TypeAlias = list[Place]


class _Outline:
    """Its methods take the index of a token."""

    def __init__(self, text: str) -> None:
        tokens = [*_tokens(text), ("", len(text)), ("", len(text))]
        self.words, self.offsets = [word for word, _ in tokens], [offset for _, offset in tokens]
        self.closing: dict[int, int] = {}
        opened: list[int] = []
        for n, word in enumerate(self.words):
            if word in _OPENING.values():
                opened.append(n)
            elif opened and self.words[opened[-1]] == _OPENING.get(word):
                self.closing[opened.pop()] = n

    def bodies(self, at: int, end: int | None) -> _Found:
        """The places in the functions, lambdas and statement expressions among these tokens."""
        found, start = _Found(), at
        while at < (len(self.words) if end is None else end):
            if self.words[at] == "{" and ";" in self.words[at : self.closing.get(at, at)]:
                head = self.words[start:at]
                if "constexpr" in head or "consteval" in head:
                    at = self.closing[at]
                elif not _DECLARES.search(_ATTRIBUTE.sub("", " " + " ".join(head))):
                    inside = _Found()
                    try:
                        at = self._block(at, inside) - 1
                        found += inside[: -1 if head[-1:] == ["("] else None]  # The last gives the value.
                    except _NoStatementError:
                        pass  # It is an initialiser, which may have a lambda inside.
            at += 1
            start = at if self.words[at - 1] in (";", "{", "}") else start
        return found

    def _past(self, at: int, bracket: str) -> int:
        if self.words[at] != bracket or at not in self.closing:
            raise _NoStatementError
        return self.closing[at] + 1

    def _block(self, at: int, found: _Found) -> int:
        end, falls_through = self._past(at, "{") - 1, False
        at += 1
        while at < end:
            if (labelled := self._past_labels(at)) != at:
                found += [] if falls_through else [Place(self.offsets[at])]
                at = labelled
                continue
            if self.words[at] not in ("{", ";"):
                found.append(Place(self.offsets[at]))
            start, at = at, self._statement(at, found)
            falls_through = any("fallthrough" in word for word in self.words[start:at])
        if at != end:
            raise _NoStatementError
        found.append(Place(self.offsets[end]))
        return end + 1

    def _past_labels(self, at: int) -> int:
        words = self.words
        while words[at] == "case" or (words[at].isidentifier() and words[at + 1] == ":"):
            if ":" not in words[at:]:
                raise _NoStatementError
            at = words.index(":", at) + 1
        return at

    def _body(self, at: int, found: _Found, loops: bool = False) -> int:
        while self.words[at : at + 2] == ["[", "["]:
            at = self._past(at, "[")
        end = self._statement(self._past_labels(at), found)
        if self.words[at] != "{" and self.words[end - 1] in (";", "}"):
            body = self.offsets[at], self.offsets[end - 1] + 1
            found += [Place(offset, body) for offset in body[: 2 if loops and end > at + 1 else 1]]
        return end

    def _parentheses(self, at: int, found: _Found) -> int:
        end = self._past(at, "(")
        found += self.bodies(at, end)
        return end

    def _statement(self, at: int, found: _Found) -> int:
        words, word = self.words, self.words[at]
        if word == "{":
            return self._block(at, found)
        if word in _HEADS:
            at = self._parentheses(at + 1 + (words[at + 1] == "constexpr"), found)
            at = self._body(at, found, loops=word in ("while", "for"))
            return self._body(at + 1, found) if (word, words[at]) == ("if", "else") else at
        if word == "do":
            return self._simple(self._body(at + 1, found, loops=True), found)
        if word == "try":
            at = self._block(at + 1, found)
            while words[at] == "catch":
                at = self._block(self._past(at + 1, "("), found)
            return at
        if word.isidentifier() and word not in ("return", "struct", "union", "enum", "class"):
            following = self._past(at + 1, "(") if words[at + 1] == "(" else at + 1
            # A macro that heads a statement, as a loop does, or that brings its own semicolon.
            if words[following] in _KEYWORDS and words[following : following + 2] != ["{", "}"]:
                return self._statement(following, found)
            if words[following] == "}" and words[at - 1] in (";", "}"):
                return following
        return self._simple(at, found)

    def _simple(self, start: int, found: _Found) -> int:
        at = start
        while self.words[at] != ";":
            if self.words[at] in ("", *_OPENING):
                raise _NoStatementError
            at = self.closing.get(at, at) + 1
        found += self.bodies(start, at)
        return at + 1
