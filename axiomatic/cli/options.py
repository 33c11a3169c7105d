"""The options that commands share, and how they become a job."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import signature
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar, get_args

import click

from axiomatic.api import questions as api
from axiomatic.batch.jobs import Job, ModelSpec, Result, model_for
from axiomatic.cli.batches import Settings, run_batch
from axiomatic.engines.choose import EngineName
from axiomatic.support import catalog
from axiomatic.support.errors import InputError
from axiomatic.targets.families import mappings_of

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

F = TypeVar("F", bound=Callable[..., Any])
Given: TypeAlias = Mapping[str, Any]  # A command's options, by the names that click gives them.
_SETTINGS = ("scheduler", "resume", "junit")
_OUTPUT = click.Path(dir_okay=False, readable=False)


def default_of(function: Callable[..., object], parameter: str) -> Any:
    return signature(function).parameters[parameter].default


def choice_of(function: Callable[..., object], parameter: str) -> dict[str, Any]:
    """The type and the default of an option, from the `Literal` parameter of the API that it stands for."""
    declared = signature(function).parameters[parameter]
    return {"type": click.Choice(get_args(declared.annotation)), "default": declared.default}


def definitions(_: click.Context, __: click.Parameter, items: Sequence[str]) -> dict[str, int]:
    defines = {}
    for item in items:
        name, _equals, value = item.partition("=")
        try:
            defines[name.strip()] = int(value, 0)
        except ValueError:
            raise click.BadParameter(f"{item!r} is not of the form NAME=INT") from None
    return defines


def _macros(_: click.Context, __: click.Parameter, items: Sequence[str]) -> dict[str, str | None]:
    defines = {}
    for item in items:
        name, equals, text = item.partition("=")
        if not name.strip():
            raise click.BadParameter(f"{item!r} is not of the form NAME[=TEXT]")
        defines[name.strip()] = text if equals else None
    return defines


def _words(_: click.Context, __: click.Parameter, items: Sequence[str]) -> tuple[str, ...]:
    import shlex

    try:
        return tuple(word for item in items for word in shlex.split(item))
    except ValueError as error:
        raise click.BadParameter(str(error).lower()) from None


def _completer(*folders: str) -> Callable[[click.Context, click.Parameter, str], list["CompletionItem"]]:
    """Offers the catalogue's names that fit, and otherwise lets the shell complete a path."""

    def complete(_: click.Context, __: click.Parameter, typed: str) -> list["CompletionItem"]:
        from glob import escape, glob

        from click.shell_completion import CompletionItem

        names = [name for folder in folders for name in catalog.names(folder) if name.startswith(typed)]
        if not names or (folders != ("models",) and glob(f"{escape(typed)}*")):
            return [CompletionItem(typed, type="file")]
        return list(map(CompletionItem, names))

    return complete


def naming_model(*names: str, help: str, multiple: bool = False) -> Callable[[F], F]:
    complete = _completer("models")
    return click.option(*names, metavar="NAME|FILE", multiple=multiple, shell_complete=complete, help=help)


def output(*names: str, help: str) -> Callable[[F], F]:
    """An option that names a file to write. `ask_each` refuses one that is also an input."""
    return click.option(*names, type=_OUTPUT, help=help)


def number(*names: str, least: int = 0, metavar: str = "K", **details: Any) -> Callable[[F], F]:
    return click.option(*names, type=click.IntRange(min=least), metavar=metavar, **details)


def stacked(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


model = naming_model("-m", "--model", help="A built-in model or a .cat file. Default: the architecture's.")
model_files = stacked(
    click.option(
        "--conf",
        metavar="FILE",
        is_eager=True,
        help="A herd7 .cfg file that names a model, a bell file and macros.",
    ),
    click.option("--bell", metavar="FILE", is_eager=True, help="A .bell file, read before the model."),
    click.option("--macros", metavar="FILE", help="A .def file, for kernel-style C."),
    click.option(
        "--variant", "variants", multiple=True, metavar="NAME", help="Switch on a variant of the model."
    ),
    click.option(
        "-I", "include", multiple=True, metavar="FOLDER", help="Look for headers and model files here too."
    ),
    click.option("--skip-check", "skip", multiple=True, metavar="NAME", help="Leave out an axiom or a flag."),
    click.option(
        "--mapping", metavar="NAME", help="Compile C's atomics in this one way. Default: cover all."
    ),
)
search = stacked(
    click.option(
        "-D",
        "defines",
        multiple=True,
        metavar="NAME[=TEXT]",
        callback=_macros,
        help="Define a C macro, or override a const.",
    ),
    click.option("--cflags", multiple=True, metavar="FLAGS", callback=_words, help="More options for clang."),
    click.option("--link", multiple=True, metavar="FILE", help="Another source file of each C program."),
    click.option(
        "--engine",
        type=click.Choice(get_args(EngineName)),
        default=api.DEFAULT_ENGINE,
        help=f"Default: {api.DEFAULT_ENGINE}.",
    ),
    number("--unroll", help="Repeat a loop at most K times."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=api.DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"For each file. Default: {api.DEFAULT_TIMEOUT:g}.",
    ),
)
batch = stacked(
    click.argument(
        "inputs",
        nargs=-1,
        required=True,
        type=click.Path(readable=False),
        shell_complete=_completer(*catalog.INPUTS),
    ),
    number("-j", "processes", least=1, metavar="N", help="Processes. Default: all cores."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, for each input."),
)
long_batch = stacked(
    click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
    output("--resume", help="Keep results in this file, and reuse those that still hold."),
    output("--junit", help="Write a JUnit XML report."),
)
question = stacked(model, model_files, search, batch, long_batch)
against = naming_model("--against", help="The model whose executions are acceptable. Default: sc.")
html = output("--html", help="Also write a page with sources and pictures.")
alternations = number(
    "--alternations", help="Let a thread switch between ordinary and non-temporal stores at most K times."
)
crash = stacked(number("--crashes", help="At most K. Default: any number."), alternations)


def expect(*verdicts: str) -> Callable[[F], F]:
    return click.option("--expect", type=click.Choice(verdicts), help="Exit with 1 on the opposite verdict.")


def with_default_model(function: Callable[..., object], given: Given) -> Given:
    """For a question whose model is not by default the architecture's."""
    return given if given["model"] or given["conf"] else {**given, "model": default_of(function, "model")}


def with_models(names: Sequence[str], given: Given) -> Given:
    """For a question about several models. The first of `compared` that has macros reads the programs."""
    shared = ModelSpec(**among(ModelSpec._fields, given))
    specs = _specs(names, shared)
    reader = next((spec for spec in specs if model_for(spec).macros), specs[0] if specs else shared)
    return {**given, **reader._asdict(), "compared": specs}


def _specs(names: Sequence[str], shared: ModelSpec) -> tuple[ModelSpec, ...]:
    alone = ModelSpec(include=shared.include)
    specs = [
        alone._replace(conf=name) if name.endswith(".cfg") else shared._replace(model=name, conf=None)
        for name in names
    ]
    if shared.conf:
        specs.append(shared)
    if shared.mapping:  # It is for those of the models that have it, and must be for one.
        plain = [spec._replace(mapping=None) for spec in specs]
        able = [spec for spec in plain if shared.mapping in mappings_of(model_for(spec))] or plain
        specs = [spec._replace(mapping=shared.mapping) if spec in able else spec for spec in plain]
    return tuple(dict.fromkeys(specs))


@contextmanager
def usage_errors(advice: str = "", kind: type[click.UsageError] = click.UsageError) -> Iterator[None]:
    """For the API's checks of options, when they are made once before any input is read."""
    try:
        yield
    except InputError as error:
        raise kind(str(error).removeprefix("error: ") + advice) from None


def among(names: Collection[str], given: Given) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name in names}


def ask_each(ask: Callable[..., Result], given: Given, settings: Settings | None = None) -> NoReturn:
    """Runs a command on each input, and exits. The options that are not the batch's own go to `ask`."""
    command = click.get_current_context().command
    own = {"inputs", "processes", *ModelSpec._fields, *Job._fields, *_SETTINGS}
    arguments = among(given.keys() - own, given) | {"timeout": given["timeout"]}
    spec = ModelSpec(**among(ModelSpec._fields, given))
    job = Job(str(command.name), ask, arguments, spec, **among(Job._fields, given))
    if other := given.get("against"):
        job = job._replace(against=ModelSpec(other, include=spec.include))
    paths = (given[str(p.name)] for p in command.params if p.type is _OUTPUT)
    settings = (settings or Settings())._replace(outputs=list(filter(None, paths)), **among(_SETTINGS, given))
    raise SystemExit(run_batch(job, given["inputs"], given["processes"], settings))
