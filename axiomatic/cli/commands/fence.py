import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import click

from axiomatic.batch.inputs import is_program, names_several
from axiomatic.batch.jobs import Job, Result
from axiomatic.batch.outputs import refusal
from axiomatic.cat.model import Model
from axiomatic.cli.commands.robust import against, against_option, load_against
from axiomatic.cli.options import (
    OutputFile,
    ask_each,
    crash_options,
    definitions,
    expect_option,
    html_option,
    question_options,
)
from axiomatic.program.program import Program
from axiomatic.questions.fence.kinds import check_costs
from axiomatic.questions.fence.search import fence
from axiomatic.reports.repairs import repair_record, repair_text
from axiomatic.support import files
from axiomatic.support.errors import InputError


def _costs(context: click.Context, parameter: click.Parameter, items: Sequence[str]) -> dict[str, int]:
    costs = definitions(context, parameter, items)
    try:
        check_costs(costs)
    except InputError as error:
        raise click.BadParameter(str(error).removeprefix("error: ")) from None
    return costs


def ask(job: Job, program: Program, model: Model) -> Result:
    repair = fence(program, model, job.options, job.extra["aim"], job.extra["costs"], against(job))
    # The report can still meet the time limit, and no file may change unreported.
    result = job.answered(repair.answer, repair_text(repair))
    if result.record is not None:
        result = result._replace(record={**result.record, **repair_record(repair)})
    if job.extra["output"] and repair.text is not None:
        repair.write(job.extra["output"])
    if job.extra["in_place"] and repair.verdict == "repaired" and repair.fences:
        path = program.source.file
        if path.startswith(files.shipped("catalogs", "")) or not os.path.isfile(path):
            raise InputError(f"{program.name}: error: --in-place needs a file of your own; use -o")
        repair.write(path)
    return result


def _refuse_pattern(output: str, source: str) -> None:
    """`-o *.ax` becomes `-o a.ax b.ax`. Then a.ax is replaced only if it is b.ax with insertions."""
    adjacent = (output, source) in pairwise(click.get_current_context().meta["arguments"])
    if adjacent and os.path.isfile(output) and os.path.isfile(source) and is_program(output):
        old = iter(files.read(output).text)
        if not all(character in old for character in files.read(source).text):
            raise InputError(f"{refusal(output, 'another program')}; to replace it, put -o after the input")


@click.command("fence")
@question_options
@expect_option("repaired", "impossible")
@click.option(
    "--for",
    "aim",
    type=click.Choice(["robustness", "safety"]),
    default="robustness",
    help="Make it robust (the default), or make its target unreachable.",
)
@against_option
@crash_options
@html_option
@click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="KIND=N",
    callback=_costs,
    help="Default: 2 for a full fence, 1 for a lighter one.",
)
@click.option("-o", "output", type=OutputFile(), help="Write the file with its fences, for one input.")
@click.option("--in-place", is_flag=True, help="Replace each input that was repaired.")
def command(**given: Any) -> None:
    """Find the cheapest fences that make a program robust, and print them as a diff.

    \b
    Examples:
      axiomatic fence SB -m tso
      axiomatic fence lock.ax -m power --cost sync=5 -o fenced.ax
      axiomatic fence lock.ax -m pso --for safety
    """
    if given["output"] and names_several(given["inputs"]):
        raise click.UsageError("-o takes one input file; --in-place takes any number")
    if given["against"] and given["aim"] == "safety":
        raise click.UsageError("--against is for robustness, not for safety")
    if given["output"]:
        _refuse_pattern(given["output"], *given["inputs"])
        given["programs"] = [given["output"]]
    load_against(given)
    ask_each(ask, given)
