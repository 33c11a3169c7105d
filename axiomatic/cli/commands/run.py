from time import process_time
from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.jobs import Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli import options
from axiomatic.program.program import Program
from axiomatic.reports.compilation import compilation_note
from axiomatic.reports.log import log, outcomes_record

_MAY_BE_CUT = "warning: states may be missing, since a write beyond the loop bound could be read early"
_BLIND = "warning: executions may be missing under this model; `axiomatic check` says which"


def ask(job: Job, program: Program, model: Model, **arguments: Any) -> Result:
    started = process_time()
    outcomes = api.run(program, model, **arguments)
    doubt = _BLIND if program.image else _MAY_BE_CUT
    warning = "" if outcomes.loop or outcomes.complete else f"{program.source.file}: {doubt}\n"
    if job.as_json:
        return Result(outcomes.observation, record=outcomes_record(outcomes), messages=warning)
    text = log(outcomes, process_time() - started)
    return Result(outcomes.observation, text=text, messages=compilation_note(program, model) + warning)


@click.command("run")
@options.question
@click.option(
    "--count/--no-count",
    default=options.default_of(api.run, "count"),
    help="Count executions, or only list states.",
)
def command(**given: Any) -> None:
    """List the final states, as herd7 does.

    \b
    Examples:
      axiomatic run tests/ -j 4
      axiomatic run MP -m power --json
    """
    options.ask_each(ask, given)
