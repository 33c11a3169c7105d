"""Which files a command may write."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from axiomatic.batch.inputs import is_program
from axiomatic.loading import COMPILED
from axiomatic.support import files
from axiomatic.support.errors import InputError

_OTHER_SOURCES = (".cat", ".bell", ".def", ".cfg", ".h", ".hh", ".hpp", ".hxx", *COMPILED)


def refuse_overwriting(
    outputs: Sequence[str], inputs: Iterable[str | InputError] = (), programs: Sequence[str] = ()
) -> None:
    """Raises if an output cannot be written, or would replace another, an input or any other source.

    `programs` are the outputs that are programs themselves, and so may replace one that is no input.
    """
    identities = {_identity(output): output for output in outputs}
    if len(identities) < len(outputs):
        raise InputError("error: two outputs are the same file")
    if any(map(os.path.isfile, outputs)):
        for path in (path for path in inputs if isinstance(path, str)):
            if output := identities.get(_identity(path if os.path.exists(path) else path.removeprefix("@"))):
                raise refusal(output, "an input")
    for output in outputs:
        target = os.path.realpath(output)
        if os.path.isfile(output):
            if any(os.path.basename(name).startswith("@") for name in (output, target)):
                raise refusal(output, "an input")  # An index, which another may name.
            if files.is_shipped(target) or any(_is_source(n, output in programs) for n in (output, target)):
                raise refusal(output, "a source file")
        elif not os.path.exists(output) and not os.path.isdir(os.path.dirname(target)):
            raise InputError(f"{output}: error: its folder does not exist")
        files.require_writable(output)


def refusal(output: str, what: str) -> InputError:
    return InputError(f"{output}: error: this is {what}, so it will not be overwritten")


def _identity(path: str) -> object:
    """Equal for all the names of a file, even of one that is still to be written."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return "\0" in path or os.path.realpath(path)


def _is_source(path: str, programs_may_go: bool) -> bool:
    """With its own name forgotten, as in `--html *.litmus`, an option takes the first of the inputs."""
    return not programs_may_go if is_program(path) else path.lower().endswith(_OTHER_SOURCES)
