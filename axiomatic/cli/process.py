"""How a command's process starts and ends."""

import atexit
import codecs
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from axiomatic.support.errors import InputError

_SIGNALLED = 128  # Shells report a death by signal as this plus its number.
_SIGPIPE = 13


def prepare() -> None:
    # Most objects live until their test ends, so frequent collections find nothing.
    gc.set_threshold(500_000, 10, 20)
    atexit.register(gc.freeze)  # Spares the collections that Python makes as it exits.
    # A stream that the caller closed, as by >&-, is None. Its number must not go to the next file opened.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="backslashreplace"))  # noqa: SIM115


def _keep_stray_bytes() -> None:
    """A diff must have those of its file. A terminal that is not UTF-8 may lack other characters too."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_unicode = codecs.lookup(sys.stdout.encoding).name == "utf-8"
        sys.stdout.reconfigure(errors="surrogateescape" if is_unicode else "backslashreplace")


@contextmanager
def exit_statuses(passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turns whatever ends a command early into a line on standard error and an exit status."""
    _keep_stray_bytes()
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except passing:
        raise
    except KeyboardInterrupt as interrupt:
        _leave(_SIGNALLED + getattr(interrupt, "number", signal.SIGINT), "Interrupted.")
    except BrokenPipeError:
        _leave(_SIGNALLED + _SIGPIPE)
    except Exception as error:
        from axiomatic.batch.jobs import REFUSED, describe_bug

        if isinstance(error, InputError):
            _leave(REFUSED, str(error))
        _leave(REFUSED, f"error: {error}" if isinstance(error, OSError) else describe_bug(error))


def _leave(status: int, message: str = "") -> NoReturn:
    for stream, text in ((sys.stdout, ""), (sys.stderr, message and f"{message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise SystemExit(status)
