from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.jobs import Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli.options import (
    against_option,
    ask_each,
    expect_option,
    html_option,
    question_options,
)
from axiomatic.cli.verdicts import verdict
from axiomatic.program.program import Program


def ask(job: Job, program: Program, model: Model, **options: Any) -> Result:
    return verdict(api.robust, job, program, model, against=job.other_model(), **options)


@click.command("robust")
@question_options
@expect_option("robust", "not-robust")
@against_option
@html_option
@click.option("--computation", is_flag=True, help="Power: show the fetches, loads, commits and propagations.")
@click.option(
    "--degree",
    type=click.IntRange(min=1),
    metavar="K",
    help="Power: look only for violations with a computation of K parts or fewer.",
)
def command(**given: Any) -> None:
    """Decide whether every execution is sequentially consistent.

    Partial executions count too, and a file's conditions are ignored.

    \b
    Examples:
      axiomatic robust peterson -m tso
      axiomatic robust queue.ax -m power --against tso
      axiomatic robust MP -m power --computation
    """
    ask_each(ask, given)
