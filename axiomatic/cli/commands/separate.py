import json
from typing import Any

import click

from axiomatic.api import synthesis as api
from axiomatic.api.answers import draw
from axiomatic.batch.jobs import FAILED, OK, OPEN, ModelSpec, model_for
from axiomatic.batch.outputs import refuse_overwriting
from axiomatic.cli import options, synthesis
from axiomatic.cli.printing import coloured
from axiomatic.reports.drawing.picture import format_of
from axiomatic.reports.separations import separation_record, separation_text
from axiomatic.support import files


def _specs(names: tuple[str, ...], given: options.Given) -> list[ModelSpec]:
    """Only the first model loses the skipped checks. Alone, it is compared with the whole of itself."""
    specs = options.with_models(names, {**given, "skip": ()})["compared"]
    if len(specs) != 2 and not (len(specs) == 1 and given["skip"]):
        raise click.UsageError("give two different models, each with -m, or one with --skip-check")
    return [specs[0]._replace(skip=given["skip"]), specs[-1]]


@click.command("separate")
@options.naming_model(
    "-m",
    "--model",
    "models",
    multiple=True,
    help="The model that allows the test, then the one that forbids it.",
)
@options.model_files
@synthesis.search(api.separate)
@options.expect("separated", "bounded")
@options.output("-o", "output", help="Write the test to this file.")
@options.output("--picture", help="Draw why it is forbidden, in a .dot, .svg, .png or .pdf file.")
def command(models: tuple[str, ...], output: str | None, picture: str | None, **given: Any) -> None:
    """Find the smallest test that one model allows and another forbids.

    An update is one access and a fence is none, and there can be at most 8. A model may be a .cfg file.
    --skip-check takes an axiom from the first model, so with one -m it shows what that axiom is for. --expect
    bounded exits with 0 if there is no such test.

    \b
    Examples:
      axiomatic separate -m tso -m sc
      axiomatic separate -m new.cat -m old.cat --language AArch64 -o test.litmus
      axiomatic separate -m power --skip-check observation --picture why.svg
    """
    specs = _specs(models, given)
    loaded = list(map(model_for, specs))
    read = [path for model in loaded for path in model.files]
    refuse_overwriting(list(filter(None, (output, picture))), read, [output] if output else [])
    format = format_of(picture) if picture else ""
    with synthesis.progress():
        found = api.separate(*loaded, **options.among(("accesses", "language", "timeout"), given))
    names = [spec.model or spec.conf or "" for spec in specs]
    names[0] += f" less {' and '.join(given['skip'])}" if given["skip"] else ""
    text = (
        json.dumps(separation_record(found, names)) + "\n"
        if given["as_json"]
        else separation_text(found, names)
    )
    click.echo(text if given["as_json"] else coloured(text), nl=False)
    if output and found.test:
        files.write(output, found.test)
    if picture and found.test and (drawn := draw(found.answers[1]) or draw(found.answers[0])):
        files.write(picture, drawn.render(format))
    if given["expect"] and not found.limit:
        raise SystemExit(OK if found.verdict == given["expect"] else FAILED)
    raise SystemExit(OK if found.test else OPEN)
