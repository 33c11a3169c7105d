from collections.abc import Sequence
from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.jobs import Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli import editing, options
from axiomatic.program.program import Program
from axiomatic.questions.fence.kinds import NAMES, check_costs
from axiomatic.reports.repairs import repair_record, repair_text


def _costs(context: click.Context, parameter: click.Parameter, items: Sequence[str]) -> dict[str, int]:
    costs = options.definitions(context, parameter, items)
    with options.usage_errors(kind=click.BadParameter):
        has_bell = context.params.get("bell") or context.params.get("conf")  # It may declare more kinds.
        check_costs(costs, [*costs] if has_bell else NAMES)
    return costs


def ask(
    job: Job, program: Program, model: Model, output: str | None, in_place: bool, **arguments: Any
) -> Result:
    repair = api.fence(program, model, **arguments)
    return editing.delivered(job, repair, repair_text(repair), repair_record(repair), output, in_place)


@click.command("fence")
@options.question
@options.expect("repaired", "impossible")
@click.option(
    "--for",
    "aim",
    **options.choice_of(api.fence, "aim"),
    help="Make it robust (the default), or make its target unreachable.",
)
@options.against
@options.crash
@options.html
@click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="KIND=N",
    callback=_costs,
    help="Default: 2 for a full fence or to-seq_cst, 1 for a lighter fence, to-acquire or to-release.",
)
@click.option(
    "--fences-only", "strengthen", flag_value=False, default=True, help="Leave every order as it is."
)
@editing.writing
def command(**given: Any) -> None:
    """Find the cheapest fences and stronger orders that make a program robust, and print them as a diff.

    In assembly a fence goes before any instruction, and takes over its label. In automata it goes at a state,
    and covers every transition out. Elsewhere it goes before a statement or at the end of a loop's body, and
    in .ax, if that is not enough, before a load within an expression. For persistent memory, a flush is of a
    cell with a constant index or of an operand of the statement before it. flush, flushopt and sfence cost 1,
    and flushopt is used only if it is the cheaper.

    In C, C++ and .ax it may raise an order instead, but not that of a constant or a kernel primitive. At
    equal cost it prefers a release or an acquire to a fence, and a full fence to seq_cst. It spells a fence
    as the file does: smp_mb(), atomic_thread_fence(), std::atomic_thread_fence() or else
    __atomic_thread_fence().

    -o also writes a repair that is only bounded. Before the input, it replaces a program only by that input
    with insertions, so that -o *.ax loses nothing.

    \b
    Examples:
      axiomatic fence SB -m tso
      axiomatic fence lock.ax -m power --cost sync=5 -o fenced.ax
      axiomatic fence queue.c --for safety --in-place
    """
    with options.usage_errors():
        api.require_aim(given["aim"], given["against"])
    options.ask_each(ask, given, editing.settings(given))
