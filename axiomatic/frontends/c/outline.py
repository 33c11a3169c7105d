"""Where the functions of a C litmus test end, and what in them is a comment."""

import re
from functools import lru_cache

from axiomatic.frontends.keywords import ENDING, PLACEMENT
from axiomatic.support.parsing import ParseError, comment_end

_INSIDE = re.compile(r"[{}]|//[^\n]*|/\*|\(\*")
_OUTSIDE = re.compile(rf"{_INSIDE.pattern}|<<|(?<!\w)(?:{ENDING}|{PLACEMENT})")
_ML_BRACKET = re.compile(r"\(\*|\*\)")
_DEREFERENCE = re.compile(r"\(\*+(?:[\w(]|\s*\w+\s*[)=])")


@lru_cache(maxsize=1)
def outline(text: str, start: int) -> tuple[str, list[int]]:
    """The code from `start` on, with blanks for its comments, and the offset in it after each function."""
    kept: list[str] = []
    opened: list[int] = []
    ends: list[int] = []
    copied = position = start
    previous = ""  # The last character before the latest comment.
    while match := (_INSIDE if opened else _OUTSIDE).search(text, position):
        at, position = match.span()
        if match[0] == "{":
            opened.append(at)
        elif match[0] == "}":
            if not opened:
                raise ParseError(at, "this '}' closes nothing")
            opened.pop()
            if not opened:
                ends.append(position - start)
        elif match[0][0] not in "(/":
            text = text[:at]
            break
        else:
            before = at
            while before > copied and text[before - 1].isspace():
                before -= 1
            last = text[before - 1] if before > copied else previous
            # In a body, `(*` is a comment only between statements, and not if it reads as C.
            if match[0] == "(*" and opened and (last not in ";{}" or _DEREFERENCE.match(text, at)):
                continue
            position = _ml_comment_end(text, at) if match[0] == "(*" else comment_end(text, at)
            if opened and match[0].rstrip().endswith("\\") and match[0].startswith("//"):
                raise ParseError(at, "in C this comment would go on, because it ends in a backslash")
            kept += text[copied:at], " " * (position - at)
            copied, previous = position, last
    if opened:
        raise ParseError(opened[-1], "this '{' is never closed")
    return "".join(kept) + text[copied:], ends


def _ml_comment_end(text: str, start: int) -> int:
    """As `comment_end`, but C that is commented out, such as `(*x)`, opens no further comment."""
    depth = 1
    for bracket in _ML_BRACKET.finditer(text, start + 2):
        if bracket[0] == "*)":
            depth -= 1
        elif not _DEREFERENCE.match(text, bracket.start()):
            depth += 1
        if depth == 0:
            return bracket.end()
    raise ParseError(start, "this comment is never closed")
