"""Operators on atomic objects, such as `count++`. They are seq_cst, and need a call to have another order."""

from axiomatic.frontends.edits.c_orders import spelled
from axiomatic.frontends.edits.orders import Spelling
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.tokens import BORDER, Words

_FUNCTIONS = {
    "=": "store", "+=": "fetch_add", "-=": "fetch_sub", "&=": "fetch_and", "|=": "fetch_or",
    "^=": "fetch_xor", "++": "fetch_add", "--": "fetch_sub",
}  # fmt: skip
_JOINTS = (".", "->", "::")
_KEYWORDS = ("if", "while", "for", "switch", "return", "else", "do")


def operator_at(words: Words, at: int, loads: bool, is_cpp: bool) -> Spelling | None:
    """The compiler has placed an access at this word. None if a call might not mean the same."""
    if loads:
        return _load(words, at, is_cpp)
    if words[at] not in _FUNCTIONS:  # In C++, a postfix operator is placed at its operand.
        at = _chain(words, at)[-1] + 1 if is_cpp else at
        if words[at] not in ("++", "--"):
            return None
    word = words[at]
    function, first = _FUNCTIONS[word], _start(words, at - 1)
    if word in ("++", "--") and first is not None:
        return _call(words, function, first, at - 1, is_cpp, operator=at)
    # The other operators give the new value, which a call does not: they must be whole statements.
    if word in ("++", "--"):
        last = _end(words, at + 1)
        whole = last is not None and _is_statement(words, at, last + 1)
        return _call(words, function, at + 1, last, is_cpp, operator=at) if whole else None
    while first is not None and words[first - 1] == "*":
        first -= 1
    end = next((n for n in words.outside(at + 1) if words[n] in (";", ",")), None)
    if first is None or end is None or not _is_statement(words, first, end):
        return None
    return _call(words, function, first, at - 1, is_cpp, operator=at, value=end - 1)


def _load(words: Words, at: int, is_cpp: bool) -> Spelling | None:
    """It is placed at the start of its object or, in C, at the member's name if that is last."""
    if words[at] == "*" or is_cpp:
        return _call(words, "load", at, _end(words, at), is_cpp)
    if words[at - 1] in _JOINTS:
        return _call(words, "load", _start(words, at), at, is_cpp)
    last = max((end for end in _chain(words, at) if words[end] == "]"), default=at)
    is_object = last > at or (words[at].isidentifier() and words[at + 1] != "(")
    return _call(words, "load", at, last, is_cpp) if is_object else None


def _is_statement(words: Words, first: int, end: int) -> bool:
    gives_value = (words[end + 1], words[end + 2]) == ("}", ")")
    return words[first - 1] in (";", "{", "}", ")", "else", "do") and words[end] == ";" and not gives_value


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


def _call(
    words: Words,
    function: str,
    first: int | None,
    last: int | None,
    is_cpp: bool,
    operator: int | None = None,
    value: int | None = None,
) -> Spelling | None:
    """The object is from `first` to `last`, and an operand from the `operator` to `value`."""
    if first is None or last is None:
        return None
    start, end = words.starts[first], words.ends[last]
    is_pointed_to = words[first] == "*"
    if is_cpp:
        opening, joint = (
            Edit(start, "(" if is_pointed_to else ""),
            f"{')' if is_pointed_to else ''}.{function}(",
        )
    else:
        opening, joint = (
            Edit(start, f"atomic_{function}_explicit({'' if is_pointed_to else '&'}", is_pointed_to),
            ", ",
        )
    removed = (0, 0) if operator is None else (words.starts[operator], words.ends[operator])
    if value is not None and operator is not None:
        gap = words.text[end : words.starts[operator + 1]]
        removed = (end, end + len(gap)) if gap.strip(" \t") == words[operator] else removed

    def edits(order: str) -> list[Edit]:
        rest = f"{order})" if operator is None else f"1, {order})"
        closing = (
            [Edit(end, joint + rest)]
            if value is None
            else [Edit(end, joint), Edit(words.ends[value], f", {order})")]
        )
        return [opening, *closing, Edit(removed[0], "", removed[1] - removed[0])]

    names = spelled("std::memory_order_" if is_cpp else "memory_order_")
    extent = min(start, removed[0] or start), max(words.ends[value or last], removed[1])
    return Spelling("implicit", *extent, ("SC",), names, edits)
