"""Reading and writing files."""

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import IO

from axiomatic.support.errors import InputError, Source, SourceError, Span
from axiomatic.support.limits import MAX_FILE

_supplied: ContextVar[Mapping[str, str | InputError] | None] = ContextVar("supplied", default=None)


@contextmanager
def only(contents: Mapping[str, str | InputError]) -> Iterator[None]:
    """Within it, these files and the package's own are all that exist. For work sent from another machine."""
    token = _supplied.set({os.path.normpath(path): text for path, text in contents.items()})
    try:
        yield
    finally:
        _supplied.reset(token)


# An install has grammar/ and catalogs/ inside the package. A clone has them beside it.
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_HOME = _PACKAGE if os.path.isdir(os.path.join(_PACKAGE, "grammar")) else os.path.dirname(_PACKAGE)


def supplied() -> Mapping[str, str | InputError] | None:
    """The files that stand in for the disk, within `only`."""
    return _supplied.get()


def _stand_ins(path: str) -> Mapping[str, str | InputError] | None:
    """What to look in for this path, if not the disk."""
    contents = supplied()
    return None if contents is None or is_shipped(path) else contents


def exists(path: str) -> bool:
    """Whether there is something to read: anything but a folder."""
    if (supplied := _stand_ins(path)) is not None:
        return os.path.normpath(path) in supplied
    return os.path.isfile(path) or (os.path.exists(path) and not os.path.isdir(path))


def read(path: str, limit: int = MAX_FILE) -> Source:
    with errors_as_input(path):
        if (supplied := _stand_ins(path)) is None:
            # A stray byte can only be in a comment or a title; anywhere else the parser points at it.
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return _checked(Source(path, file.read(limit + 1)), limit)
        if (text := supplied.get(os.path.normpath(path))) is None:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    if isinstance(text, InputError):
        raise text
    return Source(path, text)


def with_own_line_ends(source: Source) -> Source:
    """Undoes what `read` did to them, if the file is still there as it was."""
    if not os.path.isfile(source.file):
        return source
    with suppress(OSError), open(source.file, encoding="utf-8-sig", errors="replace", newline="") as file:
        if (text := file.read(2 * len(source.text) + 1)).replace("\r\n", "\n") == source.text:
            return Source(source.file, text)
    return source


def _checked(source: Source, limit: int) -> Source:
    if "\0" in source.text:
        message = "this is not UTF-8 text: it has a NUL byte, as UTF-16 and binary files do; save it as UTF-8"
        raise SourceError(Span(source.file, 1, 1, ""), message)
    if len(source.text) > limit:
        span = Span(source.file, source.text.count("\n", 0, limit) + 1, 1, "")
        raise SourceError(span, f"the file has more than {limit:,} characters")
    return source


def shipped(folder: str, *parts: str) -> str:
    """The path of a file under grammar/ or catalogs/, without the start-up cost of importlib.resources."""
    return os.path.join(_HOME, folder, *parts)


def is_shipped(path: str) -> bool:
    return path.startswith(shipped("catalogs", ""))


@contextmanager
def errors_as_input(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: error: {error.strerror or error}") from None


def require_writable(path: str) -> None:
    """A rename would replace a read-only file. The mode is looked at too, since root may write anything."""
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise InputError(f"{path}: error: this file is read-only")


@contextmanager
def writing(path: str) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all. It keeps its mode and owner, and a link to it stays a link."""
    if _supplied.get() is not None:
        raise InputError(f"{path}: error: a cluster's workers do not write files")
    if (descriptor := _descriptor(path)) is not None:  # It may lead to a file that the shell is adding to.
        with errors_as_input(path), open(descriptor, "wb", closefd=False) as file:
            yield file
        return
    require_writable(path)
    if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe cannot be replaced.
        with errors_as_input(path), open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".axiomatic-{os.urandom(6).hex()}.part")
    try:
        with errors_as_input(path):
            with open(draft, "xb") as file:
                if os.path.exists(target):
                    _copy_permissions(os.stat(target), draft)
                yield file
            os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def _descriptor(path: str) -> int | None:
    path = os.path.abspath(path)
    folder, name = os.path.split(path)
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdecimal() and os.path.exists(path):
        return int(name)
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)


def _copy_permissions(old: os.stat_result, path: str) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # Anyone may pass a file to a group of theirs, but only root to a user.
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    os.chmod(path, stat.S_IMODE(old.st_mode))


def write(path: str, content: str | bytes) -> None:
    with writing(path) as file:
        file.write(content.encode(errors="surrogateescape") if isinstance(content, str) else content)
