"""What a batch prints: its results, a progress bar below them, and a summary."""

import sys
from collections import Counter
from time import monotonic
from typing import TYPE_CHECKING

from axiomatic.batch.jobs import FAILED, OK, PRECEDENCE, Result
from axiomatic.cli.colour import coloured

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY, _INTERVAL = 0.5, 0.1  # Seconds. A short batch shows no bar, and does not pay for importing rich.


class Printer:
    """There is a bar only if `total` is two or more."""

    def __init__(self, total: int) -> None:
        self.total, self.completed = total, 0
        self.shares_screen = sys.stdout.isatty()
        self.due = monotonic() + _DELAY
        self.bar: Progress | None = None

    def add(self, result: Result) -> None:
        if result.messages or self.shares_screen:
            self.hide_bar()
        self.completed += 1
        if result.messages:
            sys.stdout.flush()
            sys.stderr.write(result.messages)
        sys.stdout.write(coloured(result.text))

    def waiting(self) -> None:
        sys.stdout.flush()
        if self.total > 1 and monotonic() >= self.due:
            self.due = monotonic() + _INTERVAL
            self.bar = self.bar or _new_bar(self.total)
            self.bar.update(self.bar.task_ids[0], completed=self.completed, refresh=True)
            self.bar.start()

    def hide_bar(self) -> None:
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
