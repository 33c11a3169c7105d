import os
from functools import partial
from itertools import islice
from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.jobs import OK, OPEN, Job, Result
from axiomatic.batch.outputs import refuse_overwriting
from axiomatic.cat.model import Model
from axiomatic.cli import options
from axiomatic.cli.batches import Settings
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED
from axiomatic.reports.drawing.picture import Picture, format_of
from axiomatic.reports.pictures import execution_picture, pictures
from axiomatic.reports.story import short_name
from axiomatic.reports.verdicts import answer_text
from axiomatic.support import files
from axiomatic.support.clock import grace, ticking

_LIMIT = 100


def ask(
    job: Job,
    program: Program,
    model: Model,
    output: str | None,
    show: list[str],
    reasons: bool,
    robust: bool,
    every: bool,
    limit: int,
    **arguments: Any,
) -> Result:
    for name in show:
        model.relation_named(name)
    if every:
        found = api.executions(program, model, limit=limit + 1, **arguments)
        drawn = [execution_picture(execution.internal, show) for execution in found[:limit]]
        message, file = "", short_name(program.source.file)
        if len(found) > limit:
            message = f"{file}: only the first {limit} are drawn; --limit raises that\n"
        elif not found:
            message = f"{file}: there is no execution to draw; `axiomatic check` says why\n"
        return _with_pictures(Result("drawn", messages=message), drawn, output)
    question = api.robust if robust or job.against else api.check
    answer = question(program, model, **arguments).conclusion
    with grace(1):
        drawn = list(islice(pictures(answer, show), None if reasons else 1))
    status = OPEN if answer.verdict in UNDECIDED else OK
    if drawn:
        return _with_pictures(Result("drawn", status), drawn, output)
    message = f"{answer_text(answer)}  There is nothing to draw; try --all.\n"
    return _with_pictures(Result("not drawn", status, messages=message), [], output)


def _with_pictures(result: Result, drawn: list[Picture], output: str | None) -> Result:
    dots = [picture.dot for picture in drawn]
    if not output:
        return result._replace(record={"dot": dots}, text="".join(dots))
    with grace(1):
        images = [picture.render(format_of(output)) for picture in ticking(drawn)]
    return result._replace(record={"dot": dots}, entry={"images": images})


def _save(path: str, results: list[Result]) -> None:
    images = [image for result in results if result.entry for image in result.entry["images"]]
    stem, extension = os.path.splitext(path)
    count = len(images)
    paths = [f"{stem}-{n + 1:0{len(str(count))}}{extension}" if count > 1 else path for n in range(count)]
    refuse_overwriting(paths)
    for image, name in zip(images, paths, strict=True):
        files.write(name, image)
    if count > 1:
        click.echo(f"Wrote {count} pictures, {paths[0]} to {paths[-1]}.", err=True)


@click.command("graph")
@options.model
@options.model_files
@options.search
@options.batch
@options.output("-o", "output", help="A .dot, .svg, .png or .pdf file. Several are numbered.")
@click.option(
    "--show", multiple=True, metavar="NAMES", help="Also draw these relations of the model: hb,ppo."
)
@click.option("--reasons", is_flag=True, help="Draw one picture for each axiom or flag in the explanation.")
@click.option("--robust", is_flag=True, help="Draw an execution that SC, or --against, forbids.")
@options.against
@click.option("--all", "every", is_flag=True, help="Draw every execution that the model allows.")
@options.number("--limit", least=1, default=_LIMIT, metavar="N", help=f"For --all. Default: {_LIMIT}.")
def command(**given: Any) -> None:
    """Draw executions, as DOT on standard output.

    It draws the witness or, if the target is unreachable, a forbidden candidate. The cycle is bold.

    Initial writes appear only on the cycle, or with --show rf. co and fr go to the next write only, and not
    along po. Dependencies appear if the model uses them, and ctrl goes to the first access after the branch;
    in .ax it appears only on the cycle, and a number in brackets is a source line. From about twenty events
    on, an edge is left out if a path of others implies its order; --show co,fr brings those back.

    An order from --show is transitively reduced. The DOT gives every position, so edit its pos attributes and
    render it with neato -n2.

    \b
    Examples:
      axiomatic graph SB -m tso -o sb.svg
      axiomatic graph MP+fences -m power --show hb,prop -o mp.pdf
      axiomatic graph peterson -m tso --robust -o peterson.svg
      axiomatic graph MP -m tso --all -o mp.png
    """
    if given["every"] + given["reasons"] + bool(given["robust"] or given["against"]) > 1:
        raise click.UsageError("--all, --reasons and --robust exclude each other")
    show = [name.strip() for names in given["show"] for name in names.split(",") if name.strip()]
    if path := given["output"]:
        format_of(path)
    options.ask_each(ask, {**given, "show": show}, Settings(finish=partial(_save, path) if path else None))
