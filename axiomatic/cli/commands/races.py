from typing import Any

import click

from axiomatic.batch.jobs import Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli.options import ask_each, expect_option, html_option, question_options
from axiomatic.program.program import Program


def ask(job: Job, program: Program, model: Model) -> Result:
    from axiomatic.questions.races import races

    return job.answered(races(program, model, job.options))


@click.command("races")
@question_options
@expect_option("racy", "race-free")
@html_option
def command(**given: Any) -> None:
    """Decide whether two writes to one location can race.

    They race if happens-before, (po | rf)+, orders them neither way. The default model is sra. Without a race
    under it, sra, ra and wra allow the same behaviours.

    \b
    Examples:
      axiomatic races peterson
      axiomatic races queue.ax --expect race-free
    """
    if not (given["model"] or given["conf"]):
        given["model"] = "sra"
    ask_each(ask, given)
