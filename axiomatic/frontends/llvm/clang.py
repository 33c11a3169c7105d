"""Runs the clang of the ziglang wheel, which turns C and C++ into LLVM text. It never optimises."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from math import inf
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import NamedTuple

from axiomatic.support import clock, files
from axiomatic.support.errors import InputError, Source

_TARGET = "x86_64-unknown-linux-musl"
_C_HEADERS = (
    "include",
    *(
        f"libc/include/{name}"
        for name in ("x86_64-linux-musl", "generic-musl", "x86-linux-any", "any-linux-any")
    ),
)
_OUR_HEADERS = files.shipped("catalogs", "include")
_CPP_HEADERS = ("libcxx/include", "libcxxabi/include", *_C_HEADERS)
# The wheel's libc++ has no header of settings: it expects them on the command line.
_LIBCPP = """
    ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC HAS_FILESYSTEM
    HAS_RANDOM_DEVICE HAS_LOCALIZATION HAS_UNICODE HAS_WIDE_CHARACTERS HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0
    PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE
    ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE
"""
# The user's flags may override these.
_DEFAULTS = ("-g", "-Wno-everything", "-Watomic-memory-ordering", "-ferror-limit=5", "-D__AXIOMATIC__")
# Clang only warns of such an access, and leaves it out. An invalid order for a failure is taken as relaxed.
_DROPPED = r"(?m)^(.*): warning: ((?:success )?memory order argument .* is invalid).*((?:\n .*)*)"
# A throw is refused when it is reached, so no code is needed for unwinding.
_CPP_DEFAULTS = ("-std=gnu++20", "-fignore-exceptions", *(f"-D_LIBCPP_{item}" for item in _LIBCPP.split()))
_RULE = "axiomatic-read"  # The target of the make rule that lists the headers, after the module.
_FIXED = (
    *("-target", _TARGET, "-nostdinc", "-O0", "-mcx16", "-fno-discard-value-names", "-fno-stack-protector"),
    *("-fdebug-compilation-dir=.", "-fno-color-diagnostics", "-MF", "-", "-MT", _RULE),
)
_COMPILE, _LIST = ("-S", "-emit-llvm", "-o", "-", "-MD"), ("-M", "-MG")


class Unit(NamedTuple):
    """A compiled file."""

    module: Source
    files: tuple[str, ...]  # The file and its headers, but not the system's or ours.


@cache
def wheel() -> str:
    """The folder of the ziglang package."""
    spec = find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise InputError('error: C, C++ and LLVM inputs need the extra c; in a clone: pip install ".[c]"')
    return os.path.dirname(spec.origin)


class Compilation:
    """A run of clang, which goes on beside this process until its `result` is asked for."""

    def __init__(
        self, source: Source, flags: Sequence[str], stack: ExitStack, action: Sequence[str] = _COMPILE
    ) -> None:
        """Closing `stack` ends the run."""
        self.file = source.file
        cpp = not source.file.lower().endswith(".c")
        headers = [os.path.join(wheel(), "lib", folder) for folder in (_CPP_HEADERS if cpp else _C_HEADERS)]
        command = [
            *(os.path.join(wheel(), "zig"), "clang", *_DEFAULTS, *(_CPP_DEFAULTS if cpp else ()), *flags),
            *(f"-isystem{folder}" for folder in (_OUR_HEADERS, *headers)),
            *(*_FIXED, *action, "-x", "c++" if cpp else "c"),
            *stack.enter_context(_input(source)),
        ]
        if any("\0" in argument for argument in command):
            raise InputError(f"{self.file}: error: an option for the compiler has a NUL character")
        with files.errors_as_input(command[0]):
            self.process = stack.enter_context(Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE))
        stack.callback(self.process.kill)

    def wait(self) -> tuple[str, tuple[str, ...], str]:
        """The module, the files that were read, and the messages."""
        seconds = clock.remaining()
        try:
            output, errors = self.process.communicate(timeout=None if seconds == inf else max(seconds, 0))
        except TimeoutExpired:
            raise clock.OutOfTimeError("the time limit was reached in the compiler") from None
        module, found, rule = os.fsdecode(output).rpartition(f"{_RULE}:")
        return module, _prerequisites(rule if found else ""), errors.decode(errors="replace")

    def result(self) -> Unit:
        module, read, errors = self.wait()
        if self.process.returncode:
            raise InputError(_message(self.file, errors))
        if dropped := re.search(_DROPPED, errors):
            raise InputError(_message(self.file, dropped.expand(r"\1: error: \2\3")))
        if f'target triple = "{_TARGET}"' not in module:
            raise InputError(f"{self.file}: error: with these --cflags, clang gives no LLVM text for x86-64")
        return Unit(Source(self.file, module), read)


def files_read(source: Source, flags: Sequence[str]) -> tuple[str, ...]:
    """As `Unit.files`, but it only preprocesses. It lists missing headers too, and stops at an error."""
    with ExitStack() as stack:
        return Compilation(source, flags, stack, _LIST).wait()[1]


@contextmanager
def _input(source: Source) -> Iterator[list[str]]:
    """The arguments that name the file. Text that is not on this disk is laid over it, under its own name."""
    supplied = files.supplied()
    if supplied is None and os.path.isfile(source.file) and files.read(source.file) == source:
        # Clang would take a name that starts so for an option, or for a file of options.
        yield [os.path.join(".", source.file) if source.file.startswith(("-", "@")) else source.file]
        return
    import json
    from tempfile import TemporaryDirectory

    texts: Mapping[str, object] = {**(supplied or {}), os.path.normpath(source.file): source.text}
    with TemporaryDirectory(prefix="axiomatic-") as folder:

        def written(name: str, text: str) -> str:
            with open(os.path.join(folder, name), "wb") as file:
                file.write(text.encode(errors="replace"))
            return file.name

        roots = [
            {"type": "file", "name": os.path.abspath(path), "external-contents": written(str(number), text)}
            for number, (path, text) in enumerate(texts.items())
            if isinstance(text, str)
        ]
        overlay = json.dumps({"version": 0, "use-external-names": False, "roots": roots}, ensure_ascii=False)
        # The driver looks for its input on the real disk, but for a header in the overlay too.
        yield ["-ivfsoverlay", written("overlay", overlay), f"--include={source.file}", os.devnull]


def _prerequisites(rule: str) -> tuple[str, ...]:
    words = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", " "))
    paths = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words)
    systems = (os.devnull, os.path.join(wheel(), ""), os.path.join(_OUR_HEADERS, ""))
    return tuple(dict.fromkeys(path for path in paths if not path.startswith(systems)))


def _message(file: str, errors: str) -> str:
    """Clang's own words, without what only tells how it was run."""
    errors = re.sub(r"(?m)^In file included from <built-in>:\d+:\n|^\d+ errors? generated\.\n", "", errors)
    errors = re.sub(r"(?m)^(In file included from )?\./", r"\1", errors)
    errors = re.sub(r"(?m)^zig: ", lambda _: f"{file}: ", errors)
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", " ", errors).rstrip() or f"{file}: error: clang failed"
