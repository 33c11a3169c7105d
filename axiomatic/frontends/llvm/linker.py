"""Modules of LLVM text, joined into one program."""

from collections.abc import Sequence

from axiomatic.program.program import Program
from axiomatic.support.errors import InputError, Source


def link(
    source: Source, modules: Sequence[Source], library: Sequence[Source], files: tuple[str, ...]
) -> Program:
    raise InputError("LLVM text cannot be read yet")
