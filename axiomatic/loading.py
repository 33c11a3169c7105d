"""From paths and names to programs and models."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from os import PathLike
from typing import TypeAlias

from axiomatic.cat.compiler import compile_model
from axiomatic.cat.content import same_content
from axiomatic.cat.model import Model
from axiomatic.program.ops import streams
from axiomatic.program.program import Program
from axiomatic.support import catalog, files
from axiomatic.support.errors import InputError, Source, SourceError
from axiomatic.support.limits import Inclusions, allow_recursion
from axiomatic.targets.families import BUILTIN_FAMILIES, check_mapping, family_of

PathOrName: TypeAlias = str | PathLike[str]
EXTENSIONS = (".litmus", ".ax", ".txt")
_BOM = "\ufeff"  # Text that the caller read may still have it.
_DEFAULT_MODELS = {
    "X86": "tso",
    "X86_64": "tso",
    "PPC": "power",
    "AArch64": "aarch64",
    "RISCV": "riscv",
    "C": "rc11",
    "automata": "tso",
}
# herd7's names for the models that we have under another. They apply when the user has no such file.
_HERD_MODELS = {"x86tso.cat": "tso", "x86tso-mixed.cat": "tso", "ppc.cat": "power"}
# Ours allow the same executions as herd7's, but only without these checks do they surely still agree.
_CHECKS_AS_IN_HERD = {"rc11": frozenset({"no-thin-air", "data-race"})}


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

    return litmus.parse(source, model and model.macros)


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
    variants = [*(value for key, value in configured if key == "variant"), *variants]
    variants = [variant for names in variants for variant in names.split(",")]
    found |= {kind: _find(os.fspath(name), ["", *include], kind) for kind, name in given.items() if name}
    if "model" not in found:
        raise InputError("error: no model is named; give one with -m")
    builtin = os.path.dirname(found["model"]) == files.shipped("catalogs", "models")
    name = os.path.basename(found["model"]).removesuffix(".cat") if builtin else found["model"]
    sources = [files.read(found[kind]) for kind in ("bell", "model") if kind in found]
    search = () if builtin else include  # A built-in model keeps to the library that it was written for.
    compiled = compile_model(name, sources, frozenset(variants), search)
    if builtin and "bell" not in found:
        compiled.builtin = name
    else:
        _identify(compiled)
    if skipped := frozenset(skip):
        stands_in = builtin and os.fspath(model or "") not in (name, found["model"])
        if stands_in and not skipped <= _CHECKS_AS_IN_HERD.get(name, frozenset()):
            compiled.objection = (
                f"the built-in {name} stands in for herd7's file, but has other checks; to skip one, "
                f"name the model {name}, or give the folder of herd7's file with -I"
            )
        else:
            compiled = _identify(compiled.without(skipped))
    if mapping is not None:
        check_mapping(compiled, mapping)
        compiled.mapping = mapping
    if "macros" in found:
        from axiomatic.frontends.c import macros as definitions

        compiled.macros = definitions.load(files.read(found["macros"]), "lkmmv2" in variants)
    compiled.files += [value for key, value in configured if key in (*given, "conf")] + [*found.values()]
    return compiled


def parse_model(text: str, name: str = "model.cat", *, variants: Iterable[str] = ()) -> Model:
    """Compiles a model from its text."""
    return _identify(compile_model(name, [Source(name, text.removeprefix(_BOM))], frozenset(variants)))


def _identify(model: Model) -> Model:
    """Finds the built-in model with the same content. Only those of its family are compiled for that."""
    relatives = (_builtin(name) for name, family in BUILTIN_FAMILIES.items() if family == family_of(model))
    if twin := next((other for other in relatives if same_content(model, other)), None):
        model.builtin, model.definitions = twin.builtin, twin.definitions | model.definitions
    return model


def model_named(name: PathOrName) -> Model:
    """A built-in model is compiled once. A file is read each time, as it may have changed."""
    return _builtin(name) if isinstance(name, str) and name.isalnum() else load_model(name)


_builtin = cache(load_model)


def default_model(program: Program) -> str:
    """The name of the model that a program is checked under when none is given."""
    if program.asks_about_crashes or any(streams(thread.code) for thread in program.threads):
        return "ex86"
    if program.language not in _DEFAULT_MODELS:
        known = ", ".join(catalog.names("models"))
        raise SourceError(program.source.span(0), f"a .ax program needs a model: give -m and one of {known}")
    return _DEFAULT_MODELS[program.language]


def _find(name: str, folders: Sequence[str], kind: str) -> str:
    path = next(filter(files.exists, (os.path.join(folder, name) for folder in folders)), None)
    if kind == "model" and not (path and name.endswith(".cat")):
        path = catalog.path(_HERD_MODELS.get(name, name), "models") or path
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
