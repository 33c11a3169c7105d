from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.jobs import OK, OPEN, Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli import options
from axiomatic.program.program import Program
from axiomatic.reports.crashes import memories_record, memories_text


def ask(job: Job, program: Program, model: Model, **arguments: Any) -> Result:
    memories = api.crash(program, model, **arguments)
    outcome, status = ("bounded", OPEN) if memories.bound else ("listed", OK)
    if job.as_json:
        return Result(outcome, status, memories_record(memories))
    return Result(outcome, status, text=memories_text(memories))


@click.command("crash")
@options.question
@options.number(
    "--crashes",
    least=1,
    default=options.default_of(api.crash, "crashes"),
    help="Crash up to K times, in recovery too. Default: 1.",
)
@options.alternations
def command(**given: Any) -> None:
    """List the persistent memories that a crash at any moment can leave.

    The model is ex86 unless another is given.

    \b
    Examples:
      axiomatic crash commit-flag
      axiomatic crash log.ax --crashes 2 --json
    """
    options.ask_each(ask, options.with_default_model(api.crash, given))
