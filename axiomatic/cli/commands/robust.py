from typing import Any

import click

from axiomatic.batch.jobs import REFUSED, Job, ModelSpec, Result, model_for
from axiomatic.cat.model import Model
from axiomatic.cli.options import ask_each, complete_model, expect_option, html_option, question_options
from axiomatic.program.program import Program
from axiomatic.questions.robust import robust
from axiomatic.support.errors import InputError

against_option = click.option(
    "--against",
    metavar="NAME|FILE",
    shell_complete=complete_model,
    help="The model whose executions are acceptable. Default: sc.",
)


def load_against(given: dict[str, Any]) -> None:
    """Makes --against a ModelSpec, and refuses a wrong one before any input is read."""
    if given["against"]:
        given["against"] = ModelSpec(given["against"], include=given["include"])
        try:
            model_for(given["against"])
        except InputError as error:
            click.echo(error, err=True)
            raise SystemExit(REFUSED) from None


def against(job: Job) -> Model | None:
    return model_for(job.extra["against"]) if job.extra["against"] else None


def ask(job: Job, program: Program, model: Model) -> Result:
    degree, computation = job.extra["degree"], job.extra["computation"]
    return job.answered(robust(program, model, job.options, against(job), degree, computation))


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
    load_against(given)
    ask_each(ask, given)
