"""--html: one row of a page for each file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from axiomatic.batch.jobs import Job, Result
from axiomatic.reports.page import Row, render
from axiomatic.support import files


@contextmanager
def page(path: str, job: Job) -> Iterator[Callable[[Result], None]]:
    """Writes the page at the end, and says on it if the batch was cut short."""
    rows, title = list[Row](), f"axiomatic {job.command}"

    def add(result: Result) -> None:
        if not (result.entry or {}).get("hidden"):
            rows.append(Row(result.file, result.outcome, result.messages, result.entry or {}))

    try:
        yield add
    except BaseException:
        title += " (interrupted)"
        raise
    finally:
        files.write(path, render(title, job.columns, rows))
