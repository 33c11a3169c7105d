from typing import Any

import click

from axiomatic.batch.inputs import names_several
from axiomatic.batch.jobs import Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli.options import (
    OutputFile,
    ask_each,
    crash_options,
    expect_option,
    html_option,
    question_options,
)
from axiomatic.program.program import Program
from axiomatic.questions.check import METHODS, check, formula
from axiomatic.questions.explain import check_and_explain
from axiomatic.support import files


def ask(job: Job, program: Program, model: Model) -> Result:
    if path := job.extra["dimacs"]:
        files.write(path, formula(program, model, 2 if job.options.unroll is None else job.options.unroll))
    if job.extra["expect_comments"]:
        from axiomatic.cli.comments import judge

        return judge(job, program, model)
    decide = check_and_explain if job.extra["explain"] else check
    return job.answered(decide(program, model, job.options))


@click.command("check")
@question_options
@expect_option("reachable", "unreachable", "undefined")
@click.option("--expect-comments", is_flag=True, help="Judge each test against its Result: comment.")
@click.option(
    "--method", type=click.Choice(METHODS), help="Use this argument alone. Default: all that apply."
)
@click.option(
    "--speculation",
    type=click.IntRange(min=0),
    metavar="K",
    help="Under speculative: at most K pending reads in a thread.",
)
@crash_options
@html_option
@click.option("--explain/--no-explain", default=True, help="Say why, or give only the verdict and witness.")
@click.option(
    "--dimacs",
    type=OutputFile(),
    help="Also write the formula, for one input, unrolled twice or to --unroll.",
)
def command(**given: Any) -> None:
    """Decide whether the target can be reached, and say why.

    The target is the exists, ~exists or never condition, the negation of a forall, or a failing assert.
    A data race or a fault, such as a null dereference, gives the verdict undefined.

    \b
    Examples:
      axiomatic check SB -m tso
      axiomatic check lock.ax -m ra -D N=4 --expect unreachable
      axiomatic check tests/ --html report.html
    """
    if given["dimacs"] and names_several(given["inputs"]):
        raise click.UsageError("--dimacs takes one input file")
    if given["expect"] and given["expect_comments"]:
        raise click.UsageError("--expect and --expect-comments exclude each other")
    ask_each(ask, given)
