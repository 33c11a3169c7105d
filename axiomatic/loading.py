"""From paths and names to programs and models."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Unpack

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.graphs.kernel import KERNEL_SETS
from axiomatic.program.ops import streams
from axiomatic.program.program import Program
from axiomatic.support import catalog, files
from axiomatic.support.errors import InputError, Source, SourceError, suggest
from axiomatic.support.limits import Inclusions, allow_recursion
from axiomatic.targets.architectures import BPF_NAMES, HOMES, SETS
from axiomatic.targets.families import check_mapping
from axiomatic.targets.profiles import built_in, twin_of
from axiomatic.targets.stand_ins import STAND_INS, to_skip_from

if TYPE_CHECKING:
    from axiomatic.frontends.c.macros import Macros

PathOrName: TypeAlias = str | PathLike[str]
Defines: TypeAlias = Mapping[str, int | str | None]  # None stands for -D NAME, without a value.
COMPILED = (".c", ".cpp", ".cc", ".cxx", ".ll")
EXTENSIONS = (".litmus", ".ax", ".txt", *COMPILED)
_BOM = "\ufeff"  # Text that the caller read may still have it.


class Reading(TypedDict, total=False):
    """The keywords of `load` and `parse` that stand for -D, -I, --cflags and --link."""

    defines: Defines | None  # Macros of a C program, or new values for the constants of a .ax program.
    include: Sequence[PathOrName]
    cflags: Sequence[str]
    link: Sequence[PathOrName]


def load(path: PathOrName, *, model: Model | None = None, **reading: Unpack[Reading]) -> Program:
    """Reads a .c, .cpp, .ll, .litmus, .ax or .txt file, or takes a catalogue entry by name.

    A kernel-style litmus test needs the `model` whose macros it uses.
    """
    path = os.fspath(path)
    if not files.exists(path):
        shipped = catalog.path(path, *catalog.INPUTS)
        known = (name for folder in catalog.INPUTS for name in catalog.names(folder))
        if not shipped and (hint := suggest(path, known)):
            raise InputError(f"{path}: error: No such file or directory, nor in the catalogue{hint}")
        path = shipped or path
    source = files.read(path)
    return parse(source.text, name=path, model=model, **reading)


def parse(
    text: str, name: str = "test.litmus", *, model: Model | None = None, **reading: Unpack[Reading]
) -> Program:
    """Parses a program. The extension of `name` gives its format."""
    allow_recursion()
    if unknown := reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    source, extension = Source(name, text.removeprefix(_BOM)), name[name.rfind(".") :].lower()
    if extension not in EXTENSIONS:
        raise InputError(f"{name}: error: the name of an input must end in {', '.join(EXTENSIONS)}")
    # Each front end is imported when it is needed, which keeps start-up short.
    if extension in COMPILED:
        from axiomatic.frontends.llvm.build import build

        return build([source, *_linked(name, reading)], _flags(reading))
    if extension == ".ax":
        from axiomatic.frontends import ax

        return ax.parse(source, _constants(name, reading.get("defines") or {}))
    if extension == ".txt":
        from axiomatic.frontends import automata

        return automata.parse(source)
    from axiomatic.frontends import litmus

    program = litmus.parse(source, macros_of(model) if model else None)
    if model and program.variants:  # They may change what a macro means.
        return litmus.parse(source, macros_of(model, program.variants))
    return program


def hash_of(program: Program) -> str | None:
    """The hash that herd7 gives a litmus test. In C, even the line ends count."""
    if not program.source.file.lower().endswith(".litmus"):
        return None
    from axiomatic.frontends.litmus.digest import digest

    return digest(files.with_own_line_ends(program.source) if program.language == "C" else program.source)


def files_of(path: str, **reading: Unpack[Reading]) -> list[str]:
    """The user's files that `load` would read: for C, with headers and linked files."""
    found = [path]
    if path.lower().endswith(COMPILED):
        from axiomatic.frontends.llvm.build import headers_of

        found += _listed(reading.get("link", ()))
        for file in tuple(found):
            with suppress(InputError):  # `load` will report it.
                found += headers_of(files.read(file), _flags(reading))
    return list(dict.fromkeys(found))


def _listed(items: Sequence[PathOrName]) -> list[str]:
    """A string is a sequence too, but nobody means its letters."""
    return [os.fspath(item) for item in ([items] if isinstance(items, str | PathLike) else items)]


def _linked(name: str, reading: Reading) -> Iterator[Source]:
    seen = {os.path.abspath(name)}
    for path in _listed(reading.get("link", ())):
        if not path.lower().endswith(COMPILED):
            raise InputError(f"{path}: error: the name of a file to link must end in {', '.join(COMPILED)}")
        if os.path.abspath(path) not in seen:
            seen.add(os.path.abspath(path))
            yield files.read(path)


def _flags(reading: Reading) -> list[str]:
    defines = (reading.get("defines") or {}).items()
    values = {
        name: value if isinstance(value, str) else int(value is None or value) for name, value in defines
    }
    return [
        *(f"-D{name}={value}" for name, value in values.items()),
        *(f"--include-directory={folder}" for folder in _listed(reading.get("include", ()))),
        *_listed(reading.get("cflags", ())),
    ]


def _constants(file: str, defines: Defines) -> dict[str, int]:
    constants = {}
    for name, value in defines.items():
        try:
            constants[name] = value if isinstance(value, int) else int(value or "", 0)
        except ValueError:
            raise InputError(f"{file}: error: -D {name}: a .ax program takes only NAME=INT") from None
    return constants


def load_model(
    model: PathOrName | None = None,
    *,
    conf: PathOrName | None = None,
    bell: PathOrName | None = None,
    macros: PathOrName | None = None,
    variants: Iterable[str] = (),
    include: Sequence[str] = (),
    skip: Iterable[str] = (),
    mapping: str | None = None,
) -> Model:
    """Compiles a built-in model or a .cat file. The other arguments mean what they do to herd7.

    `conf` is a .cfg file, whose settings the other arguments override. `skip` names checks to leave out.
    `mapping` names the one way in which C and .ax are compiled; by default, all ways are covered.
    """
    given = {"model": model, "bell": bell, "macros": macros}
    configured = list(settings_in(os.fspath(conf), include)) if conf else []
    found = {key: value for key, value in configured if key in given}
    listed = [*(value for key, value in configured if key == "variant"), *variants]
    found |= {kind: _find(os.fspath(name), ["", *include], kind) for kind, name in given.items() if name}
    if "model" not in found:
        raise InputError("error: no model is named; give one with -m")
    compiled = _compile(found, frozenset(",".join(listed).split(",")) - {""}, include)
    if skipped := frozenset(skip):
        if _is_shipped(found["model"]):
            compiled = to_skip_from(compiled, os.fspath(model or ""), skipped)
        compiled = _with_twins_names(compiled.without(skipped))
    if mapping is not None:
        check_mapping(compiled, mapping)
    read = [value for key, value in configured if key in (*given, "conf")]
    loaded = replace(
        compiled,
        mapping=mapping,
        macros=files.read(found["macros"]) if "macros" in found else None,
        files=(*compiled.files, *read, *found.values()),
    )
    macros_of(loaded)  # A fault in them is the model's, and not that of the first test.
    return loaded


def _is_shipped(path: str) -> bool:
    return os.path.dirname(path) == files.shipped("catalogs", "models")


def _compile(found: Mapping[str, str], variants: frozenset[str], include: Sequence[str]) -> Model:
    name = found["model"]
    if _is_shipped(name):  # It keeps to the library that it was written for.
        name, include = os.path.basename(name).removesuffix(".cat"), ()
        if not variants and "bell" not in found:
            return _with_twins_names(built_in(name))
    sources = [files.read(found[kind]) for kind in ("bell", "model") if kind in found]
    return _foreign(name, sources, variants, include)


def parse_model(text: str, name: str = "model.cat", *, variants: Iterable[str] = ()) -> Model:
    """Compiles a model from its text."""
    source = Source(name, text.removeprefix(_BOM))
    return _foreign(name, [source], frozenset(variants), ())


def _foreign(name: str, sources: list[Source], variants: frozenset[str], include: Sequence[str]) -> Model:
    from axiomatic.cat.dialects import compile_foreign

    model = compile_foreign(name, sources, SETS, variants, include)
    if sets_used(model) & KERNEL_SETS == BPF_NAMES.keys():
        model = compile_foreign(name, sources, SETS | BPF_NAMES, variants, include)
    return _with_twins_names(model)


def _with_twins_names(model: Model) -> Model:
    """What is proved of a built-in model may refer to its relations by name."""
    twin = twin_of(model)
    return replace(model, definitions={**twin.definitions, **model.definitions}) if twin else model


@lru_cache(maxsize=64)
def macros_of(model: Model, variants: tuple[str, ...] = ()) -> "Macros | None":
    if model.macros is None:
        return None
    from axiomatic.frontends.c import macros

    return macros.load(model.macros, "lkmmv2" in model.variants.union(variants))


def model_named(name: PathOrName, variants: tuple[str, ...] = ()) -> Model:
    """A built-in model is loaded once. A file is read each time, as it may have changed."""
    if isinstance(name, str) and name.replace("-", "").isalnum():
        return _load_once(name, variants=variants)
    return load_model(name, variants=variants)


_load_once = cache(load_model)


def default_model(program: Program, usual: str | None = None) -> str:
    """The name of the model that a program is checked under when none is given.

    A question may have its `usual` one, for all but C programs.
    """
    if usual and not program.image:
        return usual
    if program.asks_about_crashes or any(streams(thread.code) for thread in program.threads):
        return "ex86"
    model = HOMES[program.language].model
    if model is None:
        message = f"a {program.language} test needs a model: give -m, and --bell for its annotations"
        raise SourceError(program.source.span(0), message)
    if program.language == "ax":
        known = ", ".join(catalog.names("models"))
        raise SourceError(program.source.span(0), f"a .ax program needs a model: give -m and one of {known}")
    return model


def _find(name: str, folders: Sequence[str], kind: str) -> str:
    path = next(filter(files.exists, (os.path.join(folder, name) for folder in folders)), None)
    if kind == "model" and not (path and name.endswith(".cat")):
        path = catalog.path(STAND_INS[name].model if name in STAND_INS else name, "models") or path
    if kind == "configuration" and path is None and name == "cpp11.cfg":
        path = files.shipped("catalogs", "library", name)
    if path is None:
        known = f"; the built-in models are {', '.join(catalog.names('models'))}" if kind == "model" else ""
        raise InputError(f"error: cannot find the {kind} {name}{known}")
    return path


def settings_in(
    conf: str, include: Sequence[str], depth: int = 0, inclusions: Inclusions | None = None
) -> Iterator[tuple[str, str]]:
    """The keys and values of a .cfg file and of those that it names. A file's value is where it was found."""
    source = files.read(_find(conf, ["", *include], "configuration"))
    yield "conf", source.file
    inclusions = inclusions or Inclusions()
    folders, offset = [os.path.dirname(source.file), "", *include], 0
    for line in source.text.splitlines(keepends=True):
        key, value, *_ = [*line.partition("#")[0].strip().split(maxsplit=1), "", ""]
        key = "model" if key == "cat" else key
        try:
            if key in ("model", "bell", "macros", "conf", "variant") and not value:
                raise InputError(f"{key} needs a value")
            if key in ("model", "bell", "macros", "conf"):
                value = _find(value, folders, "configuration" if key == "conf" else key)
            if key == "conf" and (objection := inclusions.objection(os.path.normpath(value), depth)):
                raise InputError(objection)
        except InputError as error:
            raise SourceError(source.span(offset), str(error).removeprefix("error: ")) from None
        if key == "conf":
            yield from settings_in(value, include, depth + 1, inclusions)
        elif key:
            yield key, value
        offset += len(line)
