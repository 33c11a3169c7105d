"""From paths and names to programs and models."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from axiomatic.cat.compiler import compile_model
from axiomatic.cat.model import Model
from axiomatic.program.ops import streams
from axiomatic.program.program import Program
from axiomatic.support import catalog, files
from axiomatic.support.errors import InputError, Source, SourceError
from axiomatic.support.limits import Inclusions, allow_recursion
from axiomatic.targets.architectures import ARCHITECTURES, HOMES, SETS
from axiomatic.targets.families import check_mapping
from axiomatic.targets.profiles import built_in, twin_of

if TYPE_CHECKING:
    from axiomatic.frontends.c.macros import Macros

PathOrName: TypeAlias = str | PathLike[str]
EXTENSIONS = (".litmus", ".ax", ".txt")
_BOM = "\ufeff"  # Text that the caller read may still have it.
# Ours allow the same executions as herd7's, but only without these checks do they surely still agree.
_CHECKS_AS_IN_HERD = {"rc11": frozenset({"no-thin-air", "data-race"})}
_STANDS_IN = (
    "the built-in {0} stands in for herd7's file, but has other checks; to skip one, "
    "name the model {0}, or give the folder of herd7's file with -I"
)


def load(
    path: PathOrName, *, defines: Mapping[str, int] | None = None, model: Model | None = None
) -> Program:
    """Reads a .litmus, .ax or .txt file, or takes a catalogue entry by name.

    `defines` overrides constants of a .ax program. Kernel-style C needs the `model` whose macros it uses.
    """
    path = os.fspath(path)
    if not files.exists(path):
        path = catalog.path(path, "litmus", "programs") or path
    source = files.read(path)
    return parse(source.text, name=path, defines=defines, model=model)


def parse(
    text: str,
    name: str = "test.litmus",
    *,
    defines: Mapping[str, int] | None = None,
    model: Model | None = None,
) -> Program:
    """Parses a program. The extension of `name` gives its format."""
    allow_recursion()
    source, extension = Source(name, text.removeprefix(_BOM)), name[name.rfind(".") :].lower()
    if extension not in EXTENSIONS:
        raise InputError(f"{name}: error: the name of an input must end in {', '.join(EXTENSIONS)}")
    # Each front end is imported when it is needed, which keeps start-up short.
    if extension == ".ax":
        from axiomatic.frontends import ax

        return ax.parse(source, defines or {})
    if extension == ".txt":
        from axiomatic.frontends import automata

        return automata.parse(source)
    from axiomatic.frontends import litmus

    return litmus.parse(source, macros_of(model) if model else None)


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
        name = compiled.name
        stands_in = _is_shipped(found["model"]) and os.fspath(model or "") not in (name, found["model"])
        if stands_in and not skipped <= _CHECKS_AS_IN_HERD.get(name, frozenset()):
            compiled = replace(compiled, refusal=_STANDS_IN.format(name))
        else:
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
    return _with_twins_names(compile_model(name, sources, SETS, variants, include))


def parse_model(text: str, name: str = "model.cat", *, variants: Iterable[str] = ()) -> Model:
    """Compiles a model from its text."""
    source = Source(name, text.removeprefix(_BOM))
    return _with_twins_names(compile_model(name, [source], SETS, frozenset(variants)))


def _with_twins_names(model: Model) -> Model:
    """What is proved of a built-in model may refer to its relations by name."""
    twin = twin_of(model)
    return replace(model, definitions={**twin.definitions, **model.definitions}) if twin else model


@lru_cache(maxsize=64)
def macros_of(model: Model) -> "Macros | None":
    if model.macros is None:
        return None
    from axiomatic.frontends.c import macros

    return macros.load(model.macros, "lkmmv2" in model.variants)


def model_named(name: PathOrName) -> Model:
    """A built-in model is loaded once. A file is read each time, as it may have changed."""
    return _load_once(name) if isinstance(name, str) and name.isalnum() else load_model(name)


_load_once = cache(load_model)


def default_model(program: Program) -> str:
    """The name of the model that a program is checked under when none is given."""
    if program.asks_about_crashes or any(streams(thread.code) for thread in program.threads):
        return "ex86"
    model = HOMES[program.language].model
    if model is None or program.language == "ax":
        known = ", ".join(catalog.names("models"))
        raise SourceError(program.source.span(0), f"a .ax program needs a model: give -m and one of {known}")
    return model


def _find(name: str, folders: Sequence[str], kind: str) -> str:
    path = next(filter(files.exists, (os.path.join(folder, name) for folder in folders)), None)
    if kind == "model" and not (path and name.endswith(".cat")):
        stand_in = next((home.model for home in ARCHITECTURES if name in home.herd_files), None)
        path = catalog.path(stand_in or name, "models") or path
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
