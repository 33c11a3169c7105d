"""The files of herd7's -names, -excl, -rename, -kinds and -conds, which have a line for each test."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from axiomatic.program.program import Quantifier
from axiomatic.support import files
from axiomatic.support.errors import SourceError, Span

OPTIONS = ("conds", "excl", "kinds", "names", "rename")
_LINE = re.compile(r'\s*+(?:([^\s%#"]++)(?:\s++(?:"([^"]*+)"|([^\s%#"]++)))?\s*+)?(?:[#%].*)?')
_KINDS: dict[str, Quantifier | None] = {
    **dict.fromkeys(("Allow", "Allowed"), "exists"),
    **dict.fromkeys(("Forbid", "Forbidden"), "~exists"),
    **dict.fromkeys(("Require", "Required"), "forall"),
    **dict.fromkeys(("", "Unknown", "???", "---")),
}


class Entry(NamedTuple):
    text: str
    span: Span


class Tables(NamedTuple):
    """All but `renamed` go by a test's new name."""

    renamed: Mapping[str, str]
    only: frozenset[str] | None
    excluded: frozenset[str]
    kinds: Mapping[str, Quantifier | None]
    conditions: Mapping[str, Entry]

    def select(self, name: str) -> bool:
        return name not in self.excluded and (self.only is None or name in self.only)


def read(paths: Mapping[str, Sequence[str]]) -> Tables:
    """`paths` has the files of each option."""
    names, kinds = _table(paths["rename"]), _table(paths["kinds"])
    for name, span in names.values():
        if len(name.split()) != 1:
            raise SourceError(span, "expected the test's new name, in one word")
    for kind, span in kinds.values():
        if kind not in _KINDS:
            raise SourceError(span, "expected Allowed, Forbidden, Required or Unknown")
    return Tables(
        {old: new.text for old, new in names.items()},
        _first_words(paths["names"]) if paths["names"] else None,
        _first_words(paths["excl"]),
        {name: _KINDS[kind.text] for name, kind in kinds.items()},
        _table(paths["conds"]),
    )


def _first_words(paths: Sequence[str]) -> frozenset[str]:
    """So a file of kinds is one of names too."""
    lines = (line for path in paths for line in files.read(path).text.split("\n"))
    return frozenset(word for line in lines for word in line.split()[:1])


def _table(paths: Sequence[str]) -> dict[str, Entry]:
    """As in herd7, the first file that has a name counts, and in it the last line."""
    return dict(entry for path in reversed(paths) for entry in _entries(path))


def _entries(path: str) -> Iterator[tuple[str, Entry]]:
    for number, line in enumerate(files.read(path).text.split("\n"), 1):
        found = _LINE.match(line)
        assert found  # All its parts are optional.
        if found.end() < len(line):
            message = 'expected the name of a test, then one word or a "quoted" value'
            raise SourceError(Span(path, number, found.end() + 1, line), message)
        if found[1]:
            at = max(found.start(2), found.start(3), found.end(1))
            yield found[1], Entry(found[2] or found[3] or "", Span(path, number, at + 1, line))
