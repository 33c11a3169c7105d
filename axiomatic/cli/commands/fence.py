import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.inputs import is_program, names_several
from axiomatic.batch.jobs import Job, Result
from axiomatic.batch.outputs import refusal
from axiomatic.cat.model import Model
from axiomatic.cli import options
from axiomatic.cli.batches import Settings
from axiomatic.cli.verdicts import answered
from axiomatic.program.program import Program
from axiomatic.questions.fence.kinds import check_costs
from axiomatic.reports.repairs import repair_record, repair_text
from axiomatic.support import files
from axiomatic.support.errors import InputError


def _costs(context: click.Context, parameter: click.Parameter, items: Sequence[str]) -> dict[str, int]:
    costs = options.definitions(context, parameter, items)
    with options.usage_errors(kind=click.BadParameter):
        check_costs(costs)
    return costs


def ask(
    job: Job, program: Program, model: Model, output: str | None, in_place: bool, **arguments: Any
) -> Result:
    repair = api.fence(program, model, **arguments)
    # The report can still meet the time limit, and no file may change unreported.
    result = answered(job, repair.answer, repair_text(repair))
    if result.record is not None:
        result = result._replace(record={**result.record, **repair_record(repair)})
    if output and repair.text is not None:
        repair.write(output)
    if in_place and repair.verdict == "repaired":
        repair.replace()
    return result


def _refuse_pattern(output: str, source: str) -> None:
    """`-o *.ax` becomes `-o a.ax b.ax`. Then a.ax is replaced only if it is b.ax with insertions."""
    adjacent = (output, source) in pairwise(click.get_current_context().meta["arguments"])
    if adjacent and os.path.isfile(output) and os.path.isfile(source) and is_program(output):
        old = iter(files.read(output).text)
        if not all(character in old for character in files.read(source).text):
            raise InputError(f"{refusal(output, 'another program')}; to replace it, put -o after the input")


@click.command("fence")
@options.question
@options.expect("repaired", "impossible")
@click.option(
    "--for",
    "aim",
    **options.choice_of(api.fence, "aim"),
    help="Make it robust (the default), or make its target unreachable.",
)
@options.against
@options.crash
@options.html
@click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="KIND=N",
    callback=_costs,
    help="Default: 2 for a full fence, 1 for a lighter one.",
)
@options.output("-o", "output", help="Write one input with its fences, unless a header needs some too.")
@click.option("--in-place", is_flag=True, help="Replace each input that was repaired, and its headers.")
def command(**given: Any) -> None:
    """Find the cheapest fences that make a program robust, and print them as a diff.

    \b
    Examples:
      axiomatic fence SB -m tso
      axiomatic fence lock.ax -m power --cost sync=5 -o fenced.ax
      axiomatic fence queue.c --for safety --in-place
    """
    output = given["output"]
    if output and names_several(given["inputs"]):
        raise click.UsageError("-o takes one input file; --in-place takes any number")
    with options.usage_errors():
        api.require_aim(given["aim"], given["against"])
    if output:
        _refuse_pattern(output, *given["inputs"])
    programs = [output] if output else []
    options.ask_each(ask, given, Settings(programs=programs, writes=bool(output), in_place=given["in_place"]))
