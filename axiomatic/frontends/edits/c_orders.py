"""How C, C++ and the kernel spell memory orders. Macros are not expanded, so the caller vets each guess."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, partial

from axiomatic.frontends.c import atomics, kernel_api
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.sites import Spelling, fence_statement, replacing
from axiomatic.frontends.edits.tokens import Call, Words
from axiomatic.program.orders import ATOMIC_ORDERS, ORDER_NAMES

_ORDER = re.compile(r"(memory_order_|__ATOMIC_|)(relaxed|consume|acquire|release|acq_rel|seq_cst)", re.I)
_FENCES = ("atomic_thread_fence", "__atomic_thread_fence", "__c11_atomic_thread_fence")
_MEMBERS = {  # Of std::atomic, with the number of their other arguments.
    **dict.fromkeys(("load", "test_and_set", "clear", "test"), 0),
    **dict.fromkeys(("store", "exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or", "fetch_xor"), 1),
    **dict.fromkeys(("compare_exchange_weak", "compare_exchange_strong"), 2),
}
_TESTS = ("==", "!=", "<=", ">=", "case", "using", "##")  # Beside these, an order is given to no access.
_SUFFIXES = {"RLX": "_relaxed", "ACQ": "_acquire", "REL": "_release", "SC": ""}
_BARRIERS = {"RLX": "", "ACQ": "smp_rmb", "REL": "smp_wmb", "SC": "smp_mb"}
_DEREFERENCING = ("READ_ONCE", "WRITE_ONCE")  # They take an object, and the others of their family a pointer.


def spelled(prefix: str) -> dict[str, str]:
    return {tag: prefix + (name.upper() if prefix.isupper() else name) for tag, name in ORDER_NAMES.items()}


def spellings_in(words: Words, is_cpp: bool, is_kernel: bool) -> Iterator[Spelling]:
    """Outside the kernel its names are C11's or the user's own macros, which have orders inside."""
    bare = "std::" if is_cpp and "<stdatomic.h>" not in words.text else ""
    for at in range(len(words)):
        word = words[at]
        if order := _ORDER.fullmatch(word):
            found = _token(words, at, *order.groups())
        elif is_kernel and word in _families():
            found = _kernel(words, at)
        elif f"{word}_explicit" in atomics.FUNCTIONS:
            found = _implicit(words, at, "std::" if words[at - 1] == "::" else bare, "_explicit")
        elif is_cpp and word in _MEMBERS and words[at - 1] in (".", "->"):
            found = _implicit(words, at, "std::", "")
        else:
            found = None
        if found:
            yield found


def _token(words: Words, at: int, prefix: str, name: str) -> Spelling | None:
    first = words.qualified(at)
    if (
        not (prefix or (first < at and words[at - 2] == "memory_order"))
        or words[at] not in spelled(prefix).values()
    ):
        return None
    if words[first - 1] in _TESTS or words[at + 1] in (*_TESTS, "="):
        return None
    start, call = words.starts[first], words.call_around(first)
    is_fence = call and words[call.name] in _FENCES and call.arguments == [range(first, at + 1)]
    namespace = "".join(words[n] for n in range(first, at))
    return Spelling(
        "token",
        start,
        words.ends[at],
        (ATOMIC_ORDERS[name.lower()],),
        {order: namespace + word for order, word in spelled(prefix).items()},
        replacing(words, first, at),
        words.starts[call.start] if call else None,
        fence_statement(words, call) if call and is_fence else None,
    )


def _implicit(words: Words, at: int, namespace: str, suffix: str) -> Spelling | None:
    call = words.call(at)
    if not call or (not suffix and len(call.arguments) != _MEMBERS[words[at]]):
        return None

    def edits(*orders: str) -> list[Edit]:
        arguments = ", ".join(["", *orders] if call.arguments else orders)
        return [Edit(words.ends[at], suffix), Edit(words.ends[call.end - 1], arguments)]

    orders = ("SC", "SC") if "compare_exchange" in words[at] else ("SC",)
    start, names = words.starts[at], spelled(f"{namespace}memory_order_")
    return Spelling("implicit", start, words.ends[call.end], orders, names, edits, words.starts[call.start])


@cache
def _families() -> dict[str, Mapping[str, str]]:
    """For each of the kernel's primitives that orders, the names of its variants."""
    names = set(kernel_api.names())
    families = [
        _BARRIERS,
        {"RLX": "READ_ONCE", "ACQ": "smp_load_acquire"},
        {"RLX": "WRITE_ONCE", "REL": "smp_store_release"},
        *({"RLX": "", "SC": name} for name in sorted(names) if name.startswith("smp_mb__")),
    ]
    for stem in {re.sub(r"_(relaxed|acquire|release)$", "", name) for name in names} - {
        "smp_load",
        "smp_store",
    }:
        family = {order: stem + suffix for order, suffix in _SUFFIXES.items() if stem + suffix in names}
        if "RLX" not in family and "SC" in family:  # As with atomic_read(), the bare name orders nothing.
            family["RLX"] = family.pop("SC")
        families += [family] if len(family) > 1 else []
    return {name: family for family in families for order, name in family.items() if order != "RLX"}


def _kernel(words: Words, at: int) -> Spelling | None:
    call, family = words.call(at), _families()[words[at]]
    fence = fence_statement(words, call) if call and not call.arguments else None
    if not call or words[at - 1] in (".", "->") or bool(call.arguments) != bool(family["RLX"]):
        return None
    if not (call.arguments or fence):  # It can become another barrier, but cannot be dropped.
        family = {order: name for order, name in family.items() if name}
    [order] = (order for order, name in family.items() if name == words[at])
    start = words.starts[at]
    return Spelling(
        "name", start, words.ends[at], (order,), family, partial(_renamed, words, call), start, fence
    )


def _renamed(words: Words, call: Call, name: str) -> list[Edit]:
    edits = replacing(words, call.name, call.name)(name)
    if name not in _DEREFERENCING:
        return edits
    pointer = call.arguments[0]
    start, end = words.starts[pointer[0]], words.ends[pointer[-1]]
    parts = (words[n] for n in words.outside(pointer[0] + (words[pointer[0]] == "&")) if n in pointer)
    if not all(word.isidentifier() or word in (".", "->", "]", ")") for word in parts):
        return [*edits, Edit(start, "*("), Edit(end, ")")]
    return [*edits, Edit(start, "", 1) if words[pointer[0]] == "&" else Edit(start, "*")]
