import sys
from functools import partial
from typing import Any

import click

from axiomatic.api import comparison as api
from axiomatic.batch.jobs import OK, OPEN, REFUSED, Job, Result, model_for, model_judging
from axiomatic.cat.model import Model
from axiomatic.cli import options
from axiomatic.cli.batches import Settings
from axiomatic.cli.printing import coloured
from axiomatic.program.program import Program
from axiomatic.reports import page
from axiomatic.reports.captions import present
from axiomatic.reports.comparisons import FORMATS, HEADING, comparison_record, only_lines
from axiomatic.reports.compilation import compilation_record
from axiomatic.targets.compile import with_warnings


def ask(job: Job, program: Program, _: Model, differences: bool, **arguments: Any) -> Result:
    models = [model_judging(program, spec) for spec in job.compared]
    comparison = api.compare(program, models, explain=bool(job.html), **arguments)
    record, verdicts = comparison_record(comparison), list(comparison.verdicts.values())
    errors = dict.fromkeys(f"{column.error}\n" for column in comparison.columns if column.error)
    status = REFUSED if errors else OK if all(column.complete for column in comparison.columns) else OPEN
    outcome = "different" if comparison.differs else "same" if status == OK else "undecided"
    if differences and outcome == "same":
        return Result(outcome, entry={"hidden": True})
    entry = {"comparison": record, "cells": verdicts}
    if job.html:
        answers = [column.conclusion for column in comparison.columns if column.conclusion]
        only = "\n".join(only_lines(record))
        first: list[page.Block] = [{"heading": HEADING}, {"text": only}] if only else []
        entry |= page.entry(program, answers, first=first)
    messages = "".join(errors) + "".join(
        f"{program.source.file}: the states under {model} are not all known: {cause}\n"
        for model, cause in record.get("cut", {}).items()
    )
    warnings = (warning for model in models for warning in with_warnings(program, model).warnings)
    messages += "".join(f"{warning}\n" for warning in warnings if warning not in program.warnings)
    compiled = {model.name: how for model in models if (how := compilation_record(program, model))}
    record = record | present(compiled=compiled)
    return Result(outcome, status, record | {"model": job.columns}, "", messages, entry=entry)


def _print_table(models: list[str], format: str, results: list[Result]) -> None:
    """Its columns are as wide as their widest cell, so it is printed at the end."""
    rows = []
    for result in results:
        entry = result.entry or {"comparison": {"verdicts": dict.fromkeys(models, result.outcome)}}
        if not entry.get("hidden"):
            rows.append((result.file, entry["comparison"]))
    text = FORMATS[format](models, rows)
    sys.stdout.write(coloured(text) if format == "text" else text)


@click.command("compare")
@options.naming_model(
    "-m",
    "--model",
    "models",
    multiple=True,
    help="A built-in model, a .cat file or a .cfg file. Give two or more; --conf counts as one.",
)
@options.model_files
@options.search
@options.batch
@options.long_batch
@click.option("--differences", is_flag=True, help="Leave out the tests on which the models agree.")
@click.option("--format", type=click.Choice(list(FORMATS)), help="Of the table. Default: text.")
@options.html
def command(models: tuple[str, ...], format: str | None, **given: Any) -> None:
    """Tabulate tests against models, with the final states that only some allow.

    A row differs if two verdicts do, or two sets of final states. It is unknown if no difference was found
    but a verdict or a listing was cut short, which gives status 3. States are not compared where a loop was
    cut, unless --unroll is given. The models share each file's --timeout, and --mapping applies to those that
    have the name. In CSV, a cell that would start a formula gets a leading apostrophe.

    \b
    Examples:
      axiomatic compare SB MP IRIW -m sc -m tso -m power
      axiomatic compare tests/ -m rc11 -m mine.cat --differences --html changes.html
      axiomatic compare tests/ -m ra -m sra --format csv
    """
    chosen = options.with_models(models, given)
    loaded = list(map(model_for, chosen["compared"]))
    with options.usage_errors(", each with -m"):
        api.require_different(loaded)
    if format and given["as_json"]:
        raise click.UsageError("--format and --json exclude each other")
    table = partial(_print_table, [model.name for model in loaded], format or "text")
    settings = Settings(finish=None if given["as_json"] else table)
    options.ask_each(ask, chosen, settings)
