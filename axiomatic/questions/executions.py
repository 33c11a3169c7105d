"""Which executions are there?"""

from collections.abc import Iterator

from axiomatic.cat.model import Model
from axiomatic.engines.choose import search_for
from axiomatic.engines.execution import Execution
from axiomatic.program.program import Program
from axiomatic.questions.common import Options, complete
from axiomatic.questions.run import unrolled_for_listing


def executions(program: Program, model: Model, options: Options) -> Iterator[Execution]:
    """Those that `run` counts."""
    graph = unrolled_for_listing(program, model, options)
    found = search_for(graph, model, options.engine).executions(complete(graph))
    return (Execution(evaluator, model) for evaluator in found)
