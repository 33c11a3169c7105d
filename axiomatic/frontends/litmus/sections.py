"""Cuts a litmus test into its sections. Comments become spaces, so offsets stay those of the file."""

import re
from functools import lru_cache
from typing import NamedTuple

from axiomatic.frontends.keywords import ENDING, PLACEMENT
from axiomatic.support.parsing import ParseError, comment_end

_TITLE = re.compile(r"(\w+)(?:[^\S\n]|\(\*.*?\*\)|/\*.*?\*/)++([^\s\"{(;]+)")
_SPACE = re.compile(r"\s*")
# Anything may stand between the title and the initial state. This stops at its brace or at a comment.
_HEADER = re.compile(
    r'(?:\n[ \t]*[A-Za-z][\w/.-]*[ \t]*=[^\n]*|"[^"]*"|//[^\n]*|[^{("/\n]+|(?![(/]\*)[^{])*+'
)
_SETTING = re.compile(r"\n[ \t]*+((?i:hash|variant|unroll|cachetype|memorytype|mt))[ \t]*=[ \t]*([^\r\n]*)")
_BLOCK = re.compile(r"<<(?!=)")
_COMMENT = re.compile(r"\(\*|/\*|//")
_AFTER_TABLE = re.compile(rf"[;\n][ \t]*+(?={ENDING}|<<)")
# Only commented tests need this, so `re` compiles it on first use.
_IN_STATE = r"[{}]|\(\*|/\*|//"
_PLACEMENT = rf"(?<=[;\n])[ \t]*+(?={PLACEMENT})"
_QUANTIFIER = r"(?<![\w.:\[])(?:~\s*|not\s+)?(?:exists|forall|final)\b"
_DIRECTIVE = r"(?m)^[ \t]*(#[ \t]*(?:define|undef|if|ifdef|ifndef))\b"


class Section(NamedTuple):
    start: int
    text: str


class Sections(NamedTuple):
    architecture: Section
    name: str
    state: Section  # Without its braces.
    threads: Section  # C functions keep their comments: there, (* can be code.
    ending: Section  # The locations, the filter and the condition.
    placement: Section | None = None  # The scopes, levels and regions of LISA or C.


@lru_cache(maxsize=1)  # The hash asks again.
def split(text: str) -> Sections:
    title = _TITLE.match(text, _skip_blank(text, 0))
    if not title:
        raise ParseError(_skip_blank(text, 0), "expected an architecture and a test name, as in 'X86 SB'")
    start = _state_start(text, title.end(), title[1].upper() == "C")
    end = _state_end(text, start)
    state = Section(start, _blank(text, start, end))
    start = end + 1 + text.startswith(";", end + 1)
    placement = None
    if title[1].upper() == "C":
        from axiomatic.frontends.c.outline import outline

        end = start + len(outline(text, start)[0])
        threads, ending = text[start:end], _blank(text, end, len(text))
        if ending.startswith(("scopes", "levels", "regions")):
            length = found.start() if (found := re.search(rf"(?<!\w){ENDING}", ending)) else len(ending)
            placement, ending, end = Section(end, ending[:length]), ending[length:], end + length
    else:
        rest = _blank(text, start, len(text))
        found = _AFTER_TABLE.search(rest)
        length = found.end() if found else len(rest)
        threads, ending, end = rest[:length], rest[length:], start + length
    language = "LISA" if title[1].upper() == "BELL" else title[1]
    if language.upper() == "LISA" and (placed := re.search(_PLACEMENT, threads)):
        threads, placement = threads[: placed.end()], Section(start + placed.end(), threads[placed.end() :])
    return Sections(
        Section(title.start(), language),
        title[2].removesuffix(".litmus"),
        state,
        Section(start, threads),
        Section(end, ending.partition("<<")[0].rstrip()),
        placement,
    )


def name_in(text: str) -> str | None:
    """The name of a test whose other parts need not be valid."""
    title = _TITLE.match(text, _skip_blank(text, 0))
    return title[2].removesuffix(".litmus") if title else None


def settings_of(text: str, sections: Sections) -> dict[str, Section]:
    """The header's lines KEY=VALUE that bear on the log, by their keys in lower case."""
    return {
        found[1].lower(): Section(found.start(2), found[2])
        for found in _SETTING.finditer(text, 0, sections.state.start)
        if text.count("(*", 0, found.start()) <= text.count("*)", 0, found.start())
    }


def with_claim(text: str, claim: str) -> str:
    """The test with another quantifier and condition."""
    start, ending = split(text).ending
    found = re.search(_QUANTIFIER, ending)
    return f"{text[: start + (found.start() if found else len(ending))]}\n{claim}\n"


def _skip_blank(text: str, at: int) -> int:
    while (space := _SPACE.match(text, at)) and _COMMENT.match(text, at := space.end()):
        at = comment_end(text, at)
    return at


def _blank(text: str, start: int, end: int) -> str:
    """text[start:end] with spaces for comments, up to any << block, which is another tool's input."""
    piece = text[start:end]
    if "*" not in piece and "//" not in piece:
        return piece
    parts = []
    while (comment := _COMMENT.search(text, start, end)) and not _BLOCK.search(text, start, comment.start()):
        parts.append(text[start : comment.start()])
        start = comment_end(text, comment.start())
        parts.append("\n".join(" " * len(line) for line in text[comment.start() : start].split("\n")))
    return "".join(parts) + text[start:end]


def _state_start(text: str, at: int, is_c: bool) -> int:
    while (header := _HEADER.match(text, at)) and (at := header.end()) < len(text):
        if is_c and "#" in header[0] and (directive := re.search(_DIRECTIVE, header[0])):
            raise ParseError(header.start() + directive.start(1), "a litmus test has no preprocessor")
        if text[at] == "{":
            return at + 1
        try:
            at = comment_end(text, at)
        except ParseError:  # herd7 lets an unclosed comment pass here, and published tests have them.
            if (at := text.find("{", at)) < 0:
                raise
    raise ParseError(len(text.rstrip()), "expected the initial state, in braces")


def _state_end(text: str, start: int) -> int:
    end = text.find("}", start)
    inside = text[start:end]
    if end >= 0 and "{" not in inside and "*" not in inside and "/" not in inside:
        return end
    marks, at, depth = re.compile(_IN_STATE), start, 0
    while mark := marks.search(text, at):
        at = mark.end()
        if mark[0] == "{":
            depth += 1
        elif mark[0] != "}":
            at = comment_end(text, mark.start())
        elif (depth := depth - 1) < 0:
            return mark.start()
    raise ParseError(start - 1, "the initial state is never closed")
