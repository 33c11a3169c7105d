"""From paths and names to programs and models."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from os import PathLike
from typing import TypeAlias

from axiomatic import catalog, files
from axiomatic.cat.compiler import compile_model
from axiomatic.cat.model import Model
from axiomatic.errors import InputError, Source, SourceError
from axiomatic.program.ops import Code, Store
from axiomatic.program.program import Program

PathOrName: TypeAlias = str | PathLike[str]
EXTENSIONS = (".litmus", ".ax", ".txt")
_DEFAULT_MODELS = {
    "X86": "tso",
    "X86_64": "tso",
    "PPC": "power",
    "AArch64": "aarch64",
    "RISCV": "riscv",
    "C": "rc11",
    "automata": "tso",
}


def load(
    path: PathOrName, *, defines: Mapping[str, int] | None = None, model: Model | None = None
) -> Program:
    """Reads a .litmus, .ax or .txt file, or takes a catalogue entry by name.

    `defines` overrides constants of a .ax program. Kernel-style C needs the `model` whose macros it uses.
    """
    path = os.fspath(path)
    if not os.path.exists(path):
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
    source, extension = Source(name, text), name[name.rfind(".") :].lower()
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
) -> Model:
    """Compiles a built-in model or a .cat file. The other arguments mean what they do to herd7.

    `conf` is a .cfg file, whose settings the other arguments override. `skip` names checks to leave out.
    """
    given = {"model": model, "bell": bell, "macros": macros}
    found, configured = _configured(os.fspath(conf), include) if conf else ({}, [])
    variants = [variant for names in (*configured, *variants) for variant in names.split(",")]
    found |= {kind: _find(os.fspath(name), ["", *include], kind) for kind, name in given.items() if name}
    if "model" not in found:
        raise InputError("error: no model is named; give one with -m")
    builtin = os.path.dirname(found["model"]) == files.shipped("catalogs", "models")
    name = os.path.basename(found["model"]).removesuffix(".cat") if builtin else found["model"]
    sources = [files.read(found[kind]) for kind in ("bell", "model") if kind in found]
    compiled = compile_model(name, sources, frozenset(variants), include, frozenset(skip))
    if "macros" in found:
        from axiomatic.frontends.c import macros as definitions

        compiled.macros = definitions.load(files.read(found["macros"]), "lkmmv2" in variants)
    compiled.files += [path for path in (conf and os.fspath(conf), found.get("macros")) if path]
    return compiled


def parse_model(text: str, name: str = "model.cat", *, variants: Iterable[str] = ()) -> Model:
    """Compiles a model from its text."""
    return compile_model(name, [Source(name, text)], frozenset(variants))


def model_named(name: PathOrName) -> Model:
    """A built-in model is compiled once. A file is read each time, as it may have changed."""
    return _builtin(name) if isinstance(name, str) and name.isalnum() else load_model(name)


_builtin = cache(load_model)


def default_model(program: Program) -> str:
    """The name of the model that a program is checked under when none is given."""
    if program.language in ("X86", "X86_64", "ax") and any(_streams(t.code) for t in program.threads):
        return "ex86"
    if program.language not in _DEFAULT_MODELS:
        known = ", ".join(catalog.names("models"))
        raise SourceError(program.source.span(0), f"a .ax program needs a model: give -m and one of {known}")
    return _DEFAULT_MODELS[program.language]


@lru_cache(maxsize=4096)
def _streams(code: Code) -> bool:
    return any(isinstance(op, Store) and "NT" in op.tags for op in code.ops)


def _find(name: str, folders: Sequence[str], kind: str) -> str:
    path = next(filter(os.path.isfile, (os.path.join(folder, name) for folder in folders)), None)
    if kind == "model" and not (path and name.endswith(".cat")):
        path = catalog.path(name, "models") or path
    if path is None:
        known = f"; the built-in models are {', '.join(catalog.names('models'))}" if kind == "model" else ""
        raise InputError(f"error: cannot find the {kind} {name}{known}")
    return path


def _configured(conf: str, include: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The files and variants that a .cfg file names. Its other settings are for herd7's pictures."""
    source = files.read(_find(conf, ["", *include], "configuration"))
    found, variants, offset = {}, [], 0
    for line in source.text.splitlines(keepends=True):
        key, *rest = line.partition("#")[0].split(maxsplit=1) or [""]
        if key in ("model", "cat", "bell", "macros", "variant"):
            try:
                if not rest:
                    raise InputError(f"{key} needs a value")
                if key == "variant":
                    variants.append(rest[0].strip())
                else:
                    kind = "model" if key == "cat" else key
                    found[kind] = _find(rest[0].strip(), [os.path.dirname(source.file), "", *include], kind)
            except InputError as error:
                raise SourceError(source.span(offset), str(error).removeprefix("error: ")) from None
        offset += len(line)
    return found, variants
