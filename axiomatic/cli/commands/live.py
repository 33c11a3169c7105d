from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.cli import options
from axiomatic.cli.verdicts import decide_each


@click.command("live")
@options.question
@options.expect("holds", "fails")
@click.option("--visits", metavar="THREAD@LABEL", help="Ask whether this label is passed for ever.")
@click.option(
    "--fairness",
    type=click.Choice(("unified", "memory")),
    help="Transition and memory fairness, or memory fairness alone. Default: unified where it applies.",
)
@options.number(
    "--size",
    least=1,
    metavar="N",
    help="At most N stores in a buffer, or overwritten messages at a location.",
)
@options.html
def command(**given: Any) -> None:
    """Decide whether every fair run ends, or passes a label for ever.

    A file's conditions and assertions are ignored.

    \b
    Examples:
      axiomatic live barrier -m tso
      axiomatic live lock.ax -m ra --visits P0@cs
      axiomatic live mcs -m power
      axiomatic live queue.c
    """
    decide_each(api.live, given)
