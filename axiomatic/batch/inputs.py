"""From the command line's files, folders and @index files to a list of inputs."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from axiomatic.loading import COMPILED, EXTENSIONS
from axiomatic.support import files
from axiomatic.support.errors import InputError
from axiomatic.support.limits import MAX_INDEX, Inclusions

_MAIN = r"\bmain\s*\("
_COMMENT = r'(?s)"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/'  # Or a string, which may hold what looks like one.


def expand(
    arguments: Iterable[str], within: tuple[str, ...] = (), inclusions: Inclusions | None = None
) -> Iterator[str | InputError]:
    """Each input's path, in order, or in its place the reason why it cannot be listed."""
    for argument in arguments:
        try:
            if os.path.isdir(argument):
                yield from _folder(argument)
            elif _is_index(argument):
                yield from _index(argument, within, inclusions or Inclusions())
            else:
                yield argument
        except InputError as error:
            error.file = argument
            yield error


def names_several(arguments: Sequence[str]) -> bool:
    first, *others = arguments
    return bool(others) or os.path.isdir(first) or _is_index(first)


def _is_index(argument: str) -> bool:
    return argument.startswith("@") or os.path.basename(argument).startswith("@")


def _folder(top: str) -> Iterator[str]:
    empty = True
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and is_program(path := os.path.join(folder, name)):
                empty = False
                yield path
    if empty:
        raise InputError(
            f"{top}: error: this folder has no .litmus, .ax, .txt files, and no C or C++ file with a main"
        )


def is_program(path: str) -> bool:
    """Folders also hold notes and parts of programs: a .txt file needs a thread, and a C file a main."""
    if path.lower().endswith((".txt", *COMPILED)) and os.access(path, os.R_OK):
        with suppress(InputError):  # Otherwise it counts, so that its refusal is seen.
            text = files.read(path).text
            if path.lower().endswith(".txt"):
                return any(line.split()[:1] == ["thread"] for line in text.splitlines())
            return re.search(_MAIN, re.sub(_COMMENT, " ", text)) is not None
    return path.lower().endswith(EXTENSIONS)


def _index(argument: str, within: tuple[str, ...], inclusions: Inclusions) -> Iterator[str | InputError]:
    """herd7's list of tests, one a line. The @ may be part of the file's name or just stand before it."""
    path = argument if os.path.isfile(argument) else argument.removeprefix("@")
    if os.path.realpath(path) in within:
        raise InputError(f"{path}: error: this index includes itself")
    if objection := inclusions.objection(os.path.realpath(path), len(within)):
        raise InputError(f"{path}: error: {objection}")
    lines = (line.strip() for line in files.read(path, MAX_INDEX).text.splitlines())
    listed = [line for line in lines if line and line[0] not in "#%"]
    if not listed and not within:
        raise InputError(f"{path}: error: this index lists no files")
    names = (os.path.join(os.path.dirname(path), line) for line in listed)
    yield from expand(names, (*within, os.path.realpath(path)), inclusions)
