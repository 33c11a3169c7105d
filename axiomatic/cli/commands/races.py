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

    A model that defines a data race is asked instead. A C program's default model, rc11, does.

    \b
    Examples:
      axiomatic races peterson
      axiomatic races queue.ax --expect race-free
    """
    if (given["bell"] or given["macros"]) and not (given["model"] or given["conf"]):
        given["model"] = api.RACES_MODEL
    decide_each(api.races, {**given, "usual_model": api.RACES_MODEL})
