"""Operators on atomic objects, such as `count++`. They are seq_cst, and need a call to have another order."""

import re
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from axiomatic.frontends.edits.c_orders import spelled
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.sites import Spelling
from axiomatic.frontends.edits.tokens import BORDER, Words

_FUNCTIONS = {
    "=": "store", "+=": "fetch_add", "-=": "fetch_sub", "&=": "fetch_and", "|=": "fetch_or",
    "^=": "fetch_xor", "++": "fetch_add", "--": "fetch_sub",
}  # fmt: skip
_FRACTION = re.compile(r"\d+[.eE]")
_JOINTS = (".", "->", "::")
_KEYWORDS = ("if", "while", "for", "switch", "return", "else", "do")


class _Access(NamedTuple):
    """Its fields but the first are indices of words."""

    function: str
    first: int | None  # Of the object. None if that was not found.
    last: int | None
    operator: int | None = None
    value: int | None = None  # The last of the other operand.


def operator_at(words: Words, at: int, loads: bool, is_cpp: bool, macros: Collection[str]) -> Spelling | None:
    """The compiler has placed an access at this word. None if a call might not mean the same."""
    access = _load(words, at, is_cpp) if loads else _change(words, at, is_cpp)
    if access is None or access.first is None or access.last is None:
        return None
    outermost = takewhile(lambda n: n <= (access.last or 0), words.outside(access.first))
    operand = range((access.operator or 0) + 1, (access.value or 0) + 1)
    has_fraction = access.function != "store" and any(_FRACTION.match(words[n]) for n in operand)
    if has_fraction or any(words[n] in macros for n in outermost):
        return None
    return _spelling(words, access, access.first, access.last, is_cpp)


def _load(words: Words, at: int, is_cpp: bool) -> _Access | None:
    """It is placed at the start of its object or, in C, at the member's name if that is last."""
    if words[at] == "*" or is_cpp:
        return _Access("load", at, _end(words, at))
    if words[at - 1] in _JOINTS:
        return _Access("load", _start(words, at), at)
    last = max((end for end in _chain(words, at) if words[end] == "]"), default=at)
    is_object = last > at or (words[at].isidentifier() and words[at + 1] != "(")
    return _Access("load", at, last) if is_object else None


def _change(words: Words, at: int, is_cpp: bool) -> _Access | None:
    if words[at] not in _FUNCTIONS:  # In C++, a postfix operator is placed at its operand.
        at = _chain(words, at)[-1] + 1 if is_cpp else at
        if words[at] not in ("++", "--"):
            return None
    function, first, counts = _FUNCTIONS[words[at]], _start(words, at - 1), words[at] in ("++", "--")
    if counts and first is not None:
        return _Access(function, first, at - 1, at)
    # The other operators give the new value, which a call does not: they must be whole statements.
    if counts:
        last = _end(words, at + 1)
        return _Access(function, at + 1, last, at) if last and _is_statement(words, at, last + 1) else None
    while first is not None and words[first - 1] == "*":
        first -= 1
    end = next((n for n in words.outside(at + 1) if words[n] in (";", ",")), None)
    if first is None or end is None or not _is_statement(words, first, end):
        return None
    return _Access(function, first, at - 1, at, end - 1)


def _is_statement(words: Words, first: int, end: int) -> bool:
    """Not the test of a `for`, the value of a statement expression, or what follows a cast."""
    before, opening = words[first - 1], words.partner(first - 1) if words[first - 1] == ")" else None
    starts = before in (";", "{", "}", "else", "do") or bool(opening and words[opening - 1] in _KEYWORDS[:3])
    gives_value = (words[end + 1], words[end + 2]) == ("}", ")")
    return starts and words[end] == ";" and not words.call_around(first) and not gives_value


def _start(words: Words, last: int) -> int | None:
    """Where the postfix expression starts that ends with this word."""
    if words[last] not in (")", "]"):
        if not words[last].isidentifier() or words[last] in _KEYWORDS:
            return None
        return _start(words, last - 2) if words[last - 1] in _JOINTS else last
    opening = words.partner(last)
    if opening is None or words[opening - 1] in _KEYWORDS[:4]:
        return None
    before = _start(words, opening - 1)
    return opening if before is None and words[last] == ")" else before


def _chain(words: Words, first: int) -> list[int]:
    """Where each part of a postfix expression ends."""
    ends = [words.partner(first) or first if words[first] == "(" else first]
    while words[after := ends[-1] + 1] in ("(", "[", *_JOINTS):
        ends.append(after + 1 if words[after] in _JOINTS else words.partner(after) or len(words))
    return ends


def _end(words: Words, first: int) -> int | None:
    """Where the operand of a unary operator ends."""
    while words[first] == "*":
        first += 1
    last = _chain(words, first)[-1]
    return None if words[last + 1] in ("++", "--") or words[last] == BORDER else last


def _spelling(words: Words, access: _Access, first: int, last: int, is_cpp: bool) -> Spelling:
    function, _, _, operator, value = access
    start, end, stars = words.starts[first], words.ends[last], int(words[first] == "*")
    if is_cpp:
        fixed = [Edit(start, "(" * stars), Edit(end, f"{')' * stars}.{function}(")]
    else:  # The address of `*p` is `p`.
        fixed = [Edit(start, f"atomic_{function}_explicit({'' if stars else '&'}", stars), Edit(end, ", ")]
    if operator is not None:
        gap = words.text[end : words.starts[operator + 1]]
        is_spaced = value is not None and gap.strip(" \t") == words[operator]
        fixed.append(
            Edit(end, "", len(gap)) if is_spaced else Edit(words.starts[operator], "", len(words[operator]))
        )
    closing, operand = words.ends[value or last], ", " if value else "" if operator is None else "1, "

    def edits(order: str) -> list[Edit]:
        return [*fixed, Edit(closing, f"{operand}{order})")]

    names = spelled("std::memory_order_" if is_cpp else "memory_order_")
    parts = (first, value or last, first if operator is None else operator)
    return Spelling("implicit", words.starts[min(parts)], words.ends[max(parts)], ("SC",), names, edits)
