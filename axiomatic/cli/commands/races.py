from functools import partial
from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.cli.options import (
    ask_each,
    expect_option,
    html_option,
    question_options,
    with_default_model,
)
from axiomatic.cli.verdicts import verdict


@click.command("races")
@question_options
@expect_option("racy", "race-free")
@html_option
def command(**given: Any) -> None:
    """Decide whether two writes to one location can race.

    They race if happens-before, (po | rf)+, orders them neither way. The default model is sra. Without a race
    under it, sra, ra and wra allow the same behaviours.

    \b
    Examples:
      axiomatic races peterson
      axiomatic races queue.ax --expect race-free
    """
    ask_each(partial(verdict, api.races), with_default_model(api.races, given))
