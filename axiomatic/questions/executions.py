"""Which executions are there?"""

from collections.abc import Iterator

from axiomatic.cat.model import Model
from axiomatic.engines.choose import search_for
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options, complete
from axiomatic.questions.run import unrolled_for_listing
from axiomatic.targets.lock import with_lock
from axiomatic.witnesses.witness import Witness


def executions(program: Program, model: Model, options: Options) -> Iterator[Witness]:
    """Those that `run` counts."""
    graph, model = unrolled_for_listing(program, model, options), with_lock(program, model)
    found = search_for(graph, model, options.engine).executions(complete(graph))
    return (Witness(evaluator, model) for evaluator in found)
