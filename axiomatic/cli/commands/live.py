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
    **options.choice_of(api.live, "fairness"),
    help="Transition and memory fairness (the default), or memory fairness alone, which suits any model.",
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
      axiomatic live mcs -m power --fairness memory
    """
    decide_each(api.live, given)
