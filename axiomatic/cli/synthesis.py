"""What the commands that make tests share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import click

from axiomatic.cli import options
from axiomatic.cli.options import F
from axiomatic.cli.printing import Printer
from axiomatic.questions.synthesis.vocabulary import LANGUAGES
from axiomatic.support.progress import watched_by


def search(function: Callable[..., object]) -> Callable[[F], F]:
    accesses, timeout = (options.default_of(function, name) for name in ("accesses", "timeout"))
    return options.stacked(
        options.number(
            "--accesses", least=1, metavar="N", default=accesses, help=f"At most. Default: {accesses}."
        ),
        click.option(
            "--language",
            metavar="NAME",
            help=f"One of {', '.join(language.name for language in LANGUAGES.values())}. Default: C.",
        ),
        click.option(
            "--timeout",
            type=click.FloatRange(min=0, min_open=True),
            default=timeout,
            metavar="SECONDS",
            help=f"Default: {f'{timeout:g}' if timeout else 'none'}.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    )


@contextmanager
def progress() -> Iterator[None]:
    printer = Printer(1)
    watcher = partial(printer.searching, wording="of the tests with {} accesses, in")
    try:
        with watched_by(watcher) if sys.stderr.isatty() else nullcontext():
            yield
    finally:
        printer.hide_bar()
