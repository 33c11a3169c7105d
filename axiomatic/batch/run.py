"""Runs a job over a command's inputs, and prints the results in input order."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from time import monotonic
from typing import NamedTuple, Protocol

from axiomatic.batch.inputs import expand
from axiomatic.batch.jobs import FAILED, OK, PRECEDENCE, REFUSED, Item, Job, Result, model_for
from axiomatic.batch.outputs import refuse_overwriting
from axiomatic.batch.scheduling import results
from axiomatic.reports.colour import coloured

__all__ = ["Settings", "results", "run_batch"]


class Recorder(Protocol):
    def add(self, result: Result) -> None: ...


class Settings(NamedTuple):
    scheduler: str | None = None
    resume: str | None = None
    junit: str | None = None
    outputs: Sequence[str] = ()  # Every file that the command will write,
    programs: Sequence[str] = ()  # and those of them that are programs.
    quiet: bool = False  # No progress bar and no summary.
    recorders: Sequence[Recorder] = ()  # Further readers of each result,
    finish: Callable[[], None] | None = None  # and what they do after the last.
    stop_at_error: bool = False


_PLAIN = Settings()


class Printer:
    def add(self, result: Result) -> None:
        if result.messages:
            sys.stdout.flush()
            sys.stderr.write(result.messages)
        sys.stdout.write(coloured(result.text))

    def waiting(self) -> None:
        sys.stdout.flush()


class Tally:
    def __init__(self) -> None:
        self.started = monotonic()
        self.counts: Counter[tuple[str, int]] = Counter()

    def add(self, result: Result) -> None:
        self.counts[result.outcome, result.status] += 1

    def status(self) -> int:
        return min({OK, *(status for _, status in self.counts)}, key=PRECEDENCE.index)

    def sum_up(self, ending: type[BaseException] | None, *_details: object) -> None:
        """Prints the summary of a batch, unless the reader of its results has gone."""
        if self.counts.total() < 2 or ending is BrokenPipeError:
            return
        outcomes: Counter[str] = Counter()
        for (outcome, _), count in self.counts.items():
            outcomes[outcome] += count
        failed = sum(count for (_, status), count in self.counts.items() if status == FAILED)
        parts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        verdict = f"; {failed:,} failed" if failed else ""
        sys.stdout.flush()
        seconds = monotonic() - self.started
        print(f"{outcomes.total():,} files in {seconds:.1f} s: {parts}{verdict}", file=sys.stderr)


def run_batch(job: Job, arguments: Iterable[str], processes: int | None, settings: Settings = _PLAIN) -> int:
    """Returns the exit status."""
    model_for.cache_clear()  # An earlier batch in this process may have read another file of the same name.
    model_files, arguments = job.model_files(), list(arguments)
    watched = sys.stderr.isatty() and not settings.quiet
    inputs = list(expand(arguments)) if watched or settings.outputs else None
    refuse_overwriting(settings.outputs, [*arguments, *model_files, *(inputs or ())], settings.programs)
    items: Iterator[Item] = expand(arguments) if inputs is None else iter(inputs)
    printer, tally = Printer(), Tally()
    recorders = list(settings.recorders)
    with ExitStack() as stack:
        if not settings.quiet:
            stack.push(tally.sum_up)
        if settings.resume:
            from axiomatic.batch.journal import Journal

            journal = stack.enter_context(closing(Journal(settings.resume, job)))
            items = map(journal.recall, items)
            recorders.append(journal)
        if settings.junit:
            from axiomatic.batch.junit import report

            recorders.append(stack.enter_context(report(settings.junit, job)))
        if job.extra.get("html"):
            from axiomatic.batch.html import page

            recorders.append(stack.enter_context(page(job.extra["html"], job)))
        if settings.finish:
            stack.callback(settings.finish)
        if watched and inputs and len(inputs) > 1:
            from axiomatic.batch.progress import ProgressPrinter

            printer = stack.enter_context(closing(ProgressPrinter(len(inputs))))
        recorders += [tally, printer]
        stream = results(job, items, processes, settings.scheduler, printer.waiting)
        for result in stack.enter_context(closing(stream)):
            for recorder in recorders:
                recorder.add(result)
            if settings.stop_at_error and result.status == REFUSED:
                break
    return tally.status()
