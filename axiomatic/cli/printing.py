"""What a batch prints: its results, in colour on a terminal, a progress bar below them, and a summary."""

import os
import sys
from collections import Counter
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

from axiomatic.batch.jobs import FAILED, Result

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, ProgressColumn

_DELAY, _INTERVAL = 0.5, 0.1  # Seconds. A short batch shows no bar, and does not pay for importing rich.
# The text is matched, never parsed as markup, so users' text stays text.
_STYLES = {
    r"\b(unreachable|robust|repaired|holds|race-free|Never)(?= under |  | \d|$)": "bold green",
    r"\b(reachable|not-robust|impossible|fails|racy|Sometimes|Always)(?= under |  | \d|$)": "bold red",
    r"\bundefined(?= under |  |$)": "bold red",
    r"\b(bounded|unknown)(?= under |  |$)": "bold yellow",
    r"\S+(?= \(\S+:\d+\): )": "bold",  # An axiom.
    r" -[\w.^()-]+-> ": "magenta",
    r" -po(-loc)?-> ": "default",
    r" -rf[ei]?(\^-1)?-> ": "green",
    r" -co[ei]?-> ": "blue",
    r" -fr[ei]?-> ": "yellow",
    r"^  [\w#]+:$": "bold",  # A thread.
    r"^  (Assertion fails|Undefined behaviour|Flag:|Expected)": "bold red",
}


class Printer:
    """The bar counts the files if there are several. For a single one, it shows how far its search is."""

    def __init__(self, total: int) -> None:
        self.total, self.started = total, monotonic()
        self.outcomes: Counter[str] = Counter()
        self.statuses: Counter[int] = Counter()
        self.shares_screen = sys.stdout.isatty()
        self.due = self.started + _DELAY
        self.bar: Progress | None = None

    def add(self, result: Result) -> None:
        self.outcomes[result.outcome] += 1
        self.statuses[result.status] += 1
        if result.messages or self.shares_screen:
            self.hide_bar()
        if result.messages:
            sys.stdout.flush()
            sys.stderr.write(result.messages)
        sys.stdout.write(coloured(result.text))

    def waiting(self) -> None:
        sys.stdout.flush()
        if self.total > 1 and monotonic() >= self.due:
            self.due = monotonic() + _INTERVAL
            self.bar = self.bar or _new_batch_bar(self.total)
            self.bar.update(self.bar.task_ids[0], completed=self.outcomes.total(), refresh=True)
            self.bar.start()

    def searching(self, count: int, share: float, wording: str = "{:,} executions in") -> None:
        if monotonic() >= self.due:
            self.due = monotonic() + _INTERVAL
            self.bar = self.bar or _new_search_bar()
            text = f"{f'about {share:.0%}, ' if share else ''}{wording.format(count)}"
            # Without a guess at the share, the bar only pulses.
            self.bar.update(
                self.bar.task_ids[0],
                total=1 if share else None,
                completed=share,
                description=text,
                refresh=True,
            )
            self.bar.start()

    def hide_bar(self) -> None:
        if self.bar and self.bar.live.is_started:
            self.bar.stop()

    def sum_up(self, ending: type[BaseException] | None, *_details: object) -> None:
        """Prints the summary of a batch, unless the reader of its results has gone."""
        if self.outcomes.total() < 2 or ending is BrokenPipeError:
            return
        parts = ", ".join(f"{count:,} {outcome}" for outcome, count in self.outcomes.most_common())
        verdict = f"; {self.statuses[FAILED]:,} failed" if self.statuses[FAILED] else ""
        sys.stdout.flush()
        seconds = monotonic() - self.started
        print(f"{self.outcomes.total():,} files in {seconds:.1f} s: {parts}{verdict}", file=sys.stderr)


def _new_batch_bar(total: int) -> "Progress":
    from rich.progress import MofNCompleteColumn, TimeRemainingColumn

    return _new_bar(total, MofNCompleteColumn(), TimeRemainingColumn(), "left")


def _new_search_bar() -> "Progress":
    """The share that is done is only a guess, so it promises no time."""
    from rich.progress import TimeElapsedColumn

    return _new_bar(None, "{task.description}", TimeElapsedColumn())


def _new_bar(total: int | None, *columns: "str | ProgressColumn") -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    bar = Progress(
        BarColumn(),
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,  # That takes a thread, and threads do not mix with forking workers.
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=total)
    return bar


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(soft_wrap=True)


def coloured(text: str) -> str:
    """JSON and DOT are left as they are."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or text.startswith(("{", "digraph")) or not text:
        return text
    from rich.text import Text

    styled = Text(text, end="")
    for pattern, style in _STYLES.items():
        styled.highlight_regex(f"(?m){pattern}", style)
    with _console().capture() as captured:
        _console().print(styled, end="")
    return captured.get()
