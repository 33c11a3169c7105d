from typing import Any

import click

from axiomatic.batch.jobs import OK, OPEN, Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli.options import alternations_option, ask_each, question_options
from axiomatic.program.program import Program
from axiomatic.questions.crash import crash
from axiomatic.reports.crashes import memories_record, memories_text


def ask(job: Job, program: Program, model: Model) -> Result:
    memories = crash(program, model, job.options)
    outcome, status = ("bounded", OPEN) if memories.bound else ("listed", OK)
    if job.as_json:
        return Result(outcome, status, memories_record(memories))
    return Result(outcome, status, text=memories_text(memories))


@click.command("crash")
@question_options
@click.option(
    "--crashes",
    type=click.IntRange(min=1),
    metavar="K",
    help="Crash up to K times, in recovery too. Default: 1.",
)
@alternations_option
def command(**given: Any) -> None:
    """List the persistent memories that a crash at any moment can leave.

    The model is ex86 unless another is given.

    \b
    Examples:
      axiomatic crash commit-flag
      axiomatic crash log.ax --crashes 2 --json
    """
    if not (given["model"] or given["conf"]):
        given["model"] = "ex86"
    ask_each(ask, given)
