"""Reading and writing files."""

import os
from importlib import import_module

from axiomatic.errors import InputError, Source


def read(path: str) -> Source:
    try:
        # A stray byte can only be in a comment or a title; anywhere else the parser points at it.
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return Source(path, file.read())
    except OSError as error:
        raise InputError(f"{path}: error: {error.strerror}") from None


def shipped(package: str, *parts: str) -> str:
    """The path of a file under grammar/ or catalogs/, without the start-up cost of importlib.resources."""
    return os.path.join(import_module(f"axiomatic.{package}").__path__[0], *parts)


def write(path: str, content: str | bytes) -> None:
    """The file appears whole or not at all."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    target = os.path.realpath(path)
    # A device or a pipe cannot be replaced, so it is written directly.
    draft = (
        target if os.path.exists(target) and not os.path.isfile(target) else f"{target}.{os.getpid()}.part"
    )
    try:
        with open(draft, "wb") as file:
            file.write(data)
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{path}: error: {error.strerror}") from None
    finally:
        if draft != target and os.path.exists(draft):
            os.remove(draft)
