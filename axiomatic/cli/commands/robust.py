from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.cli import options
from axiomatic.cli.verdicts import decide_each
from axiomatic.questions.robust import METHODS


@click.command("robust")
@options.question
@options.expect("robust", "not-robust")
@options.against
@click.option(
    "--method", type=click.Choice(METHODS), help="Use this argument alone. Default: all that apply."
)
@options.html
@click.option("--computation", is_flag=True, help="Power: show the fetches, loads, commits and propagations.")
@options.number(
    "--degree", least=1, help="Power: look only for violations with a computation of K parts or fewer."
)
def command(**given: Any) -> None:
    """Decide whether every execution is sequentially consistent.

    Partial executions count too, and a file's conditions are ignored.

    --computation has the fewest parts for its witness, and is replayed on a simplified form of the machine of
    Sarkar et al. (2011). The first part has all the fetches, and each is in the order of fetching. Some
    violation, if there is any, has at most three parts more than there are threads. A part can be of any
    length, so --degree does not bound loops; if it excludes every violation, the verdict is bounded.

    \b
    Examples:
      axiomatic robust peterson -m tso
      axiomatic robust queue.ax -m power --against tso
      axiomatic robust MP -m power --computation
    """
    decide_each(api.robust, given)
