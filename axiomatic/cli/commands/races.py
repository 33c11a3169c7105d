from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.cli import options
from axiomatic.cli.verdicts import decide_each


@click.command("races")
@options.question
@options.expect("racy", "race-free")
@options.html
def command(**given: Any) -> None:
    """Decide whether two writes to one location can race.

    They race if happens-before, (po | rf)+, orders them neither way. The default model is sra. Without a race
    under it, sra, ra and wra allow the same behaviours.

    \b
    Examples:
      axiomatic races peterson
      axiomatic races queue.ax --expect race-free
    """
    decide_each(api.races, given)
