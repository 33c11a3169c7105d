"""Runs a job over a command's inputs, and prints the results in input order."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from time import monotonic
from typing import NamedTuple, Protocol

from axiomatic.cli.inputs import expand, refuse_overwriting
from axiomatic.cli.jobs import FAILED, OK, PRECEDENCE, REFUSED, Item, Job, Result
from axiomatic.cli.scheduling import results

__all__ = ["Settings", "results", "run_batch"]


class Settings(NamedTuple):
    scheduler: str | None = None
    resume: str | None = None
    junit: str | None = None
    outputs: Sequence[str] = ()  # Every file that the command will write.
    quiet: bool = False  # No progress bar and no summary.
    stop_at_error: bool = False


_PLAIN = Settings()


class Recorder(Protocol):
    def add(self, result: Result) -> None: ...


class Printer:
    def add(self, result: Result) -> None:
        if result.messages:
            sys.stdout.flush()
            sys.stderr.write(result.messages)
        sys.stdout.write(result.text)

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

    def summary(self) -> str:
        outcomes: Counter[str] = Counter()
        for (outcome, _), count in self.counts.items():
            outcomes[outcome] += count
        failed = sum(count for (_, status), count in self.counts.items() if status == FAILED)
        parts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        verdict = f"; {failed:,} failed" if failed else ""
        return f"{outcomes.total():,} files in {monotonic() - self.started:.1f} s: {parts}{verdict}"


def run_batch(job: Job, arguments: Iterable[str], processes: int | None, settings: Settings = _PLAIN) -> int:
    """Returns the exit status."""
    model_files, arguments = job.model_files(), list(arguments)
    watched = sys.stderr.isatty() and not settings.quiet
    inputs = list(expand(arguments)) if watched or settings.outputs else None
    refuse_overwriting(settings.outputs, [*arguments, *model_files], inputs or ())
    items: Iterator[Item] = expand(arguments) if inputs is None else iter(inputs)
    printer, tally = Printer(), Tally()
    recorders: list[Recorder] = []
    with ExitStack() as stack:
        stack.callback(_sum_up, tally, settings)
        if settings.resume:
            from axiomatic.cli.journal import Journal

            journal = stack.enter_context(closing(Journal(settings.resume, job)))
            items = map(journal.recall, items)
            recorders.append(journal)
        if settings.junit:
            from axiomatic.cli.junit import report

            recorders.append(stack.enter_context(report(settings.junit, job)))
        if watched and inputs and len(inputs) > 1:
            from axiomatic.cli.progress import ProgressPrinter

            printer = stack.enter_context(closing(ProgressPrinter(len(inputs))))
        recorders += [tally, printer]
        stream = results(job, items, processes, settings.scheduler, printer.waiting)
        for result in stack.enter_context(closing(stream)):
            for recorder in recorders:
                recorder.add(result)
            if settings.stop_at_error and result.status == REFUSED:
                break
    return tally.status()


def _sum_up(tally: Tally, settings: Settings) -> None:
    sys.stdout.flush()  # This raises if the reader has gone, and then no summary is wanted.
    if tally.counts.total() > 1 and not settings.quiet:
        print(tally.summary(), file=sys.stderr)
