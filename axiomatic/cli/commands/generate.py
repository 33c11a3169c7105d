import json
from typing import Any

import click

from axiomatic.api import synthesis as api
from axiomatic.batch.jobs import OK, OPEN, ModelSpec, model_for
from axiomatic.cli import options, synthesis
from axiomatic.reports.captions import counted, present


@click.command("generate")
@options.naming_model("-m", "--model", help="A built-in model, a .cat file or a .cfg file.")
@options.model_files
@synthesis.search(api.generate)
@click.option(
    "-o", "folder", required=True, type=click.Path(file_okay=False), help="The folder for the tests."
)
def command(folder: str, as_json: bool, **given: Any) -> None:
    """Write every test that a model forbids, but allows once any one part of it is weaker.

    Each test is written once up to renaming. One without a usual name is named by its threads, with U for an
    update. Its condition has the value of every read, and the final value wherever there are two writes. A
    file with another text is never replaced.

    \b
    Examples:
      axiomatic generate -m power --language PPC --accesses 4 -o tests/
      axiomatic generate -m rc11 --accesses 3 -o tests/
    """
    spec = ModelSpec(**options.among(ModelSpec._fields, given))
    if spec.model and spec.model.endswith(".cfg") and not spec.conf:
        spec = spec._replace(model=None, conf=spec.model)
    model = model_for(spec)
    with synthesis.progress():
        suite = api.generate(model, **options.among(("accesses", "language", "timeout"), given))
    paths, limit = suite.write(folder), suite.limit and str(suite.limit)
    if as_json:
        click.echo(
            json.dumps(
                {"model": model.name, "files": paths, "accesses": suite.accesses} | present(limit=limit)
            )
        )
    else:
        tests, size = counted(len(paths), "test", "tests"), counted(suite.accesses, "access", "accesses")
        click.echo(
            f"{folder} has the {tests} for {model.name} of up to {size}.{f' Then {limit}.' if limit else ''}"
        )
    raise SystemExit(OPEN if limit else OK)
