"""Runs a job over a command's inputs, and prints the results in input order."""

import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from axiomatic.batch.inputs import expand
from axiomatic.batch.jobs import FAILED, OK, OPEN, PRECEDENCE, REFUSED, Item, Job, Result, model_for
from axiomatic.batch.outputs import refuse_overwriting
from axiomatic.batch.scheduling import results
from axiomatic.cli.printing import Printer
from axiomatic.support import files
from axiomatic.support.progress import watched_by


class Settings(NamedTuple):
    scheduler: str | None = None
    resume: str | None = None
    junit: str | None = None
    outputs: Sequence[str] = ()  # Every file that the command will write,
    programs: Sequence[str] = ()  # and those of them that are programs.
    writes: bool = False  # Each input gives a file, besides its result.
    in_place: bool = False  # The inputs may be replaced.
    quiet: bool = False  # No progress bar and no summary.
    each: Callable[[Result], None] | None = None  # A further reader of each result.
    finish: Callable[[list[Result]], None] | None = None  # A reader of them all, after the last.
    stop_at_error: bool = False


def run_batch(job: Job, arguments: Iterable[str], processes: int | None, settings: Settings) -> int:
    """Returns the exit status."""
    model_for.cache_clear()  # An earlier batch in this process may have read another file of the same name.
    model_files, arguments = job.model_files(), list(arguments)
    watched = sys.stderr.isatty() and not settings.quiet
    inputs = list(expand(arguments)) if watched or settings.outputs else None
    refuse_overwriting(settings.outputs, [*arguments, *model_files, *(inputs or ())], settings.programs)
    items: Iterator[Item] = expand(arguments) if inputs is None else iter(inputs)
    printer = Printer(len(inputs) if watched and inputs else 0)
    recorders = [settings.each] if settings.each else []
    with ExitStack() as stack:
        if not settings.quiet:
            stack.push(printer.sum_up)
        if settings.resume:
            from axiomatic.batch.journal import Journal

            journal = stack.enter_context(
                closing(Journal(settings.resume, job, settings.writes, settings.in_place))
            )
            items = map(journal.recall, items)
            recorders.append(journal.add)
        if settings.junit:
            from axiomatic.batch.junit import report

            recorders.append(stack.enter_context(report(settings.junit, job)).add)
        kept: list[Result] = []
        if job.html or settings.finish:
            recorders.append(kept.append)
        if job.html:
            stack.push(partial(_write_page, job.html, job, kept))
        if settings.finish:
            stack.callback(settings.finish, kept)
        stack.callback(sys.stdout.flush)  # A report may go to standard output too, after the results.
        stack.callback(printer.hide_bar)
        recorders.append(printer.add)
        if printer.total == 1:
            stack.enter_context(watched_by(printer.searching))
        stream = results(job, items, processes, settings.scheduler, printer.waiting)
        for result in stack.enter_context(closing(stream)):
            for record in recorders:
                record(result)
            if settings.stop_at_error and result.status == REFUSED:
                break
    return min({OK, *printer.statuses}, key=PRECEDENCE.index)


def _write_page(path: str, job: Job, kept: list[Result], ending: object, *_details: object) -> None:
    """It says so on the page if an exception, the `ending`, cut the batch short."""
    from axiomatic.reports.page import Row, Standing, render

    title = f"axiomatic {job.command}" + (" (interrupted)" if ending else "")
    standings: dict[int, Standing] = {OK: "passed", FAILED: "failed", REFUSED: "refused", OPEN: "undecided"}
    rows = [Row(r.file, r.outcome, standings[r.status], r.messages, r.entry or {}) for r in kept]
    columns = job.columns if job.command == "compare" else ()
    files.write(path, render(title, columns, rows, _premises(job)))


def _premises(job: Job) -> str:
    """The options without which a reader of the source and the model would expect other results."""
    given = {
        "-D": [name if value is None else f"{name}={value}" for name, value in job.defines.items()],
        "--cflags": [" ".join(job.cflags)],
        "--variant": job.spec.variants,
        "--skip-check": job.spec.skip,
        "--mapping": [job.spec.mapping or ""],
        "--expect": [job.expect or ""],
    }
    return shlex.join(word for flag, values in given.items() for one in values if one for word in (flag, one))
