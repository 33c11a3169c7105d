from typing import Any

import click

from axiomatic.batch.jobs import Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli.options import ask_each, expect_option, html_option, question_options
from axiomatic.program.program import Program


def ask(job: Job, program: Program, model: Model) -> Result:
    from axiomatic.questions.live import live

    visits, fairness, size = (job.extra[name] for name in ("visits", "fairness", "size"))
    return job.answered(live(program, model, job.options, visits, fairness, size))


@click.command("live")
@question_options
@expect_option("holds", "fails")
@click.option("--visits", metavar="THREAD@LABEL", help="Ask whether this label is passed for ever.")
@click.option(
    "--fairness",
    type=click.Choice(["unified", "memory"]),
    default="unified",
    help="Transition and memory fairness (the default), or memory fairness alone, which suits any model.",
)
@click.option(
    "--size",
    type=click.IntRange(min=1),
    metavar="N",
    help="At most N stores in a buffer, or overwritten messages at a location.",
)
@html_option
def command(**given: Any) -> None:
    """Decide whether every fair run ends, or passes a label for ever.

    A file's conditions and assertions are ignored.

    \b
    Examples:
      axiomatic live barrier -m tso
      axiomatic live lock.ax -m ra --visits P0@cs
      axiomatic live mcs -m power --fairness memory
    """
    ask_each(ask, given)
