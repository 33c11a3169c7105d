"""A progress bar on standard error, below the results."""

import sys
from time import monotonic
from typing import TYPE_CHECKING

from axiomatic.batch.jobs import Result
from axiomatic.batch.run import Printer

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY, _INTERVAL = 0.5, 0.1  # Seconds. A short batch shows no bar, and does not pay for importing rich.


class ProgressPrinter(Printer):
    def __init__(self, total: int) -> None:
        self.total, self.completed = total, 0
        self.shares_screen = sys.stdout.isatty()
        self.due = monotonic() + _DELAY
        self.bar: Progress | None = None

    def add(self, result: Result) -> None:
        if result.messages or self.shares_screen:
            self.close()
        self.completed += 1
        super().add(result)

    def waiting(self) -> None:
        super().waiting()
        if monotonic() >= self.due:
            self.due = monotonic() + _INTERVAL
            self.bar = self.bar or _new_bar(self.total)
            self.bar.update(self.bar.task_ids[0], completed=self.completed, refresh=True)
            self.bar.start()

    def close(self) -> None:
        """Takes the bar off the screen."""
        if self.bar and self.bar.live.is_started:
            self.bar.stop()


def _new_bar(total: int) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    bar = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        auto_refresh=False,  # That takes a thread, and threads do not mix with forking workers.
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=total)
    return bar
