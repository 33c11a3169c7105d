"""herd7's hash of a test, by which mcompare7 and its kin know that two logs speak of the same one.

It is the MD5 of three others: those of the initial state, the code and the places that are observed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import md5
from itertools import zip_longest

from axiomatic.frontends.assembly.assembler import LABELS
from axiomatic.frontends.assembly.instructions import InstructionSet
from axiomatic.frontends.assembly.respelling import respelled
from axiomatic.frontends.litmus.reader import instruction_set
from axiomatic.frontends.litmus.sections import Sections, settings_of, split
from axiomatic.frontends.litmus.syntax import Formula, Phrase, Place, Proposition, parse
from axiomatic.frontends.litmus.table import columns
from axiomatic.support.errors import Source
from axiomatic.support.parsing import ParseError

_HASHED_KEYS = ("cachetype", "memorytype", "mt")
_TYPES = (
    (r"\batomic_int\b", "_Atomic int"),
    (r"\batomic ?< ?(\w+) ?>", r"_Atomic \1"),
    (r"^const ([^*]*)", r"\1 const"),
    (r"^(\w+) volatile\b", r"volatile \1"),
    (r"^volatile (_Atomic \w+)", r"\1 volatile"),
)
_Order = tuple[bool, int, int, str, int]


def digest(source: Source) -> str | None:
    """For a litmus test that has been read. None if it has syntax that herd7 lacks, and so no hash."""
    sections = split(source.text)
    header = settings_of(source.text, sections)
    if "hash" in header:
        return header["hash"].text
    architecture = instruction_set(sections.architecture.text)
    settings = "".join(f"{key}={header[key].text}" for key in _HASHED_KEYS[::-1] if key in header)
    try:
        code = _table(architecture, sections) if architecture else _functions(source, sections)
        parts = _state(sections.state.text), _md5(_laid_out(code)), _observed(sections.ending.text)
    except ParseError:
        return None
    return md5(b"".join([_md5(settings) if settings else b"", *parts]), usedforsecurity=False).hexdigest()


def _md5(text: str) -> bytes:
    return md5(text.encode(errors="replace"), usedforsecurity=False).digest()


def _named(place: Place) -> tuple[_Order, str]:
    """Registers come first, then symbolic ones, locations and elements."""
    name = place.name.lstrip("%")
    kind = 0 if place.thread is not None else 1 if place.kind == "register" else 2
    order = (place.element is not None, kind, place.thread or 0, name, place.element or 0)
    if place.element is not None:
        return order, f"{name}[{place.element}]"
    return order, name if place.thread is None else f"{place.thread}:{name}"


def _listed(entries: Iterable[tuple[_Order, str]]) -> bytes:
    return _md5("; ".join([text for _, text in sorted(dict(entries).items())]))


@lru_cache(maxsize=1024)
def _state(text: str) -> bytes:
    return _listed([_entry(entry) for entry in map(str.strip, text.split(";")) if entry][::-1])


@lru_cache(maxsize=4096)
def _entry(text: str) -> tuple[_Order, str]:
    """A number counts as it is written."""
    words, place, value = parse(text, "entry")
    order, name = _named(place._replace(element=None))
    type = "".join(word if word == "*" else f"{word} " for word in words)
    if place.element is not None:
        return order, f"{type}{name}[{place.element}]"
    if isinstance(value, Place):
        written = (
            f"{value.name}+{value.element}" if value.element else _named(value._replace(element=None))[1]
        )
    else:
        written = text.partition("=")[2].replace("ATOMIC_INIT", "").strip("() \t\r\n") or "0"
    return order, f"{type}{name}={written}"


@lru_cache(maxsize=1024)
def _observed(text: str) -> bytes:
    ending = parse(text, "ending")
    return _listed(map(_named, {*(entry.place for entry in ending.locations), *_places(ending.condition)}))


def _places(condition: Proposition) -> Iterator[Place]:
    nodes = [condition]
    for node in nodes:
        if isinstance(node, Formula):
            nodes += node.parts
        else:
            place, value = node.equal if isinstance(node, Phrase) else node
            yield place
            if isinstance(value, Place) and value.kind in ("register", "content"):
                yield value


def _laid_out(code: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column), default=0) for column in code]
    rows = zip_longest(*code, fillvalue="")
    return "".join([f" {' | '.join(map(str.ljust, row, widths))} ;\n" for row in rows])


def _table(architecture: InstructionSet, sections: Sections) -> list[list[str]]:
    """Each label has a row, and is renamed by its place in the alphabet."""
    table = columns(sections.threads.text)
    if ":" not in sections.threads.text:
        return [_respelled(architecture, column) for column in table]
    cut = [[_cut(cell) for cell in column] for column in table]
    labels = sorted({label for column in cut for labels, _, _ in column for label in labels})
    names = {label: f"L{n:02}" for n, label in enumerate(labels)}
    code: list[list[str]] = []
    for column in cut:
        code.append([])
        for defined, most, last in column:
            code[-1] += [f"{names[label]}:" for label in defined]
            if most or last:
                code[-1].append(respelled(architecture, most + (names.get(last, last) if most else last)))
    return code


@lru_cache(maxsize=4096)
def _respelled(architecture: InstructionSet, column: tuple[str, ...]) -> list[str]:
    return [respelled(architecture, cell) for cell in column]


@lru_cache(maxsize=4096)
def _cut(cell: str) -> tuple[list[str], str, str]:
    """The labels, and the instruction up to and from its last word, which may be a target."""
    rest = LABELS.sub("", cell, count=1)
    most = re.sub(r"(?<![\w.])[\w.]+$", "", rest)
    return cell[: len(cell) - len(rest)].replace(":", " ").split(), most, rest[len(most) :]


def _functions(source: Source, sections: Sections) -> list[list[str]]:
    """A body counts as it is written, with its comments."""
    from axiomatic.frontends.c.outline import outline

    start = sections.threads.start
    code, ends = outline(source.text, start)
    functions = []
    for begin, end in zip([0, *ends], ends, strict=False):
        brace = code.index("{", begin)
        body = source.text[start + brace + 1 : start + end - 1]
        if head := re.search(r"\b(P\d+)\s*\((.*)\)", code[begin:brace], re.DOTALL):
            parameters = ", ".join(map(_parameter, filter(str.strip, head[2].split(","))))
            functions.append([f"{head[1]}({parameters}) {{\n{body}\n}}\n"])
        else:
            functions.append([f"{{{body}}}\n\n"])
    return functions


@lru_cache(maxsize=1024)
def _parameter(text: str) -> str:
    type, _, name = text.rpartition("*")
    type = re.sub(r" \*", "*", " ".join(type.split()))
    for pattern, replacement in _TYPES:
        type = re.sub(pattern, replacement, type)
    return f"{type}* {name.strip()}"
