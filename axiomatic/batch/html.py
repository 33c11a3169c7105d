"""--html: one row of a page for each file."""

from collections.abc import Iterator
from contextlib import contextmanager

from axiomatic.batch.jobs import Job, Result
from axiomatic.reports.page import Row, render
from axiomatic.support import files


class Rows(list[Row]):
    def add(self, result: Result) -> None:
        if not (result.entry or {}).get("hidden"):
            self.append(Row(result.file, result.outcome, result.messages, result.entry or {}))


@contextmanager
def page(path: str, job: Job) -> Iterator[Rows]:
    """Writes the page at the end, and says on it if the batch was cut short."""
    rows, title = Rows(), f"axiomatic {job.command}"
    try:
        yield rows
    except BaseException:
        title += " (interrupted)"
        raise
    finally:
        files.write(path, render(title, job.columns, rows))
