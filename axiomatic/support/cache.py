"""What is slow to compute and needed on every run, kept on disk."""

import os
import pickle
import sys
from contextlib import suppress
from typing import Any
from zlib import crc32

from axiomatic.support.errors import InputError
from axiomatic.support.files import write


def recall(name: str, key: object) -> Any:
    """What was kept under this name and key, or None."""
    if path := _path(name):
        with suppress(Exception), open(path, "rb") as file:
            checksum, body = file.read(4), file.read()
            if checksum == _checksum(body):  # A damaged pickle can still load, as something else.
                kept, value = pickle.loads(body)
                return value if kept == key else None
    return None


def keep(name: str, key: object, value: object) -> None:
    if path := _path(name):
        with suppress(InputError, OSError, RecursionError):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            body = pickle.dumps((key, value))
            write(path, _checksum(body) + body)


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(4)


def _path(name: str) -> str | None:
    """A pickle can run code, so it must never come from the working folder."""
    homes = os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")
    home = next(filter(os.path.isabs, homes), None)
    return home and os.path.join(home, "axiomatic", f"{name}.{sys.implementation.cache_tag}.pickle")
