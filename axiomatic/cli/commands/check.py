from typing import Any

import click

from axiomatic.api import questions as api
from axiomatic.batch.inputs import names_several
from axiomatic.batch.jobs import FAILED, OK, OPEN, Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli import options
from axiomatic.cli.batches import Settings
from axiomatic.cli.verdicts import verdict
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options
from axiomatic.proofs.safety.arguments import METHODS
from axiomatic.questions.check import formula
from axiomatic.questions.run import listing_bound
from axiomatic.support import files


def ask(
    job: Job, program: Program, model: Model, dimacs: str | None, expect_comments: bool, **arguments: Any
) -> Result:
    if dimacs:
        files.write(dimacs, formula(program, model, listing_bound(program, arguments["unroll"])))
    if expect_comments:
        return _judged(job, program, model, Options(**options.among(Options._fields, arguments)))
    return verdict(api.check, job, program, model, **arguments)


def _judged(job: Job, program: Program, model: Model, search: Options) -> Result:
    from axiomatic.questions.expectations import judge
    from axiomatic.reports.expectations import judgement_record, judgement_text

    judgement = judge(program, model, search)
    status = FAILED if judgement.mismatch else OPEN if judgement.bound else OK
    result = Result(judgement.verdict, status, judgement_record(judgement), judgement_text(judgement))
    if not job.html:
        return result
    from axiomatic.reports import page

    unroll = judgement.bound["unroll"] if judgement.bound else search.unroll  # No deeper than was judged.
    answer = api.check(program, model, engine=search.engine, unroll=unroll).conclusion
    return result._replace(entry=page.entry(program, [answer], first=[{"text": result.text}]))


@click.command("check")
@options.question
@options.expect("reachable", "unreachable", "undefined")
@click.option("--expect-comments", is_flag=True, help="Judge each test against its Result: comment.")
@click.option(
    "--method", type=click.Choice(METHODS), help="Use this argument alone. Default: all that apply."
)
@options.number("--speculation", help="Under the speculative models: at most K pending reads in a thread.")
@options.crash
@options.html
@click.option(
    "--explain/--no-explain",
    default=options.default_of(api.check, "explain"),
    help="Say why, or give only the verdict and witness.",
)
@click.option("--unfold", is_flag=True, help="In the explanation, spell out a model's helper relations too.")
@options.output("--dimacs", help="Also write the formula, for one input, unrolled twice or to --unroll.")
def command(**given: Any) -> None:
    """Decide whether the target can be reached, and say why.

    The target is the exists, ~exists or never condition, the negation of a forall, or a failing assert.
    A data race or a fault, such as a null dereference, gives the verdict undefined.

    \b
    --method takes one argument alone, and says unknown if that does not decide:
      unroll      deeper and deeper unrolling, as with --unroll or --engine
      forward     the states of sc, tso, pso, sra, ra, wra or the speculative models
      backward    those but ra, with buffers of any length
      robustness  a proof of robustness, then a search under sc
      weaker      safety under pso for tso, or under wra for ra and sra
      stronger    sra for ra and wra, if no two writes race
      enumerate   every execution graph, with no loop bound
      rc11        safety under rc11, for hardware

    --dimacs writes the formula for the last target, with every axiom. If it is unsatisfiable, the target is
    unreachable within the bound. A solution may rest on a circular definition, which check itself would
    reject.

    \b
    Examples:
      axiomatic check SB -m tso
      axiomatic check lock.ax -m ra -D N=4 --expect unreachable
      axiomatic check tests/ --html report.html
    """
    if given["dimacs"] and names_several(given["inputs"]):
        raise click.UsageError("--dimacs takes one input file")
    if given["expect"] and given["expect_comments"]:
        raise click.UsageError("--expect and --expect-comments exclude each other")
    options.ask_each(ask, given, Settings(writes=bool(given["dimacs"])))
