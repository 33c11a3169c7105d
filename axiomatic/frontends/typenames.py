"""What C's names for integer types mean on x86-64 Linux with glibc, in threads and initial states alike."""

from collections.abc import Iterable
from typing import NamedTuple


class Width(NamedTuple):
    bits: int
    signed: bool


_KEYWORDS = {"__int128": 128, "char": 8, "short": 16, "long": 64, "int": 32, "signed": 32, "unsigned": 32}
_SIGNED = {
    8: "schar int_fast8_t",
    32: "atomic_t refcount_t wchar_t pid_t sig_atomic_t",
    64: "llong long_t atomic64_t int_fast16_t int_fast32_t int_fast64_t intptr_t intmax_t ssize_t ptrdiff_t",
}
_UNSIGNED = {
    8: "uchar uint_fast8_t",
    16: "ushort char16_t",
    32: "uint char32_t",
    64: "ulong ullong uint_fast16_t uint_fast32_t uint_fast64_t uintptr_t uintmax_t size_t",
}
_NAMES = {
    name: Width(bits, signed)
    for signed, table in ((True, _SIGNED), (False, _UNSIGNED))
    for bits, names in table.items()
    for name in names.split()
} | {
    name: Width(bits, not u)
    for bits in (8, 16, 32, 64, 128)
    for u in ("", "u")
    for name in (f"{u}int{bits}", f"{u}int{bits}_t", f"{u}int_least{bits}_t", f"{u or 's'}{bits}")
}
BOOLEANS = frozenset({"bool", "_Bool", "atomic_bool", "atomic_flag"})


def width(words: Iterable[str]) -> Width | None:
    """Of the integer type that `words` spell, if they spell one."""
    plain = set()
    for word in words:
        if word in BOOLEANS:
            return Width(8, False)
        bare = word.removeprefix("atomic_").removeprefix("__")
        if word not in _KEYWORDS and (found := _NAMES.get(word) or _NAMES.get(bare)):
            return found
        plain |= {word, bare}
    bits = next((bits for word, bits in _KEYWORDS.items() if word in plain), None)
    return None if bits is None else Width(bits, "unsigned" not in plain)
