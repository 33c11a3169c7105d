import os
from itertools import islice
from typing import Any

import click

from axiomatic.batch.jobs import OK, OPEN, Job, Result
from axiomatic.batch.outputs import refuse_overwriting
from axiomatic.cat.model import Model
from axiomatic.cli.commands.robust import against, against_option, load_against
from axiomatic.cli.options import (
    OutputFile,
    ask_each,
    batch_options,
    model_files,
    model_option,
    search_options,
)
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED
from axiomatic.questions.executions import executions
from axiomatic.questions.explain import check_and_explain
from axiomatic.questions.robust import robust
from axiomatic.reports import story
from axiomatic.reports.drawing.picture import format_of
from axiomatic.reports.pictures import execution_picture, pictures
from axiomatic.reports.verdicts import answer_text
from axiomatic.support import files
from axiomatic.support.clock import grace, ticking

_LIMIT = 100


def ask(job: Job, program: Program, model: Model) -> Result:
    show = [name.strip() for names in job.extra["show"] for name in names.split(",") if name.strip()]
    for name in show:
        model.relation_named(name)
    outcome, status, message, file = "drawn", OK, "", story.short_name(program.source.file)
    if job.extra["every"]:
        found = list(islice(executions(program, model, job.options), job.extra["limit"] + 1))
        drawn = [execution_picture(execution, show) for execution in found[: job.extra["limit"]]]
        if len(found) > len(drawn):
            message = f"{file}: only the first {len(drawn)} are drawn; --limit raises that\n"
        elif not found:
            message = f"{file}: there is no execution to draw; `axiomatic check` says why\n"
    else:
        if job.extra["robust"] or job.extra["against"]:
            answer = robust(program, model, job.options, against(job))
        else:
            answer = check_and_explain(program, model, job.options)
        with grace(1):
            drawn = list(islice(pictures(answer, show), None if job.extra["reasons"] else 1))
        status = OPEN if answer.verdict in UNDECIDED else OK
        if not drawn:
            outcome, message = "not drawn", f"{answer_text(answer)}  There is nothing to draw; try --all.\n"
    dots = [picture.dot for picture in drawn]
    if not job.extra["output"]:
        return Result(outcome, status, {"dot": dots}, "".join(dots), message)
    with grace(1):
        images = [picture.render(format_of(job.extra["output"])) for picture in ticking(drawn)]
    return Result(outcome, status, {"dot": dots}, "", message, entry={"images": images})


class _Gallery:
    def __init__(self) -> None:
        self.pictures: list[bytes] = []

    def add(self, result: Result) -> None:
        self.pictures += result.entry["images"] if result.entry else ()

    def save(self, path: str) -> None:
        stem, extension = os.path.splitext(path)
        count = len(self.pictures)
        paths = [f"{stem}-{n + 1:0{len(str(count))}}{extension}" if count > 1 else path for n in range(count)]
        refuse_overwriting(paths)
        for picture, name in zip(self.pictures, paths, strict=True):
            files.write(name, picture)
        if count > 1:
            click.echo(f"Wrote {count} pictures, {paths[0]} to {paths[-1]}.", err=True)


@click.command("graph")
@model_option
@model_files
@search_options
@batch_options
@click.option(
    "-o", "output", type=OutputFile(), help="A .dot, .svg, .png or .pdf file. Several are numbered."
)
@click.option(
    "--show", multiple=True, metavar="NAMES", help="Also draw these relations of the model: hb,ppo."
)
@click.option("--reasons", is_flag=True, help="Draw one picture for each axiom or flag in the explanation.")
@click.option("--robust", is_flag=True, help="Draw an execution that SC, or --against, forbids.")
@against_option
@click.option("--all", "every", is_flag=True, help="Draw every execution that the model allows.")
@click.option(
    "--limit", type=click.IntRange(min=1), default=_LIMIT, metavar="N", help=f"For --all. Default: {_LIMIT}."
)
def command(**given: Any) -> None:
    """Draw executions, as DOT on standard output.

    It draws the witness or, if the target is unreachable, a forbidden candidate. The cycle is bold.

    \b
    Examples:
      axiomatic graph SB -m tso -o sb.svg
      axiomatic graph MP+fences -m power --show hb,prop -o mp.pdf
      axiomatic graph peterson -m tso --robust -o peterson.svg
      axiomatic graph MP -m tso --all -o mp.png
    """
    if given["every"] + given["reasons"] + bool(given["robust"] or given["against"]) > 1:
        raise click.UsageError("--all, --reasons and --robust exclude each other")
    load_against(given)
    path, gallery = given["output"], _Gallery()
    if path:
        format_of(path)
        given |= {"recorders": [gallery], "finish": lambda: gallery.save(path)}
    ask_each(ask, given)
