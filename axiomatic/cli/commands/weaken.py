from typing import Any

import click

from axiomatic.api import weakening as api
from axiomatic.batch.inputs import names_several
from axiomatic.batch.jobs import Job, Result, model_judging
from axiomatic.cat.model import Model
from axiomatic.cli import editing, options
from axiomatic.program.program import Program
from axiomatic.reports.weakenings import weakening_record, weakening_text
from axiomatic.support.errors import InputError


def ask(
    job: Job,
    program: Program,
    model: Model,
    output: str | None,
    in_place: bool,
    witnesses: bool,
    is_alone: bool,
    **arguments: Any,
) -> Result:
    models = tuple(model_judging(program, spec) for spec in job.compared)
    found = api.weaken(program, models or model, **arguments)
    if (
        in_place
        and not is_alone
        and (shared := [name for name in found.texts if name != program.source.file])
    ):
        problem = f"other inputs may need more of {shared[0]}, so --in-place takes this one only alone"
        raise InputError(f"{program.source.file}: error: {problem}")
    text, record = weakening_text(found, witnesses), weakening_record(found, witnesses and job.as_json)
    return editing.delivered(job, found, text, record, output, in_place)


@click.command("weaken")
@options.naming_model(
    "-m", "--model", "models", multiple=True, help="A model that the result must hold under. Give any number."
)
@options.model_files
@options.search
@options.batch
@options.long_batch
@options.expect("weakened", "minimal")
@options.html
@click.option("--live", is_flag=True, help="Keep it terminating too.")
@click.option("--witnesses", is_flag=True, help="Show what goes wrong without each order that stays.")
@editing.writing
def command(models: tuple[str, ...], **given: Any) -> None:
    """Lower memory orders and drop fences as far as the program stays safe, and print that as a diff.

    It leaves alone functions that main cannot reach, signal fences, orders that the program only compares,
    and operators on atomic objects within macros. A compare-exchange gets no more order for its failure than
    for its success. With several inputs, --in-place changes no header or linked file.

    \b
    Examples:
      axiomatic weaken queue.c
      axiomatic weaken lock.cpp --live -m rc11 -m aarch64 --in-place
    """
    chosen = {**options.with_models(models, given), "is_alone": not names_several(given["inputs"])}
    options.ask_each(ask, chosen, editing.settings(given))
