"""What the commands that edit a program share: -o and --in-place."""

import os
from itertools import pairwise

import click

from axiomatic.batch.inputs import is_program, names_several
from axiomatic.batch.jobs import Job, Result
from axiomatic.batch.outputs import refusal
from axiomatic.cli import options
from axiomatic.cli.batches import Settings
from axiomatic.cli.verdicts import answered
from axiomatic.questions.fence.results import Edited
from axiomatic.reports.captions import Record
from axiomatic.support import files
from axiomatic.support.errors import InputError

writing = options.stacked(
    options.output("-o", "output", help="Write the new text of one input, unless a header changes too."),
    click.option(
        "--in-place", is_flag=True, help="Replace each input whose new text is proved, and its headers."
    ),
)


def settings(given: options.Given) -> Settings:
    output = given["output"]
    if output and names_several(given["inputs"]):
        raise click.UsageError("-o takes one input file; --in-place takes any number")
    if output:
        _refuse_pattern(output, *given["inputs"])
    return Settings(programs=[output] if output else [], writes=bool(output), in_place=given["in_place"])


def delivered(
    job: Job, edited: Edited, text: str, record: Record, output: str | None, in_place: bool
) -> Result:
    # The report can still meet the time limit, and no file may change unreported.
    result = answered(job, edited.answer, text, edited.lines)
    if result.record is not None:
        result = result._replace(record={**result.record, **record})
    if output and edited.text is not None:
        edited.write(output)
    if in_place and edited.verdict in ("repaired", "weakened"):
        edited.replace()
    return result


def _refuse_pattern(output: str, source: str) -> None:
    """`-o *.ax` becomes `-o a.ax b.ax`. Then a.ax is replaced only if it is b.ax with insertions."""
    adjacent = (output, source) in pairwise(click.get_current_context().meta["arguments"])
    if adjacent and os.path.isfile(output) and os.path.isfile(source) and is_program(output):
        old = iter(files.read(output).text)
        if not all(character in old for character in files.read(source).text):
            raise InputError(f"{refusal(output, 'another program')}; to replace it, put -o after the input")
