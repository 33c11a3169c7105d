import json

import click

from axiomatic.loading import load_model
from axiomatic.support import catalog


@click.command("models")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, for each model.")
@click.option("--tests", is_flag=True, help="List the catalogue's tests and programs instead.")
def command(as_json: bool, tests: bool) -> None:
    """List the built-in models, with their axioms.

    \b
    Examples:
      axiomatic models
      axiomatic models --tests
    """
    if tests:
        for name in (name for folder in catalog.INPUTS for name in catalog.names(folder)):
            click.echo(
                json.dumps({"test": name, "file": catalog.path(name, *catalog.INPUTS)}) if as_json else name
            )
        return
    for name in catalog.names("models"):
        model = load_model(name)
        axioms = [axiom.name for axiom in model.axioms]
        record = {"model": name, "title": model.title, "axioms": axioms, "file": catalog.path(name, "models")}
        click.echo(json.dumps(record) if as_json else f"{name:<16} {model.title}: {', '.join(axioms)}")
