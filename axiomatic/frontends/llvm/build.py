"""From a user's files to a program: compiles them and the run-time library side by side, and links them."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple
from weakref import WeakKeyDictionary

from axiomatic.frontends.llvm import clang
from axiomatic.frontends.llvm.linker import link
from axiomatic.program.image import Image
from axiomatic.program.program import Program
from axiomatic.support import cache, files
from axiomatic.support.errors import Source

_LIBRARY = files.shipped("catalogs", "runtime", "runtime.c")
_LIBRARY_FLAGS = ("-std=gnu17", "-ffreestanding", "-fwrapv", "-gline-tables-only")
_library: list[Source] = []  # Once this process has it.


class Build(NamedTuple):
    """What a program was made from, so that variants of it can be made."""

    sources: Sequence[Source]
    flags: Sequence[str]
    units: Sequence[clang.Unit]
    runtime: Source

    def linked(self, modules: Sequence[Source]) -> Program:
        read = dict.fromkeys(path for unit in self.units for path in unit.files)
        program = link(self.sources[0], modules, [self.runtime, _uses(self.runtime, modules)], tuple(read))
        assert program.image
        _builds[program.image] = self
        return program

    def compiled(self, texts: Mapping[str, str], flags: Sequence[str] = ()) -> list[Source]:
        """Its modules, if some of its files had other texts."""
        with files.only({**(files.supplied() or {}), **texts}):
            sources = (source._replace(text=texts.get(source.file, source.text)) for source in self.sources)
            return [compile_file(source, [*self.flags, *flags]).module for source in sources]


_builds: WeakKeyDictionary[Image, Build] = WeakKeyDictionary()


def build_of(image: Image) -> Build:
    return _builds[image]


def build(sources: Sequence[Source], flags: Sequence[str]) -> Program:
    """The first source is the input, and the others are linked with it."""
    with ExitStack() as stack:
        library = _start_library(stack)
        units = [compile_file(source, flags) for source in sources]
        runtime = library()
    return Build(sources, flags, units, runtime).linked([unit.module for unit in units])


def compile_file(source: Source, flags: Sequence[str]) -> clang.Unit:
    if _is_compiled(source):
        return clang.Unit(source, (source.file,))
    with ExitStack() as stack:
        return clang.Compilation(source, flags, stack).result()


def headers_of(source: Source, flags: Sequence[str]) -> tuple[str, ...]:
    return () if _is_compiled(source) else clang.files_read(source, flags)


def _is_compiled(source: Source) -> bool:
    return source.file.lower().endswith(".ll")


def _start_library(stack: ExitStack) -> Callable[[], Source]:
    """Gives a function that waits for the library."""
    if not _library:
        folder = os.path.dirname(_LIBRARY)
        parts = [
            clang.__file__,
            __file__,
            *(os.path.join(folder, name) for name in sorted(os.listdir(folder))),
        ]
        statuses = {path: os.stat(path) for path in (*parts, clang.wheel())}
        key = {path: (status.st_size, status.st_mtime_ns) for path, status in statuses.items()}
        if text := cache.recall("runtime", key):
            _library.append(Source(_LIBRARY, text))
        else:
            compilation = clang.Compilation(files.read(_LIBRARY), _LIBRARY_FLAGS, stack)

            def finish() -> Source:
                _library.append(compilation.result().module)
                cache.keep("runtime", key, _library[0].text)
                return _library[0]

            return finish
    return lambda: _library[0]


def _uses(library: Source, modules: Sequence[Source]) -> Source:
    """The constants behind the library's USES(name), by which a feature costs only those who use it."""
    names = re.findall(r"\n@__axiomatic_uses_(\w+) = external", library.text)
    used = {name: any(f"@{name}(" in module.text for module in modules) for name in names}
    used["atexit"] |= any("@llvm.global_dtors" in module.text for module in modules)
    return Source(_LIBRARY, "".join(f"@__axiomatic_uses_{n} = constant i32 {used[n]:d}\n" for n in names))
